"""What each effort spends."""

from typing import NamedTuple


class Effort(NamedTuple):
    samples: int  # pixels counted for the histogram
    bins: int  # the fewest bins worth fitting
    min_gain: float  # of one iteration, as a share of the inertia
    fewest_swaps: int  # rounds, for a photo; each megapixel earns one more
    most_swaps: int
    stubborn_swaps: int  # for artwork, and for a small K
    restarts: int  # divided by K, since few centres are the most easily stuck
    copied_rows: int  # how many rows above the automatic dither may copy from


EFFORT = {
    "fast": Effort(
        samples=2**15,
        bins=1000,
        min_gain=0.01,
        fewest_swaps=0,
        most_swaps=0,
        stubborn_swaps=1,
        restarts=0,
        copied_rows=1,
    ),
    "balanced": Effort(
        samples=98_304,
        bins=2800,
        min_gain=0.003,
        fewest_swaps=0,
        most_swaps=3,
        stubborn_swaps=8,
        restarts=0,
        copied_rows=1,
    ),
    "best": Effort(
        samples=2**22,
        bins=30_000,
        min_gain=0.00002,
        fewest_swaps=40,
        most_swaps=40,
        stubborn_swaps=40,
        restarts=128,
        copied_rows=7,
    ),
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
