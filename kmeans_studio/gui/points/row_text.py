"""Points as the rows of text that they came from."""

from typing import TYPE_CHECKING

import numpy as np

from kmeans_studio.gui.points.numbers import in_full

if TYPE_CHECKING:
    from kmeans_studio.pipeline.table.prepare import PointSet


def cells_of(points: "PointSet", wanted: np.ndarray) -> list[list[str]]:
    """For a few points, in rising order: a cell for each of the table's columns, with any edits made by hand."""
    table = points.table
    rows = points.rows[wanted]
    in_table = rows[rows < table.rows]
    cells = [list(row) for row in table.cells(in_table)] if len(in_table) else []
    cells += [[""] * len(table.columns) for _ in range(len(rows) - len(in_table))]

    if points.settings.set_cells:
        by_row = dict(zip(rows.tolist(), cells, strict=True))
        places = {column.name: place for place, column in enumerate(table.columns)}
        for row, column, value in points.settings.set_cells:
            if row - 1 in by_row:
                by_row[row - 1][places[column]] = in_full(value)
    return cells
