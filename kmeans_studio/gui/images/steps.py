"""Running k-means on a picture by hand, from a random start, so that its segments are seen to form."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.gui.actions import SEPARATOR, MenuItem, action
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.lanes import when_compiled
from kmeans_studio.gui.widgets import Text, button, fill_row
from kmeans_studio.jobs import Job
from kmeans_studio.native import warmup

_STEP_MILLISECONDS = 350
_FILM_KINDS = {"GIF": [".gif"], "PNG": [".png"]}
_HINTS = {
    "start": "The swatches are colours drawn at random. Now Assign.",
    "assign": "Each pixel took its nearest swatch. Now Update.",
    "update": "Each swatch became the mean of its pixels. Now Assign.",
}


class StepStrip(QWidget):
    def __init__(self, work: OpenImage) -> None:
        super().__init__(visible=False)
        self._work = work
        self._runner = QTimer(self, interval=_STEP_MILLISECONDS)
        self.toggle = action(
            self,
            "stepping",
            "&Step by step",
            self._toggle,
            keys="Ctrl+T",
            icon="steps",
            tip="Take each step of k-means yourself, from a random start",
            checkable=True,
        )
        self._back = action(
            self, "back", "&Back", partial(self._step, -1), keys="Ctrl+Left", icon="back", on_screen=True
        )
        self._next = action(
            self, "next", "&Next step", partial(self._step, 1), keys="Ctrl+Right", icon="next", on_screen=True
        )
        self._run = action(self, "run", "&Play the steps", self._toggle_run, icon="play", checkable=True, short="Play")
        self._restart = action(self, "restart", "Another &random start", self._start_again, icon="shuffle")
        self._film = action(self, "export_run", "&Export the run as an animation…", self._export, icon="export")
        self.hint = Text(quiet=True)
        controls = [
            button(self._back, text=False, raised=True),
            button(self._next, raised=True),
            button(self._run, raised=True),
        ]
        fill_row(self, *controls, (self.hint, 1), button(self._restart, text=False), button(self._film, text=False))
        self._runner.timeout.connect(self._run_on)
        work.changed.connect(self._show)
        work.opened.connect(self._runner.stop)

    @property
    def menu_actions(self) -> list[MenuItem]:
        return [self.toggle, self._back, self._next, self._run, self._restart, SEPARATOR, self._film]

    def _show(self) -> None:
        is_on = self._work.project.stepping
        step = self._work.final.step if self._work.final else None
        has_ended = step is not None and step.converged and self._work.look.depth >= len(step.costs)
        if not is_on or has_ended:
            self._runner.stop()
        self.setVisible(is_on)
        self.toggle.setChecked(is_on)
        self._run.setChecked(self._runner.isActive())
        # Back and Next stay enabled at the ends, or their keys would reach the slider.
        for each in (self._back, self._next, self._run, self._restart, self._film):
            each.setEnabled(is_on)
        if step is not None:
            self._next.setIconText((step.next_kind or "assign").capitalize())
            self.hint.setText("No pixel changed cluster, so it has converged." if step.converged else _HINTS[step.kind])

    def _toggle(self) -> None:
        self._work.edit_project(
            "Step mode", lambda project: replace(project, stepping=not project.stepping, compress=None)
        )

    def _step(self, by: int) -> None:
        self._runner.stop()
        self._move(by)

    def _move(self, by: int) -> None:
        work = self._work
        step = work.final.step if work.final else None
        last = len(step.costs) if step is not None and step.converged else work.look.depth + 1
        work.look_at(work.look._replace(depth=min(max(min(work.look.depth, last) + by, 0), last)))

    def _toggle_run(self) -> None:
        work = self._work
        if self._runner.isActive():
            self._runner.stop()
        else:
            if work.final and work.final.step and work.final.step.converged:
                work.look_at(work.look._replace(depth=0))
            self._runner.start()
        self._run.setChecked(self._runner.isActive())

    def _run_on(self) -> None:
        if self._work.is_at_rest:
            self._move(1)

    def _start_again(self) -> None:
        self._work.edit("Seed", lambda settings: replace(settings, seed=settings.seed + 1))

    def _export(self) -> None:
        work = self._work
        preview = work.preview
        project = work.project
        saving = work.services.dialogs.ask_to_save("Export the run", f"{Path(work.name).stem}-steps", _FILM_KINDS)
        if saving is None:
            return

        def save() -> Job[None]:
            from kmeans_studio.pipeline.preview.image_film import film_of_steps  # brings the compiler with it

            write_bytes(saving.path, (yield from film_of_steps(preview, project, saving.kind.lower())))

        work.services.export(when_compiled(warmup.EVERY_IMAGE, save), f"Saved {saving.path.name}.")
