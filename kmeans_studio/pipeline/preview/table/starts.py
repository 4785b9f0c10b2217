"""The three ways of starting, each tried many times with plain k-means, and the different endings that they reach."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.fitting import fit
from kmeans_studio.clustering.nearest import nearest
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.seeding import starting_centers
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.pipeline.preview.table.colours import cluster_colour
from kmeans_studio.pipeline.preview.table.composing import spread_evenly
from kmeans_studio.pipeline.preview.table.projection import Projection
from kmeans_studio.pipeline.preview.table.scenes import Comparison, Ending, Way
from kmeans_studio.pipeline.preview.table.steps import pair_up
from kmeans_studio.pipeline.table.fit import reading_order
from kmeans_studio.settings.fit import FitSettings

WAYS = ("positions", "random", "k-means++")
TRIES = 40
_STAGE = "Comparing starts"
_MOST_ENDINGS = 8
_MOST_VALUES = 40_000  # that the runs are made on
_DRAWN_POINTS = 600
_SAME = 1e-3  # endings whose J differs by less than this share count as one


class _Try(NamedTuple):
    inertia: float
    start: np.ndarray
    end: np.ndarray


def compare_starts(projection: Projection, k: int, seed: int) -> Job[Comparison]:
    points = projection.points
    rng = np.random.default_rng(seed)
    samples = points.samples.subset(max(_MOST_VALUES // (2 + points.samples.dimensions), 20 * k), rng)
    tries: dict[str, list[_Try]] = {way: [] for way in WAYS}
    for number in range(TRIES):
        for way in WAYS:
            attempt = yield from quietly(_STAGE, _try_once(samples, k, way, seed, rng), number / TRIES)
            tries[way].append(attempt._replace(inertia=attempt.inertia * points.count / samples.count))
        yield Progress(_STAGE, number / TRIES)

    best = min((attempt for attempts in tries.values() for attempt in attempts), key=lambda attempt: attempt.inertia)
    best = best._replace(end=best.end[reading_order(best.end)])
    drawn = spread_evenly(points.count, _DRAWN_POINTS)
    sampled = samples.count < points.count

    def as_ending(group: list[_Try]) -> Ending:
        inertia, start, end = group[0]
        # Like clusters get like colours in every picture.
        order = np.argsort(pair_up(end, best.end))
        start = start[order] if len(start) == len(end) else end[order]
        end = end[order]
        # On all the rows, the same start might end elsewhere than it did on the sample.
        adopted = points.preparation.undo(end if sampled else start)
        return Ending(
            inertia=inertia,
            excess=0.0 if _is_same(inertia, best.inertia) else inertia / max(best.inertia, 1e-300) - 1,
            times=len(group),
            start=tuple(map(tuple, adopted.tolist())),
            labels=nearest(points.samples.points[drawn], end),
            centers=projection.project(end),
            starts=projection.project(start),
        )

    ways = []
    for way, attempts in tries.items():
        endings = tuple(as_ending(group) for group in _worth_showing(_grouped(attempts)))
        best_times = sum(ending.times for ending in endings if ending.is_best)
        ways.append(Way(way, TRIES, best_times, float(np.mean([attempt.inertia for attempt in attempts])), endings))
    colours = tuple(cluster_colour(number) for number in range(k))
    return Comparison(tuple(ways), projection.places[drawn], colours, projection.dots.aspect, sampled)


def _try_once(samples: Samples, k: int, way: str, seed: int, rng: np.random.Generator) -> Job[_Try]:
    settings = FitSettings(k=k, init=way, method="lloyd", swaps=False, tol=0, seed=seed)
    start = yield from starting_centers(samples, settings, rng)
    found = yield from fit(samples, replace(settings, k=len(start), init=start))
    return _Try(found.inertia, start, found.centers)


def _is_same(inertia: float, lower: float) -> bool:
    return inertia <= lower * (1 + _SAME)


def _grouped(attempts: list[_Try]) -> list[list[_Try]]:
    """Those that ended alike, from the lowest J up."""
    groups: list[list[_Try]] = []
    for attempt in sorted(attempts, key=lambda attempt: attempt.inertia):
        if groups and _is_same(attempt.inertia, groups[-1][0].inertia):
            groups[-1].append(attempt)
        else:
            groups.append([attempt])
    return groups


def _worth_showing(groups: list[list[_Try]]) -> list[list[_Try]]:
    """The best, the worst, and the commonest between them."""
    if len(groups) <= _MOST_ENDINGS:
        return groups
    commonest = sorted(groups[1:-1], key=len, reverse=True)[: _MOST_ENDINGS - 2]
    return [groups[0], *sorted(commonest, key=lambda group: group[0].inertia), groups[-1]]
