"""Generated point sets: the class example, easy ones, and ones on which k-means struggles."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kmeans_studio.settings.table import PointSettings


class PointSample(NamedTuple):
    title: str
    hint: str
    make: Callable[[np.random.Generator], np.ndarray]
    settings: PointSettings
    columns: tuple[str, ...] = ("x", "y")


def _blobs(*blobs: tuple[float, float, float, int]) -> Callable[[np.random.Generator], np.ndarray]:
    """Each blob is (x, y, spread, points)."""
    return lambda rng: np.vstack([rng.normal((x, y), spread, (count, 2)) for x, y, spread, count in blobs])


def _people(rng: np.random.Generator) -> np.ndarray:
    height = rng.normal(171, 9, 400)
    return np.column_stack([height, rng.lognormal(np.log(23.5), 0.11, 400) * (height / 100) ** 2]).round(1)


def _crescents(rng: np.random.Generator) -> np.ndarray:
    angle, side = rng.uniform(0, np.pi, 600), np.repeat([1, -1], 300)
    return np.column_stack([np.cos(angle) - side / 2, side * (np.sin(angle) - 0.25)]) + rng.normal(0, 0.06, (600, 2))


_SEVEN = np.array([[1.1, 2], [2.1, 0], [4.1, 1], [2.9, 4], [4.9, 2], [1.1, 4], [4.1, 5]])

POINT_SAMPLES = {
    "seven": PointSample(
        "Seven points", "The class example, from (3, 3) and (4, 4): step through it by hand",
        lambda _: _SEVEN, PointSettings(k=2, init=((3.0, 3.0), (4.0, 4.0))), ("x1", "x2"),
    ),
    "blobs": PointSample(
        "Blobs", "Five round groups, the case that k-means is made for",
        _blobs((0, 0, 0.7, 200), (5, 1, 0.8, 200), (2, 5, 0.7, 200), (8, 6, 0.9, 200), (-3, 5, 0.7, 200)),
        PointSettings(),
    ),
    "shirts": PointSample(
        "T-shirt sizes", "One cloud of people, cut into small, medium and large",
        _people, PointSettings(k=3), ("height (cm)", "weight (kg)"),
    ),
    "sizes": PointSample(
        "Unequal size", "k-means cuts up the large group",
        _blobs((0, 0, 1.6, 1200), (-6, 0, 0.4, 50), (6, 0, 0.4, 50)), PointSettings(k=3),
    ),
    "density": PointSample(
        "Unequal density", "k-means splits the loose group and joins the tight ones",
        _blobs((0, 0, 2.0, 400), (7, 0.9, 0.25, 300), (7, -0.9, 0.25, 300)), PointSettings(k=3),
    ),
    "shapes": PointSample(
        "Non-spherical", "k-means can only draw straight borders", _crescents, PointSettings(k=2),
    ),
}  # fmt: skip
