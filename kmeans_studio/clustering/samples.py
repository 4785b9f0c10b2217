"""Weighted samples: what images and point sets both become."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import TILE, Frame, fill_tile, frame_around
from kmeans_studio.errors import SettingsError
from kmeans_studio.native.compiling import frozen, kernel
from kmeans_studio.native.scalars import uint32
from kmeans_studio.native.simd import convert, highest, load, lowest, maximum, minimum, scratch, store
from kmeans_studio.native.threads import chunks, spread

_LARGEST_VALUE = 1e150  # beyond this, squared distances overflow
_COLOUR_DIMENSIONS = 4
_CURVE_AXES = 4
_CURVE_DEPTH = 12  # bits for each axis, at most
_CURVE_CELLS = 1 << _CURVE_DEPTH
_SURVEY_LANES = 8
_SURVEY_ROWS = 8


def as_rows(points: np.ndarray) -> np.ndarray:
    """(n, d) points as the kernels take them: C-ordered, read-only, and float64 or float32.

    float32 is kept unless there are only a few columns. Those cost little to widen, and pictures then need each
    kernel compiled just once.
    """
    points = np.asarray(points)
    if points.ndim != 2 or not points.shape[1]:
        raise SettingsError(f"The points must be a table with a row for each, not of shape {points.shape}.")
    stays_single = points.dtype == np.float32 and points.shape[1] > _COLOUR_DIMENSIONS
    return frozen(np.require(points, np.float32 if stays_single else np.float64, ["C", "A", "E"]))


def weights_for(count: int, weights: np.ndarray | None) -> np.ndarray:
    """(count,) weights as the kernels take them."""
    weights = np.ones(count) if weights is None else np.require(weights, np.float64, ["C", "A", "E"])
    if weights.shape != (count,):
        raise SettingsError(f"There must be a weight for each of the {count} points.")
    return frozen(weights)


class Tiling(NamedTuple):
    """The samples in tiles of neighbours, each with its bounding box, in float32 and in the samples' frame."""

    order: np.ndarray  # (n,) the sample at each place
    tiles: np.ndarray  # (tiles, d, TILE)
    lows: np.ndarray  # (tiles, d)
    highs: np.ndarray  # (tiles, d)


class Singles(NamedTuple):
    """The samples in float32, row by row."""

    rows: np.ndarray  # (n, d)
    frame: Frame


class Extent(NamedTuple):
    """For each column, whatever the weights."""

    low: np.ndarray
    high: np.ndarray
    variances: np.ndarray


class Samples:
    """Points and their weights, with what every fit needs to know about them worked out once."""

    def __init__(self, points: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.points = as_rows(points)
        self.count, self.dimensions = self.points.shape
        self.weights = weights_for(self.count, weights)

    @cached_property
    def _extent(self) -> Extent:
        return _survey(self.points)

    def check(self) -> None:
        """Refuse NaN, infinity and values too large to square."""
        _ = self._extent

    @property
    def low(self) -> np.ndarray:
        return self._extent.low

    @property
    def high(self) -> np.ndarray:
        return self._extent.high

    @property
    def variances(self) -> np.ndarray:
        return self._extent.variances

    @cached_property
    def frame(self) -> Frame:
        return frame_around(self.points[:: 1 + self.count // 64], self.low, self.high)

    @cached_property
    def tiling(self) -> Tiling:
        """Neighbours along a Z-order curve through the widest axes share a tile."""
        axes = np.argsort(-self.variances, kind="stable")[:_CURVE_AXES].copy()
        width = float((self.high - self.low).max()) or 1.0
        keys = np.empty(self.count, np.int64)
        spans = chunks(self.count, 4)
        spread(_curve_keys, [(self.points, axes, self.low, width, start, stop, keys) for start, stop in spans])
        keys.sort()

        count = -(-self.count // TILE)
        tiling = Tiling(
            order=keys.astype(np.int32),
            tiles=aligned_empty((count, self.dimensions, TILE)),
            lows=np.empty((count, self.dimensions), np.float32),
            highs=np.empty((count, self.dimensions), np.float32),
        )
        spans = chunks(count, TILE * (2 + self.dimensions))
        spread(_build_tiles, [(self.points, self.frame, start, stop, tiling) for start, stop in spans])
        return tiling

    @cached_property
    def singles(self) -> Singles:
        """float32 points serve as they are, unless they lie far from zero or are of an extreme size."""
        origin, scale = self.frame
        is_central = (origin**2).sum() <= 4 * self.variances.sum()
        if self.points.dtype == np.float32 and is_central and 2.0**-20 < scale < 2.0**20:
            return Singles(self.points, Frame(np.zeros(self.dimensions), 1.0))
        rows = np.empty(self.points.shape, np.float32)
        spans = chunks(self.count, self.dimensions / 2)
        spread(to_singles, [(self.points[start:stop], self.frame, rows[start:stop]) for start, stop in spans])
        return Singles(frozen(rows), self.frame)

    def subset(self, size: int, rng: np.random.Generator) -> "Samples":
        """At most `size` of the samples, drawn evenly and still weighted."""
        if self.count <= size:
            return self
        chosen = np.sort(rng.choice(self.count, size, replace=False, shuffle=False))
        if not self.weights[chosen].all():
            chosen = np.sort(rng.permutation(np.flatnonzero(self.weights))[:size])
        return Samples(self.points[chosen], self.weights[chosen])


def steady_order(points: np.ndarray) -> np.ndarray:
    """The rows sorted along one slanting line: an order that shuffling cannot change, and rounding hardly can."""
    direction = np.random.default_rng(0).normal(size=points.shape[1])
    # Unlike a matrix product, this treats every row alike, and makes no float64 copy of float32 points.
    return np.argsort(np.einsum("ij,j->i", points, direction))


def aligned_empty(shape: tuple[int, ...]) -> np.ndarray:
    """float32 on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    buffer = np.empty(size + 16, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    return buffer[skip : skip + size].reshape(shape)


def _survey(points: np.ndarray) -> Extent:
    count, dimensions = points.shape
    if not count:
        raise SettingsError("There are no points to cluster.")
    # Several rows side by side make one that is a whole number of vectors long.
    abreast = _SURVEY_LANES // math.gcd(dimensions, _SURVEY_LANES)
    whole = count // abreast * abreast
    long_rows = points[:whole].reshape(-1, abreast * dimensions)
    blocks = [long_rows[start:stop] for start, stop in chunks(len(long_rows), abreast * dimensions / 4)]
    if whole < count:
        # Copies of the first point add nothing to sums that are taken about it.
        rest = np.concatenate([points[whole:], points[:1].repeat(whole + abreast - count, 0)])
        blocks.append(frozen(rest.reshape(1, -1)))

    first = points[:1].astype(float).repeat(abreast, 0).ravel()
    lows, highs, sums, squares = np.zeros((4, len(blocks), len(first)))
    lows[:] = highs[:] = first
    spread(_survey_rows, [(block, first, lows[n], highs[n], sums[n], squares[n]) for n, block in enumerate(blocks)])

    low = lows.reshape(-1, dimensions).min(0)
    high = highs.reshape(-1, dimensions).max(0)
    largest = max(-low.min(), high.max())
    if np.isnan(squares).any() or not np.isfinite(largest):
        raise SettingsError("The points contain NaN or infinity: drop or fill those rows first.")
    if largest > _LARGEST_VALUE:
        raise SettingsError(f"The points contain values beyond {_LARGEST_VALUE:g}: rescale them first.")
    mean = sums.reshape(-1, dimensions).sum(0) / count
    mean_square = squares.reshape(-1, dimensions).sum(0) / count
    return Extent(low, high, np.maximum(mean_square - mean * mean, 0))


@kernel
def _survey_rows(
    rows: np.ndarray, first: np.ndarray, lows: np.ndarray, highs: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    """Take (m, w) rows into each column's (w,) least and greatest value, and sums of its offsets from `first`."""
    count, width = rows.shape
    for start in range(0, count, _SURVEY_ROWS):
        for column in range(0, width, _SURVEY_LANES):
            low = load(lows, column, _SURVEY_LANES)
            high = load(highs, column, _SURVEY_LANES)
            column_sum = load(sums, column, _SURVEY_LANES)
            square_sum = load(squares, column, _SURVEY_LANES)
            for row in range(start, min(count, start + _SURVEY_ROWS)):
                values = convert(load(rows, row * width + column, _SURVEY_LANES), np.float64)
                low = minimum(values, low)
                high = maximum(values, high)
                offsets = values - load(first, column, _SURVEY_LANES)
                column_sum += offsets
                square_sum += offsets * offsets
            store(lows, column, low)
            store(highs, column, high)
            store(sums, column, column_sum)
            store(squares, column, square_sum)


@kernel
def to_singles(points: np.ndarray, frame: Frame, rows: np.ndarray) -> None:
    """Copy (n, d) points into the frame, as the first n of the float32 `rows`."""
    for row in range(len(points)):
        for axis in range(points.shape[1]):
            rows[row, axis] = (points[row, axis] - frame.origin[axis]) * frame.scale


@kernel
def _curve_keys(
    points: np.ndarray, axes: np.ndarray, low: np.ndarray, width: float, start: int, stop: int, keys: np.ndarray
) -> None:
    """Fill (n,) `keys` with each row's place on the curve in the high half, and its number in the low half."""
    depth = min(30 // len(axes), _CURVE_DEPTH)
    last_cell = (1 << depth) - 1
    # A cell's number with its bits spread out, so that those of the other axes fit between them.
    spaced = scratch(_CURVE_CELLS, np.int32)
    spaced[0] = 0
    for cell in range(1, last_cell + 1):
        spaced[cell] = spaced[cell >> 1] << len(axes) | cell & 1
    cells_per_unit = (last_cell + 0.5) / width
    for row in range(start, stop):
        place = 0
        for way in range(len(axes)):
            axis = uint32(axes[way])
            cell = int((points[uint32(row), axis] - low[axis]) * cells_per_unit)
            place = place << 1 | spaced[cell & last_cell]
        keys[row] = place << 32 | row


@kernel
def _build_tiles(points: np.ndarray, frame: Frame, start: int, stop: int, tiling: Tiling) -> None:
    """Fill in the tiles from `start` to `stop`, and their boxes."""
    for number in range(start, stop):
        tile = tiling.tiles[number]
        fill_tile(points, tiling.order[number * TILE : (number + 1) * TILE], frame, tile)
        for axis in range(len(tile)):
            values = load(tile, axis * TILE, TILE)
            tiling.lows[number, axis] = lowest(values)
            tiling.highs[number, axis] = highest(values)
