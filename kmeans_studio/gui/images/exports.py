"""One result out of the window: to files, to the clipboard, or dragged into another app."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMimeData, QObject, QSize, Qt, QUrl
from PySide6.QtGui import QDrag, QImage, QMouseEvent
from PySide6.QtWidgets import QApplication, QToolButton

from kmeans_studio.formats.images.kinds import IMAGE_SUFFIXES
from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.formats.palettes import PALETTE_FORMATS
from kmeans_studio.gui import dialogs
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.theme import icon
from kmeans_studio.gui.widgets import as_image, named
from kmeans_studio.gui.workspace import when_compiled
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native import warmup
from kmeans_studio.pipeline.batch.names import SUFFIX

if TYPE_CHECKING:
    from kmeans_studio.gui.images.mode import ImageMode


class _Handle(QToolButton):
    """A click copies; a drag carries the file."""

    def __init__(self, start_drag: Callable[[], None]) -> None:
        super().__init__(autoRaise=True, icon=icon("drag"), text="Copy", iconSize=QSize(18, 18))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        named(self, "Copy or drag the result", "Click to copy the result, or drag it into a folder or another app.")
        self._start_drag = start_drag

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isDown() and not self.rect().contains(event.position().toPoint()):
            self.setDown(False)
            self._start_drag()


class Exports(QObject):
    def __init__(self, mode: "ImageMode") -> None:
        super().__init__(mode)
        self._mode, self._space = mode, mode.space
        self.handle = _Handle(self._drag)
        self.handle.clicked.connect(self._copy)
        mode.actions.bind(
            export_image=self._image, export_palette=self._palette, export_labels=self._labels,
            export_masks=self._masks, copy=self._copy,
        )  # fmt: skip

    @property
    def _stem(self) -> str:
        return Path(self._mode.name).stem

    def _with_result(self, use: Callable[[Any], Any]) -> Callable[[], Job[Any]]:
        """Work on the final result. If that is still to come, it is made again: the bytes are the same."""
        mode = self._mode
        shown = mode.final.result if mode.current else None
        again = partial(mode.preview.result_apart, mode.settings, mode.batch.shared_palette(mode.state))
        if mode.current and mode.scene is not mode.final:
            mode.refresh()  # leave a replay, so that what is saved is what is shown

        def job() -> Job[Any]:
            result = shown or (yield from again())
            yield Progress("Saving")
            return use(result)

        size = mode.preview.picture.frames.size // 4
        return when_compiled((*warmup.parts_for(mode.settings), *warmup.for_writing(size)), job)

    def _ask(self, title: str, tail: str, kinds: dialogs.Kinds, first: str = "") -> tuple[Path, str] | None:
        preview = self._mode.preview
        asked = dialogs.ask_to_save(self._space, title, self._stem + tail, kinds, first, IMAGE_SUFFIXES)
        return asked if self._mode.preview is preview else None  # another file may have arrived meanwhile

    def _image(self) -> None:
        def save(path: Path) -> None:
            self._space.export(self._with_result(lambda x: x.save(path, overwrite=True)), f"Saved {path.name}.")

        settings, still = self._mode.settings, not self._mode.preview.picture.animated
        keys = {format.label: key for key, format in FORMATS.items() if still or format.animated}
        kinds = {label: FORMATS[key].suffixes for label, key in keys.items()}
        first = FORMATS[settings.format].label
        if asked := self._ask("Export image", SUFFIX, kinds, first if first in kinds else ""):
            path, label = asked
            self._mode.change(replace(settings, format=keys[label]), "Format")
            if settings.max_size is None or label == first:
                save(path)
            else:  # what is saved must have been shown
                text = f"Not saved yet: the size goal gives other colours as {label}. This is how it would look."
                self._space.say(text, "notice", [(f"Save {path.name}", partial(save, path))])
                self._space.keep_message_until_changed()

    def _palette(self) -> None:
        formats = {format.label: format for format in PALETTE_FORMATS}
        if asked := self._ask("Export palette", "-palette", {label: [x.suffix] for label, x in formats.items()}):
            path, label = asked
            self._space.export(
                self._with_result(lambda x: x.save_palette(path, formats[label].key)), f"Saved {path.name}."
            )

    def _labels(self) -> None:
        if asked := self._ask("Export label map", "-labels", {"Grey PNG": [".png"], "NumPy array": [".npy"]}):
            path = asked[0]
            self._space.export(self._with_result(lambda x: x.save_labels(path)), f"Saved {path.name}.")

    def _masks(self) -> None:
        stem = f"{self._stem}-masks"

        def save(folder: Path, result: Any) -> None:
            result.save_masks(folder)

        if (parent := dialogs.ask_for_folder(self._space, "Export masks into")) and self._mode.preview:
            # A folder of their own, so that they replace nothing and never mix with those of another K.
            names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 10_000))
            folder = next(parent / name for name in names if not (parent / name).exists())
            self._space.export(self._with_result(partial(save, folder)), f"Saved the masks in {folder.name}.")

    def _copy(self) -> None:
        def prepare(result: Any) -> tuple[bytes, QImage]:
            return result.encode("png"), as_image(result.indices, result.palette.view("<u4")[:, 0]).copy()

        def place(prepared: tuple[bytes, QImage]) -> None:
            mime = QMimeData()
            mime.setData("image/png", prepared[0])
            mime.setImageData(prepared[1])
            QApplication.clipboard().setMimeData(mime)
            self._space.status.flash("Copied the picture.")

        self._space.exporting.append(Task(self._with_result(prepare), place))

    @cached_property
    def _outbox(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="kmeans-studio-", ignore_cleanup_errors=True)

    def dragged_data(self) -> QMimeData | None:
        if (result := self._mode.measured) is None:
            return None
        name = self._stem + SUFFIX + FORMATS[result.settings.format].suffixes[0]
        path, mime = Path(tempfile.mkdtemp(dir=self._outbox.name), name), QMimeData()
        path.write_bytes(result.encode())  # made when it was measured
        mime.setUrls([QUrl.fromLocalFile(path)])
        return mime

    def _drag(self) -> None:
        if (mime := self.dragged_data()) is None:
            self._space.status.flash("The file is not ready yet.")
            return
        drag = QDrag(self.handle)
        drag.setMimeData(mime)
        drag.setPixmap(self._mode.desk.picture.grab().scaledToWidth(120, Qt.TransformationMode.SmoothTransformation))
        drag.exec(Qt.DropAction.CopyAction)
