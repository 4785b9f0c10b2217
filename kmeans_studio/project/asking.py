"""From what a command or a Python call asks for to a project. Options win over a preset, and that over a project."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kmeans_studio.errors import SettingsError
from kmeans_studio.options.compress import COMPRESS_OPTIONS, FRAMING_OPTIONS
from kmeans_studio.options.image import make_settings
from kmeans_studio.options.rows import Options
from kmeans_studio.project.base import Source
from kmeans_studio.project.files import check_sources, is_project, load_project
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.presets import find_preset


def image_project(path: Path) -> ImageProject:
    project = load_project(path)
    if not isinstance(project, ImageProject):
        raise SettingsError(f"{path} is a table's project: give it to cluster.")
    return project


def project_for(paths: Sequence[Path]) -> tuple[ImageProject, Path | None]:
    """The project that these inputs ask for, and its file if the first is one. Images that are named after a
    project take the place of its own."""
    if not paths or not is_project(paths[0]):
        return ImageProject(Source(tuple(paths))), None
    project_file, *images = paths
    project = image_project(project_file)
    if images:
        return replace(project, source=Source(tuple(images))), project_file
    check_sources(project)
    return project, project_file


def quantizing(project: ImageProject, options: Options, preset: str | Path | None = None) -> ImageProject:
    settings = project.settings if preset is None else find_preset(preset).applied_to(project.settings)
    return replace(project, settings=make_settings(options, settings), compress=None)


def compressing(project: ImageProject, options: Options) -> ImageProject:
    framing = {row.name: options[row.name] for row in FRAMING_OPTIONS if row.name in options}
    own = {name: value for name, value in options.items() if name not in framing}
    earlier = project.compress or COMPRESS_OPTIONS.defaults
    if own.get("quality") is not None or own.get("max_size") is not None:  # a new goal takes the old one's place
        earlier = replace(earlier, quality=None, max_size=None)
    settings = make_settings(framing, project.settings)
    return replace(project, settings=settings, compress=COMPRESS_OPTIONS.make(own, earlier))
