"""What each thrift allows."""

from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.colour import SEEN, coordinates
from kmeans_studio.imaging.histogram import Histogram

_SAMPLES = 512
# Each pair is for a thrift of 0 and of 1. Past the second, faces grow specks and moving edges leave trails.
_CODE_WORTH = (0.004, 0.045)
_STILL_CODE_WORTH = (0.011, 0.036)  # from where the dither for stills leaves off
_DRAWN_CODE_WORTH = (0.004, 0.028)  # beside flat colour nothing is hidden
# A coarse palette has a grain of its own, under which more can be saved unseen. These are in typical errors.
_REST = (0.3, 0.5)
_THRIFTY_GRAIN = (0.0, 0.5)
_GRAIN = ((64, 128, 250), (1.3, 0.9, 0.15))  # (colours, worth): whoever asks for every colour wants the best look
# The more error there is, the more of it would flicker if it were painted anew: (code worths, scales).
_KEEPING = ((0.004, 0.02, 0.045), (1.0, 0.8, 0.7))
# Grain breaks up strings, so the dither weakens as thrift starts to rise: (thrifts, scales).
_DIFFUSION = ((0, 0.5), (1.0, 0.7))


class Allowance(NamedTuple):
    code_worth: float  # the error, in Oklab, that is worth one LZW code
    keeping: float  # scales the error of a pixel that is left as it is
    rest: int  # levels: a change no larger than this is not painted
    diffusion: float  # scales the strength of the search's dither


def allowance(thrift: float, colours: int, typical_error: float, is_drawn: bool, is_still: bool) -> Allowance:
    def between(ends: tuple[float, float]) -> float:
        return float(np.interp(thrift, (0, 1), ends))

    diffusion = float(np.interp(thrift, *_DIFFUSION))
    if is_drawn:
        return Allowance(between(_DRAWN_CODE_WORTH), keeping=1.0, rest=0, diffusion=diffusion)
    grain = (np.interp(colours, *_GRAIN) + between(_THRIFTY_GRAIN)) * typical_error
    code_worth = float(np.hypot(between(_STILL_CODE_WORTH if is_still else _CODE_WORTH), grain))
    keeping = float(np.interp(code_worth, *_KEEPING))
    return Allowance(code_worth, keeping, rest=int(255 * between(_REST) * typical_error), diffusion=diffusion)


def typical_error(histogram: Histogram, colours: np.ndarray) -> float:
    """The root mean square distance in Oklab from a visible pixel to the nearest of the packed colours."""
    if not len(histogram.colours):
        return 0.0
    reached = histogram.counts.cumsum()
    drawn = histogram.colours[reached.searchsorted((np.arange(_SAMPLES) + 0.5) / _SAMPLES * reached[-1])]
    gaps = coordinates(drawn, SEEN)[:, :, None] - coordinates(colours, SEEN)[:, None]
    return float(np.sqrt((gaps**2).sum(0).min(1).mean()))
