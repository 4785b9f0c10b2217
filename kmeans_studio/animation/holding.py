"""A scene dithered frame by frame like a still, and then left as it is on screen wherever that is close enough.

This serves the formats that look for repeats, and the classic dithers. They want whole areas left alone, not
single pixels, so an area is painted when what that gains, on average, is worth its bytes.
"""

from collections.abc import Callable

import numpy as np

from kmeans_studio.animation.brief import STAGE, Brief
from kmeans_studio.animation.eye import channels_of, cost_map, wide_blur
from kmeans_studio.animation.outlook import Outlook
from kmeans_studio.animation.stillness import Stillness
from kmeans_studio.formats.images.writing.indexed import Box, bounding_box, whole_box
from kmeans_studio.formats.images.writing.lzw import NONE
from kmeans_studio.imaging.colour import OPAQUE
from kmeans_studio.jobs import Job, quietly
from kmeans_studio.native.compiling import frozen

_PAINT_PRICE = 0.15  # for each pixel, in the eye's codes
_SPECK_PRICE = 1.0  # a pixel that gains this much is painted, whatever its neighbours do

Render = Callable[[np.ndarray], Job[np.ndarray]]


def render_alone(frames: np.ndarray, render: Render, shown: np.ndarray) -> Job[None]:
    """Fill `shown` with the indices that `render` gives each packed frame."""
    for frame, source in enumerate(frames):
        if frame and np.array_equal(source, frames[frame - 1]):
            shown[frame] = shown[frame - 1]
        else:
            shown[frame] = yield from quietly(STAGE, render(source), frame / len(frames))


def hold_scene(brief: Brief, render: Render, shown: np.ndarray, weighs: bool) -> Job[None]:
    """The same, but what is at rest keeps its index. With `weighs`, so does what is not worth painting."""
    frames = brief.frames
    stillness = Stillness(frames, shown, brief.allowance.rest)
    for frame, source in enumerate(frames):
        if frame and np.array_equal(source, frames[frame - 1]):
            shown[frame] = shown[frame - 1]
            continue
        flat = brief.flat_entries(source) != NONE
        target = source
        if weighs:
            outlook = brief.outlook(frame, whole_box(source))
            target = frozen(np.where(flat | (source < OPAQUE), source, outlook.target))
        shown[frame] = yield from quietly(STAGE, render(target), frame / len(frames))
        if frame == 0:
            continue

        fixed = stillness.fixed_entries(frame)
        if weighs:
            box = bounding_box(fixed == NONE)
            before = shown[frame - 1][box]
            idle = _not_worth_painting(brief, frame, box, outlook, before, shown[frame][box])
            np.copyto(fixed[box], before, where=idle & (fixed[box] == NONE))
        newly_flat = flat & (source != frames[frame - 1])
        np.copyto(shown[frame], fixed, where=(fixed != NONE) & ~newly_flat, casting="unsafe")


def _not_worth_painting(
    brief: Brief, frame: int, box: Box, outlook: Outlook, before: np.ndarray, fresh: np.ndarray
) -> np.ndarray:
    points = channels_of(brief.colours)
    target = channels_of(outlook.target[box])
    weights = brief.weights(frame, box, outlook.life[box])
    kept_cost, fresh_cost = (
        cost_map(points[:, indices] - target, weights, brief.allowance.code_worth) for indices in (before, fresh)
    )
    gain = brief.allowance.keeping * kept_cost - fresh_cost
    alpha = brief.colours >> 24
    return (wide_blur(gain) < _PAINT_PRICE) & (gain < _SPECK_PRICE + fresh_cost) & (alpha[before] == alpha[fresh])
