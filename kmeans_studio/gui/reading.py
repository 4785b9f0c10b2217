"""What the opener runs on its lane. Each function imports its readers there, so that the window need not wait."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtGui import QImage

from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import in_background
from kmeans_studio.pipeline.opened import Answers, Opened, OpenedImage, OpenedTable
from kmeans_studio.project.base import Project, Source
from kmeans_studio.project.image import ImageProject

if TYPE_CHECKING:
    from kmeans_studio.pipeline.preview.image import ImagePreview

Reader = Callable[[Answers], Opened]


class Arrival(NamedTuple):
    opened: Opened
    preview: "ImagePreview | None" = None  # of an image

    @property
    def sources(self) -> tuple[Path, ...]:
        return self.opened.project.source.paths if isinstance(self.opened, OpenedImage | OpenedTable) else ()


def read_paths(paths: Sequence[Path], answers: Answers) -> Opened:
    from kmeans_studio.pipeline.opening import open_paths

    return open_paths(paths, answers)


def read_project(project: Project, answers: Answers, is_saved_work: bool) -> Opened:
    from kmeans_studio.pipeline.opening import open_project, open_saved

    return open_saved(project, answers) if is_saved_work else open_project(project, answers)


def read_image_data(data: bytes | QImage, answers: Answers) -> Opened:
    from kmeans_studio.formats.images.reading import to_picture
    from kmeans_studio.pipeline.pasting import as_png

    if isinstance(data, QImage):
        image = data.convertToFormat(QImage.Format.Format_RGBA8888)
        rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
        data = as_png(to_picture(rows[:, : image.width()]))
    return read_project(ImageProject(Source(data=data)), answers, is_saved_work=False)


def read_with_preview(reader: Reader, answers: Answers) -> Job[Arrival]:
    def read() -> Arrival:
        from kmeans_studio.formats.images.reading import configure_pillow

        configure_pillow()
        opened = reader(answers)
        if isinstance(opened, OpenedTable):
            import_module("kmeans_studio.pipeline.preview.table.points")
        if not isinstance(opened, OpenedImage):
            return Arrival(opened)
        from kmeans_studio.pipeline.image.shared import shared_by_files
        from kmeans_studio.pipeline.preview.image import ImagePreview

        shared = shared_by_files(opened.inputs, opened.project.frame) if len(opened.inputs) > 1 else None
        return Arrival(opened, ImagePreview(opened.picture, shared))

    return in_background("Opening", read)


def read_another(preview: "ImagePreview", path: Path, frame: int | None) -> Job["ImagePreview"]:
    """Another image of the list that `preview` is in."""
    from kmeans_studio.formats.images.reading import read_image

    return in_background("Opening", lambda: preview.for_another(read_image(path, frame=frame)))
