"""One result out of the window: to files, to the clipboard, or dragged into another app."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from PySide6.QtCore import QMimeData, QObject, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDrag, QImage, QMouseEvent
from PySide6.QtWidgets import QApplication, QToolButton

from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.formats.palettes import PALETTE_FORMATS
from kmeans_studio.gui.actions import Key, action
from kmeans_studio.gui.dialogs import Kinds, Saving
from kmeans_studio.gui.images.figures import Figures
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.lanes import Task, Work, when_compiled
from kmeans_studio.gui.theme import icon
from kmeans_studio.gui.widgets import as_image, named
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.pipeline.batch.inputs import SUFFIX
from kmeans_studio.pipeline.file_formats import FILE_FORMATS, format_of, label_of
from kmeans_studio.pipeline.making import Output, kernels_for, kernels_for_writing
from kmeans_studio.settings.compress import COMPRESS_FORMATS

if TYPE_CHECKING:
    from kmeans_studio.pipeline.image.result import Result

T = TypeVar("T")
Made = TypeVar("Made")


class _Clipping(NamedTuple):
    format: str
    data: bytes
    image: QImage


class _Handle(QToolButton):
    """A click copies; a drag carries the file."""

    dragged = Signal()

    def __init__(self) -> None:
        super().__init__(autoRaise=True, icon=icon("drag"), iconSize=QSize(18, 18), focusPolicy=Qt.FocusPolicy.TabFocus)
        named(self, "Copy or drag the result", "Click to copy the result, or drag it into a folder or another app.")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isDown() and not self.rect().contains(event.position().toPoint()):
            self.setDown(False)
            self.dragged.emit()


class Exports(QObject):
    def __init__(self, work: OpenImage, figures: Figures) -> None:
        super().__init__(work)
        self._work = work
        self._figures = figures
        self._services = work.services
        self.image = action(self, "export_image", "&Export image…", self._export_image, keys=Key.Save, icon="export")
        self.palette = action(
            self, "export_palette", "Export &palette…", self._export_palette, keys="Ctrl+Shift+S", icon="palette"
        )
        self.labels = action(self, "export_labels", "Export &label map…", self._export_labels)
        self.masks = action(self, "export_masks", "Export one &mask per colour…", self._export_masks)
        self.copy = action(self, "copy", "&Copy result", self._copy, keys=Key.Copy)
        self.handle = _Handle()
        self.handle.clicked.connect(self.copy.trigger)
        self.handle.dragged.connect(self._drag)

    @property
    def _stem(self) -> str:
        return Path(self._work.name).stem

    def _show_what_is_saved(self) -> None:
        work = self._work
        if work.project.stepping:
            work.edit_project("Step mode", lambda project: replace(project, stepping=False))
        elif work.final is not None and work.scene is not work.final:
            work.refresh()

    def _with_result(self, use: Callable[["Result"], T]) -> Work[T]:
        """Work on the palette's final result. If that is still to come, it is made again: the bytes are the same."""
        self._show_what_is_saved()
        final = self._work.final
        return self._saving(
            final.result if final else None, partial(self._work.preview.result_apart, self._work.project), use
        )

    def _with_output(self, use: Callable[[Output], T]) -> Work[T]:
        """Work on what is shown, which may be a compressed file."""
        self._show_what_is_saved()
        final = self._work.final
        return self._saving(
            final.output if final else None, partial(self._work.preview.output_apart, self._work.project), use
        )

    def _saving(self, shown: Made | None, again: Work[Made], use: Callable[[Made], T]) -> Work[T]:
        def job() -> Job[T]:
            made = shown or (yield from again())
            yield Progress("Saving")
            return use(made)

        source = self._work.preview.source
        writing = kernels_for_writing(source.frames.size // 4, self._format())
        return when_compiled((*kernels_for(self._work.project, source.animated), *writing), job)

    def _format(self) -> str:
        work = self._work
        if work.final is not None and work.final.output is not None:
            return work.final.output.format
        if work.project.compress is not None and work.project.compress.format in FILE_FORMATS:
            return work.project.compress.format
        return format_of(work.preview.source, work.settings.format)

    def _suffixes(self, format: str) -> tuple[str, ...]:
        return FILE_FORMATS[format].suffixes if format in FILE_FORMATS else (Path(self._work.name).suffix.lower(),)

    def _ask(self, title: str, tail: str, kinds: Kinds, first: str = "") -> Saving | None:
        preview = self._work.preview
        saving = self._services.dialogs.ask_to_save(title, self._stem + tail, kinds, first)
        is_same_picture = self._work.is_open and self._work.preview is preview  # another may have arrived meanwhile
        return saving if is_same_picture else None

    def _export_image(self) -> None:
        work = self._work
        shown = self._format()
        is_still = not work.preview.source.animated
        able = [key for key in FILE_FORMATS if is_still or key == "avif" or (key in FORMATS and FORMATS[key].animated)]
        formats = {label_of(key): key for key in [*able, shown]}
        kinds = {label: self._suffixes(key) for label, key in formats.items()}
        saving = self._ask("Export image", SUFFIX, kinds, label_of(shown))
        if saving is None:
            return
        format = formats[saving.kind]
        if format == shown:
            if work.project.compress is not None and work.final is None:  # hold it to the format of the name
                work.compress_as(format)
            self._save_image(saving.path)
        elif format in COMPRESS_FORMATS and (work.project.compress is not None or format not in FORMATS):
            work.compress_as(format)
            self._show_before_saving(saving)
        else:
            looks_different = work.settings.has_goal or work.project.compress is not None
            work.edit("Format", lambda settings: replace(settings, format=format))
            self._show_before_saving(saving) if looks_different else self._save_image(saving.path)

    def _show_before_saving(self, saving: Saving) -> None:
        text = f"Not saved yet: as {saving.kind} it is another picture. This is how it would look."
        self._services.messages.say(
            text, "notice", [(f"Save {saving.path.name}", partial(self._save_image, saving.path))], passing=True
        )

    def _save_image(self, path: Path) -> None:
        self._services.export(
            self._with_output(lambda output: output.save(path, overwrite=True)), f"Saved {path.name}."
        )

    def _export_palette(self) -> None:
        formats = {format.label: format for format in PALETTE_FORMATS}
        saving = self._ask("Export palette", "-palette", {label: [each.suffix] for label, each in formats.items()})
        if saving is not None:
            save = self._with_result(lambda result: result.save_palette(saving.path, formats[saving.kind].key))
            self._services.export(save, f"Saved {saving.path.name}.")

    def _export_labels(self) -> None:
        saving = self._ask("Export label map", "-labels", {"Grey PNG": [".png"], "NumPy array": [".npy"]})
        if saving is not None:
            self._services.export(
                self._with_result(lambda result: result.save_labels(saving.path)), f"Saved {saving.path.name}."
            )

    def _export_masks(self) -> None:
        parent = self._services.dialogs.ask_for_folder("Export masks into")
        if parent is None or not self._work.is_open:
            return
        # A folder of their own, so that they replace nothing and never mix with those of another K.
        names = (f"{self._stem}-masks" if number == 1 else f"{self._stem}-masks-{number}" for number in count(1))
        folder = next(parent / name for name in names if not (parent / name).exists())

        def save(result: "Result") -> None:
            result.save_masks(folder)

        self._services.export(self._with_result(save), f"Saved the masks in {folder.name}.")

    def _copy(self) -> None:
        def place(clipping: _Clipping) -> None:
            mime = QMimeData()
            mime.setData(f"image/{clipping.format}", clipping.data)
            mime.setImageData(clipping.image)
            QApplication.clipboard().setMimeData(mime)
            self._services.messages.status.flash("Copied the picture.")

        self._services.lanes.exporting.append(Task(self._with_output(_clipping_of), place))

    @cached_property
    def _outbox(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="kmeans-studio-", ignore_cleanup_errors=True)

    def dragged_data(self) -> QMimeData | None:
        output = self._figures.output
        if output is None or self._figures.current is None:
            return None
        path = Path(tempfile.mkdtemp(dir=self._outbox.name), self._stem + SUFFIX + self._suffixes(output.format)[0])
        path.write_bytes(output.encode())  # made when it was measured
        mime = QMimeData()
        mime.setUrls([QUrl.fromLocalFile(path)])
        return mime

    def _drag(self) -> None:
        mime = self.dragged_data()
        if mime is None:
            self._services.messages.status.flash("The file is not ready yet.")
            return
        drag = QDrag(self.handle)
        drag.setMimeData(mime)
        drag.setPixmap(icon("result").pixmap(48))
        drag.exec(Qt.DropAction.CopyAction)


def _clipping_of(output: Output) -> _Clipping:
    from kmeans_studio.pipeline.image.result import Result  # loaded by now

    pixels = output.shown(0) if isinstance(output, Result) else output.decoded().frames[0]
    return _Clipping(output.format, output.encode(), as_image(pixels).copy())
