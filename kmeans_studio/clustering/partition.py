"""Which cluster each sample is in, with running totals.

Only a sample that changes cluster touches the totals and the inertia, so a late iteration costs far less
than a pass over the data. Subclasses differ in how they find those samples.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from kmeans_studio.clustering.nearest import Tally, squared_errors, tally, tie_seed
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.tiles import TILE, squared_distance
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.threads import chunks, spread


class Partition(ABC):
    def __init__(self, samples: Samples, centers: np.ndarray, seed: int, tile_cost: float) -> None:
        self.samples, self.centers, self.seed = samples, np.array(centers, float, order="C"), tie_seed(seed)
        k, tiles = len(centers), -(-samples.count // TILE)
        self._labels = np.full(tiles * TILE, -1, np.int32)
        self._ranges = chunks(tiles, tile_cost, most=max(2, min(16, samples.count // (16 * k))))
        # For each chunk and cluster: the weighted sum about the frame's origin, the weight, the members.
        self._totals = np.zeros((len(self._ranges), k, samples.dimensions + 2))
        self.moves = np.zeros(k)
        self.inertia = self._exact_inertia = 0.0
        self.distances_computed = self.distances_possible = 0

    @property
    @abstractmethod
    def labels(self) -> np.ndarray:
        """In the samples' own order."""

    @abstractmethod
    def _relabel(self, row: int, label: int) -> None: ...

    @abstractmethod
    def _assignment(self) -> tuple[Any, tuple[Any, ...]]:
        """A function of (*arguments, start, stop, totals) that returns (changes, inertia gained, distances)."""

    def assign(self) -> int:
        """Give every sample to its nearest centre, and return how many changed cluster."""
        work, arguments = self._assignment()
        tasks = [(*arguments, *span, self._totals[chunk]) for chunk, span in enumerate(self._ranges)]
        changes, gained, computed = map(sum, zip(*spread(work, tasks), strict=True))
        self.inertia += gained
        self.distances_computed += computed
        self.distances_possible += self.samples.count * len(self.centers)
        if self.inertia < 1e-6 * self._exact_inertia:  # the running value has lost too many digits
            self._exact_inertia = self.inertia = float(self.tally().error.sum())
        self._exact_inertia = max(self._exact_inertia, self.inertia)
        return changes

    def update(self, fixed: int = 0, relaxation: float = 1.0) -> float:
        """Move each centre after the first `fixed` to its mean, and return the total squared movement."""
        if self.has_empty(fixed):
            self._refill(fixed)
        self.centers = self.centers.copy()
        origin = self.samples.frame.origin
        sums = np.empty(self._totals.shape[2])
        shift, saved = _move_centers(self._totals, origin, fixed, relaxation, sums, self.centers, self.moves)
        self.inertia -= saved
        return shift

    def has_empty(self, fixed: int = 0) -> bool:
        return _any_empty(self._totals, fixed)

    @property
    def weights(self) -> np.ndarray:
        return self._totals[:, :, -2].sum(0)

    def tally(self, lot: int = 0) -> Tally:
        return tally(self.samples.points, self.samples.weights, self.labels, self.centers, lot)

    def _refill(self, fixed: int) -> None:
        """Hand each empty cluster the sample that is farthest from its centre and not alone there."""
        samples, labels = self.samples, self.labels
        members = self._totals[:, :, -1].sum(0)
        empty = [cluster for cluster in range(fixed, len(members)) if members[cluster] == 0]
        errors = squared_errors(samples.points, labels, self.centers) * (samples.weights > 0)
        while empty:
            row = int(errors.argmax())
            point, weight, old = samples.points[row], samples.weights[row], labels[row]
            if errors[row] <= 1e-26 * (point @ point + samples.frame.origin @ samples.frame.origin):
                return  # every sample sits on its centre, rounding aside
            if members[old] > 1 or old < fixed:
                new = empty.pop(0)
                entry = [*(weight * (point - samples.frame.origin)), weight, 1]
                self._totals[:, new] = 0
                self._totals[0, old] -= entry
                self._totals[0, new] += entry
                members[old] -= 1
                self.inertia += weight * (((point - self.centers[new]) ** 2).sum() - errors[row])
                self._exact_inertia = max(self._exact_inertia, self.inertia)
                self._relabel(row, new)
            errors[row] = 0


@inline
def transfer(point: Any, weight: float, old: int, new: int, centers: Any, origin: Any, totals: Any) -> float:
    """Move a sample between clusters' totals (`old` is -1 at first), and return the change in inertia."""
    change = _enter(point, weight, 1.0, centers[new], origin, totals[new])
    if old >= 0:
        change += _enter(point, weight, -1.0, centers[old], origin, totals[old])
    return change


@inline
def _enter(point: Any, weight: float, sign: float, center: Any, origin: Any, sums: Any) -> float:
    dimensions = len(point)
    for axis in range(dimensions):
        sums[axis] += sign * weight * (point[axis] - origin[axis])
    sums[dimensions] += sign * weight
    sums[dimensions + 1] += sign if weight > 0 else 0.0
    return sign * weight * squared_distance(point, center)


@kernel
def _any_empty(totals: Any, fixed: int) -> bool:
    fewest = np.inf
    for cluster in range(fixed, totals.shape[1]):
        members = 0.0
        for chunk in range(len(totals)):
            members += totals[chunk, cluster, -1]
        fewest = min(fewest, members)
    return fewest == 0


@kernel
def _move_centers(totals: Any, origin: Any, fixed: int, relaxation: float, sums: Any, centers: Any, moves: Any) -> Any:
    dimensions = centers.shape[1]
    shift = saved = 0.0
    for cluster in range(fixed, len(centers)):
        for chunk in range(len(totals)):
            part = totals[chunk, cluster]
            for column in range(len(sums)):
                sums[column] = part[column] + (sums[column] if chunk else 0.0)
        center, weight, distance = centers[cluster], sums[dimensions], 0.0
        if weight > 0 and sums[dimensions + 1] > 0:
            for axis in range(dimensions):
                sums[axis] = origin[axis] + sums[axis] / weight
            distance = squared_distance(center, sums)
            for axis in range(dimensions):
                center[axis] = sums[axis] + (relaxation - 1) * (sums[axis] - center[axis])
        moves[cluster] = relaxation * np.sqrt(distance)
        shift += distance
        saved += weight * distance * relaxation * (2 - relaxation)
    return shift, saved
