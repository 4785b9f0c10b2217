"""The two formats that end in .pal: JASC's, which is text, and Microsoft's RIFF."""

import re
import struct

from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.palettes.entries import BLACK, CUT_SHORT, Cursor, build, check_count, without_padding
from kmeans_studio.formats.palettes.lines import decimal_colour, join_lines, read_lines
from kmeans_studio.palette import OPAQUE, Palette

JASC_SIGNATURE = "JASC-PAL"
RIFF_SIGNATURE = re.compile(rb"RIFF....PAL ", re.DOTALL)

_JASC_VERSION = "0100"
_JASC_PADDED_SIZE = 256
_RIFF_HEADER_SIZE = 12
_RIFF_VERSION = 0x0300
_RIFF_ENTRY = struct.Struct("BBBx")  # the fourth byte holds flags, not alpha


def read_jasc(data: bytes) -> Palette:
    lines = read_lines(data)
    if len(lines) < 3:
        raise ContentError(CUT_SHORT)
    _signature, _version, count_line, *rows = lines
    if not re.fullmatch(r"[0-9]{1,9}", count_line.text):
        raise ContentError(f"line {count_line.number} ({quoted(count_line.text)}) should give the number of colours")
    count = int(count_line.text)
    check_count(len(rows))
    colours = [decimal_colour(row.text.split(), row) for row in rows]
    if len(colours) < count:
        raise ContentError(f"{CUT_SHORT}, with {len(colours)} of its {count} colours")
    if len(colours) == _JASC_PADDED_SIZE:
        colours = without_padding(colours, BLACK)
    return build(colours)


def encode_jasc(palette: Palette) -> bytes:
    rows = [f"{red} {green} {blue}" for red, green, blue, _ in palette.colours]
    return join_lines([JASC_SIGNATURE, _JASC_VERSION, str(len(palette)), *rows])


def read_riff(data: bytes) -> Palette:
    file = Cursor(data, _RIFF_HEADER_SIZE)
    chunk, size = file.unpack("<4sI")
    while chunk != b"data":
        file.take(size + size % 2)  # a chunk is padded to an even size
        chunk, size = file.unpack("<4sI")
    _version, count = file.unpack("<HH")
    entries = _RIFF_ENTRY.iter_unpack(file.take(count * _RIFF_ENTRY.size))
    return build([(red, green, blue, OPAQUE) for red, green, blue in entries])


def encode_riff(palette: Palette) -> bytes:
    entries = b"".join(_RIFF_ENTRY.pack(red, green, blue) for red, green, blue, _ in palette.colours)
    table = struct.pack("<HH", _RIFF_VERSION, len(palette)) + entries
    return _riff_chunk(b"RIFF", b"PAL " + _riff_chunk(b"data", table))


def _riff_chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content
