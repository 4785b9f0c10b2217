"""Where compiled kernels are kept. Importing this does not import Numba."""

import os
import tempfile
import zlib
from functools import cache
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "KMEANS_STUDIO_CACHE"
COMPILING = "Compiling for this computer (first use only)"


def _fingerprint() -> str:
    # Numba notices an edit to a kernel's own file but not to a file that it calls into.
    package = Path(__file__).parents[1]
    checksum = 0
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if b"@kernel" in source or b"@inline" in source or b"@intrinsic" in source:
            checksum = zlib.crc32(source, checksum)
    return f"{zlib.crc32(os.fsencode(package), checksum):08x}"


@cache
def _temporary_root() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="kmeans-studio-", ignore_cleanup_errors=True)


@cache
def cache_folder() -> Path:
    """A writable folder for this version's kernels; one that lasts only for this run if need be."""
    root = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("kmeans-studio", appauthor=False)
    folder = Path(root, _fingerprint())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(_temporary_root().name, folder.name)
        folder.mkdir(exist_ok=True)
    return folder
