"""Pixels for the screen: reduced copies, difference maps, boundaries and plotted dots.

Pixels are packed as in `imaging.colour`: one uint32 each, with red in the lowest byte and alpha in the highest.
"""

import numpy as np

from kmeans_studio.imaging.colour import OPAQUE
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import int64, uint64
from kmeans_studio.native.threads import chunks, spread

_SMALLEST_LEVEL = 256  # pixels on the longer side
_BAND_PIXELS = 2**17
# Red and blue have a spare byte above each, so they can be added or scaled together in one number.
_RED_AND_BLUE = 0xFF00FF
_GREEN = 0xFF00


def reduced_levels(pixels: np.ndarray, table: np.ndarray | None = None) -> list[np.ndarray]:
    """Packed pixels at a half, a quarter, ... of the size. With a `table`, `pixels` are its indices."""
    levels: list[np.ndarray] = []
    while max(pixels.shape) > _SMALLEST_LEVEL:
        pixels = _halved(pixels, None if levels else table)
        levels.append(pixels)
    return levels


def _halved(pixels: np.ndarray, table: np.ndarray | None) -> np.ndarray:
    height, width = pixels.shape
    out = np.empty((-(-height // 2), -(-width // 2)), np.uint32)
    rows = max(1, _BAND_PIXELS // width)

    def work(top: int) -> None:
        band = pixels[2 * top : 2 * (top + rows)]
        _halve(frozen(band if table is None else looked_up(band, table)), out[top : top + rows])

    spread(work, [(top,) for top in range(0, len(out), rows)])
    return frozen(out)


def looked_up(indices: np.ndarray, table: np.ndarray) -> np.ndarray:
    out = np.empty(indices.shape, np.uint32)
    _look_up(frozen(indices.reshape(-1)), frozen(table), out.reshape(-1))
    return out


@kernel
def _look_up(indices: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """out (n,) = table (k,) at indices (n,)."""
    for position in range(len(indices)):
        out[position] = table[indices[position]]


@kernel
def _halve(pixels: np.ndarray, out: np.ndarray) -> None:
    """Each of out (h, w) is the mean of a block of four in pixels (2h, 2w). An odd last row or column counts twice."""
    for y in range(len(out)):
        upper = pixels[2 * y]
        lower = pixels[min(2 * y + 1, len(pixels) - 1)]
        for x in range(out.shape[1]):
            left = uint64(2 * x)
            right = uint64(min(2 * x + 1, len(upper) - 1))
            block = (int64(upper[left]), int64(upper[right]), int64(lower[left]), int64(lower[right]))
            is_opaque = block[0] & block[1] & block[2] & block[3] >= OPAQUE
            out[y, x] = _opaque_mean(block) if is_opaque else _weighted_mean(block)


@inline
def _opaque_mean(block: tuple[int, int, int, int]) -> int:
    red_and_blue = 0x020002  # a half, for rounding
    green = 0x0200
    for pixel in block:
        red_and_blue += pixel & _RED_AND_BLUE
        green += pixel & _GREEN
    return OPAQUE | (red_and_blue >> 2 & _RED_AND_BLUE) | (green >> 2 & _GREEN)


@inline
def _weighted_mean(block: tuple[int, int, int, int]) -> int:
    alpha = red = green = blue = 0
    for pixel in block:
        weight = pixel >> 24
        alpha += weight
        red += (pixel & 255) * weight
        green += (pixel >> 8 & 255) * weight
        blue += (pixel >> 16 & 255) * weight
    share = 1 / max(alpha, 1)
    colour = int(red * share + 0.5) | int(green * share + 0.5) << 8 | int(blue * share + 0.5) << 16
    return colour | (alpha + 2) // 4 << 24


def difference(pixels: np.ndarray, indices: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Each pixel's largest error in any channel, over black or over white, in sRGB levels."""
    out = np.empty(indices.size, np.uint8)
    before = frozen(pixels.reshape(-1))
    after = frozen(indices.reshape(-1))
    parts = [slice(start, stop) for start, stop in chunks(out.size, 2)]
    spread(_difference, [(before[part], after[part], frozen(table), out[part]) for part in parts])
    return out.reshape(indices.shape)


@kernel
def _difference(pixels: np.ndarray, indices: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """pixels (n,) packed, against table (k,) at indices (n,); out (n,) bytes."""
    for position in range(len(pixels)):
        before = int64(pixels[position])
        after = int64(table[indices[position]])
        ground_seen = 255 * ((after >> 24) - (before >> 24))
        worst = 0
        for shift in (0, 8, 16):
            on_black = (before >> shift & 255) * (before >> 24) - (after >> shift & 255) * (after >> 24)
            worst = max(worst, abs(on_black), abs(on_black + ground_seen))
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
    left, right, bottom, top = map(float, bounds)
    _draw_dots(canvas, frozen(places), frozen(colours), (left, right, bottom, top), radius)


@inline
def _blend(under: int, over: int, share: int) -> int:
    """`share` is out of 256."""
    red_and_blue = (under & _RED_AND_BLUE) * (256 - share) + (over & _RED_AND_BLUE) * share
    green = (under & _GREEN) * (256 - share) + (over & _GREEN) * share
    return OPAQUE | (red_and_blue >> 8 & _RED_AND_BLUE) | (green >> 8 & _GREEN)


blended = _blend.py_func  # type: ignore[attr-defined]  # the same arithmetic, on whole arrays


@kernel
def _draw_dots(
    canvas: np.ndarray,
    places: np.ndarray,
    colours: np.ndarray,
    bounds: tuple[float, float, float, float],
    radius: float,
) -> None:
    """canvas (h, w) packed; places (n, 2) in the units of `bounds`; colours (n,) packed, whose alpha fades a dot."""
    height, width = canvas.shape
    left, right, bottom, top = bounds
    across = width / (right - left)
    up = height / (top - bottom)
    reach = radius if radius > 0.75 else 0.0  # a smaller dot is one whole pixel
    for dot in range(len(places)):
        x = (places[dot, 0] - left) * across
        y = (places[dot, 1] - bottom) * up
        if not (-radius <= x < width + radius and -radius <= y < height + radius):
            continue
        colour = int64(colours[dot])
        for row in range(max(0, int(y - reach)), min(height, int(y + reach) + 1)):
            for column in range(max(0, int(x - reach)), min(width, int(x + reach) + 1)):
                cover = radius + 0.5 - np.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2) if reach else 1.0
                if cover > 0:
                    share = int(min(cover, 1.0) * ((colour >> 24) + 1))
                    canvas[row, column] = _blend(int64(canvas[row, column]), colour, share)
