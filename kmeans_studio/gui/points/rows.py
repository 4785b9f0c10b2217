"""The rows that were clustered, each with its cluster. Selecting some rings them in the plot."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from kmeans_studio.gui.points.grid import Cell, GridView, Heading
from kmeans_studio.gui.points.numbers import in_full, parse_number
from kmeans_studio.gui.points.painting import as_qcolor
from kmeans_studio.gui.points.row_text import cells_of
from kmeans_studio.pipeline.preview.table.scenes import PointScene

ROW, CLUSTER, FIRST_CELL = range(3)
_PAGE = 64  # rows whose text is fetched together
_MOST_PICKED = 10_000
_MOST_ROWS = 2_000_000  # Qt keeps a little for each


class RowsView(GridView):
    """A point is known by its index among the scene's points."""

    points_picked = Signal(list)
    value_typed = Signal(int, str, float)  # point, column, value
    points_deleted = Signal(list)

    def __init__(self) -> None:
        super().__init__("Rows", "row_table")
        self.setAccessibleDescription("Selected rows are ringed in the plot.")
        self._scene: PointScene | None = None
        self._editable = False
        self.grid.edited.connect(self._edited)
        self.rows_selected.connect(lambda: self.points_picked.emit(self._picked()))

    def show_scene(self, scene: PointScene | None, editable: bool = False) -> None:
        self._scene = scene
        self._editable = editable
        if scene is None:
            self.unload()
        else:
            self._load(scene)

    def show_picked(self, points: Sequence[int]) -> None:
        listed = self._scene.listed if self._scene else None
        rows = np.array(points, int)
        if listed is not None:
            rows = np.searchsorted(listed, rows[np.isin(rows, listed)])
        wanted = sorted(rows[rows < self.grid.rows].tolist())
        if wanted != self.selected_rows()[:_MOST_PICKED]:
            self.select_rows(wanted)
            if wanted:
                self.scrollTo(self.grid.index(wanted[0], ROW), GridView.ScrollHint.PositionAtCenter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._editable and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.selected_rows():
            self.points_deleted.emit(self._picked())
        else:
            super().keyPressEvent(event)

    def _picked(self) -> list[int]:
        return [self._point_in(row) for row in self.selected_rows()[:_MOST_PICKED]]

    def _point_in(self, row: int) -> int:
        listed = self._scene.listed if self._scene else None
        return row if listed is None else int(listed[row])

    def _load(self, scene: PointScene) -> None:
        points = scene.points
        columns = points.table.columns
        count = min(points.count if scene.listed is None else len(scene.listed), _MOST_ROWS)
        clustered = {name: place for place, name in enumerate(points.columns)}

        @lru_cache(maxsize=8)
        def page(number: int) -> list[list[str]]:
            rows = np.arange(number * _PAGE, min((number + 1) * _PAGE, count))
            return cells_of(points, rows if scene.listed is None else scene.listed[rows])

        def cell(row: int, place: int) -> Cell:
            point = row if scene.listed is None else scene.listed[row]
            if place == ROW:
                return Cell(f"{points.rows[point] + 1:,}", quiet=True)
            if place == CLUSTER:
                if scene.labels is None:
                    return Cell("")
                cluster = scene.clusters[scene.labels[point]]
                return Cell(cluster.tag, dot=as_qcolor(cluster.colour), tip=cluster.name)
            name = columns[place - FIRST_CELL].name
            text = page(row // _PAGE)[row % _PAGE][place - FIRST_CELL]
            can_edit = self._editable and name in clustered
            editable = in_full(points.values[point, clustered[name]]) if can_edit else None
            return Cell(text, editable, quiet=name not in clustered, tip=text)

        longest_tag = max((cluster.tag for cluster in scene.clusters), key=len, default="")
        headings = [
            Heading("Row", widest=f"{len(points.complete):,}"),
            Heading("Cluster", is_number=False, widest=longest_tag),
        ]
        for place, column in enumerate(columns):
            longest = max((cells[place] for cells in page(0)), key=len, default="")
            headings.append(Heading(column.name, is_number=column.kind != "text", widest=f"{longest}0"))
        self.load(headings, count, cell)

    def _edited(self, row: int, place: int, text: str) -> None:
        if (value := parse_number(text)) is not None:
            self.value_typed.emit(self._point_in(row), self.grid.headings[place].text, value)
