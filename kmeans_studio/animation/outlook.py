"""What the coming frames hold for each pixel.

Paint that will stay on screen for many frames is worth more bytes, and should be the mean of those frames rather
than the noise of this one. Video coders do the same for blocks (Garrett-Glaser 2009, "A novel macroblock-tree
algorithm").
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.formats.images.writing.indexed import Box
from kmeans_studio.imaging.colour import OPAQUE
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import float32, int32, uint32
from kmeans_studio.native.threads import chunks, spread

_FRAMES_AHEAD = 12
_RED, _GREEN, _BLUE, _LIFE, _CHANCE = range(5)


class Outlook(NamedTuple):
    target: np.ndarray  # (height, width) packed colours to aim at
    life: np.ndarray  # (height, width) float32: for how many frames paint can be expected to stay, from 1 up


def look_ahead(frames: np.ndarray, frame: int, box: Box, tolerance: float) -> Outlook:
    """For part of one of the packed frames. A change of `tolerance` levels is as likely as not to be painted."""
    coming = frozen(frames[frame : frame + 1 + _FRAMES_AHEAD])
    target = np.empty((box.height, box.width), np.uint32)
    life = np.empty(target.shape, np.float32)

    def work(start: int, stop: int) -> None:
        sums = np.empty((5, box.width), np.float32)
        _look_ahead(coming, box.top + start, box.left, tolerance, sums, target[start:stop], life[start:stop])

    spread(work, chunks(box.height, box.width * len(coming)))
    return Outlook(frozen(target), life)


@inline
def _level(pixel: int, channel: int) -> float:
    return float32(int32(pixel >> 8 * channel & 255))


@kernel
def _look_ahead(
    coming: np.ndarray, top: int, left: int, tolerance: float, sums: np.ndarray, target: np.ndarray, life: np.ndarray
) -> None:
    """`coming` is (frames, height, width), from this frame on. `sums` is (5, box width), to work in."""
    width = target.shape[1]
    sharpness = float32(1 / tolerance**2)
    for row in range(len(target)):
        now = coming[0, top + row, left : left + width]
        for x in range(width):
            sums[_RED, x] = sums[_GREEN, x] = sums[_BLUE, x] = 0
            sums[_LIFE, x] = sums[_CHANCE, x] = 1
        for frame in range(1, len(coming)):
            later = coming[frame, top + row, left : left + width]
            for x in range(width):
                red = _level(later[x], _RED) - _level(now[x], _RED)
                green = _level(later[x], _GREEN) - _level(now[x], _GREEN)
                blue = _level(later[x], _BLUE) - _level(now[x], _BLUE)
                change = float32(0.3) * red * red + float32(0.55) * green * green + float32(0.15) * blue * blue
                change *= sharpness
                chance = min(sums[_CHANCE, x], float32(later[x] >= OPAQUE) / (float32(1) + change * change))
                sums[_CHANCE, x] = chance
                sums[_LIFE, x] += chance
                sums[_RED, x] += chance * red
                sums[_GREEN, x] += chance * green
                sums[_BLUE, x] += chance * blue
        for x in range(width):
            mean = now[x] & OPAQUE
            for channel in range(3):
                level = _level(now[x], channel) + sums[channel, x] / sums[_LIFE, x]
                mean |= uint32(level + float32(0.5)) << 8 * channel
            target[row, x] = mean
            life[row, x] = sums[_LIFE, x]
