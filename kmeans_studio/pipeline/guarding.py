"""An original is never replaced unasked."""

from os import PathLike
from pathlib import Path

from kmeans_studio.errors import FileError


def same_file(first: str | PathLike[str] | None, second: str | PathLike[str]) -> bool:
    try:
        return first is not None and Path(first).samefile(second)
    except (OSError, ValueError):
        return False


def guard_source(source: Path | None, target: str | PathLike[str], allowed: bool = False) -> None:
    if not allowed and same_file(source, target):
        raise FileError(f"Cannot write {target}: it is the original, which is replaced only when asked.")
