"""Clustering a table file, for Python and the command line."""

from dataclasses import replace
from pathlib import Path

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.tables import open_stream
from kmeans_studio.jobs import Job, finish
from kmeans_studio.native.threads import in_background
from kmeans_studio.pipeline.outputs import StrPath, is_file
from kmeans_studio.pipeline.table.asking import Outputs, table_project
from kmeans_studio.pipeline.table.model import read_model
from kmeans_studio.pipeline.table.names import identify
from kmeans_studio.pipeline.table.result import Clustering, cluster
from kmeans_studio.pipeline.table.sources import table_of
from kmeans_studio.pipeline.table.stream import StreamedClustering, cluster_stream, label_stream
from kmeans_studio.project.files import save_project as write_project
from kmeans_studio.project.table import TableProject

STREAM_BYTES = 250_000_000  # a larger file is streamed unless told otherwise
_PACKED_SUFFIXES = (".gz", ".parquet")
_PACKING = 4  # such a file holds about this many times its size

Outcome = Clustering | StreamedClustering


def cluster_table(
    table: StrPath | bytes,
    k: int | str | None = None,
    *,
    output: StrPath | None = None,
    export_centers: StrPath | None = None,
    save_model: StrPath | None = None,
    save_project: StrPath | None = None,
    overwrite: bool = False,
    stream: bool | None = None,
    **options: object,
) -> Outcome:
    """Cluster the rows of a file, of a file's bytes, or of a saved project's table.

    The options have the names and defaults of `kmeans-studio cluster`. Only replacing the table itself needs
    `overwrite`.
    """
    project = table_project(table, {"k": k, **options})
    outputs = Outputs(output, export_centers, save_model, save_project)
    outputs.check(project, overwrite, guard_existing=False)
    return finish(run_project(project, outputs, stream))


def run_project(
    project: TableProject, outputs: Outputs, stream: bool | None = None, counted: str | None = None
) -> Job[Outcome]:
    """The outputs have been checked. `counted` is a column that the caller will count the clusters against."""
    result: Outcome
    if counted is None and _is_streamed(project, stream):
        result = yield from _streamed(project, outputs.labelled)
    else:
        table = yield from in_background("Reading", lambda: table_of(project))
        if counted is not None:
            table.indices([counted])  # a wrong name is refused before anything is written
        result = yield from cluster(table, project.settings)
        if outputs.labelled is not None:
            result.save(outputs.labelled, overwrite=True)
    if outputs.centers is not None:
        result.save_centers(outputs.centers)
    if outputs.model is not None:
        result.save_model(outputs.model)
    if outputs.project is not None:
        write_project(project, Path(outputs.project))
    return result


def _is_streamed(project: TableProject, asked: bool | None) -> bool:
    settings = project.settings
    if not project.source.paths:
        return False
    if settings.set_cells or settings.drop_rows or settings.name_rows:
        if asked:
            raise SettingsError("Options that name rows need the table in memory, so it cannot be streamed.")
        return False
    if asked is not None:
        return asked
    path = project.source.paths[0]
    packing = _PACKING if path.suffix.lower() in _PACKED_SUFFIXES else 1
    return is_file(path) and packing * path.stat().st_size > STREAM_BYTES


def _streamed(project: TableProject, output: StrPath | None) -> Job[StreamedClustering]:
    settings = project.settings
    stream = open_stream(project.source.paths[0], project.reading)
    if settings.model is None:
        return (yield from cluster_stream(stream, settings, output))
    model = read_model(settings.model)
    if settings.names:
        model = replace(model, names=tuple(identity.name for identity in identify(settings.naming, model.k)))
    return (yield from label_stream(stream, model, output))
