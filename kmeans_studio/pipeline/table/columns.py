"""Which columns of numbers are measurements.

A postcode, a year of record or a class label is written as a number, but the distance between two of them says
nothing of how alike their rows are. Each rule asks for whole numbers, and then for a heading or a pattern of values
that a measurement would hardly have. In doubt a column is kept.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kmeans_studio.formats.tables.columns import Column, NamedColumns
from kmeans_studio.pipeline.table.headings import are_coordinates, is_series, stem_of, words_of

_POSTCODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz", "postleitzahl", "cep", "pincode"}
_CODE_ENDINGS = {
    *("id", "code", "key", "no", "nr", "number", "ref", "sku", "ean", "upc", "isbn", "fips", "naics", "ssn"),
    *("phone", "telephone", "tel", "mobile", "fax", "barcode", "account", "invoice", "customerid", "userid"),
}
_CODE_HEADINGS = {"pid", "uid", "index", "customer", "subject", "patient", "firm", "county", "district", "municipality"}
_YEAR_WORDS = {"year", "yr", "fy", "season", "jahr", "année", "annee", "año", "ano", "anno", "jaar"}
_AGE_WORDS = {"birth", "born", "built", "founded", "renovated"}  # such a year is an age, counted backwards
_DATE_WORDS = {"date", "timestamp", "datetime"}
_DATE_PARTS = {"month": 12, "quarter": 4, "week": 53, "day": 31, "weekday": 7}  # the largest value of each
_CLASS_ENDINGS = {
    *("class", "label", "target", "outcome", "category", "cat", "group", "type", "kind", "cluster", "segment"),
    *("species", "cultivar", "variety", "diagnosis", "digit", "status"),
    *("region", "channel", "country", "state", "store", "site", "department", "origin", "sex", "gender"),
}
_MOST_CLASSES = 60
_MOST_UNNAMED_CLASSES = 12
_ENOUGH_ROWS = 30  # for a pattern of values to be more than chance
_LONG_SERIES = 16
_FIRST_FEW = 64
_JUDGED_ROWS = 100_000


class LeftOut(NamedTuple):
    name: str
    looks_like: str  # such as "a postcode"


def not_measurements(table: NamedColumns) -> tuple[LeftOut, ...]:
    """The columns of numbers that start unticked. At least one always remains."""
    usable = set(table.default_columns)
    columns = [column for column in table.columns if column.name in usable]
    found = []
    may_be_judged_by_values = len(columns) >= 3 and not are_coordinates([column.name for column in columns])
    for place, column in enumerate(columns):
        # The first few values rule out most measurements, at no cost.
        if column.vector or np.any(column.values[:_FIRST_FEW] % 1 > 0):
            continue
        values = _numbers_of(column)
        if not len(values) or np.any(values % 1):
            continue
        looks_like = _by_heading(column.name, values)
        if not looks_like and may_be_judged_by_values and not _is_inside_a_series(place, columns):
            looks_like = _by_values(column, values, columns)
        if looks_like:
            found.append(LeftOut(column.name, looks_like))
    return tuple(found) if len(found) < len(columns) else ()


def _numbers_of(column: Column) -> np.ndarray:
    values = column.values[:: 1 + len(column.values) // _JUDGED_ROWS]
    return values[~np.isnan(values)]


def _by_heading(heading: str, values: np.ndarray) -> str | None:
    words = words_of(heading)
    if not words or values.min() < -1:  # −1 is a common class label
        return None
    if _POSTCODE_WORDS.intersection(words):
        return "a postcode"
    if len(words) == 1 and words[0] in _CODE_HEADINGS:
        return "a code"
    if words[-1] in _CODE_ENDINGS and not _may_be_a_count(words, values):
        return "a code"
    if words == ["year"]:  # in two digits too
        return "a year"
    if _YEAR_WORDS.intersection(words) and _are_years(values) and not _AGE_WORDS.intersection(words):
        return "a year"
    if _DATE_WORDS.intersection(words) and values.min() > 10_000:
        return "a date"
    if len(words) == 1 and values.max() <= _DATE_PARTS.get(words[0], -np.inf):
        return "part of a date"
    if words[-1] in _CLASS_ENDINGS and len(np.unique(values)) <= min(_MOST_CLASSES, len(values) / 2):
        return "a class label"
    return None


def _may_be_a_count(words: list[str], values: np.ndarray) -> bool:
    """`Invoice number` is a code, but `Seed number` and `Account` may hold how many, or how much."""
    is_doubtful = words[-1] in ("number", "no", "nr", "account", "invoice", "mobile", "phone")
    return is_doubtful and not (values.min() >= 1000 and values.max() < 10 * values.min())


def _are_years(values: np.ndarray) -> bool:
    return bool(values.min() >= 1800 and values.max() <= 2100)


def _by_values(column: Column, values: np.ndarray, columns: Sequence[Column]) -> str | None:
    """For a column whose heading does not give it away."""
    if len(values) < _ENOUGH_ROWS:
        return None
    distinct = np.unique(values)
    has_no_gaps = distinct[-1] - distinct[0] == len(distinct) - 1
    if has_no_gaps and len(distinct) == len(values):
        return "a code"
    is_recent = distinct[0] >= 1950 and distinct[-1] <= 2050
    if is_recent and 1 < len(distinct) <= len(values) / 3 and not _AGE_WORDS.intersection(words_of(column.name)):
        return "a year"
    could_be_classes = has_no_gaps and distinct[0] in (0, 1) and 2 <= len(distinct) <= _MOST_UNNAMED_CLASSES
    if could_be_classes and (_comes_in_blocks(values, len(distinct)) or _stands_as_label(column, columns)):
        return "a class label"
    return None


def _is_inside_a_series(place: int, columns: Sequence[Column]) -> bool:
    """Whether a column is one of many alike, such as a pixel, and at neither end. Its neighbours are enough to tell."""
    if len(columns) < _LONG_SERIES or place in (0, len(columns) - 1):
        return False
    return is_series([other.name for other in columns[place - 1 : place + 2]])


def _comes_in_blocks(values: np.ndarray, classes: int) -> bool:
    """Whether the table lists one class after another, none of them tiny."""
    changes = np.flatnonzero(np.diff(values)) + 1
    return len(changes) == classes - 1 and np.diff([0, *changes, len(values)]).min() >= 5


def _stands_as_label(column: Column, columns: Sequence[Column]) -> bool:
    """Whether it is where files for machine learning put the class: first or last, unnamed or called y."""
    if column not in (columns[0], columns[-1]):
        return False
    if column.name.lower() == "y":
        return True
    if stem_of(column.name) not in ("", "column"):
        return False
    others = [other for other in columns if other is not column]
    return all(len(np.unique(_numbers_of(other))) > _MOST_UNNAMED_CLASSES for other in others)
