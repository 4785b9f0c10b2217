"""Choosing pixels and their LZW codes together, for the least error plus bytes.

Every code costs about the same, so the cheapest picture is a shortest path along the pixels, each step of which is
one string of the dictionary. A beam search finds it. At each pixel a few unfinished strings go on by one symbol,
and new ones start from the *leader*, which is the cheapest way to end a code there. `KEEP` is one more symbol,
whose colour is whatever is on screen.

The dictionary depends on the path. So a code is *settled*, and its entry added, once the search is some way past
it; paths that disagree with it are dropped.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.animation.eye import CHANNELS, TEXTURES, VIEWS, Eye
from kmeans_studio.formats.images.writing import lzw
from kmeans_studio.formats.images.writing.lzw import FIRST_ENTRY, KEEP, NONE, RESTART, Dictionary
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import float32, int64, uint64
from kmeans_studio.native.simd import Vector, bits, first_bit, full, highest, load, lowest, scratch, store, total

NEIGHBOURS = 16
_WIDEST_BEAM = 8
_LEADER = _WIDEST_BEAM  # its place in a beam's arrays, after the unfinished strings
_SLOTS = _WIDEST_BEAM + 1
_ERROR_VALUES = _SLOTS * VIEWS
_SYMBOLS = KEEP + 1
_LAG = 30  # pixels between the search and the codes that it settles
_LONGEST_UNSETTLED = 2**14  # pixels

# Costs, in codes.
_CODE = float32(1)
_WASTED_ENTRY = float32(0.9)  # for ending a code where the dictionary could have gone on, which adds a duplicate
_HOPELESS = float32(0.8)  # a string this far behind the leader is dropped
_NEAR_ENOUGH = float32(0.24)  # a code may start with any colour that is within this of the best
_NEVER = float32(np.inf)
# A string with many descendants is likely to go on for longer, so it is ranked as if it were this much cheaper.
_PROMISE = (0.75 * np.arange(64) / (np.arange(64) + 4)).astype(np.float32)


class Pixels(NamedTuple):
    """Rows of a rectangle, end to end."""

    target: np.ndarray  # (CHANNELS, n) float32
    weights: np.ndarray  # (TEXTURES, n) float32
    nearest: np.ndarray  # (n,) uint8: the entry nearest the target
    under: np.ndarray  # (n,) int16: the entry that `KEEP` would show, or NONE if it may not be used
    fixed: np.ndarray  # (n,) int16: the entry that must be shown, or NONE
    width: int


class Paints(NamedTuple):
    """A palette as the search wants it."""

    views: np.ndarray  # (entries, VIEWS) float32: each entry's channel for each view
    neighbours: np.ndarray  # (entries, NEIGHBOURS) int64: the nearest entries that may be painted
    neighbour_views: np.ndarray  # (entries, VIEWS, NEIGHBOURS) float32: their views
    barred: int  # the entry whose index stands for `KEEP` in the file, and so cannot be painted; or NONE
    code_limit: int


class _Beam(NamedTuple):
    """The paths that reach one pixel: some unfinished strings, and the leader."""

    codes: np.ndarray  # the last string of each, so far
    costs: np.ndarray
    errors: np.ndarray  # a vector for each: the views' errors at this pixel
    ranks: np.ndarray  # cost less promise; the worst is dropped first


class _Trail(NamedTuple):
    """What the search leaves behind it."""

    leaders: np.ndarray  # (n + 1,) int16: the leader's code before each pixel, by which paths are followed back
    errors: np.ndarray  # (a power of two, VIEWS) float32: the views' errors at the last pixels, in a ring
    shown: np.ndarray  # (n,) uint8
    codes: np.ndarray  # uint16


class _Pixel(NamedTuple):
    under: int
    fixed: int
    owed: Vector  # the error that comes from the row above, less the target
    weights: Vector


def search(pixels: Pixels, paints: Paints, eye: Eye, beam_width: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes, and the entry that each pixel then shows."""
    count = len(pixels.nearest)
    ring = 1 << (pixels.width + min(count, _LONGEST_UNSETTLED) + 1).bit_length()
    trail = _Trail(
        leaders=np.empty(count + 1, np.int16),
        errors=np.zeros((ring, VIEWS), np.float32),
        shown=np.empty(count, np.uint8),
        codes=np.empty(count + count // 1024 + 1, np.uint16),
    )
    written = _search(pixels, paints, eye, min(beam_width, _WIDEST_BEAM), lzw.new_dictionary(), trail)
    return trail.codes[:written].copy(), trail.shown


@inline
def _in_ring(trail: _Trail, position: int) -> int:
    return (position & (len(trail.errors) - 1)) * VIEWS


@inline
def _owed(pixels: Pixels, eye: Eye, trail: _Trail, position: int) -> Vector:
    owed = full(VIEWS, 0, np.float32)
    for side in range(3):
        above = load(trail.errors, _in_ring(trail, position - pixels.width - 1 + side), VIEWS)
        owed += above * load(eye.from_above, side * VIEWS, VIEWS)
    for channel in range(CHANNELS):
        owed -= load(eye.channels, channel * VIEWS, VIEWS) * pixels.target[channel, position]
    return owed


@inline
def _pixel_at(pixels: Pixels, eye: Eye, trail: _Trail, position: int) -> _Pixel:
    owed = full(VIEWS, 0, np.float32)
    weights = full(VIEWS, 0, np.float32)
    if pixels.fixed[position] == NONE:
        owed = _owed(pixels, eye, trail, position)
        for texture in range(TEXTURES):
            weights += load(eye.weights, texture * VIEWS, VIEWS) * pixels.weights[texture, position]
    return _Pixel(int64(pixels.under[position]), int64(pixels.fixed[position]), owed, weights)


@inline
def _carried(beam: _Beam, slot: int, pixel: _Pixel, eye: Eye) -> Vector:
    """A path's error at this pixel, but for the colour that it gives the pixel."""
    return load(beam.errors, slot * VIEWS, VIEWS) * load(eye.from_left, 0, VIEWS) + pixel.owed


@inline
def _put(beam: _Beam, slot: int, code: int, cost: float, error: Vector) -> None:
    beam.codes[uint64(slot)] = code
    beam.costs[uint64(slot)] = cost
    store(beam.errors, slot * VIEWS, error)


@inline
def _offer(
    ahead: _Beam, code: int, cost: float, carried: Vector, pixel: _Pixel, paints: Paints, eye: Eye, tree: Dictionary
) -> None:
    """Give the pixel the last symbol of `code`, and put that path in the beam if it is good enough."""
    symbol = int64(tree.last_symbol[uint64(code)])
    entry = pixel.under if symbol == KEEP else symbol
    if pixel.fixed != NONE:
        if entry != pixel.fixed:
            return
        error = full(VIEWS, 0, np.float32)
    else:
        if entry == NONE:
            return
        error = carried + load(paints.views, entry * VIEWS, VIEWS)
        cost += total(pixel.weights * error * error) * (float32(eye.keeping) if symbol == KEEP else float32(1))
    if cost > ahead.costs[_LEADER] + _HOPELESS + _PROMISE[-1]:
        return
    if cost < ahead.costs[_LEADER]:
        _put(ahead, _LEADER, code, cost, error)
    descendants = tree.descendants[uint64(code)]
    rank = cost - _PROMISE[uint64(min(descendants, len(_PROMISE) - 1))]
    if descendants and rank < ahead.costs[_LEADER] + _HOPELESS:
        ranks = load(ahead.ranks, 0, _WIDEST_BEAM)
        worst = highest(ranks)
        if rank < worst:
            slot = first_bit(bits(ranks == worst))
            _put(ahead, slot, code, cost, error)
            ahead.ranks[slot] = rank


@inline
def _good_starts(paints: Paints, nearest: int, carried: Vector, weights: Vector) -> int:
    """Which neighbours of the nearest entry a code may start with, as bits."""
    carried_lanes = scratch(VIEWS, np.float32)
    weight_lanes = scratch(VIEWS, np.float32)
    store(carried_lanes, 0, carried)
    store(weight_lanes, 0, weights)
    costs = full(NEIGHBOURS, 0, np.float32)
    for view in range(VIEWS):
        errors = load(paints.neighbour_views, (nearest * VIEWS + view) * NEIGHBOURS, NEIGHBOURS) + carried_lanes[view]
        costs += errors * errors * weight_lanes[view]
    return bits(costs <= lowest(costs) + _NEAR_ENOUGH)


@inline
def _start_codes(
    beam: _Beam, ahead: _Beam, pixel: _Pixel, nearest: int, paints: Paints, eye: Eye, tree: Dictionary
) -> None:
    """Offer the paths that end the leader's code and start another at this pixel."""
    starts = scratch(_SYMBOLS, np.int64)
    starts[0] = KEEP
    count = 1
    carried = _carried(beam, _LEADER, pixel, eye)
    if pixel.fixed == NONE:
        good = _good_starts(paints, nearest, carried, pixel.weights)
        while good:
            starts[count] = paints.neighbours[nearest, first_bit(good)]
            count += 1
            good &= good - 1
    elif pixel.fixed != paints.barred:
        starts[count] = pixel.fixed
        count += 1
    leader = beam.codes[_LEADER]
    for symbol in starts[:count]:
        wastes_entry = leader != NONE and lzw.child_of(tree, leader, symbol) != NONE
        cost = _CODE + _WASTED_ENTRY if wastes_entry else _CODE
        _offer(ahead, symbol, cost, carried, pixel, paints, eye, tree)


@inline
def _advance(beam: _Beam, ahead: _Beam, width: int) -> int:
    """Make the paths ahead the beam, with costs counted from the leader's. Returns how many are unfinished."""
    least = ahead.costs[_LEADER]
    _put(beam, _LEADER, ahead.codes[_LEADER], float32(0), load(ahead.errors, _LEADER * VIEWS, VIEWS))
    count = 0
    for slot in range(width):
        if ahead.ranks[slot] - least < _HOPELESS:
            _put(beam, count, ahead.codes[slot], ahead.costs[slot] - least, load(ahead.errors, slot * VIEWS, VIEWS))
            count += 1
    return count


@inline
def _oldest_code(trail: _Trail, tree: Dictionary, settled: int, end: int, code: int) -> tuple[int, int, int]:
    """Follow back the path whose `code` ends at `end`. Returns its first code after the `settled` pixels, where
    that ends, and the symbol after it, or NONE."""
    next_symbol = NONE
    while end - tree.length[code] > settled:
        end -= int64(tree.length[code])
        next_symbol = int64(tree.first_symbol[code])
        code = int64(trail.leaders[end])
    return code, end, next_symbol


@inline
def _paint(pixels: Pixels, paints: Paints, eye: Eye, tree: Dictionary, trail: _Trail, start: int, code: int) -> None:
    """Record what a settled code shows, and the errors that it leaves for the next row."""
    end = start + tree.length[code]
    for position in range(end - 1, start - 1, -1):
        symbol = tree.last_symbol[code]
        trail.shown[position] = pixels.under[position] if symbol == KEEP else symbol
        code = tree.parent[code]
    error = load(trail.errors, _in_ring(trail, start - 1), VIEWS)
    for position in range(start, end):
        if pixels.fixed[position] == NONE:
            error = error * load(eye.from_left, 0, VIEWS) + _owed(pixels, eye, trail, position)
            error += load(paints.views, int64(trail.shown[position]) * VIEWS, VIEWS)
        else:
            error = full(VIEWS, 0, np.float32)
        store(trail.errors, _in_ring(trail, position), error)


@inline
def _fill_dictionary(
    pixels: Pixels, paints: Paints, eye: Eye, width: int, tree: Dictionary, trail: _Trail, settled: int, written: int
) -> tuple[int, int]:
    """Search on from the `settled` pixels and `written` codes until the dictionary is full or the pixels end.
    Returns the new counts of both."""
    beam = _Beam(
        scratch(_SLOTS, np.int64),
        scratch(_SLOTS, np.float32),
        scratch(_ERROR_VALUES, np.float32),
        scratch(_SLOTS, np.float32),
    )
    ahead = _Beam(
        scratch(_SLOTS, np.int64),
        scratch(_SLOTS, np.float32),
        scratch(_ERROR_VALUES, np.float32),
        scratch(_SLOTS, np.float32),
    )
    no_ranks = scratch(_WIDEST_BEAM, np.float32)  # a slot beyond the beam's width is never the worst, so never taken
    for slot in range(_WIDEST_BEAM):
        no_ranks[slot] = _NEVER if slot < width else -_NEVER

    lzw.empty(tree)
    entry = FIRST_ENTRY
    _put(beam, _LEADER, NONE, float32(0), load(trail.errors, _in_ring(trail, settled - 1), VIEWS))
    unfinished = 0
    settle_at = settled
    last = len(trail.shown)
    for position in range(settled, last):
        pixel = _pixel_at(pixels, eye, trail, position)
        store(ahead.ranks, 0, load(no_ranks, 0, _WIDEST_BEAM))
        ahead.costs[_LEADER] = _NEVER
        for slot in range(unfinished):
            carried = _carried(beam, slot, pixel, eye)
            child = int64(tree.first_child[beam.codes[slot]])
            while child != NONE:
                _offer(ahead, child, beam.costs[slot], carried, pixel, paints, eye, tree)
                child = int64(tree.next_sibling[uint64(child)])
        _start_codes(beam, ahead, pixel, int64(pixels.nearest[position]), paints, eye, tree)
        unfinished = _advance(beam, ahead, width)
        reached = position + 1
        trail.leaders[reached] = beam.codes[_LEADER]
        # In a narrow rectangle the next row comes before this pixel is settled, and must go by the leader.
        store(trail.errors, _in_ring(trail, position), load(beam.errors, _LEADER * VIEWS, VIEWS))

        while reached >= settle_at or reached == last:
            # A young dictionary needs its entries at once, or a run would be spelt out again and again.
            lag = min(_LAG, (entry - FIRST_ENTRY) // 8)
            code, end, next_symbol = _oldest_code(trail, tree, settled, reached, beam.codes[_LEADER])
            if reached < last and reached - end <= lag:
                settle_at = end + lag + 1
                break
            unfinished = _drop_rivals(beam, unfinished, trail, tree, settled, reached, end, next_symbol)
            _paint(pixels, paints, eye, tree, trail, settled, code)
            trail.codes[written] = code
            written += 1
            settled = end
            if settled == last or entry == paints.code_limit:
                return settled, written
            lzw.add_entry(tree, entry, code, next_symbol)
            entry += 1
    return settled, written


@inline
def _drop_rivals(
    beam: _Beam, count: int, trail: _Trail, tree: Dictionary, settled: int, reached: int, end: int, next_symbol: int
) -> int:
    """Keep the paths whose oldest code has this `end` and `next_symbol`. Returns how many there are."""
    kept = 0
    for slot in range(count):
        _, own_end, own_symbol = _oldest_code(trail, tree, settled, reached, beam.codes[slot])
        if own_end == end and own_symbol == next_symbol:
            _put(beam, kept, beam.codes[slot], beam.costs[slot], load(beam.errors, slot * VIEWS, VIEWS))
            kept += 1
    return kept


@kernel
def _search(pixels: Pixels, paints: Paints, eye: Eye, beam_width: int, tree: Dictionary, trail: _Trail) -> int:
    """Fill the trail's `shown` and `codes`, and return the number of codes."""
    settled = 0
    written = 0
    while True:
        settled, written = _fill_dictionary(pixels, paints, eye, beam_width, tree, trail, settled, written)
        if settled == len(trail.shown):
            return written
        # Keeping a full dictionary was tried: it suits the rows that it was made from, and costs more than it saves.
        trail.codes[written] = RESTART
        written += 1
