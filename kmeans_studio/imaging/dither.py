"""The classic dithers: Floyd and Steinberg's (1976), Atkinson's and Bayer's (1973).

They work on sRGB values, or on a linear mix of them, so an area keeps its mean value. Error diffusion
runs down the image in one thread, which is what keeps it exact and free of seams.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, Space, coordinates, unpack
from kmeans_studio.imaging.remap import Entries, make_entries, remap_rows
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import int64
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
_TAPS = {
    "floyd-steinberg": [(0, 1, 7 / 16), (1, -1, 3 / 16), (1, 0, 5 / 16), (1, 1, 1 / 16)],
    "atkinson": [(down, ahead, 1 / 8) for down, ahead in [(0, 1), (0, 2), (1, -1), (1, 0), (1, 1), (2, 0)]],
}
_MOST_TAPS = 6
_RING = 3  # rows that error can reach, the present one included
_MARGIN = 2  # columns that it can reach past the edge
_BAND_PIXELS = 2**18
_FARTHEST = 0x7FFFFFFF


class _Spreading(NamedTuple):
    """Where a pixel's error goes."""

    down: np.ndarray  # (taps,)
    ahead: np.ndarray
    shares: np.ndarray
    limit: float  # on the error in each coordinate


def diffuse(pixels: np.ndarray, colours: np.ndarray, space: Space, name: str, strength: float) -> Job[np.ndarray]:
    """The indices for (height, width) packed pixels, by the error diffusion of that `name`."""
    height, width = pixels.shape
    down, ahead, shares = map(np.array, zip(*_TAPS[name], strict=True))
    spreading = _Spreading(down, ahead, (shares * strength).astype(np.float32), space.fade)
    entries = make_entries(colours, space)
    points = np.ascontiguousarray(coordinates(colours, space).T)
    owed = np.zeros((_RING, width + 2 * _MARGIN, 4), np.float32)
    indices = np.empty(pixels.shape, np.uint8)
    band_rows = max(1, _BAND_PIXELS // width)
    for top in range(0, height, band_rows):
        yield Progress("Dithering", top / height)
        band = pixels[top : top + band_rows]
        source = np.ascontiguousarray(coordinates(band, space))
        _diffuse(band, source, top, entries, points, spreading, owed, indices)
    return indices


@inline
def _nearest_entry(target: np.ndarray, table: np.ndarray, count: int) -> int:
    best = full(LANES, _FARTHEST, np.int32)
    for first in range(0, count, LANES):
        distance = full(LANES, 0, np.float32)
        for axis in range(len(table)):
            difference = load(table, axis * table.shape[1] + first, LANES) - target[axis]
            distance += difference * difference
        # Positive floats sort as integers do, so the entry can ride in the low byte through one minimum.
        numbers = lane_numbers(LANES) + first
        ranks = reinterpret(distance, np.int32) & -256 | numbers
        best = where(numbers < count, minimum(ranks, best), best)
    return lowest(best) & 255


@kernel
def _diffuse(
    band: np.ndarray,
    source: np.ndarray,
    top: int,
    entries: Entries,
    points: np.ndarray,
    spreading: _Spreading,
    owed: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Dither a (rows, width) band of packed pixels into the picture's `indices`, from row `top`.

    `source` is the band's (4, pixels) coordinates and `points` the entries' (entries, 4). `owed` is a ring of
    rows, (_RING, columns, 4), of the error that waits for each pixel.
    """
    width = band.shape[1]
    columns = owed.shape[1]
    target = scratch(4, np.float32)
    places = scratch(_MOST_TAPS, np.int64)
    for row in range(len(band)):
        y = top + row
        # Rows alternate in direction, which breaks up the diagonal worms of a one-way scan.
        direction = -1 if y & 1 else 1
        for tap in range(len(spreading.shares)):
            ring_row = (y + spreading.down[tap]) % _RING
            places[tap] = (ring_row * columns + _MARGIN + spreading.ahead[tap] * direction) * 4
        owed_here = owed[y % _RING]
        for step in range(width):
            x = step if direction > 0 else width - 1 - step
            pixel = band[row, x]
            if pixel < VISIBLE and entries.clear >= 0:
                indices[y, x] = entries.clear
                continue
            for axis in range(4):
                target[axis] = source[axis, row * width + x] + owed_here[x + _MARGIN, axis]
            entry = _nearest_entry(target, entries.table, entries.opaque if pixel >= OPAQUE else entries.size)
            indices[y, x] = entry
            # A colour that the palette cannot reach would otherwise pile up error and smear it far away.
            error = load(target, 0, 4) - load(points, entry * 4, 4)
            error = minimum(maximum(error, -spreading.limit), spreading.limit)
            for tap in range(len(spreading.shares)):
                place = places[tap] + x * 4
                store(owed, place, load(owed, place, 4) + error * spreading.shares[tap])
        for column in range(columns):
            store(owed_here, column * 4, full(4, 0, np.float32))


def bayer(pixels: np.ndarray, colours: np.ndarray, space: Space, strength: float) -> Job[np.ndarray]:
    """Add an 8 by 8 threshold pattern, as deep as the gaps between entries, and take the nearest."""
    nudges = (_thresholds() * _usual_gap(colours) * strength).round().astype(np.int64)
    entries = make_entries(colours, space)
    indices = np.empty(pixels.shape, np.uint8)
    height, width = pixels.shape

    def map_rows(start: int, stop: int) -> None:
        nudged = np.empty((stop - start, width), np.uint32)
        _nudge(pixels[start:stop], start, nudges, nudged)
        remap_rows(frozen(nudged), space, entries, indices[start:stop])

    yield from spread_job("Dithering", map_rows, chunks(height, 3 * width, most=4 + pixels.size // 2**19))
    return indices


def _thresholds() -> np.ndarray:
    """Bayer's 8 by 8 pattern, from -0.5 to 0.5."""
    pattern = np.zeros((1, 1))
    for _ in range(3):
        pattern = np.block([[4 * pattern, 4 * pattern + 2], [4 * pattern + 3, 4 * pattern + 1]])
    return (pattern + 0.5) / pattern.size - 0.5


def _usual_gap(colours: np.ndarray) -> float:
    """The median distance from a visible entry to the next, in levels of the channel that differs most."""
    levels = unpack(colours[colours >= VISIBLE])[:, :3].astype(int)
    if not len(levels):
        return 0
    gaps = np.abs(levels[:, None] - levels).max(2)
    np.fill_diagonal(gaps, 255)
    return float(np.median(gaps.min(1)))


@kernel
def _nudge(pixels: np.ndarray, top: int, nudges: np.ndarray, out: np.ndarray) -> None:
    """Add the (8, 8) `nudges` to each colour channel of packed pixels, which start at row `top` of the picture."""
    for y in range(len(pixels)):
        for x in range(pixels.shape[1]):
            pixel = int64(pixels[y, x])
            nudge = nudges[(top + y) & 7, x & 7]
            nudged = pixel & OPAQUE
            for shift in range(0, 24, 8):
                nudged |= min(max((pixel >> shift & 255) + nudge, 0), 255) << shift
            out[y, x] = nudged
