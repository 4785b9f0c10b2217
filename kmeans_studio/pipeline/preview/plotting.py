"""What the scatter of colours and the scatter of points share."""

from collections.abc import Callable, Sequence

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.imaging.display import blended, draw_dots
from kmeans_studio.pipeline.preview.scenes import Dots
from kmeans_studio.pipeline.preview.table.scenes import dot_radius

_MOST_TRAIL_STEPS = 24
_REGION_STRENGTH = 0.13
_CROWDED_RADIUS = 0.83  # at two pixels for each dot
_LEAST_CONTRAST = 36
_MOST_RIMMED = 100_000  # only tables have more dots, and their colours show on any ground
_RIM = 0xFF8C8884


def principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the (d, 2) directions of most variance, and the share of the variance along each."""
    sample = points[:: 1 + points.size // 500_000]
    mean = sample.mean(0)
    _, spreads, directions = np.linalg.svd(sample - mean, full_matrices=False)
    axes, shares = np.zeros((points.shape[1], 2)), np.zeros(2)
    axes[:, : len(spreads)] = directions[:2].T
    shares[: len(spreads)] = spreads[:2] ** 2 / max((spreads**2).sum(), 1e-300)
    # A direction's sign is arbitrary, so fix it: the picture must not flip from one run to the next.
    return mean, axes * np.sign(axes[np.abs(axes).argmax(0), [0, 1]]), shares


def bounds_of(places: np.ndarray) -> tuple[float, float, float, float]:
    if not len(places):
        return 0.0, 1.0, 0.0, 1.0
    x, y = places[:, 0], places[:, 1]
    return float(x.min()), float(x.max()), float(y.min()), float(y.max())


def trails_of(history: Sequence[Iteration], project: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Line segments along each centre's path. A swap is a jump, so it draws nothing."""
    stride = 1 + len(history) // _MOST_TRAIL_STEPS
    jumps = {at - side for at, step in enumerate(history) if step.kind == "swap" for side in (0, 1)}
    kept = sorted({*range(0, len(history), stride), len(history) - 1, *jumps} - {-1})
    if len(kept) < 2:
        return np.empty((0, 2))
    sizes = [len(history[at].centers) for at in kept]
    places = np.split(project(np.concatenate([history[at].centers for at in kept])), np.cumsum(sizes)[:-1])
    segments = [
        np.stack([before, after], axis=1).reshape(-1, 2)
        for at, before, after in zip(kept[1:], places, places[1:], strict=False)
        if history[at].kind != "swap" and len(before) == len(after)
    ]
    return np.concatenate([np.empty((0, 2)), *segments])


def faded(colours: np.ndarray, keep: np.ndarray, alpha: int) -> np.ndarray:
    """Packed colours with at most this alpha, except where they are kept."""
    return np.where(keep, colours, colours & 0xFFFFFF | np.minimum(colours >> 24, alpha) << 24).astype(np.uint32)


def rasterise(dots: Dots, bounds: tuple[float, ...], size: tuple[int, int], ground: int, density: float) -> np.ndarray:
    """Packed pixels of (width, height), bottom row first. `density` is screen pixels for each logical one."""
    width, height = size
    canvas = np.full((height, width), ground, np.uint32)
    if dots.regions:
        left, right, bottom, top = bounds
        xs = left + (right - left) * (np.arange(width) + 0.5) / width
        ys = bottom + (top - bottom) * (np.arange(height) + 0.5) / height
        canvas = blended(ground, dots.regions(xs, ys), round(256 * _REGION_STRENGTH))
    radius = dot_radius(width / density, height / density, len(dots.places))
    if radius > _CROWDED_RADIUS:
        radius *= density
    _draw_rims(canvas, dots, bounds, radius + density, ground)
    draw_dots(canvas, dots.places, dots.colours, bounds, radius)
    return canvas


def _draw_rims(canvas: np.ndarray, dots: Dots, bounds: tuple[float, ...], radius: float, ground: int) -> None:
    """A larger grey dot under each that would vanish on this ground, such as a picture's blacks in the dark scheme."""
    colours = dots.colours
    if len(colours) > _MOST_RIMMED:
        return
    is_lost = (np.abs(_lightness(colours) - _lightness(np.array(ground))) < _LEAST_CONTRAST) & (colours >> 24 > 127)
    if is_lost.any():
        draw_dots(canvas, dots.places[is_lost], np.full(is_lost.sum(), _RIM, np.uint32), bounds, radius)


def _lightness(colours: np.ndarray) -> np.ndarray:
    """Roughly, from 0 to 255."""
    return 0.3 * (colours & 255) + 0.59 * (colours >> 8 & 255) + 0.11 * (colours >> 16 & 255)
