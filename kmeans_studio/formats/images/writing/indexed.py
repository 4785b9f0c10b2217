"""What the writers of indexed images share."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kmeans_studio.formats.images.metadata.png import INCHES_PER_METRE
from kmeans_studio.picture import Credits


class Box(NamedTuple):
    """A rectangle. It indexes a frame as it is: `frame[box]`."""

    rows: slice
    columns: slice

    @property
    def left(self) -> int:
        return self.columns.start

    @property
    def top(self) -> int:
        return self.rows.start

    @property
    def width(self) -> int:
        return self.columns.stop - self.columns.start

    @property
    def height(self) -> int:
        return self.rows.stop - self.rows.start


class Disposal(IntEnum):
    """What becomes of a frame's rectangle when its time is up, as GIF numbers it."""

    KEEP = 1
    CLEAR = 2
    RESTORE = 3  # to what was there before the frame


class Scene(NamedTuple):
    """A palette, which serves from one frame until the next scene starts."""

    start: int
    palette: np.ndarray  # (entries, 4) uint8


class Patch(NamedTuple):
    """One frame of a GIF, already coded. It stays on screen until the next patch's frame."""

    frame: int
    box: Box
    codes: np.ndarray  # uint16, as `lzw` numbers them
    disposal: Disposal


@dataclass(frozen=True, eq=False)
class Indexed:
    """An image to write, with palettes that its format can hold."""

    indices: np.ndarray  # (frames, height, width) uint8: what is on screen, each frame in its scene's palette
    scenes: tuple[Scene, ...]
    effort: str
    dpi: tuple[float, float] | None
    durations: tuple[float, ...]  # milliseconds, one for each frame of an animation
    plays: int
    credits: Credits
    patches: Sequence[Patch]  # a known way to code these very frames as a GIF, or none
    merge_repeats: bool

    @property
    def palette(self) -> np.ndarray:
        return self.scenes[0].palette

    def palette_of(self, frame: int) -> np.ndarray:
        return scene_at(self.scenes, frame).palette

    @property
    def width(self) -> int:
        return self.indices.shape[2]

    @property
    def height(self) -> int:
        return self.indices.shape[1]

    @property
    def animated(self) -> bool:
        return len(self.indices) > 1

    @cached_property
    def opaque(self) -> bool:
        return all((scene.palette[:, 3] == 255).all() for scene in self.scenes)

    @property
    def pixels_per_metre(self) -> tuple[int, ...]:
        return tuple(round(value * INCHES_PER_METRE) for value in self.dpi or (0, 0))

    def durations_from(self, frames: Sequence[int]) -> list[float]:
        """How long each of these frames lasts when those between them are left out."""
        stops = [*frames[1:], len(self.indices)]
        return [sum(self.durations[start:stop]) for start, stop in zip(frames, stops, strict=True)]


def scene_at(scenes: Sequence[Scene], frame: int) -> Scene:
    return scenes[bisect_right(scenes, frame, key=lambda scene: scene.start) - 1]


def whole_ticks(durations: Sequence[float], tick: int) -> list[int]:
    """Durations in ticks of so many milliseconds. Rounding the running total keeps the length of the animation."""
    ends = np.floor(np.cumsum([0, *durations]) / tick + 0.5)
    return np.diff(ends).astype(int).tolist()


def whole_box(frame: np.ndarray) -> Box:
    height, width = frame.shape
    return Box(slice(0, height), slice(0, width))


def bounding_box(mask: np.ndarray) -> Box:
    """The least rectangle around the true pixels; one pixel if there are none, as no frame may be empty."""
    rows = np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return Box(slice(0, 1), slice(0, 1))
    top, bottom = int(rows[0]), int(rows[-1]) + 1
    columns = np.flatnonzero(mask[top:bottom].any(axis=0))
    return Box(slice(top, bottom), slice(int(columns[0]), int(columns[-1]) + 1))


def least_depth(entries: int, depths: Sequence[int]) -> int:
    """The first of a format's bit depths that can number so many entries."""
    return next(depth for depth in depths if entries <= 1 << depth)


def pack_rows(indices: np.ndarray, depth: int) -> np.ndarray:
    """Rows of `depth`-bit indices, leftmost pixel in the high bits, padded to whole bytes."""
    if depth == 8:
        return np.ascontiguousarray(indices)
    if depth == 1:
        return np.packbits(indices, axis=1)
    per_byte = 8 // depth
    packed = indices[:, ::per_byte] * np.uint8(1 << (8 - depth))
    for place in range(1, per_byte):
        column = indices[:, place::per_byte]
        packed[:, : column.shape[1]] |= column * np.uint8(1 << (8 - depth * (place + 1)))
    return np.ascontiguousarray(packed)
