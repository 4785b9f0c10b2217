"""Colour spaces: packed sRGB pixels to coordinates in which distance is error, and back.

Oklab is Ottosson's (2020). Alpha is a fourth coordinate, chosen so that squared distance is the mean of
the errors over a black and a white ground: the colour shrinks towards mid-grey as it fades, so the hidden
colour of a clear pixel counts for nothing. An opaque colour has its usual coordinates and a fourth of 0.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio import srgb
from kmeans_studio.clustering.tiles import LANES
from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.simd import Vector, bits, convert, full, load, reinterpret, sqrt, store, where
from kmeans_studio.palette import Colour
from kmeans_studio.srgb import CURVE_KNEE, CURVE_OFFSET, CURVE_POWER, CURVE_SLOPE

OPAQUE = 0xFF000000  # packed pixels from here up have alpha 255
VISIBLE = 0x01000000  # and below here alpha 0

# The sRGB curve is u^2.4, which is u^2 times this polynomial in the root of u, to one part in a million.
_ROOTS = np.sqrt(np.linspace(0.09, 1, 40))
_CURVE = np.linalg.lstsq(np.vander(_ROOTS, 7), _ROOTS ** (2 * (CURVE_POWER - 2)))[0].astype(np.float32)
_CONES = srgb.TO_CONES.astype(np.float32)
_INVERSE_ROOT_BITS = 0x54A2FA8C  # less a third of a float's bits, this is nearly its inverse cube root


class Space(NamedTuple):
    """An opaque colour's coordinates are `matrix @ responses`."""

    cones: bool  # responses are cube roots of cone signals; otherwise the sRGB bytes themselves
    matrix: np.ndarray  # (3, 3)
    grey: np.ndarray  # (3,) halfway from black to white, where a colour goes as it fades
    fade: float  # half the distance from black to white, and minus the fourth coordinate of a clear pixel
    flare: float  # light that is added to every cone signal


def make_space(cones: bool, matrix: np.ndarray, flare: float = 0.0) -> Space:
    responses = np.cbrt([flare, 1 + flare]) if cones else np.array([0.0, 255.0])
    black, white = np.outer(responses, matrix.sum(1))
    grey = (black + white) / 2
    fade = float(np.linalg.norm(white - black)) / 2
    return Space(cones, matrix.astype(np.float32, "C"), grey.astype(np.float32), fade, flare)


def seen_space(red_green: float = 1.0, yellow_blue: float = 1.0) -> Space:
    """Oklab with its colour axes scaled, and with a screen's flare, which hides differences between near-blacks."""
    return make_space(True, srgb.TO_OPPONENTS * [[1], [red_green], [yellow_blue]], flare=0.002)


PLAIN_SRGB = make_space(False, np.eye(3))
# Turning sRGB so that grey is an axis changes no distance, and lets boxes fit a photo's colours closely.
_GREY_FIRST = np.array([[1, 1, 1], [1, -2, 1], [1, 0, -1]]) / np.sqrt([[3], [6], [2]])
SPACES = {"srgb": make_space(False, _GREY_FIRST), "oklab": make_space(True, srgb.TO_OPPONENTS)}
# Oklab near grey, but linear in sRGB values, so that diffused error keeps their mean.
OPPONENT_SRGB = make_space(False, srgb.TO_OPPONENTS @ srgb.TO_CONES / 255)
SEEN = seen_space()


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


def points_of(packed: np.ndarray, space: Space, dimensions: int = 4) -> np.ndarray:
    """(n, dimensions) float64 for n packed colours, as clustering takes them."""
    return np.ascontiguousarray(coordinates(packed, space)[:dimensions].T, float)


def colours_at(points: np.ndarray, space: Space, opaque: np.ndarray | None = None) -> np.ndarray:
    """The (n, 4) sRGB bytes of (n, 3 or 4) coordinates. Rows marked `opaque` get alpha 255."""
    alpha = np.ones((len(points), 1))
    if points.shape[1] == 4:
        alpha = np.clip(1 + points[:, 3:] / space.fade, 1 / 255, 1)
    unfaded = (points[:, :3] - space.grey) / alpha + space.grey
    responses = unfaded @ np.linalg.inv(space.matrix.astype(float)).T
    if space.cones:
        encoded = srgb.from_linear((responses**3 - space.flare) @ np.linalg.inv(srgb.TO_CONES).T)
    else:
        encoded = responses / 255
    if opaque is not None:
        alpha[opaque] = 1
    return srgb.to_bytes(np.hstack([encoded, alpha]))


@inline
def _linear(level: Vector) -> Vector:
    base = level * (1 / 255 / (1 + CURVE_OFFSET)) + CURVE_OFFSET / (1 + CURVE_OFFSET)
    root = sqrt(base)
    power = full(LANES, _CURVE[0], np.float32)
    for term in range(1, len(_CURVE)):
        power = power * root + _CURVE[term]
    return where(level <= 255 * CURVE_KNEE, level * (1 / 255 / CURVE_SLOPE), power * base * base)


@inline
def _cube_root(value: Vector) -> Vector:
    # Newton's method on the inverse root needs no division.
    as_whole = convert(reinterpret(value, np.int32), np.float32)
    inverse = reinterpret(_INVERSE_ROOT_BITS - convert(as_whole * (1 / 3), np.int32), np.float32)
    third = value * (1 / 3)
    for _ in range(3):
        inverse *= 4 / 3 - (third * inverse) * (inverse * inverse)
    return value * inverse * inverse


@inline
def _times_row(matrix: np.ndarray, row: int, first: Vector, second: Vector, third: Vector) -> Vector:
    place = 3 * row
    return first * matrix.flat[place] + second * matrix.flat[place + 1] + third * matrix.flat[place + 2]


@inline
def store_coordinates(pixels: Vector, space: Space, out: np.ndarray, position: int, stride: int) -> None:
    """Convert `LANES` packed pixels, and store their four coordinates in `out` from `position`, `stride` apart."""
    pixels = reinterpret(pixels, np.int32)
    first = convert(pixels & 255, np.float32)
    second = convert(pixels >> 8 & 255, np.float32)
    third = convert(pixels >> 16 & 255, np.float32)
    if space.cones:
        red = _linear(first)
        green = _linear(second)
        blue = _linear(third)
        flare = space.flare + 1e-30  # the inverse root of 0 would be infinite
        first = _cube_root(_times_row(_CONES, 0, red, green, blue) + flare)
        second = _cube_root(_times_row(_CONES, 1, red, green, blue) + flare)
        third = _cube_root(_times_row(_CONES, 2, red, green, blue) + flare)
    alpha = pixels >> 24
    if not bits(alpha != 255):
        for axis in range(3):
            store(out, position + axis * stride, _times_row(space.matrix, axis, first, second, third))
        store(out, position + 3 * stride, full(LANES, 0, np.float32))
        return
    faded = convert(255 - alpha, np.float32) * (1 / 255)
    for axis in range(3):
        solid = _times_row(space.matrix, axis, first, second, third)
        grey = space.grey[axis]
        store(out, position + axis * stride, where(alpha == 0, grey, solid + (grey - solid) * faded))
    store(out, position + 3 * stride, faded * -space.fade)


@kernel
def _convert_all(packed: np.ndarray, space: Space, out: np.ndarray) -> None:
    """`packed` is (n,) for a whole number of vectors, and `out` is (4, n)."""
    for position in range(0, len(packed), LANES):
        store_coordinates(load(packed, position, LANES), space, out, position, len(packed))
