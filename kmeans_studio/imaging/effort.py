"""What each effort spends."""

from typing import NamedTuple

from kmeans_studio.settings.image import Settings


class Effort(NamedTuple):
    samples: int  # pixels counted for the histogram
    bins: int  # the fewest bins worth fitting
    min_gain: float  # of one iteration, as a share of the inertia
    swaps: tuple[int, int, int]  # rounds: the fewest and most for a photo (a megapixel earns one), for artwork
    reach: tuple[int, int]  # rows above, and vectors across, that the automatic dither may copy from
    bit_price: float  # the squared error that one bit is worth, in typical squared errors
    restarts: int = 0  # divided by K, since few centres are the most easily stuck


EFFORT = {
    "fast": Effort(2**15, 1000, 0.01, (0, 0, 1), (1, 1), 0.25),
    "balanced": Effort(98_304, 2800, 0.003, (0, 3, 8), (1, 1), 0.25),
    "best": Effort(2**22, 30_000, 0.00002, (40, 40, 40), (15, 4), 0.27, 128),
}


def histogram_size(settings: Settings, pixels: int) -> tuple[int, int]:
    """How many pixels to count, and the fewest bins to fill."""
    effort = EFFORT[settings.effort]
    # A large photo hides small things from a fixed number of samples.
    samples = max(effort.samples, min(4 * effort.samples, pixels // 32))
    if settings.space == "srgb" and settings.effort != "best" and settings.k != "auto" and settings.k <= 96:
        # Few centres are each the mean of many samples, and plain squared error has no accents to find.
        return (samples // 3, effort.bins // 4) if settings.k <= 32 else (samples // 2, effort.bins * 3 // 4)
    return samples, effort.bins
