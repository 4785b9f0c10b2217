"""An image's colours as weighted samples.

An image with few colours is counted exactly. Any other is sampled evenly into bins, each of which keeps
the mean of its pixels, so binning loses only the spread inside a bin.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_studio.imaging.binning import Bins, count_in_bins, key_mask
from kmeans_studio.imaging.colour import OPAQUE, pack, unpack
from kmeans_studio.imaging.survey import alpha_kinds, flat_colours, has_hard_edges
from kmeans_studio.native.compiling import frozen

_EXACT_COLOURS = 1024
_SPRITE_PIXELS = 128**2
_PROTECTED_SHARE = 0.75  # of the fit's attention, that the protected area gains however small it is
_MOST_PROTECTION = 1000  # times, so that one stray dab does not take the palette
_LEAST_PROTECTION = 4
_PROTECTION_LEVELS = 4  # a soft mask is counted in this many layers


@dataclass(frozen=True, eq=False)
class Histogram:
    """The visible colours. Clear pixels are only noted."""

    colours: np.ndarray  # packed
    counts: np.ndarray  # pixels
    importance: np.ndarray  # pixels, with those in texture counting for less, since it hides error
    protected: np.ndarray  # the weight that protection adds, in pixels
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

    @property
    def is_drawn(self) -> bool:
        """Made of flat colours, or cut out as an icon is. Unlike `artwork`, this is not true of a grey photo."""
        return len(self.flat) > 2 or self.has_translucent


def build_histogram(
    frames: np.ndarray, samples: int, fewest_bins: int, protection: np.ndarray | None = None
) -> Histogram:
    """Count about `samples` pixels, in the coarsest bins of which at least `fewest_bins` are filled.

    `frames` is (frames, height, width, 4). `protection` is (height, width), from 0 for ordinary to 255.
    """
    _, height, width, _ = frames.shape
    pixels = pack(frames).reshape(-1)
    bins = count_in_bins(pixels, step=1, depth=8, room=_EXACT_COLOURS)
    exact = bins is not None
    if bins is None:
        bins = _sample(pixels, samples, fewest_bins)
    protected = np.zeros(len(bins.colours))
    if protection is not None and protection.any():
        bins, protected = _protect(bins, pack(frames), protection, exact, samples, fewest_bins)
    alpha = alpha_kinds(pixels)
    is_sprite = alpha.clear and height * width <= _SPRITE_PIXELS
    return Histogram(
        colours=bins.colours,
        counts=bins.counts,
        importance=bins.importance,
        protected=protected,
        exact=exact,
        has_clear=alpha.clear,
        has_translucent=alpha.translucent,
        has_opaque=alpha.opaque,
        flat=flat_colours(pixels, width),
        line_art=is_sprite or (exact and has_hard_edges(pixels)),
    )


def merge_histograms(parts: Sequence[Histogram], most: int = 2**17) -> Histogram:
    """One histogram for several images, in coarser bins if it would pass `most` colours."""
    colours = np.concatenate([part.colours for part in parts])
    counts = np.concatenate([part.counts for part in parts])
    opaque_apart = np.where(colours >= OPAQUE, np.uint64(2**32), np.uint64(0))
    for depth in range(8, 2, -1):
        keys, homes = np.unique(colours & key_mask(depth) | opaque_apart, return_inverse=True)
        if len(keys) <= most:
            break
    totals = np.bincount(homes, counts)
    means = np.stack([np.bincount(homes, channel * counts) / totals for channel in unpack(colours).T], axis=1)
    return Histogram(
        colours=pack(means.round().reshape(-1, 4)),
        counts=totals,
        importance=np.bincount(homes, np.concatenate([part.importance for part in parts])),
        protected=np.bincount(homes, np.concatenate([part.protected for part in parts])),
        exact=depth == 8 and all(part.exact for part in parts),
        has_clear=any(part.has_clear for part in parts),
        has_translucent=any(part.has_translucent for part in parts),
        has_opaque=any(part.has_opaque for part in parts),
        flat=np.unique(np.concatenate([part.flat for part in parts])),
        line_art=all(part.line_art for part in parts),
    )


def _sample(pixels: np.ndarray, samples: int, fewest_bins: int) -> Bins:
    step = max(1, len(pixels) // samples)
    bins = _count_finely_enough(pixels, step, fewest_bins)
    # A small subject on a wide plain or clear ground draws few of the samples.
    subject = max(1.0, bins.counts.sum() - bins.counts.max(initial=0))
    if step > 1 and subject < len(pixels) / 16:
        bins = _count_finely_enough(pixels, max(1, step // 32, int(4 * subject / samples)), fewest_bins)
    return bins


def _count_finely_enough(pixels: np.ndarray, step: int, fewest_bins: int) -> Bins:
    room = max(1 << (11 * fewest_bins).bit_length(), 2**14)
    # A photo fills about four times as many bins with each bit, and some 2,000 with five.
    depth = int(np.clip(5 + np.log2(fewest_bins / 500) // 2, 5, 8))
    while (bins := count_in_bins(pixels, step, depth, room)) is None:
        depth -= 1
    while len(bins.colours) < fewest_bins and depth < 8:
        depth += 1
        finer = count_in_bins(pixels, step, depth, room)
        if finer is None:
            break
        bins = finer
    return bins


def _protect(
    whole: Bins, frames: np.ndarray, protection: np.ndarray, exact: bool, samples: int, fewest_bins: int
) -> tuple[Bins, np.ndarray]:
    """Count the protected pixels by themselves, so that a small area is not missed, and add them to the bins."""
    layers = []
    for level in range(_PROTECTION_LEVELS):
        covered = protection > 255 * (level + 0.25) / _PROTECTION_LEVELS
        if covered.any():
            pixels = frozen(frames[:, covered].ravel())
            counted = count_in_bins(pixels, step=1, depth=8, room=_EXACT_COLOURS) if exact else None
            layers.append(counted or _sample(pixels, samples // 2, fewest_bins // 2))
    if not layers:
        return whole, np.zeros(len(whole.colours))

    area = max(1.0, layers[0].counts.sum())
    wanted = whole.counts.sum() * _PROTECTED_SHARE / (1 - _PROTECTED_SHARE)
    boost = np.clip(wanted / area, _LEAST_PROTECTION, _MOST_PROTECTION) / _PROTECTION_LEVELS
    colours, homes = np.unique(np.concatenate([bins.colours for bins in (whole, *layers)]), return_inverse=True)
    own, added = np.split(homes, [len(whole.colours)])
    # A colour that only the protected count drew stands for one pixel of the picture.
    counts = np.maximum(np.bincount(own, whole.counts, len(colours)), 1)
    importance = np.maximum(np.bincount(own, whole.importance, len(colours)), 0.1)
    protected = boost * np.bincount(added, np.concatenate([bins.counts for bins in layers]), len(colours))
    return Bins(colours, counts, importance), protected
