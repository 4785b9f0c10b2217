"""From centres and labels to a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.imaging.colour import as_packed
from kmeans_studio.pipeline.preview.plotting import faded, trails_of
from kmeans_studio.pipeline.preview.scenes import Plot
from kmeans_studio.pipeline.preview.table.colours import cluster_colour
from kmeans_studio.pipeline.preview.table.projection import Projection
from kmeans_studio.pipeline.preview.table.scenes import Cluster, Lines, Marks, PointLook, PointScene
from kmeans_studio.pipeline.table.describing import profile_of
from kmeans_studio.pipeline.table.names import Identity, default_name

MOST_LINES = 1200
_UNSELECTED_ALPHA = 28


@dataclass(frozen=True, eq=False)
class State:
    """Centres at some moment of a run, in prepared units."""

    centers: np.ndarray
    identities: Sequence[Identity]
    labels: np.ndarray | None = None  # of every `stride`th point; None before the first assignment
    stride: int = 1
    path: Sequence[Iteration] = ()  # where the centres have been
    numbers: Sequence[int] | None = None  # of the clusters, if not 0, 1, ...
    silhouettes: Sequence[float] | None = None


def compose(projection: Projection, state: State, look: PointLook) -> PointScene:
    points, labels = projection.points, state.labels
    k = len(state.centers)
    sizes = np.zeros(k, int) if labels is None else np.bincount(labels, minlength=k) * state.stride
    clusters = tuple(_cluster(state, at, sizes) for at in range(k))
    colours = as_packed([cluster.colour for cluster in clusters])
    is_selected = np.isin(np.arange(k), look.selected)

    dots = projection.dots
    if labels is not None:
        shown = faded(colours, is_selected, _UNSELECTED_ALPHA) if is_selected.any() else colours
        dots = replace(dots, places=np.ascontiguousarray(dots.places[:: state.stride]), colours=shown[labels])
    if projection.is_plane and k:
        dots = replace(dots, regions=partial(projection.regions, state.centers, colours))
    trails = trails_of(state.path if look.trails else (), projection.project)

    lines = None
    if look.lines and labels is not None:
        some = spread_evenly(len(labels), MOST_LINES)
        lines = Lines(dots.places[some], labels[some])
    every_label = labels if state.stride == 1 else None
    listed = np.flatnonzero(is_selected[every_label]) if every_label is not None and is_selected.any() else None
    return PointScene(
        points=points,
        projection=projection,
        clusters=clusters,
        profile=profile_of(points, state.centers, sizes),
        plot=Plot(dots, projection.project(state.centers), trails),
        marks=Marks(lines),
        history=tuple(state.path),
        labels=every_label,
        listed=listed,
    )


def spread_evenly(count: int, most: int) -> np.ndarray:
    """Up to `most` indices below `count`, in order, and the same ones each time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False, shuffle=False))


def _cluster(state: State, at: int, sizes: np.ndarray) -> Cluster:
    number = at if state.numbers is None else state.numbers[at]
    name, colour = state.identities[at]
    return Cluster(
        number=number,
        name=name,
        tag=str(number) if name == default_name(number) else name,
        colour=cluster_colour(colour),
        size=int(sizes[at]),
        share=float(sizes[at] / max(1, sizes.sum())),
        silhouette=np.nan if state.silhouettes is None else state.silhouettes[at],
    )
