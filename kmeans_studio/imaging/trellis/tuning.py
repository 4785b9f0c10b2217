"""The automatic dither's constants, and how they follow from the picture, the palette and the thrift.

They were fitted to SSIMULACRA 2 at normal size and enlarged, and to measures of banding, specks and patterned
grain, and then held back where the eye disagreed. Lengths are in typical errors, so they suit any K.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.imaging.colour import SEEN, VISIBLE, points_of
from kmeans_studio.imaging.survey import scattered, size_share

_ERROR_SAMPLES = 1024  # a thousand pixels settle a mean
_SPARSE_PROBES = 2**16  # to find those among clear pixels
_UNSEEN = 0.003  # a typical error this small is not worth more bits, however exact the rest of the picture is
_USUAL_ERROR = 0.015  # that of a photo in about 100 colours
_MOST_FINENESS = 1.15
# The scales of the colour axes where entries are far apart. With less, a pale cloud takes a hat's yellow.
_SPARSE_RED_GREEN = 0.75
_SPARSE_YELLOW_BLUE = 1.2


class Tuning(NamedTuple):
    """`rows.Diffusion` and `states.Prices` say what each of these does."""

    bit_price: float  # the squared error that one bit is worth in a busy area, in typical squared errors
    smooth_weight: float  # how many times as much error costs in a smooth area
    smooth_contrast: float  # the step of lightness at which a pixel is half smooth and half busy
    red_green: float  # the scales of the colour axes: the eye resolves colour less finely than lightness
    yellow_blue: float
    light_gain_busy: float
    light_gain_smooth: float
    colour_gain_busy: float
    colour_gain_smooth: float
    light_keep_busy: float
    light_keep_smooth: float
    colour_keep_busy: float
    colour_keep_smooth: float
    carry_busy: float
    carry_smooth: float
    rightward: float
    down_left: float  # as a share of what goes down
    limit: float
    most_tint: float  # an entry that is further off in colour is not offered
    speck_share: float
    literal_bits: float  # besides the logarithm of the number of colours
    packed_literal_bits: float  # the same, where a byte holds several pixels
    repeat: float  # as a share of a literal
    repeat_decay: float
    copy_step: float


BEST_LOOK = Tuning(
    bit_price=0.31,
    smooth_weight=3.6,
    smooth_contrast=0.42,
    red_green=0.62,
    yellow_blue=0.8,
    light_gain_busy=0.42,
    light_gain_smooth=0.9,
    colour_gain_busy=0.5,
    colour_gain_smooth=0.45,
    light_keep_busy=0.4,
    light_keep_smooth=0.8,
    colour_keep_busy=0.65,
    colour_keep_smooth=0.65,
    carry_busy=0.33,
    carry_smooth=0.6,
    rightward=0.52,
    down_left=0.2,
    limit=2.8,
    most_tint=3.2,
    speck_share=1.0,
    literal_bits=5.4,
    packed_literal_bits=6.0,
    repeat=0.2,
    repeat_decay=0.78,
    copy_step=0.1,
)
FEWEST_BYTES = BEST_LOOK._replace(
    bit_price=0.95,
    smooth_weight=2.1,
    smooth_contrast=0.5,
    red_green=0.58,
    light_gain_busy=0.6,
    light_gain_smooth=0.94,
    colour_gain_busy=0.42,
    colour_gain_smooth=0.33,
    light_keep_busy=0.5,
    colour_keep_busy=0.35,
    colour_keep_smooth=0.72,
    carry_smooth=0.55,
    rightward=0.55,
    limit=1.9,
    speck_share=0.3,
    literal_bits=6.6,
    repeat=0.16,
    repeat_decay=0.62,
)
# Drawings are mostly flat or evenly shaded, where grain shows more, and costs more, than in a photo.
DRAWING = FEWEST_BYTES._replace(bit_price=0.55)
# In a thumbnail, bytes hardly matter, and every pixel is detail that grain would hide.
THUMBNAIL = BEST_LOOK._replace(
    bit_price=0.01,
    light_gain_busy=0.1,
    colour_gain_busy=0.2,
    carry_busy=0.1,
)
# With a very coarse palette, or one made for other colours, the dither is the picture: all error is passed on.
COARSE = BEST_LOOK._replace(
    bit_price=0.002,
    red_green=1.0,
    yellow_blue=1.0,
    light_gain_busy=0.9,
    light_gain_smooth=1.0,
    colour_gain_busy=0.9,
    colour_gain_smooth=0.95,
    light_keep_busy=0.95,
    light_keep_smooth=0.98,
    colour_keep_busy=0.95,
    colour_keep_smooth=0.98,
    carry_busy=0.45,
    carry_smooth=0.45,
    rightward=0.45,
    down_left=0.35,
    limit=5.0,
    most_tint=8.0,
    speck_share=0.0,
)


class Misfit(NamedTuple):
    """How well a palette suits a picture."""

    typical_error: float  # the root mean square distance from a pixel to its nearest entry, in `SEEN`
    light_error: float  # the same, in lightness alone
    bias: float  # the share of the squared error that comes of entries not being the means of their pixels

    @property
    def coarseness(self) -> float:
        """From 0, for a palette that was fitted to the picture, to 1 for a very small or a foreign one."""
        small = (self.typical_error - 0.06) / 0.08
        foreign = min(8 * (self.bias - 0.25), 25 * self.typical_error)
        return float(np.clip(max(small, foreign), 0, 1))

    @property
    def sparseness(self) -> float:
        """From 0, for most photos in 16 colours or more, to 1 for a colourful one in 8."""
        return float(np.clip((self.typical_error - 0.035) / 0.015, 0, 1))

    @property
    def is_coarse(self) -> bool:
        return self.coarseness >= 0.5

    @property
    def tolerated_error(self) -> float:
        # Colour that the palette cannot show at all, as with greys, is no reason to be careless with lightness.
        return max(min(self.typical_error, 2 * self.light_error), _UNSEEN)


def measure_misfit(frames: np.ndarray, colours: np.ndarray) -> Misfit:
    """For packed pixels of any shape, and packed colours."""
    drawn = _visible_sample(frames.reshape(-1))
    if not len(drawn):
        return Misfit(0.0, 0.0, 0.0)
    points = points_of(drawn, SEEN)
    centers = points_of(colours, SEEN)
    labels = nearest(points, centers)
    totals = tally(points, np.ones(len(points)), labels, centers)
    error = max(totals.error.sum(), 1e-12)
    light_errors = points[:, 0] - centers[labels, 0]
    # Products of different pixels' errors average out around a true mean.
    shared = ((totals.pull**2).sum(1) - totals.error) / np.maximum(totals.weight - 1, 1)
    return Misfit(
        typical_error=float(np.sqrt(error / len(points))),
        light_error=float(np.sqrt((light_errors**2).mean())),
        bias=float(shared.sum() / error),
    )


def _visible_sample(pixels: np.ndarray) -> np.ndarray:
    for probes in (_ERROR_SAMPLES, _SPARSE_PROBES):
        drawn = pixels[scattered(probes, len(pixels))]
        drawn = drawn[drawn >= VISIBLE]
        if len(drawn) >= _ERROR_SAMPLES // 2:
            break
    return drawn[:_ERROR_SAMPLES]


def tuning_for(misfit: Misfit, pixels: int, is_drawn: bool, thrift: float) -> Tuning:
    """For a picture of so many `pixels`."""
    size = size_share(pixels)
    # The finer the palette, the less anyone sees of a given share of its error.
    fineness = (_USUAL_ERROR / misfit.tolerated_error) ** 0.6
    if is_drawn:
        best_look = DRAWING
    else:
        photo = BEST_LOOK._replace(bit_price=BEST_LOOK.bit_price * min(fineness, _MOST_FINENESS))
        best_look = _blend(THUMBNAIL, photo, size)
    # In a thumbnail, a whole eye is a few pixels, so smearing starts sooner.
    highest_price = FEWEST_BYTES.bit_price * fineness * (0.4 + 0.6 * size)
    fewest_bytes = FEWEST_BYTES._replace(bit_price=max(highest_price, best_look.bit_price))

    best_look = _blend(_minding_hue(best_look, misfit), COARSE, misfit.coarseness)
    fewest_bytes = _blend(_minding_hue(fewest_bytes, misfit), COARSE, 0.9 * misfit.coarseness)
    return _blend(best_look, fewest_bytes, thrift)


def _minding_hue(tuning: Tuning, misfit: Misfit) -> Tuning:
    """The eye forgives a wrong hue in fine grain, but a sparse palette spreads it over whole areas."""
    careful = tuning._replace(red_green=_SPARSE_RED_GREEN, yellow_blue=_SPARSE_YELLOW_BLUE)
    return _blend(tuning, careful, misfit.sparseness)


def _blend(start: Tuning, end: Tuning, share: float) -> Tuning:
    return Tuning(*(first + (last - first) * share for first, last in zip(start, end, strict=True)))
