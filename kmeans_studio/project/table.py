"""Work on a table."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS
from kmeans_studio.project import base
from kmeans_studio.project.base import Project, Stored
from kmeans_studio.settings.reading import TableOptions
from kmeans_studio.settings.table import PointSettings


@dataclass(frozen=True)
class TableProject(Project):
    kind: ClassVar[str] = "table"
    settings: PointSettings = field(default_factory=PointSettings)
    reading: TableOptions = field(default_factory=TableOptions)

    def stored(self, folder: Path) -> dict[str, object]:
        return super().stored(folder) | {
            "reading": READING_OPTIONS.stored(self.reading),
            "settings": TABLE_OPTIONS.stored(self.settings),
        }

    @classmethod
    def from_stored(cls, stored: Stored, folder: Path) -> Self:
        return replace(
            super().from_stored(stored, folder),
            settings=TABLE_OPTIONS.make(base.field(stored, "settings", dict)),
            reading=READING_OPTIONS.make(base.field(stored, "reading", dict, {})),
        )
