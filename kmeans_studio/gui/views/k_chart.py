"""One or two measures against K. A click adopts the K under the pointer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QToolTip

from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.views.chart import SECOND_COLOUR, Chart, Series
from kmeans_studio.phrases import format_size


class KChart(Chart):
    k_clicked = Signal(int)
    shown = Signal()

    def __init__(self, name: str, object_name: str, logarithmic: bool) -> None:
        super().__init__(name, object_name, "K")
        self._logarithmic, self._notes = logarithmic, list[str]()
        self.ks: tuple[int, ...] = ()
        self.item.getAxis("bottom").whole = True
        if logarithmic:
            self.item.getAxis("bottom").setTicks([[(power, str(2**power)) for power in range(9)]])
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._k = 1
        self.show_curves((), ("", ()))

    def build(self) -> None:
        self._right = pg.ViewBox(enableMouse=False, enableMenu=False)
        self.item.scene().addItem(self._right)
        self.item.getAxis("right").linkToView(self._right)
        self.box.sigResized.connect(lambda: self._right.setGeometry(self.box.sceneBoundingRect()))
        self._current = Series(self.box, width=1, dashed=True)
        self._first, self._second = (Series(box, width=1.6, radius=1.8) for box in (self.box, self._right))
        self._ring, self._tag = Series(self.box, radius=6, hollow=True), pg.TextItem("elbow", anchor=(0, 1))
        self.item.addItem(self._tag)

    def restyle(self) -> None:
        super().restyle()
        self._first.colour, self._second.colour = self.colour(Role.Highlight), SECOND_COLOUR
        self._current.colour, self._ring.colour = self.colour(Role.PlaceholderText), self.colour(Role.Text)
        self.item.getAxis("right").setTextPen(SECOND_COLOUR)
        self._tag.setColor(self.colour(Role.Text))

    def _x(self, ks: Any) -> Any:
        return np.log2(ks) if self._logarithmic else np.asarray(ks, float)

    def show_curves(
        self, ks: Sequence[int], first: tuple[str, Sequence[float]], second: tuple[str, Sequence[float]] = ("", ()),
        notes: Sequence[str] = (), elbow: int | None = None,
    ) -> None:  # fmt: skip
        """Each measure is its title and its values; `notes` are the tooltips of the points."""
        self.ks, self._notes, xs = tuple(ks), list(notes), self._x(list(ks))
        span = (xs[0] - 0.4, xs[-1] + 0.4) if len(xs) else (0, 8)
        for curve, box, (_, values) in ((self._first, self.box, first), (self._second, self._right, second)):
            ys = np.array(values, float)
            known = np.isfinite(ys)
            curve.set_points(xs[: len(ys)][known], ys[known])
            low, high = ys[known].min(initial=0), ys[known].max(initial=0) or 1
            box.setRange(xRange=span, yRange=(low - 0.06 * (high - low), high + 0.08 * (high - low)), padding=0)
        self.set_titles(left=first[0])
        self.item.getAxis("right").setLabel(second[0], color=SECOND_COLOUR.name())
        self.item.showAxis("right", bool(second[1]))
        spot = [(xs[ks.index(elbow)], first[1][ks.index(elbow)])] if elbow in ks else []
        self._ring.set_points(*np.reshape(spot, (-1, 2)).T)
        self.mark(self._k)
        self._tag.setVisible(bool(spot))
        if spot:
            self._tag.setText(f" elbow: {elbow}")
            self._tag.setPos(*spot[0])

    def mark(self, k: int) -> None:
        self._k = k
        self._current.set_points(self._x([k, k]), self.box.viewRange()[1])

    def _nearest(self, event: Any) -> int:
        return int(np.abs(self._x(list(self.ks)) - self.place_of(event).x()).argmin())

    def mousePressEvent(self, event: Any) -> None:
        if self.ks and event.button() == Qt.MouseButton.LeftButton:
            self.k_clicked.emit(self.ks[self._nearest(event)])

    def mouseMoveEvent(self, event: Any) -> None:
        if self._notes:
            QToolTip.showText(event.globalPosition().toPoint(), self._notes[self._nearest(event)], self)

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self.shown.emit()

    def show_sweep(self, sweep: Any) -> None:
        notes = [f"K = {k}: inertia {inertia:.5g}" for k, inertia in zip(sweep.ks, sweep.inertias, strict=True)]
        for at, score in enumerate(sweep.silhouettes[1:], 1):
            notes[at] += f", silhouette {score:.2f}"
        self.show_curves(sweep.ks, ("inertia", sweep.inertias), ("silhouette", sweep.silhouettes), notes, sweep.elbow)

    def show_tradeoffs(self, found: Sequence[Any]) -> None:
        notes = [
            f"K = {x.k}: {'about ' * x.estimated}{format_size(x.size)}, quality {x.quality:.0f}, PSNR {x.psnr:.1f} dB"
            for x in found
        ]
        sizes = "kB" + " (estimated)" * found[0].estimated, [x.size / 1000 for x in found]
        self.show_curves([x.k for x in found], sizes, ("error", [100 - x.quality for x in found]), notes)
