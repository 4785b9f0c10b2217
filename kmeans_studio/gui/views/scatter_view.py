"""Points, centres and their trails. The points are one image, drawn in the background for each view."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from kmeans_studio.gui.lanes import Lane, Task
from kmeans_studio.gui.theme import Role, packed, readable_on
from kmeans_studio.gui.views.chart import Chart, Overlay, to_screen
from kmeans_studio.gui.widgets import as_image
from kmeans_studio.pipeline.preview.scenes import Dots, Plot, Swatch

_MOST_NAMED = 20
_FEW_POINTS = 100  # a solid centre could hide the whole of its cluster


def _rasterise(dots: Dots, bounds: tuple[float, ...], *rest: Any) -> tuple[np.ndarray, tuple[float, ...]]:
    from kmeans_studio.pipeline.preview.plotting import rasterise  # loads the compiler, so never on the GUI thread

    return rasterise(dots, bounds, *rest), bounds


class _Drawing(Overlay):
    def __init__(self, view: "ScatterView") -> None:
        super().__init__(view.box)
        self.view = view

    def paint(self, painter: QPainter, *_: Any) -> None:
        view = self.view
        painter.setClipRect(self.boundingRect())
        if view.raster is not None:
            pixels, (left, right, bottom, top) = view.raster
            (x0, y0), (x1, y1) = view.to_screen(np.array([[left, bottom], [right, top]])).tolist()
            painter.save()
            painter.scale(1, -1)
            painter.drawImage(QRectF(x0, -y0, x1 - x0, y0 - y1), as_image(pixels))
            painter.restore()
        if view.shown is not None:
            self._paint_centers(painter, view.shown)

    def _paint_centers(self, painter: QPainter, plot: Plot) -> None:
        view, ink, ground = self.view, self.view.colour(Role.Text), self.view.colour(Role.Base)
        if len(plot.trails):
            painter.setPen(QPen(ink, 1))
            painter.drawPath(pg.arrayToQPath(*view.to_screen(plot.trails).clip(-1e5, 1e5).T, connect="pairs"))
        places, radii, named = view.to_screen(view.centers).tolist(), view.radii(), view.named()
        see_through = named and len(plot.dots.places) <= _FEW_POINTS
        font = painter.font()
        font.setPointSizeF(max(7.5, font.pointSizeF() * 0.85))
        font.setBold(True)
        painter.setFont(font)
        # Small centres are drawn last so that large ones do not hide them, and chosen ones last of all.
        for number in sorted(range(len(places)), key=lambda n: (n in view.selected, -radii[n])):
            if not np.isnan(places[number][0]):
                at, radius, colour = (
                    QPointF(*places[number]),
                    radii[number],
                    QColor(*view.swatches[number].colour[:3]),
                )
                chosen = number in view.selected
                painter.setOpacity(0.3 if view.selected and not chosen else 1)
                if len(places) <= 64 or chosen:
                    painter.setPen(QPen(view.colour(Role.Highlight) if chosen else ground, 3 if chosen else 2))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawEllipse(at, radius + 1.5, radius + 1.5)
                painter.setPen(QPen(ink, 1))
                colour.setAlphaF(0.3 if see_through else 1)
                painter.setBrush(colour)
                painter.drawEllipse(at, radius, radius)
                if named:
                    painter.setPen(ink if see_through else readable_on(colour))
                    aside = (radius + 13) * see_through * (1 if at.x() < self.boundingRect().center().x() else -1)
                    painter.drawText(
                        QRectF(at.x() + aside - 20, at.y() - 10, 40, 20),
                        Qt.AlignmentFlag.AlignCenter,
                        view.swatches[number].label,
                    )


class ScatterView(Chart):
    center_clicked = Signal(int)  # -1 for none
    center_dragged = Signal(int, float, float)

    def __init__(self, lane: Lane) -> None:
        self.shown: Plot | None = None
        self.raster: tuple[np.ndarray, tuple[float, ...]] | None = None
        self._lane, self._redraw = lane, QTimer(singleShot=True, interval=0)
        super().__init__("Centroid scatter", "scatter_view")
        self._redraw.setParent(self)
        self.swatches: tuple[Swatch, ...] = ()
        self.selected: tuple[int, ...] = ()
        self.centers, self.movable, self._held, self._press = np.empty((0, 2)), False, -1, QPointF()
        self._drawing = _Drawing(self)
        self.box.setMouseEnabled(True, True)
        self.box.sigResized.connect(self._resized)
        self.box.sigRangeChanged.connect(self._moved)
        self._redraw.timeout.connect(self._request_raster)
        self._fitted, self._fitted_to = True, list[list[float]]()
        self.box.sigRangeChangedManually.connect(lambda: setattr(self, "_fitted", False))

    @property
    def pending(self) -> bool:
        return self._redraw.isActive()

    def restyle(self) -> None:
        super().restyle()
        self._redraw.start()

    def show_plot(self, plot: Plot | None, swatches: tuple[Swatch, ...] = (), selected: tuple[int, ...] = ()) -> None:
        old, new = self.shown and self.shown.dots, plot and plot.dots
        self.shown, self.swatches, self.selected, self._held = plot, swatches, selected, -1
        self.centers = np.empty((0, 2)) if plot is None else plot.centers.copy()
        if not old or not new or (old.axes, old.aspect) != (new.axes, new.aspect):
            self._lane.cancel()
            self.raster, self._fitted = None, True
            if new:
                self.set_titles(bottom=new.axes[0], left=new.axes[1])
                self.box.setAspectLocked(new.aspect is not None, new.aspect)
        if new and self._fitted and (self.raster is None or self._extent() != self._fitted_to):
            self.fit()
        if new is not old:
            self._redraw.start()
        self._drawing.update()

    def _extent(self) -> list[list[float]]:
        """The low and high corners. A centre that was placed or locked can lie outside the points."""
        assert self.shown is not None
        left, right, bottom, top = self.shown.dots.bounds
        places = np.vstack([[[left, bottom], [right, top]], self.centers])
        return [np.nanmin(places, 0).tolist(), np.nanmax(places, 0).tolist()]

    def fit(self) -> None:
        if self.shown is not None:
            self._fitted_to = self._extent()
            low, high = np.array(self._fitted_to)
            margin = np.where(high > low, 0.06 * (high - low), np.maximum(0.05 * abs(high), 0.05))
            self.box.setRange(
                xRange=(low[0] - margin[0], high[0] + margin[0]),
                yRange=(low[1] - margin[1], high[1] + margin[1]),
                padding=0,
            )
            self._fitted = True

    def to_screen(self, places: np.ndarray) -> np.ndarray:
        return to_screen(self.box, places)

    def export_size(self) -> QSize:
        return self.size()  # its dots are drawn for this size

    def named(self) -> bool:
        return 0 < len(self.swatches) <= _MOST_NAMED and not self.swatches[0].label.startswith("#")

    def radii(self) -> list[float]:
        room = min(self.box.width(), self.box.height())
        least, growth = (11, 6) if self.named() else (2.5, 0.1 * room)
        return [least + min(room / 16, growth * swatch.share**0.5) for swatch in self.swatches]

    def _resized(self) -> None:
        if self._fitted:
            self.fit()
        self._moved()

    def _moved(self) -> None:
        self._redraw.start()

    def _request_raster(self) -> None:
        density, ground = self.devicePixelRatioF(), packed(self.colour(Role.Base))
        size = round(self.box.width() * density), round(self.box.height() * density)
        if self.shown is not None and min(size) > 0:
            dots, bounds = self.shown.dots, tuple(end for span in self.box.viewRange() for end in span)
            work = partial(_rasterise, dots, bounds, size, ground, density)
            self._lane.replace(Task(work, self._show_raster, may_finish=True))

    def _show_raster(self, raster: tuple[np.ndarray, tuple[float, ...]]) -> None:
        self.raster = raster
        self._drawing.update()

    def _center_at(self, event: Any) -> int:
        point = self.place_of(event)
        offsets = self.to_screen(self.centers) - self.to_screen(np.array([point.x(), point.y()]))
        gaps = np.nan_to_num(np.hypot(*offsets.T), nan=np.inf)
        return int(gaps.argmin()) if len(gaps) and gaps.min() <= self.radii()[gaps.argmin()] + 4 else -1

    def mousePressEvent(self, event: Any) -> None:
        self._press, left = event.position(), event.button() == Qt.MouseButton.LeftButton
        self._held = self._center_at(event) if self.movable and left else -1
        if self._held < 0 and left:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:
        if self._held < 0:
            super().mouseMoveEvent(event)
        else:
            self.centers[self._held] = self.place_of(event).toTuple()
            self._drawing.update()

    def mouseReleaseEvent(self, event: Any) -> None:
        held, self._held = self._held, -1
        if held < 0:
            super().mouseReleaseEvent(event)
        if (event.position() - self._press).manhattanLength() <= 3 and event.button() == Qt.MouseButton.LeftButton:
            self.center_clicked.emit(self._center_at(event))
        elif held >= 0:
            self.center_dragged.emit(held, *self.place_of(event).toTuple())

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self.fit()
