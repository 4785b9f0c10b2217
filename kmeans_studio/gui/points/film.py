"""A run as an animation for slides. Frames are painted on plain images, so all of this runs off the GUI thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPalette, QPen

from kmeans_studio.gui.points.painting import MarkPainter, as_qcolor, scale_of
from kmeans_studio.gui.theme import Role, mix, packed
from kmeans_studio.gui.views.chart import SECOND_COLOUR
from kmeans_studio.gui.views.scatter_view import Bounds, draw_raster, paint_raster, with_margin
from kmeans_studio.jobs import Job
from kmeans_studio.pipeline.preview.table.narration import format_inertia
from kmeans_studio.pipeline.preview.table.scenes import PointScene

WIDTH, HEIGHT = 1280, 720
_TITLE = QRectF(56, 18, 1170, 44)
_CAPTION = QRectF(56, 62, 1190, 54)
_PLOT = QRectF(56, 120, 860, 560)
_CHART = QRectF(950, 160, 296, 190)
_LEGEND = QRectF(950, 390, 296, 290)
_LEGEND_LINE = 29

_STEP_MILLISECONDS = 1300
_ITERATION_MILLISECONDS = 450
_LAST_MILLISECONDS = 3000
_GLIDE_MILLISECONDS = 60
_GLIDE = (0.1, 0.35, 0.65, 0.9)  # how far the centres have come, in the frames before an Update
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Shot(NamedTuple):
    scene: int
    centers: np.ndarray
    milliseconds: int


def make_film(scenes: Sequence[PointScene], palette: QPalette, font: QFont, format: str) -> Job[bytes]:
    from kmeans_studio.pipeline.preview.table.film import encode_film  # loads the compiler

    shots = _shots(scenes)
    camera = _Camera(scenes, palette, font, _bounds(scenes))
    return encode_film(lambda number: camera.shoot(shots[number]), [shot.milliseconds for shot in shots], format)


def _shots(scenes: Sequence[PointScene]) -> list[_Shot]:
    shots = []
    for number, scene in enumerate(scenes):
        end = scene.plot.centers
        if number and scene.lesson and scene.lesson.step.kind == "update":
            start = scenes[number - 1].plot.centers
            shots += [_Shot(number, start + share * (end - start), _GLIDE_MILLISECONDS) for share in _GLIDE]
        shots.append(_Shot(number, end, _STEP_MILLISECONDS if scene.lesson else _ITERATION_MILLISECONDS))
    shots[-1] = shots[-1]._replace(milliseconds=_LAST_MILLISECONDS)
    return shots


def _bounds(scenes: Sequence[PointScene]) -> Bounds:
    """One view for the whole film, which holds every point and every centre."""
    dots = scenes[0].plot.dots
    left, right, bottom, top = dots.bounds
    places = np.vstack([[[left, bottom], [right, top]], *(scene.plot.centers for scene in scenes)])
    left, right, bottom, top = with_margin(places.min(axis=0), places.max(axis=0))
    if dots.aspect is None:
        return left, right, bottom, top
    shape = _PLOT.width() / _PLOT.height() / dots.aspect  # units across for each unit up
    width = max(right - left, (top - bottom) * shape)
    height = width / shape
    return (
        (left + right - width) / 2,
        (left + right + width) / 2,
        (bottom + top - height) / 2,
        (bottom + top + height) / 2,
    )


@dataclass(frozen=True, eq=False)
class _Camera:
    scenes: Sequence[PointScene]
    palette: QPalette
    font: QFont
    bounds: Bounds

    def shoot(self, shot: _Shot) -> np.ndarray:
        """(height, width, 4) uint8."""
        pixels = np.empty((HEIGHT, WIDTH, 4), np.uint8)
        image = QImage(pixels.data, WIDTH, HEIGHT, QImage.Format.Format_RGBA8888)
        image.fill(self.palette.color(Role.Base))
        scene = self.scenes[shot.scene]
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_words(painter, scene)
            self._paint_chart(painter, scene)
            self._paint_legend(painter, scene)
            self._paint_plot(painter, scene, shot.centers)
        return pixels

    def _sized(self, pixels: int, bold: bool = False) -> QFont:
        font = QFont(self.font)
        font.setPixelSize(pixels)
        font.setBold(bold)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)  # coloured fringes would show on a slide
        return font

    def _write(self, painter: QPainter, area: QRectF, text: str, font: QFont, role: Role, side: int = _LEFT) -> None:
        painter.setFont(font)
        painter.setPen(self.palette.color(role))
        painter.drawText(area, side, QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, area.width()))

    def _paint_words(self, painter: QPainter, scene: PointScene) -> None:
        title, text = (scene.lesson.title, scene.lesson.text) if scene.lesson else _describe_iteration(scene)
        self._write(painter, _TITLE, title, self._sized(32, bold=True), Role.Text)
        painter.setFont(self._sized(20))
        painter.drawText(_CAPTION, Qt.TextFlag.TextWordWrap, text)

    def _paint_plot(self, painter: QPainter, scene: PointScene, centers: np.ndarray) -> None:
        font = self._sized(18)
        size = round(_PLOT.width()), round(_PLOT.height())
        raster = draw_raster(scene.plot.dots, self.bounds, size, packed(self.palette.color(Role.Base)), scale_of(font))
        paint_raster(painter, raster.pixels, _PLOT)
        painter.setPen(QPen(self._hairline, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(_PLOT)

        across, up = scene.plot.dots.axes
        below = QRectF(_PLOT.left(), _PLOT.bottom(), _PLOT.width(), 32)
        self._write(painter, below, across, font, Role.PlaceholderText, Qt.AlignmentFlag.AlignCenter)
        painter.save()
        painter.translate(_PLOT.bottomLeft())
        painter.rotate(-90)
        beside = QRectF(0, -34, _PLOT.height(), 32)
        self._write(painter, beside, up, font, Role.PlaceholderText, Qt.AlignmentFlag.AlignCenter)
        painter.restore()

        painter.setClipRect(_PLOT)
        MarkPainter(painter, _PLOT, self._to_screen, self.palette, font).paint(scene, centers)

    def _to_screen(self, places: np.ndarray) -> np.ndarray:
        left, right, bottom, top = self.bounds
        pixels_per_unit = _PLOT.width() / (right - left), _PLOT.height() / (bottom - top)
        return (places - (left, top)) * pixels_per_unit + _PLOT.topLeft().toTuple()

    def _paint_chart(self, painter: QPainter, scene: PointScene) -> None:
        """J so far, on axes that span the whole run."""
        whole = np.array([iteration.inertia for iteration in self.scenes[-1].history])
        so_far = whole[: len(scene.history)]
        heading = QRectF(_CHART.left(), _PLOT.top(), _CHART.width(), 32)
        text = f"J = {format_inertia(so_far[-1])}" if len(so_far) else "J"
        self._write(painter, heading, text, self._sized(24, bold=True), Role.Text)
        painter.setPen(QPen(self._hairline, 1))
        painter.drawPolyline([_CHART.topLeft(), _CHART.bottomLeft(), _CHART.bottomRight()])

        area = _CHART.adjusted(10, 6, -6, -10)
        xs = area.left() + area.width() * np.arange(len(so_far)) / max(len(whole) - 1, 1)
        ys = area.bottom() - area.height() * (so_far - whole.min()) / (np.ptp(whole) or 1)
        points = [QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        accent = self.palette.color(Role.Highlight)
        painter.setPen(QPen(accent, 2.5))
        painter.drawPolyline(points)
        painter.setPen(Qt.PenStyle.NoPen)
        for point, iteration in zip(points, scene.history, strict=True):
            painter.setBrush(SECOND_COLOUR if iteration.kind in ("update", "swap") else accent)
            painter.drawEllipse(point, 4, 4)

    def _paint_legend(self, painter: QPainter, scene: PointScene) -> None:
        font = self._sized(18)
        room = int(_LEGEND.height() // _LEGEND_LINE)
        if len(scene.clusters) > room:
            self._write(painter, _LEGEND, f"{len(scene.clusters)} clusters", font, Role.PlaceholderText)
            return
        for place, cluster in enumerate(scene.clusters):
            line = QRectF(_LEGEND.left(), _LEGEND.top() + place * _LEGEND_LINE, _LEGEND.width(), _LEGEND_LINE)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(as_qcolor(cluster.colour))
            painter.drawEllipse(QPointF(line.left() + 8, line.center().y()), 8, 8)
            self._write(painter, line.adjusted(26, 0, -90, 0), cluster.name, font, Role.Text)
            self._write(painter, line, f"{cluster.size:,}" if cluster.size else "", font, Role.PlaceholderText, _RIGHT)

    @property
    def _hairline(self) -> QColor:
        return mix(self.palette.color(Role.Base), self.palette.color(Role.Text), 0.25)


def _describe_iteration(scene: PointScene) -> tuple[str, str]:
    number = len(scene.history) - 1
    kind = scene.history[-1].kind
    if not number:
        return "Start", "Each point joins its nearest centre."
    if kind == "minibatch":
        return f"Batch {number}", "A random batch of points nudges the centres."
    if kind == "swap":
        return f"Iteration {number}", "A centre jumps to where it is needed more."
    return f"Iteration {number}", "Each centre moves to the mean of its points, which then join their nearest centre."
