"""What the views draw of a table, as plain values. Importing this loads no kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmeans_studio.pipeline.preview.scenes import Plot, Swatch

if TYPE_CHECKING:
    from kmeans_studio.clustering.lloyd import Iteration
    from kmeans_studio.clustering.stepping import Step
    from kmeans_studio.pipeline.table.prepare import PointSet
    from kmeans_studio.pipeline.table.result import Clustering


class PointLook(NamedTuple):
    axes: tuple[str, str] | None = None  # None: the columns if there are two, or else the principal axes
    selected: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class PointScene:
    points: "PointSet"
    swatches: tuple[Swatch, ...]
    plot: Plot
    centers: np.ndarray  # in the table's units
    sizes: np.ndarray
    history: tuple["Iteration", ...]
    center_at: Callable[[int, float, float], np.ndarray]  # where a centre goes if dragged to (x, y)
    clustering: "Clustering | None" = None
    step: "Step | None" = None
    distances: np.ndarray | None = None  # in step mode: from the first rows to each centre
