"""Finding round clusters that overlap too much to leave a clear valley between them.

As in X-means (Pelleg and Moore, 2000), a cluster is cut in two when a mixture of two round Gaussians explains it
better than one, by the Bayesian information criterion. Long, flat or skewed clouds pass that test too, so the mixture
must also be the best account of the points along the line between its two centres.
"""

import math
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.nearest import distances

_FEWEST_POINTS = 8  # in a cluster that is found this way
_LEAST_APART = 2.4  # standard deviations; at 2, two Gaussians have only one peak
_EM_STEPS = 25
_MARGIN = 7.0  # of log-likelihood over one long Gaussian; luck in the choice of the line gives up to about this


class _Mixture(NamedTuple):
    """Of round Gaussians."""

    means: np.ndarray  # (k, d)
    variances: np.ndarray  # (k,) along any one axis
    shares: np.ndarray  # (k,)

    def log_densities(self, points: np.ndarray) -> np.ndarray:
        """(k, n): of each component, times its share."""
        squares = np.ascontiguousarray(distances(points, self.means).T) ** 2
        heights = np.log(self.shares) - points.shape[1] / 2 * np.log(2 * np.pi * self.variances)
        return heights[:, None] - squares / (2 * self.variances[:, None])

    def log_likelihood(self, points: np.ndarray) -> float:
        return float(np.logaddexp.reduce(self.log_densities(points)).sum())

    def memberships(self, points: np.ndarray) -> np.ndarray:
        """(k, n): each point's chance of coming from each component."""
        logs = self.log_densities(points)
        densities = np.exp(logs - logs.max(0))
        return densities / densities.sum(0)


def count_hidden(points: np.ndarray, labels: np.ndarray) -> int:
    """How many more clusters there are than the labels show. The points must be of a size near 1."""
    # k-means puts a border halfway, and so gives the fringe of a wide cluster to a tight neighbour.
    memberships = _fit_mixture(points, labels == np.unique(labels)[:, None], 4).memberships(points)
    labels = memberships.argmax(0)
    # A neighbour's fringe can still pass for a cluster, so each point that may be a stray asks for more evidence.
    strays = np.bincount(labels, 1 - memberships.max(0))
    return sum(_count_cuts(points[labels == cluster], _MARGIN + count) for cluster, count in enumerate(strays))


def _count_cuts(points: np.ndarray, margin: float) -> int:
    if len(points) < 2 * _FEWEST_POINTS:
        return 0
    points = points - points.mean(0)
    side = points @ _long_axis(points) > 0
    if side.all() or not side.any():
        return 0
    mixture = _fit_mixture(points, np.array([side, ~side]), _EM_STEPS)
    if not _is_two(points, mixture, margin):
        return 0
    side = mixture.memberships(points).argmax(0) == 0
    if min(side.sum(), (~side).sum()) < _FEWEST_POINTS:
        return 0
    return 1 + _count_cuts(points[side], margin) + _count_cuts(points[~side], margin)


def _long_axis(offsets: np.ndarray) -> np.ndarray:
    """By power iteration from the farthest point."""
    axis = offsets[(offsets**2).sum(1).argmax()]
    for _ in range(8):
        axis = (offsets @ axis) @ offsets
        axis /= np.linalg.norm(axis) or 1.0
    return axis


def _fit_mixture(points: np.ndarray, memberships: np.ndarray, steps: int) -> _Mixture:
    """Expectation-maximisation from (k, n) memberships."""
    lengths = (points**2).sum(1)
    for _ in range(steps):
        sizes = memberships.sum(1) + 1e-9
        means = memberships @ points / sizes[:, None]
        scatters = np.maximum(memberships @ lengths - sizes * (means**2).sum(1), 0) / points.shape[1]
        # Each leans a little on the common variance, so that none can shrink onto a few points.
        common = scatters.sum() / len(points) + 1e-18
        mixture = _Mixture(means, (scatters + 4 * common) / (sizes + 4), sizes / len(points))
        memberships = mixture.memberships(points)
    return mixture


def _is_two(points: np.ndarray, mixture: _Mixture, margin: float) -> bool:
    count, dimensions = points.shape
    line = mixture.means[1] - mixture.means[0]
    length = np.linalg.norm(line)
    if length < _LEAST_APART * np.sqrt(mixture.variances).mean():
        return False
    price = (dimensions + 2) / 2 * np.log(count)
    if mixture.log_likelihood(points) < _gaussian_log_likelihood(points) + price:
        return False
    direction = line[:, None] / length
    along = points @ direction
    as_two = mixture._replace(means=mixture.means @ direction).log_likelihood(along)
    return as_two > max(_gaussian_log_likelihood(along) + margin, _beta_log_likelihood(along.ravel()))


def _gaussian_log_likelihood(points: np.ndarray) -> float:
    """Under the one round Gaussian that fits them best."""
    return float(-points.size / 2 * (np.log(2 * np.pi * points.var(0).mean()) + 1))


def _beta_log_likelihood(values: np.ndarray) -> float:
    """Under a beta distribution with one peak, which can be flat, domed or skewed."""
    best = -np.inf
    # A flat cloud ends just past its last points, a domed one further out, and a skewed one on one side only.
    close = 1 / len(values)
    for before, after in ((close, close), (0.03, 0.03), (close, 1), (1, close), (0.03, 1), (1, 0.03)):
        width = np.ptp(values) * (1 + before + after)
        shares = (values - values.min() + before * np.ptp(values)) / width
        mean = shares.mean()
        sharpness = mean * (1 - mean) / shares.var() - 1
        a = max(1.0, mean * sharpness)
        b = max(1.0, (1 - mean) * sharpness)
        height = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) - math.log(width)
        best = max(best, len(values) * height + (a - 1) * np.log(shares).sum() + (b - 1) * np.log1p(-shares).sum())
    return float(best)
