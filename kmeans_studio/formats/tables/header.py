"""Which of the first rows is the header, below any title or export details."""

import math
import re
from enum import Enum
from itertools import pairwise
from statistics import median_low, mode
from typing import NamedTuple

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import counts_up, holds_numbers, is_missing, is_text, is_whole, readings
from kmeans_studio.formats.tables.doubts import DoubtError
from kmeans_studio.formats.tables.splitting import Row, is_aligned
from kmeans_studio.formats.tables.years import is_row_of_years, with_years_joined
from kmeans_studio.settings.reading import TableOptions

NO_NUMBERS = "it has no column of numbers"
NO_ROWS = "it has no rows of data"
_MAX_TITLE_ROWS = 30
_MANY_IN_ORDER = 8


class Header(NamedTuple):
    line: int  # of the table's first row
    names: list[str] | None  # None if that row is data
    row_length: int  # how many cells a row of numbers usually has


class _Kind(Enum):
    NUMBER = 1
    WORD = 2
    MISSING = 3


def _kind(cell: str) -> _Kind:
    if holds_numbers(cell):
        return _Kind.NUMBER
    return _Kind.MISSING if is_missing(cell) else _Kind.WORD


def _rises(cells: list[str]) -> bool:
    return all(float(after) > float(before) for before, after in pairwise(cells))


def _regularity(cells: list[str]) -> int:
    """2 for numbers in even steps and 1 for many in order, as months, ages and wavelengths run in a header."""
    numbers = [min(values.values(), key=abs) for values in map(readings, cells) if values]
    steps = [after - before for before, after in pairwise(numbers)]
    if len(steps) < 2 or not (min(steps) > 0 or max(steps) < 0):
        return 0
    if math.isclose(min(steps), max(steps)) and (len(numbers) > 3 or min(numbers) >= 100):
        return 2
    return int(len(numbers) >= _MANY_IN_ORDER)


def _classify(rows: list[Row]) -> list[list[_Kind]]:
    """The kind of each cell. Years that follow words in a header are words too."""
    kinds = [[_kind(cell) for cell in row.cells] for row in rows]
    most_numbers = 0
    for index, row in enumerate(kinds[:_MAX_TITLE_ROWS]):
        numbers = row.count(_Kind.NUMBER)
        starts_with_word = row[0] == _Kind.MISSING or any(map(str.isalpha, rows[index].cells[0]))
        if numbers > most_numbers and starts_with_word and is_row_of_years(rows, index):
            kinds[index] = [_Kind.WORD if kind == _Kind.NUMBER else kind for kind in row]
            break
        most_numbers = max(most_numbers, numbers)
    return kinds


def _count_details(rows: list[Row], kinds: list[list[_Kind]]) -> int:
    """How many rows at the top are export details such as `Rows:,150`, which could pass for data."""
    for index in range(1, min(len(rows) - 1, _MAX_TITLE_ROWS)):
        above = [row.filled for row in rows[:index]]
        if not all(cells[0].startswith("#") or (len(cells) <= 2 and is_text(cells[0])) for cells in above):
            break
        names = rows[index].filled
        if len(names) < 2 or kinds[index].count(_Kind.WORD) < len(names) or names == above[0]:
            continue
        if not any(_Kind.NUMBER in row for row in kinds[:index]):
            continue
        if len(names) > 2 or all(len(cells) == 1 or re.search("^#|:$", cells[0]) for cells in above):
            return index
        line = rows[index].line
        if line > rows[index - 1].line + 1:
            raise DoubtError(
                f"line {line} ({quoted(', '.join(names))}) could be the header, below some details; "
                "say how many rows to skip",
                "skip_rows",
                ((f"Start at line {line}", line - 1), ("Start at the top", 0)),
            )
    return 0


class _Head:
    """The first rows, seen through the columns that hold numbers."""

    def __init__(self, rows: list[Row], kinds: list[list[_Kind]], aligned: bool, expect_row_names: bool) -> None:
        self.rows = rows
        self.aligned = aligned
        self.expect_row_names = expect_row_names
        self.is_all_words = [set(row) == {_Kind.WORD} for row in kinds]
        numeric = [index for index, row in enumerate(kinds) if _Kind.NUMBER in row]
        if not numeric:
            raise ContentError(NO_ROWS if len(rows) == 1 else NO_NUMBERS)
        self.length = mode(len(kinds[index]) for index in numeric)
        self.width = median_low(rows[index].width for index in numeric)
        padded = [(row + [_Kind.MISSING] * self.length)[: self.length] for row in kinds]
        self.number_columns = [
            position
            for position, column in enumerate(zip(*padded[numeric[0] :], strict=True))
            if column.count(_Kind.NUMBER) >= max(1, column.count(_Kind.WORD))
        ]
        self.kinds = [[row[position] for position in self.number_columns] for row in padded]

    def is_title(self, index: int) -> bool:
        row = self.rows[index]
        odd_length = len(row.cells) != self.length
        if self.aligned:
            return odd_length and any(map(is_text, row.cells))
        if row.filled[0].startswith("# "):
            return True
        alone = len(row.filled) == 1 and self.width > 1
        return _kind(row.filled[0]) == _Kind.WORD and (alone or (odd_length and _Kind.WORD in self.kinds[index]))

    def could_name_columns(self, index: int) -> bool:
        row = self.rows[index]
        if self.aligned and len(row.cells) != self.length:
            return self.is_all_words[index] and self.lacks_corner(index)
        if _Kind.NUMBER in self.kinds[index]:
            return False
        has_words = _Kind.WORD in self.kinds[index] or (len(row.cells) < self.length and self.is_all_words[index])
        has_enough = 2 * len(row.filled) >= max(self.width, 3) or self.width == 1
        beside_row_names = self.width == 2 and (not row.cells[0].strip() or self.expect_row_names)
        return has_words and (has_enough or beside_row_names)

    def lacks_corner(self, index: int) -> bool:
        """R and pandas print no heading above row names."""
        if not len(self.rows[index].cells) + 1 == self.length == self.width:
            return False
        if 0 not in self.number_columns or self.expect_row_names:
            return True
        below = [row.cells[0] for row in self.rows[index + 1 :] if len(row.cells) == self.length]
        # A subset has gaps in its numbers. But between commas, the short header may be a sign of decimal commas.
        return len(below) > 1 and (counts_up(below) or (self.aligned and all(map(is_whole, below)) and _rises(below)))

    def best_names(self) -> int | None:
        """The row of words above the first full row of numbers that names the most columns."""
        numbers = [0 if self.is_title(index) else row.count(_Kind.NUMBER) for index, row in enumerate(self.kinds)]
        candidates = [index for index in range(numbers.index(max(numbers))) if self.could_name_columns(index)]
        if not candidates:
            return None
        best = candidates[0]
        for index in candidates[1:]:
            if any(numbers[best:index]):
                break
            gain = len(set(self.rows[index].filled)) - len(set(self.rows[best].filled))
            # Of two such rows together, the second holds units; apart, the first is a title.
            apart = self.rows[index].line > self.rows[best].line + 1 or self.width == 1
            if gain > 0 or (gain == 0 and apart):
                best = index
        return best

    def numbers_are_names(self, index: int) -> bool:
        """Whether a first row with numbers in it is a header. Raises when it might be."""
        row = self.rows[index]
        has_words = _Kind.WORD in self.kinds[index]
        numbers = [cell.strip() for cell in row.cells_at(self.number_columns) if holds_numbers(cell)]
        if not numbers or index + 1 == len(self.rows):
            return has_words
        are_positions = numbers[0] == "0" and counts_up(numbers)
        if are_positions and not row.cells[0].strip():  # as pandas writes a frame without names
            return True
        below = [other.cells_at(self.number_columns) for other in self.rows[index + 1 : index + 20]]
        above_fractions = any(readings(cell) and re.search("[.,]", cell) for cells in below for cell in cells)
        is_scale = _regularity(numbers) > max(map(_regularity, below))
        stands_out = is_scale or is_row_of_years(self.rows, index) or (are_positions and above_fractions)
        if has_words or (len(numbers) > 1 and stands_out):
            raise DoubtError(
                f"line {row.line} ({quoted(', '.join(row.filled))}) could be column names or data; "
                "say whether there is a header",
                "header",
                (("It names the columns", True), ("It is data", False)),
            )
        return False

    def names(self, index: int) -> list[str]:
        line, cells = self.rows[index]
        if self.lacks_corner(index):
            return ["", *cells]
        if len(cells) < self.width:
            raise DoubtError(
                f"line {line} names only {len(cells)} of {self.width} columns, as happens when the "
                "separator is also the decimal mark; mend the file, or skip that line",
                "skip_rows",
                ((f"Skip line {line} and read {self.width} columns", line),),
            )
        return [cells[0].removeprefix("# "), *cells[1:]]


def _uncommented(row: Row) -> Row:
    """NumPy and gnuplot put the header of aligned text in a comment."""
    mark, *names = row.cells
    return Row(row.line, names) if mark == "#" and names and all(map(is_text, names)) else row


def find_header(rows: list[Row], separator: str, options: TableOptions, expect_row_names: bool) -> Header:
    """With `expect_row_names`, a header that is one name short stands above row names, whatever they are."""
    aligned = is_aligned(separator)
    if aligned:
        rows = [_uncommented(row) for row in rows]
    if not aligned and options.header is not False:
        rows = with_years_joined(rows)
    kinds = _classify(rows)
    details = _count_details(rows, kinds) if options.skip_rows is None else 0
    head = _Head(rows[details:], kinds[details:], aligned, expect_row_names)
    top = head.best_names() if options.skip_rows is None else 0
    if top is None:
        top = next((index for index in range(len(head.rows)) if not head.is_title(index)), 0)
    has_header = options.header
    if has_header is None:
        has_header = head.could_name_columns(top) or head.numbers_are_names(top)
    return Header(head.rows[top].line, head.names(top) if has_header else None, head.length)
