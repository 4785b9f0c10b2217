"""Pixels for the screen: reduced copies, difference maps, boundaries and plotted dots."""

from typing import Any

import numpy as np

from kmeans_studio.imaging.colour import OPAQUE
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.threads import chunks, spread

_SMALLEST_LEVEL = 256  # pixels on the longer side
_BAND_PIXELS = 2**17


def reduced_levels(pixels: np.ndarray, table: np.ndarray | None = None) -> list[np.ndarray]:
    """Packed pixels at a half, a quarter, ... of the size. With a `table`, `pixels` are its indices."""
    levels: list[np.ndarray] = []
    while max(pixels.shape) > _SMALLEST_LEVEL:
        pixels, table = _halved(pixels, table), None
        levels.append(pixels)
    return levels


def _halved(pixels: np.ndarray, table: np.ndarray | None) -> np.ndarray:
    height, width = pixels.shape
    out, step = np.empty((-(-height // 2), -(-width // 2)), np.uint32), max(1, _BAND_PIXELS // width)

    def work(top: int) -> None:
        band = pixels[2 * top : 2 * (top + step)]
        _halve(frozen(band if table is None else looked_up(band, table)), out[top : top + step])

    spread(work, [(top,) for top in range(0, len(out), step)])
    return frozen(out)


def looked_up(indices: np.ndarray, table: np.ndarray) -> np.ndarray:
    out = np.empty(indices.shape, np.uint32)
    _look_up(frozen(indices.reshape(-1)), frozen(table), out.reshape(-1))
    return out


@kernel
def _look_up(indices: Any, table: Any, out: Any) -> None:
    for position in range(len(indices)):
        out[position] = table[indices[position]]


@kernel
def _halve(pixels: Any, out: Any) -> None:
    for y in range(len(out)):
        upper, lower = pixels[2 * y], pixels[min(2 * y + 1, len(pixels) - 1)]
        for x in range(out.shape[1]):
            left, right = np.uint64(2 * x), np.uint64(min(2 * x + 1, len(upper) - 1))
            block = (np.int64(upper[left]), np.int64(upper[right]), np.int64(lower[left]), np.int64(lower[right]))
            if block[0] & block[1] & block[2] & block[3] >= OPAQUE:
                outer, green = 0x020002, 0x0200  # red and blue add up side by side
                for pixel in block:
                    outer, green = outer + (pixel & 0xFF00FF), green + (pixel & 0xFF00)
                out[y, x] = OPAQUE | outer >> 2 & 0xFF00FF | green >> 2 & 0xFF00
            else:
                alpha = red = green = blue = 0
                for pixel in block:
                    weight = pixel >> 24
                    alpha, red = alpha + weight, red + (pixel & 255) * weight
                    green, blue = green + (pixel >> 8 & 255) * weight, blue + (pixel >> 16 & 255) * weight
                share = 1 / max(alpha, 1)
                colour = int(red * share + 0.5) | int(green * share + 0.5) << 8 | int(blue * share + 0.5) << 16
                out[y, x] = colour | (alpha + 2) // 4 << 24


def difference(pixels: np.ndarray, indices: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Each pixel's largest error in any channel, over black or over white, in sRGB levels."""
    out = np.empty(indices.shape, np.uint8)
    flat = frozen(pixels.reshape(-1)), frozen(indices.reshape(-1)), out.reshape(-1)
    spread(_difference, [(*(x[a:b] for x in flat), frozen(table)) for a, b in chunks(out.size, 2)])
    return out


@kernel
def _difference(pixels: Any, indices: Any, out: Any, table: Any) -> None:
    for position in range(len(pixels)):
        before, after, worst = np.int64(pixels[position]), np.int64(table[indices[position]]), 0
        for shift in (0, 8, 16):
            on_black = (before >> shift & 255) * (before >> 24) - (after >> shift & 255) * (after >> 24)
            worst = max(worst, abs(on_black), abs(on_black - 255 * ((before >> 24) - (after >> 24))))
        out[position] = min(255, (worst + 127) >> 8)


def boundaries(indices: np.ndarray) -> np.ndarray:
    """1 where a pixel differs from the one to its right or below."""
    edges = np.zeros(indices.shape, bool)
    edges[:, :-1] = indices[:, :-1] != indices[:, 1:]
    edges[:-1] |= indices[:-1] != indices[1:]
    return edges.view(np.uint8)


def draw_dots(
    canvas: np.ndarray, places: np.ndarray, colours: np.ndarray, bounds: tuple[float, ...], radius: float
) -> None:
    """Paint round dots onto opaque packed pixels that span (left, right, bottom, top), bottom row first."""
    _draw_dots(canvas, frozen(places), frozen(colours), np.array(bounds, float), radius)


@inline
def _blend(under: int, over: int, share: int) -> int:
    outer = (under & 0xFF00FF) * (256 - share) + (over & 0xFF00FF) * share
    green = (under & 0xFF00) * (256 - share) + (over & 0xFF00) * share
    return OPAQUE | outer >> 8 & 0xFF00FF | green >> 8 & 0xFF00


blended = _blend.py_func  # type: ignore[attr-defined]  # the same arithmetic, on whole arrays


@kernel
def _draw_dots(canvas: Any, places: Any, colours: Any, bounds: Any, radius: float) -> None:
    height, width = canvas.shape
    across, up = width / (bounds[1] - bounds[0]), height / (bounds[3] - bounds[2])
    for dot in range(len(places)):
        x, y = (places[dot, 0] - bounds[0]) * across, (places[dot, 1] - bounds[2]) * up
        if not (-radius <= x < width + radius and -radius <= y < height + radius):
            continue
        colour, reach = np.int64(colours[dot]), radius if radius > 0.75 else 0.0
        for row in range(max(0, int(y - reach)), min(height, int(y + reach) + 1)):
            for column in range(max(0, int(x - reach)), min(width, int(x + reach) + 1)):
                cover = radius + 0.5 - np.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2) if reach else 1.0
                if cover > 0:
                    share = int(min(cover, 1.0) * ((colour >> 24) + 1))
                    canvas[row, column] = _blend(np.int64(canvas[row, column]), colour, share)
