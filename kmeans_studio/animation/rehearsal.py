"""A run of this package's kernels on a tiny input, which the warm-up uses to compile them."""

import numpy as np

from kmeans_studio.animation.eye import CHANNELS, TEXTURES, VIEWS, make_eye, wide_blur
from kmeans_studio.animation.outlook import look_ahead
from kmeans_studio.animation.search import NEIGHBOURS, Paints, Pixels, search
from kmeans_studio.formats.images.writing.indexed import whole_box
from kmeans_studio.formats.images.writing.lzw import NONE, code_limit


def painting() -> None:
    frames = np.zeros((2, 1, 1), np.uint32)
    look_ahead(frames, 0, whole_box(frames[0]), 1.0)
    wide_blur(np.zeros((1, 1), np.float32))
    pixels = Pixels(
        target=np.zeros((CHANNELS, 1), np.float32),
        weights=np.ones((TEXTURES, 1), np.float32),
        nearest=np.zeros(1, np.uint8),
        under=np.zeros(1, np.int16),
        fixed=np.zeros(1, np.int16),
        width=1,
    )
    paints = Paints(
        views=np.zeros((1, VIEWS), np.float32),
        neighbours=np.zeros((1, NEIGHBOURS), np.int64),
        neighbour_views=np.zeros((1, VIEWS, NEIGHBOURS), np.float32),
        barred=NONE,
        code_limit=code_limit(1),
    )
    search(pixels, paints, make_eye(1.0, 1.0, 1.0), 1)
