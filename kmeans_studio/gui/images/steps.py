"""Running k-means on a picture by hand, from a random start, so that its segments are seen to form."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.gui.actions import SEPARATOR, MenuItem, action
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.lanes import when_compiled
from kmeans_studio.gui.stepper import Stepper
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
        self._stepper = stepper = Stepper(self, work, _STEP_MILLISECONDS)
        self._film = action(self, "export_run", "&Export the run as an animation…", self._export, icon="export")
        self.hint = Text(quiet=True)
        moving = [button(stepper.back, text=False, raised=True), button(stepper.next, raised=True)]
        others = [button(stepper.restart, text=False), button(self._film, text=False)]
        fill_row(self, *moving, button(stepper.run, raised=True), (self.hint, 1), *others)
        work.changed.connect(self._show)

    @property
    def menu_actions(self) -> list[MenuItem]:
        return [*self._stepper.menu_actions, SEPARATOR, self._film]

    def _show(self) -> None:
        work = self._work
        self._stepper.show_state()
        self.setVisible(work.is_stepping)
        self._film.setEnabled(work.is_stepping)
        if work.final is not None and (step := work.final.step) is not None:
            self._stepper.next.setIconText((step.next_kind or "assign").capitalize())
            self.hint.setText("No pixel changed cluster, so it has converged." if step.converged else _HINTS[step.kind])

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
