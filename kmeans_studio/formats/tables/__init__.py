"""Tables of points: read whole or streamed, and written back with their clusters.

Libraries do the parsing (pyarrow, calamine, NumPy, `csv` and `json`), and load only when a table is read. What is ours
is the judgement of what is data:

- `opening` picks a `source` for the kind of file, which gives a `layout` and `blocks` of rows.
- `splitting` finds the separator, `header` and `years` the header, and `cells` which cells are numbers.
- `asides` sets totals and comments aside, and `columns` says which columns are data.
- `notes` names whatever was left out.
"""

from kmeans_studio.formats.tables.columns import Column
from kmeans_studio.formats.tables.doubts import AmbiguousTableError
from kmeans_studio.formats.tables.export import EXPORT_SUFFIXES, check_export_path, write_centres
from kmeans_studio.formats.tables.opening import TABLE_SUFFIXES, is_table
from kmeans_studio.formats.tables.preview import TablePreview, preview_table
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
    "TablePreview",
    "TableStream",
    "check_export_path",
    "is_table",
    "open_stream",
    "preview_table",
    "read_table",
    "table_from_array",
    "write_centres",
    "write_labelled",
]
