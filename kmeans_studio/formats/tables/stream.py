"""A table too large for memory, read again for each pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables.columns import NamedColumns, all_numbers, join_fields, judge_columns
from kmeans_studio.formats.tables.doubts import reading_table
from kmeans_studio.formats.tables.export import Labelled, export_labelled
from kmeans_studio.formats.tables.notes import Notes
from kmeans_studio.formats.tables.opening import open_source
from kmeans_studio.formats.tables.source import Source
from kmeans_studio.formats.tables.table import table_of_blocks
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.ahead import map_ahead
from kmeans_studio.settings.reading import AUTOMATIC, TableOptions

if TYPE_CHECKING:
    from kmeans_studio.formats.tables.blocks import Block


class Chunk(NamedTuple):
    block: "Block"
    values: np.ndarray  # (complete rows, chosen columns)
    is_complete: np.ndarray  # (rows,) whether each has a number in every chosen column
    numbers: dict[int, np.ndarray]  # `Block.numbers` for each chosen column of the file
    by_field: np.ndarray  # (chosen columns, rows), with NaN and TEXT


class Labelling(NamedTuple):
    rows_skipped: int
    notices: tuple[str, ...]


def _note_skipped_rows(notes: Notes, chunk: Chunk, names: Sequence[str]) -> None:
    notes.add_set_aside(chunk.block)
    notes.add_incomplete(chunk.block, names, ~np.isfinite(chunk.by_field.T))
    for position, numbers in chunk.numbers.items():
        notes.add_text_cells(chunk.block, position, numbers)


class _Lottery:
    """An even sample of a stream of unknown length: the rows that drew the smallest lots."""

    def __init__(self, size: int, seed: int) -> None:
        self.rows_seen = 0
        self._size = size
        self._generator = np.random.default_rng(seed)
        self._bar = 1.0  # a row whose lot is not below this can no longer be in the sample
        self._lots: list[np.ndarray] = []
        self._places: list[np.ndarray] = []
        self._parts: list[list[np.ndarray]] = []

    def add(self, block: "Block") -> None:
        lots = self._generator.random(len(block))
        drawn = np.flatnonzero(lots < self._bar)
        if len(drawn):
            self._lots.append(lots[drawn])
            self._places.append(self.rows_seen + drawn)
            self._parts.append(all_numbers(block.take(drawn)))
        self.rows_seen += len(block)
        if sum(map(len, self._lots)) > 1.5 * self._size:
            self._lower_bar()

    def _lower_bar(self) -> None:
        lots = np.concatenate(self._lots)
        if len(lots) > self._size:
            self._bar = np.partition(lots, self._size)[self._size]
        kept = lots < self._bar
        self._lots = [lots[kept]]
        self._places = [np.concatenate(self._places)[kept]]
        self._parts = [[np.concatenate(column, axis=1)[:, kept] for column in zip(*self._parts, strict=True)]]

    def sample(self) -> tuple[list[np.ndarray], np.ndarray]:
        """The values of each field, and each row's index in the stream."""
        self._lower_bar()
        return join_fields(self._parts), self._places[0]


@dataclass(frozen=True, eq=False)
class TableStream(NamedColumns):
    """`columns`, with their values, describe the head of the file, or an even sample of it after `sampled`."""

    path: Path
    source: Source = field(repr=False)
    rows: int | None = None  # in the whole file, once it has been sampled

    def sampled(self, size: int, seed: int) -> Job["TableStream"]:
        """One pass, which judges the columns from up to `size` rows drawn from all over the file."""
        lottery = _Lottery(size, seed)
        with reading_table(self.name):
            for block in self.source.blocks():
                lottery.add(block)
                yield Progress("Sampling", block.fraction)
            columns = judge_columns(self.source.layout, *lottery.sample())
        return replace(self, columns=columns, rows=lottery.rows_seen)

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        """One pass over the numbers of these columns."""
        fields = [self.source.layout.fields[index] for index in self.indices(names)]
        positions = {field.position for field in fields}

        def parse(block: "Block") -> Chunk:
            numbers = {position: block.numbers(position) for position in positions}
            by_field = np.stack([numbers[field.position][field.item] for field in fields])
            is_complete = np.asarray(np.isfinite(by_field).all(axis=0))
            values = by_field.T if is_complete.all() else by_field.T[is_complete]
            return Chunk(block, np.ascontiguousarray(values), is_complete, numbers, by_field)

        with reading_table(self.name):
            yield from map_ahead(parse, self.source.blocks())

    def label_rows(
        self,
        names: Sequence[str],
        label: Callable[[np.ndarray], np.ndarray],
        path: str | PathLike[str] | None = None,
        cluster_names: Sequence[str] | None = None,
    ) -> Job[Labelling]:
        """One pass that calls `label` on the complete rows, and writes every row to `path` if that is given.

        Closing it early leaves the target as it was.
        """
        notes = Notes(self.source)
        chosen = self.expand(names)
        layout = self.source.layout
        unused = set(range(layout.width)) - {layout.fields[index].position for index in self.indices(names)}
        rows_labelled = 0
        rows_skipped = 0

        def labelled() -> Iterator[Labelled]:
            nonlocal rows_labelled, rows_skipped
            for chunk in self.chunks(names):
                if not chunk.is_complete.all():
                    _note_skipped_rows(notes, chunk, chosen)
                if not rows_labelled + rows_skipped:  # for an example of what each unused column holds
                    for position in unused:
                        notes.add_text_cells(chunk.block, position, chunk.block.numbers(position))
                labels = np.full(len(chunk.block), -1)
                if len(chunk.values):
                    labels[chunk.is_complete] = label(chunk.values)
                rows_labelled += len(chunk.values)
                rows_skipped += len(labels) - len(chunk.values)
                yield Labelled(chunk.block, labels)
            if not rows_labelled:
                raise FileError(f"Cannot label {self.name}: no row has a number in every chosen column.")

        if path is None:
            for block, _ in labelled():
                yield Progress("Labelling", block.fraction)
        else:
            yield from export_labelled(self.source, self.path, labelled(), path, cluster_names)
        notices = notes.about_file(self.columns, chosen) + notes.about_incomplete_rows()
        return Labelling(rows_skipped, notices)


def open_stream(path: str | PathLike[str], options: TableOptions = AUTOMATIC) -> TableStream:
    name = Path(path).name
    with reading_table(name):
        source = open_source(Path(path), options)
        head = table_of_blocks(source, list(islice(source.blocks(), 1)), name)
    return TableStream(name, head.columns, Path(path), source)
