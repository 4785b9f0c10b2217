"""From the files and folders that were named to a list of images."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.formats.images.kinds import IMAGE_SUFFIXES
from kmeans_studio.pipeline.outputs import StrPath, is_file, is_folder, listing_of, same_file

SUFFIX = "-kmeans"


class Input(NamedTuple):
    path: Path
    place: Path  # its name, under the folders that an output folder should keep
    is_special: bool = False  # a pipe or a device that was found in a folder: reading it could wait for ever


class Inputs(NamedTuple):
    files: list[Input]
    earlier: list[Path]  # left out, as the outputs of an earlier run over those files

    @property
    def notices(self) -> tuple[str, ...]:
        if not self.earlier:
            return ()
        first, *others = self.earlier
        more = f" and {len(others):,} more" if others else ""
        return (f"Left out {first.name}{more}: named like the output of another input.",)


def find_inputs(paths: Iterable[StrPath], output: Path | None = None, suffix: str = SUFFIX) -> Inputs:
    """Folders are walked in name order, leaving out hidden files and the output folder."""
    named = [Path(path) for path in paths]
    several_folders = sum(map(is_folder, named)) > 1
    found: dict[Hashable, Input] = {}
    for path in named:
        if is_folder(path):
            top = Path(_absolute(path).name if several_folders else "")
            listed = [
                Input(file, top / file.relative_to(path), is_special=file.exists() and not is_file(file))
                for file in _images_in(path, output)
            ]
        else:
            listed = [Input(path, Path(path.name))]
        for entry in listed:
            found.setdefault(listing_of(entry.path), entry)

    stems = {_absolute(entry.path).with_name(entry.path.stem or "-") for entry in found.values()}
    earlier = {entry.path for entry in found.values() if stems.intersection(_possible_sources(entry.path, suffix))}
    return Inputs([entry for entry in found.values() if entry.path not in earlier], sorted(earlier))


def _images_in(top: Path, output: Path | None) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        entered = [name for name in subfolders if name[0] != "." and not same_file(output, Path(folder, name))]
        subfolders[:] = sorted(entered, key=_natural)
        for name in sorted(names, key=_natural):
            if name[0] != "." and name.lower().endswith(tuple(IMAGE_SUFFIXES)):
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
