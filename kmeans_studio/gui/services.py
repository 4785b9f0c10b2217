"""What the window hands to each of its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kmeans_studio.gui.dialogs import Dialogs
from kmeans_studio.gui.lanes import Lanes, Task, Work
from kmeans_studio.gui.messages import Messages
from kmeans_studio.gui.preferences import Preferences

Notices = Sequence[str] | None


@dataclass(frozen=True)
class Services:
    lanes: Lanes
    messages: Messages
    dialogs: Dialogs
    preferences: Preferences

    def export(self, work: Work[Notices] | Callable[[], Notices], done: str) -> None:
        """Exports queue up and are never replaced."""

        def report(notices: Notices) -> None:
            self.messages.status.flash(done)
            if notices:
                self.messages.say(" ".join([done, *notices]))

        self.lanes.exporting.append(Task(work, report))

    def stop_exporting(self) -> None:
        self.lanes.exporting.cancel()
        self.messages.say("The export was stopped. Files that were already written are whole, and stay.")
