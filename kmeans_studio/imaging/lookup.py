"""Nearest entries for a large picture, through a table of just the colours that it uses.

The sRGB cube is cut into cells of 4 by 4 by 4 levels. A photo touches some tens of thousands of them, however
many pixels it has. All 64 colours of each such cell are remapped as one tile, whose box is so small that hardly
any entries need to be tried. Every pixel is then looked up. The result is as exact as remapping the pixels.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES, TILE
from kmeans_studio.imaging.colour import OPAQUE, Space
from kmeans_studio.imaging.remap import TILE_ROWS, make_entries, remap_rows
from kmeans_studio.jobs import Job
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import uint64
from kmeans_studio.native.simd import Vector, bits, full, load, scratch, store
from kmeans_studio.native.threads import chunks, spread, spread_job

# Fills in the indices of some rows of the picture's packed pixels.
RowMapper = Callable[[np.ndarray, np.ndarray], object]

_CELLS = 64**3
_BATCH = 512  # cells whose colours are listed at a time
# With the low two bits of red, green and blue, in that order from the lowest, a colour's place in its cell.
_PLACES = np.arange(TILE, dtype=np.uint32)
_OFFSETS = (_PLACES & 3 | (_PLACES >> 2 & 3) << 8 | (_PLACES >> 4) << 16 | np.uint32(OPAQUE)).reshape(-1, 1, LANES)


class _Table(NamedTuple):
    rows: np.ndarray  # (_CELLS,) uint32: for each cell that is used, its row of `entries`
    entries: np.ndarray  # (used cells, TILE) uint8


def nearest_entries(pixels: np.ndarray, colours: np.ndarray, space: Space) -> Job[np.ndarray]:
    """The indices for (height, width) packed pixels."""
    height, width = pixels.shape
    map_rows = yield from row_mapper(pixels, colours, space)
    indices = np.empty(pixels.shape, np.uint8)
    bands = chunks(-(-height // TILE_ROWS), 2 * TILE_ROWS * width, most=4 + pixels.size // 2**20)
    spans = [slice(start * TILE_ROWS, stop * TILE_ROWS) for start, stop in bands]
    yield from spread_job("Mapping pixels", map_rows, [(pixels[rows], indices[rows]) for rows in spans])
    return indices


def row_mapper(pixels: np.ndarray, colours: np.ndarray, space: Space) -> Job[RowMapper]:
    """Whichever is quicker for these pixels: a table, or a search of each tile."""
    entries = make_entries(colours, space)

    def search(rows: np.ndarray, indices: np.ndarray) -> None:
        remap_rows(rows, space, entries, indices)

    def tabulate(cells: np.ndarray, out: np.ndarray) -> None:
        for start in range(0, len(cells), _BATCH):
            corners = _corners(cells[start : start + _BATCH])
            # A strip of tiles side by side, one for each cell.
            strip = (corners[:, None] | _OFFSETS).reshape(TILE_ROWS, -1)
            indices = np.empty(strip.shape, np.uint8)
            search(frozen(strip), indices)
            by_cell = indices.view((np.void, LANES)).T
            out[start : start + _BATCH].view((np.void, LANES))[:] = by_cell

    # A search costs more with more entries, so a table pays sooner.
    pays = len(colours) > LANES and pixels.size * np.sqrt(len(colours)) >= 2**23
    if len(entries.table) > 3 or not pays:
        return search
    cells = _used_cells(pixels.reshape(-1))
    if cells is None or len(cells) * TILE > 3 * pixels.size:
        return search
    table = _Table(np.empty(_CELLS, np.uint32), np.empty((len(cells), TILE), np.uint8))
    table.rows[cells] = np.arange(len(cells), dtype=np.uint32)
    tasks = [(cells[start:stop], table.entries[start:stop]) for start, stop in chunks(len(cells), 150, most=8)]
    yield from spread_job("Mapping colours", tabulate, tasks)
    return lambda rows, indices: _look_up(rows.reshape(-1), table, indices.reshape(-1))


def _used_cells(pixels: np.ndarray) -> np.ndarray | None:
    """The numbers of the cells that (n,) packed pixels fall in, or None unless all of them are opaque."""
    ranges = chunks(len(pixels), 0.5, most=8)
    used = np.zeros((len(ranges), _CELLS), bool)
    opaque = spread(
        _mark_cells, [(pixels[start:stop], marks) for (start, stop), marks in zip(ranges, used, strict=True)]
    )
    return np.flatnonzero(used.any(0)).astype(np.uint32) if all(opaque) else None


def _corners(cells: np.ndarray) -> np.ndarray:
    """The darkest colour of each cell, packed but for its alpha."""
    return (cells & 63) << 2 | (cells >> 6 & 63) << 10 | (cells >> 12) << 18


@inline
def _cells_of(pixels: Vector) -> Vector:
    return (pixels >> 2 & 0x3F) | (pixels >> 4 & 0xFC0) | (pixels >> 6 & 0x3F000)


@inline
def _places_of(pixels: Vector) -> Vector:
    return (pixels & 3) | (pixels >> 6 & 0xC) | (pixels >> 12 & 0x30)


@inline
def _next_pixels(pixels: np.ndarray, position: int) -> tuple[int, Vector]:
    """A vector of pixels and where it starts. The last one overlaps the one before, so as not to pass the end."""
    start = min(position, len(pixels) - LANES)
    return start, load(pixels, start, LANES)


@kernel
def _mark_cells(pixels: np.ndarray, used: np.ndarray) -> bool:
    """Set `used`, which is (_CELLS,), for each of at least `LANES` packed pixels. Returns whether all are opaque."""
    cells = scratch(LANES, np.uint32)
    common_bits = full(LANES, OPAQUE, np.uint32)
    for position in range(0, len(pixels), LANES):
        _, some = _next_pixels(pixels, position)
        common_bits &= some
        store(cells, 0, _cells_of(some))
        for lane in range(LANES):
            used[cells[lane]] = True
    return not bits(common_bits != OPAQUE)


@kernel
def _look_up(pixels: np.ndarray, table: _Table, indices: np.ndarray) -> None:
    """Fill in the `indices` of at least `LANES` packed pixels."""
    cells = scratch(LANES, np.uint32)
    places = scratch(LANES, np.uint32)
    for position in range(0, len(pixels), LANES):
        start, some = _next_pixels(pixels, position)
        store(cells, 0, _cells_of(some))
        store(places, 0, _places_of(some))
        for lane in range(LANES):
            indices[uint64(start + lane)] = table.entries[table.rows[cells[lane]], places[lane]]
