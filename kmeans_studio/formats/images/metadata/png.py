"""The chunks of a PNG or APNG file."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.kinds import PNG_SIGNATURE
from kmeans_studio.formats.images.metadata.credits import first_given, png_texts, read_xmp
from kmeans_studio.formats.images.metadata.exif import EXIF_PREFIX, decoded, read_exif, write_exif
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT, CodePoints, Metadata, Primaries, Separated, is_stamp
from kmeans_studio.picture import Credits

INCHES_PER_METRE = 1 / 0.0254

_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT"}
_DISPLAY_CHUNKS = {b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"iCCP", b"mDCV", b"cLLI", b"sBIT", b"bKGD"}
_NEEDED_CHUNKS = _PIXEL_CHUNKS | _DISPLAY_CHUNKS
_TEXT_CHUNKS = {b"tEXt", b"zTXt", b"iTXt"}
_XMP = b"XML:com.adobe.xmp"
_LONGEST_INFLATED = 1 << 25
_FIXED_POINT = 100_000


class Chunk(NamedTuple):
    kind: bytes
    body: memoryview
    whole: memoryview

    @property
    def intact(self) -> bool:
        return zlib.crc32(self.whole[4:-4]) == int.from_bytes(self.whole[-4:])


def chunk(kind: bytes, body: bytes | memoryview) -> bytes:
    checksum = zlib.crc32(body, zlib.crc32(kind))
    return b"".join((len(body).to_bytes(4), kind, body, checksum.to_bytes(4)))


def chunks(data: bytes) -> Iterator[Chunk]:
    """Each whole chunk before the end marker."""
    position = len(PNG_SIGNATURE)
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        whole = memoryview(data)[position : position + length + 12]
        position += length + 12
        if position > len(data) and kind in _PIXEL_CHUNKS:
            raise ContentError(CUT_SHORT)
        if position > len(data) or kind == b"IEND":
            return
        yield Chunk(kind, whole[8:-4], whole)


def assemble(parts: Iterable[bytes | memoryview]) -> bytes:
    """A file of these whole chunks."""
    return b"".join((PNG_SIGNATURE, *parts, chunk(b"IEND", b"")))


def separate(data: bytes) -> Separated:
    sound = list(_sound_chunks(data))
    metadata = _describe(sound)
    kept = [found.whole for found in sound if found.kind in _NEEDED_CHUNKS or is_stamp(found.body)]
    added = [chunk(kind, body) for kind, body in png_texts(metadata.credits)]
    if exif := write_exif(Metadata(orientation=metadata.orientation, adobe_rgb=metadata.adobe_rgb)):
        added.append(chunk(b"eXIf", exif.removeprefix(EXIF_PREFIX)))
    return Separated(assemble([*kept[:1], *added, *kept[1:]]), metadata)  # the header must stay first


def _sound_chunks(data: bytes) -> Iterator[Chunk]:
    for found in chunks(data):
        if found.kind == b"IDAT" or found.intact:  # the decoder checks the image data
            yield found
        elif found.kind in _PIXEL_CHUNKS:
            raise ContentError(f"its PNG data is damaged (wrong checksum in {found.kind.decode()})")
        elif found.kind == b"iCCP":  # a profile's compression has a checksum of its own, which decides
            yield found._replace(whole=memoryview(chunk(found.kind, found.body)))


def _describe(sound: list[Chunk]) -> Metadata:
    bodies = {found.kind: found.body for found in reversed(sound)}  # the first of a kind counts
    metadata = read_exif(bodies.get(b"eXIf"))
    texts = _texts(sound)
    written = Credits(decoded(texts.get(b"Author", b"")), decoded(texts.get(b"Copyright", b"")))
    metadata.credits = first_given(written, metadata.credits, read_xmp(texts.get(_XMP)))

    def fields(kind: bytes, layout: str) -> tuple[int, ...]:
        body = bodies.get(kind, b"")
        return struct.unpack(layout, body) if len(body) == struct.calcsize(layout) else ()

    metadata.dpi = None
    if density := fields(b"pHYs", ">IIB"):
        across, down, in_metres = density
        metadata.dpi = (across / INCHES_PER_METRE, down / INCHES_PER_METRE) if in_metres else None
    if numbers := fields(b"cICP", ">BB2x"):
        metadata.code_points = CodePoints(*numbers)
    if b"iCCP" in bodies:
        _name, _, packed = bytes(bodies[b"iCCP"]).partition(b"\0")
        metadata.profile = _inflated(packed[1:]) or packed  # if damaged, it is reported like any unusable profile
    if b"sRGB" in bodies:
        metadata.adobe_rgb = False
        return metadata
    if gamma := fields(b"gAMA", ">I"):
        metadata.gamma = gamma[0] / _FIXED_POINT
    if values := [value / _FIXED_POINT for value in fields(b"cHRM", ">8I")]:
        metadata.primaries = Primaries(*zip(values[::2], values[1::2], strict=True))
    return metadata


def _texts(sound: list[Chunk]) -> dict[bytes, bytes]:
    """The texts that can hold credits, by keyword."""
    texts = {}
    for found in sound:
        if found.kind not in _TEXT_CHUNKS:
            continue
        keyword, _, text = bytes(found.body).partition(b"\0")
        if keyword not in (b"Author", b"Copyright", _XMP) or keyword in texts:
            continue
        if found.kind == b"zTXt":
            text = _inflated(text[1:])
        elif found.kind == b"iTXt":
            compressed = text.startswith(b"\1")
            *_language_and_title, text = text[2:].split(b"\0", 2)
            text = _inflated(text) if compressed else text
        texts[keyword] = text
    return texts


def _inflated(packed: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(packed, _LONGEST_INFLATED)
    except zlib.error:
        return b""
