"""Generated point sets: the class example, a blank sheet, easy ones, and ones on which k-means struggles."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kmeans_studio.settings.table import PointSettings

Maker = Callable[[np.random.Generator], np.ndarray]

SEVEN_POINTS = ((1.1, 2), (2.1, 0), (4.1, 1), (2.9, 4), (4.9, 2), (1.1, 4), (4.1, 5))
_SMALL_MEDIUM_LARGE = ((161, 58), (171, 69), (181, 83))  # the people whom the sizes' names are tied to


class PointSample(NamedTuple):
    title: str
    hint: str
    make: Maker
    settings: PointSettings
    columns: tuple[str, ...] = ("x", "y")


class _Blob(NamedTuple):
    x: float
    y: float
    spread: float
    points: int


def _blobs(*blobs: _Blob) -> Maker:
    def make(rng: np.random.Generator) -> np.ndarray:
        return np.vstack([rng.normal((blob.x, blob.y), blob.spread, (blob.points, 2)) for blob in blobs]).round(2)

    return make


def _people(rng: np.random.Generator) -> np.ndarray:
    height = rng.normal(171, 9, 397)
    body_mass_index = rng.lognormal(np.log(23.5), 0.11, 397)
    others = np.column_stack([height, body_mass_index * (height / 100) ** 2]).round(1)
    return np.vstack([_SMALL_MEDIUM_LARGE, others])


def _crescents(rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, np.pi, 600)
    side = np.repeat([1, -1], 300)
    arcs = np.column_stack([np.cos(angle) - side / 2, side * (np.sin(angle) - 0.25)])
    return (arcs + rng.normal(0, 0.06, arcs.shape)).round(3)


POINT_SAMPLES = {
    "seven": PointSample(
        "Seven points",
        "The class example, from (3, 3) and (4, 4): step through it by hand",
        lambda _: np.array(SEVEN_POINTS),
        PointSettings(k=2, init=((3.0, 3.0), (4.0, 4.0)), names=tuple(f"c{number}" for number in range(1, 8))),
        ("x1", "x2"),
    ),
    "blank": PointSample(
        "Blank sheet",
        "Click to add points of your own",
        lambda _: np.empty((0, 2)),
        PointSettings(k=3, raw=True),
    ),
    "blobs": PointSample(
        "Blobs",
        "Five round groups, the case that k-means is made for",
        _blobs(
            _Blob(0, 0, 0.7, 200),
            _Blob(5, 1, 0.8, 200),
            _Blob(2, 5, 0.7, 200),
            _Blob(8, 6, 0.9, 200),
            _Blob(-3, 5, 0.7, 200),
        ),
        PointSettings(),
    ),
    "shirts": PointSample(
        "T-shirt sizes",
        "One cloud of people, cut into small, medium and large",
        _people,
        PointSettings(k=3, names=("Small", "Medium", "Large"), name_rows=(1, 2, 3)),
        ("height (cm)", "weight (kg)"),
    ),
    "sizes": PointSample(
        "Unequal size",
        "k-means cuts up the large group",
        _blobs(_Blob(0, 0, 1.6, 1200), _Blob(-6, 0, 0.4, 50), _Blob(6, 0, 0.4, 50)),
        PointSettings(k=3),
    ),
    "density": PointSample(
        "Unequal density",
        "k-means splits the loose group and joins the tight ones",
        _blobs(_Blob(0, 0, 2.0, 400), _Blob(7, 0.9, 0.25, 300), _Blob(7, -0.9, 0.25, 300)),
        PointSettings(k=3),
    ),
    "shapes": PointSample(
        "Non-spherical",
        "k-means can only draw straight borders",
        _crescents,
        PointSettings(k=2),
    ),
}
