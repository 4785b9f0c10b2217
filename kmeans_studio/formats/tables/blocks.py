"""Some consecutive rows of a table.

A block is a few megabytes, so that memory stays flat however long the file is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from kmeans_studio.formats.tables import arrow
from kmeans_studio.formats.tables.layout import Layout

BLOCK_BYTES = 1 << 20

Picked = slice | np.ndarray


def block_bytes(width: int) -> int:
    """Each column of a block has a fixed cost, so a wide table needs larger ones."""
    return BLOCK_BYTES * min(2, 1 + width // 100)


@dataclass(eq=False)
class Block:
    layout: Layout
    columns: Sequence[pa.Array]  # the cells as they were written
    lines: np.ndarray  # on which each row starts
    fraction: float  # of the file, at the end of this block
    set_aside: dict[int, str] = field(default_factory=dict)  # why a row is not data, by its index
    stored: Sequence[Sequence[object]] | None = None  # each row's values, if they come from a workbook
    _plain: dict[int, np.ndarray | None] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def texts(self, position: int, rows: Picked = slice(None)) -> pa.Array:
        column = self.columns[position]
        return column[rows] if isinstance(rows, slice) else column.take(rows)

    def row(self, index: int) -> list[str]:
        return [self.cell(index, position) for position in range(self.layout.width)]

    def cell(self, index: int, position: int) -> str:
        return arrow.to_strings(self.texts(position, slice(index, index + 1)))[0]

    def is_plain(self, position: int) -> bool:
        """Whether every cell is a number as a program writes it, and so needs no care in an export."""
        return self._plain_numbers(position) is not None

    def _plain_numbers(self, position: int) -> np.ndarray | None:
        if position not in self._plain:
            self._plain[position] = arrow.plain_numbers(self.texts(position))
        return self._plain[position]

    def numbers(self, position: int) -> np.ndarray:
        """(items, rows), with NaN for a missing value and `cells.TEXT` for text. Only a vector has several items."""
        values = self._parse(position)
        if self.set_aside:
            values = values.copy()
            values[:, list(self.set_aside)] = np.nan
        return values

    def _parse(self, position: int) -> np.ndarray:
        cells = self.texts(position)
        if length := self.layout.vector_lengths[position]:
            return arrow.parse_vectors(cells, length, self.lines)
        style = self.layout.styles[position]
        points_are_decimal = style.decimal == "." and "." not in style.doubtful
        if points_are_decimal and (plain := self._plain_numbers(position)) is not None:
            return np.atleast_2d(arrow.finite(plain))
        return np.atleast_2d(arrow.parse_cells(cells, style, self.lines))

    def take(self, rows: np.ndarray) -> "Block":
        """Only these rows, which are in rising order."""
        kept = np.flatnonzero(np.isin(rows, list(self.set_aside))).tolist()
        set_aside = {index: self.set_aside[rows[index]] for index in kept}
        columns = [column.take(rows) for column in self.columns]
        return type(self)(self.layout, columns, self.lines[rows], self.fraction, set_aside)

    def forget_numbers(self) -> None:
        self._plain.clear()


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    """Short rows are filled with blanks."""
    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (width - len(columns))
    return [arrow.from_strings(cells) for cells in columns[:width]]
