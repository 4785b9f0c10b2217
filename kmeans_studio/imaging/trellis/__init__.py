"""The automatic dither: error diffusion that weighs each choice against the bytes it will cost.

PNG, GIF and WebP all shrink by pointing back at earlier pixels. Along a row, a pixel can be a new entry,
continue a run, or copy a stretch of a row above. Each of these is a state with a price in bits, and a
search (Viterbi, 1967) finds the path with the least bits plus visible error. Every state carries its own
diffused error, so a run or a copy pays for the drift that it causes, and the grain does not turn into streaks.

Smooth areas pass on most of their error, so that they do not band. Busy areas pass on little, and so stay
sharp. Flat areas take their nearest entry and pass on none.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.colour import OPPONENT_SRGB, Space, make_space, seen_space
from kmeans_studio.imaging.indices import restore_exact
from kmeans_studio.imaging.lookup import row_mapper
from kmeans_studio.imaging.remap import make_entries
from kmeans_studio.imaging.trellis.rows import MARGIN, Diffusion, make_lines
from kmeans_studio.imaging.trellis.search import Choices, make_trail
from kmeans_studio.imaging.trellis.states import GROUP, Prices, make_history, make_offers, pixels_per_byte
from kmeans_studio.imaging.trellis.strips import dither_strip
from kmeans_studio.imaging.trellis.tuning import COARSE, Misfit, Tuning, tuning_for
from kmeans_studio.jobs import Job
from kmeans_studio.native.scalars import float32
from kmeans_studio.native.threads import chunks, spread_job

_STRIP_ROWS = 128
_PIXEL_COST = 15  # nanoseconds
# Rows dithered and thrown away above a strip, so that its error is already flowing and no seam shows. With a
# coarse palette, error lives longer and takes more rows to build up.
_LEAD_IN = 6
_COARSE_LEAD_IN = 48
_SPECKLESS_ERROR = 0.02  # with a finer palette there is always a nearer entry, so the search need not look for specks
_LEAST_TINT = 0.02  # an entry this near in colour never shows as a speck


class TrellisSettings(NamedTuple):
    misfit: Misfit
    flat: np.ndarray  # packed colours that take no grain
    is_drawn: bool  # rather than photographed
    strength: float
    thrift: float
    copied_rows: int


def dither_automatically(
    pixels: np.ndarray, colours: np.ndarray, settings: TrellisSettings, protection: np.ndarray | None = None
) -> Job[np.ndarray]:
    """The indices for (height, width) packed pixels. `protection` has their shape, from 0 to 255."""
    if settings.misfit.is_coarse and len(colours) > GROUP and settings.thrift == 0:
        return (yield from _diffuse_plainly(pixels, colours, settings))
    return (yield from _search_strips(pixels, colours, settings, protection))


def _diffuse_plainly(pixels: np.ndarray, colours: np.ndarray, settings: TrellisSettings) -> Job[np.ndarray]:
    """To mix a colour from a foreign palette can take any of its entries, and the search offers only a few."""
    from kmeans_studio.imaging.dither import diffuse  # most runs never need it

    indices = yield from diffuse(pixels, colours, OPPONENT_SRGB, "floyd-steinberg", settings.strength)
    restore_exact(pixels, indices, colours, settings.flat)
    return indices


def _search_strips(
    pixels: np.ndarray, colours: np.ndarray, settings: TrellisSettings, protection: np.ndarray | None
) -> Job[np.ndarray]:
    height, width = pixels.shape
    misfit = settings.misfit
    tuning = tuning_for(misfit, pixels.size, settings.is_drawn, settings.thrift)
    space = _space(tuning, misfit)
    entries = make_entries(colours, space)
    # The nearest entry only decides which are on offer, so a space that is quicker to reach will do for it.
    find_nearest = yield from row_mapper(pixels, colours, OPPONENT_SRGB)
    offers = make_offers(entries, max(tuning.most_tint * misfit.typical_error, _LEAST_TINT))
    prices = _prices(tuning, len(colours))
    rule = _diffusion(tuning, misfit, settings.strength)
    per_byte = pixels_per_byte(len(colours))
    rows_up = _rows_to_copy(per_byte, settings)
    lead_in = _LEAD_IN + int((_COARSE_LEAD_IN - _LEAD_IN) * misfit.coarseness**2)
    flat = np.array(settings.flat)
    indices = np.empty(pixels.shape, np.uint8)

    def dither_rows(start: int, stop: int) -> None:
        rows = slice(max(0, start - lead_in), stop)
        strip = np.empty(pixels[rows].shape, np.uint8)
        find_nearest(pixels[rows], strip)
        lines = make_lines(width)
        protected = np.zeros((1 if protection is None else len(strip), len(lines.pixels)), np.uint8)
        if protection is not None:
            protected[:, MARGIN : MARGIN + width] = protection[rows]
        choices = Choices(entries, offers, prices, make_history(width, per_byte, rows_up))
        dither_strip(pixels[rows], protected, flat, space, rule, choices, lines, make_trail(width), strip)
        indices[start:stop] = strip[start - rows.start :]

    strips = chunks(height, width * _PIXEL_COST, most=max(1, height // _STRIP_ROWS))
    yield from spread_job("Dithering", dither_rows, strips)
    return indices


def _space(tuning: Tuning, misfit: Misfit) -> Space:
    if not misfit.is_coarse:
        return seen_space(tuning.red_green, tuning.yellow_blue)
    # Colours that are far apart do not mix to their mean in Oklab: greys would take a tint.
    return make_space(False, OPPONENT_SRGB.matrix * [[1], [tuning.red_green], [tuning.yellow_blue]])


def _rows_to_copy(per_byte: int, settings: TrellisSettings) -> np.ndarray:
    # Whole bytes of several pixels can only shift by even steps, so copying the row just above makes pinstripes.
    nearest_row = 1 if per_byte == 1 or settings.is_drawn else 2
    # More rows are slower to search, and save a few bytes in a hundred.
    count = max(settings.copied_rows, 2 if settings.is_drawn else 1, 1 + int(np.ceil(3 * settings.thrift)))
    return np.arange(nearest_row, nearest_row + count, dtype=np.int64)


def _prices(tuning: Tuning, colours: int) -> Prices:
    is_packed = pixels_per_byte(colours) > 1
    literal = np.log2(colours) + (tuning.packed_literal_bits if is_packed else tuning.literal_bits)
    return Prices(
        literal=float32(literal),
        repeat=float32(literal * tuning.repeat),
        repeat_decay=float32(tuning.repeat_decay),
        copy_step=float32(tuning.copy_step),
    )


def _diffusion(tuning: Tuning, misfit: Misfit, strength: float) -> Diffusion:
    def by_channel(light: float, colour: float) -> np.ndarray:
        return np.array([light, colour, colour, light], np.float32)

    def weight(bit_price: float) -> float:
        return float32(1 / max(bit_price * strength * misfit.tolerated_error**2, 1e-9))

    downward = 1 - tuning.rightward
    return Diffusion(
        gain_busy=by_channel(tuning.light_gain_busy * strength, tuning.colour_gain_busy * strength),
        gain_smooth=by_channel(tuning.light_gain_smooth * strength, tuning.colour_gain_smooth * strength),
        keep_busy=by_channel(tuning.light_keep_busy, tuning.colour_keep_busy),
        keep_smooth=by_channel(tuning.light_keep_smooth, tuning.colour_keep_smooth),
        carry_busy=float32(tuning.carry_busy * strength),
        carry_smooth=float32(tuning.carry_smooth * strength),
        weight_busy=weight(tuning.bit_price),
        weight_smooth=weight(tuning.bit_price / tuning.smooth_weight),
        weight_protected=weight(5 * COARSE.bit_price),
        speck_share=float32(tuning.speck_share if misfit.typical_error > _SPECKLESS_ERROR else 0),
        smooth_contrast=float32((tuning.smooth_contrast * misfit.tolerated_error) ** 2),
        rightward=float32(tuning.rightward),
        down_left=float32(downward * tuning.down_left),
        down=float32(downward * (1 - tuning.down_left)),
        limit=float32(tuning.limit * misfit.typical_error),
    )
