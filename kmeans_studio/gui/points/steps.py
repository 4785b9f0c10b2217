"""Running k-means by hand: the buttons with their caption, and the tab of distances."""

from collections.abc import Mapping
from math import ceil

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QWidget

from kmeans_studio.gui.actions import MenuItem, action
from kmeans_studio.gui.points.distances import DistancesView
from kmeans_studio.gui.points.open_table import OpenTable
from kmeans_studio.gui.points.setup import StartBox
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
        self._runner = QTimer(self, interval=_STEP_MILLISECONDS)
        self.toggle = action(
            self,
            "stepping",
            "&Step by step",
            work.toggle_stepping,
            keys="Ctrl+T",
            icon="steps",
            tip="Take each step of k-means yourself",
            checkable=True,
        )
        self.back = action(self, "back", "&Back", lambda: self._step(-1), keys="Ctrl+Left", icon="back", on_screen=True)
        self.next = action(
            self, "next", "&Next step", lambda: self._step(1), keys="Ctrl+Right", icon="next", on_screen=True
        )
        self.run = action(self, "run", "&Play the steps", self._toggle_run, icon="play", checkable=True, short="Play")
        self.restart = action(
            self, "restart", "Another &random start", work.start_again, icon="shuffle", short="New start"
        )

        self._back_button = button(self.back, text=False, raised=True)
        self._next_button = button(self.next, raised=True)
        self.title = Text()
        self.title.setStyleSheet("font-weight: bold")
        self.title.setContentsMargins(GAP, 0, 0, 0)
        self.caption = _Caption()
        stepping = [self._back_button, self._next_button, button(self.run, raised=True)]
        controls = row(*stepping, (self.title, 1), button(self.restart, text=False), button(export, text=False), gap=4)
        fill_column(self, controls, self.caption, gap=GAP - 2)
        self.setContentsMargins(GAP, 0, GAP, 0)

        self._runner.timeout.connect(self._run_on)
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._show_scene)

    @property
    def menu_actions(self) -> list[MenuItem]:
        return [self.toggle, self.back, self.next, self.run, self.restart]

    def _show_state(self) -> None:
        work = self._work
        is_on = work.is_stepping and work.tool != "comparing"
        lesson = work.lesson
        has_ended = lesson is not None and lesson.step.converged and work.depth >= lesson.depth
        if not is_on or has_ended:
            self._runner.stop()
        self.setVisible(is_on)
        self.toggle.setChecked(work.is_stepping)
        self.toggle.setEnabled(work.settings.model is None)
        self.run.setChecked(self._runner.isActive())
        self.run.setEnabled(is_on)
        self.restart.setEnabled(is_on)
        if lesson is not None:
            self.next.setIconText((lesson.step.next_kind or "done").capitalize())
        # At the ends only the buttons are disabled. If the actions were, their keys would reach the slider.
        self.back.setEnabled(work.is_stepping)
        self.next.setEnabled(work.is_stepping)
        self._back_button.setEnabled(work.depth > 0)
        self._next_button.setEnabled(not has_ended)
        self._next_button.setMinimumWidth(self.fontMetrics().horizontalAdvance("Update") + 48)

    def _show_scene(self) -> None:
        lesson = self._work.scene.lesson if self._work.scene else None
        self.title.setText(lesson.title if lesson else "")
        self.caption.setText(lesson.text if lesson else "")
        if lesson is None:
            self._runner.stop()

    def _step(self, by: int) -> None:
        self._runner.stop()
        self.run.setChecked(False)
        self._work.step_to(self._work.depth + by)

    def _toggle_run(self) -> None:
        lesson = self._work.lesson
        if self._runner.isActive():
            self._runner.stop()
        else:
            self._work.step_to(0 if lesson and lesson.step.converged else self._work.depth + 1)
            self._runner.start()
        self.run.setChecked(self._runner.isActive())

    def _run_on(self) -> None:
        if self._work.is_at_rest:
            self._work.step_to(self._work.depth + 1)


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
