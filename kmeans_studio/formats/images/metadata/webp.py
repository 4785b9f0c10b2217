"""The chunks of a WebP file."""

import struct
from collections.abc import Iterator

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata.credits import first_given, read_xmp
from kmeans_studio.formats.images.metadata.exif import EXIF_PREFIX, read_exif, write_exif
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT, Separated, is_stamp

# The first byte of the VP8X chunk says what else the file has.
ANIMATION_FLAG = 0x02
XMP_FLAG = 0x04
EXIF_FLAG = 0x08
ALPHA_FLAG = 0x10

_FILE_HEADER_SIZE = 12
_FRAME_HEADER_SIZE = 16
_BITSTREAMS = {b"VP8 ", b"VP8L", b"ALPH"}


def chunk(kind: bytes, body: bytes | memoryview) -> bytes:
    padding = bytes(len(body) % 2)
    return b"".join((kind, struct.pack("<I", len(body)), body, padding))


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """The kind and body of each top-level chunk of a file."""
    return _chunks_in(memoryview(data)[_FILE_HEADER_SIZE : _stated_size(data)])


def separate(data: bytes) -> Separated:
    bodies = dict(chunks(data))
    metadata = read_exif(bodies.get(b"EXIF"))
    metadata.credits = first_given(metadata.credits, read_xmp(bodies.get(b"XMP ")))
    metadata.profile = bytes(bodies.get(b"ICCP", b"")) or None
    exif = write_exif(metadata, with_dpi=True).removeprefix(EXIF_PREFIX)

    kept = [b"WEBP"]
    kind = b""
    for kind, body in chunks(data):
        if kind == b"VP8X":
            flags = body[0] & ~(EXIF_FLAG | XMP_FLAG)
            kept.append(chunk(kind, bytes([flags | EXIF_FLAG if exif else flags]) + body[1:]))
        elif kind == b"ANMF":
            inner = [chunk(*pair) for pair in _chunks_in(body[_FRAME_HEADER_SIZE:]) if pair[0] in _BITSTREAMS]
            kept.append(chunk(kind, b"".join((body[:_FRAME_HEADER_SIZE], *inner))))
        elif kind in (*_BITSTREAMS, b"ANIM", b"ICCP"):
            kept.append(chunk(kind, body))
    if kind in (b"ANIM", b"ANMF") and len(data) < _stated_size(data):  # it stops between two frames
        raise ContentError(CUT_SHORT)
    if exif:
        kept.append(chunk(b"EXIF", exif))
    kept += [chunk(kind, body) for kind, body in bodies.items() if is_stamp(body)]
    return Separated(chunk(b"RIFF", b"".join(kept)), metadata)


def _stated_size(data: bytes) -> int:
    return 8 + int.from_bytes(data[4:8], "little")


def _chunks_in(content: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    position = 0
    while position + 8 <= len(content):
        kind, length = struct.unpack_from("<4sI", content, position)
        body = content[position + 8 : position + 8 + length]
        if len(body) < length and kind in (*_BITSTREAMS, b"ANMF"):
            raise ContentError(CUT_SHORT)
        yield kind, body
        position += 8 + length + length % 2
