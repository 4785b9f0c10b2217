"""Escaping local minima by moving centres from where they are cheap to where they are needed.

A breath (Fritzke, 2020) adds centres to the clusters with most error, lets Lloyd settle, and merges the pairs that
cost least to merge. Small sets also get random swaps (Fränti, 2018), which reach minima that no greedy rule points
to. A trial is kept only if it lowers the inertia, and then counts as one iteration of the run.
"""

from dataclasses import replace

import numpy as np

from kmeans_studio.clustering.exact import squared_distance
from kmeans_studio.clustering.lloyd import Run, lloyd
from kmeans_studio.clustering.samples import weights_for
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.native.compiling import kernel
from kmeans_studio.settings.fit import FitSettings

_STAGE = "Swapping centres"
_RANDOM_SWAP_SAMPLES = 4096  # random swaps times samples: dozens for a classroom example, none for a large set
_MOST_RANDOM_SWAPS = 64
_TRIAL_ITERATIONS = 30


def improve(run: Run, settings: FitSettings, rng: np.random.Generator, fixed: int = 0) -> Job[bool]:
    """Put the best partition found into `run`, and say whether it is a new one."""
    before = run.partition
    search = _Search(run, settings, rng, fixed)
    yield from search.breathe()
    yield from search.swap_at_random()
    return run.partition is not before


class _Search:
    def __init__(self, run: Run, settings: FitSettings, rng: np.random.Generator, fixed: int) -> None:
        self.run = run
        self.samples = run.partition.samples
        self.settings = settings
        self.rng = rng
        self.fixed = fixed
        # A misplaced centre costs about one cluster's share of the inertia, so trials can stop far above that.
        self.rough = replace(
            settings,
            tol=0,
            min_gain=max(settings.min_gain, 0.02 / settings.k),
            relaxation=1.8,
            max_iter=min(_TRIAL_ITERATIONS, settings.max_iter),
        )

    def can_go_on(self) -> bool:
        """The run's last iteration is kept for landing on the means."""
        return self.run.partition.inertia > 0 and self.run.n_iter + 1 < self.settings.max_iter

    def breathe(self) -> Job[None]:
        """Breaths get shallower as they fail, and end when one centre has failed twice."""
        k = self.settings.k
        depth = min(k - self.fixed, max(3, k // 10))
        last_failures = 0
        for _ in range(self.settings.max_swaps):
            if last_failures == 2 or not self.can_go_on():
                break
            totals = self.run.partition.tally(int(self.rng.integers(2**62)))
            worst = np.argsort(-totals.error * self.rng.uniform(0.7, 1, k), kind="stable")[:depth]
            added = self.samples.points[totals.outlier[worst[totals.error[worst] > 0]]]
            merged = yield from self._grow_and_merge(added)
            gain = yield from self._try(merged)
            if gain < 0.05 / k:
                if depth == 1:
                    last_failures += 1
                depth = (depth + 1) // 2

    def swap_at_random(self) -> Job[None]:
        for _ in range(min(_MOST_RANDOM_SWAPS, _RANDOM_SWAP_SAMPLES // self.samples.count, self.settings.max_swaps)):
            if not self.can_go_on():
                break
            centers = self.run.partition.centers.copy()
            point = self.samples.points[self.rng.integers(self.samples.count)]
            centers[self.rng.integers(self.fixed, len(centers))] = point
            yield from self._try(centers)

    def _settled(self, centers: np.ndarray) -> Job[Run]:
        return quietly(_STAGE, lloyd(self.samples, centers, self.rough, self.fixed))

    def _grow_and_merge(self, added: np.ndarray) -> Job[np.ndarray]:
        grown = (yield from self._settled(np.concatenate([self.run.partition.centers, added]))).partition
        return merge_cheapest(grown.centers, grown.weights, self.settings.k, self.fixed)

    def _try(self, centers: np.ndarray) -> Job[float]:
        """Keep where these centres lead if that is better, and return the share of the inertia that it saves."""
        trial = yield from self._settled(centers)
        gain = 1 - trial.partition.inertia / self.run.partition.inertia
        if gain > 1e-9 and not trial.partition.has_empty(self.fixed):
            self.run.partition = trial.partition
            self.run.stopped = trial.stopped
            self.run.last_shift = 0.0
            yield Progress(_STAGE, None, self.run.record("swap"))
        return gain


def merge_cheapest(centers: np.ndarray, weights: np.ndarray, k: int, fixed: int = 0) -> np.ndarray:
    """Merge pairs by Ward's cost until `k` centres remain. A fixed centre absorbs without moving."""
    centers = centers.copy()
    weights = np.maximum(weights, 1e-300)
    weights[:fixed] = np.inf
    while len(centers) > k:
        costs, partners = merge_costs(centers, weights)
        alive = np.ones(len(centers), bool)
        touched = set[int]()
        # Costs go stale as pairs merge, so take only the cheapest few before measuring again.
        for leaving in np.argsort(costs, kind="stable")[: len(centers) - k].tolist():
            staying = int(partners[leaving])
            if not touched & {leaving, staying}:
                touched |= {leaving, staying}
                weights[staying] += weights[leaving]
                centers[staying] += (centers[leaving] - centers[staying]) * (weights[leaving] / weights[staying])
                alive[leaving] = False
        centers = centers[alive]
        weights = weights[alive]
    return centers


def merge_costs(centers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each centre, the least inertia that merging it into an earlier one adds, and that one."""
    costs = np.full(len(centers), np.inf)
    partners = np.zeros(len(centers), np.int64)
    lightness = 1 / weights_for(len(centers), weights)
    _merge_costs(np.array(centers, float, order="C"), lightness, costs, partners)
    return costs, partners


@kernel
def _merge_costs(centers: np.ndarray, lightness: np.ndarray, costs: np.ndarray, partners: np.ndarray) -> None:
    """Fill the (k,) costs and partners, given (k, d) centres and (k,) inverse weights."""
    for later in range(len(centers)):
        for earlier in range(later):
            distance = squared_distance(centers[later], centers[earlier])
            joint_lightness = lightness[later] + lightness[earlier]
            if distance < costs[later] * joint_lightness:
                costs[later] = distance / joint_lightness
                partners[later] = earlier
