"""Which columns are data, judged from all the rows or from an even sample of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.tables.cells import TEXT
from kmeans_studio.formats.tables.header import NO_NUMBERS, NO_ROWS
from kmeans_studio.formats.tables.layout import Layout

if TYPE_CHECKING:
    from kmeans_studio.formats.tables.blocks import Block

Kind = Literal["number", "text", "row-number", "label", "sparse"]

_IDENTIFIER = re.compile(
    r"(?i:#|(.*[ _.-])?id|idx|row(names?)?|unnamed: 0(\.\d+)?|\.\.\.1|index"
    r"|((row|sample|case|record)[ _.]?)?(no|nr|number)\.?)|.*[a-z](ID|Id)"
)
_SERIAL = re.compile(r"(?i).*([ _.-](no|nr|number)\.?|nummer)")  # may also be a measurement, unless it counts up
_LABEL = re.compile(r"cluster( \d+)?")  # as we export it
EMPTY = "it is empty"
_LONG_COUNT = 20  # rows; a shorter run of 1, 2, 3 is as likely to be data
_MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: np.ndarray  # NaN where the cell is not a finite number; float32 if the file stores that
    reason: str = ""  # why it is not used by default, as a clause that starts with "it"
    vector: str = ""  # the name of the column of vectors that it is an item of


@dataclass(frozen=True, eq=False)
class NamedColumns:
    """What a table, a stream and a stream's sample have in common."""

    name: str
    columns: tuple[Column, ...]

    @property
    def default_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.kind == "number")

    @cached_property
    def _indices_by_name(self) -> dict[str, list[int]]:
        vectors: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            if column.vector:
                vectors.setdefault(column.vector, []).append(index)
        return vectors | {column.name: [index] for index, column in enumerate(self.columns)}

    def indices(self, names: Sequence[str]) -> list[int]:
        """Where these are in `columns`. The name of a column of vectors stands for all its items."""
        if not len(names):
            raise SettingsError("Choose at least one column.")
        for name in names:
            if name not in self._indices_by_name:
                known = list(dict.fromkeys(column.vector or column.name for column in self.columns))
                if len(known) > _MOST_LISTED:
                    known[_MOST_LISTED:] = ["…"]
                raise SettingsError(f"{self.name} has no column {name!r}; its columns are {', '.join(known)}.")
        return [index for name in names for index in self._indices_by_name[name]]

    def expand(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.columns[index].name for index in self.indices(names))

    def values(self, names: Sequence[str]) -> np.ndarray:
        """(rows, names), with NaN where a cell is not a number."""
        return np.column_stack([self.columns[index].values for index in self.indices(names)])


def unique_name(name: str, others: Iterable[str]) -> str:
    """`name`, numbered if need be. Spreadsheets ignore case."""
    taken = {other.casefold() for other in others}
    candidate = name
    number = 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name} {number}"
    return candidate


def _numbers_rows(column: Column, places: np.ndarray, heading: str | None, is_first: bool, others: int) -> bool:
    """Whether a column only tells rows apart. `heading` is None without a header."""
    is_blank = heading is not None and not heading.strip()
    if is_blank and is_first and others > 1:  # even if they repeat, as after pandas' concat or R's sample
        return True
    is_named = bool(_IDENTIFIER.fullmatch(column.name)) or (is_blank and is_first)
    is_serial = bool(_SERIAL.fullmatch(column.name))
    if not (is_named or is_serial or is_first):
        return False
    present = ~np.isnan(column.values)
    values = column.values[present]
    if np.any(values % 1):
        return False
    if is_named and len(np.unique(values)) == len(values):
        return True
    if len(values) < _LONG_COUNT:
        return False
    steps = np.diff(values)
    gaps = np.diff(places[present])  # 1, but in a sample or where a cell is missing
    if is_serial and np.mean((steps >= 1) & (steps < 2 * gaps)) > 0.8:  # it may have gaps, or start afresh
        return True
    counts = 0 <= values[0] <= places[present][0] + 1 and bool(np.all((steps >= 1) & (steps <= gaps)))
    return counts and is_first and others > 1 and column.name.lower() != "x"


def _by_content(name: str, values: np.ndarray, vector: str) -> Column:
    is_text = values == TEXT
    texts = int(is_text.sum())
    numbers = int(np.isfinite(values).sum())
    values[is_text] = np.nan
    values.flags.writeable = False
    if numbers >= max(texts, 1):
        return Column(name, "number", values, vector=vector)
    if numbers:
        return Column(name, "text", values, "it holds more text than plain numbers", vector)
    return Column(name, "text", values, "it holds text" if texts else EMPTY, vector)


def judge_columns(layout: Layout, values: Sequence[np.ndarray], places: np.ndarray) -> tuple[Column, ...]:
    """`values` has an array for each field, with TEXT in it. `places` has each row's index in the whole table."""
    columns = [_by_content(field.name, cells, field.vector) for field, cells in zip(layout.fields, values, strict=True)]
    usable = [index for index, column in enumerate(columns) if column.kind == "number"]
    if not usable:
        raise ContentError(NO_NUMBERS)

    for index in list(usable):
        column = columns[index]
        heading = layout.header[layout.fields[index].position] if layout.header else None
        if len(usable) == 1 or column.vector:  # one column must be left to cluster
            continue
        if _numbers_rows(column, places, heading, is_first=index == layout.margin, others=len(usable) - 1):
            columns[index] = replace(column, kind="row-number", reason="it numbers the rows")
            usable.remove(index)
        elif _LABEL.fullmatch(column.name):
            columns[index] = replace(column, kind="label", reason="it holds the labels of an earlier clustering")
            usable.remove(index)

    # To use a column with so many gaps would cost most of the rows.
    filled = {index: int(np.isfinite(columns[index].values).sum()) for index in usable}
    fullest = max(filled.values())
    for index in usable:
        if 2 * filled[index] < fullest:
            columns[index] = replace(columns[index], kind="sparse", reason="it is mostly empty")
    return tuple(columns)


def all_numbers(block: "Block") -> list[np.ndarray]:
    """For each column of the file, (items, rows)."""
    numbers = [block.numbers(position) for position in range(block.layout.width)]
    block.forget_numbers()
    return numbers


def join_fields(parts: Sequence[list[np.ndarray]]) -> list[np.ndarray]:
    """An array for each field, from `all_numbers` of each block."""
    if not parts:
        raise ContentError(NO_ROWS)
    return [values for column in zip(*parts, strict=True) for values in np.concatenate(column, axis=1)]
