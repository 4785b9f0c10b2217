"""A table held in memory."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.tables.array_source import ArraySource
from kmeans_studio.formats.tables.columns import Column, number_names, positions, read_columns
from kmeans_studio.formats.tables.export import check_labels, export_labelled
from kmeans_studio.formats.tables.opening import open_source
from kmeans_studio.formats.tables.options import reading_table
from kmeans_studio.formats.tables.source import Block, Opener, Source
from kmeans_studio.settings import limits
from kmeans_studio.settings.reading import AUTOMATIC, TableOptions


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    path: Path | None
    columns: tuple[Column, ...]
    notices: tuple[str, ...]
    source: Source = field(repr=False)  # reads a copy of the file's bytes, so an export needs no file
    options: TableOptions = AUTOMATIC

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def default_columns(self) -> tuple[str, ...]:
        return number_names(self.columns)

    @property
    def is_text(self) -> bool:
        return bool(self.source.separator)

    def read_again(self, **options: Any) -> "Table":
        """The same bytes, under other options."""
        return _read(self.source.opener, replace(self.options, **options), self.name, self.path)

    def values(self, names: Sequence[str]) -> np.ndarray:
        """(rows, names) float64, with NaN where a cell is not a number."""
        return np.column_stack([self.columns[at].values for at in positions(self.columns, names, self.name)])


def read_table(
    source: str | PathLike[str] | bytes, options: TableOptions = AUTOMATIC, name: str | None = None
) -> Table:
    """Read a file, or pasted text given as bytes."""
    path = None if isinstance(source, bytes) else Path(source)
    name = name or (path.name if path else "pasted table")

    def opener() -> BinaryIO:
        return io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")

    return _read(opener, options, name, path)


def _read(opener: Opener, options: TableOptions, name: str, path: Path | None) -> Table:
    with reading_table(name):
        reader = open_source(opener, options)
        if reader.is_longer_than(limits.MAX_ROWS):
            raise ContentError(f"it has more than the {limits.MAX_ROWS:,} rows that can be held in memory")
        reader.hold_in_memory()
        return Table(name, path, *read_columns(reader.layout, reader.blocks()), reader, options)


def table_from_array(values: ArrayLike, names: Sequence[str], name: str) -> Table:
    """A table of generated points, in which every column is data."""
    array = np.asarray(values, np.float64)
    if array.ndim != 2 or array.shape[1] != len(names):
        raise SettingsError(f"An array of shape {array.shape} cannot be a table of {len(names)} columns.")
    file = io.BytesIO()
    np.save(file, array)
    with reading_table(name):
        source = ArraySource(partial(io.BytesIO, file.getvalue()), list(names))
        columns, notices = read_columns(source.layout, source.blocks())
    return Table(name, None, tuple(replace(column, kind="number") for column in columns), notices, source)


def write_labelled(table: Table, labels: ArrayLike, path: str | PathLike[str]) -> None:
    """Write every row as it was read, with its cluster. A label of -1 leaves that cell empty."""
    checked = check_labels(labels, table.rows)

    def labelled() -> Iterator[tuple[Block, np.ndarray]]:
        end = 0
        for block in table.source.blocks():
            start, end = end, end + len(block.rows.cells)
            yield block, checked[start:end]

    for _ in export_labelled(table.source, labelled(), path):
        pass
