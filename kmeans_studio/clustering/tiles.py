"""Nearest centres for 64 samples at a time: the inner loop of every assignment and of remapping.

A tile holds its samples by coordinate, in float32, so one centre is compared with all of them in a few
vector instructions. Where float32 cannot tell the two nearest centres apart, `settle` decides in float64.
The labels are therefore those of exact arithmetic, at the speed of single precision.
"""

from typing import Any, NamedTuple

import numpy as np

from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import (
    bits,
    compress,
    count_bits,
    full,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    sqrt,
    store,
    total,
    where,
)

TILE = 64
LANES = 16
ROUNDING = 2.0**-22  # four times float32's unit error


class Frame(NamedTuple):
    """Tiles hold `(point - origin) * scale`, which keeps float32's digits where the data varies."""

    origin: np.ndarray
    scale: float


def frame_around(typical: np.ndarray, low: np.ndarray, high: np.ndarray) -> Frame:
    # Round numbers, so that whole-number data stays exact and its ties stay ties.
    middle = np.sort(typical, axis=0)[len(typical) // 2]
    exponent = max(-500, int(np.frexp((high - low).max())[1]))
    grain = 2.0 ** (exponent - 20)
    return Frame(np.round(middle / grain) * grain if (high > low).any() else middle.copy(), 2.0**-exponent)


def centre_table(centers: np.ndarray, frame: Frame) -> np.ndarray:
    """The centres by coordinate, padded to whole vectors with centres at infinity."""
    # An odd number of vectors, or the coordinates of one centre would compete for the same lines of the cache.
    table = np.empty((centers.shape[1], (-(-len(centers) // LANES) | 1) * LANES), np.float32)
    _fill_table(centers, *frame, table)
    return table


@kernel
def _fill_table(centers: Any, origin: Any, scale: float, table: Any) -> None:
    for axis in range(table.shape[0]):
        for center in range(table.shape[1]):
            inside = center < len(centers)
            table[axis, center] = (centers[center, axis] - origin[axis]) * scale if inside else np.inf


@inline
def fill_tile(points: Any, rows: Any, origin: Any, scale: float, tile: Any) -> None:
    """Copy `rows` into a tile; the last row fills any spare lanes."""
    for lane in range(TILE):
        point = points[rows[min(lane, len(rows) - 1)]]
        for axis in range(len(point)):
            tile[axis, lane] = (point[axis] - origin[axis]) * scale


@inline
def box_gaps(low: Any, high: Any, table: Any, dimensions: int, count: int, gaps: Any) -> Any:
    """Fill in the squared distance from a box to each of the first `count` centres. Returns the least of
    them, and a squared distance within which every point of the box has a centre."""
    closest = reach = full(LANES, np.inf, np.float32)
    for first in range(0, count, LANES):
        near = far = where(lane_numbers(LANES) < count - first, full(LANES, 0, np.float32), np.inf)
        for axis in range(dimensions):
            coordinate = load(table, axis * table.shape[1] + first, LANES)
            below, above = low[axis] - coordinate, coordinate - high[axis]
            gap, span = maximum(maximum(below, above), 0), minimum(below, above)
            near += gap * gap
            far += span * span
        store(gaps, first, near)
        closest, reach = minimum(near, closest), minimum(far, reach)
    return lowest(closest), lowest(reach)


@inline
def list_within(gaps: Any, count: int, beyond: float, limit: float, candidates: Any) -> int:
    """List the centres whose gap is over `beyond` and at most `limit`, and return how many there are."""
    found = 0
    for first in range(0, count, LANES):
        gap = load(gaps, first, LANES)
        close = (gap > beyond) & (gap <= limit) & (lane_numbers(LANES) < count - first)
        store(candidates, found, compress(close, lane_numbers(LANES) + first))
        found += count_bits(bits(close))
    return found


@inline
def screen(tile: Any, table: Any, dimensions: int, candidates: Any, count: int) -> Any:
    """For each lane: the nearest candidate, and the squared distances to it and to the runner-up.
    With constant `dimensions`, the inner loop unrolls and the tile stays in registers."""
    best = second = full(TILE, np.inf, np.float32)
    winner = full(TILE, candidates[0], np.int32)
    # With many dimensions, one centre's sum would wait on itself, so two go side by side.
    paired = count // 2 * 2 if dimensions > 4 else 0
    for place in range(0, paired, 2):
        center, other = np.uint32(candidates[place]), np.uint32(candidates[place + 1])
        distance = other_distance = full(TILE, -0.0, np.float32)
        for axis in range(dimensions):
            values = load(tile, axis * TILE, TILE)
            difference, other_difference = values - table[axis, center], values - table[axis, other]
            distance += difference * difference
            other_distance += other_difference * other_difference
        winner, best, second = _ranked(center, distance, winner, best, second)
        winner, best, second = _ranked(other, other_distance, winner, best, second)
    for place in range(paired, count):
        center, distance = np.uint32(candidates[place]), full(TILE, -0.0, np.float32)
        for axis in range(dimensions):
            difference = load(tile, axis * TILE, TILE) - table[axis, center]
            distance += difference * difference
        winner, best, second = _ranked(center, distance, winner, best, second)
    return winner, best, second


@inline
def _ranked(center: Any, distance: Any, winner: Any, best: Any, second: Any) -> Any:
    return where(distance < best, center, winner), minimum(distance, best), minimum(maximum(distance, best), second)


@inline
def rounding_slack(tile: Any) -> Any:
    """For each lane, how far rounding its coordinates to float32 can have moved a distance."""
    norm = full(TILE, 1e-24, np.float32)
    for axis in range(len(tile)):
        values = load(tile, axis * TILE, TILE)
        norm += values * values
    return sqrt(norm) * ROUNDING


@inline
def at_most(squared: Any, slack: Any, dimensions: int) -> Any:
    """An upper bound on the true distance behind a screened one."""
    return sqrt(squared) * (1 + (dimensions / 4 + 2) * ROUNDING) + slack


@inline
def at_least(squared: Any, slack: Any, dimensions: int) -> Any:
    return sqrt(minimum(squared, 1e36)) * (1 - (dimensions / 4 + 2) * ROUNDING) - slack


@inline
def doubtful(best: Any, second: Any, slack: Any, dimensions: int, used: int) -> int:
    """The lanes, of the first `used`, that only `settle` can decide."""
    return ~bits(at_least(second, slack, dimensions) > at_most(best, slack, dimensions)) & first_lanes(used)


@inline
def first_lanes(count: int) -> int:
    return -1 if count >= TILE else (1 << count) - 1


@inline
def squared_distance(point: Any, center: Any) -> float:
    distance, axis = 0.0, 0
    if len(point) >= 8:
        sums = full(8, 0, np.float64)
        while axis + 8 <= len(point):
            differences = load(point, axis, 8) - load(center, axis, 8)
            sums += differences * differences
            axis += 8
        distance = total(sums)
    while axis < len(point):
        difference = point[np.uint64(axis)] - center[np.uint64(axis)]
        distance += difference * difference
        axis += 1
    return distance


@inline
def scramble(value: int) -> int:
    """A 63-bit hash of a whole number."""
    value = (value ^ value >> 31) * 0x2545F4914F6CDD1D + 0x1B873593
    value = (value ^ value >> 29) * 0x5851F42D4C957F2D
    return (value ^ value >> 32) & 0x7FFFFFFFFFFFFFFF


@inline
def settle(point: Any, centers: Any, seed: int) -> int:
    """The nearest centre in float64. A tie goes by lot, drawn from the seed and the point's coordinates,
    so equal points stay together and every algorithm draws the same."""
    ticket = seed
    for axis in range(len(point)):
        ticket = scramble(ticket) ^ np.float64(point[axis] + 0.0).view(np.int64)
    ticket = scramble(ticket)
    winner, best = 0, np.inf
    for center in range(len(centers)):
        distance = squared_distance(point, centers[center])
        if distance < best or (distance == best and scramble(ticket + center) > scramble(ticket + winner)):
            winner, best = center, distance
    return winner
