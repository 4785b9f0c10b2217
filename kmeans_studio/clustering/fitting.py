"""A whole fit: start, iterate, swap, restart, and keep the best."""

from dataclasses import dataclass, field, replace

import numpy as np

from kmeans_studio.clustering.lloyd import CONVERGED, Iteration, lloyd, resume
from kmeans_studio.clustering.minibatch import MiniBatch, run_batches
from kmeans_studio.clustering.nearest import nearest, tally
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
    rng = np.random.default_rng(settings.seed)
    method = _fit_minibatch if settings.method == "minibatch" else _fit_lloyd
    best, ends = None, []
    for _ in range(settings.n_init if isinstance(settings.init, str) else 1):
        attempt = yield from method(samples, settings, rng, fixed)
        if isinstance(settings.init, str) and settings.init == "split":  # which would start the same way again
            settings = replace(settings, init="k-means++")
        ends.append(attempt.history[-1])
        if best is None or attempt.inertia < best.inertia:
            best = attempt
    assert best is not None
    return _without_empty(samples, replace(best, restarts=tuple(ends)), 0 if fixed is None else len(fixed))


def _fit_lloyd(samples: Samples, settings: FitSettings, rng: np.random.Generator, fixed: np.ndarray | None) -> Job[Fit]:
    held = 0 if fixed is None else len(fixed)
    centers = yield from starting_centers(samples, settings, rng, fixed)
    swapping = settings.swapping and settings.k > max(1, held)
    # Fine convergence is wasted on centres that a swap is about to move.
    opening = replace(settings, min_gain=max(settings.min_gain, 0.01 / settings.k)) if swapping else settings
    run = yield from lloyd(samples, centers, opening, held)
    if swapping:
        swapped = yield from improve(run, settings, rng, held)
        if swapped or (run.stopped != CONVERGED and opening != settings):
            yield from resume(run, replace(settings, max_iter=max(1, settings.max_iter - run.n_iter)), held)

    partition = run.partition
    labels, centers = partition.labels, partition.centers
    totals = tally(samples.points, samples.weights, labels, centers)
    if run.stopped == CONVERGED:
        # Shed the rounding that the running totals gathered, so equal points get their own value back.
        centers = np.concatenate([centers[:held], totals.means(centers)[held:]])
        totals = tally(samples.points, samples.weights, labels, centers)
    inertia = float(totals.error.sum())
    last = run.history.pop()
    run.history.append(Iteration(centers, min([inertia, *(x.inertia for x in run.history[-1:])]), last.kind))
    skipped = max(0.0, 1 - partition.distances_computed / partition.distances_possible)
    n_iter = min(run.n_iter, settings.max_iter)
    return Fit(centers, labels, totals.weight, inertia, n_iter, run.stopped, tuple(run.history), settings.seed, skipped)


def start_batches(
    samples: Samples, settings: FitSettings, rng: np.random.Generator, fixed: np.ndarray | None = None
) -> Job[MiniBatch]:
    """Batches only nudge centres, so unless they are given, a full fit of a small sample places them."""
    held = 0 if fixed is None else len(fixed)
    size = max(settings.init_size or max(3 * settings.batch_size, 40 * settings.k), settings.k)
    subset = samples.subset(size, rng)
    if not settings.swapping:
        return MiniBatch((yield from starting_centers(subset, settings, rng, fixed)), settings, held)
    rough = replace(settings, max_iter=30, min_gain=0.01 / settings.k, relaxation=1.8)
    placed = yield from quietly("Placing centres", _fit_lloyd(subset, rough, rng, fixed))
    return MiniBatch(placed.centers, settings, held)


def _fit_minibatch(
    samples: Samples, settings: FitSettings, rng: np.random.Generator, fixed: np.ndarray | None
) -> Job[Fit]:
    state = yield from start_batches(samples, settings, rng, fixed)
    history, stopped = yield from run_batches(samples, state, rng)
    yield Progress("Labelling")
    labels = nearest(samples.points, state.centers, settings.seed)
    totals = tally(samples.points, samples.weights, labels, state.centers)
    inertia = float(totals.error.sum())
    history.append(Iteration(state.centers, inertia, "minibatch"))
    passes = -(-state.steps * min(settings.batch_size, samples.count) // samples.count)
    return Fit(
        state.centers, labels, totals.weight, inertia, passes, stopped, tuple(history), settings.seed, batches=state
    )


def _without_empty(samples: Samples, result: Fit, held: int) -> Fit:
    kept = result.weights > 0
    kept[:held] = True
    if kept.all():
        return result
    found, asked = int(kept.sum()), len(kept)
    cause = "there are no more distinct points" if result.inertia == 0 else "the others ended empty"
    return replace(
        result,
        centers=result.centers[kept],
        labels=nearest(samples.points, result.centers[kept], result.seed),
        weights=result.weights[kept],
        notices=(f"Found {found} of the {asked} clusters asked for: {cause}.",),
    )
