"""Writes that leave the target either old or new, and whole."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike, fsync
from pathlib import Path
from typing import BinaryIO

from kmeans_studio.errors import FileError


@contextmanager
def atomic_open(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Write to a neighbour of `path` that takes its place, and its permissions, on success."""
    target = Path(path).resolve()
    partial = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {(error.strerror or str(error)).lower()}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_bytes(path: str | PathLike[str], data: bytes) -> None:
    with atomic_open(path) as file:
        file.write(data)
