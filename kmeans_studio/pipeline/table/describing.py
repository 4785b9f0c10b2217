"""What sets each cluster apart: its profile across the columns, and its counts against a column of text."""

from typing import NamedTuple

import numpy as np

from kmeans_studio.pipeline.table.prepare import PointSet

_MOST_CATEGORIES = 40
_JUDGED_ROWS = 2000
OTHERS = "(others)"
BLANK = "(blank)"


class Profile(NamedTuple):
    columns: tuple[str, ...]
    centers: np.ndarray  # (k, columns) in the table's units
    overall: np.ndarray  # (columns,) the centre of all the rows
    deviations: np.ndarray  # (k, columns) from that, in each column's standard deviations
    separation: np.ndarray  # (columns,) the share of each one's variance that lies between the clusters


class Counts(NamedTuple):
    column: str
    categories: tuple[str, ...]
    counts: np.ndarray  # (k, categories)


def profile_of(points: PointSet, centers: np.ndarray, sizes: np.ndarray) -> Profile:
    """`centers` are prepared, so a logged column is judged by its logs, as it was clustered."""
    mean = points.mean
    spreads = np.sqrt(points.samples.variances) if points.count else np.zeros(len(mean))
    deviations = (centers - mean) / np.where(spreads > 0, spreads, np.inf)
    separation = np.minimum(sizes @ deviations**2 / max(1, sizes.sum()), 1)
    undo = points.preparation.undo
    return Profile(points.columns, undo(centers), undo(mean[None])[0], deviations, separation)


def counts_against(points: PointSet, labels: np.ndarray, k: int, column: str) -> Counts:
    """How many of each cluster's points have each value of a column. The rarest of many values are pooled."""
    codes, texts = points.table.categories(column)
    categories = [text.strip() or BLANK for text in texts]
    rows = points.rows
    in_table = rows < len(codes)  # a point added by hand has no such value
    codes = codes[rows[in_table]]

    totals = np.bincount(codes, minlength=len(categories))
    commonest = np.argsort(-totals, kind="stable")[: min(_MOST_CATEGORIES, np.count_nonzero(totals))]
    kept = sorted(commonest.tolist(), key=lambda code: _sort_key(categories[code]))
    places = np.full(len(categories), len(kept))
    places[kept] = np.arange(len(kept))
    counts = np.zeros((k, len(kept) + 1), int)
    np.add.at(counts, (labels[in_table], places[codes]), 1)

    names = tuple(categories[code] for code in kept)
    if counts[:, -1].any():
        return Counts(column, (*names, OTHERS), counts)
    return Counts(column, names, counts[:, :-1])


def best_column_to_count(points: PointSet) -> str | None:
    """Of the columns that were not clustered, the first that sorts the rows into a few kinds, or else any."""
    others = [column for column in points.table.columns if column.name not in points.columns]
    others.sort(key=lambda column: column.kind != "text")
    for column in others:
        kinds = len(set(points.table.texts(column.name, slice(0, _JUDGED_ROWS))))
        if 1 < kinds <= min(_MOST_CATEGORIES, points.count / 2):
            return column.name
    return others[0].name if others else None


def _sort_key(category: str) -> tuple[bool, int, str]:
    """Whole numbers by size, then words by the alphabet, then the blank."""
    return category == BLANK, len(category) if category.isdecimal() else 1000, category.casefold()
