"""Uncompressed BMP at 1, 4 or 8 bits a pixel. Pillow's own writer always spends 8."""

import struct

import numpy as np

from kmeans_studio.formats.images.writing.indexed import Indexed, pack_rows

_FILE_HEADER, _INFO_HEADER = 14, 40


def encode_bmp(image: Indexed) -> bytes:
    # Pillow takes any file whose table counts up from black for 8-bit grey, whatever its depth.
    counts_up = all(red == green == blue == index for index, (red, green, blue, _) in enumerate(image.palette))
    depth = image.least_depth((8,) if counts_up else (1, 4, 8))
    table = np.pad(image.palette[:, 2::-1], ((0, 0), (0, 1)))
    rows = pack_rows(image.indices[0], depth)[::-1]
    rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
    start = _FILE_HEADER + _INFO_HEADER + table.size
    header = struct.pack("<2sI4xI", b"BM", start + rows.size, start)
    layout = struct.pack("<IiiHH4xI", _INFO_HEADER, *image.size, 1, depth, rows.size)
    density_and_count = struct.pack("<iiI4x", *image.pixels_per_metre, len(table))
    return b"".join((header, layout, density_and_count, table.tobytes(), rows.tobytes()))
