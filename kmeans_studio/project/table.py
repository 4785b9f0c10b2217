"""Work on a table."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS
from kmeans_studio.project import base
from kmeans_studio.project.base import Project, Stored, found_from, relative_to
from kmeans_studio.settings.reading import TableOptions
from kmeans_studio.settings.table import PointSettings


@dataclass(frozen=True)
class TableProject(Project):
    kind: ClassVar[str] = "table"
    settings: PointSettings = field(default_factory=PointSettings)
    reading: TableOptions = field(default_factory=TableOptions)

    def stored(self, folder: Path) -> dict[str, object]:
        settings = TABLE_OPTIONS.stored(self.settings)
        if self.settings.model is not None:
            settings["model"] = relative_to(folder, Path(self.settings.model))
        return super().stored(folder) | {"reading": READING_OPTIONS.stored(self.reading), "settings": settings}

    @classmethod
    def from_stored(cls, stored: Stored, folder: Path) -> Self:
        settings = TABLE_OPTIONS.make(base.field(stored, "settings", dict))
        if settings.model is not None:
            settings = replace(settings, model=str(found_from(folder, settings.model)))
        return replace(
            super().from_stored(stored, folder),
            settings=settings,
            reading=READING_OPTIONS.make(base.field(stored, "reading", dict, {})),
        )
