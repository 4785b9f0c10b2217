"""PNG and APNG, decoded by libpng. Pillow would drop the low bytes of 16-bit colour, and miss damage."""

import logging
import struct
from collections.abc import Sequence
from contextvars import ContextVar
from functools import partial
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata import separate
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT
from kmeans_studio.formats.images.metadata.png import Chunk, assemble, chunk, chunks
from kmeans_studio.formats.images.reading.pixels import fill_rgba, strips
from kmeans_studio.formats.images.reading.playing import Disposal, Layer, play
from kmeans_studio.formats.images.reading.raster import Raster, Request, check_size
from kmeans_studio.formats.images.reading.samples import colour_table, from_indices, from_samples

_GREY = 0
_RGB = 2
_INDEXED = 3
_GREY_AND_ALPHA = 4
_START = struct.Struct(">12x4sIIBB3s")  # the signature and the first chunk
_DISPOSALS = (Disposal.KEEP, Disposal.CLEAR, Disposal.RESTORE)

# imagecodecs logs libpng's remarks, one of them for every interlaced file. Those from our own calls are dropped.
_decoding = ContextVar("decoding", default=False)
logging.getLogger("imagecodecs").addFilter(lambda record: not _decoding.get())


class _Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    methods: bytes

    def as_chunk(self) -> bytes:
        return chunk(b"IHDR", struct.pack(">IIBB3s", *self))


def read_png(file: BinaryIO, request: Request) -> Raster:
    header = _read_header(file)
    check_size(header.width, header.height)
    public, metadata, _ = separate(file.read())
    parts = list(chunks(public))
    first = {part.kind: part for part in reversed(parts)}
    if b"IDAT" not in first:
        raise ContentError("it holds no picture")
    if b"acTL" in first and b"fcTL" in first:
        count, plays = struct.unpack(">II", first[b"acTL"].body)
        layers = _layers(parts, header, first)
        if len(layers) < count:
            raise ContentError(f"it has only {len(layers)} of its {count} frames")
        raster = play(layers, header.width, header.height, request)
        raster.plays = plays
    else:
        request.choose(1)
        image_data = [part.whole for part in parts if part.kind == b"IDAT"]
        raster = _still(header, first, image_data, public)
    raster.grey = header.colour_type in (_GREY, _GREY_AND_ALPHA)
    raster.metadata = metadata
    raster.public = public
    return raster


def _read_header(file: BinaryIO) -> _Header:
    start = file.read(_START.size)
    file.seek(0)
    if len(start) < _START.size:
        raise ContentError(CUT_SHORT)
    kind, *fields = _START.unpack(start)
    if kind == b"CgBI":
        raise ContentError("Xcode has turned it into Apple's private form of PNG, so export it again from Preview")
    if kind != b"IHDR":
        raise ContentError("its PNG header is missing")
    return _Header(*fields)


def _layers(parts: list[Chunk], header: _Header, first: dict[bytes, Chunk]) -> list[Layer]:
    """Each frame as a still of its own. Data before the first frame's control is a fallback, not a frame."""
    layers = []
    image_data: list[bytes | memoryview] = []
    for part in parts:
        if part.kind == b"fcTL":
            width, height, left, top, ticks, rate, disposal, blend = struct.unpack(">4x4IHHBB", part.body)
            if left + width > header.width or top + height > header.height:
                raise ContentError("one of its frames lies outside the picture")
            image_data = []  # the chunks that follow fill it
            decode = partial(_still, header._replace(width=width, height=height), first, image_data)
            layers.append(Layer(decode, left, top, bool(blend), _DISPOSALS[disposal], 1000 * ticks / (rate or 100)))
        elif part.kind == b"IDAT":
            image_data.append(part.whole)
        elif part.kind == b"fdAT":
            image_data.append(chunk(b"IDAT", part.body[4:]))  # without its sequence number
    return layers


def _still(
    header: _Header, first: dict[bytes, Chunk], image_data: Sequence[bytes | memoryview], file: bytes | None = None
) -> Raster:
    """`file` is a PNG of just this still, if there is one already."""
    transparency = first.get(b"tRNS")
    if header.colour_type == _INDEXED:
        if b"PLTE" not in first or header.depth > 8:
            raise ContentError("its PNG palette is missing")
        # Read as grey, which gives the indices spread from 0 to 255.
        indices = _decode(assemble([header._replace(colour_type=_GREY).as_chunk(), *image_data]))
        if header.depth < 8:
            indices //= 255 // (2**header.depth - 1)
        return from_indices(indices, colour_table(first[b"PLTE"].body, transparency.body if transparency else b""))
    if file is None:
        key = [transparency.whole] if transparency else []
        file = assemble([header.as_chunk(), *key, *image_data])
    if header.colour_type == _RGB and header.depth == 8 and not transparency:
        return Raster(_decode_rgb(file, header.width, header.height)[None])
    return from_samples(_decode(file))


def _decode_rgb(file: bytes, width: int, height: int) -> np.ndarray:
    """Decode into the last three quarters of the RGBA array and spread out from there, which spares a copy."""
    pixels = np.empty((height, width, 4), np.uint8)
    rgb = pixels.reshape(-1)[height * width :].reshape(height, width, 3)
    _decode(file, rgb)
    for rows in strips(height, width):  # in order, so that no sample is overwritten before it is read
        fill_rgba(pixels[rows], rgb[rows])
    return pixels


def _decode(file: bytes, out: np.ndarray | None = None) -> np.ndarray:
    token = _decoding.set(True)
    try:
        return imagecodecs.png_decode(file, out=out)
    finally:
        _decoding.reset(token)
