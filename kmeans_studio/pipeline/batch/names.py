"""From the files and folders that were named to a list of inputs, each with an output name of its own."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.images.kinds import IMAGE_SUFFIXES
from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.pipeline.guarding import same_file

SUFFIX = "-kmeans"


class Input(NamedTuple):
    path: Path
    place: Path  # its name, under the folders that an output folder should keep


class Inputs(NamedTuple):
    files: list[Input]
    earlier: list[Path]  # left out, as the outputs of an earlier run over those files

    @property
    def notices(self) -> tuple[str, ...]:
        more = f" and {len(self.earlier) - 1:,} more" * (len(self.earlier) > 1)
        return tuple(
            f"Left out {path.name}{more}: named like the output of another input." for path in self.earlier[:1]
        )


def find_inputs(paths: Iterable[str | os.PathLike[str]], output: Path | None = None, suffix: str = SUFFIX) -> Inputs:
    """Folders are walked in name order, leaving out hidden files and the output folder."""
    named = [Path(path) for path in paths]
    several, found = sum(path.is_dir() for path in named) > 1, dict[Path, Input]()
    for path in named:
        if not path.is_dir():
            found.setdefault(_identity(path), Input(path, Path(path.name)))
            continue
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(
                (x for x in subfolders if x[0] != "." and not same_file(output, Path(folder, x))), key=_natural
            )
            for name in sorted(names, key=_natural):
                if name[0] != "." and name.lower().endswith(tuple(IMAGE_SUFFIXES)):
                    file = Path(folder, name)
                    place = Path(_identity(path).name if several else "", file.relative_to(path))
                    found.setdefault(_identity(file), Input(file, place))
    stems = {path.parent / path.stem for path in found}
    earlier = {path for path in found if stems.intersection(_possible_sources(path, suffix))}
    return Inputs([x for path, x in found.items() if path not in earlier], sorted(found[path].path for path in earlier))


def _identity(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())] + [name]


def _possible_sources(path: Path, suffix: str) -> list[Path]:
    """If this is named like one of our outputs: the paths, less their extension, that would be given its name."""
    stem = path.stem.removesuffix(suffix)
    if stem == path.stem:
        return []
    plain, _, tag = stem.rpartition("-")
    tagged = tag.isdecimal() or f".{tag}" in IMAGE_SUFFIXES
    return [path.parent / name for name in (stem, plain * tagged) if name]


def with_outputs(
    inputs: Sequence[Input], folder: Path | None, format: str, suffix: str = SUFFIX, in_place: bool = True
) -> list[tuple[Path, Path]]:
    """Each input and its output: in `folder`, or beside it under `suffix`. No two are alike, even where case is
    ignored, and none is another input. Only with `in_place` may an input in `folder` be its own output."""
    if set(suffix) & {"/", os.sep, "\0"}:
        raise SettingsError(f"The suffix {suffix!r} cannot be part of a file name.")
    endings, outputs = FORMATS[format].suffixes, dict[int, Path]()

    def key(path: Path) -> str:
        return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()

    sources, taken = {key(entry.path) for entry in inputs}, set[str]()
    # A file already in the output format has first claim to its name.
    for number in sorted(range(len(inputs)), key=lambda n: inputs[n].path.suffix.lower() not in endings):
        entry = inputs[number]
        source, converted = entry.path, entry.path.suffix.lower() not in endings
        home = source.parent if folder is None else folder / entry.place.parent
        # Without the suffix, a converted file would be taken for a new input by the next run.
        beside = folder is None or (same_file(home, source.parent) and (converted or not in_place))
        tags = chain(
            [""], [f"-{source.suffix[1:].lower()}"] * (converted and bool(source.suffix)), (f"-{n}" for n in count(2))
        )
        for tag in tags:
            target = outputs[number] = home / f"{source.stem}{tag}{suffix * beside}{endings[0]}"
            itself = key(target.parent) == key(source.parent) and target.name.casefold() == source.name.casefold()
            if key(target) not in taken and (key(target) not in sources or itself):
                taken.add(key(target))
                break
    return [(entry.path, outputs[number]) for number, entry in enumerate(inputs)]
