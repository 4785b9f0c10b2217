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


class Sampling(NamedTuple):
    """How finely a histogram is taken."""

    samples: int  # pixels to count
    fewest_bins: int


def sampling_for(effort: str, space: str, k: int | None, pixels: int) -> Sampling:
    """The histogram that a fit of `k` colours needs. With None for `k`, one that serves any number."""
    spending = EFFORT[effort]
    # A large photo hides small things from a fixed number of samples.
    samples = max(spending.samples, min(4 * spending.samples, pixels // 32))
    if space != "srgb" or effort == "best" or k is None or k > 96:
        return Sampling(samples, spending.bins)
    # Few centres are each the mean of many samples, and plain squared error has no accents to find.
    if k <= 32:
        return Sampling(samples // 3, spending.bins // 4)
    return Sampling(samples // 2, spending.bins * 3 // 4)


def histogram_size(settings: Settings, pixels: int) -> Sampling:
    k = None if settings.k == "auto" or settings.exact_palette else settings.k
    return sampling_for(settings.effort, settings.space, k, pixels)
