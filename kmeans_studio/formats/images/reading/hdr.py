"""HDR to ordinary light. The curves are those of ITU-R BT.2100, and white is the 203 nits of BT.2408.

Shadows and midtones keep their light. Above a knee, a shoulder of Reinhard's form ("Photographic tone reproduction
for digital images", 2002) brings the picture's brightest sample down to white. All three channels are scaled
alike, so hues do not shift.
"""

import numpy as np

# The curves' numbers in ITU-T H.273.
PQ = 16
HLG = 18

_WHITE_NITS = 203
_PQ_PEAK = 10_000 / _WHITE_NITS
_HLG_PEAK = 1000 / _WHITE_NITS  # that of the standard's reference display
_HLG_SYSTEM_GAMMA = 1.2
_KNEE = 0.5  # as a share of white


def pq_light(encoded: np.ndarray) -> np.ndarray:
    root = encoded ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return _PQ_PEAK * ratio ** (1 / 0.1593017578125)


def hlg_scene_light(encoded: np.ndarray) -> np.ndarray:
    """The light in the scene, from 0 to 1. `tone_map` finds what a display makes of it."""
    bright = (np.exp((encoded - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(encoded <= 0.5, encoded**2 / 3, bright)


def tone_map(light: list[np.ndarray], peak: float, transfer: int) -> list[np.ndarray]:
    """Red, green and blue from 0 to 1, for the light that a curve above gave. `peak` is its most in the picture."""
    if transfer == HLG:
        red, green, blue = light
        luminance = 0.2627 * red + 0.6780 * green + 0.0593 * blue
        gain = _HLG_PEAK * luminance ** (_HLG_SYSTEM_GAMMA - 1)
        light = [gain * channel for channel in light]
        peak = _HLG_PEAK * peak**_HLG_SYSTEM_GAMMA
    if peak <= 1:
        return light
    room = 1 - _KNEE
    brightest = np.maximum(np.maximum.reduce(light), _KNEE)
    excess = (brightest - _KNEE) / room
    most_excess = (peak - _KNEE) / room
    shoulder = excess * (1 + excess / most_excess**2) / (1 + excess)
    scale = (_KNEE + room * shoulder) / brightest
    return [scale * channel for channel in light]
