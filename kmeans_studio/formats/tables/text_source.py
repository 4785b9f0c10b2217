"""Delimited and aligned text."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice, repeat
from typing import BinaryIO, cast

import numpy as np

from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError, looks_binary
from kmeans_studio.formats.tables.cells import as_python_text
from kmeans_studio.formats.tables.layout import HEAD_ROWS, find_layout
from kmeans_studio.formats.tables.options import DoubtError
from kmeans_studio.formats.tables.source import CellBlock, Opener, Source, marking_last, may_hold_subtotals
from kmeans_studio.formats.tables.splitting import Rows, choose_separator, split_rows
from kmeans_studio.settings.reading import SPACES, WIDE_SPACES, TableOptions

BLOCK_CHARACTERS = 1 << 18
_MAX_LINE = 1 << 22
_MIN_HEAD_LINES = 12
_ENCODING_BYTES = 1 << 22


def _encoding_of(head: bytes) -> str:
    if len(head) == _ENCODING_BYTES:  # End after ASCII, so as not to cut a character in two.
        ends = (end for end in range(len(head), 0, -4) if head[end - 4 : end].isascii())
        head = head[: next(ends, len(head))]
    return decode(head)[1]


def _check_is_text(text: str) -> None:
    if not looks_binary(text):
        return
    for start, encoding in enumerate(("utf-16-be", "utf-16-le")):
        if set(text[start:200:2]) == {"\0"} and "\0" not in text[1 - start : 200 : 2]:
            raise DoubtError(
                f"it looks like UTF-16 without a byte-order mark; give {encoding} as the encoding",
                "encoding",
                (("Read as UTF-16", encoding),),
            )
    raise ContentError("it is not a table in text, .xlsx or .npy form")


def _lines(file: io.TextIOWrapper) -> Iterator[str]:
    for line in iter(partial(file.readline, _MAX_LINE), ""):
        if len(line) == _MAX_LINE:
            raise ContentError(f"it has a line of more than {_MAX_LINE:,} characters")
        yield line


def _next_lines(file: io.TextIOWrapper) -> list[str]:
    text = file.read(BLOCK_CHARACTERS) + next(_lines(file), "")
    return io.StringIO(text, newline="").readlines()


class _PlainBlock(CellBlock):
    """Lines without quotes, whose numbers NumPy's C reader can usually take without making cells."""

    def __init__(self, lines: list[str], first: int, source: Source, fraction: float) -> None:
        super().__init__(lambda: split_rows(lines, source.separator, first)[0], source, fraction)
        self._lines = lines

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        if not self.is_last:
            with suppress(ValueError):
                values = self._load(columns)
                return np.where(np.isfinite(values), values, np.nan)
        return super().numbers(columns)

    def _load(self, columns: Sequence[int]) -> np.ndarray:
        """Raises ValueError unless every row is regular and every cell a plain number."""
        layout, separator, lines = self.source.layout, self.source.separator, self._lines
        style, *others = {layout.styles[column] for column in columns}
        text = "".join(lines)
        plain = as_python_text(text, style)
        if plain is None or others or separator == WIDE_SPACES or separator == style.decimal:
            raise ValueError
        if 0 not in columns and may_hold_subtotals(text):
            raise ValueError
        if plain != text:
            lines = io.StringIO(plain, newline="").readlines()
        if separator == SPACES:
            values = np.loadtxt(lines, comments=None, ndmin=2)
            if values.shape[1] != layout.width or not text.isascii():
                raise ValueError
            return values[:, columns]
        if max(map(str.count, lines, repeat(separator))) >= layout.written_width:
            raise ValueError
        return np.loadtxt(lines, delimiter=separator, usecols=columns, comments=None, ndmin=2)


class TextSource(Source):
    def __init__(self, opener: Opener, options: TableOptions) -> None:
        self.opener = opener
        with opener() as raw:
            head = raw.read(_ENCODING_BYTES)
            self._size = raw.seek(0, io.SEEK_END)
        self.encoding = codecs.lookup(options.encoding or _encoding_of(head)).name
        self.needs_byte_order_mark = self.encoding != "utf-8" or head.startswith(codecs.BOM_UTF8)
        first = (options.skip_rows or 0) + 1
        with self._open(first) as file:
            lines = _next_lines(file)
            lines += islice(_lines(file), max(0, _MIN_HEAD_LINES - len(lines)))
            _check_is_text("".join(lines[:HEAD_ROWS]))
            declared = re.fullmatch(r'(?i)"?sep=([^"\r\n])"?[,;\s]*', lines[0]) if lines else None
            if declared:
                lines, first = lines[1:], first + 1
            self.separator = options.separator or (
                declared[1] if declared else choose_separator(lines, options.decimal, first)
            )
            rest = (line for part in (lines[HEAD_ROWS:], _lines(file)) for line in part)
            rows, _ = split_rows(lines[:HEAD_ROWS], self.separator, first, rest)
        self.layout = find_layout(rows, self.separator, options)
        if not options.encoding and not self.encoding.startswith("utf"):
            notice = f"The text was read as {self.encoding}; give its encoding if names look wrong."
            self.layout = replace(self.layout, notices=(*self.layout.notices, notice))

    @contextmanager
    def _open(self, line: int) -> Iterator[io.TextIOWrapper]:
        """The text from the start of a line. Stray bytes pass through to an export unchanged."""
        try:
            with io.TextIOWrapper(self.opener(), self.encoding, "surrogateescape", newline="") as file:
                if file.read(1) != "\ufeff":
                    file.seek(0)
                for _ in islice(_lines(file), line - 1):
                    pass
                yield file
        except UnicodeError as error:
            raise ContentError(f"it is cut short, or is not {self.encoding} text") from error

    def is_longer_than(self, rows: int) -> bool:
        if self._size <= rows:
            return False
        lines = 1 - self.layout.first_line
        with self.opener() as file:
            while lines <= rows and (data := file.read(1 << 22)):
                lines += data.count(b"\n") or data.count(b"\r")
        return lines > rows

    def blocks(self) -> Iterator[CellBlock]:
        return marking_last(self._blocks())

    def _blocks(self) -> Iterator[CellBlock]:
        line = self.layout.first_line
        with self._open(line) as file:
            while lines := _next_lines(file):
                text, first = "".join(lines), line
                fraction = min(1.0, cast(BinaryIO, file.buffer).tell() / self._size)
                if '"' not in text and re.search("[0-9]", text) and "```" not in text:
                    line += len(lines)
                    yield _PlainBlock(lines, first, self, fraction)
                    continue
                rows, line = split_rows(lines, self.separator, first, _lines(file))
                if rows.cells:
                    yield CellBlock(partial(Rows, *rows), self, fraction)
