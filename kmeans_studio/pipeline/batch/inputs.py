"""From the files and folders that were named to a list of images."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.formats.images.kinds import IMAGE_SUFFIXES
from kmeans_studio.pipeline.outputs import StrPath, is_file, is_folder, listing_of, same_file

SUFFIX = "-kmeans"
_HIDDEN_ON_WINDOWS = ("thumbs.db", "desktop.ini")


class Input(NamedTuple):
    path: Path
    place: Path  # its name, under the folders that an output folder should keep
    is_special: bool = False  # a pipe or a device that was found in a folder: reading it could wait for ever


class Inputs(NamedTuple):
    files: list[Input]
    earlier: list[Path]  # left out, as the outputs of an earlier run over those files
    others: list[Path]  # the folders' other files, such as videos. Whoever then deletes the originals must know

    @property
    def notices(self) -> tuple[str, ...]:
        reasons = {
            "named like the output of another input": self.earlier,
            "not a kind of image that can be read": self.others,
        }
        return tuple(_left_out(paths, reason) for reason, paths in reasons.items() if paths)


def _left_out(paths: list[Path], reason: str) -> str:
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return f"Left out {paths[0].name}{more}: {reason}."


def find_inputs(paths: Iterable[StrPath], output: Path | None = None, suffix: str = SUFFIX) -> Inputs:
    """Folders are walked in name order, leaving out hidden files and the output folder."""
    named = [Path(path) for path in paths]
    several_folders = sum(map(is_folder, named)) > 1
    found: dict[Hashable, Input] = {}
    others: list[Path] = []
    for path in named:
        if is_folder(path):
            files = list(_files_in(path, output))
            others += [file for file in files if not _is_named_as_image(file)]
            top = Path(_absolute(path).name if several_folders else "")
            listed = [
                Input(file, top / file.relative_to(path), is_special=file.exists() and not is_file(file))
                for file in filter(_is_named_as_image, files)
            ]
        else:
            listed = [Input(path, Path(path.name))]
        for entry in listed:
            found.setdefault(listing_of(entry.path), entry)

    stems = {_absolute(entry.path).with_name(entry.path.stem or "-") for entry in found.values()}
    earlier = {entry.path for entry in found.values() if stems.intersection(_possible_sources(entry.path, suffix))}
    inputs = [entry for entry in found.values() if entry.path not in earlier]
    return Inputs(inputs, sorted(earlier), [file for file in others if listing_of(file) not in found])


def _is_named_as_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def _files_in(top: Path, output: Path | None) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        entered = [name for name in subfolders if name[0] != "." and not same_file(output, Path(folder, name))]
        subfolders[:] = sorted(entered, key=_natural)
        for name in sorted(names, key=_natural):
            if name[0] != "." and name.lower() not in _HIDDEN_ON_WINDOWS:
                yield Path(folder, name)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _natural(name: str) -> list[str]:
    """Sorts frame2 before frame10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [*(part.zfill(20) if part.isdecimal() else part for part in parts), name]


def _possible_sources(path: Path, suffix: str) -> list[Path]:
    """If this is named like one of our outputs: the paths, less their extension, that would be given its name."""
    stem = path.stem.removesuffix(suffix)
    if stem == path.stem:
        return []
    untagged, _, tag = stem.rpartition("-")
    is_tagged = tag.isdecimal() or f".{tag}" in IMAGE_SUFFIXES
    stems = [stem, untagged] if is_tagged else [stem]
    return [_absolute(path).parent / name for name in stems if name]
