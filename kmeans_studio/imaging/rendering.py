"""From pixels and a palette to indices, by the dither that the settings name.

The picture depends only on the set of colours, never on their order or on how they were found. That is
why reordering a palette, or giving back one that was fitted, changes nothing.
"""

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
from kmeans_studio.imaging.lookup import nearest_entries
from kmeans_studio.imaging.trellis import TrellisSettings, dither_automatically
from kmeans_studio.imaging.trellis.tuning import measure_misfit
from kmeans_studio.jobs import Job
from kmeans_studio.native.compiling import frozen
from kmeans_studio.palette import Colour

_MOST_PINNED_RUNS = 16  # colours that the dither itself steers round; each costs it a comparison for every pixel
_BAND_ROWS = 64  # blended at a time, to keep the working arrays small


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
    """(1, height, width) indices into `canonical` colours, for one frame of packed pixels in that shape.

    `protection` is (height, width), from 0 for ordinary to 255. Nothing is read from the histogram that depends
    on how finely it was sampled.
    """
    [frame] = frames
    pixels = reachable_alpha(frame, colours, histogram)
    if not takes_dither(colours, histogram, settings):
        indices = yield from _map_plainly(pixels, colours, settings, protection)
        return indices[None]
    indices = yield from _dither(pixels, colours, histogram, settings, protection)
    if settings.pinned:
        restore_exact(pixels, indices, colours, as_packed(settings.pinned))
    return indices[None]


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
    pixels: np.ndarray,
    colours: np.ndarray,
    histogram: Histogram,
    settings: RenderSettings,
    protection: np.ndarray | None,
) -> Job[np.ndarray]:
    if settings.dither == "auto":
        trellis = TrellisSettings(
            misfit=measure_misfit(pixels, colours),
            flat=np.concatenate([histogram.flat, as_packed(settings.pinned[:_MOST_PINNED_RUNS])]),
            is_drawn=histogram.is_drawn,
            strength=settings.strength,
            thrift=settings.thrift,
            copied_rows=EFFORT[settings.effort].copied_rows,
        )
        return dither_automatically(pixels, colours, trellis, protection)

    from kmeans_studio.imaging.dither import bayer, diffuse  # the defaults never need these

    space = OPPONENT_SRGB if settings.space == "oklab" else SPACES["srgb"]
    if settings.dither == "bayer":
        return bayer(pixels, colours, space, settings.strength)
    return diffuse(pixels, colours, space, settings.dither, settings.strength)


def _map_plainly(
    pixels: np.ndarray, colours: np.ndarray, settings: RenderSettings, protection: np.ndarray | None
) -> Job[np.ndarray]:
    indices = yield from nearest_entries(pixels, colours, SPACES[settings.space])
    if settings.smooth:
        from kmeans_studio.imaging.poster import smooth_segments

        return (yield from smooth_segments(indices, colours, settings.min_region, protection))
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
