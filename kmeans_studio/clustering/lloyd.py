"""Lloyd's iteration: assign, update, and repeat until nothing moves."""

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
    partition: Partition
    history: list[Iteration]
    n_iter: int
    stopped: str


def start_partition(samples: Samples, centers: np.ndarray, settings: FitSettings) -> Partition:
    algorithm = settings.algorithm
    if algorithm == "auto":
        # Boxes stop pruning as dimensions grow. Bounds pay only where they skip many centres, many times.
        k = len(centers)
        algorithm = "elkan" if samples.dimensions > 4 and k >= 32 and samples.count >= 100 * k else "lloyd"
    if algorithm == "lloyd":
        return BoxPartition(samples, centers, settings.seed)
    from kmeans_studio.clustering.elkan import BoundedPartition  # images never need it

    return BoundedPartition(samples, centers, settings.seed)


def lloyd(samples: Samples, centers: np.ndarray, settings: FitSettings, fixed: int = 0) -> Job[Run]:
    """Iterate from `centers`, of which the first `fixed` stay where they are."""
    partition = start_partition(samples, centers, settings)
    partition.assign()
    run = Run(partition, [Iteration(partition.centers, partition.inertia, "start")], 0, EXHAUSTED)
    yield Progress("Clustering", None, run.history[0])
    return (yield from resume(run, settings, fixed))


def resume(run: Run, settings: FitSettings, fixed: int = 0) -> Job[Run]:
    partition, limit = run.partition, run.n_iter + settings.max_iter
    tolerance = settings.tol * float(partition.samples.variances.mean())
    relaxation, run.stopped = settings.relaxation, EXHAUSTED
    while run.stopped == EXHAUSTED and run.n_iter < limit:
        before = partition.inertia
        run.n_iter += 1
        if run.n_iter == limit:
            relaxation = 1.0
        shift = partition.update(fixed, relaxation)
        changes = partition.assign()
        # Rounding aside, neither step can raise the inertia.
        run.history.append(Iteration(partition.centers, min(partition.inertia, run.history[-1].inertia), "lloyd"))
        yield Progress("Clustering", None, run.history[-1])
        levelled = before - partition.inertia < settings.min_gain * before and settings.min_gain > 0
        if relaxation != 1:
            # Overshooting gets there sooner; a plain step then lands on the means.
            relaxation = 1.0 if levelled or shift <= tolerance or not changes else relaxation
        elif not changes:
            run.stopped = CONVERGED
            # scikit-learn also counts the iteration that finds nothing left to do.
            run.n_iter += shift > tolerance and run.n_iter < limit
        elif (shift <= tolerance or levelled) and not partition.has_empty(fixed):
            run.stopped = LEVELLED if levelled else SETTLED
    return run
