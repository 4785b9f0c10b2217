"""Passes over a finished index map: counting, renumbering and measuring it."""

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import PLAIN_SRGB, Space, coordinates, store_coordinates
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import int64, uint64
from kmeans_studio.native.simd import gather, load, scratch, total
from kmeans_studio.native.threads import chunks, spread

_TALLIES = 4
_SLOTS = 2**14  # of a hash table, so sparse that most pixels miss at once
_SCATTER = 0x5BD1E995
_EMPTY = -1
_COORDINATES = 4 * LANES


def count_indices(indices: np.ndarray, size: int) -> np.ndarray:
    """How many pixels have each of `size` entries."""
    flat = frozen(indices.reshape(-1))
    ranges = chunks(len(flat), 0.25)
    counts = np.zeros((len(ranges), _TALLIES, 256), np.int64)
    spread(_count, [(flat[start:stop], out) for (start, stop), out in zip(ranges, counts, strict=True)])
    return counts.sum((0, 1))[:size]


@kernel
def _count(indices: np.ndarray, counts: np.ndarray) -> None:
    """`counts` is (_TALLIES, 256). They take turns, so that a run of one index does not wait on its own last store."""
    whole = len(indices) // _TALLIES * _TALLIES
    for position in range(0, whole, _TALLIES):
        for tally in range(_TALLIES):
            counts[tally, indices[uint64(position + tally)]] += 1
    for position in range(whole, len(indices)):
        counts[0, indices[position]] += 1


def renumber(indices: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`numbers[indices]`, without the eightfold copy that NumPy makes of the indices."""
    if (numbers == np.arange(len(numbers))).all():
        return indices
    flat = frozen(indices.reshape(-1))
    table = numbers.astype(np.uint8)
    out = np.empty(indices.size, np.uint8)
    spread(_renumber, [(flat[start:stop], table, out[start:stop]) for start, stop in chunks(len(flat), 0.25)])
    return out.reshape(indices.shape)


@kernel
def _renumber(indices: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for position in range(len(indices)):
        out[position] = table[indices[position]]


def restore_exact(pixels: np.ndarray, indices: np.ndarray, colours: np.ndarray, wanted: np.ndarray) -> None:
    """Give each pixel that is one of the `wanted` colours its own entry, whatever the dither chose."""
    # Probing runs on past the last slot instead of wrapping round.
    slots = np.full(_SLOTS + len(colours), _EMPTY, np.int16)
    for entry in np.flatnonzero(np.isin(colours, wanted)).tolist():
        slot = _first_slot.py_func(int(colours[entry]))  # type: ignore[attr-defined]
        while slots[slot] != _EMPTY:
            slot += 1
        slots[slot] = entry
    flat = frozen(pixels.reshape(-1))
    out = indices.reshape(-1)
    colours = np.array(colours)
    spread(_restore, [(flat[start:stop], slots, colours, out[start:stop]) for start, stop in chunks(len(out), 0.5)])


@inline
def _first_slot(colour: int) -> int:
    return colour * _SCATTER >> 32 & (_SLOTS - 1)


@kernel
def _restore(pixels: np.ndarray, slots: np.ndarray, colours: np.ndarray, indices: np.ndarray) -> None:
    for position in range(len(pixels)):
        slot = _first_slot(int64(pixels[position]))
        while slots[slot] != _EMPTY:
            if colours[slots[slot]] == pixels[position]:
                indices[position] = slots[slot]
            slot += 1


def psnr(pixels: np.ndarray, indices: np.ndarray, colours: np.ndarray) -> float:
    """In sRGB. With alpha, the squared error is the mean of those over black and over white."""
    pixels = pixels.reshape(-1)
    flat = frozen(indices.reshape(-1))
    colours = np.array(colours)
    vectors = len(flat) // LANES
    spans = [slice(start * LANES, stop * LANES) for start, stop in chunks(vectors, 12)]
    error = sum(spread(_squared_error, [(pixels[span], flat[span], colours, PLAIN_SRGB) for span in spans]))
    rest = slice(vectors * LANES, None)
    differences = coordinates(pixels[rest], PLAIN_SRGB) - coordinates(colours[flat[rest]], PLAIN_SRGB)
    error += float((differences**2).sum())
    return float(10 * np.log10(255**2 * 3 * len(flat) / error)) if error else np.inf


@kernel
def _squared_error(pixels: np.ndarray, indices: np.ndarray, colours: np.ndarray, space: Space) -> float:
    """Between a whole number of vectors of packed pixels and their entries."""
    source = scratch(_COORDINATES, np.float32)
    shown = scratch(_COORDINATES, np.float32)
    error = 0.0
    for position in range(0, len(pixels), LANES):
        store_coordinates(load(pixels, position, LANES), space, source, 0, LANES)
        store_coordinates(gather(colours, load(indices, position, LANES)), space, shown, 0, LANES)
        difference = load(source, 0, _COORDINATES) - load(shown, 0, _COORDINATES)
        error += total(difference * difference)
    return error
