"""Tell a table's kind from its content."""

import re
from os import PathLike
from pathlib import Path

from kmeans_studio.formats import file_kinds
from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError, identify, looks_binary
from kmeans_studio.formats.tables.array_source import ArraySource
from kmeans_studio.formats.tables.source import Opener, Source
from kmeans_studio.formats.tables.text_source import TextSource
from kmeans_studio.settings.reading import TableOptions

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".xlsx", ".xlsm", ".npy")
_UNREAD_SUFFIXES = (".xls", ".ods", ".npz", ".parquet")  # tables all the same, owed a table's message
_HEAD_BYTES = 4096


def is_table(path: str | PathLike[str]) -> bool:
    """True for a table, even a damaged one. Ask `is_palette` first, as a text palette has numbers too."""
    named = Path(path).suffix.lower() in TABLE_SUFFIXES + _UNREAD_SUFFIXES
    try:
        with Path(path).open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return named and not Path(path).is_dir()
    if kind := identify(head):
        is_workbook = kind == file_kinds.ZIP and b"xl/" in head
        return kind == file_kinds.NUMPY_ARRAY or is_workbook or (named and kind != file_kinds.IMAGE)
    text = decode(head)[0]
    lines = [line for line in text.splitlines() if line.strip()]
    numeric = sum(bool(re.search(r"(^|[,;|\s])[-+\"]*\.?\d[\d.eE+-]*\"?([,;|\s]|$)", line)) for line in lines)
    return named or (not looks_binary(text) and 2 * numeric > len(lines))


def open_source(opener: Opener, options: TableOptions) -> Source:
    with opener() as file:
        kind = identify(file.read(_HEAD_BYTES))
    if kind is None:
        return TextSource(opener, options)
    if kind == file_kinds.NUMPY_ARRAY:
        return ArraySource(opener)
    if kind == file_kinds.ZIP:
        from kmeans_studio.formats.tables.sheet_source import SheetSource  # openpyxl is slow to import

        return SheetSource(opener, options)
    raise ContentError(f"it is {kind}; a table must be saved as CSV, .xlsx or .npy")
