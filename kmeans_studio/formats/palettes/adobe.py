"""Adobe's swatch exchange (.ase), Photoshop's swatches (.aco) and its colour table (.act). All are big-endian."""

import struct
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.palettes import colour_models as models
from kmeans_studio.formats.palettes.entries import BLACK, WHITE, Cursor, build, check_count, without_padding
from kmeans_studio.palette import OPAQUE, Colour, Palette

_MAX_NAME_LENGTH = 32_767  # characters, each of one or two UTF-16 units, which an .ase counts in 16 bits


def _read_name(file: Cursor, length_layout: str) -> str:
    (units,) = file.unpack(length_layout)
    return file.take(2 * units).decode("utf-16-be", "replace").rstrip("\0")


def _pack_name(name: str, length_layout: str) -> bytes:
    encoded = (name[:_MAX_NAME_LENGTH] + "\0").encode("utf-16-be", "replace")
    return struct.pack(length_layout, len(encoded) // 2) + encoded


# .ase: a header, then blocks, each a colour or the start or end of a group.


class _AseModel(NamedTuple):
    channels: int
    convert: Callable[..., Colour]


ASE_SIGNATURE = b"ASEF"
_ASE_HEADER = ">4sHHI"  # signature, major and minor version, number of blocks
_ASE_VERSION = (1, 0)
_ASE_COLOUR_BLOCK = 1
_ASE_PROCESS_COLOUR = 2  # not a global or a spot colour
_ASE_MODELS = {
    b"RGB ": _AseModel(3, models.from_rgb),
    b"CMYK": _AseModel(4, models.from_cmyk),
    b"GRAY": _AseModel(1, models.from_grey),
    b"LAB ": _AseModel(3, models.from_lab),
}


def read_ase(data: bytes) -> Palette:
    file = Cursor(data)
    *_, block_count = file.unpack(_ASE_HEADER)
    colours = []
    names = []
    for _ in range(block_count):
        kind, size = file.unpack(">HI")
        block = Cursor(file.take(size))
        if kind != _ASE_COLOUR_BLOCK:
            continue
        names.append(_read_name(block, ">H"))
        model = _ASE_MODELS.get(block.take(4).upper())
        if model is None:
            raise ContentError(f"colour {len(names)} is in an unknown colour model")
        colours.append(model.convert(*block.unpack(f">{model.channels}f")))
        check_count(len(colours))
    return build(colours, names)


def encode_ase(palette: Palette) -> bytes:
    parts = [struct.pack(_ASE_HEADER, ASE_SIGNATURE, *_ASE_VERSION, len(palette))]
    for index, (*rgb, _) in enumerate(palette.colours):
        shares = [level / 255 for level in rgb]
        block = _pack_name(palette.name(index), ">H") + struct.pack(">4s3fH", b"RGB ", *shares, _ASE_PROCESS_COLOUR)
        parts.append(struct.pack(">HI", _ASE_COLOUR_BLOCK, len(block)) + block)
    return b"".join(parts)


# .aco: a section of colours, and usually a second of the same colours with names. It has no signature.


class _AcoSpace(IntEnum):
    RGB = 0
    HSB = 1
    CMYK = 2
    LAB = 7
    GREY = 8


_ACO_SECTION = struct.Struct(">HH")  # version, number of colours
_ACO_RECORD = struct.Struct(">5H")  # space, four values
_ACO_UNNAMED = 1
_ACO_NAMED = 2
_ACO_LAST_SPACE = 10  # the rest up to this are ink books
_ACO_FULL = 65_535
_ACO_HUNDRED_PERCENT = 10_000


def starts_like_aco(head: bytes) -> bool:
    first_fields = struct.Struct(">HHH")
    if len(head) < first_fields.size:
        return False
    version, count, first_space = first_fields.unpack_from(head)
    return version in (_ACO_UNNAMED, _ACO_NAMED) and count > 0 and first_space <= _ACO_LAST_SPACE


def is_whole_aco(head: bytes, file_size: int) -> bool:
    """Whether the first section ends just where the file does, or where the second starts."""
    if len(head) < _ACO_SECTION.size:
        return False
    version, count = _ACO_SECTION.unpack_from(head)
    end = _ACO_SECTION.size + count * _ACO_RECORD.size
    ends_well = end == file_size or head.startswith(_ACO_SECTION.pack(_ACO_NAMED, count), end)
    return version == _ACO_UNNAMED and count > 0 and ends_well


def read_aco(data: bytes) -> Palette:
    file = Cursor(data)
    version, count = file.unpack(_ACO_SECTION.format)
    if version == _ACO_UNNAMED:
        unnamed = [_read_aco_colour(file) for _ in range(count)]
        if not any(file.peek(2)):  # the end of the file, or padding
            return build(unnamed)
        version, count = file.unpack(_ACO_SECTION.format)
    if version != _ACO_NAMED:
        raise ContentError("the palette is damaged")
    colours = []
    names = []
    for _ in range(count):
        colours.append(_read_aco_colour(file))
        names.append(_read_name(file, ">I"))
    return build(colours, names)


def _read_aco_colour(file: Cursor) -> Colour:
    record = file.take(_ACO_RECORD.size)
    space, *values = _ACO_RECORD.unpack(record)
    shares = [value / _ACO_FULL for value in values]
    match space:
        case _AcoSpace.RGB:
            return models.from_rgb(*shares[:3])
        case _AcoSpace.HSB:
            return models.from_hsb(*shares[:3])
        case _AcoSpace.CMYK:  # 0 is full ink
            return models.from_cmyk(*(1 - share for share in shares))
        case _AcoSpace.LAB:  # a and b are signed, in hundredths
            _, lightness, a, b = struct.unpack_from(">HHhh", record)
            return models.from_lab(lightness / _ACO_HUNDRED_PERCENT, a / 100, b / 100)
        case _AcoSpace.GREY:  # Photoshop's grey slider counts ink
            ink, *_ = values
            return models.from_grey(1 - ink / _ACO_HUNDRED_PERCENT)
    raise ContentError("it has colours from an ink book, whose values are not published")


def encode_aco(palette: Palette) -> bytes:
    unnamed = [_ACO_SECTION.pack(_ACO_UNNAMED, len(palette))]
    named = [_ACO_SECTION.pack(_ACO_NAMED, len(palette))]
    for index, (*rgb, _) in enumerate(palette.colours):
        record = _ACO_RECORD.pack(_AcoSpace.RGB, *(level * _ACO_FULL // 255 for level in rgb), 0)
        unnamed.append(record)
        named.append(record + _pack_name(palette.name(index), ">I"))
    return b"".join(unnamed + named)


# .act: 256 colours of three bytes, and sometimes an ending that says how many count. It has no signature.

ACT_COLOURS = 256
_ACT_TABLE_SIZE = 3 * ACT_COLOURS
_ACT_ENDING = struct.Struct(">HH")  # number of colours, index of the clear one
_ACT_NO_CLEAR_INDEX = 0xFFFF
ACT_SIZES = (_ACT_TABLE_SIZE, _ACT_TABLE_SIZE + _ACT_ENDING.size)


def read_act(data: bytes) -> Palette:
    if len(data) not in ACT_SIZES:
        raise ContentError(f"it has {len(data):,} bytes, where a whole colour table has 768 or 772")
    table = data[:_ACT_TABLE_SIZE]
    ending = data[_ACT_TABLE_SIZE:]
    colours = [(red, green, blue, OPAQUE) for red, green, blue in struct.iter_unpack("BBB", table)]
    count, clear_index = _ACT_ENDING.unpack(ending) if ending else (0, _ACT_NO_CLEAR_INDEX)
    if not 0 < count <= ACT_COLOURS:
        filler = WHITE if colours[-1] == WHITE else BLACK
        return build(without_padding(colours, filler))
    # Aseprite writes 0 here for every palette, so index 0 is no sign of a clear entry.
    if 0 < clear_index < count:
        red, green, blue, _ = colours[clear_index]
        colours[clear_index] = (red, green, blue, 0)
    return build(colours[:count])


def encode_act(palette: Palette) -> bytes:
    table = b"".join(bytes(rgb) for *rgb, _ in palette.colours)
    alphas = [alpha for *_, alpha in palette.colours]
    clear_index = alphas.index(0) if 0 in alphas else _ACT_NO_CLEAR_INDEX
    return table.ljust(_ACT_TABLE_SIZE, b"\0") + _ACT_ENDING.pack(len(palette), clear_index)
