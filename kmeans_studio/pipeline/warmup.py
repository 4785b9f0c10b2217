"""Compiling the kernels ahead of their first use, in child processes.

Compiling holds the GIL for long stretches, which would freeze a window, and uses one core. Each part here
runs the real code on a tiny input in a process of its own, which leaves its kernels in the disk cache.
"""

import atexit
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from kmeans_studio.jobs import Job, Progress, finish
from kmeans_studio.native.cache import CACHE_VARIABLE, COMPILING, cache_folder
from kmeans_studio.settings import FitSettings, Settings

FOR_IMAGES = ("engine", "pixels")
FOR_POINTS = ("engine", "points")
FOR_DRAWING = ("drawing",)
EVERY_IMAGE = ("engine", "pixels", "joining", "extras")
EVERYTHING = ("engine", "pixels", "drawing", "joining", "points", "extras")

_children: dict[str, subprocess.Popen[bytes]] = {}
_lock = threading.Lock()


def parts_for(settings: Settings) -> tuple[str, ...]:
    usual = settings.dither in ("auto", "none") and settings.min_region <= 1 and settings.effort != "best"
    return FOR_IMAGES if usual else (*FOR_IMAGES, "extras")


def for_writing(pixels: int) -> tuple[str, ...]:
    return ("joining",) if pixels > 2**20 else ()


def get_ready(rehearse: bool) -> Job[None]:
    """Compile everything. A rehearsal also loads the kernels, so that the first picture need not wait."""
    yield from compiled(FOR_IMAGES + FOR_DRAWING)
    for part in (FOR_IMAGES + FOR_DRAWING) * rehearse:
        _PARTS[part]()
        yield Progress(COMPILING)
    yield from compiled(EVERYTHING)


def start_compiling(parts: Sequence[str]) -> bool:
    """Start the parts that are not ready, two at a time, and say whether any is still to come."""
    folder, waiting = cache_folder(), False
    with _lock:
        for part in parts:
            # A child that failed counts as done: its kernels then compile where they are first used.
            if (folder / part).exists() or (part in _children and _children[part].poll() is not None):
                continue
            waiting = True
            if part not in _children and sum(child.poll() is None for child in _children.values()) < 2:
                _children[part] = subprocess.Popen(
                    [sys.executable, "-m", __name__, part],
                    cwd=Path(__file__).parents[2],
                    env=os.environ | {CACHE_VARIABLE: str(folder.parent)},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
    return waiting


def compiled(parts: Sequence[str]) -> Job[None]:
    while start_compiling(parts):
        yield Progress(COMPILING)
        time.sleep(0.02)


@atexit.register
def _stop_children() -> None:
    for child in _children.values():
        child.kill()
        child.wait()


def _noise(*shape: int) -> Any:
    import numpy as np

    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def _engine() -> None:
    from kmeans_studio.clustering.fitting import fit
    from kmeans_studio.clustering.nearest import distances, nearest, squared_errors
    from kmeans_studio.clustering.samples import Samples

    points = _noise(5000, 3)
    centers = finish(fit(Samples(points), FitSettings(k=4, init="split", algorithm="lloyd"))).centers
    distances(centers, centers)
    squared_errors(points, nearest(points, centers), centers)


def _pixels() -> None:
    from kmeans_studio.imaging import colour, effort, histogram, indices, trellis

    pixels = colour.pack(frames := _noise(1, 40, 40, 4))
    flat, colours = histogram.build_histogram(frames, 100, 100).flat, pixels[0, 0, :4]
    mapped = finish(
        trellis.dither_for_size(pixels[0], colours, flat, trellis.Misfit(0.1, 0.1, 0), 1, effort.EFFORT["fast"])
    )
    indices.psnr(pixels, mapped, colours)
    indices.restore_exact(pixels, mapped, colours, colours)
    indices.renumber(mapped, indices.count_indices(mapped, 4))


def _joining() -> None:
    import zlib

    from kmeans_studio.formats.images.deflate_joining import leave_open

    leave_open(zlib.compress(b"", wbits=-15))


def _extras() -> None:
    from kmeans_studio.pipeline.api import quantize

    quantize(_noise(40, 40, 3), 2, effort="best")
    for options in ({"dither": "atkinson"}, {"dither": "bayer"}, {"min_region": 4}):
        quantize(_noise(40, 40, 3), palette="#000,#fff", **options)


def _drawing() -> None:
    import numpy as np

    from kmeans_studio.imaging import colour, display

    pixels, indices, table = colour.pack(_noise(2, 300, 4)), _noise(2, 300), colour.pack(_noise(256, 4))
    display.reduced_levels(display.difference(pixels, indices, table), table)
    display.draw_dots(pixels.copy(), np.zeros((256, 2)), table, (0, 1, 0, 1), 1.0)


def _points() -> None:
    from kmeans_studio.clustering.estimators import KMeans

    KMeans(4, algorithm="elkan").fit_transform(_noise(5000, 3))


_PARTS: dict[str, Callable[[], None]] = {
    "engine": _engine,
    "pixels": _pixels,
    "drawing": _drawing,
    "joining": _joining,
    "extras": _extras,
    "points": _points,
}

if __name__ == "__main__":
    _PARTS[sys.argv[1]]()
    (cache_folder() / sys.argv[1]).touch()
