"""Each pixel to exactly its nearest palette entry, a tile of 16 by 4 neighbours at a time.

Alpha has two fixed points, here and in every dither: an opaque pixel takes an opaque entry, and a clear
pixel takes the clear entry, whenever the palette has one.
"""

from typing import Any, NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES, TILE, box_gaps, list_within, screen
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, Space, coordinates, store_coordinates
from kmeans_studio.jobs import Job
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import bits, convert, full, highest, load, lowest, minimum, scratch, store, total, where
from kmeans_studio.native.threads import chunks, spread_job

_TILE_ROWS = TILE // LANES
_TILE_VALUES = 4 * TILE


class Entries(NamedTuple):
    """A palette as the kernels want it. Its colours are distinct, with the opaque ones first."""

    table: np.ndarray  # (3 or 4, padded) coordinates, padded with entries at infinity
    size: int
    opaque: int  # how many entries an opaque pixel may take
    clear: int  # the entry for clear pixels, or -1


def make_entries(colours: np.ndarray, space: Space) -> Entries:
    opaque, clear = int((colours >= OPAQUE).sum()), np.flatnonzero(colours < VISIBLE)
    table = np.full((3 if opaque == len(colours) else 4, -(-len(colours) // LANES) * LANES), np.inf, np.float32)
    table[:, : len(colours)] = coordinates(colours, space)[: len(table)]
    return Entries(table, len(colours), opaque or len(colours), int(clear[0]) if len(clear) else -1)


def remap(pixels: np.ndarray, colours: np.ndarray, space: Space) -> Job[tuple[np.ndarray, float]]:
    """The indices for (height, width) packed pixels, and the sum of their squared errors."""
    entries, indices = make_entries(colours, space), np.empty(pixels.shape, np.uint8)
    bands = chunks(-(-len(pixels) // _TILE_ROWS), 2 * _TILE_ROWS * pixels.shape[1], most=4 + pixels.size // 2**19)
    rows = [slice(start * _TILE_ROWS, stop * _TILE_ROWS) for start, stop in bands]
    errors = yield from spread_job(
        "Mapping pixels", remap_rows, [(pixels[r], space, entries, indices[r]) for r in rows]
    )
    return indices, sum(errors)


@inline
def _search(tile: Any, wanted: Any, table: Any, dimensions: int, count: int) -> Any:
    """Try the entries in or nearest to the tile's box; the worst error so far then bounds the rest."""
    low, high = scratch(4, np.float32), scratch(4, np.float32)
    gaps, candidates = scratch(256, np.float32), scratch(272, np.int32)
    for axis in range(dimensions):
        values = load(tile, axis * TILE, TILE)
        low[axis], high[axis] = lowest(values), highest(values)
    beyond, limit = np.float32(-1), box_gaps(low, high, table, dimensions, count, gaps)[0]
    index, error = full(TILE, 0, np.int32), full(TILE, np.inf, np.float32)
    for _ in range(2):
        found = list_within(gaps, count, beyond, limit, candidates)
        winner, best, _ = screen(tile, table, dimensions, candidates, found)
        index, error = where(best < error, winner, index), minimum(best, error)
        beyond, limit = limit, highest(where(wanted, error, 0))
    return index, error


@inline
def _nearest_in_tile(tile: Any, pixels: Any, entries: Any) -> Any:
    """For 64 pixels and their coordinates: each one's entry and squared error."""
    if len(entries.table) == 3:
        return _search(tile, pixels == pixels, entries.table, 3, entries.size)
    index, error = full(TILE, entries.clear, np.int32), full(TILE, 0, np.float32)
    kind = where(pixels >= OPAQUE, full(TILE, 0, np.int32), 1)
    if entries.clear >= 0:
        kind = where(pixels < VISIBLE, 2, kind)
    for translucent in range(2):
        wanted, count = kind == translucent, entries.size if translucent else entries.opaque
        if bits(wanted):
            winner, best = _search(tile, wanted, entries.table, len(entries.table), count)
            index, error = where(wanted, winner, index), where(wanted, best, error)
    return index, error


@kernel
def remap_rows(pixels: Any, space: Any, entries: Any, indices: Any) -> float:
    height, width = pixels.shape
    patch, chosen = scratch(TILE, np.uint32), scratch(TILE, np.uint8)
    tile, errors = scratch(_TILE_VALUES, np.float32), scratch(TILE, np.float32)
    inertia = 0.0
    for top in range(0, height, _TILE_ROWS):
        for left in range(0, width, LANES):
            whole = top + _TILE_ROWS <= height and left + LANES <= width
            for row in range(_TILE_ROWS):
                if whole:
                    store(patch, row * LANES, load(pixels, (top + row) * width + left, LANES))
                else:
                    for lane in range(LANES):
                        patch[row * LANES + lane] = pixels[min(top + row, height - 1), min(left + lane, width - 1)]
                store_coordinates(load(patch, row * LANES, LANES), space, tile, row * LANES, TILE)
            index, error = _nearest_in_tile(tile, load(patch, 0, TILE), entries)
            store(chosen, 0, convert(index, np.uint8))
            if whole:
                inertia += total(error)
                for row in range(_TILE_ROWS):
                    store(indices, (top + row) * width + left, load(chosen, row * LANES, LANES))
            else:
                store(errors, 0, error)
                for row in range(min(_TILE_ROWS, height - top)):
                    for lane in range(min(LANES, width - left)):
                        indices[top + row, left + lane] = chosen[row * LANES + lane]
                        inertia += errors[row * LANES + lane]
    return inertia
