"""What the writers of indexed images share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

INCHES_PER_METRE = 1 / 0.0254
Box = tuple[slice, slice]  # rows, columns
ONE_PIXEL: Box = (slice(0, 1), slice(0, 1))


@dataclass(frozen=True, eq=False)
class Indexed:
    """An image to write, with a palette that its format can hold."""

    indices: np.ndarray  # (frames, height, width) uint8
    palette: np.ndarray  # (entries, 4) uint8
    effort: str
    dpi: tuple[float, float] | None
    durations: tuple[float, ...]  # milliseconds, one for each frame of an animation
    plays: int

    @property
    def size(self) -> tuple[int, int]:
        return self.indices.shape[2], self.indices.shape[1]

    @property
    def animated(self) -> bool:
        return len(self.indices) > 1

    @property
    def opaque(self) -> bool:
        return bool((self.palette[:, 3] == 255).all())

    @property
    def whole(self) -> Box:
        return slice(0, self.size[1]), slice(0, self.size[0])

    @property
    def pixels_per_metre(self) -> tuple[int, ...]:
        return tuple(round(value * INCHES_PER_METRE) for value in self.dpi or (0, 0))

    def least_depth(self, depths: tuple[int, ...]) -> int:
        return next(depth for depth in depths if len(self.palette) <= 1 << depth)

    def changed_boxes(self) -> Iterator[Box]:
        """For each frame, the rectangle outside which it equals the frame before."""
        yield self.whole
        for before, after in zip(self.indices, self.indices[1:], strict=False):
            yield bounding_box(before != after)

    def ticks(self, milliseconds: int) -> list[int]:
        """Durations in whole ticks. Rounding the running total keeps the length of the animation."""
        ends = np.floor(np.cumsum([0, *self.durations]) / milliseconds + 0.5)
        return np.diff(ends).astype(int).tolist()


def bounding_box(mask: np.ndarray) -> Box:
    """The least rectangle around the true pixels; one pixel if there are none, as no frame may be empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return ONE_PIXEL
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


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
