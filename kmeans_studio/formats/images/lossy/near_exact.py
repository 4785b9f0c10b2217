"""Nudging pixels so that a PNG with all its colours takes half the bytes, where 256 colours are not enough.

PNG stores each level as its difference from Paeth's guess. Here those differences are rounded to multiples of a step,
as in near-lossless JPEG-LS, which leaves deflate few values to code. Flat areas and alpha stay exact.
"""

import numpy as np

from kmeans_studio.formats.images.lossy.frames import is_grey, without_hidden_colour
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import int64

NEAR_EXACT_STEPS = (16, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2)

_BLUE_COARSENESS = 2  # the eye sees little detail in blue
_DIFFUSED = 0.4  # the share of an error that is passed on. None leaves streaks, and all of it costs bytes


def near_exact(pixels: np.ndarray, step: int) -> np.ndarray:
    """(height, width, 4) pixels, each within about `step` levels of the source's."""
    source = without_hidden_colour(pixels)
    result = source.copy()
    steps = (step, step, step if is_grey(source) else step * _BLUE_COARSENESS)
    errors = np.zeros((2, source.shape[1] + 1, 3), np.float32)
    _round_differences(frozen(source.view(np.uint32).reshape(source.shape[:2])), steps, errors, result)
    return result


@kernel
def _round_differences(source: np.ndarray, steps: tuple[int, int, int], errors: np.ndarray, pixels: np.ndarray) -> None:
    """`source` is (height, width) packed, and `pixels` starts as the same in (height, width, 4) bytes.

    `errors` is (2, width + 1, 3): what is passed on to this row and to the next.
    """
    height, width = source.shape
    for y in range(height):
        here = errors[y % 2]
        below = errors[1 - y % 2]
        for x in range(width):
            is_kept = x == 0 or y == 0 or pixels[y, x, 3] == 0 or _is_flat(source, y, x)
            for channel in range(3):
                error = 0.0
                if not is_kept:
                    wanted = pixels[y, x, channel] + here[x, channel]
                    guess = _paeth(pixels[y, x - 1, channel], pixels[y - 1, x, channel], pixels[y - 1, x - 1, channel])
                    level = min(max(guess + steps[channel] * round((wanted - guess) / steps[channel]), 0), 255)
                    pixels[y, x, channel] = level
                    error = (wanted - level) * _DIFFUSED / 2
                here[x + 1, channel] += error
                below[x, channel] = error


@inline
def _is_flat(source: np.ndarray, y: int, x: int) -> bool:
    """Whether the pixel is one of a square of four of the same colour."""
    height, width = source.shape
    colour = source[y, x]
    for row in (y - 1, y + 1):
        for column in (x - 1, x + 1):
            is_inside = row < height and column < width
            if is_inside and source[row, x] == colour and source[y, column] == colour and source[row, column] == colour:
                return True
    return False


@inline
def _paeth(left: int, up: int, corner: int) -> int:
    plane = int64(left) + int64(up) - int64(corner)
    nearest = int64(left)
    for other in (int64(up), int64(corner)):
        if abs(plane - other) < abs(plane - nearest):
            nearest = other
    return nearest
