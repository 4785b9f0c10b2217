"""A start without randomness: cut the widest cluster across its principal axis, again and again
(Orchard and Bouman, 1991). Its cost grows with the square of the dimensions, so it suits colours."""

from typing import Any

import numpy as np

from kmeans_studio.clustering.samples import Samples
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import full, lane_numbers, load, store, total, where

_LANES = 16
_POWER_STEPS = 6


def split_centers(samples: Samples, k: int) -> np.ndarray:
    """At most `k` centres: fewer if the samples run out."""
    count, dimensions = samples.count, samples.dimensions
    # Coordinates, then weights, then two rows of working space; padded for whole vectors.
    columns = np.zeros((dimensions + 3, count + _LANES), np.float32)
    origin, scale = samples.frame
    columns[:dimensions, :count] = (samples.points.T - origin[:, None]) * scale
    columns[dimensions, :count] = samples.weights / samples.weights.max()
    means, axes = np.zeros((2, k, dimensions))
    spans, widths = np.zeros((k, 2), np.int64), np.zeros(k)
    spans[0, 1] = count
    work = (np.empty(count, np.uint32), np.empty((dimensions + 1, dimensions)))
    found = _split(columns, spans, means, axes, widths, *work)
    return means[:found] / scale + origin


@inline
def _moment(columns: Any, start: int, stop: int, a: int, a_mean: float, b: int, b_mean: float) -> float:
    """The weighted sum of (column a - its mean) times (column b - its mean); a column of -1 counts as 1."""
    stride, sums = columns.shape[1], full(_LANES, 0, np.float32)
    for at in range(start, stop, _LANES):
        term = where(lane_numbers(_LANES) < stop - at, load(columns, (len(columns) - 3) * stride + at, _LANES), 0)
        if a >= 0:
            term *= load(columns, a * stride + at, _LANES) - a_mean
        if b >= 0:
            term *= load(columns, b * stride + at, _LANES) - b_mean
        sums += term
    return np.float64(total(sums))


@inline
def _describe(columns: Any, start: int, stop: int, mean: Any, axis: Any, matrix: Any) -> float:
    """Find a cluster's mean and principal axis, and return its weighted squared extent along that axis."""
    dimensions, none, widest = len(mean), np.int64(-1), 0
    weight = _moment(columns, start, stop, none, 0.0, none, 0.0)
    for a in range(dimensions):
        mean[a] = _moment(columns, start, stop, a, 0.0, none, 0.0) / max(weight, 1e-300)
        for b in range(a + 1):
            matrix[a, b] = matrix[b, a] = _moment(columns, start, stop, a, mean[a], b, mean[b])
        widest = a if matrix[a, a] > matrix[widest, widest] else widest
    for a in range(dimensions):
        axis[a] = a == widest
    length, product = 0.0, matrix[dimensions]
    for _ in range(_POWER_STEPS):
        length = 0.0
        for a in range(dimensions):
            product[a] = 0.0
            for b in range(dimensions):
                product[a] += matrix[a, b] * axis[b]
            length += product[a] * product[a]
        length = np.sqrt(length)
        for a in range(dimensions):
            axis[a] = product[a] / max(length, 1e-300)
    return length if stop - start > 1 else 0.0


@inline
def _cut(columns: Any, start: int, stop: int, mean: Any, axis: Any, places: Any) -> int:
    """Bring the samples on one side of the mean to the front, and return where the others begin."""
    stride, sides, moved = columns.shape[1], columns[-2], columns[-1]
    for at in range(start, stop, _LANES):
        side = full(_LANES, 0, np.float32)
        for a in range(len(mean)):
            side += (load(columns, a * stride + at, _LANES) - mean[a]) * axis[a]
        store(sides, at, side)
    front, back = start, stop - 1
    for at in range(np.uint64(start), np.uint64(stop)):
        behind = np.int64(sides[at] > 0)
        places[at] = front + (back - front) * behind
        front, back = front + 1 - behind, back - behind
    for a in range(len(mean) + 1):
        column = columns[a]
        for at in range(np.uint64(start), np.uint64(stop)):
            moved[places[at]] = column[at]
        for at in range(np.uint64(start), np.uint64(stop)):
            column[at] = moved[at]
    return front


@kernel
def _split(columns: Any, spans: Any, means: Any, axes: Any, widths: Any, places: Any, matrix: Any) -> int:
    found, widest = 1, 0
    while True:
        for half in range(min(found, 2)):
            at = found - 1 if half else widest
            widths[at] = _describe(columns, spans[at, 0], spans[at, 1], means[at], axes[at], matrix)
        while True:
            for at in range(found):
                widest = at if widths[at] > widths[widest] else widest
            if found == len(means) or widths[widest] <= 0:
                return found
            start, stop = spans[widest, 0], spans[widest, 1]
            middle = _cut(columns, start, stop, means[widest], axes[widest], places)
            if start < middle < stop:
                break
            widths[widest] = 0.0
        spans[widest, 1], spans[found, 0], spans[found, 1] = middle, middle, stop
        found += 1
