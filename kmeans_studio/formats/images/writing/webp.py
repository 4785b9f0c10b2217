"""Lossless WebP. Frames are joined here, because libwebp's animation encoder merges equal ones."""

import struct
from collections.abc import Iterator
from io import BytesIO

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.writing.indexed import Indexed

ANIMATION_FLAG, XMP_FLAG, EXIF_FLAG, ALPHA_FLAG = 0x02, 0x04, 0x08, 0x10
_REPLACE = b"\x02"  # a frame that is neither blended nor disposed of
_METHOD_AND_QUALITY = {"fast": (1, 20), "balanced": (4, 75), "best": (6, 90)}


def chunk(kind: bytes, body: bytes) -> bytes:
    return b"".join((kind, struct.pack("<I", len(body)), body, bytes(len(body) % 2)))


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """The kind and body of each top-level chunk of a WebP file."""
    position, end = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    while position + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, position)
        yield kind, memoryview(data)[position + 8 : position + 8 + length]
        position += 8 + length + length % 2


def encode_webp(image: Indexed) -> bytes:
    if not image.animated:
        return _still(image.indices[0], image)
    width, height = image.size
    flags = ANIMATION_FLAG | (0 if image.opaque else ALPHA_FLAG)
    parts = [
        chunk(b"VP8X", struct.pack("<I", flags) + _triples(width - 1, height - 1)),
        chunk(b"ANIM", struct.pack("<4xH", min(image.plays, 0xFFFF))),
    ]
    for frame, (rows, columns), delay in zip(image.indices, image.changed_boxes(), image.ticks(1), strict=True):
        left, top = columns.start // 2, rows.start // 2  # offsets are stored halved
        patch = frame[2 * top : rows.stop, 2 * left : columns.stop]
        header = _triples(left, top, patch.shape[1] - 1, patch.shape[0] - 1, min(delay, 0xFFFFFF))
        bitstream = bytes(dict(chunks(_still(patch, image)))[b"VP8L"])
        parts.append(chunk(b"ANMF", header + _REPLACE + chunk(b"VP8L", bitstream)))
    return chunk(b"RIFF", b"".join((b"WEBP", *parts)))


def _still(indices: np.ndarray, image: Indexed) -> bytes:
    picture = Image.fromarray(indices)
    picture.putpalette(image.palette.tobytes(), "RGBA")
    method, quality = _METHOD_AND_QUALITY[image.effort]
    file = BytesIO()
    picture.convert("RGBA").save(file, "WEBP", lossless=True, method=method, quality=quality)
    return file.getvalue()


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
