"""Whether clusters are really apart: the points must thin out between them.

k-means cuts any cloud into parts, and the inertia bends for the mere shape of a cloud too. So for two neighbouring
clusters, this counts the points along a tube from one centre to the other, and compares the thinnest stretch with
the counts at the two ends. The tube takes in the fringes of other clusters, or the neck between two cells would pass
for a valley.
"""

import math
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.nearest import distances

_NEIGHBOURS = 2  # each cluster is compared with this many of the nearest
_TUBE_SHARE = 0.85  # of the two clusters' points lie within the tube's radius
_STEPS = 12  # from one centre to the other
_WINDOW = 3  # steps that are counted together
_DEEP = 2.6  # standard errors
_SHALLOW = 0.8  # of the peak
_HUMP = 0.95  # of the peak; halves of one Gaussian have 1.4, and two that are three deviations apart 0.65
_REMOTE = 8  # radii; clusters this far apart are apart, however few their points


class _Counts(NamedTuple):
    """Points in stretches of one length, between two centres."""

    peak: int  # at the thinner of the two ends
    floor: int  # at the thinnest place between them
    middle: int  # halfway


class Valleys:
    """Those between the clusters of (n, d) points around some centres."""

    def __init__(self, points: np.ndarray, centers: np.ndarray) -> None:
        self._squares = np.ascontiguousarray(distances(points, centers).T) ** 2  # (k, n)
        self.labels = self._squares.argmin(0)
        self._apart = distances(centers, centers)
        self._pairs = _neighbours(self._apart)
        errors = self._squares.min(0)
        self._dimensions = points.shape[1]
        self._sizes = sizes = np.maximum(np.bincount(self.labels, minlength=len(centers)), 1)
        self._radii = np.sqrt(np.bincount(self.labels, errors, len(centers)) / sizes)
        # A point pulls its own centre towards it, which in many dimensions digs a valley out of nothing.
        # This is how much its squared distance would grow if the centre were the mean of the others.
        self._pulls = errors * ((sizes / np.maximum(sizes - 1, 1)) ** 2 - 1)[self.labels]

    def part_every_pair(self) -> bool:
        return bool(self._pairs) and all(self._parts(first, second) for first, second in self._pairs)

    def part_on_the_whole(self) -> bool:
        """Shallow valleys can be beyond doubt when they are taken together."""
        counts = [self._count(first, second) for first, second in self._pairs]
        peaks = sum(count.peak for count in counts)
        middles = sum(count.middle for count in counts)
        return _depth(peaks, middles) > _DEEP + 0.5 and middles < _SHALLOW * peaks

    def joined_labels(self) -> np.ndarray:
        """The labels, with one for neighbours that are thickest in the middle: those are halves of one cluster."""
        names = np.arange(len(self._apart))
        for first, second in self._pairs:
            count = self._count(first, second)
            if count.middle > _HUMP * count.peak or self._could_be_luck(first, second):
                names[names == names[second]] = names[first]
        return names[self.labels]

    def _parts(self, first: int, second: int) -> bool:
        if self._apart[first, second] > _REMOTE * max(self._radii[first], self._radii[second]):
            return True
        count = self._count(first, second)
        return _depth(count.peak, count.floor) > _DEEP and not self._could_be_luck(first, second)

    def _could_be_luck(self, first: int, second: int) -> bool:
        """Round noise has a longest axis too, the more so with few points (Marchenko and Pastur, 1967)."""
        sizes = self._sizes[[first, second]]
        variance = np.average(self._radii[[first, second]] ** 2, weights=sizes) / self._dimensions
        saved = sizes.prod() / sizes.sum() * self._apart[first, second] ** 2
        return bool(saved < variance * (math.sqrt(sizes.sum()) + math.sqrt(self._dimensions)) ** 2)

    def _in_tube(self, first: int, second: int, is_member: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows near the line through two centres, and how far each is along it from the first.

        Only a point's place across the line decides, so the choice itself makes no valley.
        """
        length = self._apart[first, second]
        along = (self._squares[first] - self._squares[second] + length**2) / (2 * length)
        across = self._squares[first] - along**2
        # In many dimensions all members lie at much the same distance from the line, and none must be left out.
        median, most = np.quantile(across[is_member], [0.5, _TUBE_SHARE])
        rows = np.flatnonzero(across <= max(most, 1.5 * median) + 1e-9 * length**2)

        # There the tube also holds whole clusters that lie beside it, so it is cut off halfway to each.
        centers_along = (self._apart[first] ** 2 - self._apart[second] ** 2 + length**2) / (2 * length)
        centers_across = self._apart[first] ** 2 - centers_along**2
        is_beside = (np.abs(centers_along - length / 2) < length) & (centers_across > (length / 2) ** 2)
        for third in np.flatnonzero(is_beside):
            to_third = self._squares[third, rows] - (along[rows] - centers_along[third]) ** 2
            rows = rows[across[rows] <= to_third]
        return rows, along[rows]

    def _count(self, first: int, second: int) -> _Counts:
        side = (self.labels == first).astype(int) - (self.labels == second)  # 0 for the points of other clusters
        if not side.any():
            return _Counts(0, 0, 0)
        length = self._apart[first, second]
        rows, along = self._in_tube(first, second, side != 0)
        along += side[rows] * self._pulls[rows] / (2 * length)
        steps = np.rint(along / length * _STEPS) + _WINDOW // 2
        size = _STEPS + _WINDOW
        histogram = np.bincount(steps[(steps >= 0) & (steps < size)].astype(int), minlength=size)
        windows = np.convolve(histogram, np.ones(_WINDOW, int), "valid").tolist()  # from one centre to the other
        return _Counts(min(windows[0], windows[-1]), min(windows[_WINDOW:-_WINDOW]), windows[_STEPS // 2])


def _depth(peak: int, floor: int) -> float:
    """In standard errors: the square root of a count varies by a half, whatever its size (Anscombe, 1948)."""
    return math.sqrt(2) * (math.sqrt(peak + 0.375) - math.sqrt(floor + 0.375))


def _neighbours(apart: np.ndarray) -> list[tuple[int, int]]:
    """Close pairs of centres with no third between them."""
    pairs = set()
    for first, gaps in enumerate(apart):
        for second in np.argsort(gaps)[1 : 1 + _NEIGHBOURS].tolist():
            is_between = gaps**2 + apart[second] ** 2 < gaps[second] ** 2
            if gaps[second] > 0 and not is_between.any():
                pairs.add((min(first, second), max(first, second)))
    return sorted(pairs)
