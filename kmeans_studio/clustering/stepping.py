"""k-means by hand: the assign and update steps one at a time, with every state kept for going back."""

from dataclasses import dataclass

import numpy as np

from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.clustering.samples import Samples


@dataclass(frozen=True, eq=False)
class Step:
    centers: np.ndarray
    labels: np.ndarray | None = None  # None until the first assignment
    assigned: bool = False  # the labels are the nearest of these very centres
    inertias: tuple[float, ...] = ()  # after each assignment so far
    changes: int | None = None  # points that changed cluster in this assignment
    trail: tuple[np.ndarray, ...] = ()  # the centres before each update

    @property
    def converged(self) -> bool:
        return self.assigned and self.changes == 0


def advance(samples: Samples, step: Step, seed: int) -> Step:
    return _update(samples, step) if step.assigned else _assign(samples, step, seed)


def _assign(samples: Samples, step: Step, seed: int) -> Step:
    labels = nearest(samples.points, step.centers, seed)
    inertia = float(tally(samples.points, samples.weights, labels, step.centers).error.sum())
    changes = samples.count if step.labels is None else int((labels != step.labels).sum())
    return Step(step.centers, labels, True, (*step.inertias, inertia), changes, step.trail)


def _update(samples: Samples, step: Step) -> Step:
    """Move each centre to its cluster's mean, and any that has no points onto a badly served one."""
    assert step.labels is not None
    totals = tally(samples.points, samples.weights, step.labels, step.centers)
    centers = totals.means(step.centers)
    donors = np.argsort(-totals.error, kind="stable")[: np.count_nonzero(totals.error)]
    for empty, donor in zip(np.flatnonzero(totals.weight == 0), donors, strict=False):
        centers[empty] = samples.points[totals.outlier[donor]]
    return Step(centers, step.labels, False, step.inertias, None, (*step.trail, step.centers))
