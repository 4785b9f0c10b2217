"""A table too large for memory, read again for each pass."""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np

from kmeans_studio.formats.tables.cells import TEXT
from kmeans_studio.formats.tables.columns import number_names, positions, read_columns
from kmeans_studio.formats.tables.export import check_labels, export_labelled
from kmeans_studio.formats.tables.opening import open_source
from kmeans_studio.formats.tables.options import reading_table
from kmeans_studio.formats.tables.source import Block
from kmeans_studio.settings.reading import AUTOMATIC, TableOptions

_HEAD_BLOCKS = 4


class TableStream:
    """`columns`, with their values, and `notices` describe only the head of the file."""

    def __init__(self, path: Path, options: TableOptions) -> None:
        self.path, self.name = path, path.name
        with reading_table(self.name):
            self.source = open_source(lambda: path.open("rb"), options)
            head = islice(self.source.blocks(), _HEAD_BLOCKS)
            self.columns, self.notices = read_columns(self.source.layout, head)
        self.default_columns = number_names(self.columns)

    def _numbers(self, names: Sequence[str]) -> Iterator[tuple[Block, np.ndarray]]:
        wanted = positions(self.columns, names, self.name)
        with reading_table(self.name):
            for block in self.source.blocks():
                values = np.ascontiguousarray(block.numbers(wanted))
                values[values == TEXT] = np.nan
                yield block, values

    def chunks(self, names: Sequence[str]) -> Iterator[tuple[np.ndarray, float]]:
        """Every row in order, as (rows, names) float64 with NaN for gaps, and the fraction done."""
        return ((values, block.fraction) for block, values in self._numbers(names))

    def write_labelled(
        self, names: Sequence[str], label: Callable[[np.ndarray], np.ndarray], path: str | PathLike[str]
    ) -> Generator[float, None, None]:
        """Export every row, yielding the fraction done. Closing this early leaves the target as it was.

        `label` is given only the rows that have a number in each named column.
        """

        def labelled() -> Iterator[tuple[Block, np.ndarray]]:
            for block, values in self._numbers(names):
                complete = ~np.isnan(values).any(axis=1)
                labels = np.full(len(values), -1)
                if complete.any():
                    labels[complete] = check_labels(label(values[complete]), int(complete.sum()))
                yield block, labels

        with reading_table(self.name):
            yield from export_labelled(self.source, labelled(), path)


def open_stream(path: str | PathLike[str], options: TableOptions = AUTOMATIC) -> TableStream:
    return TableStream(Path(path), options)
