"""The picture: zoom, pan and a draggable split. A tool can take over the left button."""

from math import ceil, floor, log2
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from kmeans_studio.gui.theme import Role, checkerboard, colours
from kmeans_studio.gui.views.picture_tools import PictureTool
from kmeans_studio.gui.widgets import as_image, named
from kmeans_studio.pipeline.preview.scenes import Layer, Viewport
from kmeans_studio.settings.framing import Size

NOWHERE = QPoint(-1, -1)
_MOST_ZOOM = 64.0
_GRIP = 9  # pixels either side of the split that drag it
_TAG_INSET = 8
_ARROWS = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}


class Display(NamedTuple):
    """What the view shows."""

    size: Size = Size(1, 1)
    layers: tuple[Layer, ...] = ()
    before: Layer | None = None  # with this the view is split, and this is on the left
    caption: str = ""


class ImageView(QWidget):
    hovered = Signal(QPoint)  # a pixel, or NOWHERE
    clicked = Signal(QPoint)
    zoomed = Signal(float)

    def __init__(self) -> None:
        super().__init__(objectName="image_view", mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        named(self, "Picture").setAccessibleDescription("Arrow keys pan; with Shift they move the split.")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 120)
        self.display = Display()
        self.tool: PictureTool | None = None
        self.split = 0.5
        self.zoom = 1.0  # screen pixels for each of the picture's
        self._centre = QPointF()  # the picture's point in the middle of the view
        self._is_fitted = True
        self._press: QPointF | None = None
        self._drag = ""  # "split", "pan" or "tool", once a press has become one
        self._had_key = False

    def show_display(self, display: Display) -> None:
        """A picture of the same size keeps the zoom, so that the frames of a series can be compared."""
        is_new_size = display.size != self.display.size
        self.display = display
        if is_new_size:
            self.fit()
        self.update()

    def set_tool(self, tool: PictureTool | None) -> None:
        if tool is not self.tool:
            self.tool = tool
            self._press = None
            self.setCursor(Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.ArrowCursor)
            self.update()

    # Zoom and position.

    def viewport(self) -> Viewport:
        seen = self._to_screen().inverted()[0].mapRect(QRectF(self.rect()))
        width, height = self.display.size
        left = min(max(0, floor(seen.left())), width - 1)
        top = min(max(0, floor(seen.top())), height - 1)
        right = max(left + 1, min(width, ceil(seen.right())))
        bottom = max(top + 1, min(height, ceil(seen.bottom())))
        return Viewport(left, top, right, bottom, self.zoom)

    def fit(self) -> None:
        self._place(self._fitting_zoom(), QPointF(*self.display.size) / 2)
        self._is_fitted = True

    def set_zoom(self, zoom: float, anchor: QPointF | None = None) -> None:
        """Keep the picture's point under `anchor` where it is."""
        fixed = self._centre if anchor is None else self._to_picture(anchor)
        zoom = min(max(zoom, min(1.0, self._fitting_zoom()) / 2), _MOST_ZOOM)
        self._place(zoom, fixed + (self._centre - fixed) * (self.zoom / zoom))

    def on_screen(self, point: QPointF) -> QPointF:
        return self._to_screen().map(point)

    def _fitting_zoom(self) -> float:
        width, height = self.display.size
        zoom = min(self.width() / width, self.height() / height) * self.devicePixelRatioF()
        if zoom < 2:
            return zoom
        beside = self.width() - width * floor(zoom) / self.devicePixelRatioF()
        if beside > 2 * self.fontMetrics().horizontalAdvance("256 colours") + 2 * (20 + _TAG_INSET):
            return min(floor(zoom), _MOST_ZOOM)
        # Small art keeps clear of the captions, and whole steps keep its pixels even.
        room = self.height() - 2 * (self._tag_height() + _TAG_INSET + 2)
        return min(max(1, floor(min(zoom, room / height * self.devicePixelRatioF()))), _MOST_ZOOM)

    def _place(self, zoom: float, centre: QPointF) -> None:
        self.zoom = zoom
        self._is_fitted = False

        def held(value: float, side: float, room: float) -> float:
            half = min(room / self._scale(), side) / 2
            return min(max(value, half), side - half)

        width, height = self.display.size
        self._centre = QPointF(held(centre.x(), width, self.width()), held(centre.y(), height, self.height()))
        self.zoomed.emit(zoom)
        self.update()

    def _pan(self, shift: QPointF) -> None:
        if not self._is_fitted:
            self._place(self.zoom, self._centre + shift / self._scale())

    def _scale(self) -> float:
        return self.zoom / self.devicePixelRatioF()

    def _to_screen(self) -> QTransform:
        """The picture's corner lies on a whole screen pixel, so that 100% is sharp."""
        ratio = self.devicePixelRatioF()
        corner = (QRectF(self.rect()).center() - self._centre * self._scale()) * ratio
        return QTransform(self._scale(), 0, 0, self._scale(), round(corner.x()) / ratio, round(corner.y()) / ratio)

    def _to_picture(self, point: QPointF) -> QPointF:
        return self._to_screen().inverted()[0].map(point)

    def _pixel(self, point: QPointF) -> QPoint:
        place = self._to_picture(point)
        width, height = self.display.size
        is_inside = 0 <= place.x() < width and 0 <= place.y() < height
        return QPoint(floor(place.x()), floor(place.y())) if is_inside else NOWHERE

    def _shown(self) -> QRectF:
        return self._to_screen().mapRect(QRectF(0, 0, *self.display.size)).intersected(QRectF(self.rect()))

    def _split_x(self) -> float | None:
        if self.display.before is None:
            return None
        return round(self._shown().left() + self.split * self._shown().width())

    # Painting.

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().color(Role.Window))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.palette().color(Role.Highlight)) if self._shows_focus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours().canvas))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)
            if self.display.layers:
                self._draw_picture(painter)

    def _shows_focus(self) -> bool:
        return self.hasFocus() and self._had_key

    def _draw_picture(self, painter: QPainter) -> None:
        display = self.display
        shown = self._shown()
        split = self._split_x()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillRect(shown, checkerboard())
        after = QRectF(shown)
        if split is not None and display.before is not None:
            after.setLeft(split)
            self._draw_layer(painter, display.before, QRectF(shown.topLeft(), after.bottomLeft()))
        for layer in display.layers:
            self._draw_layer(painter, layer, after)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.tool is not None:
            painter.save()
            self.tool.paint(painter, self._to_screen())
            painter.restore()
        if split is not None:
            self._draw_split(painter, split, shown)
            self._draw_tag(painter, "Original", Qt.AlignmentFlag.AlignLeft)
        self._draw_tag(painter, display.caption, Qt.AlignmentFlag.AlignRight)

    def _draw_layer(self, painter: QPainter, layer: Layer, area: QRectF) -> None:
        zoom = self.zoom * layer.step
        level = min(len(layer.reduced), max(0, floor(-log2(zoom))))
        image = as_image(layer.reduced[level - 1]) if level else as_image(layer.pixels, layer.table)
        painter.save()
        painter.setClipRect(area)
        is_hard = self.zoom >= 2 or zoom == 1
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not is_hard)
        painter.setTransform(self._to_screen(), combine=True)
        painter.translate(layer.left, layer.top)
        painter.scale(layer.step * 2**level, layer.step * 2**level)
        # Only the part in view is handed over, which also keeps clear of the painter's 16-bit coordinates.
        part = painter.transform().inverted()[0].mapRect(area).toAlignedRect().adjusted(-1, -1, 1, 1) & image.rect()
        if not part.isEmpty():
            painter.drawImage(part.topLeft(), image.copy(part))
        painter.restore()

    def _draw_split(self, painter: QPainter, x: float, shown: QRectF) -> None:
        for colour, width in ((QColor(0, 0, 0, 90), 4), (QColor("white"), 2)):
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.FlatCap))
            painter.drawLine(QPointF(x, shown.top()), QPointF(x, shown.bottom()))
        # The grip sits at the foot, where it hides least.
        grip = QPointF(x, min(shown.bottom() + 14, self.height() - 20))
        painter.setBrush(self.palette().color(Role.Highlight))
        painter.drawEllipse(grip, 13, 13)
        for side in (-1, 1):
            painter.drawPolyline([grip + QPointF(side * across, down) for across, down in ((3, -4), (7, 0), (3, 4))])

    def _tag_height(self) -> int:
        return self.fontMetrics().height() + 8

    def _draw_tag(self, painter: QPainter, text: str, side: Qt.AlignmentFlag) -> None:
        size = QSizeF(self.fontMetrics().horizontalAdvance(text) + 20, self._tag_height())
        if not text or size.width() + 2 * _TAG_INSET > self.width():
            return
        left = _TAG_INSET if side == Qt.AlignmentFlag.AlignLeft else self.width() - size.width() - _TAG_INSET
        tag = QRectF(QPointF(left, _TAG_INSET), size)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(20, 21, 25, 190))
        painter.drawRoundedRect(tag, tag.height() / 2, tag.height() / 2)
        painter.setPen(QColor("white"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    # The mouse and the keyboard.

    def _is_on_split(self, point: QPointF) -> bool:
        split = self._split_x()
        return split is not None and abs(point.x() - split) <= _GRIP

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._had_key = False
        self._press = event.position()
        self._drag = "split" if self._is_on_split(event.position()) else ""
        if self.tool is not None and event.button() == Qt.MouseButton.LeftButton:
            self._drag = "tool"
            self.tool.press(self._to_picture(event.position()), self._scale())
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self.tool is not None and (self._press is None or self._drag == "tool"):
            self.tool.move(self._to_picture(point), self._scale())
            self.setCursor(self.tool.cursor)
            self.update()
        if self._press is None:
            if self.tool is None:
                self.setCursor(Qt.CursorShape.SplitHCursor if self._is_on_split(point) else Qt.CursorShape.ArrowCursor)
            self.hovered.emit(self._pixel(point))
        elif self._drag == "split":
            self._move_split((point.x() - self._shown().left()) / self._shown().width())
        elif self._drag == "pan" or (not self._drag and (point - self._press).manhattanLength() > 4):
            self._pan(self._press - point)
            self._press = point
            self._drag = "pan"
            self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press is None:
            return
        self._press = None
        self.setCursor(self.tool.cursor if self.tool else Qt.CursorShape.ArrowCursor)
        if self._drag == "tool" and self.tool is not None:
            self.tool.release()
            self.update()
        elif not self._drag and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self._pixel(event.position()))

    def _move_split(self, share: float) -> None:
        self.split = min(max(share, 0), 1)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_zoom(self.zoom * 2 ** (event.angleDelta().y() / 360), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        arrow = _ARROWS.get(Qt.Key(event.key()))
        if arrow is None:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._move_split(self.split + arrow.x() / 20)
        else:
            self._pan(arrow * 48)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.set_zoom(self.zoom * (1 + event.value()), event.position())
        elif event.type() == QEvent.Type.Leave:
            self.hovered.emit(NOWHERE)
        elif event.type() == QEvent.Type.KeyRelease:
            self._had_key = True
            self.update()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_fitted:
            self.fit()
        else:
            self._place(self.zoom, self._centre)
