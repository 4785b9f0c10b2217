"""Tables of points: read whole or streamed, and written back with their clusters."""

from kmeans_studio.formats.tables.columns import Column
from kmeans_studio.formats.tables.export import EXPORT_SUFFIXES, check_export_path, write_centres
from kmeans_studio.formats.tables.opening import TABLE_SUFFIXES, is_table
from kmeans_studio.formats.tables.options import AmbiguousTableError
from kmeans_studio.formats.tables.stream import TableStream, open_stream
from kmeans_studio.formats.tables.table import Table, read_table, table_from_array, write_labelled
from kmeans_studio.settings.reading import TableOptions

__all__ = [
    "EXPORT_SUFFIXES",
    "TABLE_SUFFIXES",
    "AmbiguousTableError",
    "Column",
    "Table",
    "TableOptions",
    "TableStream",
    "check_export_path",
    "is_table",
    "open_stream",
    "read_table",
    "table_from_array",
    "write_centres",
    "write_labelled",
]
