"""GIF with one colour table, kept as it is. Pillow's own writer merges frames and renumbers colours."""

import struct
from collections.abc import Iterator

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.writing.indexed import Box, Indexed, bounding_box

KEEP, CLEAR = 1, 2  # what becomes of a frame's rectangle after its time
LOOP_EXTENSION = b"\x21\xff\x0bNETSCAPE2.0"


def encode_gif(image: Indexed) -> bytes:
    depth = image.least_depth(tuple(range(1, 9)))
    indices, clear = _with_one_clear_index(image)
    parts = [
        b"GIF89a" + struct.pack("<HHBBx", *image.size, 0xF0 | depth - 1, clear or 0),
        image.palette[:, :3].tobytes().ljust(3 << depth, b"\0"),
    ]
    if image.animated and image.plays != 1:
        repeats = min(max(image.plays - 1, 0), 0xFFFF)
        parts.append(LOOP_EXTENSION + struct.pack("<BBHx", 3, 1, repeats))
    code_size = max(depth, 2)
    steps = zip(indices, _plan(indices, clear, image.whole), _delays(image), strict=True)
    for frame, ((rows, columns), disposal), delay in steps:
        if image.animated or clear is not None:
            flags = disposal << 2 | (clear is not None)
            parts.append(b"\x21\xf9\x04" + struct.pack("<BHBx", flags, delay, clear or 0))
        patch = Image.fromarray(frame[rows, columns])
        parts.append(b"," + struct.pack("<4HxB", columns.start, rows.start, *patch.size, code_size))
        parts += patch.tobytes("gif", "L", code_size), b"\0"
    return b"".join((*parts, b";"))


def _with_one_clear_index(image: Indexed) -> tuple[np.ndarray, int | None]:
    clear = np.flatnonzero(image.palette[:, 3] == 0)
    if len(clear) < 2:
        return image.indices, int(clear[0]) if len(clear) else None
    renumbered = np.arange(len(image.palette), dtype=np.uint8)
    renumbered[clear] = clear[0]
    return renumbered[image.indices], int(clear[0])


def _plan(indices: np.ndarray, clear: int | None, whole: Box) -> Iterator[tuple[Box, int]]:
    """Each frame's rectangle and disposal.

    A frame cannot paint a pixel clear, so the frame before it must cover that pixel and then be cleared.
    """
    canvas = None
    for number, frame in enumerate(indices):
        vanishing: np.ndarray | bool = False
        if clear is not None and len(indices) > 1:
            # The last frame looks ahead to the first, for players that do not wipe the canvas between runs.
            vanishing = (indices[(number + 1) % len(indices)] == clear) & (frame != clear)
        box = whole if canvas is None else bounding_box((frame != canvas) | vanishing)
        canvas = frame
        if np.any(vanishing):
            canvas = frame.copy()
            canvas[box] = clear
        yield box, KEEP if canvas is frame else CLEAR


def _delays(image: Indexed) -> list[int]:
    """Hundredths of a second. Browsers play a delay under 2 as 10, so rounding must not lead there."""
    pairs = zip(image.ticks(10), image.durations, strict=True)
    return [min(max(ticks, 2 if duration > 10 else 0), 0xFFFF) for ticks, duration in pairs] or [0]
