"""What the parts of the window share: the document, the lanes, the actions, the views and the messages."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QMainWindow

from kmeans_studio.errors import StudioError
from kmeans_studio.gui.actions import Actions
from kmeans_studio.gui.desk import Desk
from kmeans_studio.gui.document import Document
from kmeans_studio.gui.lanes import Lane, Task
from kmeans_studio.gui.preferences import Preferences
from kmeans_studio.gui.views.k_control import KControl
from kmeans_studio.gui.views.message_bar import Choice
from kmeans_studio.gui.views.status_line import StatusLine
from kmeans_studio.jobs import Job
from kmeans_studio.native.warmup import compiled


def when_compiled(parts: Sequence[str], work: Callable[[], Any]) -> Callable[[], Job[Any]]:
    """Work for a task that first waits, and says so, for the kernels that it needs."""

    def job() -> Job[Any]:
        yield from compiled(parts)
        value = work()
        return (yield from value) if inspect.isgenerator(value) else value

    return job


class Workspace(QObject):
    changed = Signal()  # something that the actions' enabling depends on

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.window, self.preferences = window, Preferences()
        self.document, self.actions = Document(self), Actions(window)
        self.lanes = [Lane(self) for _ in range(8)]
        self.opening, self.viewing, self.exporting, self.measuring, self.charting = self.lanes[:5]
        self.rastering, self.thumbnailing, self.preparing = self.lanes[5:]
        self.desk, self.k = Desk(self.actions, self.rastering), KControl(self.actions["auto"])
        self.status = StatusLine(self.lanes[:5], self.actions["cancel"])
        for lane in self.lanes:
            lane.failed.connect(self.report)
        self._passing_message: str | None = None
        self.document.changed.connect(self._clear_passing_message)

    def say(self, text: str, kind: str = "notice", choices: Sequence[Choice] = ()) -> None:
        self.desk.message.say(text, kind, choices)

    def report(self, error: BaseException, choices: Sequence[Choice] = ()) -> None:
        if isinstance(error, StudioError):
            self.say(str(error), "error", choices)
        elif isinstance(error, MemoryError):
            self.say("There is not enough memory for that.", "error", choices)
        else:
            details = "".join(traceback.format_exception(error))
            copy = ("Copy details", lambda: QApplication.clipboard().setText(details))
            self.say(f"Something unexpected went wrong: {error!r}. Your files are unchanged.", "error", [copy])

    def keep_message_until_changed(self) -> None:
        """What was just said is about the document as it stands, so it goes with the next change."""
        self._passing_message = self.desk.message.text

    def _clear_passing_message(self) -> None:
        if self.desk.message.text == self._passing_message:
            self.say("")

    def export(self, work: Callable[[], Any], done: str) -> None:
        """Exports queue up and are never replaced. `work` may give notices."""

        def report(notices: Sequence[str] | None) -> None:
            self.status.flash(done)
            if notices:
                self.say(" ".join([done, *notices]))

        self.exporting.append(Task(work, report))

    def stop_exporting(self) -> None:
        self.exporting.cancel()
        self.say("The export was stopped. Files that were already written are whole, and stay.")

    def copy_text(self, text: str, what: str) -> None:
        QApplication.clipboard().setText(text)
        self.status.flash(f"Copied {what}.")
