"""Each pixel to exactly its nearest palette entry, a tile of 16 by 4 neighbours at a time.

Neighbours have similar colours, so only the few entries near their bounding box need to be tried.

Alpha has two fixed points, here and in every dither: an opaque pixel takes an opaque entry, and a clear
pixel takes the clear entry, whenever the palette has one.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES, TILE, box_gaps, list_within, screen
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, Space, coordinates, store_coordinates
from kmeans_studio.jobs import Job
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import float32
from kmeans_studio.native.simd import (
    Vector,
    bits,
    convert,
    full,
    highest,
    load,
    lowest,
    minimum,
    scratch,
    store,
    total,
    where,
)
from kmeans_studio.native.threads import chunks, spread_job

TILE_ROWS = TILE // LANES
_TILE_VALUES = 4 * TILE
_MOST_ENTRIES = 256


class Entries(NamedTuple):
    """A palette as the kernels want it. Its colours are distinct, with the opaque ones first."""

    table: np.ndarray  # (3 or 4, padded) coordinates, padded with entries at infinity
    size: int
    opaque: int  # how many entries an opaque pixel may take
    clear: int  # the entry for clear pixels, or -1


def make_entries(colours: np.ndarray, space: Space) -> Entries:
    size = len(colours)
    opaque = int((colours >= OPAQUE).sum())
    clear = np.flatnonzero(colours < VISIBLE)
    dimensions = 3 if opaque == size else 4
    table = np.full((dimensions, -(-size // LANES) * LANES), np.inf, np.float32)
    table[:, :size] = coordinates(colours, space)[:dimensions]
    return Entries(table, size, opaque or size, int(clear[0]) if len(clear) else -1)


def remap(pixels: np.ndarray, colours: np.ndarray, space: Space) -> Job[tuple[np.ndarray, float]]:
    """The indices for (height, width) packed pixels, and the sum of their squared errors."""
    height, width = pixels.shape
    entries = make_entries(colours, space)
    indices = np.empty(pixels.shape, np.uint8)
    bands = chunks(-(-height // TILE_ROWS), 2 * TILE_ROWS * width, most=4 + pixels.size // 2**19)
    spans = [slice(start * TILE_ROWS, stop * TILE_ROWS) for start, stop in bands]
    tasks = [(pixels[rows], space, entries, indices[rows]) for rows in spans]
    errors = yield from spread_job("Mapping pixels", remap_rows, tasks)
    return indices, sum(errors)


@inline
def _search(tile: np.ndarray, wanted: Vector, table: np.ndarray, dimensions: int, count: int) -> tuple[Vector, Vector]:
    """Each lane's nearest among the table's first `count` entries, and its squared error. Only `wanted` lanes count."""
    low = scratch(4, np.float32)
    high = scratch(4, np.float32)
    gaps = scratch(_MOST_ENTRIES, np.float32)
    candidates = scratch(_MOST_ENTRIES, np.int32)
    for axis in range(dimensions):
        values = load(tile, axis * TILE, TILE)
        low[axis] = lowest(values)
        high[axis] = highest(values)

    # First the entries in the tile's box, or else the nearest to it.
    least_gap, _ = box_gaps(low, high, table, dimensions, count, gaps)
    found = list_within(gaps, count, float32(-1), least_gap, candidates)
    index, error, _ = screen(tile, table, dimensions, candidates, found)
    # No entry that is further from the box than the worst error so far can win.
    found = list_within(gaps, count, least_gap, highest(where(wanted, error, 0)), candidates)
    if found:
        rival, rival_error, _ = screen(tile, table, dimensions, candidates, found)
        index = where(rival_error < error, rival, index)
        error = minimum(rival_error, error)
    return index, error


@inline
def _nearest_in_tile(tile: np.ndarray, pixels: Vector, entries: Entries) -> tuple[Vector, Vector]:
    """For 64 packed pixels and their (4, TILE) coordinates: each one's entry and squared error."""
    if len(entries.table) == 3:
        return _search(tile, pixels == pixels, entries.table, 3, entries.size)
    index = full(TILE, entries.clear, np.int32)
    error = full(TILE, 0, np.float32)
    least_searched = VISIBLE if entries.clear >= 0 else 0
    for opaque in (True, False):
        wanted = pixels >= OPAQUE if opaque else (pixels >= least_searched) & (pixels < OPAQUE)
        if bits(wanted):
            winner, best = _search(tile, wanted, entries.table, 4, entries.opaque if opaque else entries.size)
            index = where(wanted, winner, index)
            error = where(wanted, best, error)
    return index, error


@kernel
def remap_rows(pixels: np.ndarray, space: Space, entries: Entries, indices: np.ndarray) -> float:
    """Fill in the (height, width) `indices` of packed `pixels`, and return the sum of their squared errors."""
    height, width = pixels.shape
    patch = scratch(TILE, np.uint32)
    tile = scratch(_TILE_VALUES, np.float32)
    chosen = scratch(TILE, np.uint8)
    errors = scratch(TILE, np.float32)
    inertia = 0.0
    for top in range(0, height, TILE_ROWS):
        for left in range(0, width, LANES):
            is_whole = top + TILE_ROWS <= height and left + LANES <= width
            for row in range(TILE_ROWS):
                if is_whole:
                    store(patch, row * LANES, load(pixels, (top + row) * width + left, LANES))
                else:
                    for lane in range(LANES):
                        patch[row * LANES + lane] = pixels[min(top + row, height - 1), min(left + lane, width - 1)]
                store_coordinates(load(patch, row * LANES, LANES), space, tile, row * LANES, TILE)
            index, error = _nearest_in_tile(tile, load(patch, 0, TILE), entries)
            store(chosen, 0, convert(index, np.uint8))
            if is_whole:
                inertia += total(error)
                for row in range(TILE_ROWS):
                    store(indices, (top + row) * width + left, load(chosen, row * LANES, LANES))
            else:
                store(errors, 0, error)
                for row in range(min(TILE_ROWS, height - top)):
                    for lane in range(min(LANES, width - left)):
                        indices[top + row, left + lane] = chosen[row * LANES + lane]
                        inertia += errors[row * LANES + lane]
    return inertia
