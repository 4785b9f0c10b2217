"""Passes over a finished index map: counting, renumbering and measuring it."""

from typing import Any

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import PLAIN_SRGB, coordinates, store_coordinates
from kmeans_studio.native.compiling import frozen, kernel
from kmeans_studio.native.simd import gather, load, scratch, store, total
from kmeans_studio.native.threads import chunks, spread

_SLOTS = 2**14  # of a hash table, so sparse that most pixels miss at once
_SCATTER = 0x5BD1E995


def count_indices(indices: np.ndarray, size: int) -> np.ndarray:
    flat = frozen(indices.reshape(-1))
    ranges = chunks(len(flat), 0.25)
    counts = np.zeros((len(ranges), 4, 256), np.int64)
    spread(_count, [(flat[start:stop], out) for (start, stop), out in zip(ranges, counts, strict=True)])
    return counts.sum((0, 1))[:size]


@kernel
def _count(indices: Any, counts: Any) -> None:
    # Four tables in turn, so that a run of one index does not wait on its own last store.
    whole = len(indices) // 4 * 4
    for position in range(0, whole, 4):
        for table in range(4):
            counts[table, indices[np.uint64(position + table)]] += 1
    for position in range(whole, len(indices)):
        counts[0, indices[position]] += 1


def renumber(indices: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`numbers[indices]`, without the eightfold copy that NumPy makes of the indices."""
    if (numbers == np.arange(len(numbers))).all():
        return indices
    flat, table, out = frozen(indices.reshape(-1)), numbers.astype(np.uint8), np.empty(indices.size, np.uint8)
    spread(_renumber, [(flat[a:b], table, out[a:b]) for a, b in chunks(len(flat), 0.25)])
    return out.reshape(indices.shape)


@kernel
def _renumber(indices: Any, table: Any, out: Any) -> None:
    for position in range(len(indices)):
        out[position] = table[indices[position]]


def restore_exact(pixels: np.ndarray, indices: np.ndarray, colours: np.ndarray, wanted: np.ndarray) -> None:
    """Give each pixel that is one of the `wanted` colours its own entry, whatever the dither chose."""
    slots = np.full(_SLOTS + len(colours), -1, np.int16)
    for number in np.flatnonzero(np.isin(colours, wanted)).tolist():
        slot = int(colours[number]) * _SCATTER >> 32 & (_SLOTS - 1)
        slots[slot + (slots[slot:] < 0).argmax()] = number
    flat, out = frozen(pixels.reshape(-1)), indices.reshape(-1)
    spread(_restore, [(flat[a:b], slots, np.array(colours), out[a:b]) for a, b in chunks(len(out), 0.5)])


@kernel
def _restore(pixels: Any, slots: Any, colours: Any, indices: Any) -> None:
    for position in range(len(pixels)):
        slot = np.int64(pixels[position]) * _SCATTER >> 32 & (_SLOTS - 1)
        while slots[slot] >= 0:
            if colours[slots[slot]] == pixels[position]:
                indices[position] = slots[slot]
            slot += 1


def psnr(pixels: np.ndarray, indices: np.ndarray, colours: np.ndarray) -> float:
    """In sRGB. With alpha, the squared error is the mean of those over black and over white."""
    pixels, flat, space = pixels.reshape(-1), frozen(indices.reshape(-1)), PLAIN_SRGB
    tasks = [(pixels[a * LANES : b * LANES], flat[a * LANES : b * LANES]) for a, b in chunks(len(flat) // LANES, 12)]
    error = sum(spread(_squared_error, [(*task, np.array(colours), space) for task in tasks]))
    rest = len(flat) // LANES * LANES
    error += float(((coordinates(pixels[rest:], space) - coordinates(colours[flat[rest:]], space)) ** 2).sum())
    return float(10 * np.log10(255**2 * 3 * len(flat) / error)) if error else np.inf


@kernel
def _squared_error(pixels: Any, indices: Any, colours: Any, space: Any) -> float:
    pair, points, error = scratch(32, np.uint32), scratch(128, np.float32), 0.0
    for position in range(0, len(pixels), LANES):
        store(pair, 0, load(pixels, position, LANES))
        store(pair, LANES, gather(colours, load(indices, position, LANES)))
        for which in range(2):
            store_coordinates(load(pair, which * LANES, LANES), space, points, which * 64, LANES)
        difference = load(points, 0, 64) - load(points, 64, 64)
        error += total(difference * difference)
    return error
