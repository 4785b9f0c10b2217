"""Bends in the curve of inertia against K. Each function takes the inertias from K = 1 up, and gives a K."""

import numpy as np

_SHARP = 2.0  # how many times faster the inertia must fall before a K than after it
_GENTLE = 1.4
_GENTLE_RANGE = range(8, 19)  # at a smaller K, any shape bends the curve; at a larger, luck does


def _slopes(inertias: np.ndarray) -> np.ndarray:
    """Of log inertia against log K, which for shapeless data is a straight line. Entry K is the step up to K."""
    steps = -np.diff(np.log(inertias)) / np.diff(np.log(np.arange(1, len(inertias) + 1)))
    return np.concatenate([[np.nan, np.nan], steps])


def is_exhausted(inertias: np.ndarray) -> bool:
    """Every distinct point has a centre."""
    return bool(inertias[-1] <= 1e-12 * inertias[0])


def sharp_elbow(inertias: np.ndarray) -> int | None:
    """The greatest break in the slope, if there is one."""
    if is_exhausted(inertias):
        return len(inertias)
    slopes = _slopes(inertias)
    breaks = {}
    for k in range(2, len(inertias) - 1):
        # At a large K, one step's slope is mostly luck, so a break must show over several.
        span = 1 + k // 12
        before = slopes[k + 1 - span : k + 1].mean()
        after = slopes[k + 1 : k + 3 + span].mean()
        if min(before, slopes[k]) > _SHARP * after and slopes[k] > 1.5 * slopes[k + 1]:
            breaks[k] = before - after
    return max(breaks, key=breaks.__getitem__, default=None)


def gentle_elbow(inertias: np.ndarray) -> int | None:
    """Clusters that overlap bend the line without breaking it."""
    slopes = _slopes(inertias[: _GENTLE_RANGE.stop + 2])
    bends = {
        k: slopes[k - 2 : k + 1].mean() / max(slopes[k + 1 : k + 5].max(), 1e-9)
        for k in _GENTLE_RANGE
        if k + 3 < len(slopes)
    }
    return max((k for k in bends if bends[k] > _GENTLE), key=bends.__getitem__, default=None)


def deepest_sag(inertias: np.ndarray) -> int:
    """The point farthest below the straight line between the curve's ends. Every curve has one."""
    return int((np.linspace(inertias[0], inertias[-1], len(inertias)) - inertias).argmax()) + 1
