"""What the views draw, as plain values. Importing this loads no kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmeans_studio.palette import Colour

if TYPE_CHECKING:
    from kmeans_studio.clustering.lloyd import Iteration
    from kmeans_studio.pipeline.image.arrange import Entry
    from kmeans_studio.pipeline.image.result import Result

MODES = ("result", "split", "original", "segments", "difference")
DIFFERENCE_RANGE = 48  # sRGB levels at which the difference map is brightest
COLOUR_PROJECTIONS = {
    "Principal axes": ("PC 1", "PC 2"),
    "Hue and chroma": ("a: green to red", "b: blue to yellow"),
    "Lightness and a": ("lightness", "a: green to red"),
    "Lightness and b": ("lightness", "b: blue to yellow"),
    "Red and green": ("red", "green"),
    "Red and blue": ("red", "blue"),
    "Green and blue": ("green", "blue"),
}


class Viewport(NamedTuple):
    """The part of the picture on screen, in its pixels."""

    left: int
    top: int
    right: int
    bottom: int
    scale: float  # screen pixels for each of them


class Look(NamedTuple):
    """How a picture is being looked at. None of this changes the result."""

    viewport: Viewport
    mode: str = "result"
    boundaries: bool = False
    selected: tuple[int, ...] = ()
    frame: int = 0
    projection: str = next(iter(COLOUR_PROJECTIONS))


@dataclass(frozen=True, eq=False)
class Layer:
    """An image and its reduced copies, placed on the picture."""

    pixels: np.ndarray  # packed RGBA, or indices into `table`
    table: np.ndarray | None
    reduced: list[np.ndarray]
    left: int = 0
    top: int = 0
    step: int = 1  # picture pixels for each of these


class Swatch(NamedTuple):
    colour: Colour
    label: str
    share: float
    name: str = ""
    locked: bool = False


@dataclass(frozen=True, eq=False)
class Dots:
    places: np.ndarray  # (n, 2)
    colours: np.ndarray  # packed
    bounds: tuple[float, float, float, float]  # left, right, bottom, top
    axes: tuple[str, str]
    aspect: float | None = None  # how many y units are as long as one x unit; None stretches to fill
    regions: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # packed colours over a grid


@dataclass(frozen=True, eq=False)
class Plot:
    dots: Dots
    centers: np.ndarray  # (k, 2)
    trails: np.ndarray  # (2 × segments, 2): the two ends of each in turn


@dataclass(frozen=True, eq=False)
class ImageScene:
    frame: int
    swatches: tuple[Swatch, ...]
    entries: tuple["Entry", ...]
    original: Layer
    layers: tuple[Layer, ...]  # the picture, then anything drawn over it
    indices: np.ndarray  # of the first layer's pixels
    plot: Plot
    history: tuple["Iteration", ...]
    result: "Result | None" = None  # None for a draft or a replayed iteration

    def index_at(self, x: int, y: int) -> int:
        """The entry of one of the picture's pixels, or -1 if a draft does not cover it."""
        layer, (height, width) = self.layers[0], self.indices.shape
        row, column = (y - layer.top) // layer.step, (x - layer.left) // layer.step
        return int(self.indices[row, column]) if 0 <= row < height and 0 <= column < width else -1
