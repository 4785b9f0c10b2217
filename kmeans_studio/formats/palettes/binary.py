"""Adobe's .ase, .aco and .act, and Microsoft's RIFF .pal."""

import struct
from collections.abc import Callable
from typing import Any

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.palettes import colour_models as models
from kmeans_studio.formats.palettes.entries import (
    BLACK,
    CUT_SHORT,
    WHITE,
    build,
    check_count,
    from_triples,
    without_padding,
)
from kmeans_studio.palette import Colour, Palette

ACT_SIZES = (768, 772)
_NO_CLEAR_INDEX = 0xFFFF
_ASE_COLOUR_BLOCK = 1
_ASE_PROCESS_COLOUR = 2
_ASE_MODELS: dict[bytes, tuple[int, Callable[..., Colour]]] = {
    b"RGB ": (3, models.from_rgb),
    b"CMYK": (4, models.from_cmyk),
    b"GRAY": (1, models.from_grey),
    b"LAB ": (3, models.from_lab),
}
_MAX_NAME_LENGTH = 32_767  # characters; an .ase counts UTF-16 units in 16 bits


class _Cursor:
    """Reads fields in order, and refuses to run past the end."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data, self.position = data, position

    def take(self, size: int) -> bytes:
        start, self.position = self.position, self.position + size
        if self.position > len(self.data):
            raise ContentError(CUT_SHORT)
        return self.data[start : self.position]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def name(self, length_layout: str) -> str:
        (units,) = self.unpack(length_layout)
        return self.take(2 * units).decode("utf-16-be", "replace").rstrip("\0")


def _pack_name(name: str, length_layout: str) -> bytes:
    units = (name[:_MAX_NAME_LENGTH] + "\0").encode("utf-16-be", "replace")
    return struct.pack(length_layout, len(units) // 2) + units


def read_ase(data: bytes) -> Palette:
    file = _Cursor(data, 8)
    colours, names = [], []
    for _ in range(*file.unpack(">I")):
        kind, size = file.unpack(">HI")
        block = _Cursor(file.take(size))
        if kind != _ASE_COLOUR_BLOCK:
            continue
        names.append(block.name(">H"))
        model = block.take(4).upper()
        if model not in _ASE_MODELS:
            raise ContentError(f"colour {len(names)} is in an unknown colour model")
        channels, convert = _ASE_MODELS[model]
        colours.append(convert(*block.unpack(f">{channels}f")))
        check_count(len(colours))
    return build(colours, names)


def encode_ase(palette: Palette) -> bytes:
    parts = [struct.pack(">4sHHI", b"ASEF", 1, 0, len(palette))]
    for index, colour in enumerate(palette.colours):
        body = _pack_name(palette.name(index), ">H")
        body += struct.pack(">4s3fH", b"RGB ", *(value / 255 for value in colour[:3]), _ASE_PROCESS_COLOUR)
        parts.append(struct.pack(">HI", _ASE_COLOUR_BLOCK, len(body)) + body)
    return b"".join(parts)


def _aco_colour(record: bytes) -> Colour:
    space, *values = struct.unpack(">5H", record)
    shares = [value / 65535 for value in values]
    match space:
        case 0:
            return models.from_rgb(*shares[:3])
        case 1:
            return models.from_hsb(*shares[:3])
        case 2:
            return models.from_cmyk(*(1 - share for share in shares))
        case 7:
            lightness, a, b = struct.unpack_from(">Hhh", record, 2)
            return models.from_lab(lightness / 10_000, a / 100, b / 100)
        case 8:  # Photoshop's grey slider counts ink, so 10,000 is black.
            return models.from_grey(1 - values[0] / 10_000)
    raise ContentError("it has colours from an ink book, whose values are not published")


def read_aco(data: bytes) -> Palette:
    file = _Cursor(data)
    version, count = file.unpack(">HH")
    if version == 1:
        colours = [_aco_colour(file.take(10)) for _ in range(count)]
        if not any(data[file.position : file.position + 2]):
            return build(colours)
        version, count = file.unpack(">HH")
    if version != 2:
        raise ContentError("the palette is damaged")
    named = [(_aco_colour(file.take(10)), file.name(">I")) for _ in range(count)]
    return build([colour for colour, _ in named], [name for _, name in named])


def encode_aco(palette: Palette) -> bytes:
    records = [struct.pack(">5H", 0, r * 257, g * 257, b * 257, 0) for r, g, b, _ in palette.colours]
    named = [record + _pack_name(palette.name(index), ">I") for index, record in enumerate(records)]
    first, second = (struct.pack(">HH", version, len(palette)) for version in (1, 2))
    return b"".join([first, *records, second, *named])


def read_act(data: bytes) -> Palette:
    if len(data) not in ACT_SIZES:
        raise ContentError(f"it has {len(data):,} bytes, where a whole colour table has 768 or 772")
    colours = from_triples(data[:768])
    count, clear = struct.unpack(">HH", data[768:] or bytes(4))
    if not 0 < count <= 256:
        return build(without_padding(colours, WHITE if colours[-1] == WHITE else BLACK))
    # Aseprite writes 0 here for every palette, so index 0 is no sign of a clear entry.
    if 0 < clear < count:
        red, green, blue, _ = colours[clear]
        colours[clear] = (red, green, blue, 0)
    return build(colours[:count])


def encode_act(palette: Palette) -> bytes:
    table = b"".join(bytes(colour[:3]) for colour in palette.colours).ljust(768, b"\0")
    clear = next((index for index, colour in enumerate(palette.colours) if colour[3] == 0), _NO_CLEAR_INDEX)
    return table + struct.pack(">HH", len(palette), clear)


def read_riff(data: bytes) -> Palette:
    file = _Cursor(data, 12)
    while True:
        chunk, size = file.unpack("<4sI")
        if chunk == b"data":
            _version, count = file.unpack("<HH")
            return build(from_triples(file.take(4 * count), stride=4))
        file.take(size + size % 2)


def encode_riff(palette: Palette) -> bytes:
    body = struct.pack("<HH", 0x0300, len(palette))
    body += b"".join(bytes((*colour[:3], 0)) for colour in palette.colours)
    return struct.pack("<4sI4s4sI", b"RIFF", len(body) + 12, b"PAL ", b"data", len(body)) + body
