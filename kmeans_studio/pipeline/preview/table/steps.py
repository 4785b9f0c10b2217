"""Scenes of a run that is taken one step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from kmeans_studio.clustering.fitting import Fit, fit
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import distances, nearest
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.stepping import Step, Walk
from kmeans_studio.jobs import Job, quietly
from kmeans_studio.pipeline.preview.plotting import faded
from kmeans_studio.pipeline.preview.table.composing import MOST_LINES, State, compose, spread_evenly
from kmeans_studio.pipeline.preview.table.narration import narrate
from kmeans_studio.pipeline.preview.table.projection import Projection
from kmeans_studio.pipeline.preview.table.scenes import Lesson, Lines, Marks, PointLook, PointScene
from kmeans_studio.pipeline.table.fit import engine_settings
from kmeans_studio.pipeline.table.names import Identity, typical_rows
from kmeans_studio.pipeline.table.prepare import PointSet
from kmeans_studio.pipeline.table.result import Clustering
from kmeans_studio.settings.table import Fitting

_LISTED_POINTS = 1000
_FORESEEN_POINTS = 20_000
_MOST_RINGS = 600
_MOST_SKIPPED_LINES = 60  # beyond this they hide the ones that were measured
_UNLIT_ALPHA = 60


@dataclass(frozen=True, eq=False)
class Run:
    """A walk, and a look ahead at its end: from the first step, each centre is named as the cluster it will become."""

    settings: Fitting
    walk: Walk
    numbers: np.ndarray  # for each of the walk's centres, its cluster's number
    ends: np.ndarray  # where the centres will end, by number
    typical_rows: tuple[int, ...]  # of the clusters that they will have there, by number


def begin_run(points: PointSet, settings: Fitting, final: Fit | None) -> Job[Run]:
    """Clusters are numbered as the ones of the `final` fit that they end nearest to."""
    engine = engine_settings(points, settings)
    walk = Walk(points.samples, engine)
    for depth in count():
        seeded = yield from walk.to(depth)
        if seeded.next_kind != "seed":
            break

    chosen = spread_evenly(points.count, max(_FORESEEN_POINTS, engine.k))
    some = Samples(points.samples.points[chosen])
    plain = replace(engine, k=len(seeded.centers), init=seeded.centers, method="lloyd", swaps=False)
    ends = (yield from quietly("Stepping", fit(some, plain))).centers
    if len(ends) < len(seeded.centers):  # some ended empty, and which ones is not known
        ends = seeded.centers

    order = np.arange(len(ends))
    if isinstance(settings.init, str) and final is not None:
        order = np.argsort(pair_up(ends, final.centers))
    ends = ends[order]
    typical = typical_rows(some, points.rows[chosen], nearest(some.points, ends), ends)
    return Run(settings, walk, np.argsort(order), ends, typical)


def pair_up(centers: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A different number for each centre: that of one of the `others`, nearest pairs first, while they last."""
    gaps = distances(centers, others).copy()
    numbers = np.full(len(centers), -1)
    for _ in range(min(gaps.shape)):
        mine, theirs = np.unravel_index(gaps.argmin(), gaps.shape)
        numbers[mine] = theirs
        gaps[mine] = np.inf
        gaps[:, theirs] = np.inf
    unpaired = np.flatnonzero(numbers < 0)
    numbers[unpaired] = len(others) + np.arange(len(unpaired))
    return numbers


def step_scene(
    projection: Projection, run: Run, depth: int, identities: Sequence[Identity], look: PointLook
) -> Job[PointScene]:
    """After `depth` steps, or fewer if the run ends first. `identities` go by the clusters' numbers."""
    points = projection.points
    step = yield from run.walk.to(depth)
    numbers = run.numbers[: len(step.centers)]
    step = _reordered(step, np.argsort(numbers))
    numbers = np.sort(numbers)

    state = State(
        step.centers,
        identities=[identities[number] for number in numbers],
        labels=step.labels,
        path=[Iteration(centers, 0.0, "lloyd") for centers in (*step.trail, step.centers)],
        numbers=numbers.tolist(),
    )
    # With one column, the plot's height means nothing, so a line's length would mislead.
    lines = len(points.columns) > 1 if look.lines is None else look.lines
    look = look._replace(trails=look.trails is not False, lines=lines)
    scene = compose(projection, state, look)
    if step.batch is not None:
        scene = _with_batch_lit(scene, step, look)
    elif step.skips is not None and look.lines:
        scene = replace(scene, marks=_elkan_marks(projection.places, step.skips.rows, step.skips.skipped))
    elif step.chances is not None:
        scene = replace(scene, marks=Marks(rings=_rings(projection.places, step.chances, len(step.centers))))

    clustering = None
    if step.labels is not None:
        clustering = Clustering(points, step.centers, step.labels, tuple(state.identities), run.settings.seed)
    history = tuple(Iteration(step.centers, cost.inertia, cost.kind) for cost in step.costs)
    lesson = _lesson(points, step, min(depth, len(run.walk.steps) - 1), run.settings)
    return replace(scene, history=history, clustering=clustering, lesson=lesson)


def _reordered(step: Step, order: np.ndarray) -> Step:
    return replace(
        step,
        centers=step.centers[order],
        labels=None if step.labels is None else np.argsort(order).astype(np.int32)[step.labels],
        trail=tuple(centers[order] for centers in step.trail),
        skips=step.skips and step.skips._replace(skipped=step.skips.skipped[:, order]),
    )


def _lesson(points: PointSet, step: Step, depth: int, settings: Fitting) -> Lesson:
    listed = np.arange(points.count) if step.batch is None else step.batch
    listed = listed[:_LISTED_POINTS]
    gaps = np.empty((len(listed), 0))
    if len(step.centers):
        gaps = distances(points.samples.points[listed], step.centers)
    skipped = None if step.skips is None else step.skips.skipped[: len(listed)]
    title, text = narrate(step, settings)
    return Lesson(step, depth, int(settings.k), title, text, listed, gaps, skipped)


def _with_batch_lit(scene: PointScene, step: Step, look: PointLook) -> PointScene:
    assert step.batch is not None and step.labels is not None
    dots = scene.plot.dots
    in_batch = np.zeros(len(dots.places), bool)
    in_batch[step.batch] = True
    dots = replace(dots, colours=faded(dots.colours, in_batch, _UNLIT_ALPHA))
    some = step.batch[spread_evenly(len(step.batch), MOST_LINES)]
    lines = Lines(dots.places[some], step.labels[some]) if look.lines else None
    return replace(scene, plot=replace(scene.plot, dots=dots), marks=Marks(lines, lit=dots.places[some]))


def _elkan_marks(places: np.ndarray, rows: np.ndarray, skipped: np.ndarray) -> Marks:
    """A line for each distance that was measured, and among few points a dotted one for each that was not."""
    some = spread_evenly(len(rows), max(1, 2 * MOST_LINES // skipped.shape[1]))

    def lines_where(wanted: np.ndarray) -> Lines:
        points, clusters = np.nonzero(wanted[some])
        return Lines(places[rows[some[points]]], clusters)

    return Marks(lines_where(~skipped), lines_where(skipped) if skipped.size <= _MOST_SKIPPED_LINES else None)


def _rings(places: np.ndarray, chances: np.ndarray, seeds: int) -> np.ndarray:
    some = spread_evenly(len(places), _MOST_RINGS)
    # Before the first seed all chances are equal, and small.
    largest = chances.max() if seeds else 4 * chances.max()
    return np.column_stack([places[some], chances[some] / largest])
