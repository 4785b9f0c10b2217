"""Which cluster each sample is in, with running totals.

Only a sample that changes cluster touches the totals and the inertia, so a late iteration costs far less than a pass
over the data. Subclasses differ in how they find those samples: `boxes` and `elkan`.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.exact import add_offset, squared_distance, tie_seed
from kmeans_studio.clustering.nearest import Tally, as_centers, squared_errors, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.tiles import TILE
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import uint32
from kmeans_studio.native.threads import chunks

# A cluster's totals are one row: the weighted sum of its samples about the frame's origin, and then these two.
_WEIGHT = -2
_MEMBERS = -1  # how many samples of any weight it has

# What a kernel returns for its chunk: the samples that changed cluster, the change in inertia, the distances computed.
Outcome = tuple[int, float, int]


class Books(NamedTuple):
    """What a kernel needs to move a sample from one cluster to another."""

    points: np.ndarray  # (n, d)
    weights: np.ndarray  # (n,)
    centers: np.ndarray  # (k, d)
    origin: np.ndarray  # (d,)
    totals: np.ndarray  # (k, d + 2), of this kernel's chunk alone


class Partition(ABC):
    def __init__(self, samples: Samples, centers: np.ndarray, seed: int, tile_cost: float) -> None:
        """`tile_cost` is roughly the nanoseconds that assigning 64 samples takes."""
        self.samples = samples
        self.centers = as_centers(centers, samples.dimensions)
        self.seed = tie_seed(seed)
        self.inertia = 0.0
        self.distances_computed = 0
        self.distances_possible = 0

        k = len(centers)
        tile_count = -(-samples.count // TILE)
        self._labels = np.full(tile_count * TILE, -1, np.int32)
        self._moves = np.zeros(k)  # how far each centre went since the last assignment
        self._peak_inertia = 0.0  # since it was last summed afresh
        # Each chunk of tiles has totals of its own, so threads share nothing.
        self._spans = chunks(tile_count, tile_cost, most=max(2, min(16, samples.count // (16 * k))))
        self._totals = np.zeros((len(self._spans), k, samples.dimensions + 2))

    @property
    def labels(self) -> np.ndarray:
        """In the samples' own order."""
        return self._labels[: self.samples.count]

    @property
    def weights(self) -> np.ndarray:
        """Of each cluster. That of an empty one is zero, and not what rounding left behind."""
        totals = self._totals[:, :, _WEIGHT:].sum(0)
        return np.where(totals[:, _MEMBERS] > 0, totals[:, _WEIGHT], 0)

    @abstractmethod
    def _relabel(self, row: int, label: int) -> None:
        """Put a sample in a cluster, and forget whatever was known about its distances."""

    @abstractmethod
    def _assign_chunks(self) -> list[Outcome]:
        """Run the kernel on each of `_chunks`."""

    def _chunks(self) -> list[tuple[Books, int, int]]:
        """For each chunk: its books, its first tile, and the tile after its last."""
        samples = self.samples
        return [
            (Books(samples.points, samples.weights, self.centers, samples.frame.origin, totals), start, stop)
            for totals, (start, stop) in zip(self._totals, self._spans, strict=True)
        ]

    def assign(self) -> int:
        """Give every sample to its nearest centre, and return how many changed cluster."""
        changes = 0
        for moved, inertia_change, computed in self._assign_chunks():
            changes += moved
            self.inertia += inertia_change
            self.distances_computed += computed
        self.distances_possible += self.samples.count * len(self.centers)
        if self.inertia < 1e-6 * self._peak_inertia:  # the running value has lost too many digits
            self._peak_inertia = self.inertia = float(self.tally().error.sum())
        self._peak_inertia = max(self._peak_inertia, self.inertia)
        return changes

    def update(self, fixed: int = 0, relaxation: float = 1.0) -> float:
        """Move each centre after the first `fixed` to its mean, and return the total squared movement.

        `assign` must come next.
        """
        if self.has_empty(fixed):
            self._refill(fixed)
        self.centers = self.centers.copy()  # the history keeps the old ones
        origin = self.samples.frame.origin
        spare = np.empty(self._totals.shape[2])
        shift, saved = _move_centers(self._totals, origin, fixed, relaxation, self.centers, self._moves, spare)
        self.inertia -= saved
        return shift

    def nudge(self, centers: np.ndarray) -> None:
        """Move the centres to given places close by. `assign` must come next."""
        centers = as_centers(centers, self.samples.dimensions)
        totals = self._totals.sum(0)
        weights = totals[:, _WEIGHT, None]
        pulls = totals[:, :_WEIGHT] - weights * (self.centers - self.samples.frame.origin)
        moves = centers - self.centers
        in_use = totals[:, _MEMBERS] > 0
        self.inertia += float((moves * (weights * moves - 2 * pulls))[in_use].sum())
        self._moves = np.sqrt((moves**2).sum(1))
        self.centers = centers

    def has_empty(self, fixed: int = 0) -> bool:
        return _any_empty(self._totals, fixed)

    def tally(self, lot: int = 0) -> Tally:
        return tally(self.samples.points, self.samples.weights, self.labels, self.centers, lot)

    def _refill(self, fixed: int) -> None:
        """Hand each empty cluster the sample that is farthest from its centre and not alone there."""
        samples = self.samples
        origin = samples.frame.origin
        labels = self.labels
        members = self._totals[:, :, _MEMBERS].sum(0)
        empties = [cluster for cluster in range(fixed, len(members)) if members[cluster] == 0]
        errors = squared_errors(samples.points, labels, self.centers) * (samples.weights > 0)
        while empties:
            row = int(errors.argmax())
            point = samples.points[row].astype(float)
            if errors[row] <= 1e-26 * (point @ point + origin @ origin):
                return  # every sample sits on its centre, rounding aside
            old = labels[row]
            if members[old] > 1 or old < fixed:
                new = empties.pop(0)
                weight = samples.weights[row]
                entry = np.append(weight * (point - origin), [weight, 1])
                self._totals[:, new] = 0
                self._totals[0, old] -= entry
                self._totals[0, new] += entry
                members[old] -= 1
                self.inertia += weight * (((point - self.centers[new]) ** 2).sum() - errors[row])
                self._peak_inertia = max(self._peak_inertia, self.inertia)
                self._relabel(row, new)
            errors[row] = 0


@inline
def transfer(books: Books, row: int, old: int, new: int) -> float:
    """Move a sample between two clusters' totals (`old` is -1 at first), and return the change in inertia."""
    change = _enter(books, uint32(row), uint32(new), 1.0)
    if old >= 0:
        change += _enter(books, uint32(row), uint32(old), -1.0)
    return change


@inline
def _enter(books: Books, row: int, cluster: int, sign: float) -> float:
    point = books.points[row]
    weight = sign * books.weights[row]
    sums = books.totals[cluster]
    add_offset(sums, weight, point, books.origin)
    sums[_WEIGHT] += weight
    sums[_MEMBERS] += sign if weight != 0 else 0.0
    return weight * squared_distance(point, books.centers[cluster])


@kernel
def _any_empty(totals: np.ndarray, fixed: int) -> bool:
    """Whether any cluster after the first `fixed` has no member in any chunk of the (chunks, k, d + 2) totals."""
    for cluster in range(fixed, totals.shape[1]):
        members = 0.0
        for chunk in range(len(totals)):
            members += totals[chunk, cluster, _MEMBERS]
        if members == 0:
            return True
    return False


@kernel
def _move_centers(
    totals: np.ndarray,
    origin: np.ndarray,
    fixed: int,
    relaxation: float,
    centers: np.ndarray,
    moves: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, float]:
    """Move each centre `relaxation` of the way to its mean.

    totals: (chunks, k, d + 2).
    centers: (k, d), changed in place.
    moves: (k,), filled with the length of each move.
    sums: (d + 2,) working space.

    Returns the sum of the squared distances to the means, and the inertia that the moves saved.
    """
    dimensions = centers.shape[1]
    shift = saved = 0.0
    for cluster in range(fixed, len(centers)):
        for column in range(len(sums)):
            sums[column] = 0.0
        for chunk in range(len(totals)):
            part = totals[chunk, cluster]
            for column in range(len(sums)):
                sums[column] += part[column]

        center = centers[cluster]
        weight = sums[_WEIGHT]
        distance = 0.0
        if weight > 0 and sums[_MEMBERS] > 0:
            mean = sums[:dimensions]
            for axis in range(dimensions):
                mean[axis] = origin[axis] + mean[axis] / weight
            distance = squared_distance(center, mean)
            for axis in range(dimensions):
                center[axis] = mean[axis] + (relaxation - 1) * (mean[axis] - center[axis])
        moves[cluster] = relaxation * np.sqrt(distance)
        shift += distance
        saved += weight * distance * relaxation * (2 - relaxation)
    return shift, saved
