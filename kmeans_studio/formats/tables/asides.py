"""The rows among the data that are not data: comments, totals, and the numbers of the columns."""

import re
from collections.abc import Iterator

import numpy as np

from kmeans_studio.formats.tables import arrow
from kmeans_studio.formats.tables.blocks import Block
from kmeans_studio.formats.tables.cells import holds_numbers

_TOTAL_WORD = r"(totals?|totale|totaal|sum|summe|gesamt|insgesamt)"
_TOTAL = re.compile(rf"(?i)\s*(grand )?({_TOTAL_WORD}|mean|average)\s*:?\s*")
_HINT_OF_TOTAL = re.compile(rf"(?i)^\s*$|\b({_TOTAL_WORD}|all)\b")
_SUBTOTAL = r"(sub-?total|sous-total|zwischensumme)\b"
_FOOTER_ROWS = 50
_ROUNDING = 0.001  # published parts need not add up to the last digit
# How many numbers a sum must have if it is not to be chance.
_PARTS_WITH_HINT = 2
_PARTS_WITHOUT_HINT = 5
_ROWS_FOR_SURE_COUNTS = 20

_IS_TOTAL = "totals are not data"
_IS_SUM = "it is the sum of the other rows"
_IS_COMMENT = "a row that starts with # is a comment"
_IS_NUMBERING = "it numbers the columns"
_IS_COUNT = "it counts the rows and columns below it"


def setting_aside(blocks: Iterator[Block]) -> Iterator[Block]:
    """The blocks of a table that a person may have written in, with those rows marked."""
    first = block = next(blocks, None)
    while block is not None:
        following = next(blocks, None)
        if not block.is_plain(block.layout.margin):
            _mark_comments_and_subtotals(block)
            _mark_totals_of_groups(block)
        if block is first:
            _mark_column_numbers(block)
        if following is None:
            _mark_final_totals(block)
        if block is first and following is None and block.layout.starts_with_text:
            _mark_sums(block)
        if block is first and following is None:
            _mark_counts(block)
        yield block
        block = following


def _first_cells(block: Block, pattern: str) -> Iterator[tuple[int, str]]:
    """Those that match, each with its row."""
    cells = block.columns[block.layout.margin]
    rows = np.flatnonzero(arrow.matches(cells, pattern))
    return zip(rows.tolist(), arrow.to_strings(cells.take(rows)), strict=True)


def _mark_comments_and_subtotals(block: Block) -> None:
    for index, cell in _first_cells(block, rf"(?i)^\s*(#|{_SUBTOTAL})"):
        if "#" not in cell:
            block.set_aside[index] = _IS_TOTAL
        elif not block.layout.margin and block.layout.is_comment(cell):
            block.set_aside[index] = _IS_COMMENT


def _mark_totals_of_groups(block: Block) -> None:
    """A spreadsheet ends the rows for `East` with `East Total`."""
    if totals := list(_first_cells(block, " Total$")):
        names = list(filter(None, arrow.to_strings(block.columns[block.layout.margin])))
        name_above = dict(zip(names[1:], names, strict=False))
        for index, cell in totals:
            if name_above.get(cell) == cell.removesuffix(" Total"):
                block.set_aside[index] = _IS_TOTAL


def _mark_column_numbers(block: Block) -> None:
    """Official tables have `(1) (2) (3)` below their headings, or `1 2 3` even above a column of names."""
    cells = [cell.strip() for cell in block.row(0) if cell.strip()]
    numbers = range(1, len(cells) + 1)
    in_brackets = cells == [f"({number})" for number in numbers]
    above_names = block.layout.starts_with_text and len(cells) == block.layout.width - block.layout.margin
    if len(cells) > 2 and (in_brackets or (above_names and cells == list(map(str, numbers)))):
        block.set_aside[0] = _IS_NUMBERING


def _mark_counts(block: Block) -> None:
    """Programs' input files often start with their shape. Above a few rows, that could as well be a point."""
    width = block.layout.width
    shape = [str(len(block) - 1), str(width)][:width]
    if block.layout.header is not None or [cell.strip() for cell in block.row(0)] != shape:
        return
    has_fractions = all(np.any(values > np.floor(values)) for values in map(block.numbers, range(width)))
    is_long = len(block) > _ROWS_FOR_SURE_COUNTS
    # One number that agrees is weaker evidence than two.
    if (has_fractions and is_long) if width == 1 else (has_fractions or is_long):
        block.set_aside[0] = _IS_COUNT


def _mark_final_totals(block: Block) -> None:
    """A firm called Total is data, so look only below the last other row of numbers."""
    for index in reversed(range(len(block))[-_FOOTER_ROWS:]):
        cells = block.row(index)[block.layout.margin :]
        figures = cells[1:] if block.layout.starts_with_text else cells  # a footnote may start with its number
        if _TOTAL.fullmatch(next(filter(str.strip, cells), "")):
            block.set_aside[index] = _IS_TOTAL
        elif index not in block.set_aside and any(map(holds_numbers, figures)):
            return


def _mark_sums(block: Block) -> None:
    """In a block that is a whole table, the first or last row may add up the others under any name: `World`."""
    positions = range(block.layout.margin + 1, block.layout.width)
    if not positions:
        return
    values = np.vstack([block.numbers(position) for position in positions]).T
    values[~np.isfinite(values)] = 0
    rows = np.flatnonzero(values.any(axis=1)).tolist()
    for index in rows[:1] + rows[-1:]:
        has_hint = bool(_HINT_OF_TOTAL.search(block.cell(index, block.layout.margin)))
        row = values[index]
        others = np.delete(values, index, axis=0)
        has_parts = np.count_nonzero(others, axis=0) >= (_PARTS_WITH_HINT if has_hint else _PARTS_WITHOUT_HINT)
        sums = np.count_nonzero(has_parts & (row != 0) & np.isclose(others.sum(axis=0), row, _ROUNDING, atol=0))
        # Other columns may hold rates or means. Without a hint, one column could agree by chance.
        if 2 * sums >= np.count_nonzero(row) and sums >= (1 if has_hint else 2):
            block.set_aside[index] = _IS_SUM
