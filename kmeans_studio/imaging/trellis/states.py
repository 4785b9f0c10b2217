"""The states of the search: which entries a pixel may take, which earlier pixels it may copy, and their prices."""

from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.remap import Entries
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.scalars import float32

GROUP = 8  # states that are extended together, as one vector
LEFTMOST = GROUP // 2  # how many bytes to the left a copy may reach
MOST_STATES = 64  # one bit each in a pixel's trail
NEVER = 1e12  # the price of what is not allowed
_WINDOW = 32_768  # how many bytes back deflate can point
_COPY_BITS = 12.8  # to start a copy, besides the logarithm of its distance
_FAR_AWAY = 1e3  # a coordinate that no colour is near, so that nothing copies from outside the picture


class Offers(NamedTuple):
    """For each entry, the `GROUP` entries that are offered to a pixel which is nearest to it."""

    numbers: np.ndarray  # (entries, GROUP) int32
    colours: np.ndarray  # (entries, 4, GROUP) their coordinates


class Prices(NamedTuple):
    """Estimates of what deflate will spend, in bits."""

    literal: float  # for an entry that differs from the one on its left
    repeat: float  # for the second pixel of a run
    repeat_decay: float  # what each further pixel of the run costs, as a share of the one before
    copy_step: float  # for each further pixel of a copy


class History(NamedTuple):
    """The last few rows, in a ring. A group of states copies one of them, at `GROUP` shifts to either side.

    Where a byte of the file holds several pixels, only those at the same place in their byte can be copied.
    Each such place has its own stretch of a row's cells, so that what one pixel may copy lies side by side.
    """

    numbers: np.ndarray  # (ring, cells) uint8 entries
    colours: np.ndarray  # (ring, 4, cells) their coordinates
    places: np.ndarray  # (width,) the first cell that each pixel may copy; its own is `LEFTMOST` further on
    rows_up: np.ndarray  # (groups,) which row each group copies
    prices: np.ndarray  # (groups, GROUP) to start each copy
    per_byte: int  # pixels in a byte of the file


def pixels_per_byte(colours: int) -> int:
    return next(count for count in (8, 4, 2, 1) if colours <= 2 ** (8 // count))


def make_history(width: int, per_byte: int, rows_up: np.ndarray) -> History:
    row_bytes = -(-width // per_byte)
    stretch = row_bytes + GROUP
    x = np.arange(width, dtype=np.uint32)
    places = x % per_byte * stretch + x // per_byte

    # A row of a PNG starts with one byte that names its filter.
    distances = rows_up[:, None] * (row_bytes + 1) + LEFTMOST - np.arange(GROUP)
    in_reach = (distances >= 1) & (distances <= _WINDOW)
    prices = np.where(in_reach, _COPY_BITS + np.log2(np.maximum(distances, 1)), NEVER)

    ring = rows_up.max()
    cells = per_byte * stretch
    numbers = np.zeros((ring, cells), np.uint8)
    colours = np.full((ring, 4, cells), _FAR_AWAY, np.float32)
    return History(numbers, colours, places, rows_up, prices.astype(np.float32), per_byte)


def make_offers(entries: Entries, most_tint: float) -> Offers:
    """An entry that is more than `most_tint` off in colour is not offered: it would show as specks."""
    numbers = np.empty((entries.size, GROUP), np.int32)
    colours = np.zeros((entries.size, 4, GROUP), np.float32)
    gaps = np.full((GROUP + 1, entries.size), np.inf, np.float32)
    _deal_lanes(entries.table, float32(most_tint), gaps, Offers(numbers, colours))
    return Offers(numbers, colours)


@kernel
def _deal_lanes(table: np.ndarray, most_tint: float, gaps: np.ndarray, offers: Offers) -> None:
    """Give each entry a lane that its neighbours lack, and offer the nearest entry of each lane.

    An entry so keeps its lane from one pixel to the next, and with it its run. `table` is (channels, entries).
    `gaps` is (GROUP + 1, entries): the squared distance to each lane's nearest entry so far, and a spare row.
    """
    count = len(offers.numbers)
    distances = gaps[GROUP]
    for entry in range(count):
        offers.numbers[entry] = entry
    for entry in range(count):
        lane = 0
        for rival in range(1, GROUP):
            if gaps[rival, entry] > gaps[lane, entry]:
                lane = rival
        distances[:] = 0
        for axis in table:
            for other in range(count):
                distances[other] += (axis[other] - axis[entry]) ** 2
        for other in range(count):
            if distances[other] < gaps[lane, other] or other == entry:
                tint = (table[1, other] - table[1, entry]) ** 2 + (table[2, other] - table[2, entry]) ** 2
                if tint <= most_tint**2:
                    gaps[lane, other] = distances[other]
                    offers.numbers[other, lane] = entry
        gaps[lane, entry] = -1  # so that no later entry takes its own place from it
    for entry in range(count):
        for channel in range(len(table)):
            for lane in range(GROUP):
                offers.colours[entry, channel, lane] = table[channel, offers.numbers[entry, lane]]
