"""A table held in memory."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.tables.columns import Column, NamedColumns, all_numbers, join_fields, judge_columns
from kmeans_studio.formats.tables.doubts import reading_table
from kmeans_studio.formats.tables.export import Labelled, check_labels, export_labelled
from kmeans_studio.formats.tables.notes import Notes
from kmeans_studio.formats.tables.opening import open_source, require_parser
from kmeans_studio.formats.tables.source import Source, name_of
from kmeans_studio.jobs import finish
from kmeans_studio.settings import limits
from kmeans_studio.settings.reading import AUTOMATIC, TableOptions

if TYPE_CHECKING:
    from kmeans_studio.formats.tables.blocks import Block

Rows = slice | Sequence[int] | np.ndarray
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Table(NamedColumns):
    path: Path | None
    source: Source = field(repr=False)
    blocks: Sequence["Block"] = field(repr=False)  # every cell, so an export needs no file
    notes: Notes = field(repr=False)

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @cached_property
    def notices(self) -> tuple[str, ...]:
        """What was left out in reading, if the default columns are used."""
        return self.notes.about_file(self.columns, self.default_columns)

    def notices_for(self, names: Sequence[str]) -> tuple[str, ...]:
        """What is left out if these columns are used, with the rows that lack a number in one of them."""
        chosen = [self.columns[index] for index in self.indices(names)]
        with_gaps = [column for column in chosen if np.isnan(column.values).any()]
        incomplete = Notes(self.source)
        for block, span in self._spans() if with_gaps else ():
            gaps = np.column_stack([np.isnan(column.values[span]) for column in with_gaps])
            incomplete.add_incomplete(block, [column.name for column in with_gaps], gaps)
        about_file = self.notes.about_file(self.columns, [column.name for column in chosen])
        return about_file + incomplete.about_incomplete_rows()

    def _spans(self) -> Iterator[tuple["Block", slice]]:
        start = 0
        for block in self.blocks:
            yield block, slice(start, start + len(block))
            start += len(block)

    def texts(self, name: str, rows: Rows = _ALL) -> list[str]:
        """The cells of any column, as they were written. The cost goes by the number of rows asked for."""
        from kmeans_studio.formats.tables.arrow import to_strings

        index = self.indices([name])[0]
        column = self.columns[index]
        wanted = np.arange(*rows.indices(self.rows)) if isinstance(rows, slice) else np.asarray(rows, np.intp)
        if column.vector and column.name == name:
            return ["" if np.isnan(value) else str(value) for value in column.values[wanted]]
        position = self.source.layout.fields[index].position
        order = np.argsort(wanted, kind="stable")
        rising = wanted[order]
        cells = np.empty(len(wanted), object)
        for block, span in self._spans():
            first, last = np.searchsorted(rising, [span.start, span.stop])
            if last > first:
                cells[order[first:last]] = to_strings(block.texts(position, rising[first:last] - span.start))
        return [cell if cell.isascii() else cell.encode("utf-8", "replace").decode() for cell in cells]

    def cells(self, rows: Rows) -> list[list[str]]:
        """For each of these rows, the text of each of `columns`."""
        return [list(row) for row in zip(*(self.texts(column.name, rows) for column in self.columns), strict=True)]

    def categories(self, name: str) -> tuple[np.ndarray, tuple[str, ...]]:
        """Each row's index into the column's distinct texts, and those texts in the order of their first use."""
        distinct: dict[str, int] = {}
        tidied = (unicodedata.normalize("NFC", cell.strip()) for cell in self.texts(name))
        codes = np.array([distinct.setdefault(cell, len(distinct)) for cell in tidied], np.intp)
        return codes, tuple(distinct)


def read_table(
    source: str | PathLike[str] | bytes, options: TableOptions = AUTOMATIC, name: str | None = None
) -> Table:
    """Read a file, or pasted text given as bytes."""
    content = source if isinstance(source, bytes) else Path(source)
    name = name or name_of(content)
    with reading_table(name):
        reader = open_source(content, options)
        if reader.is_longer_than(limits.MAX_ROWS):
            raise ContentError(f"it has more than the {limits.MAX_ROWS:,} rows that can be held in memory")
        table = table_of_blocks(reader, list(reader.blocks()), name)
    return replace(table, path=content) if isinstance(content, Path) else table


def table_of_blocks(source: Source, blocks: Sequence["Block"], name: str) -> Table:
    notes = Notes(source)
    parts = [all_numbers(block) for block in blocks]
    for block, numbers in zip(blocks, parts, strict=True):
        notes.add_set_aside(block)
        for position, values in enumerate(numbers):
            notes.add_text_cells(block, position, values)
    fields = join_fields(parts)
    columns = judge_columns(source.layout, fields, places=np.arange(len(fields[0])))
    return Table(name, columns, None, source, blocks, notes)


def table_from_array(values: ArrayLike, names: Sequence[str], name: str) -> Table:
    """A table of generated points, in which every column is data. It may have no rows."""
    require_parser()
    from kmeans_studio.formats.tables.typed_source import ArraySource

    given = np.asarray(values)
    array = given.astype(np.float32 if given.dtype == np.float32 else np.float64)
    if array.ndim != 2 or array.shape[1] != len(names):
        raise SettingsError(f"An array of shape {array.shape} cannot be a table of {len(names)} columns.")
    array[np.isinf(array)] = np.nan
    array.flags.writeable = False
    with reading_table(name):
        source = ArraySource(array, names)
    columns = tuple(Column(heading, "number", array[:, at]) for at, heading in enumerate(source.layout.names))
    return Table(name, columns, None, source, list(source.blocks()), Notes(source))


def write_labelled(
    table: Table, labels: ArrayLike, path: str | PathLike[str], cluster_names: Sequence[str] | None = None
) -> None:
    """Write every row as it was read, with its cluster. A label of -1 leaves that cell empty."""
    checked = check_labels(labels, table.rows)
    labelled = (Labelled(block, checked[span]) for block, span in table._spans())
    finish(export_labelled(table.source, table.path, labelled, path, cluster_names))
