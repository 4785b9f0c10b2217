"""Inertia against iteration, as the engine reported it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.views.chart import SECOND_COLOUR, Chart, Series, short_number
from kmeans_studio.phrases import count_of

_MOST_MARKS = 80


class InertiaView(Chart):
    iteration_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Inertia chart", "inertia_view", "iteration", "inertia")
        self.item.getAxis("bottom").whole = True
        self.values = np.empty(0)
        self._history: list[Any] = []

    def build(self) -> None:
        self._curve, self._marks = Series(self.box, width=1.6), Series(self.box, radius=1.8)
        self._swaps, self._readout = Series(self.box, radius=3.2), pg.TextItem(anchor=(1, 0))
        self.item.addItem(self._readout)

    def restyle(self) -> None:
        super().restyle()
        self._curve.colour = self._marks.colour = self.colour(Role.Highlight)
        self._swaps.colour = SECOND_COLOUR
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
        self._curve.set_points(steps, self.values)
        self._marks.set_points(marked, self.values[marked])
        self._swaps.set_points(swaps, self.values[swaps])
        low, high = (whole.min(), whole.max()) if len(whole) else (0, 1)
        margin, right = max(0.12 * (high - low), 0.004 * high) or 1, max(len(whole) - 1, 1)
        self.box.setRange(xRange=(-0.03 * right, 1.03 * right), yRange=(low - margin, high + margin), padding=0)
        batches = bool(history) and history[0].kind == "minibatch"
        if self._titles["bottom"] != (title := "batch (inertia estimated from it)" if batches else "iteration"):
            self.set_titles(bottom=title)
        text = (
            f"J = {short_number(self.values[-1], 4)}" + f"; {count_of(len(swaps), 'swap')} (orange)" * bool(swaps)
            if len(self.values)
            else ""
        )
        self._readout.setText(text)
        self._readout.setPos(1.03 * right, high + margin)
        self.setAccessibleDescription(text)

    def mousePressEvent(self, event: Any) -> None:
        if self._history and event.button() == event.button().LeftButton:
            self.iteration_clicked.emit(min(max(round(self.place_of(event).x()), 0), len(self._history) - 1))
