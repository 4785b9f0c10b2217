"""The actions that step through a run of k-means, and the timer that plays it, for any kind of work."""

from functools import partial
from typing import Protocol

from PySide6.QtCore import QObject, QTimer

from kmeans_studio.gui.actions import MenuItem, action


class Steppable(Protocol):
    @property
    def is_stepping(self) -> bool: ...

    @property
    def depth(self) -> int:
        """How many steps have been asked for."""

    @property
    def has_ended(self) -> bool:
        """The last step is on show."""

    @property
    def is_at_rest(self) -> bool: ...

    def toggle_stepping(self) -> None: ...

    def step_to(self, depth: int) -> None:
        """Before the start and past the end, nothing changes."""

    def start_again(self) -> None: ...


class Stepper(QObject):
    def __init__(self, parent: QObject, work: Steppable, milliseconds: int) -> None:
        super().__init__(parent)
        self._work = work
        self._runner = QTimer(self, interval=milliseconds)
        self._runner.timeout.connect(self._run_on)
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
        back = partial(self._step, -1)
        onward = partial(self._step, 1)
        self.back = action(self, "back", "&Back", back, keys="Ctrl+Left", icon="back", on_screen=True)
        self.next = action(self, "next", "&Next step", onward, keys="Ctrl+Right", icon="next", on_screen=True)
        self.run = action(self, "run", "&Play the steps", self._toggle_run, icon="play", checkable=True, short="Play")
        self.restart = action(self, "restart", "Another &random start", work.start_again, icon="shuffle")

    @property
    def menu_actions(self) -> list[MenuItem]:
        return [self.toggle, self.back, self.next, self.run, self.restart]

    def show_state(self) -> None:
        is_stepping = self._work.is_stepping
        if not is_stepping or self._work.has_ended:
            self.stop()
        self.toggle.setChecked(is_stepping)
        # Back and Next stay enabled at the ends, or their keys would reach the slider.
        for each in (self.back, self.next, self.run, self.restart):
            each.setEnabled(is_stepping)

    def stop(self) -> None:
        self._runner.stop()
        self.run.setChecked(False)

    def _step(self, by: int) -> None:
        self.stop()
        self._work.step_to(self._work.depth + by)

    def _toggle_run(self) -> None:
        if self._runner.isActive():
            self.stop()
            return
        self._work.step_to(0 if self._work.has_ended else self._work.depth + 1)
        self._runner.start()
        self.run.setChecked(True)

    def _run_on(self) -> None:
        if self._work.is_at_rest:
            self._work.step_to(self._work.depth + 1)
