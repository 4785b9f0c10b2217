"""Formats whose columns have types: Parquet and NumPy's .npy."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.tables import arrow
from kmeans_studio.formats.tables.blocks import Block, Picked, block_bytes
from kmeans_studio.formats.tables.cells import TEXT, NumberStyle, infer_styles
from kmeans_studio.formats.tables.layout import Layout, usual_vector_length
from kmeans_studio.formats.tables.source import Content, Source, open_content
from kmeans_studio.settings.reading import TableOptions

_NUMERIC = "biuf"  # NumPy's kinds
_TEXTUAL = "SUM"  # bytes, strings and dates
_MAPPED_PAST_END = 8  # Windows calls this "not enough memory"


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _is_vector(kind: pa.DataType) -> bool:
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    return is_list and _is_number(kind.value_type)


def _floats(numbers: pa.Array) -> np.ndarray:
    single = numbers.type in (pa.float16(), pa.float32())
    floats = numbers.cast(pa.float32() if single else pa.float64(), safe=False)
    return arrow.finite(floats.to_numpy(zero_copy_only=False))


def _as_text(column: pa.Array) -> pa.Array:
    if _is_vector(column.type):
        items = pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
        return pc.binary_join_element_wise("[", items, "]", "").fill_null("")
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # a struct, a map or bytes
        return arrow.from_strings("" if value is None else str(value) for value in column.to_pylist())


class TypedBlock(Block):
    """Its columns hold numbers or vectors as such, which become text only when it is asked for."""

    def texts(self, position: int, rows: Picked = slice(None)) -> pa.Array:
        return _as_text(super().texts(position, rows))

    def is_plain(self, position: int) -> bool:
        return _is_number(self.columns[position].type)

    def numbers(self, position: int) -> np.ndarray:
        column = self.columns[position]
        length = self.layout.vector_lengths[position]
        if _is_number(column.type):
            return np.atleast_2d(_floats(column))
        if length and _is_vector(column.type):
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            items = _floats(column.filter(lengths == length).flatten())
            values = np.full((length, len(column)), np.nan, items.dtype)
            values[:, lengths > 0] = TEXT
            values[:, lengths == length] = items.reshape(-1, length).T
            return values
        return super().numbers(position)


class ParquetSource(Source):
    def __init__(self, content: Content, options: TableOptions) -> None:
        self._content = content
        self._options = options

    @contextmanager
    def _open(self) -> Iterator["pa.parquet.ParquetFile"]:
        from pyarrow import parquet  # slow to import

        with open_content(self._content) as (file, _):
            try:
                yield parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
                raise ContentError("it is a Parquet file that is damaged, encrypted or cut short") from error

    @cached_property
    def layout(self) -> Layout:
        with self._open() as file:
            head = next(file.iter_batches(50, use_threads=False), None)
            if head is None or not head.num_columns:
                raise ContentError("it is empty")
            texts = [[] if _is_number(column.type) else arrow.to_strings(_as_text(column)) for column in head.columns]
            # pandas stores its index under such a name.
            names = ["index" if name.startswith("__index_level_") else name for name in head.schema.names]
        styles = infer_styles(texts, "", self._options.decimal)
        styles = [style if cells else NumberStyle() for style, cells in zip(styles, texts, strict=True)]
        return Layout(names, styles, [usual_vector_length(cells) for cells in texts])

    def is_longer_than(self, rows: int) -> bool:
        with self._open() as file:
            return bool(file.metadata.num_rows > rows)

    def blocks(self) -> Iterator[Block]:
        step = block_bytes(self.layout.width) // (8 * len(self.layout.fields))
        done = 0
        with self._open() as file:
            for batch in file.iter_batches(step, use_threads=False):
                lines = done + 1 + np.arange(len(batch))
                done += len(batch)
                yield TypedBlock(self.layout, batch.columns, lines, done / file.metadata.num_rows)


def _to_arrow(column: np.ndarray) -> pa.Array:
    if column.dtype.kind == "f":
        return pa.array(column.astype(np.float32 if column.itemsize <= 4 else np.float64))
    if column.dtype.kind in _NUMERIC:
        return pa.array(column.astype(np.uint64 if column.dtype.kind == "u" else np.int64))
    if column.dtype.kind == "S":
        return pa.array(column.tolist(), pa.binary()).view(pa.string())
    return arrow.from_strings(column.astype(str).tolist())


class ArraySource(Source):
    """A .npy file, or an array with a name for each column."""

    def __init__(self, content: Content | np.ndarray, names: Sequence[str] = ()) -> None:
        self._content = content
        array = self._load()
        fields = array.dtype.names
        kinds = {array.dtype[name].kind for name in fields} - set(_TEXTUAL) if fields else {array.dtype.kind}
        if not kinds <= set(_NUMERIC):
            raise ContentError(f"it holds values of type {array.dtype.name}, not real numbers")
        if array.ndim not in ((1,) if fields else (1, 2)):
            raise ContentError(f"it is an array of shape {array.shape}, where a table has rows and columns")
        if not array.nbytes and not names:
            raise ContentError("it is empty")
        self._rows = len(array)
        width = len(fields) if fields else int(np.prod(array.shape[1:]))
        self._layout = Layout(list(names or fields or ()) or None, [NumberStyle()] * width, [0] * width)

    def _load(self) -> np.ndarray:
        """A file is mapped afresh for each block, since mapped pages count as memory until they are let go."""
        if isinstance(self._content, np.ndarray):
            return self._content
        with open_content(self._content) as (file, _):
            try:
                if isinstance(self._content, Path) and isinstance(file, io.BufferedReader):
                    return np.lib.format.open_memmap(self._content, mode="r")
                self._content = np.lib.format.read_array(file)
            except Exception as error:  # the header is Python source, which fails to parse in many ways
                if isinstance(error, OSError | MemoryError) and getattr(error, "winerror", None) != _MAPPED_PAST_END:
                    raise
                if re.search("Object arrays|Python objects", str(error)):
                    raise ContentError("it holds pickled Python objects, which are not safe to load") from error
                raise ContentError("the array is damaged or cut short") from error
        return self._content

    @property
    def layout(self) -> Layout:
        return self._layout

    def is_longer_than(self, rows: int) -> bool:
        return self._rows > rows

    def blocks(self) -> Iterator[Block]:
        step = block_bytes(self.layout.width) // (8 * self.layout.width)
        for start in range(0, self._rows, step):
            part = np.asarray(self._load()[start : start + step])
            fields = part.dtype.names
            columns = [part[name] for name in fields] if fields else part.reshape(len(part), -1).T
            lines = start + 1 + np.arange(len(part))
            yield TypedBlock(self.layout, [_to_arrow(column) for column in columns], lines, lines[-1] / self._rows)
