"""Pixels as the planes that the score compares: linear light, halved as often as needed, in JPEG XL's XYB space.

Planes are float32, and their rows are padded to whole vectors. What the padding holds is never counted.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio import srgb
from kmeans_studio.native import simd
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import int64, uint64

LANES = 16
LIGHTNESS = 1  # Y's place among the channels

_LINEAR = frozen(srgb.to_linear(np.arange(256) / 255).astype(np.float32))
_DARK_CURRENT = 0.0037930732552754493  # what the cones report in the dark
_DARK_RESPONSE = _DARK_CURRENT ** (1 / 3)
_INVERSE_CUBE_ROOT_BITS = 0x54A2FA8C


class Light(NamedTuple):
    planes: np.ndarray  # (3, rows, padded width): linear red, green and blue
    width: int

    @property
    def height(self) -> int:
        return self.planes.shape[1]


def empty_light(height: int, width: int) -> Light:
    padded = -(-width // LANES) * LANES
    return Light(np.empty((3, height, padded), np.float32), width)


def light_of(pixels: np.ndarray, ground: int) -> Light:
    """(rows, width, 4) sRGB pixels, as they look on a grey ground of that level."""
    light = empty_light(*pixels.shape[:2])
    _to_light(frozen(np.ascontiguousarray(pixels)), ground, _LINEAR, light.planes)
    return light


def halved(light: Light) -> Light:
    half = empty_light((light.height + 1) // 2, (light.width + 1) // 2)
    _halve(light.planes, light.width, half.planes)
    return half


def opponent_planes(light: Light, channels: list[int]) -> list[np.ndarray]:
    """The given channels of XYB, each shaped (rows, padded width)."""
    if channels == [LIGHTNESS]:
        lightness = np.empty_like(light.planes[0])
        _to_lightness(light.planes, lightness)
        return [lightness]
    planes = np.empty_like(light.planes)
    _to_opponents(light.planes, planes)
    return [planes[channel] for channel in channels]


@kernel
def _to_light(pixels: np.ndarray, ground: int, linear: np.ndarray, light: np.ndarray) -> None:
    """`pixels` is (rows, width, 4) uint8, `linear` the light of each level, and `light` (3, rows, padded width)."""
    rows, width, _ = pixels.shape
    for y in range(rows):
        for x in range(width):
            red = uint64(pixels[y, x, 0])
            green = uint64(pixels[y, x, 1])
            blue = uint64(pixels[y, x, 2])
            alpha = pixels[y, x, 3]
            if alpha != 255:
                red = _blended(red, alpha, ground)
                green = _blended(green, alpha, ground)
                blue = _blended(blue, alpha, ground)
            light[0, y, x] = linear[red]
            light[1, y, x] = linear[green]
            light[2, y, x] = linear[blue]
        for x in range(width, light.shape[2]):
            for channel in range(3):
                light[channel, y, x] = 0


@inline
def _blended(level: int, alpha: int, ground: int) -> int:
    """Browsers blend the stored levels, not the light."""
    return uint64((int64(level) * alpha + ground * (255 - alpha) + 127) // 255)


@kernel
def _halve(light: np.ndarray, width: int, half: np.ndarray) -> None:
    """Average each 2 x 2 block of `light` into `half`. A block on an odd edge has fewer pixels."""
    last_row = light.shape[1] - 1
    quarter = np.float32(0.25)
    for channel in range(3):
        for y in range(half.shape[1]):
            upper = light[channel, 2 * y]
            lower = light[channel, min(2 * y + 1, last_row)]
            row = half[channel, y]
            for x in range(width // 2):
                row[x] = quarter * ((upper[2 * x] + lower[2 * x]) + (upper[2 * x + 1] + lower[2 * x + 1]))
            for x in range(width // 2, len(row)):
                row[x] = 2 * quarter * (upper[width - 1] + lower[width - 1])


@inline
def _response(absorbed: simd.Vector) -> simd.Vector:
    """A cone's response is the cube root of the light that it absorbs."""
    value = absorbed + _DARK_CURRENT
    # A float's bits are nearly its logarithm, which gives value ** (-1/3) to within 4%. Newton's method does the rest.
    logarithm = simd.convert(simd.reinterpret(value, np.int32), np.float32)
    inverse = simd.reinterpret(_INVERSE_CUBE_ROOT_BITS - simd.convert(logarithm * (1 / 3), np.int32), np.float32)
    third = value * (1 / 3)
    for _ in range(3):
        inverse = inverse * (4 / 3 - third * inverse * (inverse * inverse))
    return value * inverse * inverse - _DARK_RESPONSE


@inline
def _cones(light: np.ndarray, at: int) -> tuple[simd.Vector, simd.Vector, simd.Vector]:
    """The responses of the long, medium and short cones to one vector of pixels."""
    plane = light.size // 3
    red = simd.load(light, at, LANES)
    green = simd.load(light, plane + at, LANES)
    blue = simd.load(light, 2 * plane + at, LANES)
    long = _response(0.30 * red + 0.622 * green + 0.078 * blue)
    medium = _response(0.23 * red + 0.692 * green + 0.078 * blue)
    short = _response(0.24342268924547819 * red + 0.20476744424496821 * green + 0.5518098665095536 * blue)
    return long, medium, short


@kernel
def _to_lightness(light: np.ndarray, lightness: np.ndarray) -> None:
    """`lightness` is (rows, padded width), and gets Y alone."""
    for at in range(0, lightness.size, LANES):
        long, medium, _ = _cones(light, at)
        simd.store(lightness, at, 0.5 * (long + medium) + 0.01)


@kernel
def _to_opponents(light: np.ndarray, opponents: np.ndarray) -> None:
    """`opponents` is shaped like `light`, and gets X, Y and B, scaled and shifted to lie between 0 and 1."""
    plane = light.size // 3
    for at in range(0, plane, LANES):
        long, medium, short = _cones(light, at)
        lightness = 0.5 * (long + medium)
        simd.store(opponents, at, 7 * (long - medium) + 0.42)
        simd.store(opponents, plane + at, lightness + 0.01)
        simd.store(opponents, 2 * plane + at, short - lightness + 0.55)
