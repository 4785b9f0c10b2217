"""The open project and its undo history: the window's only state that affects a result."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from kmeans_studio.project.base import Project

P = TypeVar("P", bound=Project)
_GESTURE_SECONDS = 0.7  # wheel ticks and key repeats this close together are one gesture


class _Change(QUndoCommand, Generic[P]):
    def __init__(self, show: Callable[[P], None], before: P, after: P, text: str, merges: bool) -> None:
        super().__init__(text)
        self.before = before
        self.after = after
        self.made = time.monotonic()
        self._show = show
        self._merges = merges

    def id(self) -> int:
        return 1 if self._merges else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, _Change)
        if other.text() != self.text() or other.made - self.made > _GESTURE_SECONDS:
            return False
        self.after = other.after
        self.made = other.made
        return True

    def redo(self) -> None:
        self._show(self.after)

    def undo(self) -> None:
        self._show(self.before)


class Document(QObject, Generic[P]):
    changed = Signal()

    def __init__(self, parent: QObject, project: P) -> None:
        super().__init__(parent)
        self.project = project
        self.history = QUndoStack(self, undoLimit=1000)

    def start(self, project: P) -> None:
        self.history.clear()
        self._show(project)

    def commit(self, project: P, text: str, merges: bool = False) -> None:
        """One undo step. With `merges`, it joins a like change made a moment ago."""
        if project == self.project:
            self.changed.emit()  # a drag may have shown something else on its way back
        else:
            self.history.push(_Change(self._show, self.project, project, text, merges))

    def go_back_to(self, project: P) -> None:
        """Undo or redo as far as the nearest step with this project."""
        commands = map(self.history.command, range(self.history.count()))
        changes = [command for command in commands if isinstance(command, _Change)]
        projects = [change.before for change in changes[:1]] + [change.after for change in changes]
        if found := [index for index, other in enumerate(projects) if other == project]:
            self.history.setIndex(min(found, key=lambda index: abs(index - self.history.index())))
        else:  # it was merged into a longer gesture
            self.commit(project, "Cancel")

    def _show(self, project: P) -> None:
        self.project = project
        self.changed.emit()
