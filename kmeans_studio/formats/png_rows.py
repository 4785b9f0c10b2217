"""Rows of packed indices to the zlib stream of a PNG."""

import deflate
import numpy as np


def compress_rows(packed_rows: np.ndarray, effort: str) -> bytes:
    """Filter and compress (height, stride) uint8 rows."""
    filtered = np.zeros((packed_rows.shape[0], packed_rows.shape[1] + 1), np.uint8)
    filtered[:, 1:] = packed_rows
    return bytes(deflate.zlib_compress(filtered, 6))
