"""One-off passes over points: their nearest centres, and each cluster's totals."""

from typing import Any, NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import (
    TILE,
    Frame,
    centre_table,
    doubtful,
    fill_tile,
    frame_around,
    rounding_slack,
    scramble,
    screen,
    settle,
    squared_distance,
)
from kmeans_studio.native.compiling import frozen, kernel
from kmeans_studio.native.simd import first_bit, lane_numbers, scratch, store
from kmeans_studio.native.threads import chunks, spread


def tie_seed(seed: int) -> int:
    return int(seed) % 2**63


def nearest(points: np.ndarray, centers: np.ndarray, seed: int = 0, frame: Frame | None = None) -> np.ndarray:
    """The index of each point's nearest centre."""
    points, centers = frozen(np.ascontiguousarray(points, float)), np.array(centers, float, order="C")
    frame = frame or frame_around(centers, centers.min(0), centers.max(0))
    table, everyone = centre_table(centers, frame), np.arange(len(centers), dtype=np.int32)
    count = -(-len(points) // TILE)
    labels = np.empty(count * TILE, np.int32)

    def work(start: int, stop: int) -> None:
        tile = np.empty((points.shape[1], TILE), np.float32)
        _label(points, centers, table, everyone, *frame, tie_seed(seed), start, stop, tile, labels)

    spread(work, chunks(count, (points.shape[1] + 2) * (TILE + len(centers)) / 2))
    return labels[: len(points)]


@kernel
def _label(
    points: Any, centers: Any, table: Any, everyone: Any, origin: Any, scale: float, seed: int,
    start: int, stop: int, tile: Any, labels: Any,
) -> None:  # fmt: skip
    rows = scratch(TILE, np.int32)
    for first in range(start * TILE, stop * TILE, TILE):
        used = min(TILE, len(points) - first)
        store(rows, 0, lane_numbers(TILE) + first)
        fill_tile(points, rows[:used], origin, scale, tile)
        winner, best, second = screen(tile, table, len(table), everyone, len(everyone))
        store(labels, first, winner)
        unsure = doubtful(best, second, rounding_slack(tile), len(tile), used)
        while unsure:
            row = first + first_bit(unsure)
            labels[row] = settle(points[row], centers, seed)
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
    k, dimensions = centers.shape
    ranges = chunks(len(points), 3 + dimensions / 2, most=max(1, min(32, len(points) // (8 * k))))
    parts = np.zeros((len(ranges), k, dimensions + 4))
    shared = (frozen(points), frozen(weights), labels, centers, lot)
    spread(_tally, [(*shared, *span, part) for span, part in zip(ranges, parts, strict=True)])
    sums = parts.sum(0)
    outlier = parts[parts[:, :, -2].argmax(0), np.arange(k), -1].astype(np.intp)
    return Tally(sums[:, :dimensions], sums[:, dimensions], sums[:, dimensions + 1], outlier)


@kernel
def _tally(points: Any, weights: Any, labels: Any, centers: Any, lot: int, start: int, stop: int, out: Any) -> None:
    dimensions = points.shape[1]
    for row in range(start, stop):
        point, weight, center, sums = points[row], weights[row], centers[labels[row]], out[labels[row]]
        error = weight * squared_distance(point, center)
        for axis in range(dimensions):
            sums[axis] += weight * (point[axis] - center[axis])
        sums[dimensions] += weight
        sums[dimensions + 1] += error
        if error > sums[dimensions + 2]:
            score = error * ((scramble(lot + row) & 1023) + 1) / 1024
            if score > sums[dimensions + 2]:
                sums[dimensions + 2], sums[dimensions + 3] = score, row


def squared_errors(points: np.ndarray, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Each point's squared distance from its own centre."""
    points, errors = frozen(np.ascontiguousarray(points, float)), np.empty(len(points))
    _squared_errors(points, np.array(labels, np.int32), np.array(centers, float, order="C"), errors)
    return errors


@kernel
def _squared_errors(points: Any, labels: Any, centers: Any, errors: Any) -> None:
    for row in range(len(points)):
        errors[row] = squared_distance(points[row], centers[labels[row]])


def distances(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """The distance from every point to every centre."""
    points, centers = frozen(np.ascontiguousarray(points, float)), np.array(centers, float, order="C")
    out = np.empty((len(points), len(centers)))
    spread(_distances, [(points, centers, *span, out) for span in chunks(len(points), centers.size / 2)])
    return out


@kernel
def _distances(points: Any, centers: Any, start: int, stop: int, out: Any) -> None:
    for row in range(start, stop):
        for center in range(len(centers)):
            out[row, center] = np.sqrt(squared_distance(points[row], centers[center]))
