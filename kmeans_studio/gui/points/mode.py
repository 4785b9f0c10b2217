"""The window with a table open."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel, QWidget

from kmeans_studio.gui import dialogs
from kmeans_studio.gui.desk import Panels
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.mode import Mode, Work
from kmeans_studio.gui.opener import Opener
from kmeans_studio.gui.points.reading_menu import ReadingMenu
from kmeans_studio.gui.points.restarts import PLOT, Restarts
from kmeans_studio.gui.points.settings_panel import SettingsPanel
from kmeans_studio.gui.points.tables import Tables
from kmeans_studio.gui.theme import Role, packed
from kmeans_studio.gui.views.chart import short_number
from kmeans_studio.gui.views.k_chart import KChart
from kmeans_studio.gui.widgets import STRETCH, Text, button, choice, column, menu_button, row, set_quietly
from kmeans_studio.gui.workspace import Workspace, when_compiled
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native import warmup
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.commands import cluster_command
from kmeans_studio.pipeline.preview.table.scenes import PointLook, PointScene
from kmeans_studio.settings.limits import MAX_COLOURS
from kmeans_studio.settings.table import PointSettings

_PARTS = (*warmup.FOR_POINTS, *warmup.FOR_DRAWING)
_STEP_MILLISECONDS = 700
_TABLE_KINDS = {"CSV": [".csv"], "Tab-separated": [".tsv"], "Excel workbook": [".xlsx"]}


class PointMode(Mode):
    def __init__(self, space: Workspace, opener: Opener) -> None:
        super().__init__(space)
        self.preview: Any = None
        self._depth = 0  # how many steps have been taken by hand
        self._stepped: Any = None  # the state that they were taken from
        self._compared: Any = None
        self._start = "positions"  # of the comparison
        self._runner = QTimer(self, interval=_STEP_MILLISECONDS)
        self.form, self.tables, self.restarts, self.hint = (SettingsPanel(), Tables(), Restarts(), Text(quiet=True))
        self.axes = [
            choice(name, f"The column that the plot shows {way}.", {})
            for name, way in (("Across", "across"), ("Up", "upwards"))
        ]
        self._axes_shown: tuple[str, ...] = ()

        actions = self.actions
        self._axis_row = row(QLabel("Plot"), self.axes[1], QLabel("against"), self.axes[0])
        self._step_row = row(
            *(button(actions[name], raised=True) for name in ("back", "assign", "update", "run")), gap=2
        )
        self.reading = ReadingMenu(space.window, lambda **options: opener.read_again(self.preview.table, **options))
        self._read_as = menu_button("Read as", self.reading, "Say how the text is to be read, if it looks wrong.")
        bar = row(
            self._axis_row,
            STRETCH,
            self._read_as,
            button(actions["fit"]),
            button(actions["compare"], raised=True),
            gap=1,
        )
        home = column()
        tools = row(button(actions["stepping"], raised=True), self._step_row, (self.hint, 1))
        self.panels = Panels(column(bar, (home, 1), self.restarts, gap=2), tools, self.tables, self.form, home)

        actions.bind(
            stepping=self._toggle_stepping, back=partial(self._step, -1), assign=partial(self._step, 1),
            update=partial(self._step, 1), run=self._toggle_run, compare=self._compare,
            export_table=partial(self._export, "labelled"), export_centres=partial(self._export, "centres"),
        )  # fmt: skip
        self.form.changed.connect(self._set_fields)
        self.desk.scatter.center_dragged.connect(self._drag_centre)
        self.tables.centres.grid.typed.connect(self._type_centre)
        self.restarts.chosen.connect(partial(self._place, stepping=False))
        self._runner.timeout.connect(self._run_on)
        for box in self.axes:
            box.setMinimumContentsLength(14)
            box.activated.connect(partial(self._choose_axis, box))

    @property
    def stepping(self) -> bool:
        return self.actions["stepping"].isChecked()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.preview.table.default_columns if self.state.columns is None else self.state.columns

    def open(self, preview: Any, settings: PointSettings | None) -> None:
        self.preview, self.name, self._axes_shown = preview, preview.table.name, ("",)
        settings = settings or PointSettings()
        self.form.load(preview.table.columns)
        self._read_as.setVisible(preview.table.is_text)
        self.reading.show_options(preview.table)
        self.actions["stepping"].setChecked(not isinstance(settings.init, str))
        self.space.document.start(settings)
        self.space.k.slider.setFocus()

    def leave(self) -> None:
        self.preview = self._stepped = self._compared = None
        for name in ("stepping", "run", "compare"):
            self.actions[name].setChecked(False)
        self._runner.stop()
        self.restarts.hide()
        self.restarts.show_restarts(())
        self.forget()

    def reset(self) -> None:
        self.space.document.commit(PointSettings(), "Reset")

    def with_k(self, k: int | str) -> PointSettings:
        init = self.state.init
        return replace(self.state, k=k, init=init if isinstance(init, str) or len(init) == k else PointSettings.init)

    def facts(self) -> set[str]:
        step = self.scene.step if self.scene is not None and self.stepping and self.current else None
        known = {
            "points": True, "free_k": True, "file": self.preview.table.path is not None,
            "labels": not self.stepping or (self.current and self.final.clustering is not None),
            "can_go_back": step and self._depth > 0, "can_play": self._can_step() or self._runner.isActive(),
            "can_assign": step and self._depth % 2 == 0, "can_update": step and self._depth % 2 and not step.converged,
        }  # fmt: skip
        return super().facts() - {"replayable" if self.stepping else ""} | {x for x, holds in known.items() if holds}

    def _can_step(self) -> bool:
        return self.stepping and self.current and self.final.step is not None and not self.final.step.converged

    def command(self) -> str:
        return cluster_command(self.state, self.preview.table)

    def _look(self) -> PointLook:
        across, up = (box.currentData() for box in self.axes)
        return PointLook((across, up) if across and up else None, self.desk.swatches.selected)

    def final_work(self, state: PointSettings) -> Work:
        if self.stepping:
            self._depth, self._stepped = self._depth if state == self._stepped else 0, state
            return when_compiled(_PARTS, partial(self.preview.stepped, state, self._depth, self._look()))
        return when_compiled(_PARTS, partial(self.preview.final, state, self._look()))

    def draft_work(self, state: PointSettings) -> Work:
        work = partial(self.preview.stepped, state, 0) if self.stepping else partial(self.preview.draft, state)
        return when_compiled(_PARTS, partial(work, self._look()))

    def replay_work(self, iteration: int) -> Work:
        return partial(self.preview.replayed, self.final, iteration, self._look())

    def show_iteration(self, iteration: int, playing: bool = False) -> None:
        if self.stepping:
            self._step(2 * iteration + 1 - self._depth)
        else:
            super().show_iteration(iteration, playing)

    def chart_work(self, chart: KChart) -> tuple[Any, Work, Any]:
        points = self.final.points
        return points, partial(self.preview.sweep, points), chart.show_sweep

    def show_state(self) -> None:
        state, desk = self.state, self.desk
        rows = len(self.final.points.values) if self.current else self.preview.table.rows
        self.space.k.set_scale("Clusters", min(MAX_COLOURS, rows))
        if state.k != "auto" or self.current:
            self.space.k.show_k(len(self.final.centers) if state.k == "auto" else state.k)
        self.actions["auto"].setChecked(state.k == "auto")
        self.form.show_state(state, self.columns)
        self._step_row.setVisible(self.stepping)
        desk.offer_charts(elbow=True, tradeoff=False)
        desk.scatter.movable, desk.swatches.movable = self.stepping, False
        if self._axes_shown != self.columns:
            self._list_axes()

    def show_scene(self, scene: PointScene | None) -> None:
        self.tables.show_scene(scene)
        self.hint.setText(_hint(scene.step) if scene is not None and scene.step else "")
        if scene is None:
            self.space.status.summary.setText("")
            return
        skipped, fit = scene.points.rows_skipped, scene.clustering and scene.clustering.fit
        parts = [count_of(len(scene.centers), "cluster"), count_of(len(scene.points.values), "point")]
        parts += [f"{count_of(skipped, 'row')} skipped"] * bool(skipped)
        when = " at the last Assign" if scene.step and not scene.step.assigned else ""
        parts += [f"inertia {short_number(scene.history[-1].inertia)}{when}"] if scene.history else []
        if fit and not scene.step:
            parts.append(f"{count_of(fit.n_iter, 'iteration')}: {fit.stopped}")
            parts += [f"{fit.skipped:.0%} of distances skipped"] * (
                self.state.algorithm == "elkan" and fit.batches is None
            )
        elif not scene.step:
            parts.append(self.describe_preview(scene))
        self.space.status.summary.setText(" · ".join(parts))

    def settled(self, fresh: bool) -> None:
        if step := self.final.step:
            self._depth = len(step.inertias) + len(step.trail)
            if step.converged:
                self._stop_run()
        if fresh:
            points = self.final.points
            notices = self.final.clustering.notices if self.final.clustering else points.notices
            self.desk.notices.say(" ".join(notices))
        if self.actions["compare"].isChecked():
            self._compare()

    def _set_fields(self, text: str, fields: dict[str, Any], merges: bool) -> None:
        if fields.get("init") == "given":
            self._place(self.scene.centers) if self.scene is not None and len(self.scene.centers) else self.show_state()
            return
        if "columns" in fields and not isinstance(self.state.init, str):
            fields = fields | {"init": PointSettings.init}
        self.space.document.commit(replace(self.state, **fields), text, merges)

    def _list_axes(self) -> None:
        self._axes_shown = names = self.columns
        for box, own in zip(self.axes, ("first", "second"), strict=True):
            box.clear()
            if len(names) > 2:
                box.addItem(f"{own} principal axis", "")
            for name in names:
                box.addItem(name, name)
        self.axes[1].setCurrentIndex(int(len(names) == 2))
        self._axis_row.setVisible(len(names) > 1)

    def _choose_axis(self, box: QWidget, _: int) -> None:
        """The principal axes come as a pair, and a column is never plotted against itself."""
        mine, other = self.axes if box is self.axes[0] else self.axes[::-1]
        if not mine.currentData():
            set_quietly(other, "")
        elif other.currentData() in ("", mine.currentData()):
            set_quietly(other, next(name for name in self.columns if name != mine.currentData()))
        self.refresh()

    def _toggle_stepping(self) -> None:
        self._depth, self.final = 0, None
        self._stop_run()
        self.refresh()

    def _step(self, by: int) -> None:
        self._stop_run()
        self._depth = max(0, self._depth + by)
        self.refresh()

    def _toggle_run(self) -> None:
        if self._runner.isActive():
            self._stop_run()
        else:
            self._runner.start()
            self.space.changed.emit()
            self._run_on()

    def _run_on(self) -> None:
        if not (self.space.viewing.busy or self.space.opening.busy or self.space.k.slider.isSliderDown()):
            if self._can_step():
                self._depth += 1
                self.refresh()
            else:
                self._stop_run()

    def _stop_run(self) -> None:
        self._runner.stop()
        self.actions["run"].setChecked(False)
        self.space.changed.emit()

    def _drag_centre(self, number: int, x: float, y: float) -> None:
        centers = self.scene.centers.copy()
        centers[number] = self.scene.center_at(number, x, y)
        self._place(centers)

    def _type_centre(self, number: int, axis: int, value: float) -> None:
        centers = self.scene.centers.copy()
        centers[number, axis] = value
        self._place(centers)

    def _place(self, centers: Any, stepping: bool = True) -> None:
        self._stop_run()
        self._depth, self.final = 0, None
        self.actions["stepping"].setChecked(stepping)
        given = tuple(tuple(map(float, center)) for center in centers)
        self.space.document.commit(replace(self.state, k=len(given), init=given, swaps=None), "Place centres")

    def _compare(self) -> None:
        wanted = self.actions["compare"].isChecked()
        self.restarts.setVisible(wanted)
        state, k = self.state, self.space.k.slider.value()
        # Adopting one of the starts gives centres, which must not change the comparison.
        self._start = state.init if isinstance(state.init, str) else self._start
        state = replace(state, k=k, init=self._start, swaps=None)
        if wanted and self._compared != (key := (state, self._look().axes)):

            def show(restarts: list[Any]) -> None:
                self._compared = key
                self.restarts.show_restarts(restarts)

            self._compared = None
            self.restarts.show_restarts(())
            ground = packed(self.restarts.palette().color(Role.Base))
            work = partial(self.preview.restarts, state, self._look(), PLOT.toTuple(), ground)
            self.space.measuring.replace(Task(when_compiled(_PARTS, work), show))

    def _export(self, what: str) -> None:
        shown, again = self.final.clustering if self.current else None, partial(self.preview.result_apart, self.state)
        if self.scene is not self.final:
            self.refresh()

        def save(path: Path) -> Job[None]:
            found = shown or (yield from again())
            yield Progress("Saving")
            found.save(path, overwrite=True) if what == "labelled" else found.save_centers(path)

        stem = f"{Path(self.name).stem}-{what}"
        if (shown or not self.stepping) and (asked := dialogs.ask_to_save(self.space, "Export", stem, _TABLE_KINDS)):
            self.space.export(when_compiled(_PARTS, partial(save, asked[0])), f"Saved {asked[0].name}.")


def _hint(step: Any) -> str:
    if step.labels is None:
        return "Drag the centres or type them, then Assign."
    if step.converged:
        return "No point changed cluster, so k-means has converged."
    if step.assigned:
        return f"Step {len(step.inertias)}: {count_of(step.changes, 'point')} took a new cluster. Now Update."
    return f"Step {len(step.inertias) + 1}: each centre moved to its mean. Now Assign."
