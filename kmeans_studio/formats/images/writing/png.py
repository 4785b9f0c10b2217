"""Indexed PNG and APNG, at the least bit depth and with no spare chunk."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from itertools import count

import deflate

from kmeans_studio.formats.images.writing.indexed import Indexed, pack_rows
from kmeans_studio.formats.images.writing.png_rows import compress_rows

SIGNATURE = b"\x89PNG\r\n\x1a\n"
INDEXED = 3


def chunk(kind: bytes, body: bytes = b"") -> bytes:
    checksum = deflate.crc32(body, deflate.crc32(kind))
    return b"".join((struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)))


def encode_png(image: Indexed) -> bytes:
    depth = image.least_depth((1, 2, 4, 8))
    parts = [
        SIGNATURE,
        chunk(b"IHDR", struct.pack(">IIBB3x", *image.size, depth, INDEXED)),
        chunk(b"PLTE", image.palette[:, :3].tobytes()),
    ]
    if alphas := image.palette[:, 3].tobytes().rstrip(b"\xff"):
        parts.append(chunk(b"tRNS", alphas))
    if image.dpi:
        parts.append(chunk(b"pHYs", struct.pack(">IIB", *image.pixels_per_metre, 1)))
    if image.animated:
        parts.extend(_animation(image, depth))
    else:
        parts.append(chunk(b"IDAT", compress_rows(pack_rows(image.indices[0], depth), image.effort)))
    return b"".join((*parts, chunk(b"IEND")))


def _animation(image: Indexed, depth: int) -> Iterator[bytes]:
    """Each frame replaces the rectangle that changed, which is exact for any alpha."""
    yield chunk(b"acTL", struct.pack(">II", len(image.indices), min(image.plays, 2**31 - 1)))
    sequence = count()
    for number, (rows, columns) in enumerate(image.changed_boxes()):
        patch = image.indices[number, rows, columns]
        place = (patch.shape[1], patch.shape[0], columns.start, rows.start)
        delay = _delay(image.durations[number])
        yield chunk(b"fcTL", struct.pack(">5IHH2x", next(sequence), *place, *delay))
        stream = compress_rows(pack_rows(patch, depth), image.effort)
        yield chunk(b"fdAT", struct.pack(">I", next(sequence)) + stream) if number else chunk(b"IDAT", stream)


def _delay(milliseconds: float) -> tuple[int, int]:
    """Seconds as a ratio of two 16-bit numbers."""
    seconds = min(milliseconds / 1000, 0xFFFF)
    return Fraction(seconds).limit_denominator(int(0xFFFF / max(seconds, 1))).as_integer_ratio()
