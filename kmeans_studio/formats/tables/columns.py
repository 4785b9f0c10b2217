"""A table's columns: their names, kinds and values."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.cells import TEXT
from kmeans_studio.formats.tables.layout import NO_NUMBERS, Layout
from kmeans_studio.formats.tables.source import Block

_IDENTIFIER = re.compile(
    r"(?i:#|(.*[ _.-])?id|idx|row(names?)?|unnamed: 0|index"
    r"|((row|sample|case|record)[ _.]?)?(no|nr|number)\.?)|.*[a-z](ID|Id)"
)
_SERIAL = re.compile(r"(?i).*([ _.-](no|nr|number)\.?|nummer)")  # may also be a measurement, unless it counts up
_LABEL = re.compile(r"cluster( \d+)?")  # as we export it
_LONG_COUNT = 20  # rows; a shorter run of 1, 2, 3 is as likely to be data
_MAX_NOTICES = 5


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Literal["number", "text", "row-number", "label"]
    values: np.ndarray  # float64, NaN where the cell is not a finite number


def unique_name(name: str, taken: set[str]) -> str:
    """`name`, numbered if need be. `taken` is case-folded, as spreadsheets ignore case."""
    candidate, number = name, 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name} {number}"
    return candidate


def column_names(layout: Layout) -> list[str]:
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, cell in enumerate(layout.header or [""] * layout.width, 1):
        readable = unicodedata.normalize("NFC", cell.encode("utf-8", "replace").decode())
        name = base = " ".join(readable.replace("\0", "").split()) or f"column {position}"
        while name in names:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base} {repeats[base]}"
        names[name] = None
    return list(names)


def positions(columns: Sequence[Column], names: Sequence[str], table_name: str) -> list[int]:
    known = {column.name: position for position, column in enumerate(columns)}
    if not len(names):
        raise SettingsError("Choose at least one column.")
    for name in names:
        if name not in known:
            listed = ", ".join(list(known)[:20]) + ", …" * (len(known) > 20)
            raise SettingsError(f"{table_name} has no column {name!r}; its columns are {listed}.")
    return [known[name] for name in names]


def number_names(columns: Sequence[Column]) -> tuple[str, ...]:
    return tuple(column.name for column in columns if column.kind == "number")


def _numbers_rows(column: Column, heading: str | None, is_first: bool, other_columns: int) -> bool:
    """Whether a column of numbers only tells rows apart. `heading` is None without a header."""
    named = bool(_IDENTIFIER.fullmatch(column.name))
    if not (named or is_first):
        return False
    values = column.values[~np.isnan(column.values)]
    if np.any(values % 1):
        return False
    counts = len(values) > 1 and values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))
    if named:
        return counts or len(np.unique(values)) == len(values)
    if heading is not None and not heading.strip():
        return len(np.unique(values)) == len(values)
    return counts and len(values) >= _LONG_COUNT and other_columns > 1 and column.name.lower() != "x"


def _is_serial(column: Column) -> bool:
    """Whether it is named as a serial number and mostly counts up. It may have gaps, or start afresh."""
    if not _SERIAL.fullmatch(column.name):
        return False
    values = column.values[~np.isnan(column.values)]
    return len(values) >= _LONG_COUNT and not np.any(values % 1) and bool(np.mean(np.diff(values) == 1) > 0.8)


def read_columns(layout: Layout, blocks: Iterable[Block]) -> tuple[tuple[Column, ...], tuple[str, ...]]:
    """The columns of these blocks, and the notices about them."""
    parts, totals = [], list[str]()
    first_text: dict[int, str] = {}
    for block in blocks:
        parts.append(block.numbers(range(layout.width)).T)
        totals += block.notices
        for position in set(np.flatnonzero((parts[-1] == TEXT).any(axis=1)).tolist()) - set(first_text):
            row = int(np.argmax(parts[-1][position] == TEXT))
            first_text[position] = f"{quoted(block.rows.cells[row][position])} on line {block.rows.lines[row]}"
    if not parts:
        raise ContentError("it has no rows of data")

    columns, strays = [], []
    by_column = np.concatenate(parts, axis=1, out=np.empty((layout.width, sum(p.shape[1] for p in parts))))
    for position, (name, values) in enumerate(zip(column_names(layout), by_column, strict=True)):
        numbers, texts = int(np.isfinite(values).sum()), int((values == TEXT).sum())
        values[values == TEXT] = np.nan
        values.flags.writeable = False
        is_number = numbers >= max(texts, 1)
        columns.append(Column(name, "number" if is_number else "text", values))
        if is_number and texts:
            cells = "1 cell is not a number" if texts == 1 else f"{texts:,} cells are not numbers"
            strays.append(f"In column {quoted(name)}, {cells} ({first_text[position]}).")
    count = len(number_names(columns))
    if not count:
        raise ContentError(NO_NUMBERS)
    for position, column in enumerate(columns):
        heading = layout.header[position] if layout.header else None
        if column.kind != "number" or count == 1:  # one column must be left to cluster
            continue
        if _is_serial(column) or _numbers_rows(column, heading, position == 0, count - 1):
            columns[position] = replace(column, kind="row-number")
            count -= 1
        elif _LABEL.fullmatch(column.name):
            columns[position] = replace(column, kind="label")
            count -= 1
    if len(strays) > _MAX_NOTICES:
        strays[_MAX_NOTICES - 1 :] = [f"{len(strays) - _MAX_NOTICES + 1} more columns have such cells."]
    return tuple(columns), (*layout.notices, *totals[:_MAX_NOTICES], *strays)
