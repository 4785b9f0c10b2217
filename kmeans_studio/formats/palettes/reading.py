"""Tell a palette's format from its content, and read it."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

from kmeans_studio.formats import file_kinds
from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError, identify, looks_binary, reading
from kmeans_studio.formats.palettes import plain_text
from kmeans_studio.formats.palettes.binary import ACT_SIZES
from kmeans_studio.formats.palettes.built_in import BUILT_IN
from kmeans_studio.formats.palettes.from_image import read_image_palette
from kmeans_studio.formats.palettes.registry import BY_KEY
from kmeans_studio.formats.palettes.web import JSON_FORMAT
from kmeans_studio.palette import Palette

_HEAD_BYTES = 4096
_MAX_BYTES = 32_000_000  # room for the most entries, with long names
# These promise a palette, so a file too damaged to recognise still gets a palette's message.
_PALETTE_SUFFIXES = (".gpl", ".ase", ".aco", ".act", ".pal", ".hex", ".kpl")
_OTHER_PROGRAMS = (file_kinds.SPRITE, file_kinds.KRITA_PALETTE)


def _hex_format(head: bytes, suffix: str) -> str | None:
    lines = [line for _, line in plain_text.numbered_lines(head)]
    if lines and re.match(r"(?i);\s*paint\.net", lines[0]):
        return "paint-net"
    rows = [plain_text.split_codes(line)[0] for line in lines if not plain_text.is_comment(line)]
    codes = [code for row in rows for code in row]
    if not codes or 2 * sum(map(bool, rows)) < len(rows):
        return None
    if suffix == ".hex":
        return "hex"
    if suffix not in _PALETTE_SUFFIXES and all(re.fullmatch(r"(?i)\d+(e\d+)?", code) for code in codes):
        return None  # six-digit numbers, as in a table
    return "paint-net" if any(len(code) == 8 for code in codes) else "hex"


def _is_whole_aco(head: bytes, size: int) -> bool:
    end = 4 + 10 * int.from_bytes(head[2:4], "big")
    return head[:2] == b"\0\1" and end > 4 and (end == size or head[end : end + 4] == b"\0\2" + head[2:4])


def _format_of(head: bytes, size: int, suffix: str) -> str | None:
    if head.startswith(b"ASEF"):
        return "ase"
    if head.startswith(b"RIFF") and head[8:12] == b"PAL ":
        return "riff"
    if suffix == ".act" and size in ACT_SIZES:  # any bytes at all make a colour table
        return "act"
    if identify(head) or suffix == ".tga":
        return None
    text = decode(head)[0].lstrip()
    if text.lower().startswith("gimp palette"):
        return "gpl"
    if text.upper().startswith("JASC-PAL"):
        return "jasc"
    if looks_binary(text):
        if size in ACT_SIZES and not _is_whole_aco(head, size):
            return "act"
        if _is_whole_aco(head, size) or re.match(rb"(?s)\0[\1\2](?!\0\0)..\0[\0-\x0a]", head):
            return "aco"
    elif text.startswith(("{", "[")):
        if JSON_FORMAT in text or re.search(r'"colours"|"#[0-9a-fA-F]{6}', text):
            return "json"
    elif key := _hex_format(head, suffix):
        return key
    return None


def _head(path: Path) -> tuple[bytes, int]:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES), path.stat().st_size


def is_palette(path: str | PathLike[str]) -> bool:
    """True for a palette file, even a damaged one or another program's. False for images and tables."""
    suffix = Path(path).suffix.lower()
    try:
        head, size = _head(Path(path))
    except OSError:
        return suffix in _PALETTE_SUFFIXES and not Path(path).is_dir()
    kind = identify(head)
    if kind in _OTHER_PROGRAMS or _format_of(head, size, suffix):
        return True
    return suffix in _PALETTE_SUFFIXES and kind != file_kinds.IMAGE


def _read_file(path: Path) -> Palette:
    head, size = _head(path)
    suffix, kind = path.suffix.lower(), identify(head)
    if not head.strip():
        raise ContentError("the file is empty")
    key = _format_of(head, size, suffix)
    if key is None:
        if kind == file_kinds.IMAGE or suffix == ".tga":
            return read_image_palette(path)
        if kind in _OTHER_PROGRAMS:
            raise ContentError(f"it is {kind}; export its colours from that program as a .gpl file")
        if kind:
            raise ContentError(f"it is {kind}, not a palette")
        # These have no signature, so their own readers say best what is wrong.
        key = suffix[1:] if suffix in (".act", ".hex", ".json") else ""
    decoder = BY_KEY[key].decode if key else None
    if decoder is None:
        raise ContentError("it is not a palette in a known format, or its start is damaged")
    if size > _MAX_BYTES:
        raise ContentError(f"it is larger than the {_MAX_BYTES // 10**6} MB limit for a palette")
    return decoder(path.read_bytes())


def read_palette(source: str | PathLike[str]) -> Palette:
    """Read a palette file, an image's colours or a built-in palette. The title defaults to the file's."""
    path = Path(source)
    with reading(path.name or str(path)):
        if str(path) in BUILT_IN and not path.is_file():
            return replace(plain_text.read_gpl(BUILT_IN[str(path)].file.read_bytes()), origin=str(path))
        if not path.suffix and not path.exists():
            raise ContentError(f"it is neither a file nor a built-in palette ({', '.join(BUILT_IN)})")
        palette = _read_file(path)
    return replace(palette, title=palette.title or path.stem, origin=str(path.absolute()))
