"""An image's colours as weighted samples.

An image with few colours is counted exactly. Any other is sampled evenly into bins, each of which keeps
the mean of its pixels, so binning loses only the spread inside a bin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kmeans_studio.clustering.samples import aligned_empty
from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, pack, unpack
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.simd import bits, full, lane_numbers, load, scratch, store, where
from kmeans_studio.native.threads import chunks, spread

_EXACT_COLOURS = 1024
_FLAT_PROBES = 2048
_MOST_FLAT_COLOURS = 32
_TEXTURE_LEVELS = 14  # a step between neighbours this large halves a pixel's importance
_HIDDEN = (8 - 8 / np.sqrt(1 + 3 * (np.arange(256) / _TEXTURE_LEVELS) ** 2)).astype(np.int64)  # in eighths
_PROBES = np.arange(_FLAT_PROBES) * (5**0.5 - 1) / 2 % 1  # evenly spread, with no period
_DRAWN = 256
_SPRITE_PIXELS = 128**2
# A bin is one vector: each channel's sum of the bits below the mask, then these.
_COUNT, _HIDDEN_SUM, _KEY = 4, 5, 6
_SHIFTS, _BYTES, _ONES = np.array([[0, 8, 16, 24] * 2, [255] * 4 + [0] * 4, np.arange(8) == _COUNT], np.uint32)


@dataclass(frozen=True, eq=False)
class Histogram:
    """The visible colours. Clear pixels are only noted."""

    colours: np.ndarray  # packed
    counts: np.ndarray  # pixels
    importance: np.ndarray  # pixels, with those in texture counting for less, since it hides error
    exact: bool  # every colour of the image is here, unbinned
    has_clear: bool
    has_translucent: bool
    has_opaque: bool
    flat: np.ndarray  # packed colours that fill whole areas, commonest first
    line_art: bool  # pixel art, with few colours in hard edges, or a small sprite: dither would show only as specks

    @property
    def artwork(self) -> bool:
        """Drawn rather than photographed. A photo's white, black or border may be flat, but little else."""
        return self.exact or len(self.flat) > 2


def build_histogram(
    frames: np.ndarray, samples: int, fewest_bins: int, protection: np.ndarray | None = None
) -> Histogram:
    """Count about `samples` pixels, in the coarsest bins of which at least `fewest_bins` are filled."""
    pixels = pack(frames).reshape(-1)
    kinds = np.bitwise_or.reduce(spread(_alpha_kinds, [(pixels[a:b],) for a, b in chunks(len(pixels), 0.1)]))
    counted = _count(pixels, 1, 8, _EXACT_COLOURS)
    exact, step = counted is not None, max(1, len(pixels) // samples)
    if counted is None:
        counted = _count_in_bins(pixels, step, fewest_bins)
        # A small subject on a wide plain or clear ground draws few of the samples.
        subject = max(1.0, counted[1].sum() - counted[1].max(initial=0))
        if step > 1 and subject < len(pixels) / 16:
            counted = _count_in_bins(pixels, max(1, step // 32, int(4 * subject / samples)), fewest_bins)
    flat = _flat_colours(pixels, frames.shape[2])
    has_clear, has_translucent, has_opaque = (bool(kinds & bit) for bit in (1, 2, 4))
    is_sprite = has_clear and frames.shape[1] * frames.shape[2] <= _SPRITE_PIXELS
    line_art = is_sprite or (exact and _has_hard_edges(pixels))
    return Histogram(*counted, exact, has_clear, has_translucent, has_opaque, flat, line_art)


def merge_histograms(parts: Sequence[Histogram], most: int = 2**17) -> Histogram:
    """One histogram for several images, in coarser bins if it would pass `most` colours."""
    colours = np.concatenate([part.colours for part in parts])
    counts = np.concatenate([part.counts for part in parts])
    importance = np.concatenate([part.importance for part in parts])
    for depth in range(8, 2, -1):
        keys, bins = np.unique(colours & _mask(depth) | (colours >= OPAQUE) * np.uint64(2**32), return_inverse=True)
        if len(keys) <= most:
            break
    totals = np.bincount(bins, counts)
    means = np.stack([np.bincount(bins, channel * counts) / totals for channel in unpack(colours).T], axis=1)
    return Histogram(
        pack(means.round().reshape(-1, 4)),
        totals,
        np.bincount(bins, importance),
        depth == 8 and all(part.exact for part in parts),
        any(part.has_clear for part in parts),
        any(part.has_translucent for part in parts),
        any(part.has_opaque for part in parts),
        np.unique(np.concatenate([part.flat for part in parts])),
        all(part.line_art for part in parts),
    )


def _count_in_bins(pixels: np.ndarray, step: int, fewest_bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = max(1 << (11 * fewest_bins).bit_length(), 2**14)
    # A photo fills about four times as many bins with each bit, and some 2,000 with five.
    depth = int(np.clip(5 + np.log2(fewest_bins / 500) // 2, 5, 8))
    while (counted := _count(pixels, step, depth, room)) is None:
        depth -= 1
    while len(counted[0]) < fewest_bins and depth < 8 and (finer := _count(pixels, step, depth + 1, room)):
        counted, depth = finer, depth + 1
    return counted


def _mask(depth: int) -> int:
    return (0xFF00 >> depth & 0xFF) * 0x01010101


def _count(pixels: np.ndarray, step: int, depth: int, room: int) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    room = min(room, len(pixels))
    slots = np.zeros(2 << (room - 1).bit_length(), np.uint32)
    colours, totals = np.empty(room, np.uint32), np.empty((2, room))
    found = _fill_bins(pixels, step, _mask(depth), slots, aligned_empty((room + 1, 8)).view(np.uint32), colours, totals)
    return None if found < 0 else (colours[:found], totals[0, :found], totals[1, :found])


@kernel
def _alpha_kinds(pixels: Any) -> int:
    """1 for clear, 2 for translucent and 4 for opaque, or-ed over the pixels."""
    clear = translucent = opaque = 0
    whole = len(pixels) - len(pixels) % LANES
    for position in range(0, whole, LANES):
        alpha = load(pixels, position, LANES) >> 24
        clear, opaque = clear | bits(alpha == 0), opaque | bits(alpha == 255)
        translucent |= bits(alpha - 1 < 254)
    for position in range(whole, len(pixels)):
        pixel = pixels[position]
        clear, opaque = clear | (pixel < VISIBLE), opaque | (pixel >= OPAQUE)
        translucent |= VISIBLE <= pixel < OPAQUE
    return (clear != 0) | (translucent != 0) << 1 | (opaque != 0) << 2


@kernel
def _fill_bins(pixels: Any, step: int, mask: int, slots: Any, bins: Any, colours: Any, totals: Any) -> int:
    """Returns the number of bins, or -1 if they overflow."""
    found, last, lot, index = 0, len(pixels) - 1, 0, 0
    shifts, ones = load(_SHIFTS, 0, 8), load(_ONES, 0, 8)
    spare = load(_BYTES, 0, 8) & ~mask
    drawn = scratch(_DRAWN, np.int64)
    while index < len(pixels) // step:
        # Drawing a batch before binning it lets the reads from memory overlap.
        batch = 0
        while batch < _DRAWN and index < len(pixels) // step:
            # A random pixel of each stretch, so that no pattern in the image can line up with the step.
            lot = (lot * 1664525 + 1013904223) & 0xFFFFFFFF
            position, count = np.uint64(index * step + (lot * step >> 32)), 1
            pixel, after = (np.int64(pixels[position]), np.int64(pixels[np.uint64(min(np.int64(position) + 1, last))]))
            while step == 1 and count < 4096 and index + count + LANES <= last:
                if bits(load(pixels, index + count, LANES) != pixel):
                    break
                count += LANES
            hidden = _HIDDEN[np.uint64(abs((pixel >> 8 & 255) - (after >> 8 & 255)))]
            drawn[np.uint64(batch)] = pixel | hidden << 32 | count << 40
            index, batch = index + count, batch + (pixel >= VISIBLE)
        for entry in drawn[:batch]:
            pixel = entry & 0xFFFFFFFF
            # Opaque pixels have bins of their own; the mask leaves that bit of the key free.
            key = np.uint32(pixel & mask | (pixel >= OPAQUE) << 24)
            slot = np.uint64(np.int64(key) * 0x2545F4914F6CDD1D >> 38 & (len(slots) - 1))
            while slots[slot] and bins[slots[slot], _KEY] != key:
                slot = np.uint64((np.int64(slot) + 1) & (len(slots) - 1))
            if not slots[slot]:
                found += 1
                if found == len(bins):
                    return -1
                slots[slot] = found
                store(bins, found * 8, where(lane_numbers(8) == _KEY, full(8, key, np.uint32), 0))
            added = (full(8, pixel, np.uint32) >> shifts & spare | ones) * (entry >> 40)
            added = where(lane_numbers(8) == _HIDDEN_SUM, entry >> 32 & 255, added)
            store(bins, slots[slot] * 8, load(bins, slots[slot] * 8, 8) + added)
    for number in range(found):
        sums = bins[number + 1]
        count, colour = np.float64(sums[_COUNT]), sums[_KEY] & mask
        for channel in range(4):
            colour += int(sums[channel] * (1 / count) + 0.5) << 8 * channel
        colours[number] = colour
        totals[0, number], totals[1, number] = count * step, (count - sums[_HIDDEN_SUM] / 8) * step
    return found


def _flat_colours(pixels: np.ndarray, width: int) -> np.ndarray:
    """Colours that fill areas and stand out from the levels next to them, as a gradient's steps do not."""
    reach = len(pixels) - width - 1
    if reach <= 0:
        return pixels[:0]
    probes = (_PROBES[: min(reach, _FLAT_PROBES)] * reach).astype(np.intp)
    found = pixels[probes]
    found = found[(found == pixels[probes + 1]) & (found == pixels[probes + width]) & (found >= VISIBLE)]
    colours, counts = np.unique(found, return_counts=True)
    order = np.argsort(-counts, kind="stable")[: 8 * _MOST_FLAT_COLOURS]
    colours, counts = colours[order], counts[order]
    common = min(2 * _MOST_FLAT_COLOURS, int((counts >= max(3, len(probes) // 500)).sum()))
    levels = unpack(colours).astype(np.int16)
    close = np.abs(levels[:common, None] - levels).max(2, initial=0) <= 3
    np.fill_diagonal(close, False)
    peaks = counts[:common] > 4 * (close * counts).max(1, initial=0)
    return colours[:common][peaks][:_MOST_FLAT_COLOURS]


def _has_hard_edges(pixels: np.ndarray) -> bool:
    probes = (_PROBES * (len(pixels) - 1)).astype(np.intp)
    pairs = np.stack([pixels[probes], pixels[np.minimum(probes + 1, len(pixels) - 1)]])
    here, after = unpack(np.where(pairs < VISIBLE, 0, pairs)).astype(np.int16)
    steps = np.abs(here - after).max(1)
    return bool((steps > 6).sum() > 4 * ((steps > 0) & (steps <= 6)).sum())
