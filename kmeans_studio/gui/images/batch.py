"""Many images: the list, previewing one, a shared palette, and exporting or compressing them all."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFrame, QPushButton

from kmeans_studio.gui.actions import action
from kmeans_studio.gui.images.file_list import THUMBNAIL, FileList, FileRow
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.views.message_bar import Choice, Kind
from kmeans_studio.gui.widgets import Text, as_image, fill_card, named, set_quietly, with_role
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.batch.inputs import Input
from kmeans_studio.pipeline.batch.outcomes import Outcome, summarise
from kmeans_studio.pipeline.image import edits
from kmeans_studio.pipeline.preview.listing import Thumbnail, export_all, fill_rows
from kmeans_studio.project.image import ImageProject
from kmeans_studio.settings.compress import CompressSettings

_FATES = {"saved": "Saved", "kept": "Kept as it was", "blocked": "Skipped: it exists"}
_MOST_FAULTS_TOLD = 2


class BatchPanel(QFrame):
    def __init__(self, work: OpenImage) -> None:
        super().__init__(visible=False)
        self._work = work
        self._services = work.services
        self.rows: dict[Path, FileRow] = {}
        self._listed: ImageProject | None = None  # what the sizes in the rows were made with
        self._export: Task[list[Outcome]] | None = None
        self.compress_all = action(
            self, "compress_all", "Compress all to a fol&der…", self._compress_all, keys="Ctrl+Shift+E"
        )
        self.export_all = action(
            self, "export_all", "Export &all to a folder…", self._export_all, keys="Ctrl+E", icon="stack"
        )
        self.export_beside = action(
            self, "export_beside", "Export all &beside the originals", partial(self._start, None)
        )

        self.heading = Text(quiet=True)
        self.list = FileList()
        self.shared = named(
            QCheckBox("One palette for all"), "One palette for all", "Every file gets the same table in the same order."
        )
        self.shared.setMinimumWidth(self.list.minimumWidth())  # or a wide font keeps the window off a small screen
        self.skip = named(
            QCheckBox("Skip if larger"), "Skip if larger", "Leave out any result that is larger than its source."
        )
        self.compress_button = named(
            with_role(QPushButton("Compress all"), "primary"),
            "Compress all",
            "Save a smaller copy of each image in a folder. Each keeps its type, unless you chose a format.",
        )
        self._export_button = named(QPushButton("Export all"), "Export all", "Save every image as this one is shown.")
        self.stop = named(QPushButton("Stop"), "Stop exporting")
        buttons = (self.compress_button, self._export_button, self.stop)
        fill_card(self, self.heading, (self.list, 1), self.shared, self.skip, *buttons, gap=5)

        self.list.chosen.connect(lambda number: work.show_file(work.inputs[number].path))
        self.shared.toggled.connect(self._share)
        self.skip.toggled.connect(self._skip_larger)
        self.compress_button.clicked.connect(self.compress_all.trigger)
        self._export_button.clicked.connect(self.export_all.trigger)
        self.stop.clicked.connect(self._services.stop_exporting)
        self._services.lanes.exporting.changed.connect(self._show_buttons)
        work.opened.connect(self._load)
        work.changed.connect(self._show)
        work.unsettled.connect(self._services.lanes.listing.cancel)
        work.settled.connect(self._fill_rows)

    @property
    def is_running(self) -> bool:
        return self._export is not None and not self._export.cancelled

    def _load(self) -> None:
        self.rows = {entry.path: FileRow(" ".join(str(entry.place).split())) for entry in self._work.inputs}
        self.list.show_rows(list(self.rows.values()))
        self.setVisible(bool(self.rows))
        self._listed = None
        self._show()

    def _show(self) -> None:
        project = self._work.project
        self._show_buttons()
        if not self.rows:
            return
        self.heading.setText("Sizes when compressed" if project.compress else "Sizes with a palette")
        set_quietly(self.shared, project.shared_palette)
        set_quietly(self.skip, project.skip_if_larger)
        self.shared.setEnabled(project.compress is None)
        shown = self._work.preview.source.path
        if shown in self.rows and not self._services.lanes.opening.busy:
            self.list.mark_current(list(self.rows).index(shown))
        if project != self._listed:
            self._listed = project
            for row in self.rows.values():
                row.after = None
                row.fate = row.fault = ""
            self.list.viewport().update()

    def _show_buttons(self) -> None:
        for each in (self.compress_all, self.export_all, self.export_beside):
            each.setVisible(bool(self.rows))
            each.setEnabled(not self.is_running)
        self.stop.setVisible(self.is_running)
        self.compress_button.setVisible(not self.is_running)
        self._export_button.setEnabled(not self.is_running)

    def _share(self, shared: bool) -> None:
        settings = self._work.without_goal(edits.without_naming_edits(self._work.settings))
        self._work.edit_project(
            "One palette for all", lambda project: replace(project, settings=settings, shared_palette=shared)
        )

    def _skip_larger(self, skip: bool) -> None:
        self._work.edit_project("Skip if larger", lambda project: replace(project, skip_if_larger=skip))

    # Filling in the rows.

    def _fill_rows(self) -> None:
        lane = self._services.lanes.listing
        if not self.rows or lane.busy:
            return
        project = self._work.project
        unseen = [path for path, row in self.rows.items() if row.before is None and not row.fault]
        unsized = [
            entry
            for entry in self._work.inputs
            if self.rows[entry.path].after is None and not self.rows[entry.path].fault
        ]
        if self.is_running:  # its outcomes fill the rows
            unsized = []
        if unseen or unsized:
            work = partial(fill_rows, self._work.preview, project, unseen, unsized, 2 * THUMBNAIL)
            lane.append(Task(work, self._show_details, on_details=self._show_details))

    def _show_details(self, details: Sequence[object], exported: ImageProject | None = None) -> None:
        for detail in details:
            if isinstance(detail, Thumbnail) and detail.path in self.rows:
                row = self.rows[detail.path]
                row.thumbnail = None if detail.pixels is None else as_image(detail.pixels).copy()
                row.before = detail.file_size
            elif isinstance(detail, Outcome) and detail.input in self.rows and exported in (None, self._listed):
                self._show_outcome(self.rows[detail.input], detail, is_exported=exported is not None)
        self.list.viewport().update()

    def _show_outcome(self, row: FileRow, outcome: Outcome, is_exported: bool) -> None:
        row.before = outcome.bytes_before or row.before
        row.after = outcome.bytes_after or row.after
        if outcome.status == "failed":
            row.fault = outcome.reason.removeprefix(f"Cannot read {outcome.input}: ")  # the row already names the file
        elif is_exported:
            row.fate = _FATES.get(outcome.status, "Skipped: larger" if outcome.larger else "Skipped")

    # Exporting.

    def _export_all(self) -> None:
        if folder := self._services.dialogs.ask_for_folder("Export all into"):
            self._start(folder)

    def _compress_all(self) -> None:
        if folder := self._services.dialogs.ask_for_folder("Compress all into"):
            self._work.edit_project(
                "Compress",
                lambda project: replace(project, compress=project.compress or CompressSettings(), stepping=False),
            )
            self._start(folder)

    def _start(self, folder: Path | None) -> None:
        if self._work.inputs:
            self._run(self._work.project, self._work.inputs, folder, None)

    def _run(
        self, project: ImageProject, inputs: Sequence[Input], folder: Path | None, replacing: set[Path] | None
    ) -> None:
        """With `replacing`, only those inputs are done, over their outputs."""

        def fail(error: Exception) -> None:
            self._export = None
            self._services.messages.report(error)

        def done(outcomes: list[Outcome]) -> None:
            self._export = None
            self._show_details(outcomes, project)
            self._summarise(outcomes, partial(self._run_again, project, inputs, folder))

        self._services.messages.say("")
        self.list.setFocus()  # the button that has it is about to go
        self._services.lanes.listing.cancel()
        work = partial(export_all, project, inputs, folder, replacing)
        self._export = Task(work, done, fail, partial(self._show_details, exported=project))
        self._services.lanes.exporting.append(self._export)
        self._fill_rows()

    def _run_again(
        self, project: ImageProject, inputs: Sequence[Input], folder: Path | None, blocked: set[Path]
    ) -> None:
        """The list may have been given other settings since, and those are the ones on show."""
        self._run(self._work.project if self._work.inputs is inputs else project, inputs, folder, blocked)

    def _summarise(self, outcomes: list[Outcome], replace_files: Callable[[set[Path]], None]) -> None:
        faults = [outcome.reason for outcome in outcomes if outcome.status == "failed"]
        blocked = {outcome.input for outcome in outcomes if outcome.status == "blocked"}
        written = [outcome for outcome in outcomes if outcome.written]
        lines = [summarise(outcomes), *faults[:_MOST_FAULTS_TOLD]]
        choices: list[Choice] = []
        if blocked:
            lines.append(f"{count_of(len(blocked), 'output')} already existed.")
            choices.append((f"Replace {count_of(len(blocked), 'file')}", partial(replace_files, blocked)))
        if written:
            choices.append(("Open folder", partial(_open_folder, [outcome.output for outcome in written])))
        needs_a_look = any(outcome.undone or outcome.larger for outcome in outcomes)
        kind: Kind = "error" if faults else "notice" if needs_a_look else "done"
        self._services.messages.say(" ".join(lines), kind, choices)


def _open_folder(outputs: Sequence[Path]) -> None:
    folders = [output.parent for output in outputs if output.anchor == outputs[0].anchor]
    QDesktopServices.openUrl(QUrl.fromLocalFile(os.path.commonpath(folders)))
