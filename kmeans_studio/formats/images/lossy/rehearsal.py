"""A run of this package's kernel on a tiny input, which the warm-up uses to compile it."""

import numpy as np

from kmeans_studio.formats.images.lossy.near_exact import near_exact


def nudging() -> None:
    near_exact(np.zeros((2, 2, 4), np.uint8), 2)
