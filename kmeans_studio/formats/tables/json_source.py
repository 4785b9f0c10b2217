"""JSON records: in a list, one to a line, under one key of an object, or turned into an object of columns."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.tables.blocks import Block, columns_of
from kmeans_studio.formats.tables.cells import StoredNumber, in_style, infer_styles, is_text
from kmeans_studio.formats.tables.header import NO_ROWS
from kmeans_studio.formats.tables.layout import HEAD_ROWS, Layout, check_width, usual_vector_length
from kmeans_studio.formats.tables.source import Content, Source, encoding_of, open_text
from kmeans_studio.settings.reading import TableOptions

_BLOCK_RECORDS = 2000
Cells = dict[str, str]  # of one record, by column


def _parse(text: str, first_line: int = 1) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        found = quoted(text[error.pos : error.pos + 20].partition("\n")[0])
        raise ContentError(f"it is not valid JSON at {found} on line {line}, or is cut short") from error
    except (RecursionError, ValueError) as error:
        raise ContentError("its JSON is too deeply nested, or has a number that is too long") from error


def _named(names: list[object], rows: list[object]) -> list[object]:
    keys = list(map(str, names))
    if len(set(keys)) < len(keys):
        raise ContentError("two of its columns have the same name")
    records: list[object] = []
    for number, row in enumerate(rows, 1):
        if isinstance(row, list) and len(row) > len(keys):
            raise ContentError(f"record {number} has {len(row)} values where the table has {len(keys)} columns")
        records.append(dict(zip(keys, row, strict=False)) if isinstance(row, list) else row)
    return records


def _lists_of_records(document: dict[str, object]) -> list[list[object]]:
    """Those that lie least deep."""
    lists = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    objects = (value for value in document.values() if isinstance(value, dict))
    return lists or [records for inner in objects for records in _lists_of_records(inner)]


def _is_keyed_by_row(document: dict[str, dict[str, object]]) -> bool:
    """Whether an object of objects is {row: {column: value}}, and not {column: {row: value}}. pandas writes both."""
    inner = next(iter(document.values()))
    outer_counts = all(map(str.isdecimal, document))
    inner_counts = all(map(str.isdecimal, inner))
    if outer_counts != inner_counts:
        return outer_counts
    # A column holds one kind of value, and a row may mix them. Failing that, a table has more rows than columns.
    if any(_mixes_kinds(part.values()) for part in document.values()):
        return True
    if any(_mixes_kinds([part.get(key) for part in document.values()]) for key in inner):
        return False
    return len(document) > len(inner)


def _mixes_kinds(values: Iterable[object]) -> bool:
    return len({isinstance(value, str) for value in values if value is not None}) > 1


def _records_in(document: object) -> list[object]:
    match document:
        case [list(names), *rows] if all(isinstance(name, str) and is_text(name) for name in names):
            return _named(names, rows)
        case [dict(), list(records)]:  # details of the page come first, as the World Bank sends them
            return records
        case list(records):
            return records
        case {"columns": list(names), "data": list(rows)}:  # as pandas writes with orient="split"
            return _named(names, rows)
    if not isinstance(document, dict) or "format" in document:
        raise ContentError("it is JSON, but not a table")
    tables = _lists_of_records(document)
    if len(tables) > 1:
        raise ContentError("it holds several lists of records, where a table is one")
    if tables:
        return tables[0]

    # Single values beside the columns, such as a title, describe the whole table.
    parts = {name: part for name, part in document.items() if isinstance(part, list | dict)}
    if not parts:
        return [document]
    objects = {name: part for name, part in parts.items() if isinstance(part, dict)}
    if objects == parts and _is_keyed_by_row(objects):
        return [{"index": key, **record} for key, record in objects.items()]
    by_row: dict[object, dict[str, object]] = {}
    for name, column in parts.items():
        for key, value in column.items() if isinstance(column, dict) else enumerate(column):
            by_row.setdefault(key, {})[name] = value
    return list(by_row.values())


def _text(value: object) -> str:
    if type(value) in (int, float):
        return StoredNumber(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode("utf-8", "replace").decode()  # JSON can spell half a character


def _cells(record: object, prefix: str = "") -> Cells:
    """A nested key is named as `outer.inner`."""
    if not isinstance(record, dict):
        values = record if isinstance(record, list) else [record]
        return _cells({f"column {number}": value for number, value in enumerate(values, 1)})
    cells: Cells = {}
    for key, value in record.items():
        name = prefix + _text(key)
        if isinstance(value, dict):
            cells |= _cells(value, f"{name}.")
        elif value is not None:
            cells[name] = _text(value)
    return cells


class JsonSource(Source):
    row_word = "record"

    def __init__(self, content: Content, options: TableOptions) -> None:
        self._content = content
        self._options = options
        self._encoding = encoding_of(content, options.encoding)

    @cached_property
    def _whole(self) -> list[object] | None:
        """The records of a single document. None for one record to a line, which is never held whole."""
        with open_text(self._content, self._encoding) as (file, _):
            first = file.readline()
            second = next(filter(str.strip, file), "")
            if first.rstrip().endswith(("}", "]")) and second.lstrip().startswith(("{", "[")):
                return None
            return _records_in(_parse(first + second + file.read()))

    def _records(self) -> Iterator[tuple[Cells, float]]:
        """Each record, with the fraction of the file up to it."""
        if self._whole is not None:
            for number, record in enumerate(self._whole, 1):
                yield _cells(record), number / len(self._whole)
            return
        with open_text(self._content, self._encoding) as (file, fraction_read):
            for number, line in enumerate(file, 1):
                if text := line.strip().removeprefix("\ufeff"):  # files that were joined keep their marks
                    yield _cells(_parse(text, number)), fraction_read()

    @cached_property
    def layout(self) -> Layout:
        names = list(dict.fromkeys(chain.from_iterable(cells for cells, _ in self._records())))
        if not names:
            raise ContentError(NO_ROWS)
        check_width(len(names))
        head = [cells for cells, _ in islice(self._records(), HEAD_ROWS)]
        columns = [[cells[name] for cells in head if name in cells] for name in names]
        styles = infer_styles(columns, "", self._options.decimal)
        return Layout(names, styles, [usual_vector_length(cells) for cells in columns])

    def blocks(self) -> Iterator[Block]:
        layout = self.layout
        styles = dict(zip(layout.header or (), layout.styles, strict=True))
        records = self._records()
        first = 1
        while batch := list(islice(records, _BLOCK_RECORDS)):
            rows = [[in_style(cells.get(name, ""), style) for name, style in styles.items()] for cells, _ in batch]
            _, fraction = batch[-1]
            yield Block(layout, columns_of(rows, layout.width), first + np.arange(len(rows)), fraction)
            first += len(rows)
