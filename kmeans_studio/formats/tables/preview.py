"""The top of a file, both raw and as it is understood, for a user who is choosing how to read it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from os import PathLike
from pathlib import Path

from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables.columns import Column
from kmeans_studio.formats.tables.doubts import reading_table
from kmeans_studio.formats.tables.opening import open_source
from kmeans_studio.formats.tables.source import Source, name_of
from kmeans_studio.formats.tables.table import Table, table_of_blocks
from kmeans_studio.settings.reading import AUTOMATIC, TableOptions


@dataclass(frozen=True)
class TablePreview:
    """To make line N the header, read with `skip_rows=N - 1` and `header=True`."""

    raw: list[list[str]] = field(default_factory=list)  # with any title; none for JSON, Parquet and .npy
    raw_lines: list[int] = field(default_factory=list)  # the line of each raw row, from 1
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    separator: str = ""
    is_text: bool = False
    header_line: int | None = None
    first_line: int | None = None  # of the data
    columns: tuple[Column, ...] = ()  # judged from the first few megabytes
    cells: list[list[str]] = field(default_factory=list)
    notices: tuple[str, ...] = ()
    error: FileError | None = None  # why it cannot be read with these options


def _as_understood(table: Table, rows: int) -> TablePreview:
    return TablePreview(
        header_line=table.source.layout.header_line,
        first_line=table.source.layout.first_line,
        columns=table.columns,
        cells=table.cells(slice(rows)),
        notices=table.notices,
    )


def _with_raw_rows(preview: TablePreview, source: Source, rows: int) -> TablePreview:
    raw = []
    with suppress(FileError), reading_table(""):  # the preview has this error already
        raw = source.raw_rows(rows)
    return replace(
        preview,
        raw=[[cell.encode("utf-8", "replace").decode() for cell in row.cells] for row in raw],
        raw_lines=[row.line for row in raw],
        sheets=source.sheets,
        sheet=source.sheet,
        separator=source.separator,
        is_text=source.row_word == "line",
    )


def preview_table(
    table: str | PathLike[str] | bytes, options: TableOptions = AUTOMATIC, rows: int = 50
) -> TablePreview:
    """Works for a file that `read_table` refuses, and never raises `FileError`."""
    content = table if isinstance(table, bytes) else Path(table)
    name = name_of(content)
    source = None
    try:
        with reading_table(name):
            source = open_source(content, options)
            head = table_of_blocks(source, list(islice(source.blocks(), 1)), name)
        preview = _as_understood(head, rows)
    except FileError as error:
        preview = TablePreview(error=error)
    return _with_raw_rows(preview, source, rows + (options.skip_rows or 0)) if source else preview
