"""Weighted samples: what images and point sets both become."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import TILE, Frame, fill_tile, frame_around
from kmeans_studio.errors import SettingsError
from kmeans_studio.native.compiling import frozen, kernel
from kmeans_studio.native.simd import highest, load, lowest, scratch
from kmeans_studio.native.threads import chunks, spread

_LARGEST_VALUE = 1e150  # beyond this, squared distances overflow
_CURVE_AXES = 4


class Tiling(NamedTuple):
    """The samples in tiles of neighbours, each with its bounding box."""

    order: np.ndarray  # (n,) the sample at each place
    tiles: np.ndarray  # (tiles, d, TILE)
    boxes: np.ndarray  # (tiles, 2, d): low and high corner


def check_finite(largest: float) -> None:
    if not np.isfinite(largest):
        raise SettingsError("The points contain NaN or infinity: drop or fill those rows first.")
    if largest > _LARGEST_VALUE:
        raise SettingsError(f"The points contain values beyond {_LARGEST_VALUE:g}: rescale them first.")


class Samples:
    """Points and their weights, with what every fit needs to know about them worked out once."""

    def __init__(self, points: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.points = frozen(np.ascontiguousarray(points, np.float64))
        self.count, self.dimensions = self.points.shape
        self.weights = frozen(np.ones(self.count) if weights is None else np.ascontiguousarray(weights, float))

    @cached_property
    def _survey(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ranges = chunks(self.count, 1 + self.dimensions / 2)
        parts = np.empty((len(ranges), 4, self.dimensions))
        spread(_survey, [(self.points, *span, part) for span, part in zip(ranges, parts, strict=True)])
        low, high = parts[:, 0].min(0), parts[:, 1].max(0)
        check_finite(np.nan if np.isnan(parts[:, 3]).any() else max(-low.min(), high.max()))
        mean, mean_square = parts[:, 2:].sum(0) / self.count
        return low, high, np.maximum(mean_square - mean * mean, 0)

    def check(self) -> None:
        """Refuse NaN, infinity and values too large to square."""
        _ = self._survey

    @property
    def low(self) -> np.ndarray:
        return self._survey[0]

    @property
    def high(self) -> np.ndarray:
        return self._survey[1]

    @property
    def variances(self) -> np.ndarray:
        return self._survey[2]

    @cached_property
    def frame(self) -> Frame:
        return frame_around(self.points[:: 1 + self.count // 64], self.low, self.high)

    @cached_property
    def tiling(self) -> Tiling:
        """Neighbours along a Z-order curve through the widest axes share a tile."""
        axes = np.argsort(-self.variances, kind="stable")[:_CURVE_AXES].copy()
        keys = np.empty(self.count, np.int64)
        extent = float((self.high - self.low).max()) or 1.0
        spread(_curve_keys, [(self.points, axes, self.low, extent, *s, keys) for s in chunks(self.count, 4)])
        keys.sort()
        count = -(-self.count // TILE)
        tiling = Tiling(
            keys.astype(np.int32),
            aligned_empty((count, self.dimensions, TILE)),
            np.empty((count, 2, self.dimensions), np.float32),
        )
        ranges = chunks(count, TILE * (2 + self.dimensions))
        spread(_build_tiles, [(self.points, *self.frame, *span, *tiling) for span in ranges])
        return tiling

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
    return np.argsort(points @ direction)


def aligned_empty(shape: tuple[int, ...]) -> np.ndarray:
    """float32 on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    buffer = np.empty(size + 16, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    return buffer[skip : skip + size].reshape(shape)


@kernel
def _survey(points: Any, start: int, stop: int, out: Any) -> None:
    """Rows of `out`: least, greatest, and the sum and sum of squares about the first point."""
    first, low, high, sums, squares = points[0], out[0], out[1], out[2], out[3]
    for axis in range(len(first)):
        low[axis] = high[axis] = first[axis]
        sums[axis] = squares[axis] = 0.0
    for row in range(start, stop):
        point = points[row]
        for axis in range(len(first)):
            value = point[axis]
            low[axis] = value if value < low[axis] else low[axis]
            high[axis] = value if value > high[axis] else high[axis]
            sums[axis] += value - first[axis]
            squares[axis] += (value - first[axis]) * (value - first[axis])


@kernel
def _curve_keys(points: Any, axes: Any, low: Any, extent: float, start: int, stop: int, keys: Any) -> None:
    """The place on the curve in the high half of each key, and the row in the low half."""
    ways = len(axes)
    depth = min(30 // ways, 12)
    spaced = scratch(4096, np.int32)
    spaced[0] = 0
    for cell in range(1, 1 << depth):
        spaced[cell] = spaced[cell >> 1] << ways | cell & 1
    cells = ((1 << depth) - 0.5) / extent
    for row in range(start, stop):
        key = 0
        for way in range(ways):
            cell = int((points[row, axes[way]] - low[axes[way]]) * cells)
            key = key << 1 | spaced[cell & ((1 << depth) - 1)]
        keys[row] = key << 32 | row


@kernel
def _build_tiles(
    points: Any, origin: Any, scale: float, start: int, stop: int, order: Any, tiles: Any, boxes: Any
) -> None:
    for number in range(start, stop):
        tile = tiles[number]
        fill_tile(points, order[number * TILE : (number + 1) * TILE], origin, scale, tile)
        for axis in range(len(tile)):
            values = load(tile, axis * TILE, TILE)
            boxes[number, 0, axis] = lowest(values)
            boxes[number, 1, axis] = highest(values)
