"""The three ways of starting, side by side, each over the endings that it reached. Choosing an ending adopts it."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from kmeans_studio.gui.points.grid import Index
from kmeans_studio.gui.points.painting import as_qcolor, scale_of
from kmeans_studio.gui.theme import Role, colours, mix
from kmeans_studio.gui.views.scatter_view import paint_segments
from kmeans_studio.gui.widgets import GAP, named
from kmeans_studio.pipeline.preview.table.narration import format_inertia
from kmeans_studio.pipeline.preview.table.scenes import Comparison, Ending, Way

WAY_NAMES = {"positions": "Random positions", "random": "Random points", "k-means++": "k-means++"}
_INSET = 8
_LONGEST_VERDICT = "local minimum, +100%"


def verdict(ending: Ending) -> str:
    if ending.is_best:
        return "the best found"
    return f"local minimum, +{ending.excess:.{1 if ending.excess < 0.1 else 0}%}"


class _EndingPainter(QStyledItemDelegate):
    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view
        self.comparison: Comparison | None = None
        self.way: Way | None = None

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        """As many across as can be read, and at least two down."""
        viewport = self._view.viewport()
        width = self._view.width() - self._view.verticalScrollBar().sizeHint().width() - 2
        least = option.fontMetrics.horizontalAdvance(_LONGEST_VERDICT) + 3 * _INSET
        width //= 2 if width >= 2 * least else 1
        text = 2 * option.fontMetrics.height() + 3 * _INSET
        height = min(0.47 * viewport.height(), 0.65 * width + text)
        return QSize(width, round(max(height, text + 80)))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if self.comparison is None or self.way is None:
            return
        ending = self.way.endings[index.row()]
        palette = option.palette
        is_lit = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        card = QRectF(option.rect).adjusted(1, 1, -GAP, -GAP)
        edge = mix(palette.color(Role.Base), palette.color(Role.Text), 0.16)
        painter.setPen(QPen(palette.color(Role.Highlight), 2) if is_lit else QPen(edge, 1))
        painter.setBrush(palette.color(Role.AlternateBase))
        painter.drawRoundedRect(card, 6, 6)

        inside = card.adjusted(_INSET, _INSET - 2, -_INSET, -_INSET)
        self._paint_words(painter, option, ending, inside)
        picture = inside.adjusted(6, 2 * option.fontMetrics.height() + 10, -6, -4)
        self._paint_picture(painter, option, self.comparison, ending, picture)
        painter.restore()

    def _paint_words(self, painter: QPainter, option: QStyleOptionViewItem, ending: Ending, area: QRectF) -> None:
        assert self.way is not None
        bold = QFont(option.font)
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(option.palette.color(Role.Text))
        painter.drawText(area, Qt.AlignmentFlag.AlignLeft, f"J = {format_inertia(ending.inertia)}")
        painter.setFont(option.font)
        painter.setPen(option.palette.color(Role.PlaceholderText))
        painter.drawText(area, Qt.AlignmentFlag.AlignRight, f"{ending.times} of {self.way.tries}")
        painter.setPen(QColor(colours().good if ending.is_best else colours().bad))
        second_line = area.adjusted(0, option.fontMetrics.height(), 0, 0)
        painter.drawText(second_line, Qt.AlignmentFlag.AlignLeft, verdict(ending))

    @staticmethod
    def _paint_picture(
        painter: QPainter, option: QStyleOptionViewItem, comparison: Comparison, ending: Ending, area: QRectF
    ) -> None:
        everything = np.vstack([comparison.places, ending.starts])
        low, high = everything.min(axis=0), everything.max(axis=0)
        pixels_per_unit = np.array([area.width(), area.height()]) / np.where(high > low, high - low, np.inf)
        if comparison.aspect is not None:
            up = min(pixels_per_unit[1], pixels_per_unit[0] / comparison.aspect)
            pixels_per_unit = np.array([up * comparison.aspect, up])

        def to_screen(places: np.ndarray) -> np.ndarray:
            return (places - (low + high) / 2) * pixels_per_unit * (1, -1) + area.center().toTuple()

        scale = scale_of(option.font)
        dots = to_screen(comparison.places)
        width = (7 if len(dots) < 100 else 3) * scale
        for number, colour in enumerate(comparison.colours):
            painter.setPen(QPen(as_qcolor(colour), width, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(QPolygonF([QPointF(x, y) for x, y in dots[ending.labels == number].tolist()]))
        ink = option.palette.color(Role.Text)
        centers = to_screen(ending.centers)
        journeys = np.stack([to_screen(ending.starts), centers], axis=1).reshape(-1, 2)
        paint_segments(painter, journeys, QPen(mix(ink, option.palette.color(Role.Base), 0.35), 1))
        painter.setPen(QPen(ink, 1.4))
        for (x, y), colour in zip(centers.tolist(), comparison.colours, strict=False):
            painter.setBrush(as_qcolor(colour, 0.35 if len(dots) < 100 else 1))
            painter.drawEllipse(QPointF(x, y), 5.5 * scale, 5.5 * scale)


class _Endings(QListWidget):
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scheduleDelayedItemsLayout()  # the cards' size follows the list's


class WayColumn(QWidget):
    chosen = Signal(object)  # an Ending

    def __init__(self, name: str) -> None:
        super().__init__()
        title = QLabel(f"<b>{name}</b>", indent=2)
        self.summary = QLabel(indent=2, wordWrap=True)
        self.summary.setForegroundRole(Role.PlaceholderText)
        self.list = named(_Endings(frameShape=QFrame.Shape.NoFrame, mouseTracking=True), f"Endings from {name}")
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFlow(QListWidget.Flow.LeftToRight)
        self.list.setWrapping(True)
        self.list.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._painter = _EndingPainter(self.list)
        self.list.setItemDelegate(self._painter)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        layout = QVBoxLayout(self, spacing=4)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(title)
        layout.addWidget(self.summary)
        layout.addWidget(self.list, 1)

    @property
    def way(self) -> Way | None:
        return self._painter.way

    def show_way(self, comparison: Comparison | None, way: Way | None) -> None:
        self.list.clear()
        self._painter.comparison = comparison
        self._painter.way = way
        if way is None:
            self.summary.setText("Trying starts…")
            return
        self.summary.setText(f"Best in {way.best_times} of {way.tries}; mean J {format_inertia(way.mean_inertia)}")
        for ending in way.endings:
            text = f"J = {format_inertia(ending.inertia)}, {verdict(ending)}, {ending.times} of {way.tries} starts"
            QListWidgetItem(text, self.list).setToolTip("Click to start from centres that end here.")

    def _choose(self, item: QListWidgetItem) -> None:
        if self.way is not None:
            self.chosen.emit(self.way.endings[self.list.row(item)])


class StartsView(QWidget):
    chosen = Signal(object)  # an Ending

    def __init__(self) -> None:
        super().__init__(objectName="start_comparison")
        named(self, "Starts compared")
        self.columns = {init: WayColumn(name) for init, name in WAY_NAMES.items()}
        layout = QHBoxLayout(self, spacing=2 * GAP)
        layout.setContentsMargins(GAP, GAP, 0, 0)
        for column in self.columns.values():
            column.chosen.connect(self.chosen)
            layout.addWidget(column, 1)

    def show_comparison(self, comparison: Comparison | None) -> None:
        """None while it is being worked out."""
        ways = {way.init: way for way in comparison.ways} if comparison else {}
        for init, column in self.columns.items():
            column.show_way(comparison, ways.get(init))
