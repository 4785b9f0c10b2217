"""The plot of a table: its points can be pointed at, picked, and edited by hand."""

import html
from collections.abc import Sequence
from math import floor, log10

import numpy as np
from PySide6.QtCore import QEasingCurve, QEvent, QPointF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QToolTip

from kmeans_studio.gui.lanes import Lane
from kmeans_studio.gui.points.painting import MarkPainter, center_radius, scale_of
from kmeans_studio.gui.points.row_text import cells_of
from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.views.chart import short_number
from kmeans_studio.gui.views.scatter_view import ScatterView
from kmeans_studio.pipeline.preview.scenes import Plot
from kmeans_studio.pipeline.preview.table.scenes import PointScene

_REACH = 9  # pixels from the pointer within which a point is under it
_GLIDE_MILLISECONDS = 320
_MOST_TIP_LINES = 14
_MOST_TIP_LETTERS = 40
_MOST_RINGED = 500
_DELETE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


class PointPlot(ScatterView):
    """A point is known by its index among the scene's points."""

    point_clicked = Signal(int)
    point_added = Signal(float, float)
    point_dragged = Signal(int, float, float)
    points_deleted = Signal(list)

    def __init__(self, lane: Lane) -> None:
        super().__init__(lane)
        self.setAccessibleName("Plot of the points")
        self.viewport().setMouseTracking(True)
        self.point_scene: PointScene | None = None
        self._editable = False
        self._picked: Sequence[int] = ()
        self._hovered: int | None = None
        self._held_point: int | None = None
        self._held_at: np.ndarray | None = None  # once it has been dragged

        self._glide_from: np.ndarray | None = None
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_GLIDE_MILLISECONDS)
        self._glide.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._glide.valueChanged.connect(lambda: self.drawing.update())

    def show_scene(self, scene: PointScene | None, selected: tuple[int, ...] = ()) -> None:
        before = self.point_scene
        self.point_scene = scene
        self._glide.stop()
        if scene is None or before is None or scene.points is not before.points:
            self._hovered = self._held_point = self._held_at = None
        if scene is None:
            self.show_plot(None)
            return

        if before is not None and _is_next_update(before, scene):
            self._glide_from = before.plot.centers
            self._glide.start()
        self.movable = scene.lesson is not None and scene.lesson.step.next_kind != "seed"
        for side, ticks in zip(("bottom", "left"), scene.projection.ticks, strict=True):
            self.item.getAxis(side).setTicks(ticks and [[(place, short_number(value)) for place, value in ticks]])
        self.show_plot(scene.plot, scene.swatches, selected)

    def show_picked(self, points: Sequence[int]) -> None:
        self._picked = points
        self.drawing.update()

    def set_editable(self, editable: bool) -> None:
        self._editable = self.holds_still = editable
        self._show_cursor(over_something=False)

    def radii(self) -> list[float]:
        return [center_radius(len(self.centers), self.dot_scale())] * len(self.centers)

    def dot_scale(self) -> float:
        return scale_of(self.font())

    def paint_over_dots(self, painter: QPainter, plot: Plot) -> None:
        scene = self.point_scene
        if scene is None:
            return
        marks = MarkPainter(painter, self.drawing.boundingRect(), self.to_screen, self.window().palette(), self.font())
        centers = self.centers
        if self._glide.state() == QVariantAnimation.State.Running and self._glide_from is not None:
            centers = self._glide_from + self._glide.currentValue() * (centers - self._glide_from)
        marks.paint(scene, centers, self.selected)

        places = scene.projection.places
        radius = marks.ring_radius(len(places))
        picked = [point for point in self._picked[:_MOST_RINGED] if point < len(places)]
        marks.rings(places[picked], radius, self.colour(Role.Text), 2)
        if self._held_at is not None:
            marks.rings(self._held_at[None], radius, self.colour(Role.Highlight), 2.5)
        elif self._hovered is not None:
            marks.rings(places[[self._hovered]], radius, self.colour(Role.Text), 1.2)
        if scene.hint:
            painter.setFont(self.font())
            painter.setPen(self.colour(Role.PlaceholderText))
            side = Qt.AlignmentFlag.AlignTop if len(places) else Qt.AlignmentFlag.AlignVCenter
            painter.drawText(marks.area.adjusted(0, 8, 0, 0), Qt.AlignmentFlag.AlignHCenter | side, scene.hint)

    def clicked(self, event: QMouseEvent) -> None:
        center = self.center_at(event)
        point = self._point_at(event)
        if self._editable and point is None:
            if self.box.viewRect().contains(self.place_of(event)):
                self.point_added.emit(*self._rounded(self.place_of(event)))
        elif point is not None and (center < 0 or self._editable):
            self.point_clicked.emit(point)
        else:
            self.center_clicked.emit(center)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self._point_at(event) if self._editable else None
        if point is None:
            super().mousePressEvent(event)
        elif event.button() == Qt.MouseButton.RightButton:
            self.points_deleted.emit([point])
        elif event.button() == Qt.MouseButton.LeftButton:
            self.note_press(event)
            self._held_point = point

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held_point is None:
            super().mouseMoveEvent(event)
            if not event.buttons():
                self._hover(event)
        elif self.has_dragged(event):
            self._held_at = np.array(self.place_of(event).toTuple())
            self.drawing.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point = self._held_point
        if point is None:
            super().mouseReleaseEvent(event)
            return
        self._held_point = self._held_at = None
        if self.has_dragged(event):
            self.point_dragged.emit(point, *self._rounded(self.place_of(event)))
        else:
            self.point_clicked.emit(point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._editable:
            self.mousePressEvent(event)  # quick clicks are more points
        else:
            super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._editable and event.key() in _DELETE_KEYS and self._picked:
            self.points_deleted.emit(list(self._picked))
        elif self._editable and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.point_added.emit(*self._rounded(self.box.viewRect().center()))
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._hovered = None
        self.drawing.update()

    def _pixels_per_unit(self) -> np.ndarray:
        view = self.box.viewRect()
        return np.array([self.box.width() / view.width(), self.box.height() / view.height()])

    def _rounded(self, place: QPointF) -> list[float]:
        """To the digits that a pixel can tell apart."""
        digits = [floor(log10(pixels)) + 1 for pixels in self._pixels_per_unit() / 2]
        return [round(place.x(), digits[0]), round(place.y(), digits[1])]

    def _point_at(self, event: QMouseEvent) -> int | None:
        if self.point_scene is None:
            return None
        place = np.array(self.place_of(event).toTuple())
        return self.point_scene.projection.point_near(place, self._pixels_per_unit(), _REACH * self.dot_scale())

    def _hover(self, event: QMouseEvent) -> None:
        point = self._point_at(event)
        can_drag = (self._editable and point is not None) or (self.movable and self.center_at(event) >= 0)
        self._show_cursor(over_something=can_drag)
        if point == self._hovered:
            return
        self._hovered = point
        self.drawing.update()
        tip = "" if point is None or self.point_scene is None else describe_point(self.point_scene, point)
        QToolTip.showText(event.globalPosition().toPoint(), tip, self)

    def _show_cursor(self, over_something: bool) -> None:
        idle = Qt.CursorShape.CrossCursor if self._editable else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if over_something else idle)


def describe_point(scene: PointScene, point: int) -> str:
    """Rich text: its row, its cluster, and its cells."""
    row = int(scene.points.rows[point])
    title = f"Row {row + 1:,}"
    if scene.labels is not None:
        title += f" · {scene.clusters[scene.labels[point]].name}"
    headings = [column.name for column in scene.points.table.columns]
    (cells,) = cells_of(scene.points, np.array([point]))
    lines = [
        f"<tr><td>{_escaped(heading)}&nbsp;&nbsp;</td><td align='right'>{_escaped(cell)}</td></tr>"
        for heading, cell in zip(headings[:_MOST_TIP_LINES], cells, strict=False)
    ]
    if len(headings) > _MOST_TIP_LINES:
        lines.append(f"<tr><td>and {len(headings) - _MOST_TIP_LINES:,} more</td></tr>")
    return f"<b style='white-space:pre'>{html.escape(title)}</b><table style='white-space:pre'>{''.join(lines)}</table>"


def _escaped(text: str) -> str:
    return html.escape(text if len(text) <= _MOST_TIP_LETTERS else f"{text[:_MOST_TIP_LETTERS]}…")


def _is_next_update(before: PointScene, after: PointScene) -> bool:
    if before.lesson is None or after.lesson is None or before.projection is not after.projection:
        return False
    is_next = after.lesson.depth == before.lesson.depth + 1 and len(before.clusters) == len(after.clusters)
    return is_next and after.lesson.step.kind == "update"
