"""Animated PNG. All its frames share one table, so scenes that do not fit in one are written in full colour."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count

import numpy as np

from kmeans_studio.formats.images.metadata.png import chunk
from kmeans_studio.formats.images.writing import png
from kmeans_studio.formats.images.writing.changes import Change, Layer, Rules, Step, holes, plan
from kmeans_studio.formats.images.writing.indexed import Disposal, Indexed, Scene, least_depth, pack_rows
from kmeans_studio.formats.images.writing.png_rows import compress_rows
from kmeans_studio.settings.limits import MAX_COLOURS
from kmeans_studio.srgb import is_clear

# Clearing is left out: a frame can paint clear pixels, and Pillow clears an indexed frame to its first entry.
_RULES = Rules(restores=True, paints_clear=True, starts_whole=True)
_DISPOSALS = {Disposal.KEEP: 0, Disposal.RESTORE: 2}


def encode_apng(image: Indexed) -> bytes:
    if len(image.scenes) > 1:
        image = _with_one_table(image)
    if len(image.scenes) > 1:
        return _file(image, None, 8)
    # Fewer bits to a pixel often pay in a drawing, but make rectangles wider and may leave no room for a clear entry.
    depths = {least_depth(len(image.palette), png.DEPTHS), 8}
    return min((_file(image, _with_clear_entry(image.palette, depth), depth) for depth in sorted(depths)), key=len)


def _with_clear_entry(palette: np.ndarray, depth: int) -> np.ndarray:
    """Leaving pixels as they are takes a clear entry, so one is added if there is room."""
    if is_clear(palette).any() or len(palette) == 1 << depth:
        return palette
    return np.pad(palette, ((0, 1), (0, 0)))


def _with_one_table(image: Indexed) -> Indexed:
    """The scenes' palettes end to end, if they fit."""
    table = np.concatenate([scene.palette for scene in image.scenes])
    if len(table) > MAX_COLOURS:
        return image
    indices = image.indices.copy()
    for earlier, scene in zip(image.scenes, image.scenes[1:], strict=False):
        indices[scene.start :] += len(earlier.palette)
    return replace(image, indices=indices, scenes=(Scene(0, table),))


def _file(image: Indexed, table: np.ndarray | None, depth: int) -> bytes:
    """`table` is the palette, perhaps with a clear entry after it, or None for full colour."""
    # With under 8 bits to a pixel, ffmpeg misplaces a rectangle that does not start at the left edge.
    rules = _RULES if depth == 8 else _RULES._replace(column_grid=image.width)
    steps = plan(image, rules, partial(_ways, image, table, depth))
    if table is not None and not any(step.coding.blends for step in steps):
        table = image.palette
    return b"".join((png.head(image, table, depth), *_frames(image, steps), chunk(b"IEND", b"")))


def _ways(image: Indexed, table: np.ndarray | None, depth: int, change: Change) -> list[Callable[[], Layer]]:
    def code(hole: np.ndarray | None) -> Layer:
        if table is None:
            pixels = image.palette_of(change.frame)[change.indices]
            if hole is not None:
                pixels[hole] = 0
            rows = pixels.reshape(len(pixels), -1)
        else:
            clear = np.uint8(is_clear(table).argmax())
            indices = change.indices if hole is None else np.where(hole, clear, change.indices)
            rows = pack_rows(indices, depth)
        return Layer(compress_rows(rows, image.effort, 4 if table is None else 1), hole is not None)

    if table is not None and not is_clear(table).any():
        return [partial(code, None)]
    return [partial(code, hole) for hole in (None, *holes(image, change))]


def _frames(image: Indexed, steps: list[Step[Layer]]) -> Iterator[bytes]:
    yield chunk(b"acTL", struct.pack(">II", len(steps), min(image.plays, 2**31 - 1)))
    sequence = count()
    durations = image.durations_from([step.frame for step in steps])
    for step, duration in zip(steps, durations, strict=True):
        box = step.box
        place = struct.pack(">5I", next(sequence), box.width, box.height, box.left, box.top)
        timing = struct.pack(">HH", *_delay(duration))
        yield chunk(b"fcTL", place + timing + bytes([_DISPOSALS[step.disposal], step.coding.blends]))
        if step.frame == 0:
            yield chunk(b"IDAT", step.coding.data)
        else:
            yield chunk(b"fdAT", struct.pack(">I", next(sequence)) + step.coding.data)


def _delay(milliseconds: float) -> tuple[int, int]:
    """Seconds as a ratio of two 16-bit numbers."""
    seconds = min(milliseconds / 1000, 0xFFFF)
    return Fraction(seconds).limit_denominator(int(0xFFFF / max(seconds, 1))).as_integer_ratio()
