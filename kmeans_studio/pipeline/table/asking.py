"""From what a command or a Python call asks of a table to a project and its outputs. This loads no kernel."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.tables import check_export_path
from kmeans_studio.options.rows import Options
from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS
from kmeans_studio.pipeline.outputs import OutputPlan, StrPath, guard_source
from kmeans_studio.project.base import Source
from kmeans_studio.project.files import check_project_name, check_sources, is_project, load_project
from kmeans_studio.project.table import TableProject
from kmeans_studio.settings.table import PointSettings


class Outputs(NamedTuple):
    labelled: StrPath | None = None
    centers: StrPath | None = None
    model: StrPath | None = None
    project: StrPath | None = None

    def check(self, project: TableProject, overwrite: bool, guard_existing: bool) -> None:
        """Refuse, before any work, what could not or must not be written. Only the labelled table may replace
        the source. With `guard_existing`, any other file that exists needs `overwrite` too."""
        source = next(iter(project.source.paths), None)
        if self.labelled is not None:
            check_export_path(self.labelled, source)
        if self.centers is not None:
            check_export_path(self.centers)
        if self.project is not None:
            check_project_name(self.project)

        model = project.settings.model
        plan = OutputPlan([*project.source.paths, *([Path(model)] if model else [])])
        if self.labelled is not None:
            plan.add_named(self.labelled, overwrite or not guard_existing, replacing=source)
            guard_source(source, self.labelled, overwrite)
        for path in (self.centers, self.model, self.project):
            if path is not None:
                plan.add_named(path, overwrite or not guard_existing)


def table_project(table: StrPath | bytes, options: Options, moved_to: Path | None = None) -> TableProject:
    """Options win over those of a saved project, and `moved_to` over its source."""
    project = _base_project(table, moved_to)
    reading = READING_OPTIONS.among(options)
    changes = TABLE_OPTIONS.parse({name: value for name, value in options.items() if name not in reading})
    settings = PointSettings() if "model" in changes else project.settings
    return replace(
        project, settings=replace(settings, **changes), reading=READING_OPTIONS.make(reading, project.reading)
    )


def _base_project(table: StrPath | bytes, moved_to: Path | None) -> TableProject:
    if isinstance(table, bytes):
        return TableProject(Source(data=table))
    if not is_project(table):
        if moved_to is not None:
            raise SettingsError("cluster takes one table at a time.")
        return TableProject(Source((Path(table),)))
    project = load_project(Path(table))
    if not isinstance(project, TableProject):
        raise SettingsError(f"{table} is a picture's project: give it to quantize.")
    if moved_to is not None:
        return replace(project, source=Source((moved_to,)))
    check_sources(project)
    return project
