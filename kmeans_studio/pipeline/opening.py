"""Whatever was dropped, pasted or named, sorted by kind and read. Importing this loads no kernel."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from kmeans_studio.errors import FileError, FrameChoiceError
from kmeans_studio.formats.images.reading import IMAGE_SUFFIXES, is_image, read_image
from kmeans_studio.formats.palettes import is_palette, read_palette
from kmeans_studio.options.table import READING_OPTIONS
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.inputs import Input, find_inputs
from kmeans_studio.pipeline.opened import Answers, Opened, OpenedImage, OpenedTable, UnreadTableError
from kmeans_studio.pipeline.outputs import is_file, is_folder
from kmeans_studio.project.base import Project, Source
from kmeans_studio.project.files import check_sources, is_project, load_project
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.table import TableProject
from kmeans_studio.settings.table import PointSettings

PASTED_IMAGE = "pasted image"
_MOST_NAMED = 3
_HEAD_BYTES = 256


def open_paths(paths: Sequence[Path], answers: Answers) -> Opened:
    """A project comes first, then images with one palette, then a table. Anything else is named in a notice."""
    kinds = {path: _kind(path) for path in paths}
    projects, images, tables, palettes, models = (
        [path for path in kinds if kinds[path] == kind] for kind in ("project", "image", "table", "palette", "model")
    )
    if projects:
        used = projects[:1]
        opened = replace(open_saved(load_project(used[0]), answers), project_file=used[0])
    elif images:
        used = images + palettes[:1]
        opened = open_project(ImageProject(Source(tuple(images))), answers)
    elif tables:
        used = tables[:1] + models[:1]
        settings = PointSettings(model=str(models[0])) if models else PointSettings()
        opened = open_project(TableProject(Source((tables[0],)), settings=settings), answers)
    elif models:
        used = models[:1]
        opened = Opened(model=models[0])
    elif palettes:
        used = palettes[:1]
        opened = Opened()
    else:
        used = [paths[0]]
        opened = open_project(ImageProject(Source(tuple(used))), answers)  # its error names the cause
    if palettes and palettes[0] in used:
        opened = replace(opened, palette=read_palette(palettes[0]))
    if left := sorted(kinds.keys() - set(used)):
        notice = f"Left out {_listed(left)}: the window holds images and one palette, or one table, or one project."
        opened = replace(opened, notices=(*opened.notices, notice))
    return opened


def open_saved(project: Project, answers: Answers) -> Opened:
    paths = tuple(answers.moved.get(path, path) for path in project.source.paths)
    project = replace(project, source=replace(project.source, paths=paths))
    check_sources(project)
    return replace(open_project(project, answers), is_saved_work=True)


def open_project(project: Project, answers: Answers) -> Opened:
    if isinstance(project, TableProject):
        return _open_table(replace(project, reading=answers.reading or project.reading))
    assert isinstance(project, ImageProject)
    return _open_images(replace(project, frame=answers.frame or project.frame))


def _open_images(project: ImageProject) -> OpenedImage:
    if project.source.data is not None:
        picture = read_image(project.source.data, frame=project.frame, name=PASTED_IMAGE)
        return OpenedImage(project=project, picture=picture)
    found = find_inputs(project.source.paths)
    inputs = [entry for entry in found.files if not entry.is_special]
    if not inputs:
        raise FileError(f"There are no images in {_listed(project.source.paths)}.")
    picture = _first_readable(inputs, project.frame)
    return OpenedImage(project=project, picture=picture, inputs=inputs, notices=found.notices)


def _open_table(project: TableProject) -> OpenedTable:
    # Images do not wait for the table readers.
    from kmeans_studio.formats.tables import AmbiguousTableError
    from kmeans_studio.pipeline.table.sources import table_of

    try:
        return OpenedTable(project=project, table=table_of(project))
    except AmbiguousTableError as error:
        readings = {
            label: READING_OPTIONS.make({error.option: value}, project.reading) for label, value in error.choices
        }
        raise UnreadTableError(error, project, readings) from error
    except FileError as error:
        raise UnreadTableError(error, project, {}) from error


def _kind(path: Path) -> Literal["project", "image", "palette", "table", "model", "other"]:
    if is_folder(path) or is_image(path):
        return "image"
    if is_project(path):
        return "project"
    if _is_model(path):
        return "model"
    if is_palette(path):
        return "palette"
    from kmeans_studio.formats.tables import is_table

    if is_table(path):
        return "table"
    return "image" if path.suffix.lower() in IMAGE_SUFFIXES else "other"


def _is_model(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not is_file(path):
        return False
    with suppress(OSError), path.open("rb") as file:
        return b"kmeans-studio model" in file.read(_HEAD_BYTES)
    return False


def _first_readable(inputs: Sequence[Input], frame: int | None) -> Picture:
    faults = []
    for entry in inputs:
        try:
            return read_image(entry.path, frame=frame)
        except FileError as error:
            faults.append(error)
    raise next((fault for fault in faults if isinstance(fault, FrameChoiceError)), faults[0])


def _listed(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(path.name or str(path) for path in paths[:_MOST_NAMED]) + more
