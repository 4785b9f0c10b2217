"""Facts about sRGB that the whole product shares: its curve, Oklab, and the rules for alpha.

Oklab is Ottosson's ("A perceptual color space for image processing", 2020). Everything here works on plain
arrays whose last axis holds the channels. `imaging.colour` has the fast conversions for whole pictures.
"""

import numpy as np
from numpy.typing import ArrayLike

from kmeans_studio.palette import CLEAR

# The curve is a straight line near black, and a power of an offset value above that.
CURVE_KNEE = 0.04045
CURVE_SLOPE = 12.92
CURVE_OFFSET = 0.055
CURVE_POWER = 2.4

# Linear light to cone signals, and the cube roots of those to lightness, red-green and yellow-blue.
TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
TO_OPPONENTS = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)

WHITE = (255, 255, 255)
HALF_ALPHA = 128  # where a pixel must be clear or opaque, it is opaque from this alpha up


def to_linear(encoded: ArrayLike) -> np.ndarray:
    """Linear light for sRGB values, both from 0 to 1."""
    encoded = np.asarray(encoded)
    curved = ((np.maximum(encoded, CURVE_KNEE) + CURVE_OFFSET) / (1 + CURVE_OFFSET)) ** CURVE_POWER
    return np.where(encoded <= CURVE_KNEE, encoded / CURVE_SLOPE, curved)


def from_linear(light: ArrayLike) -> np.ndarray:
    """sRGB values for linear light, both from 0 to 1. Light outside that range is clipped."""
    light = np.clip(light, 0, 1)
    curved = (1 + CURVE_OFFSET) * light ** (1 / CURVE_POWER) - CURVE_OFFSET
    return np.where(light <= CURVE_KNEE / CURVE_SLOPE, light * CURVE_SLOPE, curved)


def to_bytes(encoded: ArrayLike) -> np.ndarray:
    """Values from 0 to 1 as the nearest of 256 levels."""
    return np.rint(np.clip(encoded, 0, 1) * 255).astype(np.uint8)


def to_oklab(rgb: ArrayLike) -> np.ndarray:
    """(..., 3) Oklab for (..., 3) sRGB levels from 0 to 255."""
    light = to_linear(np.asarray(rgb) / 255)
    return np.cbrt(light @ TO_CONES.T) @ TO_OPPONENTS.T


def from_oklab(lab: ArrayLike) -> np.ndarray:
    """(..., 3) sRGB bytes for (..., 3) Oklab. A colour that sRGB cannot show is clipped."""
    cones = (np.asarray(lab) @ np.linalg.inv(TO_OPPONENTS).T) ** 3
    return to_bytes(from_linear(cones @ np.linalg.inv(TO_CONES).T))


def on_matte(rgba: np.ndarray, matte: tuple[int, int, int] = WHITE) -> np.ndarray:
    """(..., 4) bytes laid on a plain ground, as a browser would show them. Every alpha comes out as 255."""
    alpha = rgba[..., 3:].astype(np.uint16)
    ground = np.array(matte, np.uint16)
    blended = np.full(rgba.shape, 255, np.uint8)
    blended[..., :3] = (rgba[..., :3] * alpha + ground * (255 - alpha) + 127) // 255
    return blended


def cut_out(rgba: np.ndarray) -> np.ndarray:
    """(..., 4) bytes with each pixel made clear or opaque, whichever is nearer."""
    solid = rgba.copy()
    solid[..., 3] = 255
    solid[rgba[..., 3] < HALF_ALPHA] = CLEAR
    return solid


def is_clear(rgba: ArrayLike) -> np.ndarray:
    """Which of (..., 4) colours show nothing: those of alpha 0, whatever colour they hide."""
    return np.asarray(rgba)[..., 3] == 0
