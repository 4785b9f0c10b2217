"""Every way in: dialogs, drops, the clipboard, recent files and samples. Reading happens on a lane."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os.path import lexists
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QMimeData, QObject, QUrl, Signal
from PySide6.QtGui import QImage

from kmeans_studio.errors import FrameChoiceError
from kmeans_studio.gui import dialogs
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.views.message_bar import Choice
from kmeans_studio.gui.views.welcome import PHOTOS
from kmeans_studio.gui.widgets import as_caption
from kmeans_studio.gui.workspace import Workspace
from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import in_background
from kmeans_studio.pipeline.table.examples import POINT_SAMPLES

_MOST_RECENT = 10
_MOST_FRAME_CHOICES = 200
_RAW_TYPES = ("image/png", "image/gif", "image/webp", "image/jpeg", "image/avif", "image/tiff", "image/bmp")
_WEB = "{} is a web address, and K-Means Studio never uses the network: save the file, then drop that."


# The readers import Pillow and the rest, so each is called on the lane.
def _read_paths(paths: Sequence[Path], **options: Any) -> Any:
    from kmeans_studio.pipeline.opening import open_paths

    return open_paths(paths, **options)


def _read_data(data: bytes | QImage, frame: int | None = None) -> Any:
    from kmeans_studio.formats.images.reading import read_image, to_picture
    from kmeans_studio.pipeline.opening import Opened

    if isinstance(data, bytes):
        return Opened(read_image(data, frame=frame, name="pasted image"))
    image = data.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[:, : image.width()]
    return Opened(replace(to_picture(pixels.copy()), name="pasted image"))


def _read_text(text: str, **options: Any) -> Any:
    from kmeans_studio.formats.tables import TableOptions, read_table
    from kmeans_studio.pipeline.opening import Opened

    return Opened(table=read_table(text.encode(errors="replace"), TableOptions(**options)))


def _read_again(table: Any, **options: Any) -> Any:
    from kmeans_studio.pipeline.opening import Opened

    return Opened(table=table.read_again(**options))


def _make_points(name: str) -> Any:
    from kmeans_studio.formats.tables import table_from_array
    from kmeans_studio.pipeline.opening import Opened

    sample = POINT_SAMPLES[name]
    return Opened(table=table_from_array(sample.make(np.random.default_rng(0)), sample.columns, sample.title))


def _with_preview(read: Callable[[], Any]) -> Job[tuple[Any, Any]]:
    def work() -> tuple[Any, Any]:
        opened = read()
        if opened.picture is not None:
            from kmeans_studio.pipeline.preview.image import ImagePreview

            return opened, ImagePreview(opened.picture, opened.frame)
        from kmeans_studio.pipeline.preview.table.points import PointPreview

        return opened, opened.table and PointPreview(opened.table)

    return in_background("Opening", work)


class Opener(QObject):
    started = Signal()
    opened = Signal(object, object, object)  # what was read, its preview, and a sample's own settings
    failed = Signal()

    def __init__(self, space: Workspace) -> None:
        super().__init__(space)
        self._space = space
        space.actions.bind(open=self._ask, open_folder=self._ask_for_folder)
        space.desk.welcome.sample_chosen.connect(self.open_sample)
        for name in [*PHOTOS, *POINT_SAMPLES]:
            title = name if name in PHOTOS else POINT_SAMPLES[name].title
            space.actions.menus["Samples"].addAction(title, partial(self.open_sample, name))
        self._remember([])

    def open_paths(self, paths: Sequence[Path], **options: Any) -> None:
        if paths:
            paths = [path.absolute() for path in paths]
            self.read(partial(_read_paths, paths), options, lambda *read: self._arrive(paths, *read))

    def open_sample(self, name: str) -> None:
        read = partial(_read_paths, [PHOTOS[name][0]]) if name in PHOTOS else partial(_make_points, name)
        settings = POINT_SAMPLES[name].settings if name in POINT_SAMPLES else None
        self.read(read, {}, lambda opened, preview: self.opened.emit(opened, preview, settings))

    def open_beside(self, path: Path, show: Callable[[Any, Any], None]) -> None:
        """Read one image of the open list, without starting new work."""
        self.read(partial(_read_paths, [path]), {}, show)

    def read_again(self, table: Any, **options: Any) -> None:
        self.read(partial(_read_again, table), options, self._announce)

    def open_mime(self, mime: QMimeData) -> None:
        urls, text = mime.urls(), mime.text().strip()
        if not urls and 0 < len(text) < 4096:  # an address or a path, copied as text
            lines = text.splitlines()
            if all(re.match(r"(https?|ftp|file)://\S+$", line) for line in lines):
                urls = list(map(QUrl, lines))
            elif all(Path(line.strip('"')).is_absolute() and lexists(line.strip('"')) for line in lines):
                urls = [QUrl.fromLocalFile(line.strip('"')) for line in lines]
        raw = next((kind for kind in _RAW_TYPES if mime.hasFormat(kind)), None)
        # Spreadsheets offer a picture of the cells as well as their text.
        cells = not urls and "\n" in text
        if files := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            self.open_paths(files)
        elif (raw or mime.hasImage()) and not cells:
            data = bytes(mime.data(raw).data()) if raw else b""
            self.read(partial(_read_data, data or QImage(mime.imageData() or QImage())), {}, self._announce)
        elif urls:
            self._space.say(_WEB.format(urls[0].toString()[:100]), "error")
        elif text:
            self.read(partial(_read_text, mime.text()), {}, self._announce)
        else:
            self._space.say("There is no image, file or table in that.", "error")

    def read(self, reader: Callable[..., Any], options: dict[str, Any], done: Callable[[Any, Any], None]) -> None:
        def fail(error: Exception) -> None:
            def again(**more: Any) -> Callable[[], None]:
                return partial(self.read, reader, options | more, done)

            choices: list[Choice] = []
            if isinstance(error, FrameChoiceError):
                pages = range(1, min(error.count, _MOST_FRAME_CHOICES) + 1)
                choices = [(f"Page {page}", again(frame=page)) for page in pages]
            elif option := getattr(error, "option", ""):
                choices = [(label, again(**{option: value})) for label, value in error.choices]  # type: ignore[attr-defined]
            self.failed.emit()
            self._space.report(error, choices)

        self._space.say("")
        self.started.emit()
        work = partial(_with_preview, partial(reader, **options))
        self._space.opening.replace(Task(work, lambda read: done(*read), fail))

    def _arrive(self, paths: list[Path], opened: Any, preview: Any) -> None:
        self._space.preferences.set("folder", str(paths[0].parent))
        self._space.preferences.set("export_folder", "")
        self._remember(paths[:1] if len(paths) == 1 else [])
        self._announce(opened, preview)

    def _announce(self, opened: Any, preview: Any) -> None:
        self.opened.emit(opened, preview, None)

    def _remember(self, paths: list[Path]) -> None:
        preferences, menu = self._space.preferences, self._space.actions.menus["Recent"]
        earlier = [name for name in preferences.get("recent", list[Any]()) if isinstance(name, str)]
        recent = list(dict.fromkeys([*map(str, paths), *earlier]))[:_MOST_RECENT]
        preferences.set("recent", recent)
        menu.clear()
        menu.setEnabled(bool(recent))
        for path in map(Path, recent):
            menu.addAction(as_caption(f"{path.name}  ({path.parent.name})"), partial(self.open_paths, [path]))

    def _ask(self) -> None:
        from kmeans_studio.formats.images.kinds import IMAGE_SUFFIXES
        from kmeans_studio.formats.palettes import READABLE_SUFFIXES
        from kmeans_studio.formats.tables import TABLE_SUFFIXES

        kinds = {"Images": sorted(IMAGE_SUFFIXES), "Tables": TABLE_SUFFIXES, "Palettes": READABLE_SUFFIXES}
        every = list(dict.fromkeys(suffix for suffixes in kinds.values() for suffix in suffixes))
        self.open_paths(dialogs.ask_to_open(self._space, "Open", {"Images, tables and palettes": every, **kinds}))

    def _ask_for_folder(self) -> None:
        if folder := dialogs.ask_for_folder(self._space, "Open a folder of images"):
            self.open_paths([folder])
