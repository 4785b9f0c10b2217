"""Scenes of one table: a fit, a draft of one, a replayed iteration, or a step taken by hand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kmeans_studio.clustering.choosing import Sweep
from kmeans_studio.clustering.fitting import fit
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import nearest
from kmeans_studio.formats.tables import Table
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.preview.table.composing import State, compose
from kmeans_studio.pipeline.preview.table.projection import Projection
from kmeans_studio.pipeline.preview.table.scenes import ANY_COLUMN, Comparison, PointLook, PointScene, Roll
from kmeans_studio.pipeline.preview.table.starts import compare_starts
from kmeans_studio.pipeline.preview.table.steps import begin_run, step_scene
from kmeans_studio.pipeline.stage import Stage
from kmeans_studio.pipeline.table.describing import best_column_to_count, counts_against
from kmeans_studio.pipeline.table.fit import engine_settings, in_reading_order
from kmeans_studio.pipeline.table.names import Identity, identify
from kmeans_studio.pipeline.table.prepare import PointSet
from kmeans_studio.pipeline.table.result import Clusterer, Clustering
from kmeans_studio.settings.table import Naming, PointSettings

_DRAFT_VALUES = 16_384
_DRAFT_DOTS = 50_000
_MOST_FILMED = 60  # steps or iterations; a longer run loses some of its later ones


class PointPreview:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.clusterer = Clusterer(table)
        self._project = Stage(_project)
        self._begin_run = Stage(begin_run)
        self._compare = Stage(compare_starts)
        self._drafted: PointSettings | None = None

    def final(self, settings: PointSettings, look: PointLook) -> Job[PointScene]:
        """On a large table, the bare points and then a draft come first, each as the detail of a `Progress`."""
        projection = yield from self._projection(settings, look)
        if waiting := _too_few_points(projection, settings, look):
            return waiting
        is_large = projection.points.samples.points.size > 8 * _DRAFT_VALUES
        unnamed = replace(settings, **Naming()._asdict())
        if is_large and settings.model is None and unnamed != self._drafted:
            if settings.stated_k == "auto":
                yield Progress("Plotting", None, _bare(projection, look))
            yield Progress("Drafting", None, (yield from self.draft(settings, look)))
        found = yield from self.clusterer.run(settings)
        self._drafted = unnamed

        history = found.fit.history if found.fit else ()
        state = State(found.prepared_centers, found.identities, found.point_labels, path=history)
        scene = compose(projection, replace(state, silhouettes=found.silhouettes.by_cluster), look)
        roll = Roll(found.identities, found.typical_rows)
        scene = replace(scene, clustering=found, roll=roll, remarks=found.remarks, silhouette=found.silhouette)
        return _with_counts(scene, look)

    def draft(self, settings: PointSettings, look: PointLook) -> Job[PointScene]:
        """A rough fit of a sample, quick enough to follow the slider."""
        projection = yield from self._projection(settings, look)
        if waiting := _too_few_points(projection, settings, look):
            return waiting
        points = projection.points
        engine = engine_settings(points, (yield from self.clusterer.fitting(settings)))
        size = max(_DRAFT_VALUES // (2 + points.samples.dimensions), 4 * engine.k)
        subset = points.samples.subset(size, np.random.default_rng(0))
        quick = replace(engine, n_init=1, max_swaps=4, min_gain=0.01 / engine.k, method="lloyd")
        found = yield from quietly("Drafting", fit(subset, quick))
        if isinstance(settings.init, str):
            found = in_reading_order(found)

        scale = points.count / subset.count
        history = [iteration._replace(inertia=iteration.inertia * scale) for iteration in found.history]
        identities = _identities_by_nearest(points, found.centers, settings.naming)
        return _sampled(projection, found.centers, identities, history, look)

    def replayed(self, final: PointScene, iteration: int, look: PointLook) -> Job[PointScene]:
        assert final.clustering is not None
        yield Progress("Replaying")
        history = final.history[: iteration + 1]
        centers = history[-1].centers
        identities = _extended(final.clustering.identities, len(centers))
        return _sampled(final.projection, centers, identities, history, look._replace(trails=look.trails is not False))

    def stepped(self, settings: PointSettings, depth: int, look: PointLook, draft: bool = False) -> Job[PointScene]:
        """After `depth` steps, or fewer if the run ends first. A draft does not wait for the final fit's numbering."""
        projection = yield from self._projection(settings, look)
        if waiting := _too_few_points(projection, settings, look):
            return waiting
        fitting = yield from self.clusterer.fitting(settings)
        final = None if draft else (yield from self.clusterer.run(settings))
        run = yield from self._begin_run(projection.points, fitting, final.fit if final else None)
        identities = _identities_by_nearest(projection.points, run.ends, settings.naming)
        scene = yield from step_scene(projection, run, depth, identities, look)
        if final is not None:
            scene = replace(scene, roll=Roll(identities, run.typical_rows), remarks=final.remarks)
        return _with_counts(scene, look)

    def film(self, settings: PointSettings, stepping: bool, look: PointLook) -> Job[list[PointScene]]:
        """The scenes of the whole run: every step, or else every iteration of the fit."""
        look = look._replace(selected=(), counted=None)
        scenes = []
        if not stepping:
            final = yield from self.final(settings, look)
            for iteration in _filmed(len(final.history)):
                scenes.append((yield from self.replayed(final, iteration, look)))
            return scenes
        last = yield from self.stepped(settings, 10**9, look)
        for depth in _filmed(last.lesson.depth + 1 if last.lesson else 0):
            scenes.append((yield from self.stepped(settings, depth, look)))
        return scenes

    def comparison(self, settings: PointSettings, look: PointLook) -> Job[Comparison]:
        projection = yield from self._projection(settings, look)
        engine = engine_settings(projection.points, (yield from self.clusterer.fitting(settings)))
        return (yield from self._compare(projection, engine.k, engine.seed))

    def sweep(self, points: PointSet) -> Job[Sweep]:
        return self.clusterer.sweep(points)

    def result(self, settings: PointSettings) -> Job[Clustering]:
        return self.clusterer.run(settings)

    def _projection(self, settings: PointSettings, look: PointLook) -> Job[Projection]:
        points = yield from self.clusterer.points(settings)
        return (yield from self._project(points, look.axes))


def _project(points: PointSet, axes: tuple[str, str] | None) -> Job[Projection]:
    yield Progress("Plotting")
    return Projection(points, axes)


def _bare(projection: Projection, look: PointLook) -> PointScene:
    return compose(projection, State(np.empty((0, len(projection.points.columns))), ()), look)


def _too_few_points(projection: Projection, settings: PointSettings, look: PointLook) -> PointScene | None:
    """On a sheet that is being drawn on, that is no error: the points are shown until there are enough."""
    points = projection.points
    needed = 1 if settings.stated_k == "auto" else settings.stated_k
    is_hand_made = not points.table.rows or settings.set_cells or settings.drop_rows
    if points.count >= needed or not is_hand_made:
        return None
    hint = f"Add {count_of(needed - points.count, 'more point')} for {count_of(needed, 'cluster')}."
    return replace(_bare(projection, look), hint=hint if points.count else "Click anywhere to add points.")


def _sampled(
    projection: Projection,
    centers: np.ndarray,
    identities: Sequence[Identity],
    history: Sequence[Iteration],
    look: PointLook,
) -> PointScene:
    stride = 1 + projection.points.count // _DRAFT_DOTS
    labels = nearest(projection.points.samples.points[::stride], centers)
    return compose(projection, State(centers, identities, labels, stride, history), look)


def _identities_by_nearest(points: PointSet, centers: np.ndarray, naming: Naming) -> tuple[Identity, ...]:
    """Labels only the rows that names are tied to, where labelling all would take too long."""
    rows = np.array([row - 1 for row in naming.name_rows if 0 < row <= len(points.complete)], int)
    rows = rows[points.complete[rows]]
    row_labels = np.full(rows.max(initial=0) + 1, -1, np.int32)
    if len(rows):
        row_labels[rows] = nearest(points.samples.points[np.searchsorted(points.rows, rows)], centers)
    return identify(naming, len(centers), row_labels)


def _extended(identities: Sequence[Identity], k: int) -> tuple[Identity, ...]:
    """With defaults for the centres that a fit dropped as empty."""
    return (*identities, *identify(Naming(), k)[len(identities) :])


def _with_counts(scene: PointScene, look: PointLook) -> PointScene:
    if look.counted is None or scene.labels is None:
        return scene
    column = best_column_to_count(scene.points) if look.counted == ANY_COLUMN else look.counted
    if column is None:
        return scene
    return replace(scene, counts=counts_against(scene.points, scene.labels, len(scene.clusters), column))


def _filmed(count: int) -> list[int]:
    """Most happens early, so it is the later ones that are thinned."""
    if count <= _MOST_FILMED:
        return list(range(count))
    half = _MOST_FILMED // 2
    return [*range(half), *np.linspace(half, count - 1, half).round().astype(int).tolist()]
