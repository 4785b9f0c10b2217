"""WebP, from the decoder under Pillow's plugin, which would add two copies and stop at 179 megapixels."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import _webp

from kmeans_studio.formats.images.reading import exif
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.formats.images.writing.webp import EXIF_FLAG, XMP_FLAG, chunk, chunks

_PUBLIC_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}


def read_webp(file: BinaryIO, request: Request) -> Raster:
    head = file.read(30)
    if head[12:16] == b"VP8X":  # without it, the format's own limit is below ours
        request.check_size(*(int.from_bytes(side, "little") + 1 for side in (head[24:27], head[27:30])))
    file.seek(0)
    data = file.read()
    size, plays, _, count, _ = _webp.WebPAnimDecoder(data).get_info()
    raster = request.collect(_frames(data, size, count), count, size)
    bodies = dict(chunks(data))
    tags = exif.read_tags(bodies.get(b"EXIF"))
    raster.orientation, raster.dpi = exif.orientation_in(tags), exif.dpi_in(tags)
    raster.profile = bytes(bodies.get(b"ICCP", b"")) or None
    raster.plays = plays
    raster.stripped = lambda: _stripped(data)
    return raster


def _frames(data: bytes, size: tuple[int, int], count: int) -> Iterator[tuple[np.ndarray, float]]:
    decoder, start = _webp.WebPAnimDecoder(data), 0
    for number in range(1, count + 1):
        pixels, end = decoder.get_next()
        if number == count:
            del decoder  # frees its canvases before the frame is copied
        yield np.frombuffer(pixels, np.uint8).reshape(size[1], size[0], 4), end - start
        start = end


def _stripped(data: bytes) -> bytes:
    parts = [b"WEBP"]
    for kind, body in chunks(data):
        if kind == b"VP8X":
            parts.append(chunk(kind, bytes([body[0] & ~(EXIF_FLAG | XMP_FLAG)]) + body[1:]))
        elif kind in _PUBLIC_CHUNKS:
            parts.append(chunk(kind, bytes(body)))
    return chunk(b"RIFF", b"".join(parts))
