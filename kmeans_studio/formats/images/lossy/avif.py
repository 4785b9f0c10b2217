"""AVIF by libavif and libaom, still or animated, with colour at full resolution."""

from kmeans_studio.formats.images.lossy.frames import as_images, saved
from kmeans_studio.native.threads import thread_count
from kmeans_studio.picture import Picture

# libaom's speeds. From 6 to 5 takes five times as long and saves 4%; 9 is ten times as quick and costs 25%.
SPEEDS = {"fast": 8, "balanced": 6, "best": 5}
SKETCH_SPEED = 9
FINEST_STEP = 62  # of libaom's 64 quantizers; the last is lossless, and cannot be tuned

_TILED_PIXELS = 6_000_000  # tiles cost about 1% more bytes, but let a large picture use more threads


def encode_avif(picture: Picture, step: int, speed: int, exact_alpha: bool = False) -> bytes:
    """`step` runs from 0, the coarsest, to `FINEST_STEP`. An animation always repeats for ever."""
    advanced = {} if picture.animated else {"color:tune": "ssimulacra2"}
    if exact_alpha:
        advanced["alpha:lossless"] = "1"
    return saved(
        as_images(picture),
        picture,
        "AVIF",
        quality=round(100 * step / (FINEST_STEP + 1)),
        speed=speed,
        subsampling="4:4:4",
        advanced=advanced,
        autotiling=picture.width * picture.height > _TILED_PIXELS,
        # libaom writes the same bytes with any number of threads but one.
        max_threads=max(2, thread_count()),
    )
