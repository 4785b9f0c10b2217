"""Counting pixels into bins of colour, each of which keeps the mean of its pixels.

A bin's key is the top bits of each channel. Bins are found through a hash table with linear probing.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.samples import aligned_empty
from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import float64, int64, uint32, uint64
from kmeans_studio.native.simd import bits, full, lane_numbers, load, scratch, store, where

_TEXTURE_LEVELS = 14  # a step between neighbours this large halves a pixel's importance
_EIGHTHS = 8
# For each step in green to the next pixel, how many eighths of a pixel's error its texture hides.
_HIDDEN = (_EIGHTHS - _EIGHTHS / np.sqrt(1 + 3 * (np.arange(256) / _TEXTURE_LEVELS) ** 2)).astype(np.uint32)
_BATCH = 256
_LONGEST_RUN = 4096
_SCATTER = 0x2545F4914F6CDD1D

# A bin is one vector. Its first four lanes are each channel's sum of the bits below the key, and then come these.
_COUNT = 4
_HIDDEN_SUM = 5
_KEY = 6
_BIN = 8
_SHIFTS = np.array([0, 8, 16, 24, 0, 0, 0, 0], np.uint32)


class Bins(NamedTuple):
    colours: np.ndarray  # packed
    counts: np.ndarray  # pixels
    importance: np.ndarray  # pixels, with those in texture counting for less


class _Batch(NamedTuple):
    """Pixels that have been drawn and wait to be binned."""

    pixels: np.ndarray
    repeats: np.ndarray
    hidden: np.ndarray


def key_mask(depth: int) -> int:
    """The top `depth` bits of each channel."""
    return (0xFF00 >> depth & 0xFF) * 0x01010101


def count_in_bins(pixels: np.ndarray, step: int, depth: int, room: int) -> Bins | None:
    """Count one in `step` of (n,) packed pixels, by `depth` bits a channel. None if that takes over `room` bins."""
    room = min(room, len(pixels))
    slots = np.zeros(2 << (room - 1).bit_length(), np.uint32)
    sums = aligned_empty((room + 1, _BIN)).view(np.uint32)
    found = _fill_bins(pixels, step, key_mask(depth), slots, sums)
    if found < 0:
        return None
    bins = Bins(np.empty(found, np.uint32), np.empty(found), np.empty(found))
    _read_bins(sums, step, key_mask(depth), bins)
    return bins


@inline
def _draw(pixels: np.ndarray, step: int, stretch: int, batch: _Batch) -> tuple[int, int]:
    """Fill a batch with visible pixels, one from each stretch of `step`. Returns its size and the next stretch."""
    last = len(pixels) - 1
    stretches = len(pixels) // step
    size = 0
    while size < _BATCH and stretch < stretches:
        # A pixel by lot, so that no pattern in the image can line up with the step.
        lot = (stretch * stretch * 0x2545F491 + stretch) * 0x9E3779B9 & 0xFFFFFFFF
        position = stretch * step + (lot * step >> 32)
        pixel = int64(pixels[uint64(position)])
        after = int64(pixels[uint64(min(position + 1, last))])
        repeats = 1
        while step == 1 and repeats < _LONGEST_RUN and position + repeats + LANES <= last:
            if bits(load(pixels, position + repeats, LANES) != pixel):
                break
            repeats += LANES
        batch.pixels[uint64(size)] = pixel
        batch.repeats[uint64(size)] = repeats
        batch.hidden[uint64(size)] = _HIDDEN[uint64(abs((pixel >> 8 & 255) - (after >> 8 & 255)))]
        stretch += repeats
        size += pixel >= VISIBLE
    return size, stretch


@kernel
def _fill_bins(pixels: np.ndarray, step: int, mask: int, slots: np.ndarray, sums: np.ndarray) -> int:
    """Returns the number of bins, or -1 if they overflow.

    `sums` is (room + 1, _BIN), of which row 0 is not used. `slots` is the hash table: rows of `sums`, or 0.
    """
    batch = _Batch(scratch(_BATCH, np.uint32), scratch(_BATCH, np.uint32), scratch(_BATCH, np.uint32))
    lanes = lane_numbers(_BIN)
    shifts = load(_SHIFTS, 0, _BIN)
    below_key = where(lanes < _COUNT, full(_BIN, ~mask & 255, np.uint32), 0)
    one_more = where(lanes == _COUNT, full(_BIN, 1, np.uint32), 0)
    found = 0
    stretch = 0
    while stretch < len(pixels) // step:
        # Drawing a batch before binning it lets the reads from memory overlap.
        size, stretch = _draw(pixels, step, stretch, batch)
        for drawn in range(uint64(size)):
            pixel = int64(batch.pixels[drawn])
            # Opaque pixels have bins of their own; the mask leaves that bit of the key free.
            key = uint32(pixel & mask | (pixel >= OPAQUE) << 24)
            slot = uint64(int64(key) * _SCATTER >> 38 & (len(slots) - 1))
            while slots[slot] and sums[slots[slot], _KEY] != key:
                slot = uint64((int64(slot) + 1) & (len(slots) - 1))
            if not slots[slot]:
                found += 1
                if found == len(sums):
                    return -1
                slots[slot] = found
                store(sums, found * _BIN, where(lanes == _KEY, full(_BIN, key, np.uint32), 0))
            added = (full(_BIN, pixel, np.uint32) >> shifts & below_key | one_more) * batch.repeats[drawn]
            added = where(lanes == _HIDDEN_SUM, batch.hidden[drawn], added)
            place = slots[slot] * _BIN
            store(sums, place, load(sums, place, _BIN) + added)
    return found


@kernel
def _read_bins(sums: np.ndarray, step: int, mask: int, bins: Bins) -> None:
    for number in range(len(bins.colours)):
        own = sums[number + 1]
        count = float64(own[_COUNT])
        colour = own[_KEY] & mask
        for channel in range(4):
            colour += int(own[channel] * (1 / count) + 0.5) << 8 * channel
        bins.colours[number] = colour
        bins.counts[number] = count * step
        bins.importance[number] = (count - own[_HIDDEN_SUM] / _EIGHTHS) * step
