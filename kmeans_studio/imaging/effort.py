"""What each effort spends."""

from typing import NamedTuple


class Effort(NamedTuple):
    samples: int  # pixels counted for the histogram
    bins: int  # the fewest bins worth fitting
    min_gain: float  # of one iteration, as a share of the inertia
    swaps: int
    reach: tuple[int, int]  # rows above, and vectors across, that the automatic dither may copy from
    bit_price: float  # the squared error that one bit is worth, in typical squared errors


EFFORT = {
    "fast": Effort(2**15, 1000, 0.01, 0, (1, 1), 0.3),
    "balanced": Effort(2**17, 3000, 0.003, 2, (1, 1), 0.3),
    "best": Effort(2**22, 30_000, 0.0001, 40, (15, 4), 0.4),
}
