"""Deflated TIFF: indexed when opaque, RGBA otherwise, since a TIFF colour map has no alpha.

Pillow's own writer scales the map by 256, so that programs which read all 16 bits see white as 254.
"""

from io import BytesIO
from itertools import accumulate

import deflate
import numpy as np
from PIL import TiffImagePlugin as tags

from kmeans_studio.formats.images.writing.indexed import Indexed, pack_rows

_DEFLATE, _RGB, _INDEXED, _STRAIGHT_ALPHA, _INCH = 8, 2, 3, 2, 2
_LEVELS = {"fast": 2, "balanced": 6, "best": 12}
_STRIP_PIXELS = 1 << 20


def encode_tiff(image: Indexed) -> bytes:
    width, height = image.size
    rows = min(height, max(1, _STRIP_PIXELS // width))
    depth = image.least_depth((4, 8))
    directory = tags.ImageFileDirectory_v2()
    directory.update({tags.IMAGEWIDTH: width, tags.IMAGELENGTH: height, tags.ROWSPERSTRIP: rows})
    directory[tags.COMPRESSION] = _DEFLATE
    directory[tags.PHOTOMETRIC_INTERPRETATION] = _INDEXED if image.opaque else _RGB
    if image.opaque:
        table = np.zeros((3, 1 << depth), int)
        table[:, : len(image.palette)] = image.palette[:, :3].T
        directory.update({tags.BITSPERSAMPLE: depth, tags.COLORMAP: (table * 257).ravel().tolist()})
    else:
        directory.update({tags.BITSPERSAMPLE: (8,) * 4, tags.SAMPLESPERPIXEL: 4})
        directory[tags.EXTRASAMPLES] = _STRAIGHT_ALPHA
    if image.dpi:
        directory[tags.X_RESOLUTION], directory[tags.Y_RESOLUTION] = image.dpi
        directory[tags.RESOLUTION_UNIT] = _INCH

    strips = []
    for top in range(0, height, rows):
        indices = image.indices[0, top : top + rows]
        samples = pack_rows(indices, depth) if image.opaque else image.palette.take(indices, axis=0)
        strips.append(deflate.zlib_compress(samples, _LEVELS[image.effort]))
    lengths = [len(strip) for strip in strips]
    directory[tags.STRIPBYTECOUNTS] = lengths
    directory[tags.STRIPOFFSETS] = [0, *accumulate(lengths[:-1])]  # from the end of the directory
    file = BytesIO()
    directory.save(file)
    file.writelines(strips)
    return file.getvalue()
