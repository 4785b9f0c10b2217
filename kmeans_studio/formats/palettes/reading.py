"""Read a palette from a file of any known format, an image or a built-in name."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from kmeans_studio.formats.file_kinds import ContentError, reading
from kmeans_studio.formats.palettes.built_in import BUILT_IN
from kmeans_studio.formats.palettes.detection import OF_OTHER_PROGRAMS, Glimpse, format_of, glimpse
from kmeans_studio.formats.palettes.gimp import read_gpl
from kmeans_studio.formats.palettes.registry import READERS
from kmeans_studio.palette import Palette

_MAX_MEGABYTES = 32  # room for the most entries, with long names
# These have no signature, so if the content is not recognised their own readers say best what is wrong.
_FORMAT_BY_SUFFIX = {".act": "act", ".hex": "hex", ".json": "json"}


def read_palette(source: str | PathLike[str]) -> Palette:
    """Read a palette file, an image's colours or a built-in palette. The title defaults to the file's name."""
    path = Path(source)
    name = str(path)
    with reading(path.name or name):
        if name in BUILT_IN and not path.is_file():
            return replace(read_gpl(BUILT_IN[name].file.read_bytes()), origin=name)
        if not path.suffix and not path.exists():
            raise ContentError(f"it is neither a file nor a built-in palette ({', '.join(BUILT_IN)})")
        palette = _read_file(path)
    return replace(palette, title=palette.title or path.stem, origin=str(path.absolute()))


def _read_file(path: Path) -> Palette:
    file = glimpse(path)
    if not file.head.strip():
        raise ContentError("the file is empty")
    key = format_of(file)
    if key is None and file.is_image:
        from kmeans_studio.formats.palettes.from_image import read_image_palette

        return read_image_palette(path)
    read = READERS[key or _likeliest_format(file)]
    if file.size > _MAX_MEGABYTES * 10**6:
        raise ContentError(f"it is larger than the {_MAX_MEGABYTES} MB limit for a palette")
    return read(path.read_bytes())


def _likeliest_format(file: Glimpse) -> str:
    if file.kind in OF_OTHER_PROGRAMS:
        raise ContentError(f"it is {file.kind}; export its colours from that program as a .gpl file")
    if file.kind:
        raise ContentError(f"it is {file.kind}, not a palette")
    if file.suffix not in _FORMAT_BY_SUFFIX:
        raise ContentError("it is not a palette in a known format, or its start is damaged")
    return _FORMAT_BY_SUFFIX[file.suffix]
