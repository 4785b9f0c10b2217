"""Writes that leave the target either old or new, and whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from kmeans_studio.errors import FileError


@contextmanager
def atomic_open(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Write to a neighbour of `path` that takes its place, and its permissions, on success."""
    try:
        old = _status(path)
        # A pipe or a device is written to, never replaced. A folder fails here, before any work.
        direct = old is not None and not stat.S_ISREG(old.st_mode)
        with Path(path).open("wb") if direct else _replacing(Path(path).resolve(), old) as file:
            yield file
    except OSError as error:
        raise FileError(f"Cannot write {path}: {_cause(error, path)}.") from error


def write_bytes(path: str | PathLike[str], data: bytes) -> None:
    with atomic_open(path) as file:
        file.write(data)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"Cannot make the folder {path}: {(error.strerror or str(error)).lower()}.") from error


def _cause(error: OSError, path: str | PathLike[str]) -> str:
    # Windows denies access to a file that a program such as Excel has open.
    if os.name == "nt" and isinstance(error, PermissionError) and os.access(path, os.W_OK) and Path(path).is_file():
        return "another program seems to have it open, so close it there and try again"
    return (error.strerror or str(error)).lower()


def _status(path: str | PathLike[str]) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise OSError("that is not a valid file name") from error


@contextmanager
def _replacing(target: Path, old: os.stat_result | None) -> Iterator[BinaryIO]:
    partial = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with partial.open("xb") as file:
            if old is not None:  # before any data, so that a private file is never open to others
                _inherit(partial, old)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()


def _inherit(path: Path, old: os.stat_result) -> None:
    """Take over group, owner and mode, as far as this user and this file system allow."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))
