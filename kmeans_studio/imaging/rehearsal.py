"""Runs of this package's kernels on tiny inputs, which the warm-up uses to compile them."""

import numpy as np

import kmeans_studio as ks
from kmeans_studio.imaging import colour, effort, histogram, indices, trellis
from kmeans_studio.jobs import finish


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def pixels() -> None:
    pixels = colour.pack(frames := noise(1, 40, 40, 4))
    flat, colours = histogram.build_histogram(frames, 100, 100).flat, pixels[0, 0, :4]
    mapped = finish(
        trellis.dither_for_size(pixels[0], colours, flat, trellis.Misfit(0.1, 0.1, 0), 1, effort.EFFORT["fast"])
    )
    indices.psnr(pixels, mapped, colours)
    indices.restore_exact(pixels, mapped, colours, colours)
    indices.renumber(mapped, indices.count_indices(mapped, 4))


def extras() -> None:
    ks.quantize(noise(40, 40, 3), 2, effort="best")
    for options in ({"dither": "atkinson"}, {"dither": "bayer"}, {"min_region": 4}):
        ks.quantize(noise(40, 40, 3), palette="#000,#fff", **options)
