"""Choosing K: fit every K in turn, and see which the points bear out.

Three kinds of evidence count: a bend in the inertia (`elbows`), thin places between the clusters (`valleys`), and
round clusters that overlap (`touching`). Nothing here depends on the caller's seed or on the order of the rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.elbows import deepest_sag, gentle_elbow, is_exhausted, sharp_elbow
from kmeans_studio.clustering.fitting import Fit, fit
from kmeans_studio.clustering.nearest import distances, tally
from kmeans_studio.clustering.samples import Samples, steady_order
from kmeans_studio.clustering.silhouette import point_scores
from kmeans_studio.clustering.touching import count_hidden
from kmeans_studio.clustering.valleys import Valleys
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.settings.fit import FitSettings

_STAGE = "Trying each K"
_USUAL_RANGE = 20
_WIDE_RANGE = 128
_SWEEP_SAMPLES = 8192
_SILHOUETTE_SAMPLES = 600
_STRAY_SHARE = 0.05  # of a typical point's cluster
_MOST_STRAYS = 2
_FEWEST_TO_JUDGE = 30  # points; with fewer, the lack of a valley says nothing


class _SweepTuple(NamedTuple):
    ks: tuple[int, ...]
    inertias: tuple[float, ...]
    silhouettes: tuple[float, ...]  # empty if not asked for; NaN at K = 1
    elbow: int  # the K to use


class Sweep(_SweepTuple):
    """A tuple of four, with one more attribute that has only a name, as `os.stat_result` has."""

    stands_out = True  # if not, the points show no clusters, and `elbow` is only a handy number of parts

    def choosing(self, k: int, stands_out: bool) -> "Sweep":
        chosen = self._replace(elbow=k)
        chosen.stands_out = stands_out
        return chosen


def sweep(samples: Samples, settings: FitSettings, most: int | None = None, silhouette: bool = False) -> Job[Sweep]:
    """Fit K = 1, 2, ... up to `most`. Without it, go to 20, and on to 128 if the points are many and K lies there.

    With `silhouette`, as for a table, the clusters are examined too. Without, as for a picture's colours, which are
    wanted in parts whether or not they cluster, the inertia alone decides.
    """
    subset = _steady_subset(samples) if silhouette else samples
    usual = most or max(min(subset.count, 3), min(_USUAL_RANGE, subset.count // 2))
    limit = most or max(usual, min(_WIDE_RANGE, subset.count // 8))
    curve = _Curve(subset, float(samples.weights.sum() / subset.weights.sum()), silhouette)
    for k in range(1, limit + 1):
        yield from quietly(_STAGE, curve.extend(settings), (k - 1) / limit)
        if k <= usual:
            yield Progress(_STAGE, k / limit, curve.summary(k))
        if is_exhausted(np.array(curve.inertias)) or len(curve.centers[-1]) < k:
            break

    found = curve.summary(max(usual, _with_margin(sharp_elbow(np.array(curve.inertias)) or 0)))
    if not silhouette or is_exhausted(np.array(found.inertias)):
        return found
    k = yield from _count_clusters(_even_points(subset), curve.centers[: len(found.ks)], found.elbow)
    if k == 1 and subset.count < _FEWEST_TO_JUDGE:
        return found
    if k == 1:
        shown = curve.summary(usual)
        return shown.choosing(deepest_sag(np.array(shown.inertias)), stands_out=False)
    k = min(k, len(curve.inertias))
    return curve.summary(max(usual, _with_margin(k))).choosing(k, stands_out=True)


def _with_margin(k: int) -> int:
    """How far a chart must go to show a bend at K."""
    return int(1.25 * k) + 3


class _Curve:
    """The fits for K = 1, 2, ..., each started from the one before."""

    def __init__(self, samples: Samples, scale: float, silhouette: bool) -> None:
        self.samples = samples
        self.scale = scale  # from the samples' inertia to that of the set that they stand for
        self.centers: list[np.ndarray] = []
        self.inertias: list[float] = []
        self._next_start = samples.points[:1]
        self._scored = _evenly(samples.count, _SILHOUETTE_SAMPLES if silhouette else 0)
        self._gaps = distances(samples.points[self._scored], samples.points[self._scored])
        self._scored_labels: list[np.ndarray] = []
        self._silhouettes: list[float] = []

    def extend(self, settings: FitSettings) -> Job[None]:
        k = len(self._next_start)
        quick = replace(
            settings,
            k=k,
            init=self._next_start,
            seed=0,
            method="lloyd",
            swaps=True,
            max_swaps=2,
            min_gain=0.01 / k,
            relaxation=1.8,
        )
        result: Fit = yield from fit(self.samples, quick)
        self.centers.append(result.centers)
        self.inertias.append(result.inertia * self.scale)
        self._scored_labels.append(result.labels[self._scored])
        totals = tally(self.samples.points, self.samples.weights, result.labels, result.centers, k)
        self._next_start = np.vstack([result.centers, self.samples.points[totals.outlier[totals.error.argmax()]]])

    def summary(self, most: int) -> Sweep:
        """Up to K = `most`, with the K that the inertia alone suggests."""
        inertias = np.array(self.inertias[:most])
        if len(self._scored):
            for labels in self._scored_labels[len(self._silhouettes) : most]:
                self._silhouettes.append(float(point_scores(self._gaps, labels).mean()))
        bend = sharp_elbow(inertias) or gentle_elbow(inertias)
        found = Sweep(
            ks=tuple(range(1, len(inertias) + 1)),
            inertias=tuple(inertias.tolist()),
            silhouettes=tuple(self._silhouettes[:most]),
            elbow=bend or deepest_sag(inertias),
        )
        found.stands_out = bend is not None and bend > 1
        return found


def _evenly(count: int, wanted: int) -> np.ndarray:
    """At most `wanted` of the numbers under `count`, evenly spaced."""
    wanted = min(wanted, count)
    return ((np.arange(wanted) + 0.5) * count / max(1, wanted)).astype(int)


def _steady_subset(samples: Samples) -> Samples:
    """The same samples in the same order, however the rows were ordered."""
    samples.check()
    order = steady_order(samples.points)
    order = order[samples.weights[order] > 0]
    rows = order[_evenly(len(order), _SWEEP_SAMPLES)]
    return Samples(samples.points[rows], samples.weights[rows])


def _even_points(samples: Samples) -> np.ndarray:
    """Unweighted points to count, without the gaps that rounding leaves."""
    weights = samples.weights / samples.weights.max()
    worth = round(weights.sum() ** 2 / (weights**2).sum())  # Kish's effective sample size
    rows = weights.cumsum().searchsorted((np.arange(worth) + 0.5) * weights.sum() / worth)
    points = samples.points[rows].astype(float)
    # Ratings and counts have a valley between each two values, so each value is spread over its step.
    gaps = np.diff(np.sort(points, axis=0), axis=0)
    steps = np.where(gaps > 0, gaps, np.inf).min(0, initial=np.inf)
    steps[(gaps > 0).sum(0) < 2] = 0  # but a column of yes and no does part the points
    return points + steps * np.random.default_rng(0).uniform(-0.5, 0.5, points.shape)


def _count_clusters(points: np.ndarray, centers: list[np.ndarray], elbow: int) -> Job[int]:
    """How many clusters the points bear out, given the centres for each K from 1, and the elbow. 1 means none."""
    labels = np.zeros(len(points), int)
    for k in range(len(centers), 1, -1):
        yield Progress(_STAGE, 1.0)
        valleys = Valleys(points, centers[k - 1])
        if valleys.part_every_pair():
            labels = _with_strays_joined(points, centers[: k - 1], valleys.labels)
            break
        if k == elbow and valleys.part_on_the_whole():
            labels = valleys.joined_labels()
            break
    offsets = points - points.mean(0)
    return len(np.unique(labels)) + count_hidden(offsets / (np.abs(offsets).max() or 1), labels)


def _with_strays_joined(points: np.ndarray, centers: list[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """The labels of the smallest K that has the same clusters, but for those of a stray point or two.

    A stray that is far enough out keeps its centre, or it would take that of a real cluster.
    """
    sizes = np.bincount(labels)
    largest_stray = min(_MOST_STRAYS, _STRAY_SHARE * np.median(sizes[labels]))
    real = int(np.count_nonzero(sizes > largest_stray))
    for fewer in centers[max(real, 2) - 1 :]:
        valleys = Valleys(points, fewer)
        if np.count_nonzero(np.bincount(valleys.labels) > largest_stray) == real and valleys.part_every_pair():
            return valleys.labels
    return labels
