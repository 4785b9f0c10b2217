"""What every project has: a source, and a way to and from JSON."""

import base64
import binascii
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from kmeans_studio.errors import SettingsError

T = TypeVar("T")
Stored = Mapping[str, object]


@dataclass(frozen=True)
class Source:
    """Files and folders; or else something that was pasted, which is kept whole; or else a built-in example."""

    paths: tuple[Path, ...] = ()
    data: bytes | None = None  # an image file's bytes, or a table's text as UTF-8
    example: str = ""

    def stored(self, folder: Path) -> Stored:
        if self.data is not None:
            return {"pasted": base64.b64encode(self.data).decode()}
        if self.example:
            return {"example": self.example}
        return {"files": [relative_to(folder, path) for path in self.paths]}

    @classmethod
    def from_stored(cls, stored: Stored, folder: Path) -> Self:
        if "pasted" in stored:
            try:
                return cls(data=base64.b64decode(field(stored, "pasted", str), validate=True))
            except (binascii.Error, ValueError):
                raise SettingsError("Its pasted source is damaged.") from None
        if "example" in stored:
            return cls(example=field(stored, "example", str))
        names = field(stored, "files", list)
        if not names or not all(isinstance(name, str) and "\0" not in name for name in names):
            raise SettingsError("It names no source.")
        return cls(tuple(found_from(folder, name) for name in names))


@dataclass(frozen=True)
class Project:
    kind: ClassVar[str]
    source: Source = Source()
    stepping: bool = False  # k-means is being run by hand

    def stored(self, folder: Path) -> dict[str, object]:
        """The project as JSON, for a file in this folder."""
        return {"kind": self.kind, "source": self.source.stored(folder), "stepping": self.stepping}

    @classmethod
    def from_stored(cls, stored: Stored, folder: Path) -> Self:
        source = Source.from_stored(field(stored, "source", dict), folder)
        return cls(source, stepping=field(stored, "stepping", bool, False))


def field(stored: Stored, name: str, kind: type[T], default: T | None = None) -> T:
    """A value that must be of this type. It must also be there, unless it has a default."""
    value = stored.get(name)
    if value is None:
        value = default
    if not isinstance(value, kind):
        raise SettingsError(f"Its {name!r} is missing or of the wrong kind.")
    return value


def relative_to(folder: Path, path: Path) -> str:
    """Links among the folders are followed first, or `..` would lead somewhere else."""
    real = Path(os.path.realpath(path.absolute().parent), path.name)
    try:
        return Path(os.path.relpath(real, os.path.realpath(folder))).as_posix()
    except ValueError:  # on another drive
        return real.as_posix()


def found_from(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(Path(os.path.realpath(folder), name)))
