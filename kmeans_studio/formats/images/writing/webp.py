"""Lossless WebP. libwebp codes each frame, and the frames are joined here, like those of the other formats."""

import struct
from collections.abc import Callable
from functools import partial
from io import BytesIO

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.metadata.credits import exif_block
from kmeans_studio.formats.images.metadata.webp import ALPHA_FLAG, ANIMATION_FLAG, EXIF_FLAG, chunk, chunks
from kmeans_studio.formats.images.writing.changes import Change, Layer, Rules, holes, plan
from kmeans_studio.formats.images.writing.indexed import Indexed, whole_ticks

_RULES = Rules(restores=False, paints_clear=True, starts_whole=True, row_grid=2, column_grid=2)
_BLEND = b"\x00"
_REPLACE = b"\x02"
_SHORTEST_BITSTREAM = 20  # bytes. Qt refuses a file of under 40, and decoders ignore what follows the last pixel
_METHOD_AND_QUALITY = {"fast": (1, 20), "balanced": (4, 75), "best": (6, 90)}


def encode_webp(image: Indexed) -> bytes:
    flags = 0 if image.opaque else ALPHA_FLAG
    if image.animated:
        parts, blends = _animation(image)
        flags |= ANIMATION_FLAG | (ALPHA_FLAG if blends else 0)
    else:
        bitstream = _code(image.indices[0], image.palette, image.effort, None)
        parts = [chunk(b"VP8L", bitstream.data.ljust(_SHORTEST_BITSTREAM, b"\0"))]
    if image.credits:
        parts.append(chunk(b"EXIF", exif_block(image.credits).removeprefix(b"Exif\0\0")))
        flags |= EXIF_FLAG
    if flags & (ANIMATION_FLAG | EXIF_FLAG):
        parts.insert(0, chunk(b"VP8X", struct.pack("<I", flags) + _triples(image.width - 1, image.height - 1)))
    return chunk(b"RIFF", b"".join((b"WEBP", *parts)))


def _animation(image: Indexed) -> tuple[list[bytes], bool]:
    """The chunks, and whether any frame is blended."""
    steps = plan(image, _RULES, partial(_ways, image))
    delays = whole_ticks(image.durations_from([step.frame for step in steps]), 1)
    parts = [chunk(b"ANIM", struct.pack("<4xH", min(image.plays, 0xFFFF)))]
    for step, delay in zip(steps, delays, strict=True):
        box = step.box
        place = _triples(box.left // 2, box.top // 2, box.width - 1, box.height - 1)
        header = place + _triples(min(delay, 0xFFFFFF)) + (_BLEND if step.coding.blends else _REPLACE)
        parts.append(chunk(b"ANMF", header + chunk(b"VP8L", step.coding.data)))
    return parts, any(step.coding.blends for step in steps)


def _ways(image: Indexed, change: Change) -> list[Callable[[], Layer]]:
    palette = image.palette_of(change.frame)
    return [partial(_code, change.indices, palette, image.effort, hole) for hole in (None, *holes(image, change))]


def _code(indices: np.ndarray, palette: np.ndarray, effort: str, hole: np.ndarray | None) -> Layer:
    picture = Image.fromarray(indices)
    picture.putpalette(palette.tobytes(), "RGBA")
    picture = picture.convert("RGBA")
    if hole is not None:
        picture.paste((0, 0, 0, 0), mask=Image.fromarray(hole))
    method, quality = _METHOD_AND_QUALITY[effort]
    file = BytesIO()
    picture.save(file, "WEBP", lossless=True, method=method, quality=quality)
    return Layer(bytes(dict(chunks(file.getvalue()))[b"VP8L"]), hole is not None)


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
