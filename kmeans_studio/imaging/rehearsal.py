"""Runs of this package's kernels on tiny inputs, which the warm-up uses to compile them."""

import numpy as np

import kmeans_studio as ks
from kmeans_studio.imaging import colour, histogram, indices, lookup, trellis
from kmeans_studio.jobs import finish


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def pixels() -> None:
    frames = noise(1, 40, 40, 4)
    packed = colour.pack(frames)
    colours = packed[0, 0, :4]
    flat = histogram.build_histogram(frames, 100, 100).flat
    settings = trellis.TrellisSettings(
        trellis.Misfit(0.1, 0.1, 0), flat, is_drawn=False, strength=1, thrift=0, copied_rows=1
    )
    mapped = finish(trellis.dither_automatically(packed[0], colours, settings))
    # Only a large picture with many entries goes through a table.
    plain = colour.pack(np.full((1024, 1024, 4), 255, np.uint8))
    finish(lookup.nearest_entries(plain, packed[0, :2].ravel() | colour.OPAQUE, colour.SEEN))
    indices.psnr(packed, mapped, colours)
    indices.restore_exact(packed, mapped, colours, colours)
    indices.renumber(mapped, indices.count_indices(mapped, 4))


def extras() -> None:
    ks.quantize(noise(40, 40, 3), 2, effort="best")
    for options in ({"dither": "atkinson"}, {"dither": "bayer"}, {"smooth": True}):
        ks.quantize(noise(40, 40, 3), palette="#000,#fff", **options)
