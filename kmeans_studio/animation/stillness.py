"""Which pixels are at rest. They keep their index, or the grain of a dither would flicker.

A pixel is compared with what it was when its index was last chosen, not with the frame before, so a slow fade
cannot creep away unnoticed.
"""

import numpy as np

from kmeans_studio.formats.images.writing.lzw import NONE
from kmeans_studio.imaging.colour import unpack

_AREA = 4  # pixels a side; in a moving picture, fewer than this stay the same by chance


class Stillness:
    def __init__(self, frames: np.ndarray, shown: np.ndarray, tolerance: int) -> None:
        """`frames` are packed, and `shown` gets their indices as they are chosen. A change of up to `tolerance`
        levels in each channel is no change."""
        self._frames = frames
        self._shown = shown
        self._tolerance = tolerance
        self._judged = frames[0].copy()

    def fixed_entries(self, frame: int) -> np.ndarray:
        """(height, width) int16 for the next frame: the index that a pixel keeps, or NONE if it is chosen again."""
        source = self._frames[frame]
        fixed = np.full(source.shape, NONE, np.int16)
        if frame > 0:
            # What something has passed over gets its old grain back, or the path would show.
            np.copyto(fixed, self._shown[0], where=_same_areas(source, self._frames[0], 0))
            resting = _same_areas(source, self._judged, self._tolerance)
            np.copyto(fixed, self._shown[frame - 1], where=resting)
            np.copyto(self._judged, source, where=~resting)
        return fixed


def _same_areas(frame: np.ndarray, earlier: np.ndarray, tolerance: int) -> np.ndarray:
    """The pixels of two packed frames that lie in some small square in which none differs."""
    if tolerance:
        now, then = unpack(frame), unpack(earlier)
        too_far = np.maximum(now, then) - np.minimum(now, then) > tolerance
        same = too_far.view(np.uint32)[..., 0] == 0
        same &= now[..., 3] == then[..., 3]
    else:
        same = frame == earlier
    return _in_squares(same)


def flat_areas(frame: np.ndarray) -> np.ndarray:
    """The pixels of a packed frame that lie in some small square of one colour."""
    padded = np.pad(frame, (0, 1), "edge")
    corners = _in_squares((frame == padded[1:, :-1]) & (frame == padded[:-1, 1:]) & (frame == padded[1:, 1:]))
    # Each of those stands for itself and its three neighbours.
    corners[1:] |= corners[:-1].copy()
    corners[:, 1:] |= corners[:, :-1].copy()
    return corners


def _in_squares(mask: np.ndarray) -> np.ndarray:
    """The true pixels that some true square covers. A square may hang over the edge."""
    mask = np.pad(mask, _AREA - 1, constant_values=True)
    for join in (np.logical_and, np.logical_or):
        for step in (1, 2):
            mask = join(mask[step:], mask[:-step])
            mask = join(mask[:, step:], mask[:, :-step])
    return mask
