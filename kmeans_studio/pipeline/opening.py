"""Whatever was dropped, pasted or named, sorted by kind and read. Importing this loads no kernel."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.errors import FileError, FrameChoiceError
from kmeans_studio.formats.images.reading import IMAGE_SUFFIXES, is_image, read_image
from kmeans_studio.formats.palettes import is_palette, read_palette
from kmeans_studio.formats.tables import Table, TableOptions, is_table, read_table
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.names import Input, find_inputs

_MOST_NAMED = 3


class Opened(NamedTuple):
    picture: Picture | None = None
    inputs: Sequence[Input] = ()  # all the images, of which `picture` is the first that could be read
    table: Table | None = None
    palette: Palette | None = None
    notices: tuple[str, ...] = ()
    frame: int | None = None  # the one that was chosen
    named: Sequence[Path] = ()  # the files and folders that gave the inputs


def open_paths(paths: Sequence[Path], frame: int | None = None, **table_options: object) -> Opened:
    """Images come before a table, and a palette goes with them. Anything else is named in a notice."""
    kinds = {path: _kind(path) for path in paths}
    images, tables, palettes = ([x for x in kinds if kinds[x] == kind] for kind in ("image", "table", "palette"))
    if images:
        found = find_inputs(images)
        inputs = found.files
        if not inputs:
            raise FileError(f"There are no images in {_listed(images)}.")
        opened = Opened(_first_readable(inputs, frame), inputs, notices=found.notices, frame=frame, named=images)
        used = images + palettes[:1]
    elif tables:
        opened, used = Opened(table=read_table(tables[0], TableOptions(**table_options))), tables[:1]  # type: ignore[arg-type]
    elif palettes:
        opened, used = Opened(), palettes[:1]
    else:
        opened, used = Opened(read_image(paths[0])), [paths[0]]  # its error names the cause
    if palettes and palettes[0] in used:
        opened = opened._replace(palette=read_palette(palettes[0]))
    left = sorted(kinds.keys() - set(used))
    notice = f"Left out {_listed(left)}: the window holds images and one palette, or one table."
    return opened._replace(notices=opened.notices + (notice,) * bool(left))


def _kind(path: Path) -> str:
    try:
        if path.is_dir() or is_image(path):
            return "image"
    except OSError:  # reading it will name the cause
        return "image"
    if is_palette(path):
        return "palette"
    return "table" if is_table(path) else "image" if path.suffix.lower() in IMAGE_SUFFIXES else "other"


def _first_readable(inputs: Sequence[Input], frame: int | None) -> Picture:
    faults = []
    for entry in inputs:
        try:
            return read_image(entry.path, frame=frame)
        except FileError as error:
            faults.append(error)
    raise next((fault for fault in faults if isinstance(fault, FrameChoiceError)), faults[0])


def _listed(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(path.name or str(path) for path in paths[:_MOST_NAMED]) + more
