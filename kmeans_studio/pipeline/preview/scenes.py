"""What the views draw, as plain values. Importing this loads no kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from kmeans_studio.palette import Colour
from kmeans_studio.picture import Picture

if TYPE_CHECKING:
    from kmeans_studio.clustering.lloyd import Iteration
    from kmeans_studio.clustering.stepping import Step
    from kmeans_studio.pipeline.compress.compressed import Compressed
    from kmeans_studio.pipeline.image.arrange import Entry
    from kmeans_studio.pipeline.image.result import Result

Tool = Literal["pick", "crop", "protect"]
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

    viewport: Viewport = Viewport(0, 0, 2**30, 2**30, 1.0)
    mode: str = "result"
    boundaries: bool = False
    selected: tuple[int, ...] = ()
    frame: int = 0
    projection: str = next(iter(COLOUR_PROJECTIONS))
    tool: Tool | None = None
    depth: int = 0  # how many steps have been taken by hand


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
    picture: Picture  # cropped and resized
    swatches: tuple[Swatch, ...]
    entries: tuple["Entry", ...]
    original: Layer
    layers: tuple[Layer, ...]  # the picture, then anything drawn over it
    indices: np.ndarray  # of the first layer's pixels
    plot: Plot
    history: tuple["Iteration", ...]
    result: "Result | None" = None  # None for a draft, a replayed iteration or a step
    compressed: "Compressed | None" = None  # if that is on show in place of the result
    refusal: str = ""  # why there is no compressed file, though one was asked for
    step: "Step | None" = None
    uncropped: Layer | None = None  # while a crop is being chosen

    @property
    def output(self) -> "Result | Compressed | None":
        """What an export would save."""
        return None if self.refusal else self.compressed or self.result

    def index_at(self, x: int, y: int) -> int:
        """The entry of one of the picture's pixels, or -1 if a draft does not cover it."""
        layer = self.layers[0]
        height, width = self.indices.shape
        row = (y - layer.top) // layer.step
        column = (x - layer.left) // layer.step
        is_covered = self.compressed is None and 0 <= row < height and 0 <= column < width
        return int(self.indices[row, column]) if is_covered else -1


def frame_at(picture: Picture, milliseconds: float) -> int:
    """The frame that is on screen at this time."""
    ends = np.cumsum(picture.durations)
    return min(int(np.searchsorted(ends, milliseconds + 1, side="right")), len(picture.frames) - 1)
