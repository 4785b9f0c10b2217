"""The Viterbi search along one row, for the path of entries and copies with the least bits plus error.

The first `GROUP` states are the entries on offer, and the rest are copies. At each pixel, a state either stays
on its own path or starts afresh from the best path so far, the leader, whichever is cheaper.
`tests/imaging/test_trellis.py` has the same search in plain Python.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.colour import OPAQUE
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
    maximum,
    minimum,
    reinterpret,
    scratch,
    store,
    where,
)

# Each pixel waits on the one before, so a row is cut into parts that take turns to keep the processor busy.
PARTS = 4
_SPECK_DISTANCE = 0.08  # in Oklab
_GLARING_DISTANCE = 0.16  # a dot this far out, such as leaf green in a sky, is worse than a flat patch
_GLARE = 7.0  # how much faster a speck's cost rises from there on
_SPECK_TINT = 2.5  # colour counts for little in fine grain, but a lone dot shows all of it
_BOUNDS = PARTS + 1
_PATHS = PARTS * MOST_STATES
_PATH_CHANNELS = 4 * _PATHS
_GROUPS = MOST_STATES // GROUP
_ALPHA = 3  # the last channel. Loops run to it and stop short if need be, since only a fixed count unrolls


class Choices(NamedTuple):
    """All that the search chooses from."""

    entries: Entries
    offers: Offers
    prices: Prices
    history: History


class Extent(NamedTuple):
    """How much there is to search. Where these are constants, the compiler drops what is not needed."""

    has_alpha: bool
    copy_groups: int


class Trail(NamedTuple):
    """What the search notes at each pixel, to find its way back."""

    leaders: np.ndarray  # (width,) uint8: the state in which the best path ends
    fresh: np.ndarray  # (width,) int64: a bit for each state, set if it started afresh


class _Paths(NamedTuple):
    """The best path into each state of each part, as far as the search has come."""

    costs: np.ndarray  # (PARTS, MOST_STATES) in bits, over that of the leader one pixel back
    errors: np.ndarray  # (4, PARTS, MOST_STATES) the error left at the last pixel
    run_entries: np.ndarray  # (PARTS, MOST_STATES) the entry that each of the first group's states took there
    run_prices: np.ndarray  # (PARTS, MOST_STATES) and the price of taking it once more


class _Pixel(NamedTuple):
    """What all states need to know about one pixel."""

    x: int
    nearest: int  # its nearest entry
    aim: np.ndarray  # (4,)
    source: np.ndarray  # (4,)
    inherited: np.ndarray  # (4,) the leader's error
    leader_cost: float
    carry: float  # the share of its error that the pixel on the left passes on
    weight: float
    speck_weight: float
    has_alpha: bool
    allowed: int  # with alpha, how many of the entries it may take


class _Shown(NamedTuple):
    """What a group of states would show at one pixel."""

    numbers: Vector  # entries
    colours: np.ndarray  # holds their coordinates
    place: int  # from here,
    stride: int  # with this step from one channel to the next


def make_trail(width: int) -> Trail:
    return Trail(np.zeros(width, np.uint8), np.zeros(width, np.int64))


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
def _find_sources(history: History, y: int, sources: np.ndarray) -> None:
    """For each group of copies, the first cell of the row that it reads."""
    ring, cells = history.numbers.shape
    sources[:] = 0
    for group in range(len(history.rows_up)):
        sources[group] = (y - history.rows_up[group]) % ring * cells


@inline
def _speck(shown: _Shown, source: np.ndarray) -> Vector:
    """By how much each entry's squared distance from the pixel itself passes what blends in as grain."""
    squared = full(GROUP, -0.0, np.float32)
    for channel in range(_ALPHA):
        gap = source[channel] - load(shown.colours, shown.place + channel * shown.stride, GROUP)
        squared += gap * gap * (_SPECK_TINT if channel else 1)
    return maximum(squared - _SPECK_DISTANCE**2, 0) + maximum(squared - _GLARING_DISTANCE**2, 0) * _GLARE


@inline
def _extend(
    paths: _Paths, first: int, start_price: Vector, stay_price: Vector, shown: _Shown, pixel: _Pixel
) -> tuple[Vector, Vector]:
    """Extend the `GROUP` paths from `first` by one pixel. Returns their costs, and which started afresh."""
    stay_cost = load(paths.costs, first, GROUP) - pixel.leader_cost + stay_price
    fresh = start_price < stay_cost
    squared = full(GROUP, -0.0, np.float32)
    for channel in range(4):
        if channel == _ALPHA and not pixel.has_alpha:
            break
        own = channel * _PATHS + first
        earlier = where(fresh, pixel.inherited[channel], load(paths.errors, own, GROUP))
        colour = load(shown.colours, shown.place + channel * shown.stride, GROUP)
        error = earlier * pixel.carry + (pixel.aim[channel] - colour)
        squared += error * error
        store(paths.errors, own, error)
    cost = squared * pixel.weight + minimum(start_price, stay_cost)
    if pixel.speck_weight > 0:
        cost += _speck(shown, pixel.source) * pixel.speck_weight
    if not pixel.weight > 0:
        cost = where(shown.numbers == pixel.nearest, cost, NEVER)
    elif pixel.has_alpha:
        cost = where(shown.numbers < pixel.allowed, cost, NEVER)
    store(paths.costs, first, cost)
    return cost, fresh


@inline
def _extend_entries(paths: _Paths, first: int, pixel: _Pixel, choices: Choices) -> tuple[Vector, Vector]:
    """An entry's state stays, as a run, only while the same entry is on offer in its lane."""
    offers = choices.offers
    prices = choices.prices
    numbers = load(offers.numbers, pixel.nearest * GROUP, GROUP)
    run_price = load(paths.run_prices, first, GROUP)
    start_price = full(GROUP, prices.literal, np.float32)
    stay_price = where(numbers == load(paths.run_entries, first, GROUP), run_price, NEVER)
    shown = _Shown(numbers, offers.colours, pixel.nearest * 4 * GROUP, GROUP)
    cost, fresh = _extend(paths, first, start_price, stay_price, shown, pixel)
    store(paths.run_entries, first, numbers)
    store(paths.run_prices, first, where(fresh, prices.repeat, run_price * prices.repeat_decay))
    return cost, fresh


@inline
def _extend_copies(
    paths: _Paths, first: int, group: int, source: int, pixel: _Pixel, choices: Choices
) -> tuple[Vector, Vector]:
    """A copy can start only on a whole byte."""
    history = choices.history
    cell = int64(history.places[uint64(pixel.x)])
    inside_byte = float32(NEVER if pixel.x & (history.per_byte - 1) else 0)
    start_price = load(history.prices, group * GROUP, GROUP) + inside_byte
    stay_price = full(GROUP, choices.prices.copy_step, np.float32)
    numbers = convert(load(history.numbers, source + cell, GROUP), np.int32)
    shown = _Shown(numbers, history.colours, 4 * source + cell, history.numbers.shape[1])
    return _extend(paths, first, start_price, stay_price, shown, pixel)


@inline
def _ranks(cost: Vector, first_state: int) -> Vector:
    # Positive floats sort as integers do, so the state can ride in the low bits through one minimum.
    return reinterpret(cost, np.int32) & -MOST_STATES | (lane_numbers(GROUP) + first_state)


@inline
def search_row(nearest: np.ndarray, y: int, extent: Extent, choices: Choices, lines: Lines, trail: Trail) -> None:
    """Fill in the trail for row `y`. `nearest` is (width,): each pixel's nearest entry."""
    paths = _Paths(
        costs=scratch(_PATHS, np.float32),
        errors=scratch(_PATH_CHANNELS, np.float32),
        run_entries=scratch(_PATHS, np.int32),
        run_prices=scratch(_PATHS, np.float32),
    )
    paths.costs[:] = 4 * NEVER
    paths.errors[:] = 0
    paths.run_entries[:] = -1
    paths.run_prices[:] = 0
    leaders = scratch(PARTS, np.int64)
    bounds = scratch(_BOUNDS, np.int64)
    bounds[0] = 0
    longest = 0
    for part in range(PARTS):
        # A part starts as if led by its state 0, on a path that costs nothing and cannot be continued.
        leaders[part] = 0
        paths.costs[part * MOST_STATES] = 0
        bounds[part + 1] = part_start(part + 1, len(nearest), y)
        longest = max(longest, bounds[part + 1] - bounds[part])
    sources = scratch(_GROUPS, np.int64)
    _find_sources(choices.history, y, sources)
    aim = scratch(4, np.float32)
    source = scratch(4, np.float32)
    inherited = scratch(4, np.float32)

    for along in range(longest):
        for part in range(PARTS):
            x = bounds[part] + along
            if x >= bounds[part + 1]:
                continue
            first = part * MOST_STATES
            leader = first + leaders[part]
            column = uint64(MARGIN + x)
            for channel in range(4):
                if channel == _ALPHA and not extent.has_alpha:
                    break
                aim[channel] = lines.aim[channel, column]
                source[channel] = lines.source[channel, column]
                inherited[channel] = paths.errors[uint64(channel * _PATHS + leader)]
            pixel = _Pixel(
                x=x,
                nearest=int64(nearest[uint64(x)]),
                aim=aim,
                source=source,
                inherited=inherited,
                leader_cost=paths.costs[uint64(leader)],
                carry=lines.carry[uint64(MARGIN + x - 1)],
                weight=lines.weight[column],
                speck_weight=lines.speck_weight[column],
                has_alpha=extent.has_alpha,
                allowed=choices.entries.opaque if lines.pixels[column] >= OPAQUE else choices.entries.size,
            )

            cost, fresh = _extend_entries(paths, first, pixel, choices)
            ranks = _ranks(cost, 0)
            fresh_bits = bits(fresh)
            for group in range(extent.copy_groups):
                state = (group + 1) * GROUP
                cost, fresh = _extend_copies(paths, first + state, group, sources[group], pixel, choices)
                ranks = minimum(ranks, _ranks(cost, state))
                fresh_bits |= bits(fresh) << state
            leaders[part] = lowest(ranks) & (MOST_STATES - 1)
            trail.leaders[uint64(x)] = leaders[part]
            trail.fresh[uint64(x)] = fresh_bits


@inline
def follow_trail(trail: Trail, y: int, choices: Choices, row: np.ndarray) -> None:
    """Walk the best path back from the row's end. `row` comes in as the nearest entries, and leaves as the chosen."""
    history = choices.history
    sources = scratch(_GROUPS, np.int64)
    _find_sources(history, y, sources)
    state = int64(0)
    started_afresh = True
    for x in range(len(row) - 1, -1, -1):
        here = uint64(x)
        leader = int64(trail.leaders[here])
        state = leader if started_afresh else state
        # Both are read and one is kept, which is quicker than a branch that cannot be foreseen.
        lane = state & (GROUP - 1)
        offered = choices.offers.numbers.flat[uint64(row[here] * GROUP + lane)]
        source = sources[uint64(state // GROUP - 1 & (_GROUPS - 1))]
        copied = history.numbers.flat[uint64(source + history.places[here] + lane)]
        is_copy = int64(state >= GROUP)
        row[here] = offered + (copied - offered) * is_copy
        started_afresh = trail.fresh[here] >> state & 1 == 1
