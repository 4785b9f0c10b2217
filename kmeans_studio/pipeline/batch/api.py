"""The Python entry points for many images."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from kmeans_studio.errors import SettingsError
from kmeans_studio.jobs import finish
from kmeans_studio.pipeline.batch.inputs import SUFFIX, find_inputs
from kmeans_studio.pipeline.batch.names import Destination
from kmeans_studio.pipeline.batch.outcomes import Outcome
from kmeans_studio.pipeline.batch.planning import assign_outputs
from kmeans_studio.pipeline.batch.running import Delivery, run_batch
from kmeans_studio.pipeline.making import with_shared_palette
from kmeans_studio.pipeline.outputs import StrPath
from kmeans_studio.project.asking import compressing, project_for, quantizing
from kmeans_studio.project.image import ImageProject


def quantize_files(
    paths: StrPath | Iterable[StrPath],
    k: int | str | None = None,
    *,
    output: StrPath | None = None,
    suffix: str = SUFFIX,
    shared_palette: bool = False,
    overwrite: bool = False,
    skip_if_larger: bool = False,
    frame: int | None = None,
    preset: str | Path | None = None,
    **options: object,
) -> list[Outcome]:
    """Quantize files and folders, or a project's, into the folder `output`, or beside each input under `suffix`."""
    project = quantizing(_project(paths, frame, skip_if_larger), {"k": k, **options}, preset)
    project = replace(project, shared_palette=shared_palette or project.shared_palette)
    return _run(project, output, suffix, overwrite)


def compress_files(
    paths: StrPath | Iterable[StrPath],
    quality: float | None = None,
    *,
    output: StrPath | None = None,
    suffix: str = SUFFIX,
    overwrite: bool = False,
    skip_if_larger: bool = False,
    frame: int | None = None,
    **options: object,
) -> list[Outcome]:
    """Compress files and folders, with the inputs and outputs of `quantize_files`."""
    project = compressing(_project(paths, frame, skip_if_larger), {"quality": quality, **options})
    return _run(project, output, suffix, overwrite)


def _project(paths: StrPath | Iterable[StrPath], frame: int | None, skip_if_larger: bool) -> ImageProject:
    listed = [paths] if isinstance(paths, str | PathLike) else paths
    project, project_file = project_for([Path(path) for path in listed])
    if project.source.data is not None:
        raise SettingsError(f"{project_file} holds a pasted image and no files: give it to quantize.")
    return replace(project, frame=frame or project.frame, skip_if_larger=skip_if_larger or project.skip_if_larger)


def _run(project: ImageProject, output: StrPath | None, suffix: str, overwrite: bool) -> list[Outcome]:
    destination = Destination(None if output is None else Path(output), suffix)
    found = find_inputs(project.source.paths, destination.folder, suffix)
    for notice in found.notices:
        logging.getLogger("kmeans_studio").warning(notice)
    assignments = assign_outputs(project, found.files, destination)
    project = finish(with_shared_palette(project, found.files))
    return finish(run_batch(assignments, project, Delivery(overwrite)))
