"""The kernel cache's folders: one for each install, set of versions and kind of processor.

A folder holds a label that says whose it is. A process keeps that label open for as long as it runs, which is how
a newer version can tell that the folder is not yet to be cleared away. Nothing here imports Numba.
"""

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

from kmeans_studio import __version__

CACHE_VARIABLE = "KMEANS_STUDIO_CACHE"
PACKAGE = Path(__file__).resolve().parents[1]
ENTRY_SUFFIX = ".compiled"

_PREFIX = "kernels-"
_LABEL = "label.json"
# An install that is not to be seen may be in a container, or on another computer that shares the home folder.
_ABSENCE_ALLOWED = 30 * 24 * 60 * 60  # seconds
_NUMBA_VARIABLES_WITHOUT_EFFECT = {"NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER"}


class Label(NamedTuple):
    package: str  # where this code is
    environment: str  # where its libraries are
    versions: str
    target: str  # the processor, and Numba's settings


@cache
def current_label() -> Label:
    # Both are slow to import, and not needed until there is work to do.
    from importlib.metadata import version

    from llvmlite import binding

    libraries = [f"{name} {version(name)}" for name in ("numba", "llvmlite", "numpy")]
    numba_settings = [
        f"{name}={value}"
        for name, value in sorted(os.environ.items())
        if name.startswith("NUMBA_") and name not in _NUMBA_VARIABLES_WITHOUT_EFFECT
    ]
    processor = [binding.get_process_triple(), binding.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list the features of every processor
        processor.append(binding.get_host_cpu_features().flatten())
    return Label(
        package=str(PACKAGE),
        environment=os.path.realpath(sys.prefix),
        versions=", ".join([f"K-Means Studio {__version__}", *libraries, f"Python {sys.version}"]),
        target=" ".join([*processor, *numba_settings]),
    )


@cache
def cache_folder() -> Path:
    """The folder for this process's kernels. It is made if it can be, but may not exist or take files."""
    chosen = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("kmeans-studio", appauthor=False)
    label = json.dumps(current_label()._asdict(), indent=2).encode()
    # Absolute, so that it means the same after a change of folder, and in a child process.
    folder = Path(chosen).absolute() / (_PREFIX + hashlib.sha256(label).hexdigest()[:16])
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if _read_label(folder) is None:
            (folder / _LABEL).write_bytes(label)
        _mark_in_use(folder)
        _clear_old_folders(folder.parent)
    return folder


def _clear_old_folders(root: Path) -> None:
    """Remove the caches that no install will read again. Only files that we wrote are touched."""
    for folder in root.iterdir():
        with suppress(OSError):
            if folder.is_symlink():
                continue
            if folder.name.startswith(_PREFIX) and _is_obsolete(folder):
                _remove_unless_in_use(folder)
            elif _is_from_first_release(folder):
                _remove_first_release(folder)


def _read_label(folder: Path) -> Label | None:
    try:
        return Label(**json.loads((folder / _LABEL).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _is_obsolete(folder: Path) -> bool:
    theirs = _read_label(folder)
    ours = current_label()
    if theirs is None:
        return False
    if (theirs.package, theirs.environment) == (ours.package, ours.environment):
        return theirs.versions != ours.versions
    is_installed = Path(theirs.package).exists() and Path(theirs.environment).exists()
    return not is_installed and time.time() - folder.stat().st_mtime > _ABSENCE_ALLOWED


def _mark_in_use(folder: Path) -> None:
    # Never closed: the system does that when the process ends, however it ends.
    descriptor = os.open(folder / _LABEL, os.O_RDONLY)
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)


def _remove_unless_in_use(folder: Path) -> None:
    """Raises OSError if a process holds the label: Windows will not delete it, and other systems not lock it."""
    if sys.platform != "win32":
        import fcntl

        with (folder / _LABEL).open("r+b") as label:
            fcntl.flock(label, fcntl.LOCK_EX | fcntl.LOCK_NB)
    (folder / _LABEL).unlink()
    for entry in folder.glob(f"*{ENTRY_SUFFIX}"):
        entry.unlink()
    folder.rmdir()


def _is_from_first_release(folder: Path) -> bool:
    """Version 0.1 left the layout to Numba, which names a subfolder after the path of the source."""
    source = hashlib.sha1(os.fsencode(PACKAGE / "clustering"), usedforsecurity=False).hexdigest()
    return (folder / f"clustering_{source}").is_dir()


def _remove_first_release(folder: Path) -> None:
    for part in ("engine", "points", "pixels", "extras", "drawing", "joining"):
        (folder / part).unlink(missing_ok=True)
    for subfolder in folder.glob("*_" + "?" * 40):
        for entry in subfolder.glob("*.nb[ic]"):
            entry.unlink()
        subfolder.rmdir()
    folder.rmdir()
