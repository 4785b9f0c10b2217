"""Making pictures smaller.

Smooth resizing averages light, not sRGB values, which would darken fine detail. Each pixel counts by its alpha,
so the colour hidden in clear pixels makes no fringe. The filter is Hamming's: it has no negative lobes, which in
linear light would ring darkly round every bright edge.
"""

import numpy as np
from PIL import Image

from kmeans_studio import srgb
from kmeans_studio.native.threads import spread
from kmeans_studio.settings.framing import Size

_LIGHT_OF_LEVEL = srgb.to_linear(np.arange(256) / 255).astype(np.float32)
_LIGHT_STEPS = 2**14  # enough that the darkest levels come back as themselves
_LEVEL_OF_LIGHT = srgb.to_bytes(srgb.from_linear(np.arange(_LIGHT_STEPS + 1) / _LIGHT_STEPS))
_BAND_PIXELS = 2**19  # of the source; a band at a time keeps the planes of floats small


def resize_hard(frames: np.ndarray, size: Size) -> np.ndarray:
    """Each new pixel is the one under its centre, so no colour is added."""
    _, height, width, _ = frames.shape
    rows = (2 * np.arange(size.height) + 1) * height // (2 * size.height)
    columns = (2 * np.arange(size.width) + 1) * width // (2 * size.width)
    return np.ascontiguousarray(frames[:, rows[:, None], columns])


def resize_smooth(frames: np.ndarray, size: Size) -> np.ndarray:
    """(frames, height, width, 4) bytes at a smaller size."""
    count, height, width, _ = frames.shape
    resized = np.empty((count, size.height, size.width, 4), np.uint8)
    scale = height / size.height
    band_rows = max(8, int(_BAND_PIXELS / width / scale))

    def resize_band(frame: int, top: int) -> None:
        band = resized[frame, top : top + band_rows]
        start = top * scale
        stop = min(height, (top + len(band)) * scale)
        # The filter reaches one new pixel beyond the band on each side.
        first = max(0, int(start - scale) - 1)
        source = frames[frame, first : int(stop + scale) + 2]
        _resize_part(source, (0, start - first, width, stop - first), band)

    spread(resize_band, [(frame, top) for frame in range(count) for top in range(0, size.height, band_rows)])
    return resized


def _resize_part(source: np.ndarray, box: tuple[float, float, float, float], out: np.ndarray) -> None:
    height, width, _ = out.shape

    def averaged(plane: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.HAMMING, box))

    is_opaque = source[..., 3].min() == 255
    if is_opaque:
        out[..., 3] = 255
    else:
        alpha = source[..., 3] / np.float32(255)
        new_alpha = averaged(alpha)
        out[..., 3] = srgb.to_bytes(new_alpha)
    for channel in range(3):
        light = _LIGHT_OF_LEVEL.take(source[..., channel])
        light = averaged(light) if is_opaque else averaged(light * alpha) / np.maximum(new_alpha, 1e-6)
        out[..., channel] = _LEVEL_OF_LIGHT.take((light * _LIGHT_STEPS + 0.5).astype(np.intp), mode="clip")
