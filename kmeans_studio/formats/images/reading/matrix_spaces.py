"""Colour spaces made of a curve for each channel and a matrix, converted to sRGB in floating point.

This serves the spaces that a file declares without a profile, and 16-bit samples: Pillow drives LittleCMS at
8 bits only, which bands the shadows of a linear file, and LittleCMS's exact 16-bit path is several times slower.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from kmeans_studio import srgb
from kmeans_studio.formats.images.metadata.facts import CodePoints, Primaries
from kmeans_studio.formats.images.reading import hdr
from kmeans_studio.formats.images.reading.pixels import for_each_strip

Curve = Callable[[np.ndarray], np.ndarray]  # encoded values from 0 to 1 to linear light, with white at 1

_D65 = (0.3127, 0.3290)
_SRGB = Primaries(_D65, (0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_ADOBE_RGB = _SRGB._replace(green=(0.21, 0.71))
_ADOBE_RGB_POWER = 563 / 256
# By their ITU-T H.273 number. 2 is "unspecified", and 5 and 6 are close to 1.
_PRIMARIES = {
    **dict.fromkeys((1, 2, 5, 6), _SRGB),
    9: Primaries(_D65, (0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    11: Primaries((0.314, 0.351), (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
    12: Primaries(_D65, (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
# Still images tagged with a video curve (1, 6, 14, 15) are shown with the sRGB curve.
_CURVES: dict[int, Curve] = {
    **dict.fromkeys((1, 2, 6, 13, 14, 15), srgb.to_linear),
    4: lambda values: values**2.2,
    5: lambda values: values**2.8,
    8: lambda values: values,
    hdr.PQ: hdr.pq_light,
    hdr.HLG: hdr.hlg_scene_light,
}
# PNG writes sRGB as a gamma of 1/2.2. One within this share of that moves no sample by more than two levels.
_SRGB_GAMMA = 1 / 2.2
_GAMMA_TOLERANCE = 0.02
_PRIMARIES_TOLERANCE = 0.01
# XYZ to the cone signals in which one white is scaled to another (Lam's Bradford transform).
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_PROFILE_WHITE = (0.9642, 1, 0.8249)  # D50, to which every ICC profile's primaries are adapted
_LIGHT_STEPS = 0xFFFF


@dataclass(frozen=True, eq=False)
class MatrixSpace:
    curves: tuple[Curve, ...]  # for red, green and blue
    matrix: np.ndarray  # its linear RGB to linear sRGB
    hdr_transfer: int | None = None

    @property
    def is_srgb(self) -> bool:
        return all(curve is srgb.to_linear for curve in self.curves) and np.allclose(self.matrix, np.eye(3))

    def convert(self, pixels: np.ndarray, deep: np.ndarray | None) -> None:
        """Turn (height, width, 4) pixels to sRGB in place, from their (height, width, 1 or 3) 16 bits if given."""
        samples = pixels[..., :3] if deep is None else np.broadcast_to(deep, (*deep.shape[:2], 3))
        encoded = np.linspace(0, 1, np.iinfo(samples.dtype).max + 1)
        tables = [curve(encoded).astype(np.float32) for curve in self.curves]
        matrix = (self.matrix * _LIGHT_STEPS).astype(np.float32)
        peak = float(tables[0][samples.max()]) if self.hdr_transfer else 1

        def convert_strip(rows: slice) -> None:
            light = [table.take(samples[rows, :, channel]) for channel, table in enumerate(tables)]
            red, green, blue = hdr.tone_map(light, peak, self.hdr_transfer) if self.hdr_transfer else light
            for channel, (from_red, from_green, from_blue) in enumerate(matrix):
                steps = from_red * red + from_green * green + from_blue * blue + 0.5
                pixels[rows, :, channel] = _srgb_levels().take(steps.clip(0, _LIGHT_STEPS).astype(np.uint16))

        for_each_strip(convert_strip, pixels)


@cache
def _srgb_levels() -> np.ndarray:
    """The 8-bit sRGB level of each step of light."""
    return srgb.to_bytes(srgb.from_linear(np.linspace(0, 1, _LIGHT_STEPS + 1)))


def numbered_space(code_points: CodePoints) -> MatrixSpace | None:
    primaries, transfer = code_points
    if primaries not in _PRIMARIES or transfer not in _CURVES:
        return None
    hdr_transfer = transfer if transfer in (hdr.PQ, hdr.HLG) else None
    return MatrixSpace((_CURVES[transfer],) * 3, _to_srgb(_to_xyz(_PRIMARIES[primaries])), hdr_transfer)


def adobe_rgb() -> MatrixSpace:
    return MatrixSpace((lambda values: values**_ADOBE_RGB_POWER,) * 3, _to_srgb(_to_xyz(_ADOBE_RGB)))


def gamma_space(gamma: float | None, primaries: Primaries | None) -> MatrixSpace:
    """The space of a PNG's `gAMA` and `cHRM`. What is missing, senseless or nearly sRGB is taken from sRGB."""
    curve: Curve = srgb.to_linear
    if gamma and 0.1 <= gamma <= 10 and abs(gamma / _SRGB_GAMMA - 1) > _GAMMA_TOLERANCE:
        curve = lambda values: values ** (1 / gamma)  # noqa: E731
    matrix = np.eye(3)
    if primaries and not np.allclose(primaries, _SRGB, rtol=0, atol=_PRIMARIES_TOLERANCE):
        with suppress(np.linalg.LinAlgError, ZeroDivisionError):
            matrix = _to_srgb(_to_xyz(primaries))
    return MatrixSpace((curve,) * 3, matrix)


def _to_xyz(primaries: Primaries) -> np.ndarray:
    """The matrix from linear RGB to XYZ, adapted to the white of profiles."""
    white, *colours = (np.array([x, y, 1 - x - y]) for x, y in primaries)
    white *= 1 / primaries.white[1]
    columns = np.transpose(colours)
    unadapted = columns * np.linalg.solve(columns, white)
    gains = (_BRADFORD @ _PROFILE_WHITE) / (_BRADFORD @ white)
    return np.linalg.solve(_BRADFORD, np.diag(gains) @ _BRADFORD @ unadapted)


def _to_srgb(to_xyz: np.ndarray) -> np.ndarray:
    return np.linalg.solve(_to_xyz(_SRGB), to_xyz)


def profile_tags(profile: bytes) -> dict[bytes, bytes]:
    count = min(int.from_bytes(profile[128:132]), (len(profile) - 132) // 12)
    entries = (struct.unpack_from(">4sII", profile, 132 + 12 * number) for number in range(count))
    wanted = (b"cicp", b"A2B0", b"kTRC", b"rTRC", b"gTRC", b"bTRC", b"rXYZ", b"gXYZ", b"bXYZ")
    return {name: profile[start : start + length] for name, start, length in entries if name in wanted}


def profile_space(profile: bytes) -> MatrixSpace | None:
    """The space of an ICC profile, unless it is defined by look-up tables."""
    tags = profile_tags(profile)
    connection_space = profile[20:24]
    if b"A2B0" in tags or connection_space != b"XYZ ":
        return None
    try:
        if b"kTRC" in tags:
            return MatrixSpace((_profile_curve(tags[b"kTRC"]),) * 3, np.eye(3))
        columns = np.transpose([_fixed_point(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")])
        curves = tuple(_profile_curve(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC"))
        return MatrixSpace(curves, _to_srgb(columns))
    except (LookupError, ValueError, ZeroDivisionError, struct.error):
        return None


def _fixed_point(tag: bytes, start: int, count: int) -> list[float]:
    return [value / 65_536 for value in struct.unpack_from(f">{count}i", tag, start)]


def _profile_curve(tag: bytes) -> Curve:
    """A `curv` or `para` tag of an ICC profile. The letters are those of the ICC specification."""
    if tag.startswith(b"curv"):
        points = np.frombuffer(tag, ">u2", count=int.from_bytes(tag[8:12]), offset=12)
        if len(points) > 1:
            return lambda values: np.interp(values, np.linspace(0, 1, len(points)), points / 0xFFFF)
        return lambda values: values ** (points[0] / 256 if len(points) else 1)
    kind = int.from_bytes(tag[8:10])
    parameter_counts = (1, 3, 4, 5, 7)
    given = _fixed_point(tag, 12, parameter_counts[kind])
    defaults = [1.0, 1, 0, 0, 0, 0, 0]
    gamma, a, b, c, d, e, f = given + defaults[len(given) :]
    if kind in (1, 2):  # these are flat at c below the foot of the power curve
        e = f = c
        c = 0
        d = -b / a
    if gamma <= 0:
        raise ValueError("falling curve")
    return lambda x: np.where(x >= d, (a * x + b).clip(0, 1) ** gamma + e, c * x + f)
