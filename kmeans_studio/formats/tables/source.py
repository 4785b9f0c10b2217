"""What every kind of table file offers: a layout, and its rows in blocks.

Blocks are small, so that memory stays flat and no call holds the GIL for more than a few milliseconds.
"""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import BinaryIO

import numpy as np

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import parse_column, readings
from kmeans_studio.formats.tables.layout import Layout, filled_width
from kmeans_studio.formats.tables.splitting import Rows, is_aligned

BLOCK_CELLS = 30_000
_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|totale|totaal|sum|summe|gesamt|mean|average)\s*:?\s*")
_SUBTOTALS = ("subtotal", "sub-total", "sous-total", "zwischensumme")
_FOOTER_ROWS = 4

Opener = Callable[[], BinaryIO]


def may_hold_subtotals(text: str) -> bool:
    return any(map(text.lower().__contains__, _SUBTOTALS))


class Block(ABC):
    """Some consecutive rows."""

    fraction: float  # of the file, at the end of this block
    notices: tuple[str, ...] = ()

    @property
    @abstractmethod
    def rows(self) -> Rows:
        """The cells as they were written, at least as many in each row as the table is wide."""

    @abstractmethod
    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """(rows, columns) float64, with NaN for a missing value and `cells.TEXT` for text."""


class Source(ABC):
    opener: Opener
    layout: Layout
    separator = ""  # none in a sheet or an array
    needs_byte_order_mark = False  # in a text export, or Excel would misread its accents

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Read the data from its start. No block is empty."""

    def is_longer_than(self, rows: int) -> bool:
        """Found without parsing. A sheet is always short enough."""
        return False

    def hold_in_memory(self) -> None:
        """Read from a copy from now on, whatever becomes of the file."""
        with self.opener() as file:
            self.opener = partial(io.BytesIO, file.read())


class CellBlock(Block):
    """Rows of text cells. `split` gives them when they are first needed."""

    def __init__(self, split: Callable[[], Rows], source: Source, fraction: float) -> None:
        self._split, self.source, self.fraction = split, source, fraction
        self.is_last = False
        self._unusable: list[int] = []

    @cached_property
    def rows(self) -> Rows:
        rows, width = self._split(), self.source.layout.width
        for index, cells in enumerate(rows.cells):
            if len(cells) != width:
                if not self._fits(cells, rows.lines[index]):
                    self._unusable.append(index)
                cells[:] = (cells + [""] * width)[: max(width, filled_width(cells))]
        self._set_totals_aside(rows)
        return rows

    def _fits(self, cells: list[str], line: int) -> bool:
        """Whether the cells of a row of odd length can be matched to columns."""
        layout, separator = self.source.layout, self.source.separator
        if len(cells) < layout.width:
            return not is_aligned(separator)  # spaces do not show which cell is absent
        if not separator or len(cells) <= layout.written_width or filled_width(cells) <= layout.width:
            return True
        if cells[0].startswith("#") or not any(map(readings, cells)):  # a remark
            return False
        raise ContentError(
            f"line {line} ({quoted(separator.join(cells))}) has {filled_width(cells)} cells where the table "
            f"has {layout.width}; a cell that holds the separator needs quotes"
        )

    def _set_totals_aside(self, rows: Rows) -> None:
        found = {}
        if may_hold_subtotals("\0".join(labels := list(map(itemgetter(0), rows.cells)))):
            found = {index: label for index, label in enumerate(labels) if label.strip(" :").lower() in _SUBTOTALS}
        for index in range(len(rows.cells))[-_FOOTER_ROWS:] if self.is_last else ():
            label = next(filter(str.strip, rows.cells[index]), "")
            if _TOTAL.fullmatch(label) and not self._has_data_below(rows, index):
                found[index] = label
        if found:
            self._unusable += found
            first, others = min(found), f" and {len(found) - 1:,} more" * (len(found) > 1)
            where = f"line {rows.lines[first]} ({quoted(found[first])}){others}"
            self.notices = (f"The totals on {where} are not read as numbers.",)

    @staticmethod
    def _has_data_below(rows: Rows, index: int) -> bool:
        below = rows.cells[index + 1 :]
        return any(any(map(readings, cells)) and not any(map(_TOTAL.fullmatch, cells)) for cells in below)

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        cells, lines = self.rows
        values = np.empty((len(cells), len(columns)))
        for position, column in enumerate(columns):
            style = self.source.layout.styles[column]
            values[:, position] = parse_column(list(map(itemgetter(column), cells)), style, lines)
        values[self._unusable] = np.nan
        return values


def marking_last(blocks: Iterator[CellBlock]) -> Iterator[CellBlock]:
    held = next(blocks, None)
    while held is not None:
        following = next(blocks, None)
        held.is_last = following is None
        yield held
        held = following
