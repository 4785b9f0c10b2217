"""Points that were added, moved or deleted by hand. They are settings, so the table itself never changes.

A deleted row keeps its number, and an added one takes the next after the last. So no edit renumbers another.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.tables import Table, TableOptions, read_table
from kmeans_studio.settings.table import MAX_ADDED_ROWS, Cell, PointSettings


def row_count(table_rows: int, cells: Sequence[Cell]) -> int:
    """Of the table and the rows added to it."""
    return max([table_rows, *(row for row, _, _ in cells)])


def with_point(settings: PointSettings, row: int, values: Mapping[str, float]) -> PointSettings:
    """The settings with these values in a row, counted from 1."""
    others = [(at, column, value) for at, column, value in settings.set_cells if at != row or column not in values]
    return replace(settings, set_cells=(*others, *((row, column, value) for column, value in values.items())))


def without_points(settings: PointSettings, rows: Sequence[int]) -> PointSettings:
    return replace(settings, drop_rows=tuple(sorted({*settings.drop_rows, *rows})))


def edited_values(table: Table, columns: Sequence[str], cells: Sequence[Cell], dropped: Sequence[int]) -> np.ndarray:
    """(rows, columns), with NaN where there is no number and all along a deleted row."""
    values = table.values(columns)
    if not cells and not dropped:
        return values
    rows = row_count(table.rows, cells)
    if rows > table.rows + MAX_ADDED_ROWS:
        raise SettingsError(f"Row {rows:,} is too far past the last row of {table.name}, which is {table.rows:,}.")
    if max(dropped, default=0) > rows:
        raise SettingsError(f"There is no row {max(dropped):,} to drop: the last is {rows:,}.")
    if unknown := {column for _, column, _ in cells} - {column.name for column in table.columns}:
        raise SettingsError(f"{table.name} has no column {min(unknown)!r} in which to set a value.")

    edited = np.full((rows, len(columns)), np.nan)
    edited[: table.rows] = values
    for row, column, value in cells:
        if column in columns:
            edited[row - 1, columns.index(column)] = value
    edited[np.array(dropped, int) - 1] = np.nan
    return edited


def edited_table(table: Table, cells: Sequence[Cell], dropped: Sequence[int]) -> Table:
    """The table as it would be with the edits typed into it, for exporting."""
    headings = [column.name for column in table.columns]
    columns = [_as_texts(table, heading) for heading in headings]
    added = row_count(table.rows, cells) - table.rows
    for texts in columns:
        texts.extend([""] * added)
    for row, heading, value in cells:
        columns[headings.index(heading)][row - 1] = repr(value)

    gone = set(dropped)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(headings)
    writer.writerows(row for number, row in enumerate(zip(*columns, strict=True), 1) if number not in gone)
    options = TableOptions(separator=",", decimal=".", header=True, encoding="utf-8", skip_rows=0)
    return read_table(text.getvalue().encode(), options, table.name)


def _as_texts(table: Table, heading: str) -> list[str]:
    """Numbers are written afresh, so that they have the decimal point of the edited ones."""
    column = next(column for column in table.columns if column.name == heading)
    texts = list(table.texts(heading))
    if column.kind == "number":
        for row in np.flatnonzero(~np.isnan(column.values)):
            texts[row] = str(column.values[row]).removesuffix(".0")
    return texts
