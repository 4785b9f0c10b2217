"""The colour models of Adobe swatches, converted to sRGB."""

import colorsys
import math

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.palette import OPAQUE, Colour

_D50 = (0.96422, 1.0, 0.82521)
# XYZ under D50 to linear sRGB, with Bradford adaptation.
_XYZ_TO_SRGB = (
    (3.1338561, -1.6168667, -0.4906146),
    (-0.9787684, 1.9161415, 0.0334540),
    (0.0719453, -0.2289914, 1.4052427),
)


def from_rgb(*channels: float) -> Colour:
    """Red, green and blue from 0 to 1. A colour that sRGB cannot show is clipped."""
    if not all(map(math.isfinite, channels)):
        raise ContentError("the palette is damaged, as one of its colours is not a number")
    red, green, blue = (round(255 * min(max(channel, 0), 1)) for channel in channels)
    return red, green, blue, OPAQUE


def from_grey(level: float) -> Colour:
    return from_rgb(level, level, level)


def from_hsb(hue: float, saturation: float, brightness: float) -> Colour:
    return from_rgb(*colorsys.hsv_to_rgb(hue, saturation, brightness))


def from_cmyk(cyan: float, magenta: float, yellow: float, black: float) -> Colour:
    """A swatch file names no press profile, so the inks are taken as ideal."""
    return from_rgb(*((1 - ink) * (1 - black) for ink in (cyan, magenta, yellow)))


def from_lab(lightness: float, a: float, b: float) -> Colour:
    """CIELAB under D50, with lightness from 0 to 1."""
    from kmeans_studio import srgb  # which loads NumPy

    curved_y = (100 * lightness + 16) / 116
    curved = (curved_y + a / 500, curved_y, curved_y - b / 200)
    xyz = [white * _undo_lab_curve(value) for white, value in zip(_D50, curved, strict=True)]
    light = [sum(weight * value for weight, value in zip(row, xyz, strict=True)) for row in _XYZ_TO_SRGB]
    return from_rgb(*srgb.from_linear(light).tolist())


def _undo_lab_curve(value: float) -> float:
    """The curve is a cube root, but for a straight piece near black."""
    knee = 6 / 29
    return value**3 if value > knee else 3 * knee**2 * (value - 4 / 29)
