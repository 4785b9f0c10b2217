"""JSON files of our own, each of which names its format and its version."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from kmeans_studio.errors import FileError, StudioError
from kmeans_studio.formats.atomic import make_folder, write_bytes

T = TypeVar("T")
_MOST_BYTES = 2**30


class VersionedFormat(NamedTuple):
    noun: str
    version: int

    @property
    def tag(self) -> str:
        return f"kmeans-studio {self.noun}"

    def write(self, path: Path, content: Mapping[str, object]) -> None:
        text = json.dumps({"format": self.tag, "version": self.version, **content}, indent=1)
        make_folder(path.parent)
        write_bytes(path, f"{text}\n".encode())

    def read(self, path: Path, understand: Callable[[Mapping[str, object]], T]) -> T:
        """What `understand` makes of the file. Any fault in it becomes one sentence that names the file."""
        content = self._content(path)
        if not isinstance(content, dict) or content.get("format") != self.tag:
            raise FileError(f"Cannot open {path}: it is not a K-Means Studio {self.noun}.")
        version = content.get("version")
        if not isinstance(version, int) or version < 1:
            raise FileError(f"Cannot open {path}: it is damaged, as it has no version.")
        if version > self.version:
            raise FileError(f"Cannot open {path}: a newer K-Means Studio saved it, so update this one.")
        try:
            return understand(content)
        except StudioError as error:
            raise FileError(f"Cannot open {path}, which is damaged. {error}") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise FileError(f"Cannot open {path}: it is damaged, as a value is of the wrong kind.") from error

    def _content(self, path: Path) -> object:
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise FileError(f"Cannot open {path}: it is too large to be a {self.noun}.")
            return json.loads(path.read_bytes())
        except OSError as error:
            raise FileError(f"Cannot open {path}: {(error.strerror or str(error)).lower()}.") from error
        except json.JSONDecodeError as error:
            raise FileError(f"Cannot open {path}: it is damaged or cut short at line {error.lineno}.") from error
        except (ValueError, RecursionError) as error:
            raise FileError(f"Cannot open {path}: it is damaged, or is not a K-Means Studio {self.noun}.") from error
