"""A whole fit: start, iterate, swap, restart, and keep the best."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.lloyd import CONVERGED, Iteration, Run, lloyd, resume, shift_tolerance
from kmeans_studio.clustering.minibatch import MiniBatch, run_batches
from kmeans_studio.clustering.nearest import as_centers, nearest, tally
from kmeans_studio.clustering.partition import Partition
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.seeding import starting_centers
from kmeans_studio.clustering.swaps import improve
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.settings.fit import FitSettings


@dataclass(frozen=True, eq=False)
class Fit:
    centers: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # of each cluster
    inertia: float
    n_iter: int
    stopped: str  # why, as a clause
    history: tuple[Iteration, ...]
    seed: int  # which also decides ties
    skipped: float = 0.0  # the share of point-to-centre distances that were never computed
    restarts: tuple[Iteration, ...] = ()  # where each start ended, in order
    notices: tuple[str, ...] = ()
    batches: MiniBatch | None = field(default=None, repr=False)  # to go on learning


def fit(samples: Samples, settings: FitSettings, fixed: np.ndarray | None = None) -> Job[Fit]:
    """Cluster the samples. The `fixed` centres come first, count towards K, and never move."""
    samples.check()
    held = np.empty((0, samples.dimensions)) if fixed is None else as_centers(fixed, samples.dimensions)
    rng = np.random.default_rng(settings.seed)
    method = _fit_minibatch if settings.method == "minibatch" else _fit_lloyd
    best = yield from method(samples, settings, rng, held)
    ends = [best.history[-1]]
    if settings.init == "split":  # which would start the same way again
        settings = replace(settings, init="k-means++")
    for _ in range(1, settings.n_init if isinstance(settings.init, str) else 1):
        attempt = yield from method(samples, settings, rng, held)
        ends.append(attempt.history[-1])
        if attempt.inertia < best.inertia:
            best = attempt
    return _without_empty(samples, replace(best, restarts=tuple(ends)), len(held))


def _fit_lloyd(samples: Samples, settings: FitSettings, rng: np.random.Generator, fixed: np.ndarray) -> Job[Fit]:
    held = len(fixed)
    centers = yield from starting_centers(samples, settings, rng, fixed)
    if not settings.swapping or settings.k <= max(1, held):
        return _finished((yield from lloyd(samples, centers, settings, held)), settings, held)

    # Polish is wasted on centres that a swap is about to move.
    opening = replace(settings, min_gain=max(settings.min_gain, 0.01 / settings.k))
    run = yield from lloyd(samples, centers, opening, held)
    swapped = yield from improve(run, settings, rng, held)
    if run.stopped != CONVERGED and (swapped or opening != settings):
        yield from resume(run, settings, held)
    return _finished(run, settings, held)


def rounded(centers: np.ndarray, settings: FitSettings) -> np.ndarray:
    """The centres as the caller will see them, so that the labels and the inertia can be exact for those."""
    if not settings.float32_centers:
        return centers
    largest = np.finfo(np.float32).max  # a given centre that won no point can lie beyond it
    return centers.clip(-largest, largest).astype(np.float32).astype(float)


class _Ending(NamedTuple):
    centers: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    inertia: float


def _summed_afresh(partition: Partition, on_means: bool, held: int) -> _Ending:
    """Shed the rounding that the running totals gathered, so that equal points get their own value back."""
    samples = partition.samples
    labels = partition.labels
    centers = partition.centers
    totals = tally(samples.points, samples.weights, labels, centers)
    if on_means:
        centers = np.concatenate([centers[:held], totals.means(centers)[held:]])
        saved = (totals.weight * ((centers - partition.centers) ** 2).sum(1)).sum()
        if saved > 1e-16 * totals.error.sum():
            totals = tally(samples.points, samples.weights, labels, centers)
    return _Ending(centers, labels, totals.weight, float(totals.error.sum()))


def _finished(run: Run, settings: FitSettings, held: int) -> Fit:
    partition = run.partition
    skipped = 1 - partition.distances_computed / partition.distances_possible
    if settings.float32_centers:
        # The running totals have far more digits than float32, so no further pass over the points is needed.
        partition.nudge(rounded(partition.centers, settings))
        partition.assign()
        ending = _Ending(partition.centers, partition.labels, partition.weights, max(0.0, partition.inertia))
    else:
        ending = _summed_afresh(partition, run.stopped == CONVERGED, held)

    n_iter = run.n_iter
    if run.stopped == CONVERGED and run.last_shift > shift_tolerance(partition.samples, settings):
        n_iter = min(n_iter + 1, settings.max_iter)  # scikit-learn counts the iteration that finds nothing to do
    return Fit(
        centers=ending.centers,
        labels=ending.labels,
        weights=ending.weights,
        inertia=ending.inertia,
        n_iter=n_iter,
        stopped=run.stopped,
        history=(*run.history[:-1], Iteration(ending.centers, ending.inertia, run.history[-1].kind)),
        seed=settings.seed,
        skipped=skipped,
    )


def start_batches(
    samples: Samples, settings: FitSettings, rng: np.random.Generator, fixed: np.ndarray | None = None
) -> Job[MiniBatch]:
    """Batches only nudge centres, so unless they are given, a full fit of a small sample places them."""
    held = np.empty((0, samples.dimensions)) if fixed is None else fixed
    size = settings.init_size or max(3 * settings.batch_size, 40 * settings.k)
    subset = samples.subset(max(size, settings.k), rng)
    if settings.swapping:
        rough = replace(settings, min_gain=0.01 / settings.k, relaxation=1.8)
        centers = (yield from quietly("Placing centres", _fit_lloyd(subset, rough, rng, held))).centers
    else:
        centers = yield from starting_centers(subset, settings, rng, held)
    return MiniBatch(centers, settings, len(held))


def _fit_minibatch(samples: Samples, settings: FitSettings, rng: np.random.Generator, fixed: np.ndarray) -> Job[Fit]:
    state = yield from start_batches(samples, settings, rng, fixed)
    history, stopped = yield from run_batches(samples, state, rng)
    yield Progress("Labelling")
    centers = rounded(state.centers, settings)
    labels = nearest(samples.points, centers, settings.seed)
    totals = tally(samples.points, samples.weights, labels, centers)
    inertia = float(totals.error.sum())
    samples_seen = state.steps * min(settings.batch_size, samples.count)
    return Fit(
        centers=centers,
        labels=labels,
        weights=totals.weight,
        inertia=inertia,
        n_iter=-(-samples_seen // samples.count),
        stopped=stopped,
        history=(*history, Iteration(centers, inertia, "minibatch")),
        seed=settings.seed,
        batches=state,
    )


def _without_empty(samples: Samples, result: Fit, held: int) -> Fit:
    kept = result.weights > 0
    kept[:held] = True
    if kept.all():
        return result
    cause = "there are no more distinct points" if result.inertia == 0 else "the others ended empty"
    return replace(
        result,
        centers=result.centers[kept],
        labels=nearest(samples.points, result.centers[kept], result.seed),
        weights=result.weights[kept],
        notices=(f"Found {kept.sum()} of the {len(kept)} clusters asked for: {cause}.",),
    )
