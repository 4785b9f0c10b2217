"""Uncompressed BMP at 1, 4 or 8 bits a pixel. Pillow's own writer always spends 8."""

import struct

import numpy as np

from kmeans_studio.formats.images.writing.indexed import Indexed, least_depth, pack_rows

_FILE_HEADER_BYTES = 14
_INFO_HEADER_BYTES = 40
_PLANES = 1


def encode_bmp(image: Indexed) -> bytes:
    colours = image.palette[:, :3]
    # Pillow takes any file whose table counts up from black for 8-bit grey, whatever its depth.
    counts_up = (colours == np.arange(len(colours))[:, None]).all()
    depth = 8 if counts_up else least_depth(len(colours), (1, 4, 8))
    table = np.pad(colours[:, ::-1], ((0, 0), (0, 1)))  # blue, green, red and a spare byte
    rows = pack_rows(image.indices[0], depth)[::-1]  # from the bottom up
    rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))

    pixels_start = _FILE_HEADER_BYTES + _INFO_HEADER_BYTES + table.size
    header = struct.pack("<2sI4xI", b"BM", pixels_start + rows.size, pixels_start)
    layout = struct.pack("<IiiHH4xI", _INFO_HEADER_BYTES, image.width, image.height, _PLANES, depth, rows.size)
    density_and_count = struct.pack("<iiI4x", *image.pixels_per_metre, len(table))
    return b"".join((header, layout, density_and_count, table.tobytes(), rows.tobytes()))
