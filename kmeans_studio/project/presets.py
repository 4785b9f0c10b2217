"""Presets: named sets of settings for images, built in and the user's own."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.options.image import IMAGE_OPTIONS
from kmeans_studio.project.base import Stored, field
from kmeans_studio.project.files import is_project, load_project
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.versioned import VersionedFormat
from kmeans_studio.settings.image import Settings

_FORMAT = VersionedFormat("preset", 1)
_PORTABLE = tuple(row.name for row in IMAGE_OPTIONS if row.portable)
_LONGEST_NAME = 60


class Preset(NamedTuple):
    name: str
    settings: Settings
    purpose: str = ""
    path: Path | None = None  # of one of the user's own

    def applied_to(self, settings: Settings) -> Settings:
        """The preset's settings, with those that belong to the picture, such as its crop, left as they were."""
        return replace(settings, **{name: getattr(self.settings, name) for name in _PORTABLE})


@cache
def built_in_presets() -> tuple[Preset, ...]:
    def preset(name: str, purpose: str, **options: object) -> Preset:
        return Preset(name, IMAGE_OPTIONS.make(options), purpose)

    return (
        preset("Web file", "A small file that looks like the original"),
        preset("Palette", "A few clean colours for a design", k=6, style="vivid", dither="none", order="share"),
        preset("Pixel art", "Hard pixels with no grain", k=16, dither="none", resample="hard", order="lightness"),
        preset("Poster", "Flat shapes with smooth edges", k=8, dither="none", smooth=True),
        preset("E-paper", "The seven inks of a colour e-paper panel", palette="e-ink"),
    )


def own_presets() -> list[Preset]:
    """A damaged one is passed over here. Asking for it by name gives the reason."""
    presets = []
    for path in sorted(_folder().glob("*.json")):
        with suppress(FileError):
            presets.append(_read(path))
    return presets


def all_presets() -> list[Preset]:
    return [*built_in_presets(), *own_presets()]


def find_preset(name_or_file: str | Path) -> Preset:
    """A preset by its name, in any case and with dashes for spaces; or from a preset's file or a project."""
    if isinstance(name_or_file, str):
        for preset in built_in_presets():
            if _key(preset.name) == _key(name_or_file):
                return preset
        if _path_for(name_or_file).is_file():
            return _read(_path_for(name_or_file))
    path = Path(name_or_file)
    if is_project(path):
        project = load_project(path)
        if not isinstance(project, ImageProject):
            raise SettingsError(f"{path} is a table's project, so it has no settings for an image.")
        return Preset(path.stem, project.settings)
    if path.suffix.lower() == ".json" or path.is_file():
        return _read(path)
    names = ", ".join(_key(preset.name) for preset in all_presets())
    raise SettingsError(f"There is no preset called {str(name_or_file)!r}: give a file, or one of {names}.")


def preset_path(name: str) -> Path:
    """Where a preset of the user's is kept."""
    if not _key(name) or len(name) > _LONGEST_NAME:
        raise SettingsError(f"A preset's name needs a letter or a digit, and at most {_LONGEST_NAME} characters.")
    if any(_key(preset.name) == _key(name) for preset in built_in_presets()):
        raise SettingsError(f"{name!r} is a built-in preset: choose another name.")
    return _path_for(name)


def save_preset(name: str, settings: Settings) -> None:
    stored = IMAGE_OPTIONS.stored(settings)
    _FORMAT.write(preset_path(name), {"name": name, "settings": {option: stored[option] for option in _PORTABLE}})


def _read(path: Path) -> Preset:
    def understand(stored: Stored) -> Preset:
        settings = IMAGE_OPTIONS.make(field(stored, "settings", dict))
        return Preset(field(stored, "name", str, path.stem), settings, path=path)

    return _FORMAT.read(path, understand)


def _key(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))


def _folder() -> Path:
    return platformdirs.user_config_path("kmeans-studio", appauthor=False) / "presets"


def _path_for(name: str) -> Path:
    # The prefix keeps a name such as "con" from being a device on Windows.
    return _folder() / f"preset-{_key(name)[:_LONGEST_NAME]}.json"
