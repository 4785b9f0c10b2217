"""What the window remembers between runs. A damaged or unwritable file costs only that memory."""

import json
from contextlib import suppress
from typing import TypeVar

import platformdirs

from kmeans_studio.errors import FileError
from kmeans_studio.formats.atomic import make_folder, write_bytes

T = TypeVar("T")
_VERSION = 1


class Preferences:
    def __init__(self) -> None:
        self._path = platformdirs.user_config_path("kmeans-studio", appauthor=False) / "preferences.json"
        self._values: dict[str, object] = {}
        with suppress(OSError, ValueError, TypeError, RecursionError):
            self._values = {**json.loads(self._path.read_bytes())}

    def get(self, key: str, default: T) -> T:
        value = self._values.get(key)
        return value if isinstance(value, type(default)) and not isinstance(value, bool) else default

    def set(self, key: str, value: object) -> None:
        self._values[key] = value

    def save(self) -> None:
        with suppress(FileError):
            make_folder(self._path.parent)
            write_bytes(self._path, json.dumps(self._values | {"version": _VERSION}, indent=1).encode())
