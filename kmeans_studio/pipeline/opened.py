"""What opening takes and gives, as plain values. Importing this loads no reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kmeans_studio.errors import FileError
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.inputs import Input
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.table import TableProject
from kmeans_studio.settings.reading import TableOptions

if TYPE_CHECKING:
    from kmeans_studio.formats.tables import Table


@dataclass(frozen=True)
class Answers:
    """What the user has said to the questions that reading raised."""

    frame: int | None = None
    reading: TableOptions | None = None
    moved: Mapping[Path, Path] = field(default_factory=dict)  # where a project's sources are now


@dataclass(frozen=True, eq=False, kw_only=True)
class Opened:
    notices: tuple[str, ...] = ()
    palette: Palette | None = None  # one that came with the images, or alone
    model: Path | None = None  # a saved model that came alone
    is_saved_work: bool = False  # its settings are its own, and are not to be carried over from other work
    project_file: Path | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class OpenedImage(Opened):
    project: ImageProject
    picture: Picture  # the first that could be read
    inputs: Sequence[Input] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class OpenedTable(Opened):
    project: TableProject
    table: "Table"


class UnreadTableError(FileError):
    """A table that could not be read as it was asked for. Other options of reading may get past it."""

    def __init__(self, cause: FileError, project: TableProject, readings: Mapping[str, TableOptions]) -> None:
        super().__init__(str(cause))
        self.project = project
        self.readings = readings  # those that the reader itself suggests, by their labels
