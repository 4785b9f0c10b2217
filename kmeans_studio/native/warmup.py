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
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.cache import CACHE_VARIABLE, COMPILING, cache_folder
from kmeans_studio.settings.image import Settings

FOR_IMAGES = ("engine", "pixels")
FOR_POINTS = ("engine", "points")
FOR_DRAWING = ("drawing",)
EVERY_IMAGE = ("engine", "pixels", "joining", "extras")
EVERYTHING = ("engine", "pixels", "drawing", "joining", "points", "extras")

# Each part's rehearsal stands beside its kernels, and is imported only when it is run.
_REHEARSALS = {
    "engine": "clustering.rehearsal.engine",
    "points": "clustering.rehearsal.points",
    "pixels": "imaging.rehearsal.pixels",
    "extras": "imaging.rehearsal.extras",
    "drawing": "pipeline.preview.rehearsal.drawing",
    "joining": "formats.images.writing.rehearsal.joining",
}

_children: dict[str, subprocess.Popen[bytes]] = {}
_lock = threading.Lock()


def parts_for(settings: Settings) -> tuple[str, ...]:
    usual = settings.dither in ("auto", "none") and settings.min_region <= 1 and settings.effort != "best"
    return FOR_IMAGES if usual else (*FOR_IMAGES, "extras")


def for_writing(pixels: int) -> tuple[str, ...]:
    return ("joining",) if pixels > 2**20 else ()


def get_ready(load: bool) -> Job[None]:
    """Compile everything. A rehearsal also loads the kernels, so that the first picture need not wait."""
    yield from compiled(FOR_IMAGES + FOR_DRAWING)
    for part in (FOR_IMAGES + FOR_DRAWING) * load:
        rehearse(part)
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


def rehearse(part: str) -> None:
    module, _, function = _REHEARSALS[part].rpartition(".")
    getattr(import_module(f"kmeans_studio.{module}"), function)()


if __name__ == "__main__":
    rehearse(sys.argv[1])
    (cache_folder() / sys.argv[1]).touch()
