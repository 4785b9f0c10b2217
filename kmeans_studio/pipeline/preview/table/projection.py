"""Between prepared points and their places in the plot, both ways."""

from functools import cached_property

import numpy as np

from kmeans_studio.clustering.nearest import nearest
from kmeans_studio.pipeline.preview.plotting import bounds_of, principal_axes
from kmeans_studio.pipeline.preview.scenes import Dots
from kmeans_studio.pipeline.table.prepare import PointSet

Ticks = tuple[tuple[float, float], ...]  # each is a place along an axis, and the value that it stands for

UNASSIGNED = 0xFF94908C
BLANK_SHEET = (0.0, 10.0, 0.0, 6.0)
_THINNEST = 8  # the longer side of the points over the shorter, up to which the scales stay equal
_MOST_SEARCHED = 250_000  # points, so that finding the one under the pointer takes about a millisecond


class Projection:
    """Two of the chosen columns, or the first two principal axes. A logged column is plotted on a log scale."""

    def __init__(self, points: PointSet, axes: tuple[str, str] | None) -> None:
        self.points = points
        self.columns = _columns_to_plot(points, axes)  # across and up; None for the principal axes
        self.is_plane = len(points.columns) == 2 and self.columns is not None
        preparation = points.preparation
        if self.columns is None:
            mean, self._matrix, shares = principal_axes(points.samples.points)
            self._offset = -mean @ self._matrix
            titles = f"PC 1 ({shares[0]:.0%} of the variance)", f"PC 2 ({shares[1]:.0%})"
        else:
            self._matrix = np.zeros((len(points.columns), 2))
            self._matrix[self.columns, [0, 1]] = preparation.unit[self.columns]
            self._offset = preparation.shift[self.columns]
            titles = self._title(self.columns[0]), self._title(self.columns[1])

        self.places = self.project(points.samples.points)
        if len(points.columns) == 1:  # spread the points out upwards, in the order of their rows
            self.places[:, 1] = np.arange(1, points.count + 1)
            titles = titles[0], "row"
        bounds = bounds_of(self.places) if points.count else BLANK_SHEET
        colours = np.full(points.count, UNASSIGNED, np.uint32)
        self.dots = Dots(self.places, colours, bounds, titles, self._aspect(bounds))

    def project(self, prepared: np.ndarray) -> np.ndarray:
        places = prepared @ self._matrix + self._offset
        if len(self.points.columns) == 1:
            places[:, 1] = (self.points.count + 1) / 2
        return places

    def moved(self, values: np.ndarray, x: float, y: float) -> np.ndarray:
        """The least change to a row of values, in the table's units, that shows it at (x, y)."""
        preparation = self.points.preparation
        point = preparation.apply(values[None])
        free_axes = min(len(values), 2)
        change = (np.array([x, y]) - self.project(point)[0])[:free_axes]
        return preparation.undo(point + np.linalg.lstsq(self._matrix.T[:free_axes], change)[0])[0]

    def values_at(self, x: float, y: float) -> dict[str, float]:
        """What the two plotted columns hold at a place, less the rounding that the way there and back adds."""
        assert self.columns is not None
        values = self.moved(np.zeros(len(self.points.columns)), x, y)
        digits = np.where(self.points.preparation.log_scales, 4, 12)  # on a log scale, no place is a round value
        return {self.points.columns[at]: float(f"{values[at]:.{digits[at]}g}") for at in self.columns}

    def point_near(self, place: np.ndarray, pixels_per_unit: np.ndarray, reach: float) -> int | None:
        """The point within `reach` pixels of a place, if any. Of very many points, only an even share is searched."""
        stride = 1 + len(self.places) // _MOST_SEARCHED
        places = self.places[::stride]
        nearby = np.flatnonzero(np.abs(places[:, 0] - place[0]) * pixels_per_unit[0] <= reach)
        gaps = np.hypot(*((places[nearby] - place) * pixels_per_unit).T)
        return int(nearby[gaps.argmin()]) * stride if len(gaps) and gaps.min() <= reach else None

    def regions(self, centers: np.ndarray, colours: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """(ys, xs): the colour of the nearest centre, for a plot that shows every column."""
        assert self.columns is not None
        across, up = self.columns
        grid = np.empty((len(ys), len(xs), 2))
        grid[..., across] = (xs - self._offset[0]) / self._matrix[across, 0]
        grid[..., up] = (ys[:, None] - self._offset[1]) / self._matrix[up, 1]
        return colours[nearest(grid.reshape(-1, 2), centers)].reshape(len(ys), len(xs))

    @cached_property
    def ticks(self) -> tuple[Ticks | None, Ticks | None]:
        """Across and up; None for an axis that is linear."""
        if self.columns is None:
            return None, None
        across, up = (self._log_ticks(column, axis) for axis, column in enumerate(self.columns))
        return across, (up if len(self.points.columns) > 1 else None)

    def _log_ticks(self, column: int, axis: int) -> Ticks | None:
        scale = self.points.preparation.log_scales[column]
        if not scale:
            return None
        farthest = np.abs(self.dots.bounds[2 * axis : 2 * axis + 2]).max()
        first = int(np.ceil(np.log10(scale)))
        last = int(np.ceil(np.log10(scale) + farthest / np.log(10)))
        multiples = (1, 2, 5) if last - first <= 3 else (1,)
        values = [multiple * 10.0**power for power in range(first, last + 1) for multiple in multiples]
        places = [(float(np.log1p(value / scale)), value) for value in values]
        places = [(place, value) for place, value in places if place <= 1.03 * farthest]
        return (*((-place, -value) for place, value in reversed(places)), (0.0, 0.0), *places)

    def _title(self, column: int) -> str:
        name = self.points.columns[column]
        return f"{name} (log scale)" if name in self.points.preparation.logged else name

    def _aspect(self, bounds: tuple[float, float, float, float]) -> float | None:
        """Equal scales keep borders square to the lines between centres, unless that would squash the plot."""
        if not self.is_plane:
            return None
        aspect = float(self._matrix[:, 1].max() / self._matrix[:, 0].max())
        left, right, bottom, top = bounds
        width = (right - left) * aspect
        height = top - bottom
        return aspect if height / _THINNEST <= width <= height * _THINNEST else None


def _columns_to_plot(points: PointSet, axes: tuple[str, str] | None) -> list[int] | None:
    names = points.columns
    if axes and axes[0] != axes[1] and set(axes) <= set(names):
        return [names.index(name) for name in axes]
    if len(names) <= 2 or not points.count:
        return [0, min(1, len(names) - 1)]
    return None
