"""The Viterbi search and the error diffusion of the automatic dither, a strip of rows at a time."""

from typing import Any

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import OPAQUE, store_coordinates
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import (
    full,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    reinterpret,
    scratch,
    sqrt,
    store,
    where,
)

_MARGIN = 48  # columns beside each row buffer, for copies and error that reach past the edge
NEVER = 1e12
LITERALS, RUNS, COPIES = 0, 1, 2  # vectors of 16 states; copies take as many as the effort allows
_MOST_STATES = 1024
_BOTH_HALVES = 2 * _MOST_STATES
_CARRIES = 4 * _BOTH_HALVES
_STEP_BITS = 0.2  # for one more pixel of a run or a copy
# Rows of the line buffer. The first four have a row for each channel; the source starts at row 0.
_ABOVE, _TARGET, _OWED = 4, 8, 12
_MISS, _BELOW, _WEIGHT, _FREE, _LIGHT, _CONTRAST, _LINES = range(16, 23)


def strip_buffers(width: int, rows: int) -> tuple[np.ndarray, ...]:
    """The colours shown in the last `rows` rows, the line buffer, and the trail of the search."""
    padded = -(-width // LANES) * LANES + 2 * _MARGIN
    shown = np.full((rows, 4, padded), 1e6, np.float32)  # no colour is near, so nothing copies the margin
    return shown, np.zeros((_LINES, padded), np.float32), np.zeros((3, padded), np.int32)


@inline
def _prepare_row(row: Any, space: Any, flat: Any, feedback: Any, first: bool, lines: Any, packed: Any) -> None:
    """Fill in what each pixel aims at, the weight of its error, and the share that it passes right."""
    width, stride = len(row), lines.shape[1]
    for x in range(np.uint64(width)):
        packed[np.uint64(_MARGIN) + x] = row[x]
    packed[_MARGIN - 1] = row[0]
    for x in range(width, width + LANES):
        packed[_MARGIN + x] = row[width - 1]
    for x in range(_MARGIN - LANES, _MARGIN + width + LANES, LANES):
        store_coordinates(load(packed, x, LANES), space, lines, x, stride)
    for x in range(_MARGIN, _MARGIN + width, LANES):
        light = load(lines, x, LANES)
        left, right = light - load(lines, x - 1, LANES), light - load(lines, x + 1, LANES)
        up = left if first else light - load(lines, _LIGHT * stride + x, LANES)
        contrast = (left * left + right * right + up * up + load(lines, _CONTRAST * stride + x, LANES)) * 0.5
        store(lines, _LIGHT * stride + x, light)
        store(lines, _CONTRAST * stride + x, contrast + 1e-12)  # keeps it from fading into slow denormals
        pixel = load(packed, x, LANES)
        pinned = (pixel >> 24 == 0) | (lane_numbers(LANES) >= _MARGIN + width - x)
        in_run = (pixel == load(packed, x - 1, LANES)) | (pixel == load(packed, x + 1, LANES))
        for colour in flat:
            pinned = pinned | in_run & (pixel == colour)
        store(lines, _FREE * stride + x, where(pinned, 0, full(LANES, feedback[3, 0], np.float32)))
        store(lines, _WEIGHT * stride + x, where(pinned, 0, feedback[2, 2] / sqrt(1 + contrast * feedback[2, 3])))
        for channel in range(4):
            source, above = (
                load(lines, channel * stride + x, LANES),
                load(lines, (_ABOVE + channel) * stride + x, LANES),
            )
            store(lines, (_TARGET + channel) * stride + x, source + above * feedback[0, channel])
            store(lines, (_OWED + channel) * stride + x, source + above * feedback[1, channel])


@inline
def _step(kind: int, vector: int, channels: int, x: int, half: int, search: Any, paths: Any) -> Any:
    """Extend 16 paths by one pixel. Returns their costs as integers that sort, each with its state."""
    row, nearest, entries, choices, choice_colours, prices, per_byte, shown, lines = search
    costs, began, carries, held, held_index, inherited, sources = paths
    at, entry, first = np.uint64(_MARGIN + x), np.int64(nearest[np.uint64(x)]), vector * LANES
    place, free = half * _MOST_STATES + first, lines[_FREE, at]
    cost, fresh = load(prices, first, LANES), lane_numbers(LANES) >= 0
    if kind != LITERALS:
        cost += NEVER if x & (per_byte - 1) else 0.0  # stretches start on whole bytes
        stay = load(costs, place, LANES) + _STEP_BITS - inherited[half * 8 + 4]
        fresh, cost = cost < stay, minimum(cost, stay)
    if kind != COPIES:
        index = where(fresh, load(choices, entry * LANES, LANES), load(held_index, half * 32 + first, LANES))
        store(held_index, half * 32 + first, index)
    error = full(LANES, -0.0, np.float32)
    for channel in range(channels):
        if kind == COPIES:
            colour = load(shown, sources[np.uint64(vector)] + channel * lines.shape[1] + x, LANES)
        else:
            colour = load(choice_colours, (entry * channels + channel) * LANES, LANES)
            if kind == RUNS:
                colour = where(fresh, colour, load(held, half * 64 + channel * LANES, LANES))
                store(held, half * 64 + channel * LANES, colour)
        mine = (place * 4) + channel * LANES
        carried = where(fresh, inherited[half * 8 + channel], load(carries, mine, LANES))
        felt = (lines[_TARGET + channel, at] - colour) + carried
        error += felt * felt
        store(carries, mine, felt * free)
        # A flat pixel may take only its nearest entry, and an opaque one only an opaque entry.
        if free == 0:
            cost = where(colour == entries.table[channel, entry], cost, NEVER)
        elif channel == 3 and row[x] >= OPAQUE and entries.opaque < entries.size:
            cost = where(colour == 0, cost, NEVER)
    cost += error * lines[_WEIGHT, at]
    store(costs, place, cost)
    store(began, place, where(fresh, x, load(began, place, LANES)))
    # Positive floats sort as integers, so the state rides in the low bits through one minimum.
    return reinterpret(cost, np.int32) & -_MOST_STATES | lane_numbers(LANES) + first


@inline
def _search_row(search: Any, shifts: Any, y: int, channels: int, ends: Any, starts: Any) -> None:
    """For each pixel, note the last stretch of the best path that ends there: its state and its start."""
    width, shown = len(search[0]), search[-2]
    costs, began = scratch(_BOTH_HALVES, np.float32), scratch(_BOTH_HALVES, np.int32)
    carries, sources = scratch(_CARRIES, np.float32), scratch(64, np.int64)
    held, held_index, inherited = scratch(128, np.float32), scratch(64, np.int32), scratch(16, np.float32)
    paths = (costs, began, carries, held, held_index, inherited, sources)
    store(inherited, 0, full(16, 0, np.float32))
    for vector in range(len(shifts)):
        sources[vector] = (y - shifts[vector, 0]) % len(shown) * shown[0].size + shifts[vector, 1] + _MARGIN
        for half in range(2):
            store(costs, half * _MOST_STATES + vector * LANES, full(LANES, np.inf, np.float32))
    # Each pixel waits on the one before, so two halves of the row take turns. Their meeting point wanders.
    middle = min(width, width // 16 * 8 + 8 + (y * 5 & 3) * 8)
    for turn in range(2 * middle):
        half = turn & 1
        x = (turn >> 1) + half * middle
        if x >= width:
            continue
        leader = _step(np.int64(LITERALS), np.int64(LITERALS), channels, x, half, search, paths)
        leader = minimum(_step(np.int64(RUNS), np.int64(RUNS), channels, x, half, search, paths), leader)
        for vector in range(COPIES, len(shifts)):
            leader = minimum(_step(np.int64(COPIES), vector, channels, x, half, search, paths), leader)
        state = np.int64(lowest(leader) & (_MOST_STATES - 1))
        place = half * _MOST_STATES + state
        inherited[half * 8 + 4] = costs[np.uint64(place)]
        for channel in range(channels):
            inherited[half * 8 + channel] = carries[np.uint64((place & -LANES) * 4 + channel * LANES + (state & 15))]
        literal = -1 - held_index[np.uint64(half * 32 + (state & 31))]
        ends[np.uint64(x)] = state if state >= COPIES * LANES else literal
        starts[np.uint64(x)] = began[np.uint64(place)]


@inline
def _diffuse_row(chosen: Any, table: Any, feedback: Any, shown: Any, lines: Any) -> None:
    """Record the colours chosen, and spread what they owe along the row and over the next one."""
    width, stride, limit, rightward = len(chosen), lines.shape[1], feedback[2, 0], feedback[2, 1]
    for channel in range(len(table)):
        colours, echo = table[channel], feedback[1, channel] * rightward
        for x in range(np.uint64(width)):
            shown[channel, np.uint64(_MARGIN) + x] = colours[chosen[x]]
        for x in range(_MARGIN, _MARGIN + width, LANES):
            owed = load(lines, (_OWED + channel) * stride + x, LANES) - load(shown, channel * stride + x, LANES)
            store(lines, _MISS * stride + x, where(load(lines, _FREE * stride + x, LANES) > 0, owed, 0))
        for x in range(_MARGIN, _MARGIN + width, LANES):
            # The carry along the row dies away within a few pixels, so a short filter stands in for it.
            owed = full(LANES, 0, np.float32)
            for back in range(6, -1, -1):
                owed = owed * echo + load(lines, _MISS * stride + x - back, LANES)
            owed = minimum(maximum(owed, -limit), limit)
            store(lines, _BELOW * stride + x, where(load(lines, _FREE * stride + x, LANES) > 0, owed, 0))
        for x in range(_MARGIN, _MARGIN + width, LANES):
            at = _BELOW * stride + x
            spread = load(lines, at - 1, LANES) * 2 + load(lines, at, LANES) * 5 + load(lines, at + 1, LANES) * 2
            store(lines, (_ABOVE + channel) * stride + x, spread * ((1 - rightward) / 9))


@kernel
def dither_strip(
    pixels: Any, space: Any, entries: Any, choices: Any, choice_colours: Any, flat: Any, shifts: Any, prices: Any,
    feedback: Any, per_byte: int, shown: Any, lines: Any, trail: Any, indices: Any,
) -> None:  # fmt: skip
    """`indices` comes in holding the nearest entries, and goes out dithered."""
    ends, starts = trail[0], trail[1]
    for y in range(len(pixels)):
        row, chosen = pixels[y], indices[y]
        _prepare_row(row, space, flat, feedback, y == 0, lines, trail[2].view(np.uint32))
        search = (row, chosen, entries, choices, choice_colours, prices, per_byte, shown, lines)
        if len(entries.table) == 3:  # a constant, so that the loops over channels unroll
            _search_row(search, shifts, y, np.int64(3), ends, starts)
        else:
            _search_row(search, shifts, y, np.int64(4), ends, starts)
        stop = len(row)
        while stop > 0:
            state, start = ends[stop - 1], np.int64(starts[stop - 1])
            for x in range(start, stop):
                if state < 0:
                    chosen[x] = -1 - state
                else:
                    vector, lane = state >> 4, state & (LANES - 1)
                    chosen[x] = indices[y - shifts[vector, 0], x + shifts[vector, 1] + lane]
            stop = start
        _diffuse_row(chosen, entries.table, feedback, shown[y % len(shown)], lines)
