"""The Viterbi search along one row, for the path of entries and copies with the least bits plus error.

The first `GROUP` states are the entries on offer, and the rest are copies. At each pixel, a state either stays
on its own path or starts afresh from the best path so far, the leader, whichever is cheaper.
`tests/imaging/test_trellis.py` has the same search in plain Python.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.remap import Entries
from kmeans_studio.imaging.trellis.rows import MARGIN, Lines
from kmeans_studio.imaging.trellis.states import GROUP, MOST_STATES, NEVER, History, Offers, Prices
from kmeans_studio.native.compiling import inline
from kmeans_studio.native.scalars import float32, int64, uint64
from kmeans_studio.native.simd import (
    Vector,
    bits,
    convert,
    full,
    lane_numbers,
    load,
    lowest,
    minimum,
    reinterpret,
    scratch,
    store,
    where,
)

# Each pixel waits on the one before, so a row is cut into parts that take turns to keep the processor busy.
PARTS = 4
_PATHS = PARTS * MOST_STATES
_PATH_CHANNELS = 4 * _PATHS
_PART_LANES = PARTS * GROUP
_BOUNDS = PARTS + 1
_GROUPS = MOST_STATES // GROUP


class Choices(NamedTuple):
    """All that the search chooses from."""

    entries: Entries
    offers: Offers
    prices: Prices
    history: History


class Trail(NamedTuple):
    """What the search notes at each pixel, to find its way back."""

    leaders: np.ndarray  # (width,) uint8: the state in which the best path ends
    fresh: np.ndarray  # (width, 8) uint8: a bit for each state, set if it started afresh
    sources: np.ndarray  # for each group of copies, the row of the history that it reads


class _Paths(NamedTuple):
    """The best path into each state of each part, as far as the search has come."""

    costs: np.ndarray  # (PARTS, MOST_STATES) in bits, over that of the leader one pixel back
    errors: np.ndarray  # (4, PARTS, MOST_STATES) the error left at the last pixel
    run_entries: np.ndarray  # (PARTS, GROUP) the entry that each of the first states took there
    run_prices: np.ndarray  # (PARTS, GROUP) and the price of taking it once more


class _Pixel(NamedTuple):
    """What all states need to know about one pixel."""

    aim: np.ndarray  # (4,)
    inherited: np.ndarray  # (4,) the leader's error
    leader_cost: float
    carry: float
    weight: float
    first_allowed: int  # the range of entries that it may take
    last_allowed: int
    is_limited: bool  # whether that leaves any out


def make_trail(width: int) -> Trail:
    return Trail(np.zeros(width, np.uint8), np.zeros((width, _GROUPS), np.uint8), np.zeros(_GROUPS, np.int64))


@inline
def part_start(part: int, width: int, y: int) -> int:
    """Parts start on whole bytes, and at places that wander from row to row so that no seam shows."""
    if part == 0:
        return 0
    if part == PARTS:
        return width
    wander = (y * 5 & 3) * 8 - 8
    return min(max((part * width // PARTS & -8) + wander, 0), width)


@inline
def _extend(
    paths: _Paths,
    first: int,
    start_price: Vector,
    stay_price: Vector,
    numbers: Vector,
    colours: np.ndarray,
    place: int,
    stride: int,
    channels: int,
    pixel: _Pixel,
) -> tuple[Vector, Vector]:
    """Extend the `GROUP` paths from `first` by one pixel. Returns their costs, and which started afresh.

    They would show the entries `numbers`, whose coordinates are in `colours` at `place`, `stride` apart.
    """
    stay_cost = load(paths.costs, first, GROUP) - pixel.leader_cost + stay_price
    fresh = start_price < stay_cost
    squared = full(GROUP, -0.0, np.float32)
    for channel in range(channels):
        own = channel * _PATHS + first
        earlier = where(fresh, pixel.inherited[channel], load(paths.errors, own, GROUP))
        error = earlier * pixel.carry + (pixel.aim[channel] - load(colours, place + channel * stride, GROUP))
        squared += error * error
        store(paths.errors, own, error)
    cost = squared * pixel.weight + minimum(start_price, stay_cost)
    if pixel.is_limited:
        cost = where((numbers >= pixel.first_allowed) & (numbers <= pixel.last_allowed), cost, NEVER)
    store(paths.costs, first, cost)
    return cost, fresh


@inline
def _ranks(cost: Vector, first_state: int) -> Vector:
    # Positive floats sort as integers do, so the state can ride in the low bits through one minimum.
    return reinterpret(cost, np.int32) & -MOST_STATES | (lane_numbers(GROUP) + first_state)


@inline
def _step(
    paths: _Paths, part: int, x: int, nearest: int, pixel: _Pixel, channels: int, choices: Choices, trail: Trail
) -> int:
    """Extend every path of one part to pixel `x`, and return the new leader."""
    offers, prices, history = choices.offers, choices.prices, choices.history
    first = part * MOST_STATES

    numbers = load(offers.numbers, nearest * GROUP, GROUP)
    run_price = load(paths.run_prices, part * GROUP, GROUP)
    start_price = full(GROUP, prices.literal, np.float32)
    stay_price = where(numbers == load(paths.run_entries, part * GROUP, GROUP), run_price, NEVER)
    place = nearest * channels * GROUP
    cost, fresh = _extend(paths, first, start_price, stay_price, numbers, offers.colours, place, GROUP, channels, pixel)
    store(paths.run_entries, part * GROUP, numbers)
    store(paths.run_prices, part * GROUP, where(fresh, prices.repeat, run_price * prices.repeat_decay))
    trail.fresh[uint64(x), 0] = bits(fresh)
    ranks = _ranks(cost, 0)

    cells = history.numbers.shape[1]
    cell = int64(history.places[uint64(x)])
    inside_byte = float32(NEVER if x & (history.per_byte - 1) else 0)
    stay_price = full(GROUP, prices.copy_step, np.float32)
    for group in range(len(history.rows_up)):
        state = (group + 1) * GROUP
        source = trail.sources[uint64(group)]
        numbers = convert(load(history.numbers, source * cells + cell, GROUP), np.int32)
        start_price = load(history.prices, group * GROUP, GROUP) + inside_byte
        place = source * 4 * cells + cell
        cost, fresh = _extend(
            paths, first + state, start_price, stay_price, numbers, history.colours, place, cells, channels, pixel
        )
        trail.fresh[uint64(x), uint64(group + 1)] = bits(fresh)
        ranks = minimum(ranks, _ranks(cost, state))
    return lowest(ranks) & (MOST_STATES - 1)


@inline
def search_row(nearest: np.ndarray, y: int, channels: int, choices: Choices, lines: Lines, trail: Trail) -> None:
    """Fill in the trail for row `y`. `nearest` is (width,): each pixel's nearest entry."""
    paths = _Paths(
        scratch(_PATHS, np.float32),
        scratch(_PATH_CHANNELS, np.float32),
        scratch(_PART_LANES, np.int32),
        scratch(_PART_LANES, np.float32),
    )
    aim = scratch(4, np.float32)
    inherited = scratch(4, np.float32)
    leaders = scratch(PARTS, np.int64)
    bounds = scratch(_BOUNDS, np.int64)
    paths.costs[:] = 2 * NEVER
    paths.errors[:] = 0
    paths.run_entries[:] = -1
    paths.run_prices[:] = 0
    longest = 0
    bounds[0] = 0
    for part in range(PARTS):
        # A part starts as if led by a path that costs nothing and cannot be continued.
        leaders[part] = 0
        paths.costs[part * MOST_STATES] = 0
        bounds[part + 1] = part_start(part + 1, len(nearest), y)
        longest = max(longest, bounds[part + 1] - bounds[part])

    entries = choices.entries
    for group, rows_up in enumerate(choices.history.rows_up):
        trail.sources[group] = (y - rows_up) % len(choices.history.numbers)
    for along in range(longest):
        for part in range(PARTS):
            x = bounds[part] + along
            if x >= bounds[part + 1]:
                continue
            column = uint64(MARGIN + x)
            leader = part * MOST_STATES + leaders[part]
            for channel in range(channels):
                aim[channel] = lines.aim[channel, column]
                inherited[channel] = paths.errors[uint64(channel * _PATHS + leader)]
            entry = int64(nearest[uint64(x)])
            weight = lines.weight[column]
            first_allowed = 0
            last_allowed = 255
            is_limited = False
            if weight == 0:
                first_allowed = last_allowed = entry
                is_limited = True
            elif channels == 4 and lines.pixels[column] >> 24 == 255:
                last_allowed = entries.opaque - 1
                is_limited = True
            # The carry is the share that the pixel on the left passes on.
            carry = lines.carry[uint64(MARGIN + x - 1)]
            leader_cost = paths.costs[uint64(leader)]
            pixel = _Pixel(aim, inherited, leader_cost, carry, weight, first_allowed, last_allowed, is_limited)
            leaders[part] = _step(paths, part, x, entry, pixel, channels, choices, trail)
            trail.leaders[uint64(x)] = leaders[part]


@inline
def follow_trail(trail: Trail, choices: Choices, row: np.ndarray) -> None:
    """Walk the best path back from the row's end. `row` comes in as the nearest entries, and leaves as the chosen."""
    offers, history = choices.offers, choices.history
    state = int64(0)
    started_afresh = True
    for x in range(len(row) - 1, -1, -1):
        here = uint64(x)
        leader = int64(trail.leaders[here])
        state = leader if started_afresh else state
        # Both are read and one is kept, which is quicker than a branch that cannot be foreseen.
        lane = state & (GROUP - 1)
        offered = offers.numbers[row[here], uint64(lane)]
        source = trail.sources[uint64((state >> 3) - 1 & (_GROUPS - 1))]
        copied = history.numbers[uint64(source), uint64(history.places[here] + lane)]
        is_copy = int64(state >= GROUP)
        row[here] = offered + (copied - offered) * is_copy
        started_afresh = trail.fresh.view(np.int64)[here, 0] >> state & 1 == 1
