"""Write labelled rows and centres as CSV, TSV or .xlsx."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables.cells import NumberStyle
from kmeans_studio.formats.tables.columns import unique_name
from kmeans_studio.formats.tables.doubts import reading_table
from kmeans_studio.formats.tables.layout import Layout
from kmeans_studio.formats.tables.opening import open_source
from kmeans_studio.formats.tables.source import Source
from kmeans_studio.jobs import Job, finish
from kmeans_studio.settings.reading import AUTOMATIC

if TYPE_CHECKING:
    from kmeans_studio.formats.tables.blocks import Block

EXPORT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


class Labelled(NamedTuple):
    block: "Block"
    labels: np.ndarray  # for each row; -1 if it was skipped


def check_export_path(path: str | PathLike[str], source_path: str | PathLike[str] | None = None) -> None:
    """Lets a caller refuse before any work: a bad name, or to replace a source that has other sheets."""
    target = Path(path)
    if target.suffix.lower() not in EXPORT_SUFFIXES:
        raise FileError(f"Cannot write {target.name}: a table's name must end in one of {', '.join(EXPORT_SUFFIXES)}.")
    is_source = False
    with suppress(OSError, ValueError):
        is_source = source_path is not None and target.samefile(source_path)
    if is_source:
        with reading_table(target.name):
            sheets = open_source(target, AUTOMATIC).sheets
        if len(sheets) > 1:
            raise FileError(f"Cannot write {target.name}: its other sheets would be lost, so choose another name.")


def check_labels(labels: ArrayLike, rows: int) -> np.ndarray:
    array = np.asarray(labels)
    if array.shape != (rows,) or array.dtype.kind not in "iu":
        raise SettingsError(f"The labels must be {rows:,} whole numbers, one for each row.")
    return array


def _has_decimal_commas(source: Source | None) -> bool:
    return source is not None and NumberStyle(",") in source.layout.styles


def _separator(path: Path, source: Source | None) -> str:
    if path.suffix.lower() != ".csv":
        return "\t"
    if source and source.separator in (",", ";", "|"):
        return source.separator
    return ";" if _has_decimal_commas(source) else ","


def _write(
    path: Path,
    source: Source | None,
    header: list[str],
    parts: Iterable[Labelled],
    added: Sequence[Sequence[str] | None],
) -> Job[None]:
    """Each of `added` is a column made from the labels: None for their numbers, or a name for each."""
    if path.suffix.lower() == ".xlsx":
        from kmeans_studio.formats.tables.sheet_export import write_sheet  # openpyxl is slow to import

        return write_sheet(path, header, parts, added)
    from kmeans_studio.formats.tables.text_export import write_text

    mark = source.byte_order_mark if source else None
    if not all(name.isascii() for names in added for name in names or ()):
        mark = True
    return write_text(path, header, parts, added, _separator(path, source), mark)


def export_labelled(
    source: Source,
    source_path: Path | None,
    parts: Iterator[Labelled],
    path: str | PathLike[str],
    cluster_names: Sequence[str] | None,
) -> Job[None]:
    check_export_path(path, source_path)
    layout = source.layout
    header = [*(layout.header or layout.names), unique_name("cluster", layout.names)]
    if cluster_names is None:
        return _write(Path(path), source, header, parts, added=[None])
    header.append(unique_name("cluster name", layout.names))
    return _write(Path(path), source, header, parts, added=[None, cluster_names])


def write_centres(
    names: Sequence[str],
    centres: ArrayLike,
    sizes: ArrayLike,
    path: str | PathLike[str],
    source: Source | None = None,
    cluster_names: Sequence[str] | None = None,
) -> None:
    """One row for each cluster: its number, its centre, its size and any name. Text follows the style of `source`."""
    from kmeans_studio.formats.tables.blocks import Block, columns_of

    check_export_path(path)
    points = np.asarray(centres, np.float64)
    counts = np.asarray(sizes)
    if counts.ndim != 1 or points.shape != (len(counts), len(names)):
        raise SettingsError("Each centre needs a size, and a value for each column.")
    header = [unique_name("cluster", names), *names, unique_name("size", names)]
    width = len(header)
    stored = [[number, *points[number].tolist(), counts[number].item()] for number in range(len(counts))]
    mark = "," if source and source.separator != "," and _has_decimal_commas(source) else "."
    cells = [[str(value).replace(".", mark) for value in row] for row in stored]
    labels = np.arange(len(counts))
    layout = Layout(header, [NumberStyle(mark)] * width, vector_lengths=[0] * width)
    block = Block(layout, columns_of(cells, width), lines=labels + 1, fraction=1, stored=stored)
    added = []
    if cluster_names is not None:
        header = [*header, unique_name("name", names)]
        added.append(cluster_names)
    finish(_write(Path(path), source, header, [Labelled(block, labels)], added))
