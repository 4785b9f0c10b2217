"""What the views draw of a table, as plain values. Importing this loads no kernel."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmeans_studio.palette import Colour
from kmeans_studio.pipeline.preview.scenes import Plot, Swatch

if TYPE_CHECKING:
    from kmeans_studio.clustering.lloyd import Iteration
    from kmeans_studio.clustering.stepping import Step
    from kmeans_studio.pipeline.preview.table.projection import Projection
    from kmeans_studio.pipeline.table.describing import Counts, Profile
    from kmeans_studio.pipeline.table.names import Identity
    from kmeans_studio.pipeline.table.prepare import PointSet
    from kmeans_studio.pipeline.table.result import Clustering

ANY_COLUMN = ""


class PointLook(NamedTuple):
    """How a table is being looked at. None of this changes the result."""

    axes: tuple[str, str] | None = None  # None: the columns if there are two, or else the principal axes
    selected: tuple[int, ...] = ()  # places in `PointScene.clusters`
    trails: bool | None = None  # None: while stepping or replaying
    lines: bool | None = None  # from points to their centres; None: while stepping
    counted: str | None = None  # the column to count the clusters against, or ANY_COLUMN; None: no counts


class Cluster(NamedTuple):
    number: int  # as in an export
    name: str
    tag: str  # the name, or a short form of it, for the plot
    colour: Colour
    size: int
    share: float
    silhouette: float  # NaN if there is none


class Roll(NamedTuple):
    """What renaming needs to know of every cluster, by its number."""

    identities: tuple["Identity", ...]
    typical_rows: tuple[int, ...]


class Lines(NamedTuple):
    """From points to centres."""

    places: np.ndarray  # (lines, 2) of the points
    clusters: np.ndarray  # (lines,) places in `PointScene.clusters`


class Marks(NamedTuple):
    """What is drawn over the points."""

    lines: Lines | None = None
    skipped: Lines | None = None  # distances that Elkan's method did not need
    rings: np.ndarray | None = None  # (rings, 3): a place, and a chance as a share of the largest
    lit: np.ndarray | None = None  # (points, 2) the places of a batch


@dataclass(frozen=True, eq=False)
class Lesson:
    """One step of a run, with its centres in the order of `PointScene.clusters`."""

    step: "Step"
    depth: int
    k: int  # which the step has yet to reach while it is seeding
    title: str
    text: str
    listed: np.ndarray  # (m,) the points whose distances are shown
    distances: np.ndarray  # (m, centres)
    skipped: np.ndarray | None  # (m, centres) bool


@dataclass(frozen=True, eq=False)
class PointScene:
    points: "PointSet"
    projection: "Projection"
    clusters: tuple[Cluster, ...]
    profile: "Profile"
    plot: Plot
    marks: Marks
    history: tuple["Iteration", ...]
    labels: np.ndarray | None = None  # for each point, a place in `clusters`; None if only some were labelled
    listed: np.ndarray | None = None  # the points of the selected clusters; None for all
    clustering: "Clustering | None" = None  # None for a draft or a replayed iteration
    roll: Roll | None = None  # None while the clusters cannot be renamed
    remarks: tuple[str, ...] = ()  # on the choice of K and on the fit
    lesson: Lesson | None = None
    counts: "Counts | None" = None
    silhouette: float = np.nan
    hint: str = ""  # why there are no clusters yet

    @property
    def centers(self) -> np.ndarray:
        """In the table's units."""
        return self.profile.centers

    @property
    def swatches(self) -> tuple[Swatch, ...]:
        return tuple(Swatch(cluster.colour, cluster.tag, cluster.share, cluster.name) for cluster in self.clusters)


@dataclass(frozen=True, eq=False)
class Ending:
    """Where plain k-means ended from one or more starts."""

    inertia: float
    excess: float  # over the best ending of any way of starting, as a share of it
    times: int
    start: tuple[tuple[float, ...], ...]  # centres, in the table's units, that lead here
    labels: np.ndarray  # of `Comparison.places`
    centers: np.ndarray  # (k, 2) in the plot
    starts: np.ndarray  # (k, 2) where they began

    @property
    def is_best(self) -> bool:
        return self.excess == 0


class Way(NamedTuple):
    """One way of starting, tried many times."""

    init: str
    tries: int
    best_times: int
    mean_inertia: float
    endings: tuple[Ending, ...]  # the commonest, from the lowest J up


@dataclass(frozen=True, eq=False)
class Comparison:
    ways: tuple[Way, ...]
    places: np.ndarray  # (points, 2) some of the points, in the plot
    colours: tuple[Colour, ...]
    aspect: float | None
    sampled: bool  # whether the runs were made on a sample of the rows


def dot_radius(width: float, height: float, dots: int) -> float:
    """In logical pixels, for an area of that size: large while the dots are few, and one pixel when they crowd."""
    room = width * height / max(dots, 1)
    return float(np.clip(0.7 * room**0.25, 0.5, 6.0))
