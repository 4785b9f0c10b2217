"""Telling a palette's format from its content, and a palette from an image or a table."""

import re
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.formats import file_kinds
from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.images import kinds as image_kinds
from kmeans_studio.formats.palettes import adobe, gimp, hex_lists, pal, web
from kmeans_studio.formats.palettes.lines import read_lines

# Files that hold a palette which we do not read.
OF_OTHER_PROGRAMS = (file_kinds.SPRITE, file_kinds.KRITA_PALETTE)

_HEAD_SIZE = 4096
# These promise a palette, so a file too damaged to recognise still gets a palette's message.
_PALETTE_SUFFIXES = (".gpl", ".ase", ".aco", ".act", ".pal", ".hex", ".kpl")
_JSON_COLOURS = re.compile(r'"colours"|"#[0-9a-fA-F]{6}')
_NUMBER = re.compile(r"\d+(e\d+)?", re.IGNORECASE)


class Glimpse(NamedTuple):
    """All of a file that detection looks at."""

    head: bytes
    size: int
    suffix: str

    @property
    def kind(self) -> str | None:
        """A phrase such as "a PDF document", for a file that plainly is something else."""
        return file_kinds.identify(self.head)

    @property
    def is_image(self) -> bool:
        return image_kinds.identify(self.head) is not None


def glimpse(path: Path) -> Glimpse:
    with path.open("rb") as file:
        return Glimpse(file.read(_HEAD_SIZE), path.stat().st_size, path.suffix.lower())


def is_palette(path: str | PathLike[str]) -> bool:
    """True for a palette file, even a damaged one or another program's. False for images and tables."""
    path = Path(path)
    has_palette_suffix = path.suffix.lower() in _PALETTE_SUFFIXES
    try:
        file = glimpse(path)
    except OSError:
        return has_palette_suffix and not path.is_dir()
    if file.kind in OF_OTHER_PROGRAMS or format_of(file):
        return True
    return has_palette_suffix and file.kind != file_kinds.IMAGE


def format_of(file: Glimpse) -> str | None:
    """The key of a readable palette format."""
    if file.head.startswith(adobe.ASE_SIGNATURE):
        return "ase"
    if pal.RIFF_SIGNATURE.match(file.head):
        return "riff"
    if file.suffix == ".act" and file.size in adobe.ACT_SIZES:  # any bytes at all make a colour table
        return "act"
    # A binary palette could start like one of the images that have no sure signature, so those need their suffix.
    if file.kind or (file.is_image and file.suffix in image_kinds.IMAGE_SUFFIXES):
        return None
    text, _encoding = decode(file.head)
    text = text.lstrip()
    if text.lower().startswith(gimp.SIGNATURE.lower()):
        return "gpl"
    if text.upper().startswith(pal.JASC_SIGNATURE):
        return "jasc"
    if file_kinds.looks_binary(text):
        return _binary_format(file)
    if text.startswith(("{", "[")):
        return "json" if web.JSON_FORMAT in text or _JSON_COLOURS.search(text) else None
    return _hex_format(file)


def _binary_format(file: Glimpse) -> str | None:
    """Neither has a signature, so the surest signs come first."""
    if adobe.is_whole_aco(file.head, file.size):
        return "aco"
    if file.size in adobe.ACT_SIZES:
        return "act"
    return "aco" if adobe.starts_like_aco(file.head) else None


def _hex_format(file: Glimpse) -> str | None:
    lines = [line.text for line in read_lines(file.head)]
    if lines and hex_lists.PAINT_NET_SIGNATURE.match(lines[0]):
        return "paint-net"
    rows = [hex_lists.split_row(line) for line in lines if not hex_lists.is_comment(line)]
    rows_of_colours = [row for row in rows if row.codes]
    if not rows_of_colours or len(rows_of_colours) < len(rows) / 2:
        return None
    if file.suffix == ".hex":
        return "hex"
    codes = [code for row in rows_of_colours for code in row.codes]
    if file.suffix not in _PALETTE_SUFFIXES and all(map(_NUMBER.fullmatch, codes)):
        return None  # six-digit numbers, as in a table
    return "paint-net" if any(len(code) == len("aarrggbb") for code in codes) else "hex"
