"""The automatic dither: error diffusion that weighs each choice against the bytes it will cost.

PNG, GIF and WebP all shrink by pointing back at earlier pixels. Along a row, a pixel can be a new index,
continue a run, or copy a stretch of a row above. Each of these is a state with a price in bits, and a
Viterbi search finds the path with the least bits plus visible error. Every state carries its own diffused
error, so a run or a copy pays for the drift that it causes, and the grain does not turn into streaks.

Error is cheap where texture hides it. Flat areas take their nearest entry and pass no error on.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.imaging.colour import DITHERING, SEEN
from kmeans_studio.imaging.effort import Effort
from kmeans_studio.imaging.remap import Entries, make_entries, remap_rows
from kmeans_studio.imaging.trellis_kernel import COPIES, LITERALS, NEVER, RUNS, dither_strip, strip_buffers
from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import chunks, spread_job

_STRIP_ROWS = 128
# Rows dithered and thrown away above a strip, so that its error is already flowing: no seam. With a coarse
# palette, error lives longer and takes more rows to build up.
_LEAD_IN, _COARSE_LEAD_IN = 6, 48
_WINDOW = 32_768  # how far back deflate can point

# These are fitted to SSIMULACRA 2 and Butteraugli, and held back where the eye disagreed with them.
_TEXTURE = 0.028  # the contrast at which error starts to hide
_GAIN = np.array([0.66, 0.52, 0.52, 0.66])  # for each channel, how much diffused error moves the target
_KEEP = np.array([0.66, 0.55, 0.55, 0.66])  # how much of it lives on; the rest is forgotten, or it would smear far
_LIMIT = 6  # on diffused error, in typical errors; more shows as stray dots
_TINT = 4  # typical errors; an entry that is further off in colour shows as specks, however right its lightness
_RIGHTWARD = 0.42  # the share that goes along the row; less shows as upright streaks
_CARRY = 0.46  # the same, as each path reckons it
_UNSEEN = 0.003  # a typical error this small is not worth more bits, however exact the rest of the picture is
_LITERAL_BITS = 3.8  # besides the logarithm of the number of colours
_RUN_BITS = 8.8  # besides a literal
_COPY_BITS = 12.8  # besides the logarithm of the distance


class Misfit(NamedTuple):
    typical_error: float  # the root mean square distance from a pixel to its nearest entry, in `SEEN`
    light_error: float  # the same, in lightness alone
    bias: float  # the share of the squared error that comes of entries not being the means of their pixels

    @property
    def coarseness(self) -> float:
        """From 0 to 1. With a very coarse palette, or one made for other colours, the dither is the picture."""
        foreign = min(8 * (self.bias - 0.2), 25 * self.typical_error)
        return float(np.clip(max((self.typical_error - 0.05) / 0.08, foreign), 0, 1))


def dither_for_size(
    pixels: np.ndarray, colours: np.ndarray, flat: np.ndarray, misfit: Misfit, strength: float, effort: Effort
) -> Job[np.ndarray]:
    height, width = pixels.shape
    entries, indices = make_entries(colours, DITHERING), np.empty(pixels.shape, np.uint8)
    anchors = make_entries(colours, SEEN)  # a pixel chooses among the neighbours of the entry that has its hue
    per_byte = 8 if len(colours) <= 2 else 4 if len(colours) <= 4 else 2 if len(colours) <= 16 else 1
    shifts, prices = _states(len(colours), width, per_byte, effort.reach)
    choices, feedback = _choices(entries, misfit.typical_error), _feedback(misfit, strength, effort.bit_price)
    choice_colours = np.ascontiguousarray(entries.table[:, choices].transpose(1, 0, 2))
    shared = (DITHERING, entries, choices, choice_colours, np.array(flat), shifts, prices, feedback, per_byte)
    lead_in = _LEAD_IN + int((_COARSE_LEAD_IN - _LEAD_IN) * misfit.coarseness**2)

    def work(start: int, stop: int) -> None:
        first = max(0, start - lead_in)
        strip = np.empty((stop - first, width), np.uint8)
        remap_rows(pixels[first:stop], SEEN, anchors, strip)
        dither_strip(pixels[first:stop], *shared, *strip_buffers(width, int(shifts[:, 0].max()) + 1), strip)
        indices[start:stop] = strip[start - first :]

    yield from spread_job("Dithering", work, chunks(height, width * 30, most=max(1, height // _STRIP_ROWS)))
    return indices


def _feedback(misfit: Misfit, strength: float, bit_price: float) -> np.ndarray:
    """Rows: each channel's gain; what it keeps; the limit, rightward share, error weight and texture; the carry."""
    typical_error, light_error, coarse = misfit.typical_error, misfit.light_error, misfit.coarseness
    # Colour that the palette cannot show at all, as with greys, is no reason to be careless with lightness.
    tolerated = max(min(typical_error, 2 * light_error), _UNSEEN)
    weight = 1 / (bit_price * (1 - 0.9 * coarse) * strength * tolerated**2)
    gain, keep = (_GAIN + (1 - _GAIN) * coarse) * strength, _KEEP + (0.98 - _KEEP) * coarse
    rest = [_LIMIT * typical_error, _RIGHTWARD, min(weight, 1e9), _TEXTURE**-2]
    return np.array([gain, keep, rest, [_CARRY * strength] * 4], np.float32)


def _states(count: int, width: int, per_byte: int, reach: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """For each vector of states: (rows up, columns across) of its first lane; and each state's price in
    bits to enter."""
    stride = -(-width // per_byte) + 1
    rows, across = range(1, min(reach[0], _WINDOW // stride) + 1), range(-8 * reach[1], 8 * reach[1], LANES)
    shifts = np.array([(0, 0)] * COPIES + [(up, side) for up in rows for side in across])
    sideways = shifts[:, 1:] + np.arange(LANES)
    distance = shifts[:, :1] * stride - sideways / per_byte
    usable = (sideways % per_byte == 0) & (distance >= 1) & (distance <= _WINDOW)
    prices = np.where(usable, _COPY_BITS + np.log2(np.maximum(distance, 1)), NEVER)
    prices[LITERALS] = np.log2(count) - (per_byte > 1) + _LITERAL_BITS
    prices[RUNS] = prices[LITERALS] + _RUN_BITS
    return shifts, prices.astype(np.float32)


def _choices(entries: Entries, typical_error: float) -> np.ndarray:
    """For each entry, the 16 that may stand in for it. Lane n holds the nearest whose number is n modulo
    16, so that an entry keeps its lane, and its run, from one pixel to the next."""
    points = np.nan_to_num(entries.table, posinf=100)
    gaps = sum((axis[: entries.size, None] - axis) ** 2 for axis in points)
    nearest = np.reshape(gaps, (entries.size, -1, LANES)).argmin(1) * LANES + np.arange(LANES)
    tints = sum((axis[: entries.size, None] - axis[nearest]) ** 2 for axis in points[1:3])
    return np.where(
        (nearest < entries.size) & (tints <= max(_TINT * typical_error, 0.02) ** 2),
        nearest,
        np.arange(entries.size)[:, None],
    ).astype(np.int32)
