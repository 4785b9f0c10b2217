"""A run of this package's kernels on a tiny input, which the warm-up uses to compile them."""

import numpy as np

from kmeans_studio.quality.graphics import Graphics
from kmeans_studio.quality.ssimulacra import FULL_SIDE, score


def scoring() -> None:
    pixels = np.zeros((FULL_SIDE, FULL_SIDE, 4), np.uint8)
    score(pixels, pixels)
    Graphics(pixels).lettering_errors(pixels)
