"""The settings of the open work, and their undo history: the window's only state that affects a result."""

import time
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

_GESTURE_SECONDS = 0.7  # wheel ticks and key repeats this close together are one gesture


class _Change(QUndoCommand):
    def __init__(self, document: "Document", after: Any, text: str, merges: bool) -> None:
        super().__init__(text)
        self.document, self.before, self.after = document, document.state, after
        self.merges, self.made = merges, time.monotonic()

    def id(self) -> int:
        return 1 if self.merges else -1

    def mergeWith(self, other: Any) -> bool:
        if other.text() != self.text() or other.made - self.made > _GESTURE_SECONDS:
            return False
        self.after, self.made = other.after, other.made
        return True

    def redo(self) -> None:
        self.document.show(self.after)

    def undo(self) -> None:
        self.document.show(self.before)


class Document(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state: Any = None  # frozen
        self.history = QUndoStack(self, undoLimit=1000)

    def start(self, state: Any) -> None:
        self.history.clear()
        self.show(state)

    def commit(self, state: Any, text: str, merges: bool = False) -> None:
        """One undo step. With `merges`, it joins a like change made a moment ago."""
        if state == self.state:
            self.changed.emit()  # a drag may have shown something else on its way back
        else:
            self.history.push(_Change(self, state, text, merges))

    def go_back_to(self, state: Any) -> None:
        """Undo or redo as far as the nearest step with this state."""
        changes: list[Any] = [self.history.command(index) for index in range(self.history.count())]
        states = [change.before for change in changes[:1]] + [change.after for change in changes]
        if found := [index for index, other in enumerate(states) if other == state]:
            self.history.setIndex(min(found, key=lambda index: abs(index - self.history.index())))
        else:  # it was merged into a longer gesture
            self.commit(state, "Cancel")

    def show(self, state: Any) -> None:
        self.state = state
        self.changed.emit()
