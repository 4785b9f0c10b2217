"""Inertia against iteration, as the engine reported it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.views.chart import SECOND_COLOUR, Chart, Series, short_number
from kmeans_studio.phrases import count_of

if TYPE_CHECKING:
    from kmeans_studio.clustering.lloyd import Iteration

_MOST_MARKS = 80
_AXIS_TITLES = {"minibatch": "batch (inertia estimated from it)", "assign": "step (orange: after Update)"}


class InertiaView(Chart):
    iteration_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Inertia chart", "inertia_view", "iteration", "inertia")
        self.item.getAxis("bottom").whole = True
        self.values = np.empty(0)
        self._history: list[Iteration] = []

    def build(self) -> None:
        self._curve = Series(self.box, width=1.8)
        self._marks = Series(self.box, radius=1.8)
        self._special = Series(self.box, radius=3)  # swaps, or the Updates of a run by hand
        self._readout = pg.TextItem(anchor=(1, 0))
        self.item.addItem(self._readout)

    def restyle(self) -> None:
        super().restyle()
        self._curve.colour = self._marks.colour = self.colour(Role.Highlight)
        self._special.colour = SECOND_COLOUR
        self._readout.setColor(self.colour(Role.Text))
        self._readout.setFont(self.font())

    def extend(self, iterations: Sequence["Iteration"]) -> None:
        """Add iterations of a fit that is running. A new start begins a new curve."""
        for iteration in iterations:
            if iteration.kind == "start":
                self._history = []
            self._history.append(iteration)
        self.show_history(self._history)

    def show_history(self, history: Sequence["Iteration"], upto: int | None = None) -> None:
        """With `upto`, the axes span the whole history but the curve stops at that iteration."""
        self._history = list(history)
        whole = np.array([iteration.inertia for iteration in history])
        self.values = whole if upto is None else whole[: upto + 1]
        steps = np.arange(len(self.values))
        special = [step for step in steps if history[step].kind in ("swap", "update")]
        marked = steps if len(whole) <= _MOST_MARKS else steps[-1:]
        self._curve.set_points(steps, self.values)
        self._marks.set_points(marked, self.values[marked])
        self._special.set_points(special, self.values[special])

        low, high = (whole.min(), whole.max()) if len(whole) else (0, 1)
        margin = max(0.12 * (high - low), 0.004 * high) or 1
        right = max(len(whole) - 1, 1)
        self.box.setRange(xRange=(-0.03 * right, 1.03 * right), yRange=(low - margin, high + 2 * margin), padding=0)
        title = _AXIS_TITLES.get(history[0].kind if history else "", "iteration")
        text = f"J = {short_number(self.values[-1])}" if len(self.values) else ""
        if swaps := sum(history[step].kind == "swap" for step in steps):
            title += f" (orange: {count_of(swaps, 'swap')})"
        if self._titles["bottom"] != title:
            self.set_titles(bottom=title)
        self._readout.setText(text)
        self._readout.setPos(1.03 * right, high + 2 * margin)
        self.setAccessibleDescription(text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._history and event.button() == Qt.MouseButton.LeftButton:
            self.iteration_clicked.emit(min(max(round(self.place_of(event).x()), 0), len(self._history) - 1))
