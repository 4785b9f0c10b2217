"""What an error costs, counted in LZW codes.

An error is seen through eight *views*. Each takes one channel of colour and adds a share of that view's error at
the pixels to the left and above, so a view with a large share sees the picture from far off. Keeping all of them
small is error diffusion (Wong 1997, "Entropy-constrained halftoning using multipath tree coding"). Texture hides
error, so each view weighs less where the picture is busy.

The numbers were fitted to SSIMULACRA 2 at normal size and at twice that, on the corpus's three videos.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.colour import coordinates, make_space
from kmeans_studio.native.compiling import frozen, kernel
from kmeans_studio.native.scalars import float32
from kmeans_studio.srgb import TO_OPPONENTS

VIEWS = 8
CHANNELS = 3
TEXTURES = 3
_LIGHT, _RED_GREEN, _BLUE_YELLOW = range(CHANNELS)
_FINE, _COARSE, _COLOURFUL = range(TEXTURES)

# Oklab under the flare of a screen, turned so that a change from yellow to blue leaves red against green alone.
SPACE = make_space(True, np.array([[1, 0, 0], [0, 1, -0.3], [0, 0, 1]]) @ TO_OPPONENTS, 0.005)


class _View(NamedTuple):
    channel: int
    share: float  # of the neighbours' error
    weight: float
    hidden_by: int  # a kind of texture


_VIEWS = [
    _View(_LIGHT, 0.0, 0.3, _FINE),
    _View(_LIGHT, 0.65, 0.4, _FINE),
    _View(_LIGHT, 0.8, 0.14, _COARSE),
    _View(_RED_GREEN, 0.0, 0.04, _COLOURFUL),
    _View(_RED_GREEN, 0.2, 0.35, _COLOURFUL),
    _View(_RED_GREEN, 0.72, 0.07, _COLOURFUL),
    _View(_BLUE_YELLOW, 0.2, 0.65, _COLOURFUL),
    _View(_BLUE_YELLOW, 0.9, 0.06, _COLOURFUL),
]
_FROM_LEFT = 0.45
_FROM_ABOVE = (1 - _FROM_LEFT) * np.array([0.19, 0.62, 0.19])
# For each kind of texture: the contrast at which it starts to hide error, and how fast it does from there.
_HIDING = {_FINE: (0.008, 0.6), _COARSE: (0.02, 0.3), _COLOURFUL: (0.016, 0.4)}
_FAR_VIEW = 0.7  # a share
_MARGIN = 8  # pixels that the texture at a pixel depends on, to each side


class Eye(NamedTuple):
    """The views as the search wants them: each row is one float32 vector, with a lane for each view."""

    channels: np.ndarray  # (CHANNELS, VIEWS): 1 where a view takes that channel
    weights: np.ndarray  # (TEXTURES, VIEWS): the weights of the views that each kind of texture hides
    from_left: np.ndarray  # (VIEWS,)
    from_above: np.ndarray  # (3, VIEWS): from above left, above and above right
    keeping: float  # scales the cost of a pixel that is left as it is, whose error is not new to the eye


def make_eye(code_worth: float, keeping: float, strength: float) -> Eye:
    """An error of `code_worth`, in `SPACE`, costs about one code. `strength` scales the diffusion."""
    channel, share, weight, hidden_by = map(np.array, zip(*_VIEWS, strict=True))
    share = share * strength
    return Eye(
        channels=(channel == np.arange(CHANNELS)[:, None]).astype(np.float32),
        weights=((hidden_by == np.arange(TEXTURES)[:, None]) * weight / code_worth**2).astype(np.float32),
        from_left=(_FROM_LEFT * share).astype(np.float32),
        from_above=np.outer(_FROM_ABOVE, share).astype(np.float32),
        keeping=keeping,
    )


def channels_of(pixels: np.ndarray) -> np.ndarray:
    """(CHANNELS, *shape) float32 for packed pixels."""
    return np.ascontiguousarray(coordinates(pixels, SPACE)[:CHANNELS]).reshape(CHANNELS, *pixels.shape)


def exposure(frame: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """(TEXTURES, rows, columns) float32 for part of a packed frame: 1 where it is plain, and less in texture."""
    top = max(0, rows.start - _MARGIN)
    left = max(0, columns.start - _MARGIN)
    light, red_green, blue_yellow = channels_of(frame[top : rows.stop + _MARGIN, left : columns.stop + _MARGIN])
    soft = _blur(light, 1)
    softer = _blur(soft, 2)

    variances = np.empty((TEXTURES, *light.shape), np.float32)
    fine = _blur((light - soft) ** 2 + 0.25 * (soft - softer) ** 2, 1)
    # Beside an edge there is contrast on one side only, and a speck on the plain side shows.
    variances[_FINE] = (fine + _least_nearby(fine, 2)) / 2
    variances[_COARSE] = wide_blur((light - softer) ** 2)
    colour_detail = (red_green - wide_blur(red_green)) ** 2 + 0.3 * (blue_yellow - wide_blur(blue_yellow)) ** 2
    variances[_COLOURFUL] = wide_blur(colour_detail) + 0.05 * variances[_COARSE]

    inside = variances[:, rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    return np.array([(1 + inside[kind] / contrast**2) ** -power for kind, (contrast, power) in _HIDING.items()])


def cost_map(errors: np.ndarray, exposures: np.ndarray, code_worth: float) -> np.ndarray:
    """What (CHANNELS, height, width) errors cost at each pixel, with blurs standing in for the diffusion."""
    soft = [_blur(plane, 1) for plane in errors]
    costs = np.zeros(errors.shape[1:], np.float32)
    for view in _VIEWS:
        around = soft[view.channel] if view.share < _FAR_VIEW else _blur(soft[view.channel], 2)
        seen = errors[view.channel] + view.share / (1 - view.share) * around
        costs += view.weight / code_worth**2 * exposures[view.hidden_by] * seen**2
    return costs


def wide_blur(plane: np.ndarray) -> np.ndarray:
    return _blur(_blur(plane, 1), 2)


def _blur(plane: np.ndarray, step: int) -> np.ndarray:
    """Weights of 1, 2 and 1 down and across, `step` pixels apart."""
    blurred = np.empty(plane.shape, np.float32)
    line = np.empty(plane.shape[1] + 2 * step, np.float32)
    _blur_rows(frozen(np.ascontiguousarray(plane, np.float32)), step, line, blurred)
    return blurred


@kernel
def _blur_rows(plane: np.ndarray, step: int, line: np.ndarray, blurred: np.ndarray) -> None:
    """`line` is to work in: one row, with its ends repeated for `step` columns."""
    height, width = plane.shape
    middle = line[step:]
    right = line[2 * step :]
    for y in range(height):
        above = plane[max(y - step, 0)]
        below = plane[min(y + step, height - 1)]
        for x in range(width):
            middle[x] = above[x] + float32(2) * plane[y, x] + below[x]
        line[:step] = middle[0]
        middle[width:] = middle[width - 1]
        for x in range(width):
            blurred[y, x] = (line[x] + float32(2) * middle[x] + right[x]) * float32(1 / 16)


def _least_nearby(plane: np.ndarray, step: int) -> np.ndarray:
    padded = np.pad(plane, step, "edge")
    down = np.minimum(np.minimum(padded[: -2 * step], padded[2 * step :]), padded[step:-step])
    return np.minimum(np.minimum(down[:, : -2 * step], down[:, 2 * step :]), down[:, step:-step])
