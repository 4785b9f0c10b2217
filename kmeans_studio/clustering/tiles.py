"""Nearest centres for 64 samples at a time: the inner loop with few dimensions, and of remapping pixels.

A tile holds its samples by coordinate, in float32, so one centre is compared with all of them in a few vector
instructions. `doubtful` names the samples for which float32 cannot tell the two nearest centres apart, and
`exact.settle` decides those. The labels are therefore those of exact arithmetic, at the speed of single precision.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import uint32
from kmeans_studio.native.simd import (
    REGISTER_LANES,
    Vector,
    bits,
    first_bit,
    full,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    scratch,
    store,
    where,
)

TILE = 64
LANES = 16
ROUNDING = 2.0**-22  # four times float32's unit error

# The part of a tile that is searched at once: as much as keeps its running results in registers.
_STRIP = max(16, 2 * REGISTER_LANES)
_CLOSE_CALL = 2.0**-13  # squared distances within this share of each other are settled in float64
TINY = 1e-24  # added to squared lengths, to cover what underflows


class Frame(NamedTuple):
    """Float32 copies hold `(point - origin) * scale`, which keeps their digits where the data varies."""

    origin: np.ndarray  # (d,)
    scale: float


def frame_around(typical: np.ndarray, low: np.ndarray, high: np.ndarray) -> Frame:
    """A frame centred on some (m, d) typical points, in which the box from `low` to `high` is about 1 wide."""
    middle = np.sort(typical, axis=0)[len(typical) // 2].astype(float)
    exponent = max(-500, int(np.frexp((high - low).max())[1]))
    if (high > low).any():
        # Round numbers, so that whole-number data stays exact and its ties stay ties.
        grain = 2.0 ** (exponent - 20)
        middle = np.round(middle / grain) * grain
    return Frame(middle, 2.0**-exponent)


def center_table(centers: np.ndarray, frame: Frame) -> np.ndarray:
    """The centres in the frame as (d, padded k) float32, padded to whole vectors with centres at infinity."""
    count, dimensions = centers.shape
    # An odd number of vectors, or the coordinates of one centre would compete for the same lines of the cache.
    vectors = -(-count // LANES) | 1
    table = np.empty((dimensions, vectors * LANES), np.float32)
    _fill_table(centers, frame, table)
    return table


@kernel
def _fill_table(centers: np.ndarray, frame: Frame, table: np.ndarray) -> None:
    for axis in range(table.shape[0]):
        for center in range(table.shape[1]):
            is_real = center < len(centers)
            table[axis, center] = (centers[center, axis] - frame.origin[axis]) * frame.scale if is_real else np.inf


@inline
def fill_tile(points: np.ndarray, rows: np.ndarray, frame: Frame, tile: np.ndarray) -> None:
    """Copy up to TILE `rows` of the (n, d) points into a (d, TILE) tile. The last row fills any spare lanes."""
    for lane in range(TILE):
        point = points[uint32(rows[min(lane, len(rows) - 1)])]
        for axis in range(len(point)):
            tile[axis, lane] = (point[axis] - frame.origin[axis]) * frame.scale


@inline
def first_lanes(count: int) -> int:
    """A mask, as an integer, of the first `count` lanes of a tile."""
    return -1 if count >= TILE else (1 << count) - 1


@inline
def box_gaps(
    low: np.ndarray, high: np.ndarray, table: np.ndarray, dimensions: int, count: int, gaps: np.ndarray
) -> tuple[float, float]:
    """Fill `gaps` with the squared distance from a box to each of the table's first `count` centres.

    Returns the least of them, and a squared distance within which every point of the box has a centre.
    """
    closest = reach = full(LANES, np.inf, np.float32)
    for first in range(0, count, LANES):
        near = far = where(lane_numbers(LANES) < count - first, full(LANES, 0, np.float32), np.inf)
        for axis in range(dimensions):
            coordinates = load(table, axis * table.shape[1] + first, LANES)
            below = low[axis] - coordinates
            above = coordinates - high[axis]
            to_near_side = maximum(maximum(below, above), 0)
            to_far_side = minimum(below, above)
            near += to_near_side * to_near_side
            far += to_far_side * to_far_side
        store(gaps, first, near)
        closest = minimum(near, closest)
        reach = minimum(far, reach)
    return lowest(closest), lowest(reach)


@inline
def list_within(gaps: np.ndarray, count: int, beyond: float, limit: float, candidates: np.ndarray) -> int:
    """List the centres whose gap is over `beyond` and at most `limit`, and return how many there are."""
    found = 0
    for first in range(0, count, TILE):
        size = min(TILE, count - first)
        close = 0
        for offset in range(0, size, LANES):
            gap = load(gaps, first + offset, LANES)
            close |= bits((gap > beyond) & (gap <= limit)) << offset
        close &= first_lanes(size)
        while close:
            candidates[uint32(found)] = first + first_bit(close)
            found += 1
            close &= close - 1
    return found


class _Ranking(NamedTuple):
    """For each lane: the nearest centre so far, and the squared distances to it and to the runner-up."""

    winner: Vector
    best: Vector
    second: Vector


@inline
def _ranked(ranking: _Ranking, center: int, distance: Vector) -> _Ranking:
    return _Ranking(
        where(distance < ranking.best, center, ranking.winner),
        minimum(distance, ranking.best),
        minimum(maximum(distance, ranking.best), ranking.second),
    )


@inline
def _plus_square(sums: Vector, differences: Vector) -> Vector:
    return sums + differences * differences


@inline
def screen(
    tile: np.ndarray, table: np.ndarray, dimensions: int, candidates: np.ndarray, count: int
) -> tuple[Vector, Vector, Vector]:
    """Compare a (d, TILE) tile with the first `count` candidates, which are columns of the table.

    Returns for each lane the nearest candidate, and the squared distances to it and to the runner-up. With constant
    `dimensions`, the inner loop unrolls and the samples stay in registers.
    """
    winners = scratch(TILE, np.int32)
    bests = scratch(TILE, np.float32)
    seconds = scratch(TILE, np.float32)
    zero = full(_STRIP, -0.0, np.float32)  # adding to minus zero is exact, so the compiler drops it
    nowhere = full(_STRIP, np.inf, np.float32)
    # With more dimensions, one centre's sum would wait on itself, so four go side by side.
    in_fours = count // 4 * 4 if dimensions > 4 else 0
    for first in range(0, TILE, _STRIP):
        ranking = _Ranking(full(_STRIP, candidates[0], np.int32), nowhere, nowhere)
        for place in range(0, in_fours, 4):
            a = uint32(candidates[place])
            b = uint32(candidates[place + 1])
            c = uint32(candidates[place + 2])
            d = uint32(candidates[place + 3])
            to_a = to_b = to_c = to_d = zero
            for axis in range(dimensions):
                values = load(tile, axis * TILE + first, _STRIP)
                to_a = _plus_square(to_a, values - table[axis, a])
                to_b = _plus_square(to_b, values - table[axis, b])
                to_c = _plus_square(to_c, values - table[axis, c])
                to_d = _plus_square(to_d, values - table[axis, d])
            ranking = _ranked(_ranked(ranking, a, to_a), b, to_b)
            ranking = _ranked(_ranked(ranking, c, to_c), d, to_d)
        for place in range(in_fours, count):
            center = uint32(candidates[uint32(place)])
            distance = zero
            for axis in range(dimensions):
                distance = _plus_square(distance, load(tile, axis * TILE + first, _STRIP) - table[axis, center])
            ranking = _ranked(ranking, center, distance)
        store(winners, first, ranking.winner)
        store(bests, first, ranking.best)
        store(seconds, first, ranking.second)
    return load(winners, 0, TILE), load(bests, 0, TILE), load(seconds, 0, TILE)


@inline
def squared_lengths(tile: np.ndarray) -> Vector:
    """Of each sample in a (d, TILE) tile. Rounding it to float32 moved it by ROUNDING of its length at most."""
    lengths = full(TILE, TINY, np.float32)
    for axis in range(len(tile)):
        lengths = _plus_square(lengths, load(tile, axis * TILE, TILE))
    return lengths


@inline
def squared_reach(low: np.ndarray, high: np.ndarray) -> float:
    """No less than `squared_lengths` of any sample in a box."""
    reach = TINY
    for axis in range(len(low)):
        reach += max(low[axis] * low[axis], high[axis] * high[axis])
    return reach


@inline
def doubtful(best: Vector, second: Vector, lengths: Vector, dimensions: int, used: int) -> int:
    """The lanes, of the first `used`, that only `settle` can decide. All three vectors are squared.

    A distance is off by at most a share `error` of itself, plus ROUNDING of the sample's length. The test that the
    two stay apart needs no square roots, since (a + b)² <= (1 + t) a² + (1 + 1/t) b² for any t.
    """
    error = (dimensions / 4 + 2) * ROUNDING
    margin = 1 + _CLOSE_CALL + 5 * error
    sure = second > best * margin + lengths * (5 * ROUNDING**2 / _CLOSE_CALL)
    return ~bits(sure) & first_lanes(used)
