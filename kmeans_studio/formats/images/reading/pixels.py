"""Moving RGBA pixels about without needless copies, in strips that stay in the cache."""

from collections.abc import Callable, Iterator

import numpy as np

from kmeans_studio.native.threads import spread

OPAQUE = np.uint32(0xFF000000)
_EVERY_CHANNEL = np.uint32(0x010101)
_STRIP_PIXELS = 1 << 17
_PIXELS_WORTH_THREADS = 1 << 20
_TURN_COLUMNS = 256


def strips(height: int, width: int) -> Iterator[slice]:
    rows = max(1, _STRIP_PIXELS // width)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def for_each_strip(work: Callable[[slice], object], pixels: np.ndarray) -> None:
    """Call `work` with the rows of each strip of (height, width, ...) pixels, on all cores if they are many."""
    height, width = pixels.shape[:2]
    if height * width >= _PIXELS_WORTH_THREADS:
        spread(work, [(rows,) for rows in strips(height, width)])
    else:
        for rows in strips(height, width):
            work(rows)


def words(pixels: np.ndarray) -> np.ndarray:
    """A view of RGBA pixels as one number each, with red in the low byte."""
    return pixels.view("<u4")[..., 0]


def to_rgba(samples: np.ndarray) -> np.ndarray:
    """New (height, width, 4) pixels from uint8 grey, grey and alpha, RGB or RGBA."""
    samples = np.atleast_3d(samples)
    pixels = np.empty((*samples.shape[:2], 4), np.uint8)
    for_each_strip(lambda rows: fill_rgba(pixels[rows], samples[rows]), pixels)
    return pixels


def fill_rgba(pixels: np.ndarray, samples: np.ndarray) -> None:
    """Write (height, width, channels) samples into C-ordered RGBA pixels, which RGB samples may overlap."""
    channels = samples.shape[2]
    if channels == 4:
        pixels[...] = samples
    elif channels == 3:
        # Read four bytes at every third byte. The last pixel has no fourth byte, so it goes alone.
        last = (*samples[-1, -1], 255)
        overlapping = np.ndarray(samples.size // 3 - 1, "<u4", np.ascontiguousarray(samples), strides=(3,))
        np.bitwise_or(overlapping, OPAQUE, out=words(pixels).reshape(-1)[:-1])
        pixels[-1, -1] = last
    else:
        np.bitwise_or(samples[..., 0] * _EVERY_CHANNEL, OPAQUE, out=words(pixels))
        if channels == 2:
            pixels[..., 3] = samples[..., 1]


def look_up(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`table[indices]` for RGBA entries."""
    pixels = np.empty((*indices.shape, 4), np.uint8)
    for_each_strip(lambda rows: words(table).take(indices[rows], out=words(pixels[rows]), mode="clip"), pixels)
    return pixels


def upright(values: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation to (frames, height, width) values."""
    if orientation == 1:
        return values
    view = values.swapaxes(1, 2) if orientation > 4 else values
    if orientation in (3, 4, 7, 8):
        view = view[:, ::-1]
    if orientation in (2, 3, 6, 7):
        view = view[:, :, ::-1]
    turned = np.empty(view.shape, view.dtype)
    for left in range(0, view.shape[2], _TURN_COLUMNS):  # whole rows would miss the cache on every pixel
        columns = slice(left, left + _TURN_COLUMNS)
        turned[..., columns] = view[..., columns]
    return turned
