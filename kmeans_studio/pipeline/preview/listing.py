"""The window's work on a list of images. The readers are imported only when it runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmeans_studio.errors import FileError
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native import warmup
from kmeans_studio.pipeline.batch.inputs import Input
from kmeans_studio.pipeline.batch.names import Assignment, Destination
from kmeans_studio.pipeline.batch.outcomes import Outcome
from kmeans_studio.pipeline.batch.planning import assign_outputs
from kmeans_studio.pipeline.making import possible_formats, with_shared_palette
from kmeans_studio.pipeline.outputs import Target
from kmeans_studio.project.image import ImageProject

if TYPE_CHECKING:
    from kmeans_studio.pipeline.preview.image import ImagePreview


class Thumbnail(NamedTuple):
    path: Path
    pixels: np.ndarray | None = None  # None if the file cannot be read
    file_size: int | None = None


def fill_rows(
    preview: "ImagePreview", project: ImageProject, unseen: Sequence[Path], unsized: Sequence[Input], side: int
) -> Job[list[Outcome]]:
    """A thumbnail for each file that is unseen, and then the outcome that each one unsized would have. They
    arrive as the details of `Progress`, and nothing is written."""
    from kmeans_studio.formats.images.reading import read_thumbnail
    from kmeans_studio.pipeline.batch.running import Delivery, run_batch

    for path in unseen:
        try:
            thumbnail = Thumbnail(path, read_thumbnail(path, side), path.stat().st_size)
        except (FileError, OSError):
            thumbnail = Thumbnail(path)
        yield Progress(str(path), None, thumbnail)

    yield from warmup.compiled(warmup.EVERY_IMAGE)
    project = yield from preview.with_shared_palette(project)
    nowhere = dict.fromkeys(possible_formats(project), Target(Path(), is_pipe=True))
    # One file at a time leaves the other cores to the picture on show.
    trial = Delivery(write=lambda path, data: None, files_at_once=1)
    return (yield from run_batch([Assignment(entry, nowhere) for entry in unsized], project, trial))


def export_all(
    project: ImageProject, inputs: Sequence[Input], folder: Path | None, replacing: set[Path] | None
) -> Job[list[Outcome]]:
    """With `replacing`, only those inputs are done, over their outputs. No original is ever replaced."""
    from kmeans_studio.pipeline.batch.running import Delivery, run_batch

    yield from warmup.compiled(warmup.EVERY_IMAGE)
    assignments = assign_outputs(project, inputs, Destination(folder, may_replace_sources=False))
    chosen = [each for each in assignments if replacing is None or each.input.path in replacing]
    project = yield from with_shared_palette(project, inputs)
    return (yield from run_batch(chosen, project, Delivery(overwrite=replacing is not None)))
