"""How the clusters divide among the values of a column that was not clustered, such as a species."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from kmeans_studio.gui.points.grid import Cell, GridView, Heading
from kmeans_studio.gui.points.painting import as_qcolor
from kmeans_studio.gui.widgets import GAP, choice, row
from kmeans_studio.pipeline.preview.table.scenes import PointScene

_STRONGEST_TINT = 0.6


class CountsView(QWidget):
    column_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.box = choice("Count against", "The column whose values are counted in each cluster.", {})
        self.box.activated.connect(lambda: self.column_chosen.emit(self.box.currentData()))
        self.table = GridView("Counts", "count_table")
        self._columns: list[str] = []
        layout = QVBoxLayout(self, spacing=GAP)
        layout.setContentsMargins(0, GAP, 0, 0)
        layout.addWidget(row(QLabel("Count against", indent=GAP), (self.box, 1)))
        layout.addWidget(self.table, 1)

    def show_scene(self, scene: PointScene | None) -> None:
        self._list_columns(other_columns(scene) if scene else [])
        if scene is None or scene.counts is None:
            self.table.unload()
            return
        counts = scene.counts.counts
        categories = scene.counts.categories
        with QSignalBlocker(self.box):
            self.box.setCurrentIndex(self.box.findData(scene.counts.column))

        def cell(category: int, place: int) -> Cell:
            if not place:
                return Cell(categories[category], tip=categories[category])
            cluster = scene.clusters[place - 1]
            count = int(counts[place - 1, category])
            share = count / counts[:, category].sum()
            tip = f"{share:.0%} of {categories[category]}, and {count / max(cluster.size, 1):.0%} of {cluster.name}"
            tint = as_qcolor(cluster.colour, _STRONGEST_TINT * share)
            return Cell(f"{count:,}", tint=tint, quiet=not count, tip=tip)

        headings = [Heading(scene.counts.column, is_number=False, widest=max(categories, key=len, default=""))]
        headings += [Heading(cluster.name, widest=f"{cluster.size:,}") for cluster in scene.clusters]
        self.table.load(headings, len(categories), cell)

    def _list_columns(self, columns: list[str]) -> None:
        if columns != self._columns:
            self._columns = columns
            self.box.clear()
            for name in columns:
                self.box.addItem(name, name)


def other_columns(scene: PointScene) -> list[str]:
    clustered = set(scene.points.columns)
    return [column.name for column in scene.points.table.columns if column.name not in clustered]
