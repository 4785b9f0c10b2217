"""Colour spaces: packed sRGB pixels to coordinates in which distance is error, and back.

Oklab is Ottosson's (2020). Alpha is a fourth coordinate, chosen so that squared distance is the mean of
the errors over a black and a white ground: the colour shrinks towards mid-grey as it fades, so the hidden
colour of a clear pixel counts for nothing. An opaque colour has its usual coordinates and a fourth of 0.
"""

from typing import Any, NamedTuple

import numpy as np

from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.simd import convert, full, load, reinterpret, sqrt, store, where
from kmeans_studio.palette import Colour

# The sRGB curve is u^2.4, which is u^2 times this polynomial in the root of u, to one part in a million.
_ROOTS = np.sqrt(np.linspace(0.09, 1, 40))
_CURVE = np.linalg.lstsq(np.vander(_ROOTS, 7), _ROOTS**0.8)[0].astype(np.float32)
_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_OPPONENTS = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
_CONES_32 = _CONES.astype(np.float32)
OPAQUE = 0xFF000000  # packed pixels from here up have alpha 255
VISIBLE = 0x01000000  # and below here alpha 0


class Space(NamedTuple):
    """Coordinates are `matrix @ responses`; the last rows of `numbers` are mid-grey and (fade, toe, 0)."""

    cones: bool  # responses are cube roots of cone signals; otherwise the sRGB bytes themselves
    numbers: np.ndarray


def make_space(cones: bool, matrix: np.ndarray, toe: float = 0.0) -> Space:
    ends = np.cbrt([toe, 1 + toe]) if cones else np.array([0.0, 255.0])
    black, white = np.outer(ends, matrix.sum(1))
    fade = np.linalg.norm(white - black) / 2
    return Space(cones, np.vstack([matrix, (black + white) / 2, [fade, toe, 0]]).astype(np.float32))


PLAIN_SRGB = make_space(False, np.eye(3))
# Turning sRGB so that grey is an axis changes no distance, and lets boxes fit a photo's colours closely.
_GREY_FIRST = np.array([[1, 1, 1], [1, -2, 1], [1, 0, -1]]) / np.sqrt([[3], [6], [2]])
SPACES = {"srgb": make_space(False, _GREY_FIRST), "oklab": make_space(True, _OPPONENTS)}
# Oklab near grey, but linear in sRGB values, so that diffused error keeps their mean.
OPPONENT_SRGB = make_space(False, _OPPONENTS @ _CONES / 255)
# Oklab with the flare of a real screen, which hides differences between near-blacks.
_TOE = 0.005
SEEN = make_space(True, _OPPONENTS, _TOE)
# A palette must span the picture's colours, since dither can mix a lightness but not a missing hue.
FITTING = {**SPACES, "oklab": make_space(True, _OPPONENTS * [[1], [1.1], [1.5]], _TOE)}
# The eye resolves colour less finely than lightness, so grain in colour costs less.
DITHERING = make_space(True, _OPPONENTS * [[1], [0.61], [0.72]], _TOE)


def pack(rgba: np.ndarray) -> np.ndarray:
    """View (..., 4) bytes as one number a pixel, red lowest."""
    return frozen(np.ascontiguousarray(rgba, np.uint8).view(np.uint32)[..., 0])


def unpack(packed: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(packed, np.uint32)[..., None].view(np.uint8)


def as_colours(packed: np.ndarray) -> list[Colour]:
    return list(zip(*unpack(packed).T.tolist(), strict=True))


def as_packed(colours: list[Colour] | tuple[Colour, ...]) -> np.ndarray:
    return pack(np.frombuffer(b"".join(map(bytes, colours)), np.uint8).reshape(-1, 4))


def coordinates(packed: np.ndarray, space: Space) -> np.ndarray:
    """(4, n) float32 for n packed colours."""
    padded = np.zeros(-(-packed.size // LANES) * LANES, np.uint32)
    padded[: packed.size] = packed.ravel()
    out = np.empty((4, len(padded)), np.float32)
    _convert_all(padded, space, out)
    return out[:, : packed.size]


def colours_at(points: np.ndarray, space: Space, opaque: np.ndarray | None = None) -> np.ndarray:
    """The (n, 4) sRGB bytes of (n, 3 or 4) coordinates. Rows marked `opaque` get alpha 255."""
    matrix, grey, (fade, toe, _) = space.numbers[:3].astype(float), space.numbers[3], space.numbers[4]
    alpha = np.clip(1 + points[:, 3:] / fade, 1 / 255, 1) if points.shape[1] == 4 else np.ones((len(points), 1))
    values = ((points[:, :3] - grey) / alpha + grey) @ np.linalg.inv(matrix).T
    if space.cones:
        light = np.clip((values**3 - toe) @ np.linalg.inv(_CONES).T, 0, 1)
        values = 255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    if opaque is not None:
        alpha[opaque] = 1
    return np.hstack([values, alpha * 255]).round().clip(0, 255).astype(np.uint8)


@inline
def _linear(level: Any) -> Any:
    base = level * (1 / 255 / 1.055) + 0.055 / 1.055
    root, power = sqrt(base), full(LANES, _CURVE[0], np.float32)
    for term in range(1, len(_CURVE)):
        power = power * root + _CURVE[term]
    return where(level <= 10, level * (1 / 255 / 12.92), power * base * base)


@inline
def _cube_root(value: Any) -> Any:
    # Newton's method on the inverse root needs no division; a third of the exponent is the first guess.
    exponent = convert(reinterpret(value, np.int32), np.float32)
    inverse = reinterpret(0x54A2FA8C - convert(exponent * (1 / 3), np.int32), np.float32)
    for _ in range(3):
        inverse += inverse * (1 - value * inverse * inverse * inverse) * (1 / 3)
    return value * inverse * inverse


@inline
def _row(matrix: Any, row: int, first: Any, second: Any, third: Any) -> Any:
    return first * matrix[row, 0] + second * matrix[row, 1] + third * matrix[row, 2]


@inline
def store_coordinates(pixels: Any, space: Any, out: Any, position: int, stride: int) -> None:
    """Convert a vector of packed pixels, and store the four coordinates `stride` apart."""
    numbers, pixels = space.numbers, reinterpret(pixels, np.int32)
    red, green = convert(pixels & 255, np.float32), convert(pixels >> 8 & 255, np.float32)
    blue = convert(pixels >> 16 & 255, np.float32)
    if space.cones:
        r, g, b, toe = _linear(red), _linear(green), _linear(blue), numbers[4, 1]
        first = _cube_root(_row(_CONES_32, 0, r, g, b) + toe + 1e-30)
        second = _cube_root(_row(_CONES_32, 1, r, g, b) + toe + 1e-30)
        third = _cube_root(_row(_CONES_32, 2, r, g, b) + toe + 1e-30)
    else:
        first, second, third = red, green, blue
    faded = convert(255 - (pixels >> 24), np.float32) * (1 / 255)
    for axis in range(3):
        value, grey = _row(numbers, axis, first, second, third), numbers[3, axis]
        store(out, position + axis * stride, where(pixels >> 24 == 0, grey, value + (grey - value) * faded))
    store(out, position + 3 * stride, faded * -numbers[4, 0])


@kernel
def _convert_all(packed: Any, space: Any, out: Any) -> None:
    for position in range(0, len(packed), LANES):
        store_coordinates(load(packed, position, LANES), space, out, position, len(packed))
