"""Every way in: dialogs, drops, the clipboard, projects and samples. Reading happens on a lane."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject, QUrl, Signal
from PySide6.QtGui import QImage

from kmeans_studio.errors import FrameChoiceError, MissingSourceError
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.reading import Reader, read_image_data, read_paths, read_project, read_with_preview
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.views.message_bar import Choice
from kmeans_studio.gui.views.welcome import PHOTOS
from kmeans_studio.pipeline.opened import Answers, UnreadTableError
from kmeans_studio.pipeline.table.examples import POINT_SAMPLES
from kmeans_studio.project.base import Project, Source
from kmeans_studio.project.files import PROJECT_SUFFIX
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.table import TableProject

if TYPE_CHECKING:
    from kmeans_studio.gui.reading import Arrival

_MOST_FRAME_CHOICES = 200
_LONGEST_ADDRESSES = 4096
_RAW_TYPES = ("image/png", "image/gif", "image/webp", "image/jpeg", "image/avif", "image/tiff", "image/bmp")
_WEB = "{} is a web address, and K-Means Studio never uses the network: save the file, then drop that."


class Opener(QObject):
    started = Signal()
    arrived = Signal(object)  # an Arrival
    failed = Signal()
    file_opened = Signal(Path)

    def __init__(self, parent: QObject, services: Services) -> None:
        super().__init__(parent)
        self._services = services

    def ask_for_files(self) -> None:
        from kmeans_studio.formats.images.kinds import IMAGE_SUFFIXES  # not needed to show the window
        from kmeans_studio.formats.palettes import READABLE_SUFFIXES
        from kmeans_studio.formats.tables import TABLE_SUFFIXES

        kinds = {
            "Images": sorted(IMAGE_SUFFIXES),
            "Tables": TABLE_SUFFIXES,
            "Palettes": READABLE_SUFFIXES,
            "Projects": [PROJECT_SUFFIX],
        }
        every = list(dict.fromkeys(suffix for suffixes in kinds.values() for suffix in suffixes))
        self.open_paths(self._services.dialogs.ask_to_open("Open", {"Everything that opens": every, **kinds}))

    def ask_for_folder(self) -> None:
        if folder := self._services.dialogs.ask_for_folder("Open a folder of images"):
            self.open_paths([folder])

    def open_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            paths = [path.absolute() for path in paths]
            self._read(partial(read_paths, paths), Answers(), paths)

    def open_sample(self, name: str) -> None:
        if name in PHOTOS:
            project: Project = ImageProject(Source((PHOTOS[name].path,)))
        else:
            settings = POINT_SAMPLES[name].settings
            project = TableProject(Source(example=name), stepping=not isinstance(settings.init, str), settings=settings)
        self._read(partial(read_project, project, is_saved_work=False), Answers())

    def open_project(self, project: Project) -> None:
        self._read(partial(read_project, project, is_saved_work=True), Answers())

    def open_mime(self, mime: QMimeData) -> None:
        text = mime.text().strip()
        urls = mime.urls() or _addresses_in(text)
        raw = next((kind for kind in _RAW_TYPES if mime.hasFormat(kind)), None)
        is_cells = not urls and "\n" in text  # spreadsheets offer a picture of the cells as well as their text
        if files := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            self.open_paths(files)
        elif (raw or mime.hasImage()) and not is_cells:
            data = bytes(mime.data(raw).data()) if raw else b""
            self._read(partial(read_image_data, data or QImage(mime.imageData() or QImage())), Answers())
        elif urls:
            self._services.messages.say(_WEB.format(urls[0].toString()[:100]), "error")
        elif text:
            project = TableProject(Source(data=mime.text().encode(errors="replace")))
            self._read(partial(read_project, project, is_saved_work=False), Answers())
        else:
            self._services.messages.say("There is no image, file or table in that.", "error")

    def _read(self, reader: Reader, answers: Answers, paths: Sequence[Path] = ()) -> None:
        def done(arrival: "Arrival") -> None:
            self.arrived.emit(arrival)
            if len(paths) == 1:
                self.file_opened.emit(paths[0])
            for source in arrival.sources[:1] if paths else ():
                self._services.preferences.set("folder", str(source.parent))
                self._services.preferences.set("export_folder", "")

        def fail(error: Exception) -> None:
            self.failed.emit()
            self._services.messages.report(
                error, self._ways_on(error, answers, partial(self._read, reader, paths=paths))
            )

        self._services.messages.say("")
        self.started.emit()
        self._services.lanes.opening.replace(Task(partial(read_with_preview, reader, answers), done, fail))

    def _ways_on(self, error: Exception, answers: Answers, again: Callable[[Answers], None]) -> list[Choice]:
        """The answers that would get past an error which is really a question."""
        if isinstance(error, FrameChoiceError):
            pages = range(1, min(error.count, _MOST_FRAME_CHOICES) + 1)
            return [(f"Page {page}", partial(again, replace(answers, frame=page))) for page in pages]
        if isinstance(error, MissingSourceError):
            return [("Find it…", partial(self._find, error.path, answers, again))]
        if not isinstance(error, UnreadTableError):
            return []
        readings = error.readings.items()
        suggested: list[Choice] = [(label, partial(again, replace(answers, reading=way))) for label, way in readings]
        return [*suggested, ("Read as…", partial(self._ask_how_to_read, error.project, answers, again))]

    def _ask_how_to_read(self, project: TableProject, answers: Answers, again: Callable[[Answers], None]) -> None:
        from kmeans_studio.gui.points.read_as import ReadAsDialog  # most launches never need it

        source = project.source.paths[0] if project.source.data is None else project.source.data
        dialog = ReadAsDialog(self._services.dialogs.window, self._services.lanes.opening, source, project.reading)
        dialog.options_chosen.connect(lambda reading: again(replace(answers, reading=reading)))
        dialog.open()

    def _find(self, missing: Path, answers: Answers, again: Callable[[Answers], None]) -> None:
        dialogs = self._services.dialogs
        title = f"Where is {missing.name}?"
        found = next(iter(dialogs.ask_to_open(title, {})), None) if missing.suffix else dialogs.ask_for_folder(title)
        if found is not None:
            again(replace(answers, moved={**answers.moved, missing: found}))


def _addresses_in(text: str) -> list[QUrl]:
    """The addresses or paths that were copied as text, if it holds nothing else."""
    lines = text.splitlines() if len(text) < _LONGEST_ADDRESSES else []
    if all(re.match(r"(https?|ftp|file)://\S+$", line) for line in lines):
        return [QUrl(line) for line in lines]
    names = [line.strip('"') for line in lines]
    if all(Path(name).is_absolute() and lexists(name) for name in names):
        return [QUrl.fromLocalFile(name) for name in names]
    return []
