"""A name of its own for each input's output.

The format can depend on what a file turns out to hold, so each input is given a name for every format that it
might be written in. No name is shared, so the files can be done in any order.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.errors import SettingsError
from kmeans_studio.pipeline.batch.inputs import SUFFIX, Input
from kmeans_studio.pipeline.file_formats import AS_IT_CAME, FILE_FORMATS, format_named_by
from kmeans_studio.pipeline.outputs import OutputPlan, Target, same_file


@dataclass(frozen=True)
class Destination:
    folder: Path | None = None  # None: beside each input
    suffix: str = SUFFIX  # for an output beside its input
    may_replace_sources: bool = True  # when `folder` is the inputs' own
    keeps_extensions: bool = False  # photo.JPEG stays photo.JPEG, so that links to it still work

    def __post_init__(self) -> None:
        if set(self.suffix) & {"/", os.sep, "\0"}:
            raise SettingsError(f"The suffix {self.suffix!r} cannot be part of a file name.")


class Assignment(NamedTuple):
    input: Input
    targets: Mapping[str, Target]  # by format, with the likeliest first
    data: bytes | None = None  # the content of an input that is no file

    def target_for(self, format: str) -> Target:
        return self.targets[format if format in self.targets else AS_IT_CAME]


def assign_names(
    inputs: Sequence[Input], formats: Sequence[str], destination: Destination, plan: OutputPlan
) -> list[Assignment]:
    targets: dict[Input, dict[str, Target]] = {entry: {} for entry in inputs}
    for format in formats:
        if format == AS_IT_CAME:
            for entry in inputs:
                named = targets[entry].get(format_named_by(entry.path) or "")
                own_ending = (entry.path.suffix.lower(),)
                targets[entry][format] = named or _target(entry, own_ending, destination, plan)
            continue
        endings = FILE_FORMATS[format].suffixes
        # A file that is in this format already has first claim to its name.
        for entry in sorted(inputs, key=lambda entry: entry.path.suffix.lower() not in endings):
            targets[entry][format] = _target(entry, endings, destination, plan)
    return [Assignment(entry, targets[entry]) for entry in inputs]


def _target(entry: Input, endings: tuple[str, ...], destination: Destination, plan: OutputPlan) -> Target:
    source = entry.path
    is_converted = source.suffix.lower() not in endings
    home = source.parent if destination.folder is None else destination.folder / entry.place.parent
    is_at_home = destination.folder is None or same_file(home, source.parent)
    # Without the suffix, a converted file would be taken for a new input by the next run.
    needs_suffix = destination.folder is None or is_converted or not destination.may_replace_sources
    suffix = destination.suffix if is_at_home and needs_suffix else ""
    in_place = is_at_home and not suffix
    if in_place and not is_converted:
        return Target(source, source, in_place=True)

    ending = source.suffix if destination.keeps_extensions and not is_converted else endings[0]
    paths = (home / f"{source.stem}{tag}{suffix}{ending}" for tag in _tags(source, is_converted))
    if in_place and os.path.lexists(plain := home / f"{source.stem}{ending}"):
        # This will be skipped. Another name would add one more copy with each run.
        return Target(plain, source, in_place=True)
    path = next(path for path in paths if plan.is_free(path))
    plan.claim(path)
    return Target(path, source, in_place=in_place)


def _tags(source: Path, is_converted: bool) -> Iterator[str]:
    """What is added to a name, in turn, until it is free."""
    yield ""
    if is_converted and source.suffix:
        yield f"-{source.suffix[1:].lower()}"
    for number in count(2):
        yield f"-{number}"
