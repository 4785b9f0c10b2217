"""Playing the partial frames of a GIF or an APNG onto a canvas, as browsers do.

Pillow's players get alpha wrong: they blend it like a colour, and clear to an opaque palette entry.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.reading.pixels import words

Disposal = Literal["keep", "clear", "restore"]


@dataclass(frozen=True, eq=False)
class Layer:
    pixels: np.ndarray
    left: int
    top: int
    blend: bool
    disposal: Disposal
    duration: float


def composite(layers: Iterable[Layer], size: tuple[int, int]) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the canvas, which the next step changes, and its duration."""
    canvas = np.zeros((size[1], size[0], 4), np.uint8)
    for layer in layers:
        height, width = layer.pixels.shape[:2]
        area = canvas[layer.top : layer.top + height, layer.left : layer.left + width]
        pixels = layer.pixels[: area.shape[0], : area.shape[1]]
        before = area.copy() if layer.disposal == "restore" else 0
        if not layer.blend:
            area[...] = pixels
        elif ((pixels[..., 3] > 0) & (pixels[..., 3] < 255)).any():
            area[...] = np.asarray(Image.alpha_composite(Image.fromarray(area), Image.fromarray(pixels)))
        else:
            np.copyto(words(area), words(pixels), where=pixels[..., 3] > 0)
        yield canvas, layer.duration
        if layer.disposal != "keep":
            area[...] = before
