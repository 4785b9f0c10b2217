"""The silhouette (Rousseeuw, 1987): how much nearer a point is to its own cluster than to the next, from -1 to 1."""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.nearest import distances
from kmeans_studio.clustering.samples import steady_order
from kmeans_studio.errors import SettingsError

_MOST_ROWS = 2000
_FEWEST_OF_A_CLUSTER = 10


class Silhouette(NamedTuple):
    mean: float  # over all points; NaN with fewer than two clusters
    by_cluster: tuple[float, ...]  # NaN for a cluster without points
    sampled: bool  # if so, these are estimates


def silhouette(points: np.ndarray, labels: np.ndarray, k: int | None = None) -> Silhouette:
    """Of (n, d) points with labels from 0 to k - 1. It is exact up to 2,000 points.

    A larger set is sampled within each cluster, so that small ones get a value too. The order of the rows makes
    no difference.
    """
    labels = np.asarray(labels)
    if labels.shape != (len(points),) or labels.dtype.kind not in "iu" or labels.min(initial=0) < 0:
        raise SettingsError(f"The labels must be {len(points)} whole numbers, none negative.")
    sizes = np.bincount(labels, minlength=k or 0)
    rows = np.arange(len(points)) if len(points) <= _MOST_ROWS else _sample(points, labels, sizes)
    scores = point_scores(distances(points[rows], points[rows]), labels[rows])
    counted = np.bincount(labels[rows], minlength=len(sizes))
    by_cluster = np.bincount(labels[rows], scores, len(sizes)) / np.where(counted, counted, np.nan)
    mean = np.average(by_cluster[sizes > 0], weights=sizes[sizes > 0]) if len(points) else np.nan
    return Silhouette(float(mean), tuple(by_cluster.tolist()), len(rows) < len(points))


def _sample(points: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    order = steady_order(points)
    by_cluster = np.split(order[np.argsort(labels[order], kind="stable")], sizes.cumsum()[:-1])
    fewest = max(2, min(_FEWEST_OF_A_CLUSTER, _MOST_ROWS // len(sizes)))
    chosen = []
    for members in by_cluster:
        count = min(len(members), max(fewest, _MOST_ROWS * len(members) // len(points)))
        places = (np.arange(count) + 0.5) / count * len(members)
        chosen.append(members[places.astype(int)])
    return np.concatenate(chosen)


def point_scores(gaps: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each point's silhouette, from the (n, n) distances between the points. One alone in its cluster scores 0."""
    _, clusters, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.full(len(labels), np.nan)
    everyone = np.arange(len(labels))
    sums = np.add.reduceat(gaps[np.argsort(clusters, kind="stable")], sizes.cumsum() - sizes)  # (clusters, n)
    own = sums[clusters, everyone] / np.maximum(sizes[clusters] - 1, 1)
    sums[clusters, everyone] = np.inf
    other = (sums / sizes[:, None]).min(0)
    scores = (other - own) / np.maximum(np.maximum(own, other), 1e-300)
    return np.where(sizes[clusters] > 1, scores, 0)
