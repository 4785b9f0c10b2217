"""The picture: zoom, pan, a draggable split, and picking a pixel."""

from math import ceil, floor, log2

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from kmeans_studio.gui.theme import Role, checkerboard, mix
from kmeans_studio.gui.widgets import as_image, named
from kmeans_studio.pipeline.preview.scenes import Layer, Viewport

_MOST_ZOOM = 64.0
_GRIP = 9  # pixels either side of the split that drag it
_ARROWS = {Qt.Key.Key_Left: (1, 0), Qt.Key.Key_Right: (-1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


class ImageView(QWidget):
    hovered = Signal(int, int)  # a pixel, or (-1, -1)
    picked = Signal(int, int)
    zoomed = Signal(float)

    def __init__(self) -> None:
        super().__init__(objectName="image_view", mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        named(self, "Picture").setAccessibleDescription("Arrow keys pan; with Shift they move the split.")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 160)
        self.original: Layer | None = None
        self.layers: tuple[Layer, ...] = ()
        self.mode, self.caption, self.split, self.picking = "result", "", 0.5, False
        self.zoom = 1.0  # screen pixels for each of the picture's
        self._size, self._centre, self._fitted = QSizeF(1, 1), QPointF(), True
        self._press: QPointF | None = None
        self._drag, self._checks = "", checkerboard()

    def show_layers(self, original: Layer | None, layers: tuple[Layer, ...] = (), caption: str = "") -> None:
        self.original, self.layers, self.caption = original, layers, caption
        self.update()

    def set_size(self, width: int, height: int) -> None:
        """A picture of the same size keeps the zoom, so that the frames of a series can be compared."""
        if QSizeF(width, height) != self._size:
            self._size = QSizeF(width, height)
            self.fit()

    def set_picking(self, picking: bool) -> None:
        self.picking = picking
        self.setCursor(Qt.CursorShape.CrossCursor if picking else Qt.CursorShape.ArrowCursor)
        self.update()

    def viewport(self) -> Viewport:
        seen = QRectF(self._to_picture(QPointF(0, 0)), self._to_picture(QPointF(self.width(), self.height())))
        width, height = int(self._size.width()), int(self._size.height())
        left, top = min(max(0, floor(seen.left())), width - 1), min(max(0, floor(seen.top())), height - 1)
        right, bottom = min(width, ceil(seen.right())), min(height, ceil(seen.bottom()))
        return Viewport(left, top, max(right, left + 1), max(bottom, top + 1), self.zoom)

    def fit(self) -> None:
        self._place(self._fitting_zoom(), QPointF(self._size.width() / 2, self._size.height() / 2))
        self._fitted = True

    def set_zoom(self, zoom: float, anchor: QPointF | None = None) -> None:
        """Keep the picture's point under `anchor` where it is."""
        anchor = QRectF(self.rect()).center() if anchor is None else anchor
        zoom, fixed = min(max(zoom, min(1.0, self._fitting_zoom()) / 2), _MOST_ZOOM), self._to_picture(anchor)
        self._place(zoom, fixed + (self._centre - fixed) * (self.zoom / zoom))

    def _fitting_zoom(self) -> float:
        zoom = min(self.width() / self._size.width(), self.height() / self._size.height()) * self.devicePixelRatioF()
        return min(floor(zoom), _MOST_ZOOM) if zoom >= 2 else zoom  # whole steps keep small art's pixels even

    def _place(self, zoom: float, centre: QPointF) -> None:
        self.zoom, self._fitted = zoom, False

        def held(value: float, side: float, room: float) -> float:
            half = min(room / self._scale(), side) / 2
            return min(max(value, half), side - half)

        size = self._size
        self._centre = QPointF(
            held(centre.x(), size.width(), self.width()), held(centre.y(), size.height(), self.height())
        )
        self.zoomed.emit(zoom)
        self.update()

    def _scale(self) -> float:
        return self.zoom / self.devicePixelRatioF()

    def _origin(self) -> QPointF:
        """Where the picture's corner is, on a whole screen pixel so that 100% is sharp."""
        exact = (QRectF(self.rect()).center() - self._centre * self._scale()) * self.devicePixelRatioF()
        return QPointF(round(exact.x()), round(exact.y())) / self.devicePixelRatioF()

    def _to_picture(self, point: QPointF) -> QPointF:
        return (point - self._origin()) / self._scale()

    def _shown(self) -> QRectF:
        return QRectF(self._origin(), self._size * self._scale()).intersected(QRectF(self.rect()))

    def _split_x(self) -> float | None:
        if self.mode != "split" or not self.layers or self.picking:
            return None
        return round(self._shown().left() + self.split * self._shown().width())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), mix(self.palette().color(Role.Window), QColor("black"), 0.12))
            if self.original is None:
                return
            shown, split = self._shown(), self._split_x()
            painter.fillRect(shown, self._checks)
            before = self.mode == "original" or self.picking or not self.layers
            left, right = QRectF(shown), QRectF(shown)
            if split is not None:
                left.setRight(split)
                right.setLeft(split)
            if before or split is not None:
                self._draw(painter, self.original, left)
            for layer in self.layers[1:] if self.mode == "original" else () if before else self.layers:
                self._draw(painter, layer, right)
            painter.setClipping(False)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if split is not None:
                self._draw_split(painter, split, shown)
                self._draw_tag(painter, "Original", left, False)
            if split is not None or self.picking or self.mode == "difference":
                self._draw_tag(painter, "Click a colour to lock it" if self.picking else self.caption, right, True)

    def _draw(self, painter: QPainter, layer: Layer, area: QRectF) -> None:
        zoom = self.zoom * layer.step
        level = min(len(layer.reduced), max(0, floor(-log2(zoom))))
        image = as_image(layer.reduced[level - 1]) if level else as_image(layer.pixels, layer.table)
        painter.save()
        painter.setClipRect(area)
        hard = self.zoom >= 2 or zoom == 1
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not hard)
        painter.translate(self._origin() + QPointF(layer.left, layer.top) * self._scale())
        painter.scale(*[self._scale() * layer.step * 2**level] * 2)
        # Only the part in view is handed over, which also keeps clear of the painter's 16-bit coordinates.
        part = painter.transform().inverted()[0].mapRect(area).toAlignedRect().adjusted(-1, -1, 1, 1) & image.rect()
        if not part.isEmpty():
            painter.drawImage(part.topLeft(), image.copy(part))
        painter.restore()

    def _draw_split(self, painter: QPainter, x: float, shown: QRectF) -> None:
        middle = QPointF(x, shown.center().y())
        for colour, width in ((QColor(0, 0, 0, 110), 4), (QColor("white"), 2)):
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.FlatCap))
            painter.drawLine(QPointF(x, shown.top()), QPointF(x, shown.bottom()))
        painter.setBrush(QColor(30, 30, 30))
        painter.drawEllipse(middle, 13, 13)
        for side in (-1, 1):
            painter.drawPolyline([middle + QPointF(side * dx, dy) for dx, dy in ((3, -4), (7, 0), (3, 4))])

    def _draw_tag(self, painter: QPainter, text: str, area: QRectF, on_right: bool) -> None:
        size = QSizeF(self.fontMetrics().horizontalAdvance(text) + 16, self.fontMetrics().height() + 6)
        if text and size.width() + 16 < area.width():
            tag = QRectF(
                QPointF(area.right() - size.width() - 8 if on_right else area.left() + 8, area.top() + 8), size
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(0, 0, 0, 150))
            painter.drawRoundedRect(tag, 4, 4)
            painter.setPen(QColor("white"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    def _pixel(self, point: QPointF) -> tuple[int, int]:
        x, y = floor(self._to_picture(point).x()), floor(self._to_picture(point).y())
        return (x, y) if 0 <= x < self._size.width() and 0 <= y < self._size.height() else (-1, -1)

    def _on_split(self, point: QPointF) -> bool:
        return (split := self._split_x()) is not None and abs(point.x() - split) <= _GRIP

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press, self._drag = event.position(), "split" if self._on_split(event.position()) else ""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._press is None:
            if not self.picking:
                self.setCursor(Qt.CursorShape.SplitHCursor if self._on_split(point) else Qt.CursorShape.ArrowCursor)
            self.hovered.emit(*self._pixel(point))
        elif self._drag == "split":
            self.split = min(max((point.x() - self._shown().left()) / self._shown().width(), 0), 1)
            self.update()
        elif self._drag or (point - self._press).manhattanLength() > 4:
            self._pan(point - self._press)
            self._press, self._drag = point, "pan"
            self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked, self._press = self._press is not None and not self._drag, None
        self.set_picking(self.picking)
        if clicked and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(*self._pixel(event.position()))

    def _pan(self, shift: QPointF) -> None:
        if not self._fitted:
            self._place(self.zoom, self._centre - shift / self._scale())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_zoom(self.zoom * 2 ** (event.angleDelta().y() / 360), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (arrow := _ARROWS.get(Qt.Key(event.key()))) is None:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.split = min(max(self.split - arrow[0] / 20, 0), 1)
            self.update()
        else:
            self._pan(QPointF(*arrow) * 48)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.set_zoom(self.zoom * (1 + event.value()), event.position())
        elif event.type() == QEvent.Type.Leave:
            self.hovered.emit(-1, -1)
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()
        else:
            self._place(self.zoom, self._centre)
