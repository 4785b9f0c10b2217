"""Moving RGBA pixels about without needless copies, and in pieces that let other threads run."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

OPAQUE = np.uint32(0xFF000000)
_STRIP_PIXELS = 1 << 17  # a strip and its temporaries stay in the cache
_TURN_COLUMNS = 256


def strips(height: int, width: int) -> Iterator[slice]:
    rows = max(1, _STRIP_PIXELS // width)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def words(pixels: np.ndarray) -> np.ndarray:
    """A view of RGBA pixels as one number each, with red in the low byte."""
    return pixels.view("<u4")[..., 0]


def shared_image(array: np.ndarray, mode: str) -> Image.Image:
    """A Pillow image that lives in a C-ordered array. `Image.frombuffer` would copy RGB, and on a write."""
    size, layout = (array.shape[1], array.shape[0]), (mode, array[0].nbytes, 1)
    return Image.new(mode, (0, 0))._new(Image.core.map_buffer(array, size, "raw", 0, layout))


def look_up(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`table[indices]` for 256 RGBA entries."""
    pixels = np.empty((*indices.shape, 4), np.uint8)
    for rows in strips(*indices.shape):
        words(table).take(indices[rows], out=words(pixels[rows]), mode="clip")
    return pixels


def colour_table(rgb: bytes | memoryview) -> np.ndarray:
    """256 opaque entries from a file's table. The missing ones are black, as in browsers."""
    return with_alpha(np.frombuffer(bytes(rgb[:768]).ljust(768, b"\0"), np.uint8).reshape(1, 256, 3))[0]


def with_alpha(samples: np.ndarray) -> np.ndarray:
    """Opaque RGBA from (height, width) grey or (height, width, 3) RGB."""
    pixels = np.empty((*samples.shape[:2], 4), np.uint8)
    if samples.ndim == 2:
        for rows in strips(*samples.shape):
            np.bitwise_or(samples[rows] * np.uint32(0x010101), OPAQUE, out=words(pixels[rows]))
        return pixels
    samples = np.ascontiguousarray(samples)
    # Read four bytes at every third byte. The last pixel has no fourth byte, so it goes alone.
    overlapping = np.ndarray(samples.size // 3 - 1, "<u4", samples, strides=(3,))
    np.bitwise_or(overlapping, OPAQUE, out=words(pixels).reshape(-1)[:-1])
    pixels[-1, -1] = (*samples[-1, -1], 255)
    return pixels


def upright(frames: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation."""
    if orientation == 1:
        return frames
    view = words(frames).swapaxes(1, 2) if orientation > 4 else words(frames)
    view = view[:, :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    turned = np.empty((*view.shape, 4), np.uint8)
    for left in range(0, view.shape[2], _TURN_COLUMNS):  # whole columns would miss the cache on every pixel
        columns = slice(left, left + _TURN_COLUMNS)
        words(turned)[..., columns] = view[..., columns]
    return turned
