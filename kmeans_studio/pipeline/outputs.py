"""The one place that decides whether two paths are the same file, and whether a file may be written.

Spelling decides nothing: `sub/../a.png`, a linked folder, another case or a hard link can all lead to one file.
"""

import os
import stat
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.errors import FileError, SettingsError

StrPath = str | os.PathLike[str]


def _status(path: StrPath, follow_symlinks: bool = True) -> os.stat_result | None:
    try:
        return os.stat(path, follow_symlinks=follow_symlinks)  # noqa: PTH116 - Path would drop a trailing slash
    except (OSError, ValueError):
        return None


def _identity(path: StrPath, follow_symlinks: bool = True) -> Hashable | None:
    """What tells an existing file from all others."""
    status = _status(path, follow_symlinks)
    if status is None:
        return None
    # Some network drives number every file 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _place(path: Path) -> Hashable:
    """Where a file is or would be: the nearest folder that exists, and the names below it. Case is ignored, as it
    is on Windows and macOS, to which a folder may be copied."""
    real = Path(os.path.realpath(path))
    for folder in real.parents:
        if (identity := _identity(folder)) is not None:
            return identity, _folded(real.relative_to(folder).as_posix())
    return _folded(str(real))


def is_folder(path: StrPath) -> bool:
    status = _status(path)
    return status is not None and stat.S_ISDIR(status.st_mode)


def is_file(path: StrPath) -> bool:
    status = _status(path)
    return status is not None and stat.S_ISREG(status.st_mode)


def same_file(first: StrPath | None, second: StrPath) -> bool:
    """Whether both exist and are one file."""
    identity = None if first is None else _identity(first)
    return identity is not None and identity == _identity(second)


def listing_of(path: Path) -> Hashable:
    """Equal for two spellings of one name in one folder. A link and the file that it leads to are two listings."""
    return _identity(path.parent), _folded(path.name), _identity(path, follow_symlinks=False) or path


def guard_source(source: Path | None, target: StrPath, allowed: bool = False) -> None:
    if not allowed and same_file(source, target):
        raise FileError(f"Cannot write {target}: it is the original, which is replaced only when asked.")


class Obstacle(NamedTuple):
    reason: str
    yields_to_overwrite: bool = False


class Target(NamedTuple):
    path: Path
    source: Path | None = None  # the file whose result this is
    is_named: bool = False  # the user gave this very path, so it may be a link or a device
    in_place: bool = False  # it may replace its own source, and nothing else
    is_pipe: bool = False  # standard output, whatever file has the name

    def obstacle(self, overwrite: bool) -> Obstacle | None:
        """Why it must not be written now, if there is a reason."""
        status = _status(self.path, follow_symlinks=self.is_named)
        if status is None or self.is_pipe:
            return None
        if stat.S_ISLNK(status.st_mode):
            return Obstacle(f"{self.path} is a link, and the file that it leads to is left alone")
        if not stat.S_ISREG(status.st_mode):
            return None if self.is_named else Obstacle(f"{self.path} is not an ordinary file")
        if not (status.st_mode & stat.S_IWUSR and os.access(self.path, os.W_OK)):
            return Obstacle(f"{self.path} is write-protected")
        if self.in_place and self.path != self.source:
            return Obstacle(f"{self.path} is another file, and in place a file replaces only itself")
        if overwrite:
            return None
        cause = "is the original" if same_file(self.source, self.path) else "already exists"
        return Obstacle(f"{self.path} {cause}", yields_to_overwrite=True)

    def check(self, overwrite: bool) -> None:
        if obstacle := self.obstacle(overwrite):
            advice = ", and --overwrite was not given" if obstacle.yields_to_overwrite else ""
            raise FileError(f"Cannot write: {obstacle.reason}{advice}.")


class OutputPlan:
    """All that one command reads and writes. Every output is claimed here before any is written, so that none
    lands on an input or on another output."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._inputs = {mark for path in inputs for mark in _marks(path)}
        self._outputs: set[Hashable] = set()

    def is_free(self, path: Path) -> bool:
        marks = _marks(path)
        return marks.isdisjoint(self._inputs) and marks.isdisjoint(self._outputs)

    def claim(self, path: Path, replacing: Path | None = None) -> None:
        """Take a path for an output. `replacing` is the one input that it may be."""
        marks = _marks(path)
        if not marks.isdisjoint(self._outputs):
            raise SettingsError(f"{path} is named twice: give each output a name of its own.")
        is_its_own = replacing is not None and not marks.isdisjoint(_marks(replacing))
        if not is_its_own and not marks.isdisjoint(self._inputs):
            raise SettingsError(f"{path} is also an input: give that output a name of its own.")
        self._outputs |= marks

    def add_named(self, path: StrPath, overwrite: bool, replacing: Path | None = None) -> Path:
        """Claim an output that the user named, and refuse it now if it could not be written later."""
        self.claim(Path(path), replacing)
        Target(Path(path), replacing, is_named=True).check(overwrite)
        return Path(path)


def _marks(path: Path) -> set[Hashable]:
    """Two paths clash if they share a mark."""
    try:
        return {_place(path), _identity(path)} - {None}
    except (OSError, ValueError):  # no file can have this name, as writing it will say
        return {path}
