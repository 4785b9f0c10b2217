"""Deflated TIFF: indexed when opaque, RGBA otherwise, since a TIFF colour map has no alpha.

Pillow's own writer scales the map by 256, so that programs which read all 16 bits see white as 254.
"""

from io import BytesIO
from itertools import accumulate

import deflate
import numpy as np
from PIL import TiffImagePlugin as tags

from kmeans_studio.formats.images.writing.indexed import Indexed, least_depth, pack_rows
from kmeans_studio.native.threads import spread

# The values of tags.
_DEFLATE = 8
_RGB = 2
_INDEXED = 3
_STRAIGHT_ALPHA = 2
_INCH = 2

_LEVELS = {"fast": 2, "balanced": 6, "best": 12}
_STRIP_PIXELS = 1 << 20


def encode_tiff(image: Indexed) -> bytes:
    strip_rows = min(image.height, max(1, _STRIP_PIXELS // image.width))
    depth = least_depth(len(image.palette), (4, 8))

    def strip(top: int) -> bytearray:
        indices = image.indices[0, top : top + strip_rows]
        samples = pack_rows(indices, depth) if image.opaque else image.palette.take(indices, axis=0)
        return deflate.zlib_compress(samples, _LEVELS[image.effort])

    strips = spread(strip, [(top,) for top in range(0, image.height, strip_rows)])
    lengths = [len(strip) for strip in strips]
    directory = _describe(image, depth)
    directory[tags.COMPRESSION] = _DEFLATE
    directory[tags.ROWSPERSTRIP] = strip_rows
    directory[tags.STRIPBYTECOUNTS] = lengths
    directory[tags.STRIPOFFSETS] = [0, *accumulate(lengths[:-1])]  # from the end of the directory
    file = BytesIO()
    directory.save(file)
    file.writelines(strips)
    return file.getvalue()


def _describe(image: Indexed, depth: int) -> tags.ImageFileDirectory_v2:
    directory = tags.ImageFileDirectory_v2()
    directory[tags.IMAGEWIDTH] = image.width
    directory[tags.IMAGELENGTH] = image.height
    if image.opaque:
        table = np.zeros((3, 1 << depth), int)
        table[:, : len(image.palette)] = image.palette[:, :3].T
        directory[tags.PHOTOMETRIC_INTERPRETATION] = _INDEXED
        directory[tags.BITSPERSAMPLE] = depth
        directory[tags.COLORMAP] = (table * 257).ravel().tolist()
    else:
        directory[tags.PHOTOMETRIC_INTERPRETATION] = _RGB
        directory[tags.BITSPERSAMPLE] = (8, 8, 8, 8)
        directory[tags.SAMPLESPERPIXEL] = 4
        directory[tags.EXTRASAMPLES] = _STRAIGHT_ALPHA
    if image.dpi:
        directory[tags.X_RESOLUTION], directory[tags.Y_RESOLUTION] = image.dpi
        directory[tags.RESOLUTION_UNIT] = _INCH
    if image.credits.author:
        directory[tags.ARTIST] = image.credits.author.encode()
    if image.credits.copyright:
        directory[tags.COPYRIGHT] = image.credits.copyright.encode()
    return directory
