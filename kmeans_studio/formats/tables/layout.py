"""What the first rows say about a table: where its data starts, and how each column is written."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import NumberStyle, infer_styles, is_missing, is_text, readings, vector_length
from kmeans_studio.formats.tables.header import NO_ROWS, find_header
from kmeans_studio.formats.tables.splitting import Row, margin_of
from kmeans_studio.settings import limits
from kmeans_studio.settings.reading import TableOptions

HEAD_ROWS = 1000
_SURE_YEARS = 3  # fewer in a header could be chance
_RANK_OR_COLOUR = re.compile(r"#(\d+|[0-9a-fA-F]{6})\b")


class Field(NamedTuple):
    """A column as clustering sees it: a column of the file, or one item of a column of vectors."""

    name: str
    position: int  # of its column in the file
    item: int = 0
    vector: str = ""  # the name of its column, if that holds vectors


@dataclass(frozen=True)
class Layout:
    header: list[str] | None  # as written
    styles: list[NumberStyle]  # for each column
    vector_lengths: list[int]  # for each column; 0 unless it holds vectors
    header_line: int | None = None
    first_line: int = 1  # of the data
    row_length: int = 0  # of a usual row of text, with the blank cells after trailing separators
    has_comments: bool = False  # whether a row that starts with # is one
    margin: int = 0  # the position of the first column that is not blank
    starts_with_text: bool = False  # whether that column holds text
    notices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_width(sum(max(1, length) for length in self.vector_lengths))

    @property
    def width(self) -> int:
        return len(self.styles)

    @cached_property
    def names(self) -> list[str]:
        """The headings, tidied and told apart."""
        names: dict[str, None] = {}
        repeats = Counter[str]()
        for number, cell in enumerate(self.header or [""] * self.width, 1):
            readable = unicodedata.normalize("NFC", cell.encode("utf-8", "replace").decode())
            name = base = " ".join(readable.replace("\0", "").split()) or f"column {number}"
            while name in names:
                repeats[base] += 1
                name = f"{base} {repeats[base] + 1}"
            names[name] = None
        return list(names)

    @cached_property
    def fields(self) -> list[Field]:
        fields = []
        for position, (name, length) in enumerate(zip(self.names, self.vector_lengths, strict=True)):
            items = [Field(f"{name}[{item}]", position, item, vector=name) for item in range(length)]
            fields += items or [Field(name, position)]
        return fields

    def is_comment(self, first_cell: str) -> bool:
        cell = first_cell.strip()
        if not self.has_comments or not cell.startswith("#") or (len(cell) > 1 and is_missing(cell)):
            return False
        return not (self.starts_with_text and _RANK_OR_COLOUR.match(cell))


def check_width(width: int) -> None:
    if width > limits.MAX_COLUMNS:
        raise ContentError(f"it has {width:,} columns, and the limit is {limits.MAX_COLUMNS:,}")


def usual_vector_length(cells: list[str]) -> int:
    lengths = Counter(vector_length(cell) for cell in cells[:50] if not is_missing(cell))
    return max(lengths, key=lengths.__getitem__, default=0)


def find_layout(
    rows: list[Row], separator: str, options: TableOptions, least_width: int = 0, expect_row_names: bool = False
) -> Layout:
    """`rows` starts below any skipped lines. A sheet has no separator."""
    if not rows:
        raise ContentError("it has no rows below those skipped" if options.skip_rows else "it is empty")
    check_width(max(row.width for row in rows))
    found = find_header(rows, separator, options, expect_row_names)
    body = [row for row in rows if row.line >= found.line + bool(found.names)]
    if not body:
        raise ContentError(NO_ROWS)

    header = Row(found.line, found.names or [])
    row_length = max(found.row_length, len(header.cells))
    width = max(least_width, *(Row(row.line, row.cells[:row_length]).width for row in [header, *body]))
    unmarked = [row for row in body if not row.cells[0].lstrip().startswith("#")]
    margin = min(margin_of([header, *body] if found.names else body), width - 1)
    starts_with_text = not unmarked or 2 * sum(is_text(row.cells[margin]) for row in unmarked) > len(unmarked)
    is_column_of_tags = starts_with_text and 2 * len(unmarked) < len(body)
    has_comments = bool(separator) and not is_column_of_tags
    data = unmarked if has_comments else body
    columns = [[row.cells[position] for row in data if position < len(row.cells)] for position in range(width)]

    notices = []
    if found.line > rows[0].line:
        title = quoted(" ".join(rows[0].filled))
        notices.append(f"The table starts on line {found.line}; what is above it ({title}) was left out.")
    if options.header is None and 0 < sum(bool(readings(cell)) for cell in header.cells) < _SURE_YEARS:
        notices.append(f"Line {found.line} ({quoted(', '.join(header.filled))}) was read as the header, not as data.")
    return Layout(
        header=(header.cells + [""] * width)[:width] if found.names else None,
        styles=infer_styles(columns, separator, options.decimal),
        vector_lengths=[usual_vector_length(cells) for cells in columns],
        header_line=found.line if found.names else None,
        first_line=body[0].line,
        row_length=found.row_length,
        has_comments=has_comments,
        margin=margin,
        starts_with_text=starts_with_text,
        notices=tuple(notices),
    )
