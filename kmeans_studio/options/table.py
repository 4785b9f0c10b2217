"""The options of `cluster`."""

import csv
import io
from collections.abc import Iterable
from dataclasses import replace

from kmeans_studio.errors import SettingsError
from kmeans_studio.options.image import METHOD, SEED
from kmeans_studio.options.rows import Kind, Option, OptionTable
from kmeans_studio.options.scalars import SWITCH, WHOLE
from kmeans_studio.settings.fit import STARTS
from kmeans_studio.settings.reading import TableOptions
from kmeans_studio.settings.table import PointSettings

FIT = "fit"
READING = "reading, where the file alone does not say"


def _names(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, Iterable):
        raise SettingsError(f"{value!r} is not a list of names.")
    return tuple(value)


def _names_from_text(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])


def _names_text(names: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def _start(value: object) -> object:
    if isinstance(value, str) and value in STARTS:
        return value
    rows = [row.split(",") for row in value.strip("; ").split(";")] if isinstance(value, str) else value
    try:
        return tuple(tuple(map(float, row)) for row in rows)  # type: ignore[attr-defined]
    except (TypeError, ValueError):
        raise SettingsError(f"init must be one of {', '.join(STARTS)}, or centres such as 3,3;4,4.") from None


def _start_text(start: str | tuple[tuple[float, ...], ...]) -> str:
    return start if isinstance(start, str) else ";".join(",".join(map(repr, center)) for center in start)


NAMES = Kind(_names, _names_text, from_text=_names_from_text)

TABLE_OPTIONS = OptionTable(
    PointSettings(),
    [
        Option("k", "Clusters", "the number of clusters, or auto", WHOLE, "N"),
        Option("columns", "Columns", "the columns to use (default: all numbers, bar row numbers)", NAMES, "a,b"),
        Option("log", "Logarithm", "the columns whose logarithm is clustered", NAMES, "a,b"),
        Option("raw", "As it is", "every column of numbers, with nothing standardized or logged", SWITCH, switch=True),
        Option("names", "Names", "of the clusters, in order", NAMES, "a,b"),
        Option("model", "Model", "label the rows by a saved model, and fit nothing", metavar="MODEL.json"),
        Option("standardize", "Standardize", "give every column mean 0 and spread 1", SWITCH, switch=True),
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
