"""What kind of picture this is: its kinds of alpha, its flat colours, and whether its edges are hard."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, unpack
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.scalars import uint32
from kmeans_studio.native.threads import chunks, spread

_PROBES = 2048
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_MOST_FLAT_COLOURS = 32
_NEXT_LEVEL = 3  # colours this near may be steps of one gradient
_HARD_STEP = 6  # levels between neighbours
_THUMBNAIL_PIXELS = 160**2
_FULL_SIZE_PIXELS = 400**2
_BLOCK = 4096  # pixels


class AlphaKinds(NamedTuple):
    clear: bool
    translucent: bool
    opaque: bool


@lru_cache
def _golden_sequence(count: int) -> np.ndarray:
    return np.arange(count) * _GOLDEN_RATIO % 1


def scattered(count: int, length: int) -> np.ndarray:
    """`count` places below `length`, evenly spread and with no period. So are the first few of them alone."""
    return (_golden_sequence(count) * length).astype(np.intp)


def size_share(pixels: float) -> float:
    """0 for a thumbnail, rising to 1 for a picture of full size."""
    return min(max((pixels - _THUMBNAIL_PIXELS) / (_FULL_SIZE_PIXELS - _THUMBNAIL_PIXELS), 0), 1)


def alpha_kinds(pixels: np.ndarray) -> AlphaKinds:
    """Which kinds occur among (n,) packed pixels."""
    parts = spread(_alpha_kinds, [(pixels[start:stop],) for start, stop in chunks(len(pixels), 0.1)])
    return AlphaKinds(*map(any, zip(*parts, strict=True)))


@kernel
def _alpha_kinds(pixels: np.ndarray) -> tuple[bool, bool, bool]:
    clear = translucent = opaque = False
    for start in range(0, len(pixels), _BLOCK):
        block = pixels[start : start + _BLOCK]
        # The compiler vectorises both loops. The first is the quicker, and is all that a photo needs.
        common_bits = uint32(0xFFFFFFFF)
        for position in range(len(block)):
            common_bits = uint32(common_bits & block[position])
        if common_bits >= OPAQUE:
            opaque = True
            continue
        for position in range(len(block)):
            pixel = block[position]
            clear |= pixel < VISIBLE
            translucent |= (pixel >= VISIBLE) & (pixel < OPAQUE)
            opaque |= pixel >= OPAQUE
    return clear, translucent, opaque


def flat_colours(pixels: np.ndarray, width: int) -> np.ndarray:
    """Colours that fill areas and stand out from the levels next to them, as a gradient's steps do not."""
    reach = len(pixels) - width - 1
    if reach <= 0:
        return pixels[:0]
    probes = scattered(_PROBES, reach)[:reach]
    found = pixels[probes]
    in_area = (found == pixels[probes + 1]) & (found == pixels[probes + width]) & (found >= VISIBLE)
    colours, counts = np.unique(found[in_area], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: 8 * _MOST_FLAT_COLOURS]
    colours = colours[commonest]
    counts = counts[commonest]

    often_enough = max(3, len(probes) // 500)
    candidates = min(2 * _MOST_FLAT_COLOURS, int((counts >= often_enough).sum()))
    levels = unpack(colours).astype(np.int16)
    close = np.abs(levels[:candidates, None] - levels).max(2, initial=0) <= _NEXT_LEVEL
    np.fill_diagonal(close, False)
    stands_out = counts[:candidates] > 4 * (close * counts).max(1, initial=0)
    return colours[:candidates][stands_out][:_MOST_FLAT_COLOURS]


def has_hard_edges(pixels: np.ndarray) -> bool:
    """Whether neighbours that differ at all mostly differ by a lot, as in pixel art."""
    probes = scattered(_PROBES, len(pixels) - 1)
    pairs = np.stack([pixels[probes], pixels[np.minimum(probes + 1, len(pixels) - 1)]])
    here, after = unpack(np.where(pairs < VISIBLE, 0, pairs)).astype(np.int16)
    steps = np.abs(here - after).max(1)
    hard = (steps > _HARD_STEP).sum()
    soft = (steps > 0).sum() - hard
    return bool(hard > 4 * soft)
