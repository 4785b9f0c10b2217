"""Colour spaces made of a curve for each channel and a matrix, converted to sRGB in floating point.

Pillow drives LittleCMS at 8 bits only, which bands the shadows of a linear 16-bit file, and it cannot
make a profile for a space that a file names by number.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from kmeans_studio.formats.images.reading.pixels import strips

Curve = Callable[[np.ndarray], np.ndarray]  # encoded values to linear light, both from 0 to 1

_D65 = (0.3127, 0.3290)
_BT709 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
# Red, green and blue by their ITU-T H.273 number. 2 is "unspecified", and 5 and 6 are close to 1.
_PRIMARIES = {
    **dict.fromkeys((1, 2, 5, 6), _BT709),
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
# The sRGB primaries as columns of XYZ, adapted to the D50 white of ICC profiles.
_SRGB_TO_D50 = ((0.43607, 0.38515, 0.14307), (0.22249, 0.71687, 0.06061), (0.01392, 0.09708, 0.71410))


def _srgb_curve(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


# Still images tagged with a video curve (1, 6, 14, 15) are shown with the sRGB curve.
_CURVES: dict[int, Curve] = {
    **dict.fromkeys((1, 2, 6, 13, 14, 15), _srgb_curve),
    4: lambda values: values**2.2,
    5: lambda values: values**2.8,
    8: lambda values: values,
}


@dataclass(frozen=True, eq=False)
class MatrixSpace:
    curves: tuple[Curve, ...]
    matrix: np.ndarray  # its linear RGB to linear sRGB

    @property
    def is_srgb(self) -> bool:
        return self.curves == (_srgb_curve,) * 3 and np.allclose(self.matrix, np.eye(3))

    def convert(self, pixels: np.ndarray, low_bytes: np.ndarray | None = None) -> None:
        """Turn (height, width, 4) pixels to sRGB in place."""
        levels = np.linspace(0, 1, 256 if low_bytes is None else 65_536)
        tables = [(curve(levels) * 0xFFFF).astype(np.float32) for curve in self.curves]
        for rows in strips(*pixels.shape[:2]):
            strip = pixels[rows]
            values = strip if low_bytes is None else strip.astype(np.uint16) << 8 | low_bytes[rows]
            red, green, blue = (table.take(values[..., channel]) for channel, table in enumerate(tables))
            for channel, weights in enumerate(self.matrix.astype(np.float32)):
                light = weights[0] * red + weights[1] * green + weights[2] * blue + 0.5
                strip[..., channel] = _srgb_levels().take(light.clip(0, 0xFFFF).astype(np.uint16))


@cache
def _srgb_levels() -> np.ndarray:
    """The 8-bit sRGB level of each 16-bit amount of light."""
    boundaries = _srgb_curve((np.arange(255) + 0.5) / 255) * 0xFFFF
    return np.searchsorted(boundaries, np.arange(65_536)).astype(np.uint8)


def named_space(primaries: int, transfer: int) -> MatrixSpace | None:
    if primaries not in _PRIMARIES or transfer not in _CURVES:
        return None
    matrix = np.linalg.solve(_to_xyz(_BT709), _to_xyz(_PRIMARIES[primaries]))
    return MatrixSpace((_CURVES[transfer],) * 3, matrix)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> np.ndarray:
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]).T
    return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])


def profile_space(profile: bytes) -> MatrixSpace | None:
    """The space of an ICC profile, unless it is defined by look-up tables."""
    try:
        (count,) = struct.unpack_from(">I", profile, 128)
        entries = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
        tags = {name: profile[start : start + length] for name, start, length in entries}
        if b"A2B0" in tags or profile[20:24] != b"XYZ ":
            return None
        if profile[16:20] == b"GRAY":
            return MatrixSpace((_profile_curve(tags[b"kTRC"]),) * 3, np.eye(3))
        columns = np.transpose([_fixed_point(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")])
        curves = tuple(_profile_curve(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC"))
        return MatrixSpace(curves, np.linalg.solve(_SRGB_TO_D50, columns))
    except (KeyError, IndexError, ValueError, ZeroDivisionError, struct.error):
        return None


def _fixed_point(tag: bytes, start: int, count: int) -> list[float]:
    return [value / 65_536 for value in struct.unpack_from(f">{count}i", tag, start)]


def _profile_curve(tag: bytes) -> Curve:
    """A `curv` or `para` tag of an ICC profile."""
    if tag[:4] == b"curv":
        points = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
        if len(points) > 1:
            return lambda values: np.interp(values, np.linspace(0, 1, len(points)), points / 0xFFFF)
        return lambda values: values ** (points[0] / 256 if len(points) else 1)
    kind = int.from_bytes(tag[8:10])
    given = _fixed_point(tag, 12, (1, 3, 4, 5, 7)[kind])
    gamma, a, b, c, d, e, f = given + [1.0, 1, 0, 0, 0, 0, 0][len(given) :]
    if kind in (1, 2):  # flat at c below the foot of the power curve
        c, d, e, f = 0, -b / a, c, c
    if gamma <= 0:
        raise ValueError("falling curve")
    return lambda x: np.where(x >= d, (a * x + b).clip(0, 1) ** gamma + e, c * x + f)
