"""What every chart shares: the theme, labelled axes, and becoming a picture."""

import html
import re
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QBuffer, QEvent, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QNativeGestureEvent,
    QPaintDevice,
    QPainter,
    QPen,
    QResizeEvent,
    QSinglePointEvent,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from kmeans_studio.gui.theme import Role, mix
from kmeans_studio.gui.widgets import named, scaled_font

SECOND_COLOUR = QColor("#e07b12")
_LEAST_EXPORT = QSize(640, 420)
_UNITS = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))
_LINES_FOR_TITLES = 9
_LEAST_TICK_GAP = 20  # pixels
_SIDES = ("left", "bottom", "right")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def short_number(value: float, digits: int = 4) -> str:
    if 1e4 <= abs(value) < 1e15:
        unit, suffix = next((unit, suffix) for unit, suffix in _UNITS if abs(value) >= unit)
        return f"{value / unit:.{digits}g}{suffix}"
    return f"{value:.{digits}g}"


class Axis(pg.AxisItem):
    """Short labels, and with `whole` only whole numbers."""

    whole = False

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        spacing = super().tickSpacing(low, high, size)[0][0] if high != low else 1
        while spacing * size < _LEAST_TICK_GAP * abs(high - low) and size > 0:  # or their labels would overlap
            spacing *= 2
        return [(max(1, round(spacing)) if self.whole else spacing, 0)]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return [short_number(0 if abs(value) < spacing * 1e-6 else value, 10) for value in values]


def to_screen(box: pg.ViewBox, places: np.ndarray) -> np.ndarray:
    (left, right), (bottom, top) = box.viewRange()
    return (places - (left, top)) * (box.width() / (right - left), box.height() / (bottom - top))


class Overlay(pg.GraphicsWidget):
    """Covers a plot area and paints in its pixels. These stay exact however large the data's values are, and give
    an SVG ordinary strokes."""

    def __init__(self, box: pg.ViewBox) -> None:
        super().__init__(box)
        self.box = box
        box.sigResized.connect(lambda: self.setGeometry(box.rect()))
        box.sigRangeChanged.connect(lambda: self.update())


class Series(Overlay):
    """A line through some points, with a mark of this radius on each."""

    def __init__(
        self, box: pg.ViewBox, width: float = 0, radius: float = 0, hollow: bool = False, dashed: bool = False
    ) -> None:
        super().__init__(box)
        self.colour = QColor()
        self.places = np.empty((0, 2))
        self._width = width
        self._radius = radius
        self._hollow = hollow
        self._dashed = dashed

    def set_points(self, xs: ArrayLike, ys: ArrayLike) -> None:
        self.places = np.column_stack([xs, ys])
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        points = [QPointF(*place) for place in to_screen(self.box, self.places).tolist()]
        painter.setClipRect(self.boundingRect())
        painter.setPen(
            QPen(self.colour, self._width or 1.5, Qt.PenStyle.DashLine if self._dashed else Qt.PenStyle.SolidLine)
        )
        if self._width and len(points) > 1:
            painter.drawPolyline(points)
        painter.setBrush(Qt.BrushStyle.NoBrush if self._hollow else self.colour)
        for point in points if self._radius else ():
            painter.drawEllipse(point, self._radius, self._radius)


class Chart(pg.PlotWidget):
    def __init__(self, name: str, object_name: str, x_title: str = "", y_title: str = "") -> None:
        super().__init__(enableMenu=False, axisItems={side: Axis(side) for side in _SIDES})
        named(self, name).setObjectName(object_name)
        self.item = self.getPlotItem()
        self.box = self.getViewBox()
        self.item.hideButtons()
        self.item.hideAxis("right")
        self.item.layout.setContentsMargins(2, 8, 10, 2)
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.setMinimumSize(200, 76)
        self.setAcceptDrops(False)  # drops belong to the window
        self.setAntialiasing(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side in _SIDES:
            axis = self.item.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=0, tickLength=3, hideOverlappingLabels=False)
            axis.setTickDensity(1.3)
        self._titles = {"bottom": x_title, "left": y_title}
        self.build()
        self.restyle()

    def build(self) -> None:
        """Add the items that `restyle` colours."""

    def export_size(self) -> QSize:
        return self.size().expandedTo(_LEAST_EXPORT)

    def colour(self, role: Role) -> QColor:
        return QApplication.palette().color(role)

    def restyle(self) -> None:
        self.setBackground(self.colour(Role.Base))
        font = scaled_font(self, 0.88)
        for side in _SIDES:
            axis = self.item.getAxis(side)
            axis.setPen(mix(self.colour(Role.Text), self.colour(Role.Base), 0.78))
            axis.setTextPen(self.colour(Role.PlaceholderText))
            axis.setTickFont(font)
            axis.label.setFont(font)
        self.set_titles(**self._titles)

    def set_titles(self, **titles: str) -> None:
        self._titles |= titles
        for side, title in titles.items():
            self.item.getAxis(side).setLabel(html.escape(title), color=self.colour(Role.PlaceholderText).name())
        self._fit_titles(self.height())

    def _fit_titles(self, height: int) -> None:
        """A low chart gives the room of its bottom title to its curve."""
        has_room = height > _LINES_FOR_TITLES * self.fontMetrics().height()
        self.item.getAxis("bottom").showLabel(has_room and bool(self._titles["bottom"]))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if "_titles" in vars(self):
            self._fit_titles(self.height())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange) and "_titles" in vars(self):
            self.restyle()

    def viewportEvent(self, event: QEvent) -> bool:
        """A pinch zooms wherever the wheel does."""
        if event.type() == QEvent.Type.ToolTip and not self.toolTip():
            return True  # once the pointer rests, Qt would find no tip of its own, and hide the one that is up
        if not isinstance(event, QNativeGestureEvent) or event.gestureType() != Qt.NativeGestureType.ZoomNativeGesture:
            return super().viewportEvent(event)
        if all(self.box.mouseEnabled()):
            factor = 1 / max(0.1, 1 + event.value())
            self.box.scaleBy((factor, factor), self.place_of(event))
            self.box.sigRangeChangedManually.emit([True, True])
        return True

    def place_of(self, event: QSinglePointEvent) -> QPointF:
        """Where a mouse event is, in the chart's own units."""
        return self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))

    def as_svg(self) -> bytes:
        buffer, generator = QBuffer(), QSvgGenerator()
        generator.setOutputDevice(buffer)
        generator.setSize(self.export_size())
        generator.setViewBox(QRect(0, 0, generator.size().width(), generator.size().height()))
        generator.setResolution(self.logicalDpiX())
        generator.setTitle(self.accessibleName())
        generator.setDescription("K-Means Studio")
        self._paint_on(generator, 1)
        # Qt passes on the control characters of a column's name, which no XML reader accepts.
        return _NOT_IN_XML.sub(" ", bytes(buffer.data().data()).decode()).encode()

    def as_image(self, scale: int = 2) -> QImage:
        image = QImage(self.export_size() * scale, QImage.Format.Format_RGB32)
        image.setDotsPerMeterX(round(self.logicalDpiX() / 0.0254))
        image.setDotsPerMeterY(round(self.logicalDpiY() / 0.0254))
        self._paint_on(image, scale)
        return image

    def _paint_on(self, device: QPaintDevice, scale: int) -> None:
        area = QRectF(QPointF(), self.export_size().toSizeF())
        on_screen = self.item.geometry()
        self._fit_titles(self.export_size().height())
        self.item.setGeometry(area)
        self.item.layout.activate()
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            painter.fillRect(area, self.colour(Role.Base))
            self.scene().render(painter, area, area)
        self._fit_titles(self.height())
        self.item.setGeometry(on_screen)
