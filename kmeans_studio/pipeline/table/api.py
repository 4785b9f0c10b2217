"""Clustering a table file, for Python and the command line."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.tables import TableOptions, check_export_path, open_stream, read_table
from kmeans_studio.jobs import Job, finish
from kmeans_studio.native.threads import in_background
from kmeans_studio.pipeline.guarding import guard_source
from kmeans_studio.pipeline.table.model import read_model
from kmeans_studio.pipeline.table.result import Clustering, cluster, from_model, prepare_for
from kmeans_studio.pipeline.table.stream import StreamedClustering, cluster_stream
from kmeans_studio.settings.table import PointSettings

STREAM_BYTES = 250_000_000  # a larger file is streamed unless told otherwise
Source = str | PathLike[str] | bytes


def cluster_table(table: Source, k: int | str = "auto", **options: Any) -> Clustering | StreamedClustering:
    """Cluster the rows of a file. The options have the names and defaults of `kmeans-studio cluster`."""
    return finish(cluster_file(table, k=k, **options))


def cluster_file(
    table: Source,
    *,
    output: str | PathLike[str] | None = None,
    overwrite: bool = False,
    stream: bool | None = None,
    **options: Any,
) -> Job[Clustering | StreamedClustering]:
    given = {name: value for name, value in options.items() if value is not None}
    reading = TableOptions(**{x.name: given.pop(x.name) for x in fields(TableOptions) if x.name in given})
    if unknown := given.keys() - {field.name for field in fields(PointSettings)}:
        raise SettingsError(f"There is no option called {min(unknown)!r}.")
    settings, path = PointSettings(**given), None if isinstance(table, bytes) else Path(table)
    if output is not None:
        check_export_path(output)
        guard_source(path, output, overwrite)
    if path and (stream or (stream is None and path.is_file() and path.stat().st_size > STREAM_BYTES)):
        return (yield from cluster_stream(open_stream(path, reading), settings, output))
    read = yield from in_background("Reading", lambda: read_table(table, reading))
    if settings.model:
        model = read_model(settings.model)
        result = from_model(prepare_for(read, model, settings), model, settings.naming)
    else:
        result = yield from cluster(read, settings)
    if output is not None:
        result.save(output, overwrite=overwrite)
    return result
