"""Which separator makes the best table of the first lines. Untidy lines are split here too, by `csv`."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import holds_numbers, is_missing, readings, vector_length
from kmeans_studio.formats.tables.doubts import DoubtError
from kmeans_studio.settings.reading import SPACES, WIDE_SPACES

CODE_FENCE = "```"  # a table copied from a web page may bring it along
_CANDIDATES = ("\t", ";", "|", ",", SPACES, WIDE_SPACES)  # in order of preference
_QUOTED = r'"((?:[^"]|"")*)"(?![^ \t\r\n])'
_ALIGNED_CELL = {
    SPACES: re.compile(_QUOTED + r"|([^ \t\r\n]+)"),
    WIDE_SPACES: re.compile(_QUOTED + r"|([^ \t\r\n]+(?: [^ \t\r\n]+)*)"),
}
_ROWS_TO_JUDGE = 200
_END = "\udfff"  # a line that no decoded file holds


class Row(NamedTuple):
    """A row that is not blank."""

    line: int  # on which it starts, from 1
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def width(self) -> int:
        """Up to the last cell that is not blank."""
        return next((count for count in range(len(self.cells), 0, -1) if self.cells[count - 1].strip()), 0)

    def cells_at(self, positions: list[int]) -> list[str]:
        return [self.cells[position] for position in positions if position < len(self.cells)]


def margin_of(rows: Iterable[Row]) -> int:
    """How many blank columns lie to the left of all these rows, as when a table starts at B2."""
    return min(next((position for position, cell in enumerate(row.cells) if cell.strip()), 0) for row in rows)


def is_aligned(separator: str) -> bool:
    return separator in _ALIGNED_CELL


def _records(lines: Sequence[str], separator: str, first: int, more: Iterable[str]) -> Iterator[tuple[list[str], int]]:
    """Each record, and the number of lines used up to its end."""
    if is_aligned(separator):
        for used, line in enumerate(lines, 1):
            yield [bare or inner.replace('""', '"') for inner, bare in _ALIGNED_CELL[separator].findall(line)], used
        return
    reader = csv.reader(chain(lines, more, [_END]), delimiter=separator, skipinitialspace=True)
    used = 0
    with suppress(csv.Error):
        while used < len(lines):
            cells = next(reader)
            if cells and cells[-1].endswith(_END):
                break
            used = reader.line_num
            yield cells, used
    if used < len(lines):
        raise ContentError(f"line {first + used} has a quote that is never closed, or a cell that is too long")


def split_rows(lines: Sequence[str], separator: str, first: int = 1, more: Iterable[str] = ()) -> tuple[list[Row], int]:
    """The rows, and the next line's number. A quoted cell that runs past `lines` draws on `more`."""
    rows = []
    line = first
    for cells, used in _records(lines, separator, first, more):
        text = "".join(cells).strip("\0\x1a").strip()
        if text and not text.startswith(CODE_FENCE):
            rows.append(Row(line, cells))
        line = first + used
    return rows, line


def try_separator(lines: Sequence[str], separator: str, first: int = 1) -> list[Row]:
    try:
        rows, _ = split_rows(lines, separator, first, more=['"'])  # the lines may end inside a quoted cell
    except ContentError:
        return []
    return rows


def _digits_in_numbers(cells: list[str]) -> int:
    at_the_ends = cells[:50] + cells[50:][-50:]
    return sum(sum(map(str.isdigit, cell)) for cell in at_the_ends if holds_numbers(cell))


class _Merit(NamedTuple):
    rows: int  # of numbers that share one width, with their header
    digits: int  # that are part of numbers in those rows


def _merit(rows: list[Row], header_is_quoted: bool) -> _Merit:
    digits = [_digits_in_numbers(row.cells) for row in rows]
    widths = Counter(len(row.cells) for row, count in zip(rows, digits, strict=True) if count)
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    body = [index for index, row in enumerate(rows) if digits[index] and len(row.cells) == width]
    if not body or (width == 1 and not vector_length(rows[body[0]].cells[0])):
        return _Merit(0, 0)
    header_widths = (width, width - 1) if header_is_quoted else (width,)  # R puts no name above its row names
    has_header = body[0] > 0 and len(rows[body[0] - 1].cells) in header_widths
    return _Merit(len(body) + has_header, sum(digits[index] for index in body))


def _is_one_column(rows: list[Row], decimal: str | None) -> bool:
    """Whether lines such as 1,5 are single numbers, where the comma would split them in two."""
    whole = [",".join(row.cells) for row in rows]
    first = next((index for index, line in enumerate(whole) if readings(line)), None)
    if first is None or not all(readings(line) or is_missing(line) for line in whole[first:]):
        return False
    if first > 0 and len(rows[first - 1].cells) > 1:  # the header has several names
        return False
    example = next((row for row in rows[first:] if len(row.cells) > 1), None)
    if example is None or decimal == ",":
        return decimal == ","
    has_padding = any(re.search(r",0\d+$", line) for line in whole)  # 08 is no number of its own
    if first == 0 and len({len(row.cells) for row in rows}) == 1 and not has_padding:
        return False
    raise DoubtError(
        f"{quoted(','.join(example.cells))} on line {example.line} could be one number or several; "
        "give a comma as the separator for several columns, or a semicolon for one",
        "separator",
        (("One column", ";"), ("Commas separate columns", ",")),
    )


def _has_several_numbers_in_a_cell(rows: list[Row]) -> bool:
    """As where tabs and spaces are mixed. To split a name such as `Gate 12` finds a number too, but a false one."""
    return any(sum(bool(readings(word)) for word in cell.split()) > 1 for row in rows for cell in row.cells)


def choose_separator(lines: Sequence[str], decimal: str | None, first: int) -> str:
    lines = lines[:_ROWS_TO_JUDGE]
    text = "".join(lines)
    present = [separator for separator in _CANDIDATES if separator in text or is_aligned(separator)]
    if "[" in text:  # a tab leaves whole a lone column of vectors
        present.insert(0, "\t")
    merits = {separator: _merit(try_separator(lines, separator), text.startswith('"')) for separator in present}
    best = max(merits, key=merits.__getitem__)
    if is_aligned(best) and "\t" in merits and merits["\t"].rows == merits[best].rows:
        best = best if _has_several_numbers_in_a_cell(try_separator(lines, "\t")) else "\t"
    if not merits[best].rows:  # One column, or no numbers: only a header can show a separator.
        best = next((each for each in present if each in text and not is_aligned(each)), ",")
    if best == "," and _is_one_column(try_separator(lines, ",", first), decimal):
        return ";"
    return best
