"""The error diffusion around the search: what each pixel of a row aims at, and what the row passes down."""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import Space, store_coordinates
from kmeans_studio.native.compiling import inline
from kmeans_studio.native.scalars import uint64
from kmeans_studio.native.simd import Vector, convert, full, load, maximum, minimum, store, where

MARGIN = LANES  # spare columns on each side of a line, so that a vector may reach past the picture's edge
_ECHOES = 5  # pixels after which the error that is carried along a row has died away


class Diffusion(NamedTuple):
    """How error spreads and what it costs. A pair of values is for a busy pixel and for a smooth one."""

    gain_busy: np.ndarray  # (4,) for each channel, how far the error from above moves a pixel's aim
    gain_smooth: np.ndarray
    keep_busy: np.ndarray  # (4,) how much of that error is passed on; the rest is forgotten
    keep_smooth: np.ndarray
    carry_busy: float  # the share of its error that a path of the search takes to the next pixel
    carry_smooth: float
    weight_busy: float  # bits that a squared error of 1 is worth
    weight_smooth: float
    weight_protected: float
    speck_share: float  # in a smooth area, the weight of a speck beside that of error
    smooth_contrast: float  # the squared contrast at which a pixel is half smooth and half busy
    rightward: float  # the shares of a pixel's error that go to each neighbour
    down_left: float
    down: float
    limit: float  # on the error that a pixel passes down


class Lines(NamedTuple):
    """One row's working values. Each line has `MARGIN` spare columns on both sides."""

    pixels: np.ndarray  # packed
    source: np.ndarray  # (4, columns) the pixels' coordinates
    from_above: np.ndarray  # (4, columns) error passed down by the row above
    aim: np.ndarray  # (4, columns) the source, moved by that error
    shown: np.ndarray  # (4, columns) the coordinates of the entries chosen
    weight: np.ndarray  # bits for each unit of squared error; 0 pins a pixel to its nearest entry
    speck_weight: np.ndarray  # the same for standing out from the source, which no neighbour makes up for
    carry: np.ndarray  # the share of its error that a path takes to the next pixel
    smoothness: np.ndarray  # from 0 to 1
    light_above: np.ndarray  # the lightness of the row above
    contrast: np.ndarray  # squared steps of lightness, as a running mean down the picture
    missed: np.ndarray  # one channel's error before it is carried along the row
    passed: np.ndarray  # and after


def make_lines(width: int) -> Lines:
    columns = -(-width // LANES) * LANES + 2 * MARGIN
    by_channel = np.zeros((4, 4, columns), np.float32)
    single = np.zeros((8, columns), np.float32)
    return Lines(np.zeros(columns, np.uint32), *by_channel, *single)


@inline
def _between(busy: float, smooth: float, smoothness: Vector) -> Vector:
    return smoothness * (smooth - busy) + busy


@inline
def read_row(row: np.ndarray, space: Space, is_first: bool, lines: Lines) -> None:
    """Convert a row of packed pixels, and bring the running contrast down to it."""
    width = len(row)
    for x in range(uint64(width)):
        lines.pixels[uint64(MARGIN) + x] = row[x]
    lines.pixels[:MARGIN] = row[0]
    lines.pixels[MARGIN + width :] = row[width - 1]
    columns = len(lines.pixels)
    for x in range(0, columns, LANES):
        store_coordinates(load(lines.pixels, x, LANES), space, lines.source, x, columns)
    for x in range(MARGIN, MARGIN + width, LANES):
        light = load(lines.source, x, LANES)
        left = light - load(lines.source, x - 1, LANES)
        right = light - load(lines.source, x + 1, LANES)
        up = left if is_first else light - load(lines.light_above, x, LANES)
        # The small constant keeps a flat area's contrast from fading into slow denormal numbers.
        steps = (left * left + right * right) * 0.5 + up * up + 1e-12
        earlier = steps if is_first else load(lines.contrast, x, LANES)
        store(lines.contrast, x, (steps + earlier) * 0.5)
        store(lines.light_above, x, light)


@inline
def _is_pinned(pixels: np.ndarray, x: int, flat: np.ndarray) -> Vector:
    """Clear pixels, and runs of the `flat` colours, take no grain."""
    here = load(pixels, x, LANES)
    in_run = (here == load(pixels, x - 1, LANES)) | (here == load(pixels, x + 1, LANES))
    pinned = here >> 24 == 0
    for colour in flat:
        pinned = pinned | (in_run & (here == colour))
    return pinned


@inline
def aim_row(width: int, channels: int, flat: np.ndarray, protection: np.ndarray, rule: Diffusion, lines: Lines) -> None:
    """Fill in each pixel's aim, weight and carry. `protection` is a line of bytes, from 0 to 255."""
    columns = len(lines.pixels)
    for x in range(MARGIN, MARGIN + width, LANES):
        here = load(lines.contrast, x, LANES)
        around = (load(lines.contrast, x - 1, LANES) + here + load(lines.contrast, x + 1, LANES)) * (1 / 3)
        smoothness = rule.smooth_contrast / (around + rule.smooth_contrast)
        store(lines.smoothness, x, smoothness)

        weight = _between(rule.weight_busy, rule.weight_smooth, smoothness)
        protected = convert(load(protection, x, LANES), np.float32) * (rule.weight_protected / 255)

        pinned = _is_pinned(lines.pixels, x, flat)
        weight = where(pinned, 0, maximum(weight, protected))
        store(lines.weight, x, weight)
        store(lines.speck_weight, x, weight * smoothness * rule.speck_share)
        store(lines.carry, x, where(pinned, 0, _between(rule.carry_busy, rule.carry_smooth, smoothness)))
        for channel in range(channels):
            place = channel * columns + x
            gain = _between(rule.gain_busy[channel], rule.gain_smooth[channel], smoothness)
            store(lines.aim, place, load(lines.source, place, LANES) + load(lines.from_above, place, LANES) * gain)


@inline
def pass_error_down(width: int, channel: int, rule: Diffusion, lines: Lines) -> None:
    """Turn what the row missed in one channel into `from_above` for the next."""
    start = channel * len(lines.pixels)
    for x in range(MARGIN, MARGIN + width, LANES):
        error = load(lines.source, start + x, LANES) - load(lines.shown, start + x, LANES)
        keep = _between(rule.keep_busy[channel], rule.keep_smooth[channel], load(lines.smoothness, x, LANES))
        missed = error + load(lines.from_above, start + x, LANES) * keep
        store(lines.missed, x, where(load(lines.weight, x, LANES) > 0, missed, 0))

    for x in range(MARGIN, MARGIN + width, LANES):
        # Carrying error along the row pixel by pixel could not be vectorised, so a short filter stands in.
        keep = _between(rule.keep_busy[channel], rule.keep_smooth[channel], load(lines.smoothness, x, LANES))
        echo = keep * rule.rightward
        passed = load(lines.missed, x - _ECHOES, LANES) * (echo + 1)
        for back in range(_ECHOES - 1, -1, -1):
            passed = passed * echo + load(lines.missed, x - back, LANES)
        # A colour that the palette cannot reach would otherwise pile up error and smear it far away.
        passed = minimum(maximum(passed, -rule.limit), rule.limit)
        store(lines.passed, x, where(load(lines.weight, x, LANES) > 0, passed, 0))
    store(lines.passed, MARGIN + width, full(LANES, 0, np.float32))

    for x in range(MARGIN, MARGIN + width, LANES):
        arriving = load(lines.passed, x, LANES) * rule.down
        arriving += load(lines.passed, x + 1, LANES) * rule.down_left
        store(lines.from_above, start + x, arriving)
