"""What can be saved of a table's clusters, and the saved model that can be brought to one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QApplication

from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.gui.actions import Key, action
from kmeans_studio.gui.dialogs import Kinds, Saving
from kmeans_studio.gui.lanes import when_compiled
from kmeans_studio.gui.points.film import make_film
from kmeans_studio.gui.points.open_table import OpenTable, when_ready
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native import warmup
from kmeans_studio.pipeline.outputs import guard_source
from kmeans_studio.pipeline.preview.table.points import PointPreview
from kmeans_studio.pipeline.table.result import Clustering

_TABLE_KINDS = {"CSV": [".csv"], "Tab-separated": [".tsv"], "Excel workbook": [".xlsx"]}
_MODEL_KINDS = {"Model": [".json"]}
_FILM_KINDS = {"GIF": [".gif"], "PNG": [".png", ".apng"]}


class Exports(QObject):
    def __init__(self, work: OpenTable) -> None:
        super().__init__(work)
        self._work = work
        self.table = action(self, "export_table", "&Export table…", self._export_table, keys=Key.Save, icon="export")
        self.centers = action(
            self, "export_centres", "Export ce&ntres…", self._export_centers, keys="Ctrl+Shift+S", icon="centres"
        )
        self.model = action(self, "save_model", "Save &model…", self._save_model, tip="To label new rows later")
        self.use_model = action(self, "use_model", "&Label with a model…", self._use_model)
        self.film = action(self, "export_run", "Export the run as an &animation…", self._export_film, icon="export")
        work.changed.connect(self._show_state)

    def _show_state(self) -> None:
        work = self._work
        final = work.final
        # Outside step mode, an export can wait for a result that is still being made.
        has_labels = final.clustering is not None if final else not work.is_stepping
        for each in (self.table, self.centers, self.model):
            each.setEnabled(has_labels)
        self.film.setEnabled(work.settings.model is None and not (final and final.hint))

    def _ask(self, title: str, ending: str, kinds: Kinds) -> Saving | None:
        return self._work.services.dialogs.ask_to_save(title, f"{Path(self._work.name).stem}-{ending}", kinds)

    def _export_table(self) -> None:
        settings = self._work.settings
        # The edits would then be made a second time, to a file that already has them.
        may_replace_source = not (settings.set_cells or settings.drop_rows)
        self._export("Export table", "labelled", _TABLE_KINDS, partial(Clustering.save, overwrite=may_replace_source))

    def _export_centers(self) -> None:
        self._export("Export centres", "centres", _TABLE_KINDS, Clustering.save_centers)

    def _save_model(self) -> None:
        self._export("Save model", "model", _MODEL_KINDS, Clustering.save_model)

    def _export(self, title: str, ending: str, kinds: Kinds, write: Callable[[Clustering, Path], None]) -> None:
        """In step mode, of the step on show."""
        work = self._work
        shown = work.final.clustering if work.final else None
        if shown is None and work.is_stepping:
            return
        make = partial(work.preview.result, work.settings)
        saving = self._ask(title, ending, kinds)
        if saving is None:
            return

        def save() -> Job[None]:
            found = shown or (yield from make())
            yield Progress("Saving")
            write(found, saving.path)

        work.services.export(when_ready(save), f"Saved {saving.path.name}.")

    def _use_model(self) -> None:
        for path in self._work.services.dialogs.ask_to_open("Label with a model", _MODEL_KINDS)[:1]:
            self._work.use_model(path)

    def _export_film(self) -> None:
        work = self._work
        table = work.preview.table
        # A preview of its own, as a run cannot be stepped from two threads.
        scenes = partial(PointPreview(table).film, work.settings, work.is_stepping, work.look)
        palette = QPalette(QApplication.palette())
        font = QFont(QApplication.font())
        saving = self._ask("Export the run", "steps", _FILM_KINDS)
        if saving is None:
            return

        def save() -> Job[None]:
            guard_source(table.path, saving.path)
            film = yield from make_film((yield from scenes()), palette, font, saving.kind.lower())
            write_bytes(saving.path, film)

        work.services.export(when_ready(when_compiled(warmup.EVERY_IMAGE, save)), f"Saved {saving.path.name}.")
