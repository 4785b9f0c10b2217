"""Where an animation should get new colours.

The error of a fitted palette goes with how widely the colours are spread (Zador 1982), which a coarse histogram
shows without any fit. A run of frames is cut in two, again and again, where that lowers the error most, for as
long as the gain is worth the new table and the frame that must be painted afresh.
"""

import numpy as np

from kmeans_studio.imaging.colour import VISIBLE, unpack
from kmeans_studio.imaging.histogram import build_histogram
from kmeans_studio.jobs import Job, Progress

_STAGE = "Finding scenes"
_SAMPLES = 4096  # pixels of each frame
_SPREAD_POWER = 0.55  # d / (d + 2), for colours that fill between two and three dimensions
_MOST_SLICES = 512  # a longer animation is searched for cuts between groups of frames
_STILL_LEVELS = 8
_LEAST_ACTIVITY = 0.1
# Prices are in the unit of the gain: frames, times the logarithm of the squared error.
_CUT_PRICE = 0.3
_REPAINT_PRICE = 3.0  # for a picture that stood still, and whose grain would be seen to jump
_FRAME_PRICE = 0.05
_BYTES_PRICE = 4.0  # for making a frame twice its size
_BYTES_A_PIXEL = (0.4, 0.06)  # at a thrift of 0 and of 1


def exact_scenes(frames: np.ndarray, k: int, or_nearly: bool) -> Job[list[int] | None]:
    """The first frames of the fewest scenes that each have at most `k` visible colours, if there are such.

    With `or_nearly`, a frame may have more, if they are still few enough to count. It then shares its scene only
    with frames that add no colour.
    """
    starts = [0]
    colours = np.empty(0, np.uint32)
    for number in range(len(frames)):
        yield Progress(_STAGE, number / len(frames))
        histogram = build_histogram(unpack(frames[number : number + 1]), _SAMPLES, 1)
        if not histogram.exact or (len(histogram.colours) > k and not or_nearly):
            return None
        most = max(k, len(colours), len(histogram.colours))
        colours = np.union1d(colours, histogram.colours)
        if len(colours) > most:
            starts.append(number)
            colours = histogram.colours
    return starts


def changing_scenes(frames: np.ndarray, k: int, thrift: float, most: int) -> list[int]:
    """The first frame of each scene, for packed frames and palettes of `k` colours."""
    pixels = frames[0].size
    places = (np.arange(_SAMPLES) * (5**0.5 - 1) / 2 % 1 * pixels).astype(np.intp)  # evenly spread, with no period
    samples = frames.reshape(len(frames), pixels)[:, np.sort(places)]
    moved = np.abs(np.diff(unpack(samples).astype(np.int16), axis=0)).max(axis=2) > _STILL_LEVELS
    visible = samples[1:] >= VISIBLE
    still_share = np.append(1, (~moved & visible).sum(axis=1) / np.maximum(visible.sum(axis=1), 1))

    edges = _possible_cuts(still_share)
    counts = _cumulative_counts(samples, edges, bits=4 if k > 32 else 3)
    # Where little moves, frames are small, and a table or a whole new frame is large beside them.
    activity = np.clip(2 * (1 - still_share[1:].mean()), _LEAST_ACTIVITY, 1)
    table_share = 3 * k / (activity * pixels * np.interp(thrift, (0, 1), _BYTES_A_PIXEL))
    frame_price = _FRAME_PRICE + _BYTES_PRICE * table_share

    def cost(first: int | np.ndarray, stop: int | np.ndarray) -> np.ndarray:
        bins = counts[stop] - counts[first]
        shares = bins / np.maximum(bins.sum(axis=-1, keepdims=True), 1)
        spread = np.maximum((shares**_SPREAD_POWER).sum(axis=-1), 1)
        return (edges[stop] - edges[first]) * np.log(spread) / _SPREAD_POWER

    def best_cut(first: int, stop: int) -> tuple[float, int]:
        cuts = np.arange(first + 1, stop)
        if not len(cuts):
            return 0, first
        gains = cost(first, stop) - cost(first, cuts) - cost(cuts, stop)
        gains -= _CUT_PRICE + _REPAINT_PRICE * still_share[edges[cuts]] / activity
        # Only the first scene's frames share one table.
        gains -= (frame_price if first == 0 else _FRAME_PRICE) * (edges[stop] - edges[cuts])
        return float(gains.max()), int(cuts[gains.argmax()])

    whole = (0, len(edges) - 1)
    offers = {whole: best_cut(*whole)}
    while len(offers) < most:
        (first, stop), (gain, cut) = max(offers.items(), key=lambda offer: offer[1])
        if gain <= 0:
            break
        del offers[first, stop]
        offers[first, cut] = best_cut(first, cut)
        offers[cut, stop] = best_cut(cut, stop)
    return sorted(int(edges[first]) for first, _ in offers)


def _possible_cuts(still_share: np.ndarray) -> np.ndarray:
    """Frame numbers from 0 to the end. Of each group of frames, the one that differs most from the one before."""
    frames = len(still_share)
    group = -(-frames // _MOST_SLICES)
    cuts = [start + int(still_share[start : start + group].argmin()) for start in range(1, frames, group)]
    return np.array([0, *cuts, frames])


def _cumulative_counts(samples: np.ndarray, edges: np.ndarray, bits: int) -> np.ndarray:
    """(edges, bins): how many visible samples before each edge fall in each bin that any does."""
    counts = np.zeros((len(edges), 1 << 3 * bits), np.float32)
    for number in range(1, len(edges)):
        part = samples[edges[number - 1] : edges[number]]
        red, green, blue, _ = (unpack(part[part >= VISIBLE]) >> 8 - bits).astype(np.intp).T
        bins = (red << bits | green) << bits | blue
        counts[number] = counts[number - 1] + np.bincount(bins, minlength=counts.shape[1])
    return counts[:, counts[-1] > 0]
