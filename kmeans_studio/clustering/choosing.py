"""Choosing K: inertia against K, its elbow, and the silhouette."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kmeans_studio.clustering.fitting import fit
from kmeans_studio.clustering.nearest import distances, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.settings.fit import FitSettings

_USUAL_RANGE = 20
_WIDE_RANGE = 128
_SWEEP_SAMPLES = 8192
_SILHOUETTE_SAMPLES = 600
_SHARP = 2.0  # how many times faster the inertia must fall before a K than after it
_GENTLE = 1.4
_STRONG_SILHOUETTE = 0.7  # a single long cloud, cut in two, stays under this


@dataclass(frozen=True)
class Sweep:
    ks: tuple[int, ...]
    inertias: tuple[float, ...]
    silhouettes: tuple[float, ...]  # empty if not asked for; NaN at K = 1
    elbow: int
    stands_out: bool = True  # if not, the points show no clusters, and `elbow` is only a handy number of parts

    def __iter__(self) -> Iterator[object]:
        return iter((self.ks, self.inertias, self.silhouettes, self.elbow))


def sweep(samples: Samples, settings: FitSettings, most: int | None = None, silhouette: bool = False) -> Job[Sweep]:
    """Fit K = 1, 2, ... on a sample, each from the one before. Without `most`, go up to 20, and on to 128
    if the points are many and a sharp elbow lies there."""
    rng = np.random.default_rng(settings.seed)
    subset = samples.subset(_SWEEP_SAMPLES, rng) if most is None or samples.dimensions > 4 else samples
    scale = float(samples.weights.sum() / subset.weights.sum())
    usual = most or max(min(subset.count, 3), min(_USUAL_RANGE, subset.count // 2))
    limit = most or max(usual, min(_WIDE_RANGE, subset.count // 8))
    rows = np.sort(rng.permutation(subset.count)[: _SILHOUETTE_SAMPLES * silhouette])
    gaps = distances(subset.points[rows], subset.points[rows]) if silhouette else None
    centers, inertias, silhouettes = subset.points[:1], list[float](), list[float]()
    for k in range(1, limit + 1):
        step = replace(
            settings, k=k, init=centers, method="lloyd", swaps=True, max_swaps=2, min_gain=0.01 / k, relaxation=1.8
        )
        result = yield from quietly("Trying each K", fit(subset, step), (k - 1) / limit)
        inertias.append(result.inertia * scale)
        if gaps is not None:
            silhouettes.append(_silhouette(gaps, result.labels[rows], k))
        if k <= usual:
            yield Progress("Trying each K", k / limit, _summary(inertias, silhouettes))
        if result.inertia <= 1e-12 * inertias[0] / scale or len(result.centers) < k:
            break
        totals = tally(subset.points, subset.weights, result.labels, result.centers, k)
        centers = np.vstack([result.centers, subset.points[totals.outlier[totals.error.argmax()]]])
    shown = max(usual, int(1.25 * (_sharp_elbow(np.array(inertias)) or 0)) + 3)
    return _summary(inertias[:shown], silhouettes[:shown])


def _summary(inertias: list[float], silhouettes: list[float]) -> Sweep:
    values = np.array(inertias)
    # With no bend, take the point farthest below the straight line between the curve's ends.
    sag = np.linspace(values[0], values[-1], len(values)) - values
    bend = _sharp_elbow(values) or _gentle_elbow(values) or _best_apart(silhouettes)
    elbow = bend or int(sag.argmax()) + 1
    return Sweep(tuple(range(1, len(values) + 1)), tuple(inertias), tuple(silhouettes), elbow, bool(bend))


def _slopes(inertias: np.ndarray) -> np.ndarray:
    """Of log inertia against log K, which for shapeless data is a straight line. The first leads to K = 2."""
    return -np.diff(np.log(inertias)) / np.diff(np.log(np.arange(1, len(inertias) + 1)))


def _sharp_elbow(inertias: np.ndarray) -> int | None:
    if inertias[-1] <= 1e-12 * inertias[0]:
        return len(inertias)
    slopes, breaks = _slopes(inertias), []
    for at in range(len(slopes) - 2):
        # At a large K, one step's slope is mostly luck, so a break must show over several.
        span = 1 + (at + 2) // 12
        before, after = slopes[at + 1 - span : at + 1].mean(), slopes[at + 1 : at + 3 + span].mean()
        if min(before, slopes[at]) > _SHARP * after and slopes[at] > 1.5 * slopes[at + 1]:
            breaks.append((before - after, at + 2))
    return max(breaks)[1] if breaks else None


def _gentle_elbow(inertias: np.ndarray) -> int | None:
    """Clusters that overlap bend the line without breaking it. At a small K, any shape does that too."""
    slopes = _slopes(inertias[: _USUAL_RANGE + 1])
    bends = [
        (slopes[at - 2 : at + 1].mean() / max(slopes[at + 1 : at + 5].max(), 1e-9), at + 2)
        for at in range(6, len(slopes) - 3)
    ]
    return max(bends)[1] if bends and max(bends)[0] > _GENTLE else None


def _best_apart(silhouettes: list[float]) -> int | None:
    """Long clusters that are well apart hide the bend, since cutting along them goes on paying."""
    scores = np.nan_to_num(silhouettes)
    return int(scores.argmax()) + 1 if scores.max(initial=0) > _STRONG_SILHOUETTE else None


def _silhouette(gaps: np.ndarray, labels: np.ndarray, k: int) -> float:
    """Rousseeuw (1987): how much nearer each point is to its own cluster than to the next, from -1 to 1."""
    sizes, rows = np.bincount(labels, minlength=k), np.arange(len(labels))
    if (sizes > 0).sum() < 2:
        return np.nan
    sums = np.add.reduceat(gaps[np.argsort(labels, kind="stable")], (sizes.cumsum() - sizes)[sizes > 0])
    own_place, sizes = (sizes > 0).cumsum()[labels] - 1, sizes[sizes > 0]
    own = sums[own_place, rows] / np.maximum(sizes[own_place] - 1, 1)
    sums[own_place, rows] = np.inf
    other = (sums / sizes[:, None]).min(0)
    return float(np.where(sizes[own_place] > 1, (other - own) / np.maximum(np.maximum(own, other), 1e-300), 0).mean())
