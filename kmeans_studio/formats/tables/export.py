"""Write labelled rows and centres as CSV, TSV or .xlsx."""

import csv
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.atomic import atomic_open
from kmeans_studio.formats.tables.cells import NumberStyle, StoredNumber, is_text
from kmeans_studio.formats.tables.columns import column_names, unique_name
from kmeans_studio.formats.tables.source import Block, Source

EXPORT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# Any cell that starts like a formula, bar a plain negative number.
_SUSPECT = re.compile(r"\0\s*(?:[=@+]|-(?![\d.,]+(?:[eE][-+]?\d+)?\0))")

RowWriter = Callable[[list[list[str]]], None]


def check_export_path(path: str | PathLike[str]) -> None:
    """Lets a caller refuse a bad name before any work."""
    if Path(path).suffix.lower() not in EXPORT_SUFFIXES:
        suffixes = ", ".join(EXPORT_SUFFIXES)
        raise FileError(f"Cannot write {Path(path).name}: a table's name must end in one of {suffixes}.")


def check_labels(labels: ArrayLike, rows: int) -> np.ndarray:
    array = np.asarray(labels)
    if array.shape != (rows,) or array.dtype.kind not in "iu":
        raise SettingsError(f"The labels must be {rows:,} whole numbers, one for each row.")
    return array


def _neutralised(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet show text that it would otherwise run."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) and is_text(cell) else cell


@contextmanager
def _text_writer(path: Path, separator: str, mark_encoding: bool) -> Iterator[RowWriter]:
    with atomic_open(path) as file:

        def write(rows: list[list[str]]) -> None:
            if _SUSPECT.search("\0".join(["", *map("\0".join, rows), ""])):
                rows = [[_neutralised(cell) for cell in cells] for cells in rows]
            text = io.StringIO()
            csv.writer(text, delimiter=separator).writerows(rows)
            file.write(text.getvalue().encode("utf-8", "surrogateescape"))

        if mark_encoding:
            file.write("\ufeff".encode())
        yield write


def _has_decimal_commas(source: Source) -> bool:
    return NumberStyle(",") in source.layout.styles


def _writer(path: str | PathLike[str], source: Source | None = None) -> AbstractContextManager[RowWriter]:
    check_export_path(path)
    suffix, styles = Path(path).suffix.lower(), source.layout.styles if source else []
    if suffix == ".xlsx":
        from kmeans_studio.formats.tables.sheet_export import sheet_writer  # openpyxl is slow to import

        return sheet_writer(Path(path), styles)
    separator = "\t"
    if suffix == ".csv":
        usual = ";" if source and _has_decimal_commas(source) else ","
        separator = source.separator if source and source.separator in (",", ";", "|") else usual
    return _text_writer(Path(path), separator, source is not None and source.needs_byte_order_mark)


def export_labelled(
    source: Source, labelled: Iterable[tuple[Block, np.ndarray]], path: str | PathLike[str]
) -> Generator[float, None, None]:
    """Write each block with its labels, yielding the fraction done."""
    names, width = column_names(source.layout), source.layout.width
    heading = unique_name("cluster", {name.casefold() for name in names})
    with _writer(path, source) as write:
        write([[*(source.layout.header or names), heading]])
        for block, labels in labelled:
            texts = {label: str(label) if label >= 0 else "" for label in np.unique(labels).tolist()}
            rows = block.rows.cells
            for cells, label in zip(rows, labels.tolist(), strict=True):
                cells.insert(width, texts[label])  # before any remark beyond the last column
            write(rows)
            yield block.fraction


def write_centres(
    names: Sequence[str], centres: ArrayLike, sizes: ArrayLike, path: str | PathLike[str], source: Source | None = None
) -> None:
    """One row for each cluster: its number, its centre and its size. Text follows the style of `source`."""
    points, counts = np.asarray(centres, np.float64), np.asarray(sizes)
    if counts.ndim != 1 or points.shape != (len(counts), len(names)):
        raise SettingsError("Each centre needs a size, and a value for each column.")
    taken = {name.casefold() for name in names}
    rows = [[unique_name("cluster", taken), *names, unique_name("size", taken)]]
    in_sheet = Path(path).suffix.lower() == ".xlsx"
    mark = "," if source and not in_sheet and source.separator != "," and _has_decimal_commas(source) else "."
    for number, (point, count) in enumerate(zip(points.tolist(), counts.tolist(), strict=True)):
        rows.append([StoredNumber(str(value).replace(".", mark)) for value in (number, *point, count)])
    with _writer(path, source) as write:
        write(rows)
