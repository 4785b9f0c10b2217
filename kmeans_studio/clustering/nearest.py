"""One-off passes over points: their nearest centres, their distances, and each cluster's totals.

Kernels check nothing, so each function here checks the shapes of its arrays before it calls one.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.exact import add_offset, scramble, settle, squared_distance, tie_seed
from kmeans_studio.clustering.samples import as_rows, weights_for
from kmeans_studio.clustering.tiles import (
    TILE,
    Frame,
    center_table,
    doubtful,
    fill_tile,
    frame_around,
    screen,
    squared_lengths,
)
from kmeans_studio.errors import SettingsError
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.scalars import uint32
from kmeans_studio.native.simd import first_bit, lane_numbers, scratch, store
from kmeans_studio.native.threads import chunks, spread

MANY_DIMENSIONS = 24  # from here on, matrix products beat tiles

# While it is summed, a cluster's tally is one row: its pull, and then these.
_WEIGHT = -4
_ERROR = -3
_OUTLIER_SCORE = -2
_OUTLIER = -1


def as_centers(centers: np.ndarray, dimensions: int) -> np.ndarray:
    """A (k, d) copy in float64, as the kernels take it."""
    centers = np.array(centers, float, order="C")
    if centers.ndim != 2 or centers.shape[1] != dimensions:
        raise SettingsError(f"Each centre must have {dimensions} coordinates, like the points, not {centers.shape}.")
    return centers


def _as_labels(labels: np.ndarray, count: int, k: int) -> np.ndarray:
    labels = np.asarray(labels)
    if labels.shape != (count,) or (count and not 0 <= labels.min() <= labels.max() < k):
        raise SettingsError(f"Each of the {count} points must have a label from 0 to {k - 1}.")
    return np.require(labels, np.int32, ["C", "A", "W"])


def frame_of(centers: np.ndarray) -> Frame:
    return frame_around(centers, centers.min(0), centers.max(0))


def nearest(points: np.ndarray, centers: np.ndarray, seed: int = 0, frame: Frame | None = None) -> np.ndarray:
    """The index of each point's nearest centre. The `frame` changes only the speed, and `seed` only exact ties."""
    points = as_rows(points)
    count, dimensions = points.shape
    centers = as_centers(centers, dimensions)
    if not len(centers) or not np.isfinite(centers).all():
        raise SettingsError("There must be at least one centre, and none with NaN or infinity.")
    frame = frame or frame_of(centers)
    if frame.origin.shape != (dimensions,):
        raise SettingsError(f"The frame must have {dimensions} coordinates, like the points.")

    tile_count = -(-count // TILE)
    labels = np.empty(tile_count * TILE, np.int32)
    spans = chunks(tile_count, (dimensions + 2) * (TILE + len(centers)) / 2)
    parts = [(points[start * TILE : stop * TILE], labels[start * TILE :]) for start, stop in spans]
    label = _label_by_products if dimensions >= MANY_DIMENSIONS else _label_by_tiles
    label(parts, centers, frame, tie_seed(seed))
    return labels[:count]


def _label_by_products(
    parts: list[tuple[np.ndarray, np.ndarray]], centers: np.ndarray, frame: Frame, seed: int
) -> None:
    from kmeans_studio.clustering import products  # pictures never need it

    size = -(-len(centers) // products.PANEL) * products.PANEL
    # With no bounds to keep, groups can be large, and any centres will do for one.
    packed = products.pack(centers, frame, np.arange(len(centers)), min(size, 8 * products.PANEL))
    spread(products.label, [(points, centers, frame, packed, seed, labels) for points, labels in parts])


def _label_by_tiles(parts: list[tuple[np.ndarray, np.ndarray]], centers: np.ndarray, frame: Frame, seed: int) -> None:
    table = center_table(centers, frame)
    everyone = np.arange(len(centers), dtype=np.int32)

    def work(points: np.ndarray, labels: np.ndarray) -> None:
        tile = np.empty((len(table), TILE), np.float32)
        _label_tiles(points, centers, frame, table, everyone, seed, labels, tile)

    spread(work, parts)


@kernel
def _label_tiles(
    points: np.ndarray,
    centers: np.ndarray,
    frame: Frame,
    table: np.ndarray,
    everyone: np.ndarray,
    seed: int,
    labels: np.ndarray,
    tile: np.ndarray,
) -> None:
    """Label (n, d) points with the nearest of the (k, d) centres.

    table: (d, padded k), from `center_table`.
    everyone: (k,) the numbers from 0.
    labels: n rounded up to whole tiles.
    tile: (d, TILE) working space.
    """
    dimensions = len(tile)
    rows = scratch(TILE, np.int32)
    for first in range(0, len(points), TILE):
        used = min(TILE, len(points) - first)
        store(rows, 0, lane_numbers(TILE) + first)
        fill_tile(points, rows[:used], frame, tile)
        winner, best, second = screen(tile, table, dimensions, everyone, len(everyone))
        store(labels, first, winner)
        unsure = doubtful(best, second, squared_lengths(tile), dimensions, used)
        while unsure:
            row = first + first_bit(unsure)
            labels[row] = settle(points[row], centers, everyone, seed)
            unsure &= unsure - 1


class Tally(NamedTuple):
    """For each cluster."""

    pull: np.ndarray  # (k, d) weighted sum of (point - centre)
    weight: np.ndarray
    error: np.ndarray  # weighted sum of squared distances
    outlier: np.ndarray  # the row of a member drawn with a strong lean to large errors

    def means(self, centers: np.ndarray) -> np.ndarray:
        """Of the clusters around these centres. An empty one keeps its centre."""
        return centers + self.pull / np.maximum(self.weight, 1e-300)[:, None]


def tally(points: np.ndarray, weights: np.ndarray, labels: np.ndarray, centers: np.ndarray, lot: int = 0) -> Tally:
    """The totals of each cluster. Another `lot` draws other outliers."""
    points = as_rows(points)
    count, dimensions = points.shape
    weights = weights_for(count, weights)
    centers = as_centers(centers, dimensions)
    k = len(centers)
    labels = _as_labels(labels, count, k)

    spans = chunks(count, 3 + dimensions / 2, most=max(1, min(32, count // (16 * k))))
    parts = np.zeros((len(spans), k, dimensions + 4))
    tasks = [(points, weights, labels, centers, lot, start, stop, parts[n]) for n, (start, stop) in enumerate(spans)]
    spread(_tally, tasks)
    sums = parts.sum(0)
    outliers = parts[parts[:, :, _OUTLIER_SCORE].argmax(0), np.arange(k), _OUTLIER]
    return Tally(sums[:, :dimensions], sums[:, _WEIGHT], sums[:, _ERROR], outliers.astype(np.intp))


@kernel
def _tally(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    centers: np.ndarray,
    lot: int,
    start: int,
    stop: int,
    totals: np.ndarray,
) -> None:
    """Add the rows from `start` to `stop` into the (k, d + 4) totals."""
    for row in range(start, stop):
        point = points[row]
        weight = weights[row]
        center = centers[uint32(labels[row])]
        sums = totals[uint32(labels[row])]
        error = weight * squared_distance(point, center)
        add_offset(sums, weight, point, center)
        sums[_WEIGHT] += weight
        sums[_ERROR] += error
        if error > sums[_OUTLIER_SCORE]:
            luck = ((scramble(lot + row) & 1023) + 1) / 1024
            if error * luck > sums[_OUTLIER_SCORE]:
                sums[_OUTLIER_SCORE] = error * luck
                sums[_OUTLIER] = row


def squared_errors(points: np.ndarray, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Each point's squared distance from its own centre."""
    points = as_rows(points)
    centers = as_centers(centers, points.shape[1])
    errors = np.empty(len(points))
    _squared_errors(points, _as_labels(labels, len(points), len(centers)), centers, errors)
    return errors


@kernel
def _squared_errors(points: np.ndarray, labels: np.ndarray, centers: np.ndarray, errors: np.ndarray) -> None:
    for row in range(len(points)):
        errors[row] = squared_distance(points[row], centers[labels[row]])


def distances(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """The (n, k) distances from every point to every centre."""
    points = as_rows(points)
    centers = as_centers(centers, points.shape[1])
    found = np.empty((len(points), len(centers)))
    spans = chunks(len(points), centers.size / 2)
    spread(_distances, [(points[start:stop], centers, found[start:stop]) for start, stop in spans])
    return found


@kernel
def _distances(points: np.ndarray, centers: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(points)):
        for center in range(len(centers)):
            found[row, center] = np.sqrt(squared_distance(points[row], centers[center]))
