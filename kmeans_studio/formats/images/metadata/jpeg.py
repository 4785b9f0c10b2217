"""The segments of a JPEG file."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from kmeans_studio.formats.images.metadata.credits import first_given, read_xmp
from kmeans_studio.formats.images.metadata.exif import EXIF_PREFIX, read_exif, write_exif
from kmeans_studio.formats.images.metadata.facts import Separated, is_stamp

START = b"\xff\xd8"
END = b"\xff\xd9"
SCAN = 0xDA

_END_MARKER = END[1]
_CODING_MARKERS = set(range(0xC0, 0xE0)) - {_END_MARKER}  # frame headers, tables and scans
# Application segments, by their marker and first bytes.
_JFIF = 0xE0, b"JFIF\0"
_EXIF = 0xE1, EXIF_PREFIX
_XMP = 0xE1, b"http://ns.adobe.com/xap/1.0/\0"
_PROFILE = 0xE2, b"ICC_PROFILE\0"
_ADOBE = 0xEE, b"Adobe"  # says how the channels are to be understood
_JFIF_FIELDS = struct.Struct(">2xBHH")  # version, unit and densities; a thumbnail follows
_ADOBE_FIELDS_SIZE = 7
_UNITS_PER_INCH = {1: 1.0, 2: 2.54}
# Within a scan, 0xFF is followed by 0 or by a restart marker. Anywhere, it may be repeated as padding.
_NEXT_MARKER = re.compile(rb"\xff[^\0\xff\xd0-\xd7]")


class Segment(NamedTuple):
    marker: int
    whole: memoryview  # for a scan, with the coded data that follows its header

    @property
    def body(self) -> memoryview:
        return self.whole[4:]


def segments(data: bytes) -> Iterator[Segment]:
    """Each whole segment of the first picture, up to and with its end marker."""
    position = len(START)
    while found := _NEXT_MARKER.search(data, position):
        start = found.start()
        marker = data[start + 1]
        if marker == _END_MARKER:
            yield Segment(marker, memoryview(END))
            return
        position = found.end() + max(2, int.from_bytes(data[start + 2 : start + 4]))
        if position > len(data):
            return
        if marker == SCAN:
            following = _NEXT_MARKER.search(data, position)
            position = following.start() if following else len(data.removesuffix(b"\xff"))
        yield Segment(marker, memoryview(data)[start:position])


def separate(data: bytes) -> Separated:
    found = list(segments(data))
    metadata = read_exif(_first(found, *_EXIF))
    metadata.credits = first_given(metadata.credits, read_xmp(_first(found, *_XMP)))
    kept: list[bytes | memoryview] = [START]

    dpi = None
    if len(jfif := _first(found, *_JFIF)) >= _JFIF_FIELDS.size:
        no_thumbnail = bytes(2)
        kept.append(_segment(*_JFIF, jfif[: _JFIF_FIELDS.size] + no_thumbnail))
        unit, across, down = _JFIF_FIELDS.unpack_from(jfif)
        if scale := _UNITS_PER_INCH.get(unit):
            dpi = across * scale, down * scale
    if exif := write_exif(metadata, with_dpi=dpi is None):
        kept.append(_segment(*_EXIF, exif.removeprefix(EXIF_PREFIX)))
    metadata.dpi = dpi or metadata.dpi

    pieces = sorted(_contents(found, *_PROFILE))  # each starts with its number, and how many there are
    kept += [_segment(*_PROFILE, piece) for piece in pieces]
    metadata.profile = b"".join(piece[2:] for piece in pieces) or None
    if adobe := _first(found, *_ADOBE):
        kept.append(_segment(*_ADOBE, adobe[:_ADOBE_FIELDS_SIZE]))

    kept += [segment.whole for segment in found if segment.marker in _CODING_MARKERS or is_stamp(segment.body)]
    had_end_marker = any(segment.marker == _END_MARKER for segment in found)
    return Separated(b"".join((*kept, END)), metadata, had_end_marker)


def _contents(found: list[Segment], marker: int, prefix: bytes) -> Iterator[bytes]:
    for segment in found:
        if segment.marker == marker and segment.body[: len(prefix)] == prefix:
            yield bytes(segment.body[len(prefix) :])


def _first(found: list[Segment], marker: int, prefix: bytes) -> bytes:
    return next(_contents(found, marker, prefix), b"")


def _segment(marker: int, prefix: bytes, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, 2 + len(prefix) + len(content)) + prefix + content
