"""Runs of this package's kernels on tiny inputs, which the warm-up uses to compile them."""

import zlib

import numpy as np

from kmeans_studio.formats.images.writing import encode
from kmeans_studio.formats.images.writing.deflate_joining import leave_open


def joining() -> None:
    leave_open(zlib.compress(b"", wbits=-15))


def gif() -> None:
    encode(np.zeros((1, 1, 1), np.uint8), np.full((1, 4), 255, np.uint8), "gif")
