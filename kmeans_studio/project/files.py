"""The `.kmeans` file."""

import os
from pathlib import Path

from kmeans_studio.errors import MissingSourceError, SettingsError
from kmeans_studio.project.base import Project, Stored, field
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.table import TableProject
from kmeans_studio.project.versioned import VersionedFormat

PROJECT_SUFFIX = ".kmeans"
_FORMAT = VersionedFormat("project", 1)
_KINDS: dict[str, type[Project]] = {ImageProject.kind: ImageProject, TableProject.kind: TableProject}


def is_project(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == PROJECT_SUFFIX


def check_project_name(path: str | os.PathLike[str]) -> None:
    if not is_project(path):
        raise SettingsError(f"Cannot save a project as {Path(path).name}: end its name in {PROJECT_SUFFIX}.")


def save_project(project: Project, path: Path) -> None:
    check_project_name(path)
    _FORMAT.write(path, project.stored(_folder_of(path)))


def load_project(path: Path) -> Project:
    def understand(stored: Stored) -> Project:
        kind = field(stored, "kind", str)
        if kind not in _KINDS:
            raise SettingsError(f"There is no kind of project called {kind!r}.")
        return _KINDS[kind].from_stored(stored, _folder_of(path))

    return _FORMAT.read(path, understand)


def check_sources(project: Project) -> None:
    for path in project.source.paths:
        if not os.path.exists(path):  # noqa: PTH110 - this one never raises
            raise MissingSourceError(f"The project's source {path} has been moved or deleted.", path)


def _folder_of(path: Path) -> Path:
    """Paths in a project lead from the real file, even if it was reached through a link."""
    return Path(os.path.realpath(path)).parent
