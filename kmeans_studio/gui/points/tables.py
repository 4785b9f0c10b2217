"""The centres, which can be typed, and each point's distance to each of them."""

from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView, QVBoxLayout, QWidget

from kmeans_studio.gui.widgets import GAP, as_tip, named
from kmeans_studio.pipeline.preview.table.scenes import PointScene

Roles = Qt.ItemDataRole
_WIDEST = 150
_ROWS_WHILE_STEPPING = 4


class _Grid(QAbstractTableModel):
    """Cells are written only when they are seen."""

    typed = Signal(int, int, float)

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self.load((), 0, lambda row, column: "")

    def load(
        self,
        titles: Sequence[str],
        rows: int,
        text: Callable[[int, int], str],
        colour: Callable[[int, int], Any] = lambda *_: None,
        fixed: int | None = None,
    ) -> None:
        """Columns from `fixed` on can be edited."""
        self.beginResetModel()
        self.titles, self.rows, self.text, self._colour, self._fixed = titles, rows, text, colour, fixed
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return self.rows

    def columnCount(self, parent: Any = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Roles.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (Roles.DisplayRole, Roles.ToolTipRole):
            return self.titles[section] if role == Roles.DisplayRole else as_tip(self.titles[section])
        return None

    def data(self, index: Any, role: int = Roles.DisplayRole) -> Any:
        if role in (Roles.DisplayRole, Roles.EditRole):
            return self.text(index.row(), index.column())
        if role == Roles.BackgroundRole and (colour := self._colour(index.row(), index.column())):
            return QColor(*colour[:3], 80)
        return Qt.AlignmentFlag.AlignCenter if role == Roles.TextAlignmentRole else None

    def flags(self, index: Any) -> Qt.ItemFlag:
        editable = self._fixed is not None and index.column() >= self._fixed
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable if editable else super().flags(index)

    def setData(self, index: Any, value: Any, role: int = Roles.EditRole) -> bool:
        try:
            number = float(str(value).replace(",", ".").replace("−", "-"))
        except ValueError:
            return False
        if isfinite(number) and value != self.text(index.row(), index.column()):
            self.typed.emit(index.row(), index.column() - (self._fixed or 0), number)
        return True


class _Table(QTableView):
    def __init__(self, name: str, object_name: str) -> None:
        super().__init__(
            objectName=object_name, frameShape=QFrame.Shape.NoFrame, tabKeyNavigation=False, wordWrap=False
        )
        self.grid = _Grid(named(self, name))
        self.setModel(self.grid)
        self.setMinimumHeight(48)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)

    def fit_columns(self) -> None:
        """From the title and the first row alone, since asking Qt would format every cell."""
        grid, width = self.grid, self.fontMetrics().horizontalAdvance
        columns = range(min(len(grid.titles), 64) if grid.rows else 0)
        widths = [min(_WIDEST, max(width(grid.titles[x]), width(grid.text(0, x) + "0")) + 12) for x in columns]
        spare = max(0, self.viewport().width() - sum(widths)) // max(1, len(widths))
        for column, least in enumerate(widths):
            self.setColumnWidth(column, least + spare)

    @property
    def overflows(self) -> bool:
        return self.horizontalHeader().length() > self.viewport().width()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.fit_columns()


class Tables(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.centres, self.distances = _Table("Centres", "centre_table"), _Table("Distances", "distance_table")
        self.centres.setToolTip("The label is the number in the export. Double-click a coordinate to type it.")
        layout = QVBoxLayout(self, spacing=GAP)
        layout.setContentsMargins(0, 2, 0, 0)
        layout.addWidget(self.centres)
        layout.addWidget(self.distances, 1)

    def show_scene(self, scene: PointScene | None) -> None:
        stepping = scene is not None and scene.distances is not None
        for table, show, wanted in (
            (self.centres, self._show_centres, scene),
            (self.distances, self._show_distances, stepping),
        ):
            if wanted and scene is not None:
                show(scene)
            else:
                table.grid.load((), 0, lambda *_: "")
            table.fit_columns()
        self.distances.setVisible(stepping)
        rows = min(self.centres.grid.rows, _ROWS_WHILE_STEPPING) + (2.2 if self.centres.overflows else 1.5)
        self.centres.setMaximumHeight(
            round(rows * self.centres.verticalHeader().defaultSectionSize()) if stepping else 2**20
        )

    def _show_centres(self, scene: PointScene) -> None:
        def text(row: int, column: int) -> str:
            fixed = scene.swatches[row].label, str(row), f"{scene.sizes[row]:,}"
            return fixed[column] if column < len(fixed) else _number(scene.centers[row, column - len(fixed)])

        colour = lambda row, column: None if column else scene.swatches[row].colour  # noqa: E731
        self.centres.grid.load(("", "label", "size", *scene.points.columns), len(scene.centers), text, colour, 3)

    def _show_distances(self, scene: PointScene) -> None:
        assert scene.step is not None and scene.distances is not None
        gaps, step, names = scene.distances, scene.step, [swatch.label for swatch in scene.swatches]
        small = 0 < gaps.max() < 0.5

        def text(row: int, column: int) -> str:
            if not column:
                values = scene.points.values[row]
                return f"({', '.join(map(_number, values[:6]))}{', …' * (len(values) > 6)})"
            if column > len(names):
                return names[step.labels[row]] if step.assigned and step.labels is not None else "?"
            return f"{gaps[row, column - 1]:{'.3g' if small else '.2f'}}"

        def colour(row: int, column: int) -> Any:
            nearest = step.labels[row] if step.assigned and step.labels is not None else None
            return (
                scene.swatches[nearest].colour
                if nearest is not None and column in (nearest + 1, len(names) + 1)
                else None
            )

        first = "x" if len(gaps) == len(scene.points.values) else f"x (first {len(gaps):,})"
        self.distances.grid.load((first, *(f"dist(x, {name})" for name in names), "closest"), len(gaps), text, colour)


def _number(value: float) -> str:
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
