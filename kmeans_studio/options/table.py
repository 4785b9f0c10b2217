"""The options of `cluster`."""

import csv
import io
import os
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import unquote

from kmeans_studio.errors import SettingsError
from kmeans_studio.options.image import METHOD, SEED
from kmeans_studio.options.rows import Kind, Option, OptionTable
from kmeans_studio.options.scalars import SWITCH, WHOLE
from kmeans_studio.settings.fit import STARTS
from kmeans_studio.settings.reading import TableOptions
from kmeans_studio.settings.table import Cell, PointSettings

COLUMNS = "columns (by default, chosen and scaled as the table needs)"
REUSE = "names and models"
BY_ROW = "rows, counted from 1, as the window's Copy as command gives them"
FIT = "fit"
READING = "reading, where the file alone does not say"


def _names(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, Iterable):
        raise SettingsError(f"{value!r} is not a list of names.")
    return tuple(value)


def _names_from_text(text: str) -> list[str]:
    try:
        return next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        raise SettingsError(f"{text!r} is not a list of names with commas between.") from None


def _listed_names(value: object) -> tuple[str, ...]:
    """From Python too, one text may hold several."""
    if value is False:
        return ()
    return _names(_names_from_text(value) if isinstance(value, str) else value)


def _names_text(names: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def _start(value: object) -> object:
    if isinstance(value, str) and value in STARTS:
        return value
    if not isinstance(value, str):
        return value
    try:
        return [list(map(float, row.split(","))) for row in value.strip("; ").split(";")]
    except ValueError:
        raise SettingsError(f'init must be one of {", ".join(STARTS)}, or centres such as "3,3;4,4".') from None


def _start_text(start: str | tuple[tuple[float, ...], ...]) -> str:
    return start if isinstance(start, str) else ";".join(",".join(map(repr, center)) for center in start)


def _rows(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        return [int(row) for row in value.split(",") if row.strip()]
    except ValueError:
        raise SettingsError(f"{value!r} is not a list of rows such as 4,7.") from None


def _rows_text(rows: Iterable[int]) -> str:
    return ",".join(map(str, rows))


def _cells(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        cells = [cell.split(",") for cell in value.split(";") if cell.strip()]
        return [(int(row), unquote(column), float(number)) for row, column, number in cells]
    except ValueError:
        raise SettingsError(f'{value!r} is not a list of cells such as "3,x,1.5;3,y,2".') from None


def _cells_text(cells: Iterable[Cell]) -> str:
    """In a column's name, the two separators and the percent sign are written as in a web address."""
    escapes = str.maketrans({"%": "%25", ",": "%2C", ";": "%3B"})
    return ";".join(f"{row},{column.translate(escapes)},{number!r}" for row, column, number in cells)


def _path(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise SettingsError(f"model must be the path of a saved model, not {value!r}.")
    return os.fspath(value)


class _ListOrNone(Option):
    """An empty list is written as the flag's --no- form."""

    def words(self, value: object) -> list[str]:
        return super().words(value or False)


NAMES = Kind(_listed_names, _names_text)
ROWS = Kind(_rows, _rows_text)

TABLE_OPTIONS = OptionTable(
    PointSettings(),
    [
        Option("k", "Clusters", "the number of clusters, or auto", WHOLE, "N"),
        Option(
            "columns",
            "Columns",
            "the columns to use (default: the numbers, bar codes, years and class labels)",
            Kind(_names, _names_text, from_text=_names_from_text),
            "a,b",
            group=COLUMNS,
        ),
        Option(
            "raw",
            "As it is",
            "choose nothing: take every column of numbers, with nothing standardized or logged",
            SWITCH,
            group=COLUMNS,
            switch=True,
        ),
        Option(
            "standardize",
            "Standardize",
            "give every column mean 0 and spread 1, so that all count alike",
            SWITCH,
            group=COLUMNS,
            switch=True,
        ),
        _ListOrNone("log", "Logarithm", "cluster the logarithm of these columns", NAMES, "a,b", group=COLUMNS),
        Option("names", "Names", "for clusters 0, 1, and so on", NAMES, "a,b", group=REUSE),
        Option("model", "Model", "label the rows by this, and fit nothing", Kind(_path), "MODEL.json", group=REUSE),
        Option(
            "init",
            "Start",
            "k-means++, random, positions, or centres as 3,3;4,4",
            Kind(_start, _start_text),
            "START",
            group=FIT,
        ),
        Option("n_init", "Restarts", "run this many starts, and keep the lowest inertia", WHOLE, "N", group=FIT),
        replace(METHOD, group=FIT),
        Option(
            "algorithm",
            "Algorithm",
            "Elkan skips distances by the triangle inequality; the result is the same",
            choices={"auto": "Fastest", "lloyd": "Lloyd", "elkan": "Elkan"},
            group=FIT,
        ),
        Option("batch_size", "Batch size", "the points drawn for each minibatch step", WHOLE, "N", group=FIT),
        Option(
            "swaps",
            "Swap centres",
            "escape local minima (default: unless centres are given)",
            SWITCH,
            group=FIT,
            switch=True,
        ),
        replace(SEED, group=FIT),
        Option("name_rows", "Named rows", "each name goes to the cluster of its row", ROWS, "N,N", group=BY_ROW),
        Option("drop_rows", "Delete points", "leave these out", ROWS, "N,N", group=BY_ROW),
        Option(
            "set_cells",
            "Move points",
            "set values, as 3,x,1.5;3,y,2. A row past the last is added",
            Kind(_cells, _cells_text),
            "CELLS",
            group=BY_ROW,
        ),
    ],
)

READING_OPTIONS = OptionTable(
    TableOptions(),
    [
        Option(
            "separator", "Separator", "a character, or comma, semicolon, tab or space", Kind(), "CHAR", group=READING
        ),
        Option("decimal", "Decimal mark", "point or comma", metavar="MARK", group=READING),
        Option("header", "Header", "whether the first row holds names", SWITCH, group=READING, switch=True),
        Option("encoding", "Encoding", "such as cp1251", metavar="NAME", group=READING),
        Option("sheet", "Sheet", "of a workbook: a name, or a position from 1", metavar="NAME", group=READING),
        Option("skip_rows", "Rows to skip", "lines above the table", WHOLE, "N", group=READING),
    ],
)
