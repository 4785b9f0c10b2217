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


def find_inputs(
    paths: Iterable[str | os.PathLike[str]], output: Path | None = None, suffix: str = SUFFIX
) -> list[Input]:
    """Folders are walked in name order, leaving out hidden files and the outputs of earlier runs."""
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
                file = Path(folder, name)
                if name[0] != "." and name.lower().endswith(tuple(IMAGE_SUFFIXES)) and _made_from(file, suffix) is None:
                    place = Path(_identity(path).name if several else "", file.relative_to(path))
                    found.setdefault(_identity(file), Input(file, place))
    # A shell's * names earlier outputs too; they go when their source is there as well.
    stems = {path.with_name(name) for path in found if path.name for name in (path.stem, _tagged(path))}
    return [entry for path, entry in found.items() if _made_from(path, suffix) not in stems]


def _identity(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())] + [name]


def _tagged(path: Path) -> str:
    return f"{path.stem}-{path.suffix[1:].lower()}" if path.suffix else path.stem


def _made_from(path: Path, suffix: str) -> Path | None:
    """If this is named like one of our outputs: the path of its source, without an extension."""
    stem = path.stem.removesuffix(suffix)
    return path.with_name(stem) if stem and stem != path.stem else None


def output_paths(inputs: Sequence[Input], folder: Path | None, format: str, suffix: str = SUFFIX) -> list[Path]:
    """In `folder`, or beside each input under `suffix`. No two are alike, even where case is ignored, and
    none is another input."""
    if set(suffix) & {"/", os.sep, "\0"}:
        raise SettingsError(f"The suffix {suffix!r} cannot be part of a file name.")
    endings, outputs = FORMATS[format].suffixes, dict[int, Path]()

    def key(path: Path) -> str:
        return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()

    sources, taken = {key(entry.path) for entry in inputs}, set[str]()
    # A file already in the output format has first claim to its name.
    for number in sorted(range(len(inputs)), key=lambda n: inputs[n].path.suffix.lower() not in endings):
        entry = inputs[number]
        home, tail = (entry.path.parent, suffix) if folder is None else (folder / entry.place.parent, "")
        stems = chain([entry.path.stem, _tagged(entry.path)], (f"{entry.path.stem}-{n}" for n in count(2)))
        for stem in stems:
            outputs[number] = home / f"{stem}{tail}{endings[0]}"
            name = key(outputs[number])
            if name not in taken and (name not in sources or name == key(entry.path)):
                taken.add(name)
                break
    return [outputs[number] for number in range(len(inputs))]
