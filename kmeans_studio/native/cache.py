"""Checked files in the kernel cache.

An entry is stored under a name, with a key that stands for all that it was made from. It is read back only under
the same key and with every byte intact, because damaged machine code crashes the process that loads it. An entry
that is stale or damaged is simply absent, and the next write replaces it. Nothing here raises OSError.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from kmeans_studio.native.folders import ENTRY_SUFFIX, cache_folder

# Where entries go when the cache's own folder will not take them. The warm-up sets this, so that child processes
# can hand over their work even then.
spare_folder: Path | None = None

# The key of each entry that this process has read or tried to write, by name.
used: dict[str, str] = {}


def read(name: str, key: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError):
            header, _, content = (folder / (name + ENTRY_SUFFIX)).read_bytes().partition(b"\n")
            if header == _header(key, content):
                used[name] = key
                return content
    return None


def write(name: str, key: str, content: bytes) -> None:
    used[name] = key
    for folder in _folders():
        # Under another name first, so that no other process sees half of it. A power cut needs no care beyond that:
        # the checksum finds what it spoils.
        partial = folder / f"{os.urandom(8).hex()}{ENTRY_SUFFIX}"
        try:
            partial.write_bytes(_header(key, content) + b"\n" + content)
            partial.replace(folder / (name + ENTRY_SUFFIX))
        except OSError:
            with suppress(OSError):
                partial.unlink()
        else:
            return


def _header(key: str, content: bytes) -> bytes:
    return f"{key} {len(content)} {zlib.crc32(content):08x}".encode()


def _folders() -> list[Path]:
    return [cache_folder(), spare_folder] if spare_folder else [cache_folder()]
