"""Escaping local minima by moving centres from where they are cheap to where they are needed.

A breath (Fritzke, 2020) adds centres to the clusters with most error, lets Lloyd settle, and merges the
pairs that cost least to merge. Small sets also get random swaps (Fränti, 2018), which reach minima that
no greedy rule points to. A trial is kept only if it lowers the inertia.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration, Run, lloyd
from kmeans_studio.clustering.tiles import squared_distance
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.native.compiling import kernel
from kmeans_studio.settings.fit import FitSettings

_STAGE = "Swapping centres"
_RANDOM_SWAP_SAMPLES = 4096  # random swaps times samples: dozens for a classroom example, none for a large set
_MOST_RANDOM_SWAPS = 64


def improve(run: Run, settings: FitSettings, rng: np.random.Generator, fixed: int = 0) -> Job[bool]:
    """Put the best partition found into `run`, and say whether it is a new one."""
    samples, k, first = run.partition.samples, settings.k, run.partition
    # A misplaced centre costs about one cluster's share of the inertia, so trials can stop far above that.
    rough = replace(settings, tol=0, min_gain=max(settings.min_gain, 0.02 / k), relaxation=1.8, max_iter=30)

    def attempt(centers: np.ndarray) -> Job[Run]:
        return quietly(_STAGE, lloyd(samples, centers, rough, fixed))

    def keep_if_better(trial: Run) -> Job[float]:
        gain = 1 - trial.partition.inertia / run.partition.inertia
        if gain > 1e-9 and not trial.partition.has_empty(fixed):
            run.partition = trial.partition
            run.history.append(Iteration(trial.partition.centers, trial.partition.inertia, "swap"))
            yield Progress(_STAGE, None, run.history[-1])
        return gain

    depth, failures = min(k - fixed, max(3, k // 10)), 0
    for _ in range(settings.max_swaps):
        if failures == 2 or run.partition.inertia <= 0:
            break
        totals = run.partition.tally(int(rng.integers(2**62)))
        worst = np.argsort(-totals.error * rng.uniform(0.7, 1, k), kind="stable")[:depth]
        added = samples.points[totals.outlier[worst[totals.error[worst] > 0]]]
        grown = (yield from attempt(np.concatenate([run.partition.centers, added]))).partition
        trial = yield from attempt(merge_cheapest(grown.centers, grown.weights, k, fixed))
        if (yield from keep_if_better(trial)) < 0.05 / k:
            failures += depth == 1
            depth = (depth + 1) // 2

    for _ in range(min(_MOST_RANDOM_SWAPS, _RANDOM_SWAP_SAMPLES // samples.count, settings.max_swaps)):
        if run.partition.inertia > 0:
            centers = run.partition.centers.copy()
            centers[rng.integers(fixed, k)] = samples.points[rng.integers(samples.count)]
            yield from keep_if_better((yield from attempt(centers)))
    return run.partition is not first


def merge_cheapest(centers: np.ndarray, weights: np.ndarray, k: int, fixed: int = 0) -> np.ndarray:
    """Merge pairs by Ward's cost until `k` centres remain. A fixed centre absorbs without moving."""
    centers, weights = centers.copy(), np.maximum(weights, 1e-300)
    weights[:fixed] = np.inf
    while len(centers) > k:
        costs, partners = merge_costs(centers, weights)
        alive, touched = np.ones(len(centers), bool), set[int]()
        # Costs go stale as pairs merge, so take only the cheapest few before measuring again.
        for leaving in np.argsort(costs, kind="stable")[: len(centers) - k].tolist():
            staying = int(partners[leaving])
            if not touched & {leaving, staying}:
                touched |= {leaving, staying}
                weights[staying] += weights[leaving]
                centers[staying] += (centers[leaving] - centers[staying]) * (weights[leaving] / weights[staying])
                alive[leaving] = False
        centers, weights = centers[alive], weights[alive]
    return centers


def merge_costs(centers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each centre, the least inertia that merging it into an earlier one adds, and that one."""
    costs, partners = np.full(len(centers), np.inf), np.zeros(len(centers), np.int64)
    _merge_costs(centers, 1 / weights, costs, partners)
    return costs, partners


@kernel
def _merge_costs(centers: Any, lightness: Any, costs: Any, partners: Any) -> None:
    for later in range(len(centers)):
        for earlier in range(later):
            distance = squared_distance(centers[later], centers[earlier])
            if distance < costs[later] * (lightness[later] + lightness[earlier]):
                costs[later], partners[later] = distance / (lightness[later] + lightness[earlier]), earlier
