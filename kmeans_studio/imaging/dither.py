"""The classic dithers: Floyd-Steinberg, Atkinson and Bayer.

They work on sRGB values, or on a linear mix of them, so an area keeps its mean value. Error diffusion
runs down the image in one thread, which is what keeps it exact and free of seams.
"""

from typing import Any

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, Space, coordinates, unpack
from kmeans_studio.imaging.remap import make_entries, remap_rows
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.simd import (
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
from kmeans_studio.native.threads import chunks, spread_job

# (rows down, columns ahead, share of the error)
_KERNELS = {
    "floyd-steinberg": [(0, 1, 7 / 16), (1, -1, 3 / 16), (1, 0, 5 / 16), (1, 1, 1 / 16)],
    "atkinson": [(down, ahead, 1 / 8) for down, ahead in [(0, 1), (0, 2), (1, -1), (1, 0), (1, 1), (2, 0)]],
}
_BAND_PIXELS = 2**18


def diffuse(pixels: np.ndarray, colours: np.ndarray, space: Space, name: str, strength: float) -> Job[np.ndarray]:
    height, width = pixels.shape
    entries, indices = make_entries(colours, space), np.empty(pixels.shape, np.uint8)
    taps = np.array(_KERNELS[name])
    offsets, shares = taps[:, :2].astype(np.int64), (taps[:, 2] * strength).astype(np.float32)
    points = np.ascontiguousarray(coordinates(colours, space).T)
    errors, band = np.zeros((3, width + 4, 4), np.float32), max(1, _BAND_PIXELS // width)
    for top in range(0, height, band):
        yield Progress("Dithering", top / height)
        rows = pixels[top : top + band]
        source = np.ascontiguousarray(coordinates(rows, space))
        _diffuse(rows, source, top, entries, points, offsets, shares, space.numbers[4, 0], errors, indices)
    return indices


@kernel
def _diffuse(
    pixels: Any, source: Any, top: int, entries: Any, points: Any, offsets: Any, shares: Any, limit: float,
    errors: Any, indices: Any,
) -> None:  # fmt: skip
    """Rows alternate in direction, which breaks up the diagonal worms of a one-way scan."""
    table, width = entries.table, pixels.shape[1]
    target, places = scratch(4, np.float32), scratch(8, np.int64)
    for row in range(len(pixels)):
        y = top + row
        direction, owed = 1 - 2 * (y & 1), errors[y % 3]
        for tap in range(len(shares)):
            places[tap] = ((y + offsets[tap, 0]) % 3 * (width + 4) + 2 + offsets[tap, 1] * direction) * 4
        for step in range(width):
            x = step if direction > 0 else width - 1 - step
            pixel = pixels[row, x]
            if pixel < VISIBLE and entries.clear >= 0:
                indices[y, x] = entries.clear
                continue
            for axis in range(4):
                target[axis] = source[axis, row * width + x] + owed[x + 2, axis]
            count = entries.opaque if pixel >= OPAQUE else entries.size
            best = full(LANES, 0x7FFFFFFF, np.int32)
            for first in range(0, count, LANES):
                distance, numbers = full(LANES, 0, np.float32), lane_numbers(LANES) + first
                for axis in range(len(table)):
                    difference = load(table, axis * table.shape[1] + first, LANES) - target[axis]
                    distance += difference * difference
                best = where(numbers < count, minimum(reinterpret(distance, np.int32) & -256 | numbers, best), best)
            entry = lowest(best) & 255
            indices[y, x] = entry
            # A colour that the palette cannot reach would otherwise pile up error and smear it far away.
            error = minimum(maximum(load(target, 0, 4) - load(points, entry * 4, 4), -limit), limit)
            for tap in range(len(shares)):
                store(errors, places[tap] + x * 4, load(errors, places[tap] + x * 4, 4) + error * shares[tap])
        for x in range(width + 4):
            store(owed, x * 4, full(4, 0, np.float32))


def bayer(pixels: np.ndarray, colours: np.ndarray, space: Space, strength: float) -> Job[np.ndarray]:
    """Add an 8 by 8 threshold pattern, as deep as the gaps between entries, and take the nearest."""
    pattern = np.zeros((1, 1))
    for _ in range(3):
        pattern = np.block([[4 * pattern, 4 * pattern + 2], [4 * pattern + 3, 4 * pattern + 1]])
    levels = unpack(colours[colours >= VISIBLE])[:, :3].astype(int)
    gaps = np.abs(levels[:, None] - levels).max(2, initial=0) + 255 * np.eye(len(levels))
    depth = np.median(gaps.min(1)) * strength if len(levels) else 0
    nudges = (((pattern + 0.5) / 64 - 0.5) * depth).round().astype(np.int64)
    entries, indices = make_entries(colours, space), np.empty(pixels.shape, np.uint8)

    def work(start: int, stop: int) -> None:
        nudged = np.empty((stop - start, pixels.shape[1]), np.uint32)
        _nudge(pixels[start:stop], start, nudges, nudged)
        nudged.flags.writeable = False
        remap_rows(nudged, space, entries, indices[start:stop])

    yield from spread_job("Dithering", work, chunks(len(pixels), 3 * pixels.shape[1], 4 + pixels.size // 2**19))
    return indices


@kernel
def _nudge(pixels: Any, top: int, nudges: Any, out: Any) -> None:
    for y in range(len(pixels)):
        for x in range(pixels.shape[1]):
            pixel, nudge = np.int64(pixels[y, x]), nudges[(top + y) & 7, x & 7]
            result = pixel & OPAQUE
            for shift in range(0, 24, 8):
                result |= min(max((pixel >> shift & 255) + nudge, 0), 255) << shift
            out[y, x] = result
