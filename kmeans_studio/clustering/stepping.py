"""k-means by hand: each state of a run as a plain value, for drawing and for going back.

These are the textbook forms, written for clarity: k-means++ with one draw for each seed (Arthur and
Vassilvitskii, 2007), Lloyd's two steps, Sculley's minibatch (2010), and Elkan's bounds (2003) with one for
every centre. There are no swaps and no restarts, so a walk can end in a local minimum.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from kmeans_studio.clustering.minibatch import MiniBatch
from kmeans_studio.clustering.nearest import distances, nearest, squared_errors, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.seeding import starting_centers
from kmeans_studio.jobs import Job, Progress, finish
from kmeans_studio.settings.fit import FitSettings

Kind = Literal["start", "seed", "assign", "update"]

_MOST_BOUNDS = 2**18  # points times centres for which Elkan's bounds are followed
_MARGIN = 1 + 1e-9  # so that rounding never skips a distance that ties
_BATCH_PATIENCE = 3  # a minibatch walk ends after this many batches in a row...
_BATCH_GAIN = 0.002  # ...that lower J by less than this share


class Cost(NamedTuple):
    """J, the weighted sum of squared distances from each point to its centre, after one step."""

    kind: Kind
    inertia: float


class Skips(NamedTuple):
    """What Elkan's bounds saved in one assignment."""

    rows: np.ndarray  # (m,) the points that are followed: all, or the first rows of a large set
    skipped: np.ndarray  # (m, k) bool: the distances that were not needed

    @property
    def share(self) -> float:
        return float(self.skipped.mean())


@dataclass(frozen=True, eq=False)
class Step:
    """The state after one step, and what that step did."""

    centers: np.ndarray  # (k, d); fewer rows while seeds are being chosen
    kind: Kind = "start"
    next_kind: Kind | None = "assign"  # None when the run is over
    labels: np.ndarray | None = None  # (n,) from the latest assignment; None before the first
    costs: tuple[Cost, ...] = ()  # after each Assign and each Update so far
    changes: int | None = None  # Assign: the points that changed cluster
    trail: tuple[np.ndarray, ...] = ()  # the centres before each Update
    chosen: int | None = None  # seed: the row that became the last centre
    chances: np.ndarray | None = None  # (n,) each point's chance to be the NEXT seed, while one is to come
    batch: np.ndarray | None = None  # minibatch: the rows that this Assign drew, or this Update learned from
    skips: Skips | None = None  # Elkan's Assign

    @property
    def assigned(self) -> bool:
        """The labels are the nearest of these very centres."""
        return self.kind == "assign"

    @property
    def converged(self) -> bool:
        return self.next_kind is None

    @property
    def inertias(self) -> tuple[float, ...]:
        """J after each Assign so far."""
        return tuple(cost.inertia for cost in self.costs if cost.kind == "assign")


class Walk:
    """The steps of one run, each worked out when it is first asked for, and then kept.

    Of the settings, `k`, `init`, `seed`, `method`, `algorithm`, `batch_size` and `max_iter` count. The `fixed`
    centres come first and never move.
    """

    def __init__(self, samples: Samples, settings: FitSettings, fixed: np.ndarray | None = None) -> None:
        self.steps: list[Step] = []
        self._coming = _all_steps(samples, settings, fixed)

    def to(self, depth: int) -> Job[Step]:
        """The state after `depth` steps, or the last one if the run ends sooner. Depth 0 is the start."""
        while len(self.steps) <= depth and not (self.steps and self.steps[-1].converged):
            yield Progress("Stepping")
            self.steps.append(next(self._coming))
        return self.steps[min(depth, len(self.steps) - 1)]


def _all_steps(samples: Samples, settings: FitSettings, fixed: np.ndarray | None) -> Iterator[Step]:
    rng = np.random.default_rng(settings.seed)
    held = np.empty((0, samples.dimensions)) if fixed is None else fixed
    if settings.init == "k-means++":
        step = _with_chances(samples, Step(held), settings.k)
    else:
        step = Step(finish(starting_centers(samples, settings, rng, fixed)))
    yield step
    while step.next_kind == "seed":
        step = _with_chances(samples, _draw_seed(samples, step, rng), settings.k)
        yield step
    if settings.method == "minibatch":
        yield from _minibatch_steps(samples, step, settings, len(held), rng)
    else:
        yield from _lloyd_steps(samples, step, settings, len(held))


def _with_chances(samples: Samples, step: Step, k: int) -> Step:
    """A point's chance is its weight times its squared distance from the nearest seed so far."""
    if len(step.centers) >= k:
        return step
    shares = samples.weights
    if len(step.centers):
        shares = shares * squared_errors(samples.points, nearest(samples.points, step.centers), step.centers)
    if not shares.any():  # every distinct point is a seed already
        return step
    return replace(step, next_kind="seed", chances=shares / shares.sum())


def _draw_seed(samples: Samples, step: Step, rng: np.random.Generator) -> Step:
    row = int(rng.choice(samples.count, p=step.chances))
    return Step(np.vstack([step.centers, samples.points[row]]), "seed", chosen=row)


def _lloyd_steps(samples: Samples, step: Step, settings: FitSettings, fixed: int) -> Iterator[Step]:
    bounds = _Bounds(samples, step.centers) if settings.algorithm == "elkan" else None
    while True:
        step = _assign(samples, step, settings.seed)
        if bounds is not None:
            step = replace(step, skips=bounds.assign(step.centers))
        if len(step.trail) == settings.max_iter:
            step = replace(step, next_kind=None)
        yield step
        step = _updated(samples, step, _means(samples, step, fixed))
        yield step


def _minibatch_steps(
    samples: Samples, step: Step, settings: FitSettings, fixed: int, rng: np.random.Generator
) -> Iterator[Step]:
    """Only the batch moves the centres. Every point is labelled all the same, to show the true J."""
    # A batch that held every point would show nothing of the method.
    size = settings.batch_size if settings.batch_size < samples.count else -(-samples.count // 3)
    state = MiniBatch(step.centers, replace(settings, reassignment_ratio=0), fixed)
    while True:
        step = _assign(samples, step, settings.seed)
        if _has_levelled(step.inertias) or len(step.trail) == settings.max_iter:
            yield replace(step, next_kind=None)
            return
        batch = np.sort(rng.choice(samples.count, size, replace=False))
        yield replace(step, next_kind="update", batch=batch)
        state.step(samples.points[batch], samples.weights[batch])
        step = replace(_updated(samples, step, state.centers), batch=batch)
        yield step


def _has_levelled(inertias: tuple[float, ...]) -> bool:
    earlier = inertias[:-_BATCH_PATIENCE]
    return bool(earlier) and min(inertias) >= (1 - _BATCH_GAIN) * min(earlier)


def _cost(kind: Kind, samples: Samples, labels: np.ndarray, centers: np.ndarray) -> Cost:
    return Cost(kind, float(squared_errors(samples.points, labels, centers) @ samples.weights))


def _assign(samples: Samples, step: Step, seed: int) -> Step:
    labels = nearest(samples.points, step.centers, seed)
    changes = samples.count if step.labels is None else int((labels != step.labels).sum())
    costs = (*step.costs, _cost("assign", samples, labels, step.centers))
    return Step(step.centers, "assign", "update" if changes else None, labels, costs, changes, step.trail)


def _updated(samples: Samples, step: Step, centers: np.ndarray) -> Step:
    assert step.labels is not None
    costs = (*step.costs, _cost("update", samples, step.labels, centers))
    return Step(centers, "update", "assign", step.labels, costs, trail=(*step.trail, step.centers))


def _means(samples: Samples, step: Step, fixed: int) -> np.ndarray:
    """Each cluster's mean. A centre that has no points goes onto a badly served one."""
    assert step.labels is not None
    totals = tally(samples.points, samples.weights, step.labels, step.centers)
    centers = totals.means(step.centers)
    centers[:fixed] = step.centers[:fixed]
    empties = fixed + np.flatnonzero(totals.weight[fixed:] == 0)
    donors = np.argsort(-totals.error, kind="stable")[: np.count_nonzero(totals.error)]
    for empty, donor in zip(empties, donors, strict=False):
        centers[empty] = samples.points[totals.outlier[donor]]
    return centers


class _Bounds:
    """Elkan's bookkeeping. It looks at a distance only where the method would compute one."""

    def __init__(self, samples: Samples, centers: np.ndarray) -> None:
        self.rows = np.arange(min(samples.count, max(1, _MOST_BOUNDS // len(centers))))
        self.points = samples.points[self.rows]
        self.centers = centers
        self.labels = np.zeros(len(self.rows), int)
        self.upper = np.full(len(self.rows), np.inf)  # on the distance to a point's own centre
        self.lower = np.zeros((len(self.rows), len(centers)))  # on the distance to each centre

    def assign(self, centers: np.ndarray) -> Skips:
        moves = np.linalg.norm(centers - self.centers, axis=1)
        self.centers = centers
        self.upper += moves[self.labels]
        self.lower -= moves

        true = distances(self.points, centers)
        halfway = distances(centers, centers) / 2
        skipped = np.ones(true.shape, bool)

        def measure(rows: np.ndarray, columns: np.ndarray | int) -> np.ndarray:
            skipped[rows, columns] = False
            self.lower[rows, columns] = true[rows, columns]
            return true[rows, columns]

        def might_prefer(center: int) -> np.ndarray:
            floor = np.maximum(self.lower[:, center], halfway[self.labels, center])
            return np.flatnonzero((self.labels != center) & (self.upper * _MARGIN >= floor))

        for center in range(len(centers)):
            # Making the upper bound exact often settles the doubt.
            rows = might_prefer(center)
            self.upper[rows] = measure(rows, self.labels[rows])
            rows = might_prefer(center)
            won = rows[measure(rows, center) < self.upper[rows]]
            self.labels[won] = center
            self.upper[won] = true[won, center]
        return Skips(self.rows, skipped)
