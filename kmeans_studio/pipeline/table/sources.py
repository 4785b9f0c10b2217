"""The table that a project names."""

import numpy as np

from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables import Table, read_table, table_from_array
from kmeans_studio.pipeline.table.examples import POINT_SAMPLES
from kmeans_studio.project.table import TableProject


def table_of(project: TableProject) -> Table:
    source = project.source
    if not source.example:
        return read_table(source.paths[0] if source.data is None else source.data, project.reading)
    if source.example not in POINT_SAMPLES:
        raise FileError(f"There is no sample called {source.example!r}.")
    sample = POINT_SAMPLES[source.example]
    return table_from_array(sample.make(np.random.default_rng(0)), sample.columns, sample.title)
