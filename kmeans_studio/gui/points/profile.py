"""The clusters across the columns: each one's name, size and centre, with a bar for how far that is from the mean."""

from functools import cache
from math import isnan

import numpy as np
from PySide6.QtCore import Signal

from kmeans_studio.gui.points.grid import Cell, GridView, Heading
from kmeans_studio.gui.points.numbers import format_for, in_full, parse_number
from kmeans_studio.gui.points.painting import as_qcolor
from kmeans_studio.pipeline.preview.table.scenes import Cluster, PointScene

NAME, SIZE, FIRST_CENTER = range(3)
_FULL_BAR = 2.0  # standard deviations
_MOST_IN_TABLE_ORDER = 8  # more columns than this are sorted, the most telling first
_MOST_COLUMNS = 100
_MOST_ROWS_ASKED = 8.5
_SILHOUETTE_TIP = "From −1 to 1: how much nearer its points are to each other than to the next cluster."


class ProfileView(GridView):
    """A cluster is known by its place in the scene's clusters, and a column by its place in the scene's columns."""

    clusters_selected = Signal(list)
    renamed = Signal(int, str)
    center_typed = Signal(int, int, float)  # cluster, column, value

    def __init__(self) -> None:
        super().__init__("Profile of the clusters", "palette_view")
        self.setAccessibleDescription("Select a row to single out a cluster. F2 renames it, or edits its centre.")
        self._scene: PointScene | None = None
        self._order: list[int] = []  # of the columns
        self.grid.edited.connect(self._edited)
        self.rows_selected.connect(self._selected)

    def height_for(self, rows: int) -> int:
        """Past a few rows it scrolls, and half a row shows that there are more."""
        scrolls = self.horizontalHeader().length() > self.viewport().width()
        bar = self.horizontalScrollBar().sizeHint().height() if scrolls else 0
        header = self.horizontalHeader().sizeHint().height()
        return header + round(min(rows, _MOST_ROWS_ASKED) * self.row_height) + bar + 1

    def show_scene(self, scene: PointScene | None, selected: tuple[int, ...] = ()) -> None:
        self._load(scene)
        self.select_rows(selected)

    def rename_current(self) -> None:
        """Opens the editor on the selected cluster's name, or on the first."""
        index = self.grid.index(next(iter(self.selected_rows()), 0), NAME)
        self.setFocus()
        self.setCurrentIndex(index)
        self.edit(index)

    def _selected(self) -> None:
        clusters = len(self._scene.clusters) if self._scene else 0
        self.clusters_selected.emit([row for row in self.selected_rows() if row < clusters])

    def _load(self, scene: PointScene | None) -> None:
        before = self._scene
        self._scene = scene
        if scene is None:
            self.unload()
            return
        profile = scene.profile
        if len(profile.columns) <= _MOST_IN_TABLE_ORDER:
            self._order = list(range(len(profile.columns)))
        elif scene.clustering or before is None or before.points is not scene.points:  # a draft shuffles nothing
            self._order = np.argsort(-profile.separation, kind="stable")[:_MOST_COLUMNS].tolist()
        order = self._order

        @cache
        def format_of(column: int) -> str:
            return format_for(np.append(profile.centers[:, column], profile.overall[column]))

        def cell(row: int, place: int) -> Cell:
            cluster = scene.clusters[row] if row < len(scene.clusters) else None
            if place == NAME:
                return _name_cell(cluster, scene.roll is not None)
            if place == SIZE:
                return _size_cell(cluster, scene.points.count)
            if place == FIRST_CENTER + len(order):
                return _silhouette_cell(cluster, scene)
            column = order[place - FIRST_CENTER]
            if cluster is None:
                return Cell(format(profile.overall[column], format_of(column)), quiet=True)
            value = profile.centers[row, column]
            return _center_cell(cluster, value, format_of(column), profile.deviations[row, column])

        headings = [
            Heading("Cluster", is_number=False),
            Heading("Rows", has_bars=True, widest=f"{scene.points.count:,}"),
        ]
        for column in order:
            name = profile.columns[column]
            tip = f"{name}: {profile.separation[column]:.0%} of its variance lies between the clusters."
            if name in scene.points.preparation.logged:
                tip += " Its centres are means of logs, turned back, and so lie nearer the median than the mean."
            extremes = profile.centers[:, column]
            widest = -np.abs(extremes).max() if extremes.min(initial=0) < 0 else extremes.max(initial=0)
            headings.append(Heading(name, tip=tip, has_bars=True, widest=format(widest, format_of(column))))
        if scene.lesson is None:
            headings.append(Heading("Silhouette", tip=_SILHOUETTE_TIP))
        has_total = scene.points.count > 0 and scene.lesson is None
        self.load(headings, len(scene.clusters) + has_total, cell)

    def _edited(self, row: int, place: int, text: str) -> None:
        if place == NAME:
            self.renamed.emit(row, text)
        elif (value := parse_number(text)) is not None:
            self.center_typed.emit(row, self._order[place - FIRST_CENTER], value)


def _name_cell(cluster: Cluster | None, can_rename: bool) -> Cell:
    if cluster is None:
        return Cell("All rows", quiet=True)
    tip = f"{cluster.name} is number {cluster.number} in an export. Double-click to rename it."
    return Cell(cluster.name, cluster.name if can_rename else None, dot=as_qcolor(cluster.colour), tip=tip)


def _size_cell(cluster: Cluster | None, total: int) -> Cell:
    if cluster is None:
        return Cell(f"{total:,}", quiet=True)
    tip = f"{cluster.share:.1%} of the rows"
    return Cell(f"{cluster.size:,}", bar=(0, cluster.share), bar_colour=as_qcolor(cluster.colour), tip=tip)


def _center_cell(cluster: Cluster, value: float, spec: str, deviation: float) -> Cell:
    reach = 0.5 + 0.5 * float(np.clip(deviation / _FULL_BAR, -1, 1))
    side = "above" if deviation >= 0 else "below"
    tip = f"{abs(deviation):.1f} standard deviations {side} the mean. Double-click to type a centre."
    return Cell(format(value, spec), in_full(value), bar=(0.5, reach), bar_colour=as_qcolor(cluster.colour), tip=tip)


def _silhouette_cell(cluster: Cluster | None, scene: PointScene) -> Cell:
    score = cluster.silhouette if cluster else scene.silhouette
    return Cell("" if isnan(score) else f"{score:.2f}", quiet=cluster is None, tip=_SILHOUETTE_TIP)
