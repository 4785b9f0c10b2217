"""Playing the partial frames of a GIF or an APNG onto a canvas, as browsers do.

The libraries decode each frame, but their players are not used. Pillow's clears a GIF to an opaque colour,
carries a frame's disposal over to the next, and blends the alpha of an indexed APNG like a colour.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.reading.pixels import OPAQUE, words
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.native.ahead import map_ahead


class Disposal(Enum):
    """What becomes of a frame's area before the next frame is drawn."""

    KEEP = auto()
    CLEAR = auto()
    RESTORE = auto()


class Layer(NamedTuple):
    decode: Callable[[], Raster]
    left: int
    top: int
    blend: bool
    disposal: Disposal
    duration: float


def play(layers: Sequence[Layer], width: int, height: int, request: Request) -> Raster:
    tables: list[np.ndarray | None] = []
    stills = map_ahead(lambda layer: layer.decode(), layers)

    def canvases() -> Iterator[tuple[np.ndarray, float]]:
        canvas = np.zeros((height, width, 4), np.uint8)
        for layer, still in zip(layers, stills, strict=True):
            pixels = still.frames[0, : max(0, height - layer.top), : max(0, width - layer.left)]
            area = canvas[layer.top :, layer.left :][: pixels.shape[0], : pixels.shape[1]]
            before = area.copy() if layer.disposal is Disposal.RESTORE else 0
            mixed = _draw(area, pixels, layer.blend)
            tables.append(None if mixed else still.table)
            yield canvas, layer.duration
            if layer.disposal is not Disposal.KEEP:
                area[...] = before

    with closing(stills):
        raster = request.collect(canvases(), len(layers), width, height)
    raster.table = _shared_table(tables, raster.frames)
    return raster


def _draw(area: np.ndarray, pixels: np.ndarray, blend: bool) -> bool:
    """True if colours were mixed."""
    if not blend:
        area[...] = pixels
        return False
    visible = pixels[..., 3] > 0
    if (visible & (pixels[..., 3] < 255)).any():
        area[...] = np.asarray(Image.alpha_composite(Image.fromarray(area), Image.fromarray(pixels)))
        return True
    np.copyto(words(area), words(pixels), where=visible)
    return False


def _shared_table(tables: list[np.ndarray | None], frames: np.ndarray) -> np.ndarray | None:
    """The frames' one table, if it holds all that is shown. An entry is clear if every frame has it so."""
    given = [table for table in tables if table is not None]
    if len(given) < len(tables) or len({table[:, :3].tobytes() for table in given}) > 1:
        return None
    table = np.max(given, axis=0)
    lacks_clear = table[:, 3].all() and words(frames).min() < OPAQUE and not frames[..., 3].all()
    return None if lacks_clear else table
