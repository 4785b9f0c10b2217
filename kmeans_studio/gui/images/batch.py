"""Many images: the list, previewing one, a shared palette, and exporting them all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox, QPushButton

from kmeans_studio.errors import FileError
from kmeans_studio.gui import dialogs
from kmeans_studio.gui.images.file_list import THUMBNAIL, FileList
from kmeans_studio.gui.images.state import ImageState
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.opener import Opener
from kmeans_studio.gui.widgets import column, named, set_quietly
from kmeans_studio.gui.workspace import when_compiled
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native import warmup
from kmeans_studio.phrases import count_of, format_size
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.names import Input, with_outputs
from kmeans_studio.pipeline.batch.outcomes import Outcome, summarise
from kmeans_studio.pipeline.image import edits

if TYPE_CHECKING:
    from kmeans_studio.gui.images.mode import ImageMode

_FATES = {"saved": "Saved", "kept": "Kept as it was", "skipped": "Skipped: larger", "blocked": "Skipped: exists"}


def _thumbnails(paths: Sequence[Path]) -> Job[None]:
    from kmeans_studio.formats.images.reading import read_thumbnail

    for number, path in enumerate(paths):
        try:
            yield Progress(str(number), None, (number, read_thumbnail(path, 2 * THUMBNAIL), path.stat().st_size))
        except (FileError, OSError) as error:
            yield Progress(str(number), None, (number, None, error))


def _export(
    inputs: Sequence[Input], folder: Path | None, state: ImageState, shared: Any, only: Any, **policy: bool
) -> Job[list[Outcome]]:
    from kmeans_studio.pipeline.batch.running import Policy, run_batch

    settings = (yield from shared.apply(state.settings))[0] if shared else state.settings
    pairs = with_outputs(inputs, folder, settings.format, in_place=False)
    return (yield from run_batch([x for x in pairs if only is None or x[0] in only], settings, Policy(**policy)))  # type: ignore[arg-type]


class Batch(QObject):
    def __init__(self, mode: "ImageMode", opener: Opener) -> None:
        super().__init__(mode)
        self._mode, self._space, self._opener = mode, mode.space, opener
        self.inputs: Sequence[Input] = ()
        self._numbers: dict[Path, int] = {}
        self._shared: Any = None
        self._listed: ImageState | None = None  # what the sizes in the list were made with
        self._task: Task | None = None
        self.list = FileList()
        self.shared = named(
            QCheckBox("One palette for all"), "One palette for all", "Every file gets the same table in the same order."
        )
        self.skip = named(
            QCheckBox("Skip if larger"), "Skip if larger", "Leave out any result that is larger than its source."
        )
        self.stop = named(QPushButton("Stop", visible=False), "Stop exporting")
        mode.desk.files.show_only(column((self.list, 1), self.shared, self.skip, self.stop, gap=3))
        mode.actions.bind(export_all=self._ask, export_beside=partial(self.export, None))
        self.list.chosen.connect(self._preview)
        self.shared.toggled.connect(self._share)
        self.stop.clicked.connect(mode.space.stop_exporting)
        mode.space.exporting.changed.connect(lambda: self.stop.setVisible(self.running))
        opener.failed.connect(self._mark_current)

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.cancelled

    def load(self, inputs: Sequence[Input], current: Path | None) -> None:
        self.inputs, self._shared = inputs if len(inputs) > 1 else (), None
        self._numbers = {entry.path: number for number, entry in enumerate(self.inputs)}
        self.list.load([str(entry.place) for entry in self.inputs])
        self._mode.desk.files.setVisible(bool(self.inputs))
        self._space.thumbnailing.cancel()
        if current in self._numbers:
            self.list.mark_current(self._numbers[current])
            work = partial(_thumbnails, list(self._numbers))
            self._space.thumbnailing.append(Task(work, lambda _: None, on_details=self._show_thumbnails))

    def shared_palette(self, state: ImageState) -> Any:
        if state.shared and self._shared is None:
            from kmeans_studio.pipeline.image.shared import shared_by_files  # loaded with the picture

            self._shared = shared_by_files(list(self._numbers))
        return self._shared if state.shared else None

    def flags(self) -> list[str]:
        ticks = {"--shared-palette": self.shared, "--skip-if-larger": self.skip}
        return [flag for flag, tick in ticks.items() if self.inputs and tick.isChecked()]

    def show_state(self, state: ImageState) -> None:
        set_quietly(self.shared, state.shared)
        if state != self._listed and not self.running:
            self._listed = state
            self.list.forget_results()

    def show_size(self, picture: Picture, size: int) -> None:
        if picture.path in self._numbers:
            self.list.show_row(self._numbers[picture.path], size=_sizes(picture.file_size, size))

    def export(self, folder: Path | None, replacing: set[Path] | None = None) -> None:
        """With `replacing`, only those inputs, over their outputs."""

        def fail(error: Exception) -> None:
            self._task = None
            self._space.report(error)

        if not self.inputs:
            return
        if replacing is None:
            self.list.forget_results()
        state, policy = self._mode.state, {"skip_if_larger": self.skip.isChecked(), "overwrite": replacing is not None}
        work = partial(_export, self.inputs, folder, state, self.shared_palette(state), replacing, **policy)
        self._space.say("")
        done = partial(self._summarise, folder)
        self._task = Task(when_compiled(warmup.EVERY_IMAGE, work), done, fail, self._show_outcomes)
        self._space.exporting.append(self._task)

    def _ask(self) -> None:
        if folder := dialogs.ask_for_folder(self._space, "Export all into"):
            self.export(folder)

    def _share(self, shared: bool) -> None:
        settings = edits.without_edits(self._mode.settings)  # they name colours of the other fit
        if settings.has_goal:
            settings = replace(edits.without_goal(settings), k=self._space.k.slider.value())
        self._space.document.commit(ImageState(settings, shared), "One palette for all")

    def _preview(self, number: int) -> None:
        def show(_: Any, preview: Any) -> None:
            self._mode.load(preview)
            self._mode.refresh()

        self._opener.open_beside(self.inputs[number].path, show)

    def _mark_current(self) -> None:
        if self.inputs and (path := self._mode.preview.picture.path) in self._numbers:
            self.list.mark_current(self._numbers[path])

    def _show_thumbnails(self, found: list[tuple[int, Any, Any]]) -> None:
        for number, pixels, size in found:
            if pixels is None:
                self.list.show_row(number, fate=_cause(str(size)), bad=True)
            else:
                self.list.show_row(number, pixels, "" if number in self.list.files.sizes else format_size(size))

    def _show_outcomes(self, outcomes: list[Any]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Outcome) and outcome.input in self._numbers:
                larger = outcome.status == "saved" and outcome.larger
                fate = _FATES.get(outcome.status, _cause(outcome.reason)) + ", but larger" * larger
                size = _sizes(outcome.bytes_before, outcome.bytes_after) if outcome.bytes_after else ""
                self.list.show_row(self._numbers[outcome.input], None, size, fate, larger or outcome.status == "failed")

    def _summarise(self, folder: Path | None, outcomes: list[Outcome]) -> None:
        self._task = None
        self._show_outcomes(outcomes)
        failed = [outcome.reason for outcome in outcomes if outcome.status == "failed"]
        blocked = {outcome.input for outcome in outcomes if outcome.status == "blocked"}
        lines, choices = [summarise(outcomes), *failed[:2]], []
        if blocked:
            lines.append(f"{count_of(len(blocked), 'output')} already existed.")
            choices.append((f"Replace {count_of(len(blocked), 'file')}", partial(self.export, folder, blocked)))
        self._space.say(" ".join(lines), "error" if failed else "notice" if blocked else "done", choices)


def _sizes(before: int | None, after: int) -> str:
    return f"{format_size(before or 0)} → {format_size(after)}"


def _cause(message: str) -> str:
    """The row already names the file."""
    return f"Failed: {message.rpartition(': ')[2]}"
