"""Telling pixel art, whose pixels must stay hard, from pictures that should be blended."""

import numpy as np
from PIL import Image

from kmeans_studio import srgb

_MOST_COLOURS = 256
_MOST_NATIVE_COLOURS = 64  # the soft edges of text and line drawings have more shades than this
_LARGEST_NATIVE = 512 * 512  # pixels; anything larger with few colours is a chart or a scan


def is_pixel_art(frame: np.ndarray) -> bool:
    """Whether (height, width, 4) bytes have few colours, and are either drawn in blocks or small and flat."""
    counted = Image.fromarray(frame).getcolors(_MOST_COLOURS)
    if counted is None:
        return False
    pixels = np.where(srgb.is_clear(frame), 0, frame.view(np.uint32)[..., 0])
    changes_across = pixels[:, 1:] != pixels[:, :-1]
    changes_down = pixels[1:] != pixels[:-1]
    if _block_size(changes_across.any(axis=0)) > 1 and _block_size(changes_down.any(axis=1)) > 1:
        return True
    if pixels.size > _LARGEST_NATIVE or not changes_across.size or not changes_down.size:
        return False
    # Two colours are print or a pattern, which turn to noise unless they are blended. So does a dithered photo.
    has_a_palette = 3 <= len(np.unique(pixels)) <= _MOST_NATIVE_COLOURS
    has_hard_alpha = np.isin(frame[..., 3], (0, 255)).all()
    is_flat = max(changes_across.mean(), changes_down.mean()) < 0.4
    return bool(has_a_palette and has_hard_alpha and is_flat)


def _block_size(has_change: np.ndarray) -> int:
    """The spacing of the grid on which all changes lie, or 0 if there are too few to tell."""
    return int(np.gcd.reduce(np.diff(np.flatnonzero(has_change))))
