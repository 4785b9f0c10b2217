"""The three error maps of one plane, summed as they are made.

Structure is compared by SSIM (Wang, Bovik, Sheikh and Simoncelli, 2004) under a Gaussian window. It is worked out
from the local means and variances of the two planes' sum and difference. That is the same value, but float32 keeps
its precision when the planes are nearly equal, and equal planes give exactly 0.

As in the `ssimulacra2` package, the window sees zeros beyond the left and right edges, and a mirror image beyond the
top and bottom.
"""

import numpy as np

from kmeans_studio.native import simd
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.quality.planes import LANES
from kmeans_studio.quality.pooling import ERRORS, NORMS

REACH = 5  # of the window, in pixels each way
_TAPS = 2 * REACH + 1
_SIGMA = 1.5
_BELL = np.exp(-0.5 * (np.arange(-REACH, REACH + 1) / _SIGMA) ** 2)
_WINDOW = (_BELL / _BELL.sum()).astype(np.float32)
_STABILITY = 0.0009  # SSIM's second constant
_MOMENTS = 4


def error_sums(source: np.ndarray, result: np.ndarray, width: int, start: int, stop: int) -> np.ndarray:
    """The sums over rows `start` to `stop` of each error and of its fourth power, shaped (norms, errors)."""
    moments = np.zeros((_MOMENTS, source.shape[1] + 2 * LANES), np.float32)
    sums = np.zeros((NORMS, ERRORS))
    _compare(source, result, width, start, stop, moments, sums)
    return sums


@kernel
def _compare(
    source: np.ndarray, result: np.ndarray, width: int, start: int, stop: int, moments: np.ndarray, sums: np.ndarray
) -> None:
    """`source` and `result` are (rows, padded width). `moments` is room for a row, with zeros on each side."""
    for y in range(start, stop):
        _blur_down(source, result, width, y, moments)
        _add_errors(source[y], result[y], width, moments, sums)


@inline
def _blur_down(source: np.ndarray, result: np.ndarray, width: int, y: int, moments: np.ndarray) -> None:
    """Fill `moments` with the sum, its square, the difference and its square, each blurred down the columns."""
    rows, padded = source.shape
    row_starts = simd.scratch(_TAPS, np.int64)
    for tap in range(_TAPS):
        row = y + tap - REACH
        if row < 0:
            row = -1 - row
        elif row >= rows:
            row = 2 * rows - 1 - row
        row_starts[tap] = row * padded

    zero = simd.full(LANES, 0, np.float32)
    for x in range(0, padded, LANES):
        both = both_squared = gap = gap_squared = zero
        for tap in range(_TAPS):
            before = simd.load(source, row_starts[tap] + x, LANES)
            after = simd.load(result, row_starts[tap] + x, LANES)
            weighted_both = _WINDOW[tap] * (before + after)
            weighted_gap = _WINDOW[tap] * (before - after)
            both += weighted_both
            both_squared += weighted_both * (before + after)
            gap += weighted_gap
            gap_squared += weighted_gap * (before - after)
        inside = simd.lane_numbers(LANES) < width - x
        simd.store(moments[0], LANES + x, simd.where(inside, both, zero))
        simd.store(moments[1], LANES + x, simd.where(inside, both_squared, zero))
        simd.store(moments[2], LANES + x, simd.where(inside, gap, zero))
        simd.store(moments[3], LANES + x, simd.where(inside, gap_squared, zero))


@inline
def _blur_across(row: np.ndarray, x: int) -> simd.Vector:
    centre = LANES + x
    blurred = _WINDOW[REACH] * simd.load(row, centre, LANES)
    for step in range(1, REACH + 1):
        pair = simd.load(row, centre - step, LANES) + simd.load(row, centre + step, LANES)
        blurred += _WINDOW[REACH + step] * pair
    return blurred


@inline
def _fourth_power(value: simd.Vector) -> simd.Vector:
    square = value * value
    return square * square


@inline
def _add_errors(source: np.ndarray, result: np.ndarray, width: int, moments: np.ndarray, sums: np.ndarray) -> None:
    """Finish the blur of one row, and add that row's errors to `sums`."""
    zero = simd.full(LANES, 0, np.float32)
    structure_sum = added_sum = lost_sum = zero
    structure_fourths = added_fourths = lost_fourths = zero
    for x in range(0, len(source), LANES):
        both = _blur_across(moments[0], x)
        both_variance = _blur_across(moments[1], x) - both * both
        gap = _blur_across(moments[2], x)
        gap_variance = _blur_across(moments[3], x) - gap * gap
        unlike = gap_variance / (0.5 * (both_variance + gap_variance) + _STABILITY)
        structure = gap * gap + (1 - gap * gap) * unlike

        edge_before = simd.absolute(simd.load(source, x, LANES) - 0.5 * (both + gap))
        edge_after = simd.absolute(simd.load(result, x, LANES) - 0.5 * (both - gap))
        edge_change = (edge_after - edge_before) / (1 + edge_before)

        inside = simd.lane_numbers(LANES) < width - x
        structure = simd.where(inside, simd.maximum(structure, zero), zero)
        edge_change = simd.where(inside, edge_change, zero)
        added = simd.maximum(edge_change, zero)
        lost = added - edge_change

        structure_sum += structure
        added_sum += added
        lost_sum += lost
        structure_fourths += _fourth_power(structure)
        added_fourths += _fourth_power(added)
        lost_fourths += _fourth_power(lost)

    for error, found in enumerate((structure_sum, added_sum, lost_sum)):
        sums[0, error] += simd.total(found)
    for error, found in enumerate((structure_fourths, added_fourths, lost_fourths)):
        sums[1, error] += simd.total(found)
