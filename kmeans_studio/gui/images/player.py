"""Playing an animation and stepping through its frames."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSlider, QWidget

from kmeans_studio.gui.actions import Actions
from kmeans_studio.gui.theme import icon
from kmeans_studio.gui.widgets import GAP, button, named, set_quietly

_SHORTEST, _INSTEAD = 11, 100  # milliseconds; browsers slow down frames that are shorter


class Player(QWidget):
    moved = Signal()

    def __init__(self, actions: Actions, ready: Callable[[], bool]) -> None:
        """It plays on only while `ready`, so that it never gets in the way of a fit."""
        super().__init__(visible=False)
        self.slider = named(QSlider(Qt.Orientation.Horizontal, pageStep=1), "Frame")
        self._label, self._play, self._ready = QLabel(), actions["play"], ready
        self._durations: Sequence[float] = ()
        self._icons = {True: icon("pause"), False: icon("play")}
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        layout = QHBoxLayout(self, spacing=GAP)
        layout.setContentsMargins(0, 2, 0, 0)
        for widget in (button(self._play, text=False), self.slider, self._label, button(actions["keep_frame"])):
            layout.addWidget(widget, int(widget is self.slider))
        self._timer.timeout.connect(self._tick)
        self._play.toggled.connect(self._show)
        self.slider.valueChanged.connect(self._show)
        self.slider.valueChanged.connect(self.moved)
        self.slider.actionTriggered.connect(lambda: self._play.setChecked(False))
        actions.bind(previous_frame=lambda: self._step(-1), next_frame=lambda: self._step(1))

    @property
    def frame(self) -> int:
        return self.slider.value()

    def load(self, durations: Sequence[float]) -> None:
        self._durations = durations
        set_quietly(self.slider, 0)
        self.slider.setMaximum(max(0, len(durations) - 1))
        self.setVisible(bool(durations))
        self._play.setChecked(bool(durations))
        self._show()

    def _step(self, by: int) -> None:
        self._play.setChecked(False)
        self.slider.setValue((self.frame + by) % len(self._durations))

    def _tick(self) -> None:
        if self._ready():
            self.slider.setValue((self.frame + 1) % len(self._durations))
        else:
            self._timer.start(10)

    def _show(self) -> None:
        playing, count = self._play.isChecked() and bool(self._durations), len(self._durations)
        self._play.setIcon(self._icons[playing])
        self._label.setText(f"Frame {self.frame + 1:\u2007>{len(str(count))}} of {count}")
        if playing:
            duration = self._durations[self.frame]
            self._timer.start(round(min(duration, 60_000)) if duration >= _SHORTEST else _INSTEAD)
        else:
            self._timer.stop()
