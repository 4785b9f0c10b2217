"""A start without randomness: cut the widest cluster across its principal axis, again and again (Orchard and
Bouman, 1991). Its cost grows with the square of the dimensions, so it suits colours."""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.samples import Samples
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import float64, int64, uint64
from kmeans_studio.native.simd import Vector, full, lane_numbers, load, store, total, where

_LANES = 16
_POWER_STEPS = 6


class _Columns(NamedTuple):
    """The samples in float32, reordered so that each cluster is one stretch. Rows are padded for whole vectors."""

    values: np.ndarray  # (d + 1, padded n) the coordinates in the frame, and then the weights
    sides: np.ndarray  # (padded n,) working space, as are the rest
    moved: np.ndarray  # (n,)
    places: np.ndarray  # (n,)


class _Clusters(NamedTuple):
    starts: np.ndarray  # (k,) of each one's stretch
    stops: np.ndarray  # (k,)
    means: np.ndarray  # (k, d)
    axes: np.ndarray  # (k, d) principal, of length 1
    widths: np.ndarray  # (k,) the weighted sum of squares along the axis; zero if it cannot be cut
    scatter: np.ndarray  # (d, d) working space
    product: np.ndarray  # (d,) working space


def split_centers(samples: Samples, k: int) -> np.ndarray:
    """At most `k` centres: fewer if the samples run out."""
    count, dimensions = samples.points.shape
    origin, scale = samples.frame
    columns = _Columns(
        values=np.zeros((dimensions + 1, count + _LANES), np.float32),
        sides=np.empty(count + _LANES, np.float32),
        moved=np.empty(count, np.float32),
        places=np.empty(count, np.uint32),
    )
    columns.values[:dimensions, :count] = (samples.points.T - origin[:, None]) * scale
    columns.values[dimensions, :count] = samples.weights / samples.weights.max()
    clusters = _Clusters(
        starts=np.zeros(k, np.int64),
        stops=np.full(k, count, np.int64),
        means=np.zeros((k, dimensions)),
        axes=np.zeros((k, dimensions)),
        widths=np.zeros(k),
        scatter=np.empty((dimensions, dimensions)),
        product=np.empty(dimensions),
    )
    found = _split(columns, clusters)
    return clusters.means[:found] / scale + origin


@kernel
def _split(columns: _Columns, clusters: _Clusters) -> int:
    """Cut the one cluster that holds everything into as many as there is room for, and return how many that is."""
    found = 1
    _describe(columns, clusters, int64(0))
    while found < len(clusters.means):
        widest = 0
        for cluster in range(found):
            if clusters.widths[cluster] > clusters.widths[widest]:
                widest = cluster
        if clusters.widths[widest] <= 0:
            break
        start = clusters.starts[widest]
        stop = clusters.stops[widest]
        middle = _cut(columns, start, stop, clusters.means[widest], clusters.axes[widest])
        if start < middle < stop:
            clusters.stops[widest] = clusters.starts[found] = middle
            clusters.stops[found] = stop
            for half in (widest, found):
                _describe(columns, clusters, half)
            found += 1
        else:
            clusters.widths[widest] = 0.0
    return found


@inline
def _weights_at(columns: _Columns, place: int, stop: int) -> Vector:
    """A vector of weights, with zeros from `stop` on."""
    weights = load(columns.values[len(columns.values) - 1], place, _LANES)
    return where(lane_numbers(_LANES) < stop - place, weights, 0)


@inline
def _describe(columns: _Columns, clusters: _Clusters, cluster: int) -> None:
    """Fill in a cluster's mean, axis and width."""
    start = clusters.starts[cluster]
    stop = clusters.stops[cluster]
    mean = clusters.means[cluster]
    values = columns.values

    weights = full(_LANES, 0, np.float32)
    for place in range(start, stop, _LANES):
        weights += _weights_at(columns, place, stop)
    for axis in range(len(mean)):
        sums = full(_LANES, 0, np.float32)
        for place in range(start, stop, _LANES):
            sums += _weights_at(columns, place, stop) * load(values[axis], place, _LANES)
        mean[axis] = total(sums) / max(float64(total(weights)), 1e-300)

        for other in range(axis + 1):
            sums = full(_LANES, 0, np.float32)
            for place in range(start, stop, _LANES):
                offsets = load(values[axis], place, _LANES) - mean[axis]
                other_offsets = load(values[other], place, _LANES) - mean[other]
                sums += _weights_at(columns, place, stop) * offsets * other_offsets
            clusters.scatter[axis, other] = clusters.scatter[other, axis] = total(sums)

    width = _principal_axis(clusters.scatter, clusters.axes[cluster], clusters.product)
    clusters.widths[cluster] = width if stop - start > 1 else 0.0


@inline
def _principal_axis(scatter: np.ndarray, direction: np.ndarray, product: np.ndarray) -> float:
    """Power iteration from the widest coordinate. Fills the (d,) direction, and returns its eigenvalue."""
    dimensions = len(direction)
    widest = 0
    for axis in range(dimensions):
        direction[axis] = 0.0
        if scatter[axis, axis] > scatter[widest, widest]:
            widest = axis
    direction[widest] = 1.0

    length = 0.0
    for _ in range(_POWER_STEPS):
        squared_length = 0.0
        for axis in range(dimensions):
            product[axis] = 0.0
            for other in range(dimensions):
                product[axis] += scatter[axis, other] * direction[other]
            squared_length += product[axis] * product[axis]
        length = np.sqrt(squared_length)
        for axis in range(dimensions):
            direction[axis] = product[axis] / max(length, 1e-300)
    return length


@inline
def _cut(columns: _Columns, start: int, stop: int, mean: np.ndarray, direction: np.ndarray) -> int:
    """Bring the samples on one side of the mean to the front of their stretch, and return where the others begin."""
    for place in range(start, stop, _LANES):
        sides = full(_LANES, 0, np.float32)
        for axis in range(len(mean)):
            sides += (load(columns.values[axis], place, _LANES) - mean[axis]) * direction[axis]
        store(columns.sides, place, sides)

    # Arithmetic takes the place of a branch, which the processor would guess wrong half of the time.
    front = start
    back = stop - 1
    for sample in range(uint64(start), uint64(stop)):
        is_behind = int64(columns.sides[sample] > 0)
        columns.places[sample] = front + (back - front) * is_behind
        front += 1 - is_behind
        back -= is_behind

    for axis in range(len(columns.values)):
        column = columns.values[axis]
        for sample in range(uint64(start), uint64(stop)):
            columns.moved[columns.places[sample]] = column[sample]
        for sample in range(uint64(start), uint64(stop)):
            column[sample] = columns.moved[sample]
    return front
