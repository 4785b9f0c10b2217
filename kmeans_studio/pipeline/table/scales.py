"""Whether columns share a scale, and which of them are too skewed to cluster as they are.

k-means adds up squared differences, so the widest column decides. That is right when all columns measure the same
thing (petals in cm, pixels, an embedding), and standardizing those only amplifies noise. It is wrong when the width
is an accident of the unit (grams beside millimetres). Headings are believed where they state units; otherwise the
spreads must differ by more than those of one kind of measurement usually do.
"""

from collections.abc import Sequence

import numpy as np

from kmeans_studio.pipeline.table.headings import are_coordinates, is_embedding, is_series, unit_of

# The widest spread over the narrowest, beyond which the units are taken to differ.
_UNEVEN_NAMED = 5  # columns with names of their own
_UNEVEN_SERIES = 10  # x1, x2, ..., or no headings
_UNEVEN_COORDINATES = 20  # x and y, or so few of a series that they may well be

_MANY_COLUMNS = 8  # from here on, a typical column is a better yardstick than the narrowest
_NARROW_SHARE = 0.15  # of the rows; small enough to lie within one cluster

_LEAST_ROWS_FOR_SKEW = 30
_HEAVY_SKEW = 1.5
_LONG_TAIL = 4  # the 99th percentile over the median
_MOST_NEGATIVE = 0.05  # refunds and the like, as a share of the rows
_JUDGED_VALUES = 2_000_000


def sample_to_judge(values: np.ndarray) -> np.ndarray:
    """Enough of the (rows, columns) values to judge them by."""
    most_rows = max(2000, _JUDGED_VALUES // max(values.shape[1], 20))
    if len(values) > most_rows:
        # Drawn by lot, as every nth row could fall in step with the file's order.
        values = values[np.random.default_rng(0).integers(len(values), size=most_rows)]
    return values.astype(np.float64)


def varies(means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """A constant column's spread is rounding noise."""
    return spreads > 1e-12 * np.abs(means)


def units_differ(headings: Sequence[str], values: np.ndarray) -> bool:
    live = varies(values.mean(axis=0), values.std(axis=0))
    headings = [heading for heading, is_live in zip(headings, live, strict=True) if is_live]
    values = values[:, live]
    if len(headings) < 2:
        return False

    units = {unit_of(heading) for heading in headings}
    if len(units - {None}) > 1:
        return True
    if None not in units or _are_one_instrument(headings, values):
        return False

    spreads = values.std(axis=0)
    if are_coordinates(headings) or (is_series(headings) and len(headings) <= 3):
        limit = _UNEVEN_COORDINATES
    elif is_series(headings):
        limit = _UNEVEN_SERIES
    else:
        return _unevenness(spreads) > _UNEVEN_NAMED
    # Clusters in a row also widen one axis, but they are as tight along it as across it.
    return min(_unevenness(spreads), _unevenness(_tightest_widths(values))) > limit


def skewed_amounts(headings: Sequence[str], values: np.ndarray) -> tuple[str, ...]:
    """The columns, such as spend, in which a few huge values would each take a cluster to themselves."""
    if len(values) < _LEAST_ROWS_FOR_SKEW or _are_one_instrument(headings, values):
        return ()
    if len(headings) > 1 and are_coordinates(headings):
        return ()
    return tuple(heading for heading, column in zip(headings, values.T, strict=True) if _is_skewed_amount(column))


def log_scale(column: np.ndarray) -> float:
    """The `s` of log(1 + value / s): a small value of the column's own, so that its unit does not matter."""
    sizes = np.abs(column[column != 0])
    return float(np.quantile(sizes, 0.01, method="lower")) if len(sizes) else 1.0


def _are_one_instrument(headings: Sequence[str], values: np.ndarray) -> bool:
    """Whether these are many readings of one kind. Some may be all but dead, and a few unusually wide."""
    if is_embedding(headings):
        return True
    if len(headings) < _MANY_COLUMNS:
        return False
    spans = np.ptp(values, axis=0)
    if np.median(spans) >= 0.9 * spans.max():  # most fill the same range, as pixels and ratings do
        return True
    spreads = np.sort(values.std(axis=0))
    unusually_wide = len(spreads) // 64
    return is_series(headings) and spreads[-1 - unusually_wide] <= _UNEVEN_SERIES * np.median(spreads)


def _unevenness(widths: np.ndarray) -> float:
    return float(widths.max() / widths.min()) if widths.min() > 0 else np.inf


def _tightest_widths(values: np.ndarray) -> np.ndarray:
    """For each column, the shortest interval that holds a small share of the rows."""
    ordered = np.sort(values, axis=0)
    held = min(max(2, round(_NARROW_SHARE * len(values))), len(values) - 1)
    return (ordered[held:] - ordered[:-held]).min(axis=0)


def _is_skewed_amount(column: np.ndarray) -> bool:
    positive = column[column > 0]
    if np.mean(column < 0) > _MOST_NEGATIVE or len(positive) < _LEAST_ROWS_FOR_SKEW / 2:
        return False
    median, high = np.quantile(positive, [0.5, 0.99])
    if high < _LONG_TAIL * median:
        return False
    deviations = (positive - positive.mean()) / positive.std()
    return bool(np.mean(deviations**3) > _HEAVY_SKEW)
