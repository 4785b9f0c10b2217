"""Distances in float64, and the rule for ties: what "the nearest centre" means everywhere.

The fast searches work in float32 with a bound on their rounding error, and come here when that bound leaves two
centres in doubt. So every algorithm, on every processor, gives the labels of this module.
"""

import numpy as np

from kmeans_studio.native.compiling import inline
from kmeans_studio.native.scalars import float64, uint64
from kmeans_studio.native.simd import convert, full, load, store, total

_LANES = 8


def tie_seed(seed: int) -> int:
    """Any seed as one that fits a kernel's integers."""
    return int(seed) % 2**63


@inline
def squared_distance(point: np.ndarray, center: np.ndarray) -> float:
    """Between a (d,) point in float32 or float64 and a (d,) centre in float64."""
    distance = 0.0
    whole = len(point) // _LANES * _LANES
    if whole:
        sums = other_sums = full(_LANES, 0, np.float64)
        for axis in range(0, whole, _LANES):
            differences = convert(load(point, axis, _LANES), np.float64) - load(center, axis, _LANES)
            # Two sums take turns, so that an addition need not wait for the one before.
            sums, other_sums = other_sums, sums + differences * differences
        distance = total(sums + other_sums)
    for axis in range(whole, len(point)):
        difference = point[uint64(axis)] - center[uint64(axis)]
        distance += difference * difference
    return distance


@inline
def add_offset(sums: np.ndarray, weight: float, point: np.ndarray, origin: np.ndarray) -> None:
    """Add `weight * (point - origin)` to the first d of the float64 `sums`."""
    whole = len(point) // _LANES * _LANES
    for axis in range(0, whole, _LANES):
        offsets = convert(load(point, axis, _LANES), np.float64) - load(origin, axis, _LANES)
        store(sums, axis, load(sums, axis, _LANES) + offsets * weight)
    # The remainder has a constant limit, which keeps the compiler from vectorising this short loop all over again.
    for step in range(len(point) % _LANES):
        axis = uint64(whole + step)
        sums[axis] += weight * (point[axis] - origin[axis])


@inline
def scramble(value: int) -> int:
    """A 63-bit hash of a whole number."""
    value = (value ^ value >> 31) * 0x2545F4914F6CDD1D + 0x1B873593
    value = (value ^ value >> 29) * 0x5851F42D4C957F2D
    return (value ^ value >> 32) & 0x7FFFFFFFFFFFFFFF


@inline
def _wins_tie(point: np.ndarray, center: int, rival: int, seed: int) -> bool:
    """The lot is drawn from the seed and the point's coordinates, so equal points stay together."""
    ticket = seed
    for axis in range(len(point)):
        coordinate = np.float64(float64(point[axis]) + 0.0)  # adding zero makes -0.0 equal to 0.0
        ticket = scramble(ticket) ^ int(coordinate.view(np.int64))
    ticket = scramble(ticket)
    return scramble(ticket + center) > scramble(ticket + rival)


@inline
def settle(point: np.ndarray, centers: np.ndarray, candidates: np.ndarray, seed: int) -> int:
    """The nearest to a (d,) point of the (k, d) centres that `candidates` lists. A tie goes by lot."""
    winner = candidates[0]
    best = np.inf
    for place in range(len(candidates)):
        center = candidates[place]
        distance = squared_distance(point, centers[center])
        if distance < best or (distance == best and _wins_tie(point, center, winner, seed)):
            winner = center
            best = distance
    return winner
