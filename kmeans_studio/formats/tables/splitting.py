"""From lines of text to rows of cells, and which separator does that best."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import is_missing, readings
from kmeans_studio.formats.tables.options import DoubtError
from kmeans_studio.settings.reading import SPACES, WIDE_SPACES

_CANDIDATES = ("\t", ";", "|", ",", SPACES, WIDE_SPACES)  # in order of preference
_ALIGNED_CELL = {
    SPACES: re.compile(r'"((?:[^"]|"")*)"(?![^ \t\r\n])|([^ \t\r\n]+)'),
    WIDE_SPACES: re.compile(r'"((?:[^"]|"")*)"(?![^ \t\r\n])|([^ \t\r\n]+(?: [^ \t\r\n]+)*)'),
}
_ROWS_TO_JUDGE = 200
_END = "\udfff"  # a line that no decoded file holds


class Rows(NamedTuple):
    """Rows that are not blank, and the line on which each starts."""

    cells: list[list[str]]
    lines: list[int]


def is_aligned(separator: str) -> bool:
    return separator in _ALIGNED_CELL


def _split_aligned(line: str, separator: str) -> list[str]:
    if separator == SPACES and line.isascii() and '"' not in line:
        return line.split()
    return [bare or inner.replace('""', '"') for inner, bare in _ALIGNED_CELL[separator].findall(line)]


def _records(lines: Sequence[str], separator: str, first: int, more: Iterable[str]) -> Iterator[tuple[list[str], int]]:
    """Each record, and the number of lines used up to its end."""
    if is_aligned(separator):
        yield from ((_split_aligned(line, separator), used) for used, line in enumerate(lines, 1))
        return
    reader = csv.reader(chain(lines, more, [_END]), delimiter=separator, skipinitialspace=True)
    used = 0
    with suppress(csv.Error):
        while used < len(lines) and not ((row := next(reader)) and row[-1].endswith(_END)):
            used = reader.line_num
            yield row, used
    if used < len(lines):
        raise ContentError(f"line {first + used} has a quote that is never closed, or a cell that is too long")


def split_rows(lines: Sequence[str], separator: str, first: int = 1, more: Iterable[str] = ()) -> tuple[Rows, int]:
    """The rows, and the next line's number. A quoted cell that runs past `lines` draws on `more`."""
    rows, line = Rows([], []), first
    for cells, used in _records(lines, separator, first, more):
        # A table copied from a web page may bring its code fence.
        if (joined := "".join(cells).strip("\0\x1a").strip()) and not joined.startswith("```"):
            rows.cells.append(cells)
            rows.lines.append(line)
        line = first + used
    return rows, line


def _sample(lines: Sequence[str], separator: str, first: int = 1) -> Rows:
    lines = lines[:_ROWS_TO_JUDGE]
    try:
        return split_rows(lines, separator, first, ['"'])[0]  # the sample may end inside a quoted cell
    except ContentError:
        return Rows([], [])


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows of numbers share one width, with their header, and how many digits they explain."""
    digits = [sum(sum(map(str.isdigit, cell)) for cell in row[:50] + row[50:][-50:] if readings(cell)) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, digits, strict=True) if count)
    width = max(widths, key=lambda each: (widths[each], each), default=1)
    if width == 1:
        return 0, 0
    body = [index for index, row in enumerate(rows) if digits[index] and len(row) == width]
    headed = body[0] > 0 and len(rows[body[0] - 1]) == width
    return len(body) + headed, sum(digits[index] for index in body)


def _is_one_column(rows: Rows, decimal: str | None) -> bool:
    """Whether lines such as 1,5 are single numbers, where the comma would split them in two."""
    whole = [",".join(cells) for cells in rows.cells]
    first = next((index for index, line in enumerate(whole) if readings(line)), len(whole))
    above, body = rows.cells[:first], whole[first:]
    if not body or not all(readings(line) or is_missing(line) for line in body):
        return False
    if above and len(above[-1]) > 1:
        return False
    example = next((index for index in range(first, len(whole)) if len(rows.cells[index]) > 1), None)
    if example is None or decimal == ",":
        return decimal == ","
    if not above and len({len(cells) for cells in rows.cells}) == 1:
        return False
    raise DoubtError(
        f"{quoted(whole[example])} on line {rows.lines[example]} could be one number or several; "
        "give a comma as the separator for several columns, or a semicolon for one",
        "separator",
        (("One column", ";"), ("Commas separate columns", ",")),
    )


def choose_separator(lines: Sequence[str], decimal: str | None, first: int) -> str:
    text = "".join(lines[:_ROWS_TO_JUDGE])
    present = [separator for separator in _CANDIDATES if separator in text or is_aligned(separator)]
    fits = {separator: _fit(_sample(lines, separator).cells) for separator in present}
    best = max(fits, key=fits.__getitem__)
    if not fits[best][0]:  # One column, or no numbers: only a header can show a separator.
        best = next((each for each in present if not is_aligned(each)), ",")
    return ";" if best == "," and _is_one_column(_sample(lines, ",", first), decimal) else best
