"""One or two measures against K. A click adopts the K under the pointer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QToolTip

from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.views.chart import SECOND_COLOUR, Chart, Series
from kmeans_studio.phrases import format_size

if TYPE_CHECKING:
    from kmeans_studio.clustering.choosing import Sweep
    from kmeans_studio.pipeline.image.tradeoffs import Tradeoff


class _Measure(NamedTuple):
    title: str = ""
    values: Sequence[float] = ()


class KChart(Chart):
    k_clicked = Signal(int)

    def __init__(self, name: str, object_name: str, logarithmic: bool) -> None:
        super().__init__(name, object_name, "K")
        self.ks: tuple[int, ...] = ()
        self._logarithmic = logarithmic
        self._notes: Sequence[str] = ()  # the tooltip of each K
        self._k = 1
        self.item.getAxis("bottom").whole = True
        if logarithmic:
            self.item.getAxis("bottom").setTicks([[(power, str(2**power)) for power in range(9)]])
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clear_curves()

    def build(self) -> None:
        self._right = pg.ViewBox(enableMouse=False, enableMenu=False)
        self.item.scene().addItem(self._right)
        self.item.getAxis("right").linkToView(self._right)
        self.box.sigResized.connect(lambda: self._right.setGeometry(self.box.sceneBoundingRect()))
        self._current = Series(self.box, width=1, dashed=True)
        self._first = Series(self.box, width=1.8, radius=1.8)
        self._second = Series(self._right, width=1.8, radius=1.8)
        self._ring = Series(self.box, radius=6, hollow=True)
        self._tag = pg.TextItem(anchor=(0, 1))
        self.item.addItem(self._tag)

    def restyle(self) -> None:
        super().restyle()
        self._first.colour = self.colour(Role.Highlight)
        self._second.colour = SECOND_COLOUR
        self._current.colour = self.colour(Role.PlaceholderText)
        self._ring.colour = self.colour(Role.Text)
        self.item.getAxis("right").setTextPen(SECOND_COLOUR)
        self._tag.setColor(self.colour(Role.Text))
        self._tag.setFont(self.font())

    def clear_curves(self) -> None:
        self._show((), _Measure(), _Measure(), ())

    def show_sweep(self, sweep: "Sweep") -> None:
        notes = [f"K = {k}: inertia {inertia:.5g}" for k, inertia in zip(sweep.ks, sweep.inertias, strict=True)]
        for place, score in enumerate(sweep.silhouettes[1:], 1):
            notes[place] += f", silhouette {score:.2f}"
        self._show(sweep.ks, _Measure("inertia", sweep.inertias), _Measure("silhouette", sweep.silhouettes), notes)
        if sweep.elbow in sweep.ks:
            x = self._places([sweep.elbow])[0]
            y = sweep.inertias[sweep.ks.index(sweep.elbow)]
            self._ring.set_points([x], [y])
            self._tag.setText(f" Auto: {sweep.elbow}")
            self._tag.setPos(x, y)

    def show_tradeoffs(self, found: Sequence["Tradeoff"]) -> None:
        about = "about " if found[0].estimated else ""
        notes = [
            f"K = {each.k}: {about}{format_size(each.size)}, quality {each.quality:.0f}, PSNR {each.psnr:.1f} dB"
            for each in found
        ]
        sizes = _Measure("kB (estimated)" if about else "kB", [each.size / 1000 for each in found])
        qualities = _Measure("quality", [each.quality for each in found])
        self._show([each.k for each in found], sizes, qualities, notes)

    def mark(self, k: int) -> None:
        self._k = k
        self._current.set_points(self._places([k, k]), self.box.viewRange()[1])

    def _places(self, ks: Sequence[int]) -> np.ndarray:
        return np.log2(ks) if self._logarithmic else np.asarray(ks, float)

    def _show(self, ks: Sequence[int], first: _Measure, second: _Measure, notes: Sequence[str]) -> None:
        self.ks = tuple(ks)
        self._notes = notes
        xs = self._places(self.ks)
        span = (xs[0] - 0.4, xs[-1] + 0.4) if len(xs) else (0, 8)
        for curve, measure in ((self._first, first), (self._second, second)):
            ys = np.array(measure.values, float)
            known = np.isfinite(ys)
            curve.set_points(xs[: len(ys)][known], ys[known])
            low = ys[known].min(initial=0)
            high = ys[known].max(initial=0) or 1
            curve.box.setRange(xRange=span, yRange=(low - 0.06 * (high - low), high + 0.08 * (high - low)), padding=0)
        self.set_titles(left=first.title)
        self.item.getAxis("right").setLabel(second.title, color=SECOND_COLOUR.name())
        self.item.showAxis("right", bool(second.values))
        self._ring.set_points([], [])
        self._tag.setText("")
        self.mark(self._k)

    def _nearest(self, event: QMouseEvent) -> int:
        return int(np.abs(self._places(self.ks) - self.place_of(event).x()).argmin())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.ks and event.button() == Qt.MouseButton.LeftButton:
            self.k_clicked.emit(self.ks[self._nearest(event)])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._notes:
            QToolTip.showText(event.globalPosition().toPoint(), self._notes[self._nearest(event)], self)
