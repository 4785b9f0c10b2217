"""Arrays of samples, of any depth and layout that a decoder gives, as rasters."""

import numpy as np

from kmeans_studio.formats.images.reading.pixels import for_each_strip, look_up, to_rgba
from kmeans_studio.formats.images.reading.raster import Raster

_DEEP_WHITE = 0xFFFF
# Floats that are meant to run from 0 to 1 overshoot: a little from sharpening, and in colour a lot from highlights.
_GREY_HEADROOM = 1.1
_COLOUR_HEADROOM = 16


def from_samples(samples: np.ndarray, bits: int = 16) -> Raster:
    """A still from uint8 or uint16 grey or RGB, with or without alpha, of which `bits` bits are in use."""
    samples = np.atleast_3d(samples)
    grey = samples.shape[2] < 3
    if samples.dtype == np.uint8:
        pixels = np.ascontiguousarray(samples) if samples.shape[2] == 4 else to_rgba(samples)
        return Raster(pixels[None], grey=grey)
    little_endian = np.ascontiguousarray(to_16_bits(samples, bits), "<u2")
    high_bytes = little_endian.view(np.uint8)[..., 1::2]
    colours = little_endian[..., :1] if grey else little_endian[..., :3]
    return Raster(to_rgba(high_bytes)[None], deep=colours, grey=grey)


def from_measurements(samples: np.ndarray, name: str) -> Raster:
    """A still from floats or wide integers. They state no white, so the samples decide."""
    samples = np.atleast_3d(samples)
    has_alpha = samples.shape[2] in (2, 4)
    colours = samples[..., :-1] if has_alpha else samples
    finite = colours[np.isfinite(colours)]
    low = float(finite.min()) if finite.size else 0.0
    high = float(finite.max()) if finite.size else 0.0
    notices = []
    if white := _usual_white(colours, low, high):
        levels = _stretched(colours, 0, white)
    else:
        levels = _stretched(colours, low, high if high > low else low + max(1, abs(low)))
        notices.append(f"The values of {name}, from {low:g} to {high:g}, are shown as black to white.")
    if has_alpha:
        levels = np.dstack([levels, _stretched(samples[..., -1:], 0, white or 1)])
    raster = from_samples(levels)
    raster.notices = notices
    return raster


def from_indices(indices: np.ndarray, table: np.ndarray) -> Raster:
    """A still from (height, width) indices into (entries, 4) colours. Missing entries are black, as in browsers."""
    if missing := max(0, int(indices.max()) + 1 - len(table)):
        table = np.concatenate([table, colour_table(bytes(3 * missing))])
    return Raster(look_up(table, indices)[None], table=table, indices=indices)


def colour_table(rgb: bytes | memoryview, alphas: bytes | memoryview = b"") -> np.ndarray:
    """(entries, 4) colours. Those that `alphas` does not reach are opaque."""
    count = min(len(rgb) // 3, 256)
    table = np.full((count, 4), 255, np.uint8)
    table[:, :3] = np.frombuffer(rgb, np.uint8, 3 * count).reshape(count, 3)
    table[: len(alphas), 3] = list(alphas[:count])
    return table


def to_16_bits(samples: np.ndarray, bits: int) -> np.ndarray:
    return samples if bits == 16 else _stretched(samples, 0, 2**bits - 1)


def unmultiplied(samples: np.ndarray) -> np.ndarray:
    """Straight samples for (height, width, channels) that were multiplied by the last channel, their alpha."""
    straight = samples.copy()
    whole_numbers = samples.dtype.kind != "f"
    opaque = np.iinfo(samples.dtype).max if whole_numbers else 1

    def divide(rows: slice) -> None:
        alpha = samples[rows, :, -1:] / opaque
        colours = samples[rows, :, :-1] / np.where(alpha > 0, alpha, 1)
        straight[rows, :, :-1] = np.rint(colours).clip(0, opaque) if whole_numbers else colours

    for_each_strip(divide, samples)
    return straight


def _usual_white(colours: np.ndarray, low: float, high: float) -> int | None:
    if colours.dtype.kind == "f":
        headroom = _COLOUR_HEADROOM if colours.shape[2] == 3 else _GREY_HEADROOM
        if low >= 1 - headroom and high <= headroom:
            return 1
        if high <= _COLOUR_HEADROOM:  # out of 255 it would be all but black
            return None
    return next((white for white in (255, _DEEP_WHITE) if low >= 0 and high <= white), None)


def _stretched(samples: np.ndarray, black: float, white: float) -> np.ndarray:
    levels = np.empty(samples.shape, np.uint16)

    def stretch(rows: slice) -> None:
        with np.errstate(all="ignore"):
            fractions = np.nan_to_num((samples[rows].astype(float) - black) / (white - black))
        levels[rows] = np.rint(fractions.clip(0, 1) * _DEEP_WHITE)

    for_each_strip(stretch, levels)
    return levels
