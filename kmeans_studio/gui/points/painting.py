"""What goes over the dots: lines, rings, trails and centres. The plot and the exported animation both paint this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPalette, QPen

from kmeans_studio.gui.theme import Role, readable_on
from kmeans_studio.gui.views.scatter_view import paint_segments
from kmeans_studio.palette import Colour
from kmeans_studio.pipeline.preview.table.scenes import Cluster, Lines, PointScene, dot_radius

_USUAL_LINE_HEIGHT = 15
_MOST_TAGGED = 30
_FEW_POINTS = 100  # a solid centre could hide the whole of its cluster
_LONGEST_TAG = 150


def as_qcolor(colour: Colour, opacity: float = 1.0) -> QColor:
    red, green, blue, _ = colour
    return QColor(red, green, blue, round(255 * opacity))


def scale_of(font: QFont) -> float:
    """Marks grow with the text, as it does for a lecture hall."""
    return max(1.0, QFontMetricsF(font).height() / _USUAL_LINE_HEIGHT)


def center_radius(clusters: int, scale: float) -> float:
    return (11.5 if clusters <= _MOST_TAGGED else 4) * scale


@dataclass(frozen=True)
class MarkPainter:
    painter: QPainter
    area: QRectF
    to_screen: Callable[[np.ndarray], np.ndarray]
    palette: QPalette
    font: QFont

    @property
    def scale(self) -> float:
        return scale_of(self.font)

    def paint(self, scene: PointScene, centers: np.ndarray, selected: Sequence[int] = ()) -> None:
        """`centers` are the places of the scene's centres, which may be on their way there."""
        marks = scene.marks
        ends = self.to_screen(centers)
        if marks.skipped is not None:
            self._lines(marks.skipped, ends, scene.clusters, selected, Qt.PenStyle.DotLine)
        if marks.lines is not None:
            self._lines(marks.lines, ends, scene.clusters, selected, Qt.PenStyle.SolidLine)
        if marks.rings is not None:
            self._chances(marks.rings)
        if marks.lit is not None:
            self.rings(marks.lit, self._dot_radius(scene.points.count) + 1.5, self.palette.color(Role.Text), 1.1)
        self._trails(scene, centers)

        is_hollow = scene.points.count <= _FEW_POINTS
        for at in sorted(range(len(ends)), key=lambda at: at in selected):
            self.painter.setOpacity(0.3 if selected and at not in selected else 1)
            self._center(QPointF(*ends[at]), scene.clusters[at], len(ends), is_hollow)
        self.painter.setOpacity(1)

    def rings(self, places: np.ndarray, radius: float, colour: QColor, width: float) -> None:
        self.painter.setPen(QPen(colour, width * self.scale))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, y in self.to_screen(places).tolist():
            self.painter.drawEllipse(QPointF(x, y), radius, radius)

    def ring_radius(self, points: int) -> float:
        return self._dot_radius(points) + 3 * self.scale

    def _dot_radius(self, points: int) -> float:
        return self.scale * dot_radius(self.area.width() / self.scale, self.area.height() / self.scale, points)

    def _lines(
        self, lines: Lines, ends: np.ndarray, clusters: Sequence[Cluster], selected: Sequence[int], style: Qt.PenStyle
    ) -> None:
        are_few = len(lines.places) <= _FEW_POINTS
        is_solid = style == Qt.PenStyle.SolidLine
        starts = self.to_screen(lines.places)
        for at in selected or range(len(clusters)):
            own = starts[lines.clusters == at]
            segments = np.stack([own, np.broadcast_to(ends[at], own.shape)], axis=1).reshape(-1, 2)
            if are_few:
                pen = QPen(as_qcolor(clusters[at].colour, 0.8 if is_solid else 0.5), 1.4 * self.scale, style)
            else:
                pen = QPen(as_qcolor(clusters[at].colour, 0.28), 1)  # wider lines take Qt ten times as long
            paint_segments(self.painter, segments, pen)

    def _chances(self, rings: np.ndarray) -> None:
        largest = (26 if len(rings) <= _FEW_POINTS else 11) * self.scale
        colour = self.palette.color(Role.Text)  # any hue would be taken for a cluster's
        colour.setAlphaF(0.4)
        self.painter.setPen(QPen(colour, 1))
        colour.setAlphaF(0.06)
        self.painter.setBrush(colour)
        radii = largest * np.sqrt(rings[:, -1])
        for (x, y), radius in zip(self.to_screen(rings[:, :2]).tolist(), radii.tolist(), strict=True):
            self.painter.drawEllipse(QPointF(x, y), radius, radius)

    def _trails(self, scene: PointScene, centers: np.ndarray) -> None:
        trails = scene.plot.trails.copy()
        if len(trails) >= 2 * len(centers) > 0:
            # A trail's last stretch ends at its centre, wherever on its way that is.
            last_ends = trails[1 - 2 * len(centers) :: 2]
            if np.allclose(last_ends, scene.plot.centers):
                last_ends[:] = centers
        colour = self.palette.color(Role.Text)
        colour.setAlphaF(0.7)
        paint_segments(self.painter, self.to_screen(trails), QPen(colour, 1.3 * self.scale))

    def _center(self, at: QPointF, cluster: Cluster, clusters: int, is_hollow: bool) -> None:
        painter = self.painter
        radius = center_radius(clusters, self.scale)
        colour = as_qcolor(cluster.colour)
        if is_hollow:
            painter.setPen(QPen(colour, 3 * self.scale))
            painter.setBrush(as_qcolor(cluster.colour, 0.2))
            painter.drawEllipse(at, radius, radius)
        else:
            painter.setPen(QPen(self.palette.color(Role.Base), 4))
            painter.drawEllipse(at, radius, radius)
            painter.setPen(QPen(self.palette.color(Role.Text), 1.3))
            painter.setBrush(colour)
            painter.drawEllipse(at, radius, radius)
        if clusters > _MOST_TAGGED:
            return

        font = QFont(self.font)
        font.setBold(True)
        painter.setFont(font)
        if not is_hollow and QFontMetricsF(font).horizontalAdvance(cluster.tag) <= 1.9 * radius:
            painter.setPen(readable_on(colour))
            disc = QRectF(at - QPointF(radius, radius), at + QPointF(radius, radius))
            painter.drawText(disc, Qt.AlignmentFlag.AlignCenter, cluster.tag)
        else:
            self._tag(at, radius, cluster.tag, colour)

    def _tag(self, at: QPointF, radius: float, text: str, colour: QColor) -> None:
        """A label above a centre, or below it if there is no room."""
        metrics = QFontMetricsF(self.painter.font())
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, _LONGEST_TAG * self.scale)
        pill = QRectF(0, 0, metrics.horizontalAdvance(text) + 12 * self.scale, metrics.height() + 2 * self.scale)
        rise = radius + pill.height() / 2 + 4 * self.scale
        has_room = at.y() - rise - pill.height() / 2 >= self.area.top()
        pill.moveCenter(at + QPointF(0, -rise if has_room else rise))
        if self.area.contains(at):
            pill.moveLeft(min(max(pill.left(), self.area.left()), self.area.right() - pill.width()))
        self.painter.setPen(QPen(self.palette.color(Role.Base), 1))
        self.painter.setBrush(colour)
        self.painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
        self.painter.setPen(readable_on(colour))
        self.painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
