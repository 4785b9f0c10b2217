"""Runs of this package's kernels on tiny inputs, which the warm-up uses to compile them."""

import numpy as np

from kmeans_studio.imaging import display


def drawing() -> None:
    random = np.random.default_rng(0)
    pixels = random.integers(0, 2**32, (2, 300), np.uint32)
    indices = random.integers(0, 256, pixels.shape, np.uint8)
    table = random.integers(0, 2**32, 256, np.uint32)
    display.reduced_levels(display.difference(pixels, indices, table), table)
    display.draw_dots(pixels, np.zeros((256, 2)), table, (0, 1, 0, 1), 1.0)
