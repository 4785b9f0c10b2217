"""What each thrift allows."""

from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.colour import SEEN, coordinates
from kmeans_studio.imaging.histogram import Histogram

_SAMPLES = 512
# Each pair is for a thrift of 0 and of 1. Past the second, faces grow specks and moving edges leave trails.
_CODE_WORTH = (0.004, 0.045)
_KEEPING = (0.95, 0.7)
_WORTH_OF_GRAIN = (0.15, 0.7)  # in typical errors
_REST = (0.3, 0.5)  # in typical errors
_DRAWN_THRIFT = 0.4  # beside flat colour nothing is hidden, so a drawing gets this share of the thrift


class Allowance(NamedTuple):
    code_worth: float  # the error, in Oklab, that is worth one LZW code
    keeping: float  # scales the error of a pixel that is left as it is
    rest: int  # levels: a change no larger than this is not painted


def allowance(thrift: float, typical_error: float, is_drawn: bool) -> Allowance:
    """A coarse palette has a grain of its own, under which more can be saved unseen."""
    if is_drawn:
        thrift *= _DRAWN_THRIFT

    def between(ends: tuple[float, float]) -> float:
        return float(np.interp(thrift, (0, 1), ends))

    code_worth = float(np.hypot(between(_CODE_WORTH), between(_WORTH_OF_GRAIN) * typical_error))
    if is_drawn:
        return Allowance(code_worth, keeping=1.0, rest=0)
    return Allowance(code_worth, between(_KEEPING), int(255 * between(_REST) * typical_error))


def typical_error(histogram: Histogram, colours: np.ndarray) -> float:
    """The root mean square distance in Oklab from a visible pixel to the nearest of the packed colours."""
    if not len(histogram.colours):
        return 0.0
    reached = histogram.counts.cumsum()
    drawn = histogram.colours[reached.searchsorted((np.arange(_SAMPLES) + 0.5) / _SAMPLES * reached[-1])]
    gaps = coordinates(drawn, SEEN)[:, :, None] - coordinates(colours, SEEN)[:, None]
    return float(np.sqrt((gaps**2).sum(0).min(1).mean()))
