"""Unsaved work, kept as project files in the user's own folder so that it outlasts quitting and a crash."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import platformdirs

from kmeans_studio.errors import FileError
from kmeans_studio.options.image import IMAGE_OPTIONS
from kmeans_studio.project.base import Project
from kmeans_studio.project.files import PROJECT_SUFFIX, load_project, save_project
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.table import TableProject

_MOST_KEPT = 30  # of work on files. Pasted work exists nowhere else, so it stays until the user clears it.
_OWN_TO_A_PICTURE = (*(row.name for row in IMAGE_OPTIONS if not row.portable), "lock", "order", "palette")


class Shelved(NamedTuple):
    path: Path
    label: str
    sources: tuple[Path, ...]
    has_edits: bool
    is_pasted: bool
    saved_at: float


def new_place() -> Path:
    return _folder() / f"{time.time_ns()}{PROJECT_SUFFIX}"


def is_on_shelf(path: Path) -> bool:
    return path.parent == _folder()


def describe(project: Project, place: Path, saved_at: float) -> Shelved:
    source = project.source
    if source.paths:
        first, *others = source.paths
        label = f"{first.name} and {len(others)} more" if others else first.name
    else:
        label = f"Sample: {source.example}" if source.example else f"Pasted {project.kind}"
    return Shelved(place, label, source.paths, _has_edits(project), not source.paths, saved_at)


def shelve(project: Project, place: Path) -> None:
    with suppress(OSError):  # saving will name the cause
        place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_project(project, place)


def shelved_work() -> list[Shelved]:
    """The newest first. This also clears away the oldest."""
    found = []
    for place in _folder().glob(f"*{PROJECT_SUFFIX}"):
        with suppress(FileError, OSError):
            found.append(describe(load_project(place), place, place.stat().st_mtime))
    found.sort(key=lambda work: work.saved_at, reverse=True)
    oldest = [work for work in found if not work.is_pasted][_MOST_KEPT:]
    discard(oldest)
    return [work for work in found if work not in oldest]


def discard(works: list[Shelved]) -> None:
    for work in works:
        with suppress(OSError):
            work.path.unlink()


def _has_edits(project: Project) -> bool:
    """Whether it holds more than the settings that pass from one source to the next."""
    if isinstance(project, TableProject):
        return replace(project.settings, k="auto") != TableProject().settings
    assert isinstance(project, ImageProject)
    return any(getattr(project.settings, name) != getattr(IMAGE_OPTIONS.defaults, name) for name in _OWN_TO_A_PICTURE)


def _folder() -> Path:
    return platformdirs.user_state_path("kmeans-studio", appauthor=False) / "work"
