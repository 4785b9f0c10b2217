"""Find the header and the data among the first rows of a text file or a sheet."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low, mode

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import NumberStyle, infer_styles, is_missing, is_text, readings
from kmeans_studio.formats.tables.options import DoubtError
from kmeans_studio.formats.tables.splitting import Rows, is_aligned
from kmeans_studio.settings import limits
from kmeans_studio.settings.reading import TableOptions

HEAD_ROWS = 1000
NO_NUMBERS = "it has no column of numbers"
_MAX_DETAIL_ROWS = 30
_NUMBER, _TEXT, _MISSING = "n", "t", " "


@dataclass(frozen=True)
class Layout:
    header: list[str] | None  # as written
    first_line: int  # of the data
    width: int
    written_width: int  # counts the empty cells after trailing separators
    styles: list[NumberStyle]
    notices: tuple[str, ...] = ()


def check_width(width: int) -> None:
    if width > limits.MAX_COLUMNS:
        raise ContentError(f"it has {width:,} columns, and the limit is {limits.MAX_COLUMNS:,}")


def filled_width(cells: list[str]) -> int:
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _counts_up(cells: list[str]) -> bool:
    whole = all(re.fullmatch(r"\s*\d{1,9}\s*", cell) for cell in cells)
    return whole and all(int(after) == int(before) + 1 for before, after in pairwise(cells))


def _after_details(rows: Rows) -> int:
    """The row that follows a block of export details such as `Rows:,150`, which could pass for data."""
    for index in range(1, min(len(rows.cells) - 1, _MAX_DETAIL_ROWS)):
        above, names = [_filled(cells) for cells in rows.cells[:index]], _filled(rows.cells[index])
        if not all(cells[0].startswith("#") or (len(cells) <= 2 and is_text(cells[0])) for cells in above):
            break
        if len(names) < 2 or not all(map(is_text, names)) or names == above[0]:
            continue
        if not any(readings(cells[-1]) for cells in above):
            continue
        if len(names) > 2 or all(len(cells) == 1 or re.search("^#|:$", cells[0]) for cells in above):
            return index
        if (line := rows.lines[index]) > rows.lines[index - 1] + 1:
            raise DoubtError(
                f"line {line} ({quoted(', '.join(names))}) could be the header, below some details; "
                "say how many rows to skip",
                "skip_rows",
                ((f"Start at line {line}", line - 1), ("Start at the top", 0)),
            )
    return 0


class _Head:
    """The first rows, with each cell classed as a number, text or missing."""

    def __init__(self, rows: Rows, separator: str) -> None:
        self.cells, self.lines = rows
        self.aligned = is_aligned(separator)
        kinds = [
            "".join(_NUMBER if readings(cell) else _MISSING if is_missing(cell) else _TEXT for cell in cells)
            for cells in self.cells
        ]
        numeric = [index for index, row in enumerate(kinds) if _NUMBER in row]
        if not numeric:
            raise ContentError("it has no rows of data" if len(kinds) == 1 else NO_NUMBERS)
        self.length = mode(len(kinds[index]) for index in numeric)
        self.width = median_low(filled_width(self.cells[index]) for index in numeric)
        padded = [row.ljust(self.length)[: self.length] for row in kinds]
        self.number_columns = [
            index
            for index, column in enumerate(zip(*padded[numeric[0] :], strict=True))
            if column.count(_NUMBER) >= max(1, column.count(_TEXT))
        ]
        # For each row, the kinds of its cells in the columns that hold numbers.
        self.kinds = ["".join(row[index] for index in self.number_columns) for row in padded]

    def is_title(self, index: int) -> bool:
        cells, filled = self.cells[index], _filled(self.cells[index])
        if self.aligned:
            return len(cells) != self.length and any(map(is_text, cells))
        if filled[0].startswith("# "):
            return True
        short = len(cells) != self.length and _TEXT in self.kinds[index]
        return is_text(filled[0]) and (short or (len(filled) == 1 and self.width > 1))

    def could_name_columns(self, index: int) -> bool:
        cells, kinds = self.cells[index], self.kinds[index]
        if self.aligned and len(cells) != self.length:
            return self.lacks_corner(index) and all(map(is_text, cells))
        enough = 2 * len(_filled(cells)) >= max(self.width, 3) or self.width == 1
        named_index = self.width == 2 and not cells[0].strip()
        above_text = len(cells) < self.length and _NUMBER not in kinds and all(map(is_text, cells))
        return (_TEXT in kinds or above_text) and _NUMBER not in kinds and (enough or named_index)

    def lacks_corner(self, index: int) -> bool:
        """R and pandas print no heading above row names."""
        below = [cells[0] for cells in self.cells[index + 1 :]]
        row_names = 0 not in self.number_columns or (len(below) > 1 and _counts_up(below))
        return len(self.cells[index]) == self.length - 1 == self.width - 1 and row_names

    def named_row(self) -> int | None:
        """The row of words above the first full row of numbers that names the most columns."""
        counts = [0 if self.is_title(i) else kinds.count(_NUMBER) for i, kinds in enumerate(self.kinds)]
        best: int | None = None
        for index in filter(self.could_name_columns, range(counts.index(max(counts)))):
            if best is None:
                best = index
            elif not any(counts[best:index]):
                gain = len(set(_filled(self.cells[index]))) - len(set(_filled(self.cells[best])))
                # Of two such rows together, the second holds units; apart, the first is a title.
                apart = self.lines[index] > self.lines[best] + 1 or self.width == 1
                best = index if gain > 0 or (gain == 0 and apart) else best
        return best

    def numbers_are_names(self, index: int) -> bool:
        """Whether a first row with numbers in it is a header. Raises when it might be."""
        cells, kinds = self.cells[index], self.kinds[index]
        numbers = [cells[at].strip() for at, kind in zip(self.number_columns, kinds, strict=True) if kind == _NUMBER]
        if not numbers or index + 1 == len(self.cells):
            return _TEXT in kinds
        below = [cell.strip() for cells in self.cells[index + 1 : index + 20] for cell in cells]
        years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in numbers) and numbers == sorted(set(numbers))
        years &= sum(bool(re.fullmatch(r"(19|20)\d\d", cell)) for cell in below) < len(numbers) - 1
        positions = numbers[0] == "0" and _counts_up(numbers)
        if positions and not cells[0].strip():  # as pandas writes a frame without names
            return True
        fractions = any(readings(cell) and re.search("[.,]", cell) for cell in below)
        if _TEXT in kinds or years or (positions and len(numbers) > 1 and fractions):
            raise DoubtError(
                f"line {self.lines[index]} ({quoted(', '.join(_filled(cells)))}) could be column names "
                "or data; say whether there is a header",
                "header",
                (("It names the columns", True), ("It is data", False)),
            )
        return False


def _top_row(head: _Head, options: TableOptions) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    named = head.named_row()
    if options.skip_rows is not None:
        top = 0
    elif named is not None:
        top = named
    else:
        top = next((index for index in range(len(head.cells)) if not head.is_title(index)), 0)
    if options.header is not None:
        return top, options.header
    return top, head.could_name_columns(top) or head.numbers_are_names(top)


def _header_cells(head: _Head, top: int) -> list[str]:
    cells, line = head.cells[top], head.lines[top]
    if head.lacks_corner(top):
        return ["", *cells]
    if len(cells) < head.width:
        raise DoubtError(
            f"line {line} names only {len(cells)} of {head.width} columns, as happens when the "
            "separator is also the decimal mark; mend the file, or skip that line",
            "skip_rows",
            ((f"Skip line {line} and read {head.width} columns", line),),
        )
    return [cells[0].removeprefix("# "), *cells[1:]]


def find_layout(rows: Rows, separator: str, options: TableOptions) -> Layout:
    """`rows` starts below any skipped lines. A sheet has no separator."""
    if not rows.cells:
        raise ContentError("it has no rows below those skipped" if options.skip_rows else "it is empty")
    check_width(max(map(filled_width, rows.cells)))
    start = _after_details(rows) if options.skip_rows is None else 0
    kept = rows.cells[start:]
    if is_aligned(separator):  # NumPy and gnuplot put the header in a comment.
        kept = [
            cells[1:] if cells[0] == "#" and cells[1:] and all(map(is_text, cells[1:])) else cells for cells in kept
        ]
    head = _Head(Rows(kept, rows.lines[start:]), separator)
    top, has_header = _top_row(head, options)
    header = _header_cells(head, top) if has_header else None
    body = head.cells[top + has_header :]
    if not body:
        raise ContentError("it has no rows of data")

    written_width = max(head.length, len(header or ()))
    width = max(filled_width(cells[:written_width]) for cells in [header or [], *body])
    columns = [[cells[index] for cells in body if index < len(cells)] for index in range(width)]
    notices: tuple[str, ...] = ()
    if start + top:
        title = quoted(" ".join(_filled(rows.cells[0])))
        notices = (f"The table starts on line {head.lines[top]}; what is above it ({title}) was left out.",)
    return Layout(
        header=None if header is None else (header + [""] * width)[:width],
        first_line=head.lines[top + has_header],
        width=width,
        written_width=written_width,
        styles=infer_styles(columns, separator, options.decimal),
        notices=notices,
    )
