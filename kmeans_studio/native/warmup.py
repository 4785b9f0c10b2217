"""Compiling the kernels ahead of their first use, in child processes.

Compiling holds the GIL for long stretches, which would freeze a window, and uses one core. So the kernels are
grouped in parts, and each part has a rehearsal: a function that runs the real code on a tiny input. A child process
runs it, which leaves its kernels in the cache, and then writes a receipt of the source that it ran and the entries
that it used. A part is ready while all of those are unchanged. Nothing here imports Numba.
"""

import atexit
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache as once
from importlib import import_module
from pathlib import Path

from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native import cache
from kmeans_studio.native.folders import CACHE_VARIABLE, PACKAGE, cache_folder
from kmeans_studio.native.threads import thread_count

COMPILING = "Compiling for this computer (first use only)"

# Each part's rehearsal stands beside its kernels, and is imported only when it is run. The most needed come first.
_REHEARSALS = {
    "engine": "clustering.rehearsal.engine",
    "pixels": "imaging.rehearsal.pixels",
    "drawing": "pipeline.preview.rehearsal.drawing",
    "scoring": "quality.rehearsal.scoring",
    "joining": "formats.images.writing.rehearsal.joining",
    "gif": "formats.images.writing.rehearsal.gif",
    "animation": "animation.rehearsal.painting",
    "nudging": "formats.images.lossy.rehearsal.nudging",
    "points": "clustering.rehearsal.points",
    "float32": "clustering.rehearsal.float32",
    "extras": "imaging.rehearsal.extras",
}

FOR_IMAGES = ("engine", "pixels")
FOR_POINTS = ("engine", "points")
FOR_DRAWING = ("drawing",)
FOR_ANIMATIONS = ("gif", "animation")
FOR_SCORING = ("scoring",)
EVERY_IMAGE = ("engine", "pixels", "scoring", "joining", "gif", "animation", "nudging", "extras")
EVERYTHING = tuple(_REHEARSALS)

_MOST_CHILDREN = 4  # each takes some 300 MB
_POLL_SECONDS = 0.02
_RECEIPT_KEY = "receipt-1"

_children: dict[str, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()


def get_ready(load: bool) -> Job[None]:
    """Compile everything. With `load`, also load the kernels that the first picture needs, so that it need not wait."""
    first_needed = FOR_IMAGES + FOR_DRAWING
    yield from compiled(first_needed)
    if load:
        for part in first_needed:
            rehearse(part)
            yield Progress(COMPILING)
    yield from compiled(EVERYTHING)


def compiled(parts: Sequence[str]) -> Job[None]:
    """Wait until the parts are compiled."""
    while start_compiling(parts):
        yield Progress(COMPILING)
        time.sleep(_POLL_SECONDS)


def start_compiling(parts: Sequence[str]) -> bool:
    """Start the parts that are not ready, a few at a time, and say whether any is still to come."""
    with _starting:
        running = [part for part, child in _children.items() if child.poll() is None]
        unstarted = [part for part in dict.fromkeys(parts) if part not in _children and not _was_ready(part)]
        free_places = max(0, min(thread_count(), _MOST_CHILDREN) - len(running))
        try:
            for part in unstarted[:free_places]:
                _children[part] = _start_child(part)
        except OSError:
            return False
        # A child that has failed, or could not start, is not waited for: its kernels compile where they are used.
        return bool(unstarted) or any(part in running for part in parts)


def rehearse(part: str) -> None:
    module, _, function = _REHEARSALS[part].rpartition(".")
    getattr(import_module(f"kmeans_studio.{module}"), function)()


def _start_child(part: str) -> subprocess.Popen[bytes]:
    cache.spare_folder = Path(_temporary_folder().name)
    return subprocess.Popen(
        [sys.executable, "-m", "kmeans_studio.native.warmup", part, cache.spare_folder],
        cwd=PACKAGE.parent,  # so that it finds this very package, and no module among the user's files
        env=os.environ | {CACHE_VARIABLE: str(cache_folder().parent)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


@once
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="kmeans-studio-", ignore_cleanup_errors=True)
    atexit.register(_stop_children, folder)
    return folder


def _stop_children(their_folder: tempfile.TemporaryDirectory[str]) -> None:
    for child in _children.values():
        child.kill()
        child.wait()
    their_folder.cleanup()


@once
def _was_ready(part: str) -> bool:
    """Whether the part needed no compiling when this process first asked."""
    content = cache.read(part, _RECEIPT_KEY)
    if content is None:
        return False
    receipt = json.loads(content)
    same_source = all(_checksum(name) == checksum for name, checksum in receipt["sources"].items())
    return same_source and all(cache.read(name, key) is not None for name, key in receipt["entries"].items())


def _write_receipt(part: str) -> None:
    files = [getattr(module, "__file__", None) for name, module in sys.modules.items() if name.startswith(PACKAGE.name)]
    paths = [Path(file).resolve() for file in files if file]
    names = [path.relative_to(PACKAGE).as_posix() for path in paths if path.is_relative_to(PACKAGE)]
    receipt = {"sources": {name: _checksum(name) for name in names}, "entries": cache.used}
    cache.write(part, _RECEIPT_KEY, json.dumps(receipt).encode())


@once
def _checksum(source_name: str) -> int | None:
    with suppress(OSError):
        return zlib.crc32((PACKAGE / source_name).read_bytes())
    return None


def _compile_as_child(part: str, spare_folder: str) -> None:
    cache.spare_folder = Path(spare_folder)
    rehearse(part)
    _write_receipt(part)


if __name__ == "__main__":
    _compile_as_child(*sys.argv[1:])
