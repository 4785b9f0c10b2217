"""The automatic dither: error diffusion that weighs each choice against the bytes it will cost.

PNG, GIF and WebP all shrink by pointing back at earlier pixels. Along a row, a pixel can be a new index,
continue a run, or copy a stretch of a row above. Each of these is a state with a price in bits, and a
Viterbi search finds the path with the least bits plus visible error. Every state carries its own diffused
error, so a run or a copy pays for the drift that it causes, and the grain does not turn into streaks.

Error is cheap where texture hides it. Flat areas take their nearest entry and pass no error on.
"""

from typing import Any, NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import OPAQUE, SEEN, store_coordinates
from kmeans_studio.imaging.effort import Effort
from kmeans_studio.imaging.remap import Entries, make_entries, remap_rows
from kmeans_studio.jobs import Job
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
from kmeans_studio.native.threads import chunks, spread_job

_STRIP_ROWS = 128
_LEAD_IN = 6  # rows dithered and thrown away above a strip, so that its error is already flowing: no seam
_MARGIN = 48  # columns beside each row buffer, for copies and error that reach past the edge
_WINDOW = 32_768  # how far back deflate can point
_NEVER = 1e12
_LITERALS, _RUNS, _COPIES = 0, 1, 2  # vectors of 16 states; copies take as many as the effort allows
_STATE_BITS = 10
_MOST_STATES = 1 << _STATE_BITS
_STATE_VALUES = 4 * _MOST_STATES


class Tuning(NamedTuple):
    """Fitted to SSIMULACRA 2 and Butteraugli, and held back where the eye disagreed with them."""

    texture: float = 0.04  # the contrast at which error starts to hide
    light_gain: float = 0.5  # how much diffused error moves the target
    light_keep: float = 0.7  # how much of it lives on; the rest is forgotten, or it would smear far
    colour_gain: float = 0.6
    colour_keep: float = 0.8
    limit: float = 4.0  # on diffused error, in typical errors; more shows as stray dots
    rightward: float = 0.48  # the share that goes along the row
    run_bits: float = 7.0
    copy_bits: float = 5.0  # besides the logarithm of the distance
    literal_bits: float = 0.0
    step_bits: float = 0.2


TUNING = Tuning()


def dither_for_size(
    pixels: np.ndarray, colours: np.ndarray, flat: np.ndarray, typical_error: float, strength: float,
    effort: Effort,
) -> Job[np.ndarray]:  # fmt: skip
    """`typical_error` is the root mean square distance from a pixel to its nearest entry, in `SEEN`."""
    height, width = pixels.shape
    entries, indices = make_entries(colours, SEEN), np.empty(pixels.shape, np.uint8)
    per_byte = 8 if len(colours) <= 2 else 4 if len(colours) <= 4 else 2 if len(colours) <= 16 else 1
    shifts, prices = _states(len(colours), width, per_byte, effort.reach, TUNING)
    feedback = _feedback(typical_error, strength, effort.bit_price, TUNING)
    choices, padded = _choices(entries), -(-width // LANES) * LANES + 2 * _MARGIN
    shared = (
        SEEN,
        entries,
        choices,
        _choice_colours(entries, choices),
        np.array(flat),
        shifts,
        prices,
        feedback,
    )

    def work(start: int, stop: int) -> None:
        first = max(0, start - _LEAD_IN)
        strip = np.empty((stop - first, width), np.uint8)
        remap_rows(pixels[first:stop], SEEN, entries, strip)
        rows = int(shifts[:, 0].max()) + 1
        shown = np.full((rows, 4, padded), 1e6, np.float32)  # no colour is near, so nothing copies the margin
        buffers = (shown, np.zeros((16, padded), np.float32), np.zeros((3, padded), np.int32))
        _dither_strip(pixels[first:stop], *shared, per_byte, *buffers, strip)
        indices[start:stop] = strip[start - first :]

    yield from spread_job("Dithering", work, chunks(height, width * 30, most=max(1, height // _STRIP_ROWS)))
    return indices


def _feedback(typical_error: float, strength: float, bit_price: float, tuning: Tuning) -> np.ndarray:
    """Rows: each channel's gain; what it keeps; and the limit, rightward share, error weight and texture."""
    # With a very coarse palette the dither is the picture, so it runs at nearly full strength.
    coarse = float(np.clip((typical_error - 0.05) / 0.08, 0, 1))
    gain = np.array([tuning.light_gain, tuning.colour_gain, tuning.colour_gain, tuning.light_gain])
    keep = np.array([tuning.light_keep, tuning.colour_keep, tuning.colour_keep, tuning.light_keep])
    weight = 1 / (bit_price * (1 - 0.9 * coarse) * strength * max(typical_error, 1e-4) ** 2)
    rest = [tuning.limit * typical_error, tuning.rightward, min(weight, 1e9), tuning.texture**-2]
    return np.array(
        [(gain + (1 - gain) * coarse) * strength, keep + (0.98 - keep) * coarse, rest], np.float32
    )


def _states(
    count: int, width: int, per_byte: int, reach: tuple[int, int], tuning: Tuning
) -> tuple[np.ndarray, np.ndarray]:
    """For each vector of states: (rows up, columns across) of its first lane; and each state's price in
    bits to enter, then the price to stay for one more pixel."""
    stride = -(-width // per_byte) + 1
    rows, across = range(1, min(reach[0], _WINDOW // stride) + 1), range(-8 * reach[1], 8 * reach[1], LANES)
    shifts = np.array([(0, 0)] * _COPIES + [(up, side) for up in rows for side in across])
    sideways = shifts[:, 1:] + np.arange(LANES)
    distance = shifts[:, :1] * stride - sideways / per_byte
    usable = (sideways % per_byte == 0) & (distance >= 1) & (distance <= _WINDOW)
    prices = np.where(usable, tuning.copy_bits + np.log2(np.maximum(distance, 1)), _NEVER)
    prices[_LITERALS] = max(0.6, np.log2(count) - (per_byte > 1) + tuning.literal_bits)
    prices[_RUNS] = prices[_LITERALS] + tuning.run_bits
    return shifts, np.append(prices, tuning.step_bits).astype(np.float32)


def _choices(entries: Entries) -> np.ndarray:
    """For each entry, the 16 that may stand in for it. Lane n holds the nearest whose number is n modulo
    16, so that an entry keeps its lane, and its run, from one pixel to the next."""
    points = np.nan_to_num(entries.table, posinf=100)
    gaps = sum((axis[: entries.size, None] - axis) ** 2 for axis in points)
    nearest = np.reshape(gaps, (entries.size, -1, LANES)).argmin(1) * LANES + np.arange(LANES)
    return np.where(nearest < entries.size, nearest, np.arange(entries.size)[:, None]).astype(np.int32)


def _choice_colours(entries: Entries, choices: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(entries.table[:, choices].transpose(1, 0, 2))


# Rows of the line buffer.
_SOURCE, _ABOVE, _BELOW, _WEIGHT, _FREE, _LIGHT, _CONTRAST = 0, 4, 8, 12, 13, 14, 15


@inline
def _prepare_row(
    row: Any, space: Any, flat: Any, feedback: Any, first: bool, lines: Any, packed: Any
) -> None:
    """Fill in the row's coordinates, the weight of error at each pixel, and whether it may be dithered."""
    width, stride = len(row), lines.shape[1]
    for x in range(width):
        packed[np.uint64(_MARGIN + x)] = row[np.uint64(x)]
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
        store(lines, _CONTRAST * stride + x, contrast)
        pixel, free = load(packed, x, LANES), full(LANES, 1, np.float32)
        for colour in flat:
            free = where(pixel == colour, 0, free)
        lone = where(
            pixel == load(packed, x - 1, LANES),
            0,
            where(pixel == load(packed, x + 1, LANES), 0, free * 0 + 1),
        )
        free = where(pixel >> 24 == 0, 0, maximum(free, lone))
        store(lines, _FREE * stride + x, free)
        store(lines, _WEIGHT * stride + x, feedback[2, 2] / sqrt(1 + contrast * feedback[2, 3]))


@inline
def _search_row(
    row: Any, nearest: Any, y: int, entries: Any, choices: Any, choice_colours: Any, shifts: Any, prices: Any,
    feedback: Any, per_byte: int, shown: Any, lines: Any, ends: Any, starts: Any,
) -> None:  # fmt: skip
    """For each pixel, note the last stretch of the best path that ends there: its state and its start."""
    channels, vectors, stride = len(entries.table), len(shifts), lines.shape[1]
    costs, began = scratch(_MOST_STATES, np.float32), scratch(_MOST_STATES, np.int32)
    carries, sources = scratch(_STATE_VALUES, np.float32), scratch(64, np.int64)
    held, held_index = scratch(64, np.float32), scratch(LANES, np.int32)
    inherited = scratch(4, np.float32)
    for vector in range(vectors):
        store(costs, vector * LANES, full(LANES, np.inf, np.float32))
        sources[vector] = (y - shifts[vector, 0]) % len(shown) * 4 * stride + shifts[vector, 1]
    store(inherited, 0, full(4, 0, np.float32))
    best, limit, rightward = np.float32(0), feedback[2, 0], feedback[2, 1]
    for x in range(len(row)):
        at, entry = np.uint64(_MARGIN + x), np.int64(nearest[x])
        free, weight = lines[_FREE, at], lines[_WEIGHT, at]
        closed = np.float32(_NEVER if x & (per_byte - 1) else 0)  # runs and copies start on whole bytes
        strict = np.float32(1e7 if row[x] >= OPAQUE and entries.opaque < entries.size else 0)
        leader = full(LANES, 0x7FFFFFFF, np.int32)
        for vector in range(vectors):
            first = vector * LANES
            enter, stay = (
                load(prices, first, LANES),
                load(costs, first, LANES) + (prices[len(prices) - 1] - best),
            )
            if vector == _LITERALS:
                stay = full(LANES, np.inf, np.float32)
            else:
                enter += closed
            fresh, error, stray = enter < stay, full(LANES, 0, np.float32), full(LANES, 0, np.float32)
            if vector == _RUNS:
                store(
                    held_index,
                    0,
                    where(fresh, load(choices, entry * LANES, LANES), load(held_index, 0, LANES)),
                )
            for channel in range(channels):
                if vector >= _COPIES:
                    colour = load(shown, sources[vector] + channel * stride + _MARGIN + x, LANES)
                else:
                    colour = load(choice_colours, (entry * channels + channel) * LANES, LANES)
                    if vector == _RUNS:
                        colour = where(fresh, colour, load(held, channel * LANES, LANES))
                        store(held, channel * LANES, colour)
                place = first * 4 + channel * LANES
                owed = (
                    where(fresh, inherited[channel], load(carries, place, LANES))
                    + lines[_ABOVE + channel, at]
                )
                miss = lines[_SOURCE + channel, at] - colour
                felt = miss + owed * feedback[0, channel]
                error += felt * felt
                passed = minimum(maximum(miss + owed * feedback[1, channel], -limit), limit)
                store(carries, place, passed * (rightward * free))
                if free == 0:
                    miss = colour - entries.table[channel, entry]
                    stray += miss * miss
                elif channel == 3:
                    stray = miss * miss * strict
            cost = minimum(enter, stay) + error * (weight * free) + where(stray > 0, _NEVER, stray)
            store(costs, first, cost)
            store(began, first, where(fresh, x, load(began, first, LANES)))
            # Positive floats sort as integers, so the state rides in the low bits through one minimum.
            leader = minimum(
                reinterpret(cost, np.int32) & -_MOST_STATES | lane_numbers(LANES) + first, leader
            )
        state = np.int64(lowest(leader) & (_MOST_STATES - 1))
        best, lane = costs[state], state & (LANES - 1)
        for channel in range(channels):
            inherited[channel] = carries[(state - lane) * 4 + channel * LANES + lane]
        literal = choices[entry, lane] if state < LANES else held_index[lane]
        ends[x], starts[x] = state if state >= _COPIES * LANES else -1 - literal, began[state]


@inline
def _diffuse_row(chosen: Any, table: Any, feedback: Any, shown: Any, lines: Any) -> None:
    """Record the colours chosen, and spread what they owe over the next row as Floyd and Steinberg do."""
    width, stride, rightward = len(chosen), lines.shape[1], feedback[2, 1]
    for channel in range(len(table)):
        for x in range(np.uint64(width)):
            shown[channel, np.uint64(_MARGIN) + x] = table[channel, chosen[x]]
    a = b = c = d = np.float32(0)
    for x in range(np.uint64(_MARGIN), np.uint64(_MARGIN + width)):
        a, b, c = (
            _owed(0, x, a, feedback, shown, lines),
            _owed(1, x, b, feedback, shown, lines),
            _owed(2, x, c, feedback, shown, lines),
        )
        if len(table) == 4:
            d = _owed(3, x, d, feedback, shown, lines)
    for channel in range(len(table)):
        for x in range(_MARGIN, _MARGIN + width, LANES):
            at = (_BELOW + channel) * stride + x
            spread = (
                load(lines, at - 1, LANES) * 2 + load(lines, at, LANES) * 5 + load(lines, at + 1, LANES) * 2
            )
            store(lines, (_ABOVE + channel) * stride + x, spread * ((1 - rightward) / 9))


@inline
def _owed(channel: int, x: int, carry: float, feedback: Any, shown: Any, lines: Any) -> float:
    owed = (
        lines[_SOURCE + channel, x]
        - shown[channel, x]
        + (lines[_ABOVE + channel, x] + carry) * feedback[1, channel]
    )
    owed = owed if owed < feedback[2, 0] else feedback[2, 0]
    owed = (owed if owed > -feedback[2, 0] else -feedback[2, 0]) * lines[_FREE, x]
    lines[_BELOW + channel, x] = owed
    return owed * feedback[2, 1]


@kernel
def _dither_strip(
    pixels: Any, space: Any, entries: Any, choices: Any, choice_colours: Any, flat: Any, shifts: Any, prices: Any,
    feedback: Any, per_byte: int, shown: Any, lines: Any, trail: Any, indices: Any,
) -> None:  # fmt: skip
    """`indices` comes in holding the nearest entries, and goes out dithered."""
    ends, starts = trail[0], trail[1]
    for y in range(len(pixels)):
        row, chosen = pixels[y], indices[y]
        _prepare_row(row, space, flat, feedback, y == 0, lines, trail[2].view(np.uint32))
        _search_row(
            row, chosen, y, entries, choices, choice_colours, shifts, prices, feedback, per_byte, shown, lines, ends, starts
        )  # fmt: skip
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
