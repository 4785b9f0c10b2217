"""The state of the open work, for any kind of source. It holds no widget: the parts of a page read it and edit it.

A change to the project asks for its final scene, which any later change cancels. A drag asks for drafts, which
may finish so that the picture keeps moving.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from PySide6.QtCore import QObject, QTimer, Signal

from kmeans_studio.gui.document import Document, P
from kmeans_studio.gui.lanes import Task, Work
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.views.k_control import KState
from kmeans_studio.gui.views.message_bar import Choice
from kmeans_studio.settings.image import ColourCount

if TYPE_CHECKING:
    from kmeans_studio.clustering.lloyd import Iteration

_REPLAY_MILLISECONDS = 5000  # at most, in all
_QUICKEST_STEP = 50
_SLOWEST_STEP = 450


class Scene(Protocol):
    @property
    def history(self) -> Sequence["Iteration"]: ...


S = TypeVar("S", bound=Scene)


class OpenWork(QObject, Generic[P, S]):
    changed = Signal()  # the project, or the way that it is looked at, or its final scene
    scene_changed = Signal()
    iterated = Signal(object)  # iterations of a fit that is running
    unsettled = Signal()  # the result is about to change, so work on the old one should stop
    settled = Signal(bool)  # a final scene is on show; true if it is not the same result seen another way

    def __init__(self, parent: QObject, services: Services, empty: P) -> None:
        super().__init__(parent)
        self.services = services
        self.document = Document(self, empty)
        self.is_open = False
        self.name = ""
        self.scene: S | None = None  # on show
        self.selected: tuple[int, ...] = ()  # the clusters that are chosen
        self.iteration: int | None = None  # that is being replayed
        self.is_dragging = False
        self._empty = empty
        self._final: tuple[P, S] | None = None  # the last final scene, and the project that it is of
        self._replay = QTimer(self)
        self._replay.timeout.connect(self._replay_next)
        self.document.changed.connect(services.messages.clear_passing)
        self.document.changed.connect(self.refresh)

    # What each kind of work provides.

    def final_work(self) -> Work[S]:
        raise NotImplementedError

    def draft_work(self, project: P) -> Work[S]:
        raise NotImplementedError

    def replay_work(self, final: S, iteration: int) -> Work[S]:
        raise NotImplementedError

    def with_k(self, k: ColourCount) -> P:
        raise NotImplementedError

    def k_state(self) -> KState:
        raise NotImplementedError

    def command(self) -> str:
        raise NotImplementedError

    def reset(self) -> None:
        raise NotImplementedError

    # Reading.

    @property
    def project(self) -> P:
        return self.document.project

    @property
    def final(self) -> S | None:
        """The final scene of the project as it stands, if that has been made."""
        return self._final[1] if self._final and self._final[0] == self.project else None

    @property
    def is_replaying(self) -> bool:
        return self._replay.isActive()

    @property
    def can_replay(self) -> bool:
        return self.final is not None and len(self.final.history) > 1 and not self.project.stepping

    @property
    def is_at_rest(self) -> bool:
        """The final scene is on show, and nothing is about to take its place."""
        lanes = self.services.lanes
        is_busy = lanes.viewing.busy or lanes.opening.busy or self.is_dragging
        return self.final is not None and self.scene is self.final and not is_busy

    @property
    def has_nothing_to_cancel(self) -> bool:
        return self.is_at_rest and not self.selected

    def describe_preview(self) -> str:
        if self.iteration is None or self.scene is None or self.final is None:
            return "preview"
        return f"iteration {len(self.scene.history) - 1} of {len(self.final.history) - 1} · Esc shows the result"

    # Opening and closing.

    def start(self, project: P, name: str) -> None:
        self.is_open = True
        self.name = name
        self.forget()
        self.document.start(project)

    def close(self) -> None:
        self.is_open = False
        self.forget()
        self.document.start(self._empty)

    def forget(self) -> None:
        """Let nothing that was made so far reach a view again."""
        self.pause()
        self._final = None
        self.selected = ()
        self.show(None)

    def pause(self) -> None:
        self._stop_replay()
        self.services.lanes.viewing.cancel()
        self.unsettled.emit()

    # Changing.

    def refresh(self) -> None:
        """Show the final scene of the project, as it is being looked at now."""
        if not self.is_open:
            return
        self._stop_replay()
        self.is_dragging = False
        if self.final is None:
            self._make_way()
        project = self.project

        def show_final(scene: S) -> None:
            is_fresh = self.final is None
            self._final = project, scene
            self.show(scene)
            self.changed.emit()
            self.settled.emit(is_fresh)

        self.services.lanes.viewing.replace(Task(self.final_work(), show_final, self._fail, self._show_details))
        self.changed.emit()

    def drag_k(self, k: int) -> None:
        self._stop_replay()
        self._make_way()
        self.is_dragging = True
        self._preview(self.draft_work(self.with_k(k)))

    def choose_k(self, k: ColourCount, merges: bool = False) -> None:
        self.document.commit(self.with_k(k), "K", merges)

    def select(self, numbers: tuple[int, ...]) -> None:
        if numbers != self.selected:
            self.selected = numbers
            self.refresh()

    def toggle_selected(self, number: int) -> None:
        """Choose a cluster in every view, or let go of it if it is chosen. -1 is none."""
        self.select(() if number < 0 or self.selected == (number,) else (number,))

    def cancel(self) -> None:
        """Stop the work in progress or, if there is none, let go of whatever is chosen."""
        lanes = self.services.lanes
        if lanes.viewing.busy and self.final is None:
            if self._final is not None:
                self.document.go_back_to(self._final[0])
            else:
                self.forget()
                self.services.messages.say("Cancelled. Move the slider to start again.", passing=True)
        elif self.iteration is not None:
            self.refresh()
        else:
            self.unsettled.emit()
            self.select(())

    def show(self, scene: S | None) -> None:
        self.scene = scene
        self.scene_changed.emit()

    # Replaying.

    def toggle_replay(self) -> None:
        if self.is_replaying or self.final is None:
            self.refresh()
            return
        interval = _REPLAY_MILLISECONDS // len(self.final.history)
        self._replay.start(min(max(interval, _QUICKEST_STEP), _SLOWEST_STEP))
        self._show_replayed(self.final, 0)

    def show_iteration(self, iteration: int) -> None:
        self._stop_replay()
        if self.final is None or iteration >= len(self.final.history) - 1:
            self.refresh()
        else:
            self._show_replayed(self.final, iteration)

    def _replay_next(self) -> None:
        assert self.iteration is not None and self.final is not None
        count = len(self.final.history)
        following = self.iteration + 1 + count * self._replay.interval() // (2 * _REPLAY_MILLISECONDS)
        if following < count:
            self._show_replayed(self.final, following)
        else:
            self.refresh()

    def _show_replayed(self, final: S, iteration: int) -> None:
        self.iteration = iteration
        self.selected = ()
        self._preview(self.replay_work(final, iteration))
        self.changed.emit()

    def _stop_replay(self) -> None:
        if self.iteration is not None:
            self.services.lanes.viewing.cancel()
        self._replay.stop()
        self.iteration = None

    def _preview(self, work: Work[S]) -> None:
        self.services.lanes.viewing.replace(Task(work, self.show, self._fail, may_finish=True))

    def _make_way(self) -> None:
        self.selected = ()
        self.unsettled.emit()

    def _show_details(self, details: list[object]) -> None:
        """A final job sends a draft ahead, and the iterations of its fit."""
        scenes = [detail for detail in details if hasattr(detail, "history")]
        if scenes:
            self.show(cast(S, scenes[-1]))
        if iterations := [detail for detail in details if hasattr(detail, "inertia")]:
            self.iterated.emit(iterations)

    def _fail(self, error: Exception) -> None:
        self.forget()
        history = self.document.history
        undo: list[Choice] = [("Undo", history.undo)] if history.canUndo() else []
        self.services.messages.report(error, [*undo, *self.remedies(error)], passing=True)
        self.changed.emit()

    def remedies(self, error: Exception) -> list[Choice]:
        """What to offer beside Undo when the work cannot be done."""
        return []
