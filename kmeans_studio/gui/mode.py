"""From the document to the views, for any kind of source: drafts, finals, selection and replay."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer

from kmeans_studio.gui.chart_export import export_chart
from kmeans_studio.gui.desk import Panels
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.views.chart import Chart
from kmeans_studio.gui.views.k_chart import KChart
from kmeans_studio.gui.workspace import Workspace
from kmeans_studio.pipeline.preview.scenes import ImageScene
from kmeans_studio.pipeline.preview.table.scenes import PointScene

Work = Callable[[], Any]

_REPLAY_MILLISECONDS = 5000  # at most, in all
_REPLAY_STEP = (50, 450)


class Mode(QObject):
    """Subclasses say what the work is, and show what is particular to their scenes."""

    panels: Panels

    def __init__(self, space: Workspace) -> None:
        super().__init__(space)
        self.space, self.desk, self.actions = space, space.desk, space.actions
        self.name = ""
        self.scene: Any = None  # on screen
        self.final: Any = None  # the last final scene, of the state `_final_state`
        self._final_state: Any = None
        self._iteration: int | None = None  # being replayed
        self._charted: dict[KChart, Any] = {}
        self._replay = QTimer(self)
        self._replay.timeout.connect(self._replay_next)

    # What a subclass provides. Work is made on the GUI thread, from snapshots, and run on a lane.

    def final_work(self, state: Any) -> Work:
        raise NotImplementedError

    def draft_work(self, state: Any) -> Work:
        raise NotImplementedError

    def replay_work(self, iteration: int) -> Work:
        raise NotImplementedError

    def chart_work(self, chart: KChart) -> tuple[Any, Work, Callable[[Any], None]]:
        """What the chart depends on, the work, and how to show its value or a part of it."""
        raise NotImplementedError

    def with_k(self, k: int | str) -> Any:
        """The state with this K."""
        raise NotImplementedError

    def show_state(self) -> None:
        """Bring the controls into line with the document."""
        raise NotImplementedError

    def show_scene(self, scene: Any) -> None:
        """The scene is None when there is no result."""
        raise NotImplementedError

    def command(self) -> str:
        raise NotImplementedError

    def reset(self) -> None:
        raise NotImplementedError

    def leave(self) -> None:
        raise NotImplementedError

    def settled(self, fresh: bool) -> None:
        """A final scene is on screen; `fresh` if it is not the same result seen another way."""

    @property
    def state(self) -> Any:
        return self.space.document.state

    @property
    def current(self) -> bool:
        """The final scene is that of the document as it stands."""
        return self.final is not None and self._final_state == self.state

    def facts(self) -> set[str]:
        replayable = self.current and len(self.final.history) > 1
        return {"source", *["result"] * (self.scene is not None), *["replayable"] * replayable}

    def forget(self) -> None:
        """Let nothing of this source reach a view again."""
        self.pause()
        self.final = self._final_state = None
        self._charted.clear()
        for chart in (self.desk.elbow, self.desk.tradeoff):
            chart.show_curves((), ("", ()))
        self.desk.notices.say("")
        self.draw(None)

    def pause(self) -> None:
        self._stop_replay()
        for lane in (self.space.viewing, self.space.measuring, self.space.charting):
            lane.cancel()

    def refresh(self) -> None:
        """Show the final result of the document, as it is being looked at now."""
        self._stop_replay()
        if not self.current:
            self._make_way()
        state = self.state
        self.show_state()
        done = lambda scene: self._show_final(state, scene)  # noqa: E731
        self.space.viewing.replace(Task(self.final_work(state), done, self._fail, self._show_details))
        self.space.changed.emit()

    def drag_k(self, k: int) -> None:
        self._stop_replay()
        self._make_way()
        self.space.viewing.replace(Task(self.draft_work(self.with_k(k)), self.draw, self._fail, may_finish=True))

    def choose_k(self, k: int | str, merges: bool = False) -> None:
        self.space.document.commit(self.with_k(k), "K", merges)

    def choose_auto(self) -> None:
        self.choose_k("auto" if self.actions["auto"].isChecked() else self.space.k.slider.value())

    def cancel(self) -> None:
        """Stop the work in progress or, if there is none, let go of whatever is chosen."""
        if self.space.viewing.busy and not self.current and self.final is not None:
            self.space.document.go_back_to(self._final_state)
        elif self.space.viewing.busy and not self.current:
            self.pause()
            self.draw(None)
            self.space.status.summary.setText("Cancelled. Move the slider to start again.")
        elif self._iteration is not None:
            self.refresh()
        else:
            self.space.measuring.cancel()
            self.space.charting.cancel()
            self.desk.swatches.select(())

    def fit(self) -> None:
        self.desk.picture.fit()
        self.desk.scatter.fit()

    def copy_command(self) -> None:
        self.space.copy_text(self.command(), "the command")

    def export_chart(self, chart: Chart) -> None:
        export_chart(self.space, chart, self.name)

    def select(self, number: int) -> None:
        """Choose a cluster in every view, or let go of it if it is chosen."""
        self.desk.swatches.select(() if number < 0 or self.desk.swatches.selected == (number,) else (number,))

    def draw(self, scene: Any) -> None:
        self.scene, desk = scene, self.desk
        swatches = scene.swatches if scene else ()
        desk.swatches.show_swatches(swatches)
        desk.scatter.show_plot(scene and scene.plot, swatches, desk.swatches.selected)
        if self._iteration is None or scene is None:
            desk.inertia.show_history(scene.history if scene else ())
        else:
            desk.inertia.show_history(self.final.history, len(scene.history) - 1)
        for chart in (desk.elbow, desk.tradeoff):
            chart.mark(max(1, len(swatches)))
        self.show_scene(scene)

    def toggle_replay(self) -> None:
        if self._replay.isActive():
            self.refresh()
        elif self.current:
            count, (quickest, slowest) = len(self.final.history), _REPLAY_STEP
            self.show_iteration(0)
            self._replay.start(min(max(_REPLAY_MILLISECONDS // count, quickest), slowest))
            self.actions["replay"].setChecked(True)
            self.desk.charts.setCurrentIndex(0)

    def show_iteration(self, iteration: int, playing: bool = False) -> None:
        if not self.current or iteration >= len(self.final.history) - (not playing):
            self.refresh()
            return
        if not playing:
            self._stop_replay()
        self._iteration = iteration
        self.desk.swatches.select((), quietly=True)
        self.space.viewing.replace(Task(self.replay_work(iteration), self.draw, self._fail, may_finish=True))
        self.space.changed.emit()

    def describe_preview(self, scene: Any) -> str:
        if self._iteration is None:
            return "preview"
        return f"iteration {len(scene.history) - 1} of {len(self.final.history) - 1} · Esc shows the result"

    def update_chart(self) -> None:
        """A chart against K costs many fits, so it is made only while it is in sight."""
        chart = self.desk.chart
        if not isinstance(chart, KChart) or not self.current:
            return
        key, work, show = self.chart_work(chart)
        if self._charted.get(chart) != key:

            def done(value: Any) -> None:
                self._charted[chart] = key
                show(value)

            self._charted.pop(chart, None)
            chart.show_curves((), ("", ()))
            self.space.charting.replace(Task(work, done, on_details=lambda parts: show(parts[-1])))

    def _make_way(self) -> None:
        """The result is about to change."""
        self.space.measuring.cancel()
        self.space.charting.cancel()
        self.desk.swatches.select((), quietly=True)

    def _show_final(self, state: Any, scene: Any) -> None:
        fresh = not self.current
        self.final, self._final_state = scene, state
        self.draw(scene)
        self.show_state()
        self.settled(fresh)
        if not self.space.charting.busy:
            self.update_chart()
        self.space.changed.emit()

    def _show_details(self, details: list[Any]) -> None:
        for scene in [x for x in details if isinstance(x, ImageScene | PointScene)][-1:]:
            self.draw(scene)
        if iterations := [x for x in details if hasattr(x, "kind")]:
            self.desk.inertia.extend(iterations)

    def _fail(self, error: Exception) -> None:
        self._stop_replay()
        self.final = self._final_state = None
        self.desk.notices.say("")
        self.draw(None)
        history = self.space.document.history
        self.space.report(error, [("Undo", history.undo)] if history.canUndo() else [])
        self.space.keep_message_until_changed()
        self.space.changed.emit()

    def _replay_next(self) -> None:
        assert self._iteration is not None
        stride = 1 + len(self.final.history) * self._replay.interval() // (2 * _REPLAY_MILLISECONDS)
        self.show_iteration(self._iteration + stride, playing=True)

    def _stop_replay(self) -> None:
        if self._iteration is not None:
            self.space.viewing.cancel()
        self._replay.stop()
        self._iteration = None
        self.actions["replay"].setChecked(False)
