"""The notices that name each row and column that was left out, and say why."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmeans_studio.formats.file_kinds import quoted
from kmeans_studio.formats.tables.cells import TEXT
from kmeans_studio.formats.tables.columns import EMPTY, Column
from kmeans_studio.formats.tables.source import Source

if TYPE_CHECKING:
    from kmeans_studio.formats.tables.blocks import Block

_MOST_NAMED = 5
_NEARLY_A_NUMBER = re.compile(r"\W*\d")  # as with a flag or a unit, so worth showing


@dataclass
class _Mentions:
    count: int = 0
    first: list[str] = field(default_factory=list)

    @property
    def room(self) -> int:
        return _MOST_NAMED - len(self.first)

    def __str__(self) -> str:
        more = self.count - len(self.first)
        return _listed([*self.first, f"{more:,} more"] if more else self.first)


class _Cell(NamedTuple):
    text: str
    place: str

    def __str__(self) -> str:
        return f"{quoted(self.text)} on {self.place}"


def _listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


class Notes:
    """Gathered block by block, in bounded memory."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._set_aside = defaultdict[str, _Mentions](_Mentions)  # by reason
        self._text_cells = Counter[int]()  # by position
        self._first_text: dict[int, _Cell] = {}
        self._incomplete = _Mentions()

    def _place(self, block: "Block", index: int) -> str:
        return f"{self._source.row_word} {block.lines[index]}"

    def add_set_aside(self, block: "Block") -> None:
        for index, reason in sorted(block.set_aside.items()):
            mentions = self._set_aside[reason]
            mentions.count += 1
            if mentions.room:
                start = next(filter(str.strip, block.row(index)), "")
                mentions.first.append(f"{self._place(block, index)} ({quoted(start)})")

    def add_text_cells(self, block: "Block", position: int, numbers: np.ndarray) -> None:
        """`numbers` is `block.numbers(position)`."""
        rows = np.flatnonzero((numbers == TEXT).any(axis=0))
        if len(rows):
            self._text_cells[position] += len(rows)
            self._first_text.setdefault(position, _Cell(block.cell(rows[0], position), self._place(block, rows[0])))

    def add_incomplete(self, block: "Block", names: Sequence[str], gaps: np.ndarray) -> None:
        """`gaps` is (rows, names), and true where a chosen column has no number."""
        is_incomplete = np.asarray(gaps.any(axis=1))
        is_incomplete[list(block.set_aside)] = False
        rows = np.flatnonzero(is_incomplete)
        self._incomplete.count += len(rows)
        for index in rows[: self._incomplete.room]:
            self._incomplete.first.append(f"{self._place(block, index)} ({quoted(names[gaps[index].argmax()])})")

    def about_incomplete_rows(self) -> tuple[str, ...]:
        count = self._incomplete.count
        rows = "1 row was" if count == 1 else f"{count:,} rows were"
        return (f"{rows} skipped for lack of a number in a chosen column: {self._incomplete}.",) if count else ()

    def about_file(self, columns: Sequence[Column], chosen: Sequence[str]) -> tuple[str, ...]:
        """All but the incomplete rows."""
        notices = list(self._source.layout.notices)
        if len(self._source.sheets) > 1:
            notices.append(f"Only the sheet {quoted(self._source.sheet or '')} was read.")
        notices += [f"Skipped {mentions}: {reason}." for reason, mentions in self._set_aside.items()]
        return (*notices, *self._about_text_cells(columns, set(chosen)), *self._about_columns(columns, set(chosen)))

    def _about_text_cells(self, columns: Sequence[Column], chosen: set[str]) -> list[str]:
        layout = self._source.layout
        used = {field.position for field in layout.fields if field.name in chosen}
        positions = sorted(used & self._text_cells.keys())
        notices = []
        for position in positions[:_MOST_NAMED]:
            count = self._text_cells[position]
            cells = "1 cell is not a number" if count == 1 else f"{count:,} cells are not numbers"
            notices.append(f"In column {quoted(layout.names[position])}, {cells} ({self._first_text[position]}).")
        if others := [quoted(layout.names[position]) for position in positions[_MOST_NAMED:]]:
            notices.append(f"There are such cells in {_listed(others)} too.")
        return notices

    def _about_columns(self, columns: Sequence[Column], chosen: set[str]) -> list[str]:
        layout = self._source.layout
        by_reason = defaultdict[str, dict[str, None]](dict)
        for column, origin in zip(columns, layout.fields, strict=True):
            has_heading = layout.header is not None and bool(layout.header[origin.position].strip())
            is_margin = column.reason == EMPTY and not has_heading
            if not column.reason or column.name in chosen or is_margin:
                continue
            name = quoted(column.vector or column.name)
            example = self._first_text.get(origin.position)
            if example and column.kind == "text" and _NEARLY_A_NUMBER.match(example.text):
                name += f" ({example})"
            by_reason[column.reason][name] = None
        return [
            f"Left out column {_listed(list(names))}: {reason}."
            if len(names) == 1
            else f"Left out columns {_listed(list(names))}: {reason.replace('it ', 'each ', 1)}."
            for reason, names in by_reason.items()
        ]
