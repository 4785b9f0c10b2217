"""Telling the user things, in the bar at the top and in the status line."""

import traceback
from collections.abc import Sequence

from PySide6.QtWidgets import QApplication

from kmeans_studio.errors import StudioError
from kmeans_studio.gui.views.message_bar import Choice, Kind, MessageBar
from kmeans_studio.gui.views.status_line import StatusLine


class Messages:
    def __init__(self, bar: MessageBar, status: StatusLine) -> None:
        self.bar = bar
        self.status = status
        self._is_passing = False

    def say(self, text: str, kind: Kind = "notice", choices: Sequence[Choice] = (), passing: bool = False) -> None:
        """A `passing` message is about the project as it stands, so it goes with the next change."""
        self._is_passing = passing
        self.bar.say(text, kind, choices)

    def report(self, error: BaseException, choices: Sequence[Choice] = (), passing: bool = False) -> None:
        if isinstance(error, StudioError):
            text = str(error)
        elif isinstance(error, MemoryError):
            text = "There is not enough memory for that."
        else:
            text = f"Something unexpected went wrong: {error!r}. Your files are unchanged."
            details = "".join(traceback.format_exception(error))
            choices = [("Copy details", lambda: QApplication.clipboard().setText(details))]
        self.say(text, "error", choices, passing)

    def clear_passing(self) -> None:
        if self._is_passing:
            self.say("")

    def copy_text(self, text: str, what: str) -> None:
        QApplication.clipboard().setText(text)
        self.status.flash(f"Copied {what}.")
