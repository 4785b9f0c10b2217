"""Tools for the left button on the picture. Points are in its pixels, and `scale` is screen pixels for each."""

from math import copysign, floor

from PySide6.QtCore import QObject, QPoint, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QTransform

from kmeans_studio.settings.framing import Crop, Size

_REACH = 10  # screen pixels from an edge within which it is taken hold of
_BRUSH_COLOUR = QColor(0, 200, 255, 110)


class PictureTool(QObject):
    cursor = Qt.CursorShape.CrossCursor

    def press(self, point: QPointF, scale: float) -> None: ...

    def move(self, point: QPointF, scale: float) -> None:
        """Called whether or not the button is down."""

    def release(self) -> None: ...

    def paint(self, painter: QPainter, to_screen: QTransform) -> None: ...


class PickTool(PictureTool):
    picked = Signal(QPoint)

    def press(self, point: QPointF, scale: float) -> None:
        self.picked.emit(QPoint(floor(point.x()), floor(point.y())))


class BrushTool(PictureTool):
    painted = Signal(float, object)  # the radius and the points

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.screen_radius = 24
        self._radius = 1.0
        self._points: list[QPointF] = []
        self._pointer: QPointF | None = None

    def press(self, point: QPointF, scale: float) -> None:
        self._radius = self.screen_radius / scale
        self._points = [point]

    def move(self, point: QPointF, scale: float) -> None:
        self._pointer = point
        # Points closer than this add nothing to the shape, and would only lengthen the project.
        if self._points and (point - self._points[-1]).manhattanLength() > self._radius / 3:
            self._points.append(point)

    def release(self) -> None:
        points = self._points
        self._points = []
        if points:
            self.painted.emit(self._radius, points)

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        if self._points:
            pen = QPen(_BRUSH_COLOUR, 2 * self.screen_radius, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            path = QPainterPath(to_screen.map(self._points[0]) + QPointF(0.01, 0))
            for point in self._points:
                path.lineTo(to_screen.map(point))
            painter.strokePath(path, pen)
        if self._pointer is not None:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for colour, width in (("black", 3), ("white", 1.5)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawEllipse(to_screen.map(self._pointer), self.screen_radius, self.screen_radius)


class CropTool(PictureTool):
    """A drag outside the crop draws a new one, a drag inside moves it, and one on its border resizes it."""

    cropped = Signal(object)  # a Crop
    dragged = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ratio: float | None = None  # width over height
        self._whole = QRectF(0, 0, 1, 1)
        self._area = QRectF(self._whole)
        self._start: tuple[QPointF, QRectF] | None = None  # the press, and the area at that time
        self._anchor: QPointF | None = None  # the corner that stays, unless the whole is being moved
        self._moves_across = True
        self._moves_down = True

    def show_crop(self, size: Size, crop: Crop | None) -> None:
        self._whole = QRectF(0, 0, *size)
        if self._start is None:
            self._area = QRectF(self._whole) if crop is None else QRectF(crop.left, crop.top, crop.width, crop.height)

    def at_ratio(self) -> Crop:
        """The largest crop of the ratio that is in the middle of the present one."""
        size = self._area.size()
        if self.ratio is not None:
            width = min(size.width(), size.height() * self.ratio)
            size = QSizeF(width, width / self.ratio)
        area = QRectF(QPointF(), size)
        area.moveCenter(self._area.center())
        return self._as_crop(area)

    def press(self, point: QPointF, scale: float) -> None:
        area = self._area
        self._start = point, QRectF(area)
        across, down = self._edges_near(point, scale)
        self._moves_across = across != 0 or not down
        self._moves_down = down != 0 or not across
        if across or down:
            self._anchor = QPointF(
                area.right() if across < 0 else area.left(), area.bottom() if down < 0 else area.top()
            )
        else:
            self._anchor = None if self._can_move(point) else self._held_in(point)

    def move(self, point: QPointF, scale: float) -> None:
        if self._start is None:
            self.cursor = self._cursor_at(point, scale)
            return
        pressed, before = self._start
        if (point - pressed).manhattanLength() * scale < 3:
            return
        if self._anchor is None:
            room = self._whole.adjusted(0, 0, -before.width(), -before.height())
            self._area.moveTopLeft(self._held_in(before.topLeft() + point - pressed, room))
        else:
            self._area = self._stretched(self._anchor, self._held_in(point), before)
        self.dragged.emit(self._as_crop(self._area))

    def release(self) -> None:
        start = self._start
        self._start = None
        if start is not None and self._area != start[1]:
            self.cropped.emit(self._as_crop(self._area))

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        area = to_screen.mapRect(self._area)
        outside = QPainterPath()
        outside.addRect(to_screen.mapRect(self._whole))
        outside.addRect(area)
        painter.fillPath(outside, QColor(0, 0, 0, 150))
        painter.setPen(QPen(QColor(255, 255, 255, 110), 1))
        for third in (1 / 3, 2 / 3):
            x = area.left() + third * area.width()
            y = area.top() + third * area.height()
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)
        painter.setPen(QPen(QColor(0, 0, 0, 140), 1))
        painter.setBrush(QColor("white"))
        for corner in (area.topLeft(), area.topRight(), area.bottomLeft(), area.bottomRight()):
            painter.drawEllipse(corner, 5, 5)

    def _stretched(self, anchor: QPointF, point: QPointF, before: QRectF) -> QRectF:
        width = point.x() - anchor.x() if self._moves_across else before.width()
        height = point.y() - anchor.y() if self._moves_down else before.height()
        if self.ratio is not None:
            asked = [abs(width) if self._moves_across else 0, abs(height) * self.ratio if self._moves_down else 0]
            room_across = self._whole.width() - anchor.x() if width >= 0 else anchor.x()
            room_down = self._whole.height() - anchor.y() if height >= 0 else anchor.y()
            side = min(max(asked), room_across, room_down * self.ratio)
            width = copysign(side, width)
            height = copysign(side / self.ratio, height)
        return QRectF(anchor, anchor + QPointF(width, height)).normalized()

    def _held_in(self, point: QPointF, room: QRectF | None = None) -> QPointF:
        room = self._whole if room is None else room
        return QPointF(min(max(point.x(), 0), room.width()), min(max(point.y(), 0), room.height()))

    def _can_move(self, point: QPointF) -> bool:
        return self._area != self._whole and self._area.contains(point)

    def _edges_near(self, point: QPointF, scale: float) -> tuple[int, int]:
        """Across and down: -1 for the low edge, 1 for the high one and 0 for neither."""
        area = self._area
        reach = _REACH / scale
        if not area.adjusted(-reach, -reach, reach, reach).contains(point):
            return 0, 0

        def side(value: float, low: float, high: float) -> int:
            return 1 if abs(value - high) < reach else -1 if abs(value - low) < reach else 0

        return side(point.x(), area.left(), area.right()), side(point.y(), area.top(), area.bottom())

    def _cursor_at(self, point: QPointF, scale: float) -> Qt.CursorShape:
        across, down = self._edges_near(point, scale)
        if across and down:
            return Qt.CursorShape.SizeFDiagCursor if across == down else Qt.CursorShape.SizeBDiagCursor
        if across or down:
            return Qt.CursorShape.SizeHorCursor if across else Qt.CursorShape.SizeVerCursor
        return Qt.CursorShape.SizeAllCursor if self._can_move(point) else Qt.CursorShape.CrossCursor

    def _as_crop(self, area: QRectF) -> Crop:
        whole = self._whole.size().toSize()
        width = min(max(1, round(area.width())), whole.width())
        height = min(max(1, round(area.height() if self.ratio is None else width / self.ratio)), whole.height())
        left = min(max(0, round(area.left())), whole.width() - width)
        top = min(max(0, round(area.top())), whole.height() - height)
        return Crop(width, height, left, top)
