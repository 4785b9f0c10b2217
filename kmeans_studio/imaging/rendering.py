"""From pixels and a palette to indices, by the dither that the settings name.

The picture depends only on the set of colours, never on their order or on how they were found. That is
why reordering a palette, or giving back one that was fitted, changes nothing.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.imaging.colour import (
    OPAQUE,
    OPPONENT_SRGB,
    SEEN,
    SPACES,
    VISIBLE,
    as_packed,
    coordinates,
    pack,
    unpack,
)
from kmeans_studio.imaging.dither import bayer, diffuse
from kmeans_studio.imaging.effort import EFFORT
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.indices import restore_exact
from kmeans_studio.imaging.regions import absorb_small_regions
from kmeans_studio.imaging.remap import remap
from kmeans_studio.imaging.trellis import Misfit, dither_for_size
from kmeans_studio.jobs import Job, quietly
from kmeans_studio.native.compiling import frozen
from kmeans_studio.palette import Colour

_ERROR_SAMPLES = 1024
_MOST_PINNED_RUNS = 16  # colours that the dither itself steers round; each costs it a comparison for every pixel


class RenderSettings(NamedTuple):
    space: str
    dither: str
    strength: float
    effort: str
    min_region: int
    smooth: bool  # round off the edges of flat segments
    thrift: float  # from 0, the best look, to 1, the fewest bytes that do not smear
    pinned: tuple[Colour, ...]  # colours whose pixels no dither may change


def canonical(colours: np.ndarray) -> np.ndarray:
    """The distinct colours: opaque before translucent before clear, and each from dark to light."""
    colours = np.unique(np.where(colours < VISIBLE, 0, colours).astype(np.uint32))
    return colours[np.lexsort((coordinates(colours, SEEN)[0], ~colours >> 24))]


def render(
    frames: np.ndarray,
    colours: np.ndarray,
    histogram: Histogram,
    settings: RenderSettings,
    protection: np.ndarray | None = None,
) -> Job[np.ndarray]:
    """(frames, height, width) indices into `canonical` colours, for packed pixels."""
    lossless = histogram.exact and len(histogram.colours) <= len(colours) and np.isin(histogram.colours, colours).all()
    plain = lossless or len(colours) == 1 or settings.strength == 0 or settings.min_region > 1
    dither = "none" if plain or (settings.dither == "auto" and histogram.line_art) else settings.dither
    misfit = _misfit(histogram, colours) if dither == "auto" and len(histogram.colours) else Misfit(0, 0, 0)

    pinned = as_packed(settings.pinned)
    linear = OPPONENT_SRGB if settings.space == "oklab" else SPACES["srgb"]

    def render_frame(frame: np.ndarray) -> Job[np.ndarray]:
        pixels, strength = reachable_alpha(frame, colours, histogram), settings.strength
        if dither == "none":
            indices, _ = yield from remap(pixels, colours, SPACES[settings.space])
            if settings.min_region > 1:
                yield from absorb_small_regions(indices, colours, settings.min_region)
            return indices
        if dither == "auto":
            flat = np.concatenate([histogram.flat, pinned[:_MOST_PINNED_RUNS]])
            indices = yield from dither_for_size(pixels, colours, flat, misfit, strength, EFFORT[settings.effort])
        elif dither == "bayer":
            indices = yield from bayer(pixels, colours, linear, strength)
        else:
            indices = yield from diffuse(pixels, colours, linear, dither, strength)
        if len(pinned):
            restore_exact(pixels, indices, colours, pinned)
        return indices

    if len(frames) == 1:
        return (yield from render_frame(frames[0]))[None]
    indices = np.empty(frames.shape, np.uint8)
    for number, frame in enumerate(frames):
        indices[number] = yield from quietly("Mapping frames", render_frame(frame), number / len(frames))
        # What did not change, since the start or the last frame, keeps its index, or the grain would flicker.
        for earlier in (0, number - 1) if number and dither != "none" else ():
            np.copyto(indices[number], indices[earlier], where=frame == frames[earlier])
    return indices


def reachable_alpha(pixels: np.ndarray, colours: np.ndarray, histogram: Histogram) -> np.ndarray:
    """Without translucent entries, a pixel is cut out at half alpha; without a clear one, laid on white."""
    has_clear = bool((colours < VISIBLE).any())
    if ((colours >= VISIBLE) & (colours < OPAQUE)).any() or not (
        histogram.has_translucent or (histogram.has_clear and not has_clear)
    ):
        return pixels
    out = np.empty(pixels.shape, np.uint32)
    for start in range(0, len(pixels), 64):
        rows = pixels[start : start + 64]
        if has_clear:
            out[start : start + 64] = np.where(rows >= 0x80000000, rows | OPAQUE, 0)
        else:
            levels = unpack(rows).astype(np.uint16)
            out[start : start + 64] = pack(255 - ((255 - levels) * levels[..., 3:] + 127) // 255) | OPAQUE
    return frozen(out)


def _misfit(histogram: Histogram, colours: np.ndarray) -> Misfit:
    # Pixels drawn evenly from the histogram: a thousand settle a mean.
    reached = histogram.counts.cumsum()
    drawn = reached.searchsorted((np.arange(_ERROR_SAMPLES) + 0.5) * (reached[-1] / _ERROR_SAMPLES))
    points, centers = (np.ascontiguousarray(coordinates(x, SEEN).T, float) for x in (histogram.colours[drawn], colours))
    labels = nearest(points, centers)
    totals, light = tally(points, np.ones(len(points)), labels, centers), points[:, 0] - centers[labels, 0]
    # Products of different pixels' errors average out around a true mean.
    shared = ((totals.pull**2).sum(1) - totals.error) / np.maximum(totals.weight - 1, 1)
    error = max(totals.error.sum(), 1e-12)
    return Misfit(float(np.sqrt(error / len(points))), float(np.sqrt((light**2).mean())), float(shared.sum() / error))
