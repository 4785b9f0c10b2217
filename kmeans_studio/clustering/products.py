"""Nearest centres with many dimensions, from matrix products in float32.

|x - c|² = |x|² - 2 x·c + |c|², and the products of many samples with many centres are what BLAS calls sgemm. As in
Goto and van de Geijn (2008), the centres are packed into panels, and the products of eight samples with one panel
stay in registers. The kernel is ours, and not NumPy's `matmul`, because bounds leave each *group* of centres its own
scattered few samples, which it reads where they lie; and it runs on our threads whatever the caller's BLAS is set to.

The products only rule centres out. Less their greatest possible rounding error, they are lower bounds on the
distances. If more than one centre may then be nearest, `exact.settle` decides in float64.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.exact import settle
from kmeans_studio.clustering.samples import aligned_empty, to_singles
from kmeans_studio.clustering.tiles import ROUNDING, TILE, TINY, Frame, first_lanes
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import float32, uint32
from kmeans_studio.native.simd import (
    REGISTER_LANES,
    bits,
    first_bit,
    full,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    scratch,
    sqrt,
    store,
    total,
    where,
)

PANEL = max(8, REGISTER_LANES)  # centres that are multiplied together
BATCH_TILES = 4  # tiles of samples that are searched together, so that each group has enough of them
BATCH = BATCH_TILES * TILE

_ROWS = 8  # samples that are multiplied together
_STRIP = 2 * PANEL  # lanes of a tile whose running results fit in registers
_FAR = 1e36  # stands for any squared distance that overflows
_LENGTH_LANES = 32


class Packed(NamedTuple):
    """The centres in groups of one size, in float32 and in a frame. Spare places hold centres at infinity."""

    members: np.ndarray  # (groups, size) the centre at each place; any centre at a spare one
    panels: np.ndarray  # (groups, size / PANEL, d, PANEL) their coordinates times -2
    lengths: np.ndarray  # (groups, size) squared


class Batch(NamedTuple):
    """One thread's working space. A *slot* is a sample's place in the batch."""

    queues: np.ndarray  # (groups, BATCH + _ROWS) the slots to multiply with each group
    waiting: np.ndarray  # (groups,) the length of each queue
    squares: np.ndarray  # (groups, BATCH, size) lower bounds on the squared distances, where they were queued
    candidates: np.ndarray  # (groups * size,)
    open_lanes: np.ndarray  # (groups,)


class Bounds(NamedTuple):
    """For some whole tiles of samples, in a frame."""

    lengths: np.ndarray  # (tiles * TILE,) each sample's squared length
    upper: np.ndarray  # (tiles * TILE,) on the distance to its own centre
    lower: np.ndarray  # (tiles, groups, TILE) on the distance to any other centre of each group
    homes: np.ndarray  # (tiles, groups) a bit for each lane whose own centre is in the group


def pack(centers: np.ndarray, frame: Frame, order: np.ndarray, size: int) -> Packed:
    """Each `size` of the centres in `order` become a group. `size` is a multiple of PANEL."""
    groups = -(-len(centers) // size)
    packed = Packed(
        members=np.zeros((groups, size), np.int32),
        panels=aligned_empty((groups, size // PANEL, centers.shape[1], PANEL)),
        lengths=np.empty((groups, size), np.float32),
    )
    _pack(centers, frame, order, packed)
    return packed


def empty_batch(groups: int, size: int) -> Batch:
    return Batch(
        queues=np.empty((groups, BATCH + _ROWS), np.int32),
        waiting=np.zeros(groups, np.int64),
        squares=aligned_empty((groups, BATCH, size)),
        candidates=np.empty(groups * size, np.int32),
        open_lanes=np.empty(groups, np.int64),
    )


def open_bounds(tiles: int, groups: int) -> Bounds:
    """Bounds that rule nothing out."""
    return Bounds(
        lengths=np.zeros(tiles * TILE, np.float32),
        upper=np.full(tiles * TILE, np.inf, np.float32),
        lower=np.zeros((tiles, groups, TILE), np.float32),
        homes=np.zeros((tiles, groups), np.int64),
    )


@kernel
def _pack(centers: np.ndarray, frame: Frame, order: np.ndarray, packed: Packed) -> None:
    groups, size = packed.members.shape
    for group in range(groups):
        for place in range(size):
            is_spare = group * size + place >= len(order)
            center = 0 if is_spare else order[group * size + place]
            panel = packed.panels[group, place // PANEL]
            length = 0.0
            for axis in range(centers.shape[1]):
                coordinate = 0.0 if is_spare else (centers[center, axis] - frame.origin[axis]) * frame.scale
                panel[axis, place % PANEL] = -2 * coordinate
                length += coordinate * coordinate
            packed.members[group, place] = center
            packed.lengths[group, place] = np.inf if is_spare else length


@inline
def measure_lengths(singles: np.ndarray, lengths: np.ndarray) -> None:
    """Fill in the squared lengths of (n, d) float32 samples."""
    dimensions = singles.shape[1]
    whole = dimensions // _LENGTH_LANES * _LENGTH_LANES
    for row in range(len(singles)):
        length = TINY
        if whole:
            sums = full(_LENGTH_LANES, 0, np.float32)
            for axis in range(0, whole, _LENGTH_LANES):
                values = load(singles[row], axis, _LENGTH_LANES)
                sums += values * values
            length += total(sums)
        for axis in range(whole, dimensions):
            length += singles[row, uint32(axis)] ** 2
        # Products of a sample this far out may overflow. An infinite length leaves it to float64.
        lengths[row] = length if length < 1e30 else np.inf


@inline
def enqueue(batch: Batch, group: int, first_slot: int, lanes: int) -> None:
    """Queue the samples of one tile whose bits are set in `lanes`."""
    queue = batch.queues[group]
    waiting = batch.waiting[group]
    while lanes:
        queue[uint32(waiting)] = first_slot + first_bit(lanes)
        waiting += 1
        lanes &= lanes - 1
    batch.waiting[group] = waiting


@inline
def _product_error(dimensions: int) -> float:
    """The most that rounding changes |x|² - 2 x·c + |c|², as a share of |x|² + |c|².

    A sum of d products is off by at most d units of rounding, whatever their order. The rest is for the lengths.
    """
    return (dimensions / 3 + 8) * ROUNDING


@kernel
def multiply(singles: np.ndarray, packed: Packed, bounds: Bounds, batch: Batch) -> None:
    """Empty the queues: fill in `batch.squares`, and renew `bounds.lower` to cover *every* centre of the group.

    singles: (up to BATCH, d) the batch's samples, in float32 and in the frame. `bounds` begins with them too.
    """
    groups, size = packed.members.shape
    least = scratch(_ROWS, np.float32)
    for group in range(groups):
        queue = batch.queues[group]
        waiting = batch.waiting[group]
        batch.waiting[group] = 0
        if waiting:
            store(queue, waiting, full(_ROWS, queue[waiting - 1], np.int32))  # the last slot fills any spare rows
        for start in range(0, waiting, _ROWS):
            slots = queue[start : start + _ROWS]
            store(least, 0, full(_ROWS, _FAR, np.float32))
            for first in range(0, size, PANEL):
                _multiply_panel(singles, slots, packed, group, first, bounds.lengths, batch.squares[group], least)
            store(least, 0, sqrt(load(least, 0, _ROWS)) * (1 - ROUNDING))
            for place in range(_ROWS):
                slot = uint32(slots[place])
                bounds.lower[slot // uint32(TILE), group, slot % uint32(TILE)] = least[place]


@inline
def _multiply_panel(
    singles: np.ndarray,
    slots: np.ndarray,
    packed: Packed,
    group: int,
    first: int,
    lengths: np.ndarray,
    squares: np.ndarray,
    least: np.ndarray,
) -> None:
    """Eight samples times the panel at place `first` of a group, into (BATCH, size) `squares` and (8,) `least`."""
    panel = packed.panels[group, uint32(first) // uint32(PANEL)]
    # Only variables of their own stay in registers.
    row_0 = singles[uint32(slots[0])]
    row_1 = singles[uint32(slots[1])]
    row_2 = singles[uint32(slots[2])]
    row_3 = singles[uint32(slots[3])]
    row_4 = singles[uint32(slots[4])]
    row_5 = singles[uint32(slots[5])]
    row_6 = singles[uint32(slots[6])]
    row_7 = singles[uint32(slots[7])]
    sum_0 = sum_1 = sum_2 = sum_3 = sum_4 = sum_5 = sum_6 = sum_7 = full(PANEL, 0, np.float32)
    for axis in range(len(panel)):
        coordinates = load(panel, axis * PANEL, PANEL)
        sum_0 += coordinates * row_0[axis]
        sum_1 += coordinates * row_1[axis]
        sum_2 += coordinates * row_2[axis]
        sum_3 += coordinates * row_3[axis]
        sum_4 += coordinates * row_4[axis]
        sum_5 += coordinates * row_5[axis]
        sum_6 += coordinates * row_6[axis]
        sum_7 += coordinates * row_7[axis]

    sums = (sum_0, sum_1, sum_2, sum_3, sum_4, sum_5, sum_6, sum_7)
    center_lengths = load(packed.lengths[group], first, PANEL)
    share_kept = float32(1 - _product_error(len(panel)))
    for place in range(_ROWS):
        slot = uint32(slots[place])
        # `maximum` also turns NaN into 0, which is a true bound whatever overflowed.
        bound = minimum(maximum((center_lengths + lengths[slot]) * share_kept + sums[place], 0), _FAR)
        store(squares[slot], first, bound)
        least[place] = min(least[place], lowest(bound))


@inline
def choose(
    points: np.ndarray,
    centers: np.ndarray,
    seed: int,
    packed: Packed,
    bounds: Bounds,
    batch: Batch,
    tile: int,
    lanes: int,
    winners: np.ndarray,
) -> None:
    """After `multiply`, put the nearest centres of some `lanes` of a tile into the (TILE,) winners.

    The home group of each must have been queued, and every group that its bounds did not rule out. Afterwards its
    bounds hold for its new centre. `points` are the batch's samples as they were given.
    """
    first = tile * TILE
    leading_groups = scratch(TILE, np.int32)
    floors = scratch(TILE, np.float32)  # lower bounds on every centre but the winner
    _rank_groups(bounds.lower[tile], leading_groups, floors)

    bests = scratch(TILE, np.float32)
    seconds = scratch(TILE, np.float32)
    errors = scratch(TILE, np.float32)
    for array in (bests, seconds, errors):
        store(array, 0, full(TILE, 0, np.float32))
    share = float32(2 * _product_error(centers.shape[1]))
    remaining = lanes
    while remaining:
        lane = uint32(first_bit(remaining))
        remaining &= remaining - 1
        group = uint32(leading_groups[lane])
        place, bests[lane], seconds[lane] = _best_two(batch.squares[group, uint32(first + lane)])
        winners[lane] = packed.members[group, uint32(place)]
        errors[lane] = share * (bounds.lengths[uint32(first + lane)] + packed.lengths[group, uint32(place)])

    # A distance that was cut down to _FAR gives no upper bound.
    reach = where(load(bests, 0, TILE) < _FAR, load(bests, 0, TILE) + load(errors, 0, TILE), np.inf)
    ceilings = scratch(TILE, np.float32)
    store(ceilings, 0, minimum(sqrt(reach) * (1 + ROUNDING), load(bounds.upper, first, TILE)))
    store(seconds, 0, sqrt(load(seconds, 0, TILE)) * (1 - ROUNDING))
    sure = bits(minimum(load(seconds, 0, TILE), load(floors, 0, TILE)) > load(ceilings, 0, TILE))

    homes = bounds.homes[tile]
    for home in range(len(homes)):
        homes[home] &= ~lanes
    while lanes:
        lane = uint32(first_bit(lanes))
        lanes &= lanes - 1
        slot = uint32(first + lane)
        bounds.upper[slot] = ceilings[lane]
        if sure >> lane & 1:
            homes[uint32(leading_groups[lane])] |= 1 << lane
            bounds.lower[tile, uint32(leading_groups[lane]), lane] = seconds[lane]
        else:
            # The winner stays in its group's lower bound, so that group is searched again next time.
            count = _list_candidates(packed, bounds.lower[tile, :, lane], batch, slot, ceilings[lane])
            winners[lane] = settle(points[slot], centers, batch.candidates[:count], seed)


@inline
def _rank_groups(lower: np.ndarray, leaders: np.ndarray, seconds: np.ndarray) -> None:
    """From (groups, TILE) bounds, fill in each lane's group with the least, and the least of the others."""
    for first in range(0, TILE, _STRIP):
        best = second = full(_STRIP, np.inf, np.float32)
        leader = full(_STRIP, 0, np.int32)
        for group in range(len(lower)):
            bound = load(lower[group], first, _STRIP)
            leader = where(bound < best, group, leader)
            second = minimum(maximum(bound, best), second)
            best = minimum(bound, best)
        store(leaders, first, leader)
        store(seconds, first, second)


@inline
def _best_two(squares: np.ndarray) -> tuple[int, float, float]:
    """Of one sample's (size,) squares in a group: the place of the least, the least, and the next."""
    least = load(squares, 0, PANEL)
    next_least = full(PANEL, np.inf, np.float32)
    places = lane_numbers(PANEL)
    for first in range(PANEL, len(squares), PANEL):
        values = load(squares, first, PANEL)
        places = where(values < least, lane_numbers(PANEL) + first, places)
        next_least = minimum(maximum(values, least), next_least)
        least = minimum(values, least)
    best = lowest(least)
    place = lowest(where(least == best, places, len(squares) - 1))
    return place, best, lowest(where(places == place, next_least, least))


@inline
def _list_candidates(packed: Packed, lower: np.ndarray, batch: Batch, slot: int, ceiling: float) -> int:
    """List the centres that may be within `ceiling` of a sample, given its (groups,) bounds, and count them."""
    groups, size = packed.members.shape
    limit = (ceiling * (1 + ROUNDING)) ** 2
    count = 0
    for group in range(groups):
        if lower[group] <= ceiling:
            for place in range(size):
                if batch.squares[group, slot, place] <= limit:
                    batch.candidates[count] = packed.members[group, place]
                    count += 1
    return count


def label(points: np.ndarray, centers: np.ndarray, frame: Frame, packed: Packed, seed: int, labels: np.ndarray) -> None:
    """Fill the labels, whose length is rounded up to whole tiles, with each point's nearest centre."""
    groups, size = packed.members.shape
    singles = np.empty((min(BATCH, len(points)), points.shape[1]), np.float32)
    bounds = open_bounds(BATCH_TILES, groups)
    _label(points, centers, frame, packed, seed, labels, singles, frozen(singles), bounds, empty_batch(groups, size))


@kernel
def _label(
    points: np.ndarray,
    centers: np.ndarray,
    frame: Frame,
    packed: Packed,
    seed: int,
    labels: np.ndarray,
    buffer: np.ndarray,
    singles: np.ndarray,
    bounds: Bounds,
    batch: Batch,
) -> None:
    """`singles` is a read-only view of the (BATCH, d) `buffer`, so that `multiply` is compiled just once."""
    for first in range(0, len(points), BATCH):
        rows = points[first : first + BATCH]
        to_singles(rows, frame, buffer)
        measure_lengths(singles[: len(rows)], bounds.lengths)
        tiles = -(-len(rows) // TILE)
        for tile in range(tiles):
            store(bounds.upper, tile * TILE, full(TILE, np.inf, np.float32))
            for group in range(len(packed.members)):
                enqueue(batch, group, tile * TILE, first_lanes(len(rows) - tile * TILE))
        multiply(singles, packed, bounds, batch)
        for tile in range(tiles):
            lanes = first_lanes(len(rows) - tile * TILE)
            choose(rows, centers, seed, packed, bounds, batch, tile, lanes, labels[first + tile * TILE :])
