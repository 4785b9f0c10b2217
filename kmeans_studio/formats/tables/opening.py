"""Tell a table's kind from its content."""

import codecs
import re
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from kmeans_studio.errors import FileError
from kmeans_studio.formats import file_kinds
from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError, identify, looks_binary
from kmeans_studio.formats.tables.source import Content, Source, open_content
from kmeans_studio.settings.reading import TableOptions

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".gz"),
    *(".xlsx", ".xlsm", ".xls", ".ods"),
    *(".npy", ".parquet", ".json", ".jsonl", ".ndjson"),
)
_HEAD_BYTES = 4096
_PARQUET = b"PAR1\x15"
_WORKBOOKS = (file_kinds.ZIP, file_kinds.OLD_OFFICE, file_kinds.OPEN_DOCUMENT)
_JSON = re.compile(r'(\s*(```|//).*)?\s*(\{\s*["}]|\[\s*[\[{\]])')  # with a fence or a comment, it is refused as JSON
_OUR_JSON = re.compile(r'(?s)\s*\{.*"format"\s*:')  # a project, a palette or a model
_NUMBER_IN_LINE = re.compile(r'(^|[,;|\s])[-+"]*\.?\d[\d.eE+-]*"?([,;|\s]|$)')


def _head(content: Content) -> bytes:
    with open_content(content) as (file, _):
        return file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)


def is_table(path: str | PathLike[str]) -> bool:
    """True for a table, even a damaged one. Ask `is_palette` first, as a text palette has numbers too."""
    suffix = Path(path).suffix.lower()
    named = suffix in TABLE_SUFFIXES or suffix == ".npz"  # which is refused, but with a table's message
    if suffix == ".kmeans":
        return False
    try:
        head = _head(Path(path))
    except (OSError, ContentError):
        return named and not Path(path).is_dir()
    if kind := identify(head):
        is_workbook = kind in _WORKBOOKS and (b"xl/" in head or b"opendocument.spreadsheet" in head)
        is_array = kind == file_kinds.NUMPY_ARRAY or head.startswith(_PARQUET)
        return is_workbook or is_array or (named and kind != file_kinds.IMAGE)
    text, _ = decode(head)
    if _JSON.match(text):
        return suffix in (".jsonl", ".ndjson") or not _OUR_JSON.match(text)
    if suffix == ".json":
        return False
    lines = [line for line in text.splitlines() if line.strip()]
    with_numbers = sum(bool(_NUMBER_IN_LINE.search(line)) for line in lines)
    return named or (not looks_binary(text) and 2 * with_numbers > len(lines))


def require_parser() -> None:
    if find_spec("pyarrow") is None:
        raise FileError("Tables need pyarrow, which has no build for Windows on ARM: install with an x64 Python.")


def open_source(content: Content, options: TableOptions) -> Source:
    """Each reader is imported only for its own kind of file, as their libraries are slow to load."""
    require_parser()
    head = _head(content)
    kind = identify(head)
    if head.startswith(_PARQUET) or kind == file_kinds.NUMPY_ARRAY:
        from kmeans_studio.formats.tables.typed_source import ArraySource, ParquetSource

        return ArraySource(content) if kind == file_kinds.NUMPY_ARRAY else ParquetSource(content, options)
    if kind in _WORKBOOKS:
        from kmeans_studio.formats.tables.sheet_source import SheetSource

        return SheetSource(content, options)
    if kind is not None:
        raise ContentError(f"it is {kind}; a table must be text, a workbook, JSON, Parquet or .npy")
    if options.separator is None and _JSON.match(decode(head)[0]):
        from kmeans_studio.formats.tables.json_source import JsonSource

        return JsonSource(content, options)
    from kmeans_studio.formats.tables.text_source import TextSource

    return TextSource(content, options)
