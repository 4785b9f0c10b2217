"""Inertia against iteration, as the engine reported it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.views.chart import Chart, short_number

_MOST_MARKS = 80
_SWAP_COLOUR = "#f08a24"


class InertiaView(Chart):
    iteration_clicked = Signal(int)

    def __init__(self) -> None:
        self.curve, self._marks, self._swaps = pg.PlotCurveItem(), pg.ScatterPlotItem(), pg.ScatterPlotItem()
        self._readout = pg.TextItem(anchor=(1, 0))
        super().__init__("Inertia chart", "inertia_view", "iteration", "inertia")
        self.item.getAxis("bottom").whole = True
        for item in (self.curve, self._marks, self._swaps, self._readout):
            self.item.addItem(item)
        self.values = np.empty(0)
        self._history: list[Any] = []

    def restyle(self) -> None:
        super().restyle()
        self.curve.setPen(pg.mkPen(self.colour(Role.Highlight), width=1.6))
        self._marks.setBrush(self.colour(Role.Highlight))
        self._swaps.setBrush(_SWAP_COLOUR)
        self._readout.setColor(self.colour(Role.Text))

    def extend(self, iterations: Sequence[Any]) -> None:
        """Add iterations of a fit that is running. A new start begins a new curve."""
        for iteration in iterations:
            self._history = [] if iteration.kind == "start" else self._history
            self._history.append(iteration)
        self.show_history(self._history)

    def show_history(self, history: Sequence[Any], upto: int | None = None) -> None:
        """With `upto`, the axes span the whole history but the curve stops at that iteration."""
        self._history, whole = list(history), np.array([iteration.inertia for iteration in history])
        self.values = whole[: None if upto is None else upto + 1]
        steps = np.arange(len(self.values))
        swaps = [at for at in steps if history[at].kind == "swap"]
        marked = steps if len(whole) <= _MOST_MARKS else steps[-1:]
        self.curve.setData(steps, self.values)
        self._marks.setData(marked, self.values[marked], size=5, pen=None)
        self._swaps.setData(swaps, self.values[swaps], size=9, pen=None, symbol="d")
        low, high = (whole.min(), whole.max()) if len(whole) else (0, 1)
        margin, right = 0.1 * (high - low) or 0.05 * abs(high) or 1, max(len(whole) - 1, 1)
        self.box.setRange(xRange=(-0.03 * right, 1.03 * right), yRange=(low - margin, high + margin), padding=0)
        batches = bool(history) and history[0].kind == "minibatch"
        if self._titles["bottom"] != (title := "batch (inertia estimated from it)" if batches else "iteration"):
            self.set_titles(bottom=title)
        text = f"J = {short_number(self.values[-1], 4)}" + "   ◆ swap" * bool(swaps) if len(self.values) else ""
        self._readout.setText(text)
        self._readout.setPos(1.03 * right, high + margin)
        self.setAccessibleDescription(text)

    def mousePressEvent(self, event: Any) -> None:
        if self._history and event.button() == event.button().LeftButton:
            self.iteration_clicked.emit(min(max(round(self.place_of(event).x()), 0), len(self._history) - 1))
