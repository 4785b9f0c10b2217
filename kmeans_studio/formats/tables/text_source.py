"""Delimited and aligned text.

pyarrow splits each block in which every line is one full row. A block with anything else in it, such as a short row
or a line break in a cell, goes to `csv`, which is slower but can say on which line each row is.
"""

import codecs
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kmeans_studio.formats.file_kinds import ContentError, looks_binary, quoted
from kmeans_studio.formats.tables import arrow
from kmeans_studio.formats.tables.asides import setting_aside
from kmeans_studio.formats.tables.blocks import Block, block_bytes, columns_of
from kmeans_studio.formats.tables.cells import readings
from kmeans_studio.formats.tables.layout import HEAD_ROWS, Layout, find_layout
from kmeans_studio.formats.tables.source import Content, Source, encoding_of, open_content, open_text
from kmeans_studio.formats.tables.splitting import (
    CODE_FENCE,
    Row,
    choose_separator,
    is_aligned,
    split_rows,
    try_separator,
)
from kmeans_studio.native.ahead import map_ahead
from kmeans_studio.settings.reading import SPACES, TableOptions

_MAX_LINE = 1 << 22
_HEAD_CHARACTERS = 1 << 18
_MIN_HEAD_LINES = 12
_NOT_TEXT = (
    "it is not a table of any kind that is read, or is cut short; "
    "if it is UTF-16 without a byte-order mark, give utf-16-le or utf-16-be as the encoding"
)
_EXCEL_SEPARATOR = re.compile(r'(?i)"?sep=([^"\r\n])"?[,;\s]*')
_PAIR_OR_DECIMAL = re.compile(r"-?\d+,\d+")
_OUTPUT_MARK = re.compile(r"(?m)^(##|#>)( |(?=\r?$))")  # R Markdown puts one before each line that R prints


def _lines(file: io.TextIOWrapper) -> Iterator[str]:
    for line in iter(partial(file.readline, _MAX_LINE), ""):
        if len(line) == _MAX_LINE:
            raise ContentError(f"it has a line of more than {_MAX_LINE:,} characters")
        yield line


def _read_whole_lines(file: io.TextIOWrapper, characters: int) -> str:
    return file.read(characters) + next(_lines(file), "")


def _split_lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _split_delimited(text: str, separator: str, length: int) -> list[pa.Array] | None:
    has_quotes = '"' in text
    has_spaces = " " in text
    if not separator.isascii():
        return None
    if has_quotes and has_spaces and re.search(rf'(?m)(^|{re.escape(separator)}) +"', text):
        return None  # to pyarrow, a quote after a space is part of the cell
    data = text.encode("utf-8", "surrogateescape")
    names = [str(position) for position in range(length)]
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except (pa.ArrowInvalid, UnicodeDecodeError):
        return None
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    if has_quotes and any(re.search(b"[\r\n]", arrow.joined_bytes(column)) for column in columns):
        return None
    if has_spaces and '" ' not in text:  # as `csv` does, but never inside quotes
        return [pc.ascii_ltrim(column, " ") for column in columns]
    return columns


def _split_at_spaces(text: str, length: int) -> list[pa.Array] | None:
    if '"' in text:
        return None
    rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(arrow.from_strings(_split_lines(text))))
    if np.any(pc.list_value_length(rows).to_numpy() != length):
        return None
    cells = rows.flatten()
    return [cells.take(np.arange(position, len(cells), length)) for position in range(length)]


def _without_blank_rows(block: Block) -> Block:
    if block.is_plain(0):
        return block
    is_blank = np.ones(len(block), bool)
    for column in block.columns:
        is_blank &= arrow.matches(column, r"^[\s\x{a0}\x00\x1a]*$")
        if not is_blank.any():
            return block
    return block.take(np.flatnonzero(~is_blank))


def _drawing_on(waiting: deque[str], texts: Iterator[str]) -> Iterator[str]:
    """Lines for a quoted cell that runs past its block. Those that it does not need stay in `waiting`."""
    for text in texts:
        waiting.extend(_split_lines(text))
        while waiting:
            yield waiting.popleft()


class TextSource(Source):
    row_word = "line"

    def __init__(self, content: Content, options: TableOptions) -> None:
        self.content = content
        self._options = options
        self.encoding = encoding_of(content, options.encoding)
        with open_content(content) as (file, _):
            is_marked = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        if is_marked or self.encoding != "utf-8":
            self.byte_order_mark = True
        else:  # A file goes back as it came. Pasted text may well come from Excel, and return there.
            self.byte_order_mark = isinstance(content, bytes) and not content.isascii()
        self._drop_output_marks()

    def _drop_output_marks(self) -> None:
        with self._open(1) as (file, _):
            text = file.read(_HEAD_CHARACTERS)
        lines = [line for line in text.splitlines() if line.strip()]
        if lines and len(text) < _HEAD_CHARACTERS and all(map(_OUTPUT_MARK.match, lines)):
            self.content = _OUTPUT_MARK.sub("", text).encode(self.encoding, "surrogateescape")

    @contextmanager
    def _open(self, line: int) -> Iterator[tuple[io.TextIOWrapper, Callable[[], float]]]:
        """The text from the start of a line."""
        with open_text(self.content, self.encoding) as (file, fraction_read):
            for _ in islice(_lines(file), line - 1):
                pass
            yield file, fraction_read

    @cached_property
    def layout(self) -> Layout:
        first = (self._options.skip_rows or 0) + 1
        with self._open(first) as (file, _):
            lines = _split_lines(_read_whole_lines(file, _HEAD_CHARACTERS))
            lines += islice(_lines(file), max(0, _MIN_HEAD_LINES - len(lines)))
            if looks_binary("".join(lines)):
                raise ContentError(_NOT_TEXT)
            separator = self._options.separator
            if lines and (declared := _EXCEL_SEPARATOR.fullmatch(lines[0])):
                separator = separator or declared[1]
                del lines[0]
                first += 1
            self.separator = separator or choose_separator(lines, self._options.decimal, first)
            rows, _ = split_rows(lines[:HEAD_ROWS], self.separator, first, chain(lines[HEAD_ROWS:], _lines(file)))
        # R quotes or indents its header. Between commas or spaces, a bare one that is too short may be something else.
        is_as_r_writes = bool(lines) and (lines[0][0] in '" ' or self.separator == "\t")
        layout = find_layout(rows, self.separator, self._options, expect_row_names=is_as_r_writes and _are_names(rows))
        notices = list(layout.notices)
        chose_commas = self.separator == "," and not separator
        if chose_commas and all(_PAIR_OR_DECIMAL.fullmatch(line.strip()) for line in lines if line.strip()):
            notices.append(
                f"{quoted(','.join(rows[0].cells))} on line {rows[0].line} was read as two numbers; "
                "if it is one, give a comma as the decimal mark."
            )
        if not (self._options.encoding or self.encoding.startswith("utf")):
            notices.append(f"The text was read as {self.encoding}; give its encoding if names look wrong.")
        return replace(layout, notices=tuple(notices))

    def raw_rows(self, count: int) -> list[Row]:
        with self._open(1) as (file, _):
            lines = list(islice(_lines(file), count))
        whole = [Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, 1) if line.strip()]
        return (self.separator and try_separator(lines, self.separator)) or whole

    def is_longer_than(self, rows: int) -> bool:
        lines = 1 - self.layout.first_line
        with open_content(self.content) as (file, _):
            while lines <= rows and (data := file.read(1 << 22)):
                lines += data.count(b"\n") or data.count(b"\r")
        return lines > rows

    def blocks(self) -> Iterator[Block]:
        return setting_aside(block for block in self._blocks() if len(block))

    def _blocks(self) -> Iterator[Block]:
        line = self.layout.first_line
        with self._open(line) as (file, fraction_read):
            texts = iter(partial(_read_whole_lines, file, block_bytes(self.layout.width)), "")
            pieces = map_ahead(lambda text: (text, self._split_tidy(text)), texts)
            for text, columns in pieces:
                if columns is not None:
                    block = Block(self.layout, columns, line + np.arange(len(columns[0])), fraction_read())
                    line += len(block)
                    yield _without_blank_rows(block)
                    continue
                waiting = deque(_split_lines(text))
                while waiting:
                    lines = list(waiting)
                    waiting.clear()
                    more = _drawing_on(waiting, (later for later, _ in pieces))
                    rows, line = split_rows(lines, self.separator, line, more)
                    yield self._untidy_block(rows, fraction_read())

    def _split_tidy(self, text: str) -> list[pa.Array] | None:
        """The columns, if every line is one row of the usual length."""
        width = self.layout.width
        length = max(width, self.layout.row_length)
        if not text.endswith(("\n", "\r")):
            text += "\n"  # so that a quote left open shows as a line break in a cell
        if "`" in text and CODE_FENCE in text:
            return None
        if is_aligned(self.separator):
            columns = _split_at_spaces(text, length) if self.separator == SPACES else None
        else:
            columns = _split_delimited(text, self.separator, length)
        if columns is None or any(arrow.joined_bytes(column).strip() for column in columns[width:]):
            return None
        return columns[:width]

    def _untidy_block(self, rows: list[Row], fraction: float) -> Block:
        width = self.layout.width
        set_aside = {}
        for index, row in enumerate(rows):
            if len(row.cells) < width and is_aligned(self.separator):
                set_aside[index] = "spaces do not show which cell is missing"
            elif len(row.cells) > width and row.width > width:
                if not row.cells[0].startswith("#") and any(map(readings, row.cells)):
                    raise ContentError(
                        f"line {row.line} ({quoted(self.separator.join(row.cells))}) has {row.width} cells where "
                        f"the table has {width}; a cell that holds the separator needs quotes"
                    )
                set_aside[index] = "a remark is not data"
                row.cells[width - 1 :] = [self.separator.join(row.cells[width - 1 :])]  # an export keeps all of it
        lines = np.array([row.line for row in rows])
        return Block(self.layout, columns_of([row.cells for row in rows], width), lines, fraction, set_aside)


def _are_names(rows: list[Row]) -> bool:
    """Whether the first cells below the top row could name their rows."""
    cells = [row.cells[0] for row in rows[1:]]
    return len(set(cells)) == len(cells) and all(cell.isdecimal() or not readings(cell) for cell in cells)
