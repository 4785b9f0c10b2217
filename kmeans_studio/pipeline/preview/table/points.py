"""Scenes of one table: a fit, a draft of one, a replayed iteration, or a step taken by hand."""

import colorsys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering import stepping
from kmeans_studio.clustering.fitting import Fit, fit
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import distances, nearest
from kmeans_studio.clustering.seeding import starting_centers
from kmeans_studio.clustering.stepping import Step
from kmeans_studio.formats.tables import Table
from kmeans_studio.imaging.colour import as_colours, as_packed
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.palette import parse_colour
from kmeans_studio.pipeline.preview.plotting import bounds_of, faded, principal_axes, rasterise, trails_of
from kmeans_studio.pipeline.preview.scenes import Dots, Plot, Swatch
from kmeans_studio.pipeline.preview.table.scenes import PointLook, PointScene
from kmeans_studio.pipeline.table.fit import engine_settings, in_reading_order, sweep_points
from kmeans_studio.pipeline.table.prepare import PointSet, prepare
from kmeans_studio.pipeline.table.result import Clustering, cluster, from_fit
from kmeans_studio.settings.table import PointSettings

_FIRST_COLOURS = "#2f7fc1 #f08a24 #35a05a #dc4650 #8f62c4 #12a8b0 #dd6fb5 #b5a513 #94603c #5a68e0"
_UNASSIGNED = 0xFF909090
_DRAFT_VALUES = 16_384
_DRAFT_DOTS = 50_000
_DISTANCE_ROWS = 1000
_COMPARED_STARTS = 8
_THINNEST = 8  # the longer side of the points over the shorter, up to which the scales stay equal


def cluster_colours(count: int) -> np.ndarray:
    """Ten that are easy to tell apart, then hues a golden angle apart."""
    colours = [parse_colour(text) for text in _FIRST_COLOURS.split()][:count]
    for number in range(len(colours), count):
        red, green, blue = colorsys.hls_to_rgb(number * 0.381966 % 1, 0.38 + 0.1 * (number % 3), 0.62)
        colours.append((round(255 * red), round(255 * green), round(255 * blue), 255))
    return as_packed(colours)


class Projection:
    """Two of the chosen columns in their own units, or the first two principal axes."""

    def __init__(self, points: PointSet, axes: tuple[str, str] | None) -> None:
        self.points, self.asked, names = points, axes, points.columns
        axes = axes if axes and set(axes) <= set(names) else None
        unit, shift = points.preparation.unit, points.preparation.shift
        self.columns = [names.index(x) for x in axes] if axes else [0, len(names) - 1] if len(names) <= 2 else None
        if self.columns:
            self._matrix, self._offset = np.diag(unit)[:, self.columns], shift[self.columns]
            titles = names[self.columns[0]], names[self.columns[1]]
        else:
            mean, self._matrix, shares = principal_axes(points.samples.points)
            self._offset = -mean @ self._matrix
            titles = f"PC 1 ({shares[0]:.0%})", f"PC 2 ({shares[1]:.0%})"
        places = self.project(points.samples.points)
        if len(names) == 1:  # spread the points out upwards, in the order of their rows
            places[:, 1], titles = np.arange(1, len(places) + 1), (titles[0], "row")
        self.is_plane = len(names) == 2 and self.columns in ([0, 1], [1, 0])
        # Equal scales keep borders square to the lines between centres, unless that would squash the plot.
        aspect = float(self._matrix[:, 1].max() / self._matrix[:, 0].max()) if self.is_plane else None
        left, right, bottom, top = bounds = bounds_of(places)
        if aspect and not (top - bottom) / _THINNEST <= (right - left) * aspect <= (top - bottom) * _THINNEST:
            aspect = None
        self.dots = Dots(places, np.full(len(places), _UNASSIGNED, np.uint32), bounds, titles, aspect)

    def project(self, centers: np.ndarray) -> np.ndarray:
        places = centers @ self._matrix + self._offset
        if len(self.points.columns) == 1:
            places[:, 1] = (self.points.samples.count + 1) / 2
        return places

    def moved(self, center: np.ndarray, x: float, y: float) -> np.ndarray:
        """The least change to a centre that shows it at (x, y)."""
        kept = 1 if len(center) == 1 else 2
        change = (np.array([x, y]) - self.project(center[None])[0])[:kept]
        return center + np.linalg.lstsq(self._matrix.T[:kept], change)[0]

    def regions(self, centers: np.ndarray, colours: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        assert self.columns is not None
        grid = np.empty((len(ys), len(xs), 2))
        grid[..., self.columns[0]], grid[..., self.columns[1]] = xs, ys[:, None]
        return colours[nearest(self.points.preparation.apply(grid.reshape(-1, 2)), centers)].reshape(grid.shape[:2])


class Restart(NamedTuple):
    centers: tuple[tuple[float, ...], ...]  # in the table's units
    inertia: float
    pixels: np.ndarray


def _choose_k(points: PointSet, settings: PointSettings) -> Job[int]:
    return (yield from sweep_points(points)).elbow if settings.stated_k == "auto" else settings.stated_k


class PointPreview:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._points: PointSet | None = None
        self._projection: Projection | None = None
        self._final: tuple[PointSettings, Clustering] | None = None
        self._steps: tuple[PointSettings, list[Step]] | None = None

    def points(self, settings: PointSettings) -> PointSet:
        points = self._points
        if points is None or points.settings != settings.preparing:
            points = self._points = prepare(self.table, settings.preparing)
        return points

    def projection(self, points: PointSet, look: PointLook) -> Projection:
        found = self._projection
        if found is None or found.points is not points or found.asked != look.axes:
            found = self._projection = Projection(points, look.axes)
        return found

    def sweep(self, points: PointSet) -> Job:
        return sweep_points(points)

    def final(self, settings: PointSettings, look: PointLook) -> Job[PointScene]:
        """On a large table, a draft comes first, as the detail of a `Progress`."""
        if self._final is None or self._final[0] != settings:
            points = self.points(settings)
            if settings.stated_k == "auto":
                yield Progress(
                    "Plotting", None, self._scene(points, look, np.empty((0, len(points.columns))), None, ())
                )
            resolved = replace(settings, k=(yield from _choose_k(points, settings)))
            if points.samples.points.size > 8 * _DRAFT_VALUES:
                yield Progress("Drafting", None, (yield from self.draft(resolved, look)))
            self._final = settings, (yield from cluster(self.table, resolved))
        found = self._final[1]
        scene = self._scene(found.points, look, found.fit.centers, found.fit.labels, found.fit.history)
        return replace(scene, clustering=found)

    def result_apart(self, settings: PointSettings) -> Job[Clustering]:
        """The final result, made without the caches, so that another thread may do it."""
        return cluster(self.table, settings)

    def draft(self, settings: PointSettings, look: PointLook) -> Job[PointScene]:
        points, k = self.points(settings), int(settings.k)
        size = max(_DRAFT_VALUES // (2 + points.samples.dimensions), 4 * k)
        subset = points.samples.subset(size, np.random.default_rng(0))
        engine = engine_settings(points, settings.fitting._replace(k=k))
        quick = replace(engine, n_init=1, max_swaps=4, min_gain=0.01 / k, method="lloyd")
        found = in_reading_order((yield from quietly("Drafting", fit(subset, quick))))
        scale = points.samples.count / subset.count
        history = tuple(step._replace(inertia=step.inertia * scale) for step in found.history)
        return self._sampled_scene(points, look, found.centers, history)

    def replayed(self, scene: PointScene, iteration: int, look: PointLook) -> PointScene:
        history = scene.history[: iteration + 1]
        return self._sampled_scene(scene.points, look, history[-1].centers, history)

    def stepped(self, settings: PointSettings, depth: int, look: PointLook) -> Job[PointScene]:
        """After `depth` steps, which assign and update in turn; or fewer, if k-means converges first."""
        points = self.points(settings)
        if self._steps is None or self._steps[0] != settings:
            k = yield from _choose_k(points, settings)
            engine = engine_settings(points, settings.fitting._replace(k=k))
            start = yield from starting_centers(points.samples, engine, np.random.default_rng(settings.seed))
            self._steps = settings, [Step(start)]
        steps = self._steps[1]
        while len(steps) <= depth and not steps[-1].converged:
            yield Progress("Stepping")
            steps.append(stepping.advance(points.samples, steps[-1], settings.seed))
        step = steps[min(depth, len(steps) - 1)]
        path = tuple(Iteration(centers, 0.0, "lloyd") for centers in (*step.trail, step.centers))
        scene = self._scene(points, look, step.centers, step.labels, path)
        history = tuple(Iteration(step.centers, inertia, "lloyd") for inertia in step.inertias)
        gaps, found = distances(points.samples.points[:_DISTANCE_ROWS], step.centers), None
        if step.labels is not None:
            so_far = Fit(
                step.centers, step.labels, scene.sizes, step.inertias[-1], len(step.trail), "", history, settings.seed
            )
            found = from_fit(points, so_far, settings.naming)
        return replace(scene, history=history, clustering=found, step=step, distances=gaps)

    def restarts(
        self, settings: PointSettings, look: PointLook, size: tuple[int, int], ground: int
    ) -> Job[list[Restart]]:
        """Where plain Lloyd ends from several starts."""
        points, found = self.points(settings), list[Restart]()
        plain = replace(settings, swaps=False, n_init=max(settings.n_init, _COMPARED_STARTS))
        k = yield from _choose_k(points, settings)
        engine = engine_settings(points, plain.fitting._replace(k=k))
        for end in (yield from quietly("Comparing starts", fit(points.samples, engine))).restarts:
            centers = end.centers[np.lexsort(end.centers.T[::-1])]
            dots = self._sampled_scene(points, look._replace(selected=()), centers, ()).plot.dots
            left, right, bottom, top = dots.bounds
            across, up = 0.08 * (right - left) or 1, 0.08 * (top - bottom) or 1
            pixels = rasterise(dots, (left - across, right + across, bottom - up, top + up), size, ground, 1.0)
            found.append(
                Restart(tuple(map(tuple, points.preparation.undo(centers).tolist())), end.inertia, pixels[::-1].copy())
            )
            yield Progress("Comparing starts")
        return found

    def _sampled_scene(
        self, points: PointSet, look: PointLook, centers: np.ndarray, history: Sequence[Iteration]
    ) -> PointScene:
        stride = 1 + points.samples.count // _DRAFT_DOTS
        return self._scene(points, look, centers, nearest(points.samples.points[::stride], centers), history, stride)

    def _scene(
        self, points: PointSet, look: PointLook, centers: np.ndarray, labels: np.ndarray | None,
        history: Sequence[Iteration], stride: int = 1,
    ) -> PointScene:  # fmt: skip
        projection, colours = self.projection(points, look), cluster_colours(len(centers))
        dots, sizes = projection.dots, np.zeros(len(centers), int)
        table = faded(colours, np.isin(np.arange(len(colours)), look.selected), 24) if look.selected else colours
        if labels is not None:
            sizes = np.bincount(labels, minlength=len(centers))
            dots = replace(dots, places=np.ascontiguousarray(dots.places[::stride]), colours=table[labels])
        if projection.is_plane and len(centers):
            dots = replace(dots, regions=lambda xs, ys: projection.regions(centers, colours, xs, ys))
        swatches = tuple(
            Swatch(colour, f"c{number + 1}", size / max(1, sizes.sum()), f"label {number}")
            for number, (colour, size) in enumerate(zip(as_colours(colours), sizes.tolist(), strict=True))
        )
        plot = Plot(dots, projection.project(centers), trails_of(history, projection.project))

        def center_at(number: int, x: float, y: float) -> np.ndarray:
            return points.preparation.undo(projection.moved(centers[number], x, y))

        return PointScene(
            points, swatches, plot, points.preparation.undo(centers), sizes * stride, tuple(history), center_at
        )
