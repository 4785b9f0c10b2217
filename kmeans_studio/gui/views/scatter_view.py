"""Points, centres and their trails. The points are one image, drawn in the background for each view."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from kmeans_studio.gui.lanes import Lane, Task
from kmeans_studio.gui.theme import Role, packed
from kmeans_studio.gui.views.chart import Chart, Overlay, to_screen
from kmeans_studio.gui.widgets import as_image
from kmeans_studio.pipeline.preview.scenes import Dots, Plot, Swatch

Bounds = tuple[float, ...]  # left, right, bottom, top

CLICK_SLACK = 3  # pixels that the pointer may move during a click
_MARGIN = 0.07
_MOST_OUTLINED = 64
_FAR_OFF_SCREEN = 1e5
_KEY_PANS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Down: (0, -1), Qt.Key.Key_Up: (0, 1)}
_KEY_ZOOMS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class Raster(NamedTuple):
    pixels: np.ndarray  # packed, bottom row first
    bounds: Bounds


def draw_raster(dots: Dots, bounds: Bounds, size: tuple[int, int], ground: int, density: float) -> Raster:
    from kmeans_studio.pipeline.preview.plotting import rasterise  # loads the compiler, so never on the GUI thread

    return Raster(rasterise(dots, bounds, size, ground, density), bounds)


def paint_raster(painter: QPainter, pixels: np.ndarray, area: QRectF) -> None:
    painter.save()
    painter.scale(1, -1)
    painter.drawImage(QRectF(area.left(), -area.bottom(), area.width(), area.height()), as_image(pixels))
    painter.restore()


def paint_segments(painter: QPainter, ends: np.ndarray, pen: QPen) -> None:
    """`ends` is (2 × segments, 2) in pixels: the two ends of each in turn."""
    if len(ends):
        painter.setPen(pen)
        painter.drawLines([QPointF(x, y) for x, y in ends.clip(-_FAR_OFF_SCREEN, _FAR_OFF_SCREEN).tolist()])


def with_margin(low: np.ndarray, high: np.ndarray) -> Bounds:
    """Around two corners, which may be the same."""
    margin = np.where(high > low, _MARGIN * (high - low), np.maximum(0.05 * abs(high), 0.05))
    left, bottom = (low - margin).tolist()
    right, top = (high + margin).tolist()
    return left, right, bottom, top


class _Drawing(Overlay):
    def __init__(self, box: pg.ViewBox, draw: Callable[[QPainter], None]) -> None:
        super().__init__(box)
        self._draw = draw

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setClipRect(self.boundingRect())
        self._draw(painter)


class ScatterView(Chart):
    """Centres are sized by their share. A subclass may paint them otherwise, in `paint_over_dots`."""

    center_clicked = Signal(int)  # -1 for none
    center_dragged = Signal(int, float, float)

    def __init__(self, lane: Lane) -> None:
        self.shown: Plot | None = None
        self.raster: Raster | None = None
        self._lane = lane
        self._redraw = QTimer(singleShot=True, interval=0)  # `restyle` starts it while the chart is being built
        super().__init__("Centroid scatter", "scatter_view")
        self._redraw.setParent(self)
        self._redraw.timeout.connect(self._request_raster)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("The arrow keys pan, plus and minus zoom, and Home fits.")

        self.swatches: tuple[Swatch, ...] = ()
        self.selected: tuple[int, ...] = ()
        self.centers = np.empty((0, 2))  # as shown, so one may be in mid-drag
        self.movable = False
        self.holds_still = False  # a new plot of the same axes leaves the view where it is
        self.drawing = _Drawing(self.box, self._paint)
        self._held_center = -1
        self._pressed_at = QPointF()
        self._is_fitted = True
        self._fitted_to: Bounds = ()

        self.box.setMouseEnabled(True, True)
        self.box.sigResized.connect(self._resized)
        self.box.sigRangeChanged.connect(lambda: self._redraw.start())
        self.box.sigRangeChangedManually.connect(self._leave_fit)

    @property
    def pending(self) -> bool:
        return self._redraw.isActive()

    def restyle(self) -> None:
        super().restyle()
        self._redraw.start()

    def export_size(self) -> QSize:
        return self.size()  # its dots are drawn for this size

    def show_plot(self, plot: Plot | None, swatches: tuple[Swatch, ...] = (), selected: tuple[int, ...] = ()) -> None:
        old = self.shown.dots if self.shown else None
        new = plot.dots if plot else None
        self.shown = plot
        self.swatches = swatches
        self.selected = selected
        self.centers = np.empty((0, 2)) if plot is None else plot.centers.copy()
        self._held_center = -1

        has_new_axes = old is None or new is None or old.axes != new.axes
        if has_new_axes:
            self._lane.cancel()
            self.raster = None
            self._is_fitted = True
        if new is not None and (has_new_axes or not self.holds_still):
            if old is None or has_new_axes or old.aspect != new.aspect:
                self.set_titles(bottom=new.axes[0], left=new.axes[1])
                self.box.setAspectLocked(new.aspect is not None, new.aspect)
                self.fit()
            elif self._is_fitted and self._extent() != self._fitted_to:
                self.fit()
        if new is not old:
            self._redraw.start()
        self.drawing.update()

    def fit(self) -> None:
        if self.shown is not None:
            self._fitted_to = self._extent()
            self._apply_fit()

    def to_screen(self, places: np.ndarray) -> np.ndarray:
        return to_screen(self.box, places)

    def radii(self) -> list[float]:
        """Of the centres, in pixels."""
        room = min(self.box.width(), self.box.height())
        return [2.5 + min(room / 16, 0.1 * room * swatch.share**0.5) for swatch in self.swatches]

    def dot_scale(self) -> float:
        """How many times their usual size the dots are."""
        return 1.0

    def paint_over_dots(self, painter: QPainter, plot: Plot) -> None:
        ink = self.colour(Role.Text)
        paint_segments(painter, self.to_screen(plot.trails), QPen(ink, 1))
        places = self.to_screen(self.centers)
        radii = self.radii()
        # Small centres are drawn last so that large ones do not hide them, and chosen ones last of all.
        for number in sorted(range(len(places)), key=lambda number: (number in self.selected, -radii[number])):
            if np.isnan(places[number]).any():
                continue
            at = QPointF(*places[number])
            radius = radii[number]
            is_chosen = number in self.selected
            painter.setOpacity(0.3 if self.selected and not is_chosen else 1)
            if is_chosen or len(places) <= _MOST_OUTLINED:
                painter.setPen(QPen(self.colour(Role.Highlight), 3) if is_chosen else QPen(self.colour(Role.Base), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(at, radius + 1.5, radius + 1.5)
            painter.setPen(QPen(ink, 1))
            painter.setBrush(QColor(*self.swatches[number].colour[:3]))
            painter.drawEllipse(at, radius, radius)

    def center_at(self, event: QMouseEvent) -> int:
        """The centre under the pointer, or -1."""
        if not len(self.centers):
            return -1
        offsets = self.to_screen(self.centers) - self.to_screen(np.array(self.place_of(event).toTuple()))
        gaps = np.nan_to_num(np.hypot(*offsets.T), nan=np.inf)
        nearest = int(gaps.argmin())
        return nearest if gaps[nearest] <= self.radii()[nearest] + 4 else -1

    def clicked(self, event: QMouseEvent) -> None:
        self.center_clicked.emit(self.center_at(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._held_center = self.center_at(event) if self.movable else -1
        if self._held_center < 0:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held_center < 0:
            super().mouseMoveEvent(event)
        elif self.has_dragged(event):
            self.centers[self._held_center] = self.place_of(event).toTuple()
            self.drawing.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held = self._held_center
        self._held_center = -1
        if held < 0:
            super().mouseReleaseEvent(event)
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if not self.has_dragged(event):
            self.clicked(event)
        elif held >= 0:
            self.center_dragged.emit(held, *self.place_of(event).toTuple())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        elif key in _KEY_PANS:
            across, up = _KEY_PANS[key]
            view = self.box.viewRect()
            self.box.translateBy(x=0.1 * across * view.width(), y=0.1 * up * view.height())
            self._leave_fit()
        elif key in _KEY_ZOOMS:
            self.box.scaleBy((_KEY_ZOOMS[key], _KEY_ZOOMS[key]))
            self._leave_fit()
        elif key == Qt.Key.Key_Home:
            self.fit()
        else:
            event.ignore()

    def note_press(self, event: QMouseEvent) -> None:
        """For a subclass that keeps a press to itself."""
        self._pressed_at = event.position()

    def has_dragged(self, event: QMouseEvent) -> bool:
        return (event.position() - self._pressed_at).manhattanLength() > CLICK_SLACK

    def _extent(self) -> Bounds:
        """A centre that was placed or locked can lie outside the points."""
        assert self.shown is not None
        left, right, bottom, top = self.shown.dots.bounds
        places = np.vstack([[[left, bottom], [right, top]], self.centers])
        return with_margin(np.nanmin(places, axis=0), np.nanmax(places, axis=0))

    def _apply_fit(self) -> None:
        left, right, bottom, top = self._fitted_to
        self.box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)
        self._is_fitted = True

    def _leave_fit(self) -> None:
        self._is_fitted = False

    def _resized(self) -> None:
        if self._is_fitted and self._fitted_to:
            self._apply_fit()
        self._redraw.start()

    def _request_raster(self) -> None:
        density = self.devicePixelRatioF()
        size = round(self.box.width() * density), round(self.box.height() * density)
        if self.shown is None or min(size) <= 0:
            return
        (left, right), (bottom, top) = self.box.viewRange()
        ground = packed(self.colour(Role.Base))
        work = partial(
            draw_raster, self.shown.dots, (left, right, bottom, top), size, ground, density * self.dot_scale()
        )
        self._lane.replace(Task(work, self._show_raster, may_finish=True))

    def _show_raster(self, raster: Raster) -> None:
        self.raster = raster
        self.drawing.update()

    def _paint(self, painter: QPainter) -> None:
        if self.raster is not None:
            left, right, bottom, top = self.raster.bounds
            top_left, bottom_right = self.to_screen(np.array([[left, top], [right, bottom]])).tolist()
            paint_raster(painter, self.raster.pixels, QRectF(QPointF(*top_left), QPointF(*bottom_right)))
        if self.shown is not None:
            self.paint_over_dots(painter, self.shown)
