"""From pixels and a palette to indices, by the dither that the settings name.

The picture depends only on the set of colours, never on their order or on how they were found. That is
why reordering a palette, or giving back one that was fitted, changes nothing.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from kmeans_studio import srgb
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
from kmeans_studio.imaging.effort import EFFORT
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.indices import restore_exact
from kmeans_studio.imaging.remap import remap
from kmeans_studio.imaging.trellis import TrellisSettings, dither_automatically
from kmeans_studio.imaging.trellis.tuning import measure_misfit
from kmeans_studio.jobs import Job, quietly
from kmeans_studio.native.compiling import frozen
from kmeans_studio.palette import Colour

_MOST_PINNED_RUNS = 16  # colours that the dither itself steers round; each costs it a comparison for every pixel
_BAND_ROWS = 64  # blended at a time, to keep the working arrays small

_Mapping = Callable[[np.ndarray], Job[np.ndarray]]  # one frame's packed pixels to its indices


class RenderSettings(NamedTuple):
    space: str
    dither: str
    strength: float
    effort: str
    min_region: int
    smooth: bool  # flat segments with smooth edges, in place of any dither
    thrift: float  # from 0, the best look, to 1, the fewest bytes that do not smear
    pinned: tuple[Colour, ...]  # colours whose pixels no dither may change


def canonical(colours: np.ndarray) -> np.ndarray:
    """The distinct colours: opaque before translucent before clear, and each from dark to light."""
    colours = np.unique(np.where(colours < VISIBLE, 0, colours).astype(np.uint32))
    lightness = coordinates(colours, SEEN)[0]
    transparency = ~colours >> 24
    return colours[np.lexsort((lightness, transparency))]


def render(
    frames: np.ndarray,
    colours: np.ndarray,
    histogram: Histogram,
    settings: RenderSettings,
    protection: np.ndarray | None = None,
) -> Job[np.ndarray]:
    """(frames, height, width) indices into `canonical` colours, for packed pixels.

    `protection` is (height, width), from 0 for ordinary to 255. Nothing is read from the histogram that depends
    on how finely it was sampled.
    """
    dithered = takes_dither(colours, histogram, settings)
    if dithered:
        mapping = _dither(frames, colours, histogram, settings, protection)
    else:
        mapping = partial(_map_plainly, colours=colours, settings=settings, protection=protection)
    pinned = as_packed(settings.pinned)

    def render_frame(frame: np.ndarray) -> Job[np.ndarray]:
        pixels = reachable_alpha(frame, colours, histogram)
        indices = yield from mapping(pixels)
        if dithered and len(pinned):
            restore_exact(pixels, indices, colours, pinned)
        return indices

    if len(frames) == 1:
        return (yield from render_frame(frames[0]))[None]
    indices = np.empty(frames.shape, np.uint8)
    for number, frame in enumerate(frames):
        indices[number] = yield from quietly("Mapping frames", render_frame(frame), number / len(frames))
        if dithered and number > 0:
            # What did not change, since the start or the last frame, keeps its index, or the grain would flicker.
            for earlier in (0, number - 1):
                np.copyto(indices[number], indices[earlier], where=frame == frames[earlier])
    return indices


def takes_dither(colours: np.ndarray, histogram: Histogram, settings: RenderSettings) -> bool:
    if settings.dither == "none" or settings.strength == 0 or len(colours) == 1:
        return False
    if settings.smooth or settings.min_region > 1:
        return False
    if settings.dither == "auto" and histogram.line_art:
        return False
    is_lossless = histogram.exact and np.isin(histogram.colours, colours).all()
    return not is_lossless


def _dither(
    frames: np.ndarray,
    colours: np.ndarray,
    histogram: Histogram,
    settings: RenderSettings,
    protection: np.ndarray | None,
) -> _Mapping:
    if settings.dither == "auto":
        trellis = TrellisSettings(
            misfit=measure_misfit(frames, colours),
            flat=np.concatenate([histogram.flat, as_packed(settings.pinned[:_MOST_PINNED_RUNS])]),
            is_drawn=histogram.is_drawn,
            strength=settings.strength,
            thrift=settings.thrift,
            copied_rows=EFFORT[settings.effort].copied_rows,
        )
        return partial(dither_automatically, colours=colours, settings=trellis, protection=protection)

    from kmeans_studio.imaging.dither import bayer, diffuse  # the defaults never need these

    space = OPPONENT_SRGB if settings.space == "oklab" else SPACES["srgb"]
    if settings.dither == "bayer":
        return partial(bayer, colours=colours, space=space, strength=settings.strength)
    return partial(diffuse, colours=colours, space=space, name=settings.dither, strength=settings.strength)


def _map_plainly(
    pixels: np.ndarray, colours: np.ndarray, settings: RenderSettings, protection: np.ndarray | None
) -> Job[np.ndarray]:
    indices, _ = yield from remap(pixels, colours, SPACES[settings.space])
    if settings.min_region > 1:
        from kmeans_studio.imaging.regions import absorb_small_regions

        yield from absorb_small_regions(indices, colours, settings.min_region)
    return indices


def reachable_alpha(pixels: np.ndarray, colours: np.ndarray, histogram: Histogram) -> np.ndarray:
    """Without translucent entries, a pixel is cut out at half alpha; without a clear one, laid on white."""
    offers_clear = bool((colours < VISIBLE).any())
    offers_translucent = ((colours >= VISIBLE) & (colours < OPAQUE)).any()
    lacks_an_entry = histogram.has_translucent or (histogram.has_clear and not offers_clear)
    if offers_translucent or not lacks_an_entry:
        return pixels
    settle = srgb.cut_out if offers_clear else srgb.on_matte
    settled = np.empty(pixels.shape, np.uint32)
    for start in range(0, len(pixels), _BAND_ROWS):
        rows = slice(start, start + _BAND_ROWS)
        settled[rows] = pack(settle(unpack(pixels[rows])))
    return frozen(settled)
