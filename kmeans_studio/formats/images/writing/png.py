"""Indexed PNG, at the least bit depth and with no spare chunk."""

import struct

import numpy as np

from kmeans_studio.formats.images.kinds import PNG_SIGNATURE
from kmeans_studio.formats.images.metadata.credits import png_texts
from kmeans_studio.formats.images.metadata.png import chunk
from kmeans_studio.formats.images.writing.indexed import Indexed, least_depth, pack_rows
from kmeans_studio.formats.images.writing.png_rows import compress_rows

DEPTHS = (1, 2, 4, 8)
_INDEXED = 3
_RGBA = 6
_PER_METRE = 1


def encode_png(image: Indexed) -> bytes:
    if image.animated:
        from kmeans_studio.formats.images.writing.apng import encode_apng

        return encode_apng(image)
    depth = least_depth(len(image.palette), DEPTHS)
    stream = compress_rows(pack_rows(image.indices[0], depth), image.effort)
    return b"".join((head(image, image.palette, depth), chunk(b"IDAT", stream), chunk(b"IEND", b"")))


def head(image: Indexed, table: np.ndarray | None, depth: int) -> bytes:
    """Everything before the pixels. Without a table they are RGBA."""
    colour_type = _RGBA if table is None else _INDEXED
    parts = [PNG_SIGNATURE, chunk(b"IHDR", struct.pack(">IIBB3x", image.width, image.height, depth, colour_type))]
    if table is not None:
        parts.append(chunk(b"PLTE", table[:, :3].tobytes()))
        if alphas := table[:, 3].tobytes().rstrip(b"\xff"):
            parts.append(chunk(b"tRNS", alphas))
    if image.dpi:
        parts.append(chunk(b"pHYs", struct.pack(">IIB", *image.pixels_per_metre, _PER_METRE)))
    parts += [chunk(kind, body) for kind, body in png_texts(image.credits)]
    return b"".join(parts)
