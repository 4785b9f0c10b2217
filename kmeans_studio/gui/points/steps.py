"""Running k-means by hand: the buttons with their caption, and the tab of distances."""

from collections.abc import Mapping
from math import ceil

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QWidget

from kmeans_studio.gui.points.distances import DistancesView
from kmeans_studio.gui.points.open_table import OpenTable
from kmeans_studio.gui.points.setup import StartBox
from kmeans_studio.gui.stepper import Stepper
from kmeans_studio.gui.widgets import GAP, Text, button, choice, fill_column, row, set_quietly

_STEP_MILLISECONDS = 900
_LONGEST_CAPTION = (
    "1,000 points changed cluster. J fell from 10,000 to 10,000. "
    "The triangle inequality skipped 1,000 of 5,000 distances."
)
_METHODS: Mapping[str, Mapping[str, object]] = {
    "Lloyd": {"method": "auto", "algorithm": "auto"},
    "Elkan": {"method": "auto", "algorithm": "elkan"},
    "Minibatch": {"method": "minibatch", "algorithm": "auto"},
}


class _Caption(QLabel):
    """It keeps room for the longest caption, so that the plot does not jump from one step to the next."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, minimumWidth=1)
        self.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            metrics = self.fontMetrics()
            lines = ceil(metrics.horizontalAdvance(_LONGEST_CAPTION) / max(self.width(), 200))
            self.setFixedHeight(lines * metrics.lineSpacing() + 2)
        return super().event(event)


class StepStrip(QWidget):
    def __init__(self, work: OpenTable, export: QAction) -> None:
        super().__init__(visible=False)
        self._work = work
        self.stepper = stepper = Stepper(self, work, _STEP_MILLISECONDS)
        self._back_button = button(stepper.back, text=False, raised=True)
        self._next_button = button(stepper.next, raised=True)
        self.title = Text()
        self.title.setStyleSheet("font-weight: bold")
        self.title.setContentsMargins(GAP, 0, 0, 0)
        self.caption = _Caption()
        stepping = [self._back_button, self._next_button, button(stepper.run, raised=True)]
        others = [button(stepper.restart, text=False), button(export, text=False)]
        fill_column(self, row(*stepping, (self.title, 1), *others, gap=4), self.caption, gap=GAP - 2)
        self.setContentsMargins(GAP, 0, GAP, 0)
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._show_scene)

    def _show_state(self) -> None:
        work = self._work
        self.setVisible(work.is_stepping and work.tool != "comparing")
        self.stepper.show_state()
        self.stepper.toggle.setEnabled(work.settings.model is None)
        if work.lesson is not None:
            self.stepper.next.setIconText((work.lesson.step.next_kind or "done").capitalize())
        self._back_button.setEnabled(work.depth > 0)
        self._next_button.setEnabled(not work.has_ended)
        self._next_button.setMinimumWidth(self.fontMetrics().horizontalAdvance("Update") + 48)

    def _show_scene(self) -> None:
        lesson = self._work.scene.lesson if self._work.scene else None
        self.title.setText(lesson.title if lesson else "")
        self.caption.setText(lesson.text if lesson else "")
        if lesson is None or self._work.tool == "comparing":
            self.stepper.stop()


class StepsTab(QWidget):
    def __init__(self, work: OpenTable) -> None:
        super().__init__()
        self._work = work
        self.start = StartBox(work)
        tip = "Lloyd measures every distance, Elkan skips those that cannot matter, and minibatch takes a few points."
        self.method = choice("Method", tip, {name: name for name in _METHODS})
        self.method.activated.connect(lambda: work.set_fields("Method", _METHODS[self.method.currentData()]))
        self.distances = DistancesView()
        choices = row((self.start, 3), (self.method, 2))
        choices.setContentsMargins(GAP, GAP, GAP, 0)
        fill_column(self, choices, (self.distances, 1))
        work.changed.connect(self._show_state)
        work.scene_changed.connect(lambda: self.distances.show_scene(work.scene))

    def _show_state(self) -> None:
        settings = self._work.settings
        plain = "Elkan" if settings.algorithm == "elkan" else "Lloyd"
        set_quietly(self.method, "Minibatch" if settings.method == "minibatch" else plain)
