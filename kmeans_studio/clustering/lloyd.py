"""Lloyd's iteration (1982): assign, update, and repeat until nothing moves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.boxes import BoxPartition
from kmeans_studio.clustering.partition import Partition
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.settings.fit import FitSettings

CONVERGED = "no point changed cluster"
SETTLED = "the centres moved less than the tolerance"
LEVELLED = "the inertia stopped improving"
EXHAUSTED = "the iteration limit was reached"


class Iteration(NamedTuple):
    """The centres at one moment, and the inertia with every sample at the nearest of them."""

    centers: np.ndarray
    inertia: float
    kind: str  # "start", "lloyd", "swap" or "minibatch" (whose inertia is estimated from its batch)


@dataclass
class Run:
    """A fit in progress. Every entry of its history after the start is one iteration, a kept swap included."""

    partition: Partition
    history: list[Iteration]
    stopped: str = EXHAUSTED
    last_shift: float = 0.0  # the centres' total squared movement in the last iteration

    @property
    def n_iter(self) -> int:
        return len(self.history) - 1

    def record(self, kind: str) -> Iteration:
        self.history.append(Iteration(self.partition.centers, self.partition.inertia, kind))
        return self.history[-1]


def start_partition(samples: Samples, centers: np.ndarray, settings: FitSettings) -> Partition:
    """Both kinds give the same labels, so this choice changes only the speed."""
    if settings.algorithm == "lloyd" or (settings.algorithm == "auto" and not _bounds_pay(samples, len(centers))):
        return BoxPartition(samples, centers, settings.seed)
    from kmeans_studio.clustering.elkan import ElkanPartition  # pictures never need it

    return ElkanPartition(samples, centers, settings.seed)


def _bounds_pay(samples: Samples, k: int) -> bool:
    """Boxes stop pruning as dimensions grow. Bounds pay only where they skip enough work."""
    dimensions = samples.dimensions
    return dimensions >= 32 or (dimensions > 4 and samples.count >= 3000 and dimensions**2 * k >= 2000)


def shift_tolerance(samples: Samples, settings: FitSettings) -> float:
    """As in scikit-learn, `tol` is relative to the mean variance of the columns."""
    return settings.tol * float(samples.variances.mean()) if settings.tol else 0.0


def lloyd(samples: Samples, centers: np.ndarray, settings: FitSettings, fixed: int = 0) -> Job[Run]:
    """Iterate from `centers`, of which the first `fixed` stay where they are."""
    run = Run(start_partition(samples, centers, settings), [])
    run.partition.assign()
    yield Progress("Clustering", None, run.record("start"))
    return (yield from resume(run, settings, fixed))


def resume(run: Run, settings: FitSettings, fixed: int = 0) -> Job[Run]:
    """Go on until the run stops, or has had `max_iter` iterations in all."""
    partition = run.partition
    tolerance = shift_tolerance(partition.samples, settings)
    relaxation = settings.relaxation
    run.stopped = EXHAUSTED
    while run.stopped == EXHAUSTED and run.n_iter < settings.max_iter:
        if run.n_iter + 1 == settings.max_iter:
            relaxation = 1.0
        before = partition.inertia
        run.last_shift = partition.update(fixed, relaxation)
        changes = partition.assign()
        yield Progress("Clustering", None, run.record("lloyd"))

        levelled = settings.min_gain > 0 and before - partition.inertia < settings.min_gain * before
        slowed = levelled or run.last_shift <= tolerance
        if relaxation != 1:
            # Overshooting gets there sooner; a plain step then lands on the means.
            if slowed or not changes:
                relaxation = 1.0
        elif not changes:
            run.stopped = CONVERGED
        elif slowed and not partition.has_empty(fixed):
            run.stopped = LEVELLED if levelled else SETTLED
    return run
