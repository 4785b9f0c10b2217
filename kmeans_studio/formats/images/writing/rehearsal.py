"""Runs of this package's kernels on tiny inputs, which the warm-up uses to compile them."""

import zlib

from kmeans_studio.formats.images.writing.deflate_joining import leave_open


def joining() -> None:
    leave_open(zlib.compress(b"", wbits=-15))
