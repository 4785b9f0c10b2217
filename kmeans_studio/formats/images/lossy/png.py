"""PNG with all of a picture's colours, for a goal that no palette can reach."""

import struct

import numpy as np

from kmeans_studio.formats.images.lossy.frames import as_images, is_grey, saved, without_hidden_colour
from kmeans_studio.formats.images.metadata.credits import png_texts
from kmeans_studio.formats.images.metadata.png import INCHES_PER_METRE, assemble, chunk
from kmeans_studio.formats.images.writing.png_rows import compress_rows
from kmeans_studio.picture import Picture
from kmeans_studio.quality import is_opaque

_HAS_COLOUR = 2  # the bits of a PNG's colour type
_HAS_ALPHA = 4


def encode_exact_png(picture: Picture, effort: str) -> bytes:
    if picture.animated:
        return saved([image.convert("RGBA") for image in as_images(picture)], picture, "PNG")
    pixels = picture.frames[0]
    channels = [0]
    colour_type = 0
    if not is_grey(pixels):
        channels += [1, 2]
        colour_type |= _HAS_COLOUR
    if not is_opaque(pixels):
        pixels = without_hidden_colour(pixels)
        channels += [3]
        colour_type |= _HAS_ALPHA
    rows = np.take(pixels, channels, axis=2).reshape(picture.height, -1)

    chunks = [(b"IHDR", struct.pack(">IIBB3x", picture.width, picture.height, 8, colour_type))]
    if picture.dpi:
        across, down = (round(dots * INCHES_PER_METRE) for dots in picture.dpi)
        chunks.append((b"pHYs", struct.pack(">IIB", across, down, 1)))
    chunks += png_texts(picture.credits)
    chunks.append((b"IDAT", compress_rows(rows, effort, pixel_bytes=len(channels))))
    return assemble(chunk(kind, body) for kind, body in chunks)
