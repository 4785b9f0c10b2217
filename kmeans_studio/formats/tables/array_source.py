"""NumPy's .npy, read in blocks rather than mapped, since mapped pages count as resident memory."""

import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.tables.cells import TEXT, NumberStyle, StoredNumber
from kmeans_studio.formats.tables.layout import Layout, check_width
from kmeans_studio.formats.tables.source import BLOCK_CELLS, Block, Opener, Source
from kmeans_studio.formats.tables.splitting import Rows

_NUMERIC = "biuf"
_CUT_SHORT = "the array is cut short"


def _texts(column: np.ndarray) -> list[str]:
    if column.dtype.kind == "S":
        return [value.decode("utf-8", "surrogateescape") for value in column.tolist()]
    if column.dtype.kind not in _NUMERIC:
        return column.astype(str).tolist()
    # NumPy prints a float32 at its own precision, so 0.1 stays 0.1.
    texts = (column.astype(np.uint8) if column.dtype.kind == "b" else column).astype(str).tolist()
    return [StoredNumber(text) if text[-1].isdigit() else text for text in texts]


class _ArrayBlock(Block):
    def __init__(self, values: np.ndarray, first: int, fraction: float) -> None:
        self._values, self._first, self.fraction = values, first, fraction

    def _column(self, index: int) -> np.ndarray:
        fields = self._values.dtype.names
        return self._values[fields[index]] if fields else self._values[:, index]

    @cached_property
    def rows(self) -> Rows:
        width = len(self._values.dtype.names or self._values.T)
        columns = (_texts(self._column(index)) for index in range(width))
        cells = [list(row) for row in zip(*columns, strict=True)]
        return Rows(cells, list(range(self._first, self._first + len(cells))))

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        values = np.full((len(self._values), len(columns)), TEXT)
        for position, column in enumerate(map(self._column, columns)):
            if column.dtype.kind in _NUMERIC:
                values[:, position] = np.where(np.isfinite(column), column, np.nan)
        return values


def _read_header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype]:
    try:
        read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        return read(file)
    except Exception as error:  # the header is Python source, which fails to parse in many ways
        raise ContentError("the array's header is damaged or cut short") from error


class ArraySource(Source):
    def __init__(self, opener: Opener, names: Sequence[str] | None = None) -> None:
        self.opener = opener
        with opener() as file:
            shape, self._by_column, self._dtype = _read_header(file)
            self._start = file.tell()
            size = file.seek(0, io.SEEK_END) - self._start
        fields = self._dtype.names
        if self._dtype.hasobject:
            raise ContentError("it holds pickled Python objects, which are not safe to load")
        if not (
            all(self._dtype[name].kind in _NUMERIC + "SUM" for name in fields)
            if fields
            else self._dtype.kind in _NUMERIC
        ):
            raise ContentError(f"it holds values of type {self._dtype.name}, not real numbers")
        if len(shape) not in ((1,) if fields else (1, 2)):
            raise ContentError(f"it is an array of shape {shape}, where a table has rows and columns")
        if min(shape) < 1 or not self._dtype.itemsize:
            raise ContentError("it is empty")
        self.rows, self._items = shape[0], shape[1] if len(shape) == 2 else 1
        width = len(fields) if fields else self._items
        check_width(width)
        if size < self.rows * self._items * self._dtype.itemsize:
            raise ContentError(_CUT_SHORT)
        header = list(names or fields or ()) or None
        self.layout = Layout(header, 1, width, width, [NumberStyle()] * width)

    def is_longer_than(self, rows: int) -> bool:
        return self.rows > rows

    def _read(self, file: BinaryIO, start: int, count: int) -> np.ndarray:
        file.seek(self._start + start * self._dtype.itemsize)
        data = file.read(count * self._dtype.itemsize)
        if len(data) < count * self._dtype.itemsize:
            raise ContentError(_CUT_SHORT)
        return np.frombuffer(data, self._dtype)

    def blocks(self) -> Iterator[Block]:
        step = max(64, BLOCK_CELLS // self.layout.width)
        with self.opener() as file:
            for start in range(0, self.rows, step):
                count = min(step, self.rows - start)
                if self._dtype.names:
                    values = self._read(file, start, count)
                elif self._by_column:
                    starts = range(start, self.rows * self._items, self.rows)
                    values = np.column_stack([self._read(file, each, count) for each in starts])
                else:
                    values = self._read(file, start * self._items, count * self._items).reshape(count, -1)
                yield _ArrayBlock(values, start + 1, (start + count) / self.rows)
