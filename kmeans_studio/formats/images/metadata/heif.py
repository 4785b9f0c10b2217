"""The metadata of an AVIF or HEIC file.

Its boxes point at each other by position, so nothing is moved: what is private is overwritten with zeros and
marked as free space. Only what trails the picture is cut off.
"""

import struct
from collections.abc import Iterator

from kmeans_studio.formats.images.metadata.boxes import (
    VERSION_AND_FLAGS,
    Box,
    Item,
    body_of,
    boxes,
    main_item,
    read_items,
)
from kmeans_studio.formats.images.metadata.credits import first_given, read_xmp
from kmeans_studio.formats.images.metadata.exif import EXIF_PREFIX, read_exif, write_exif
from kmeans_studio.formats.images.metadata.facts import CodePoints, Metadata, Separated, is_stamp

_FILE = b"file"
# For the file and each box that holds others, the boxes in it that a viewer needs.
_NEEDED = {
    _FILE: {b"ftyp", b"meta", b"moov", b"mdat"},
    b"meta": {b"hdlr", b"dinf", b"pitm", b"iloc", b"iinf", b"iref", b"iprp", b"idat", b"grpl"},
    b"iprp": {b"ipco", b"ipma"},
    b"ipco": {
        *(b"av1C", b"hvcC", b"a1op", b"a1lx", b"lsel", b"auxC", b"ispe", b"pixi", b"pasp", b"clap", b"irot"),
        *(b"imir", b"colr", b"clli", b"mdcv", b"cclv", b"amve", b"reve", b"ndwt"),
    },
    b"moov": {b"mvhd", b"trak"},
    b"trak": {b"tkhd", b"tref", b"edts", b"meta", b"mdia"},
    b"mdia": {b"mdhd", b"hdlr", b"minf"},
}
_DATED = {b"mvhd", b"tkhd", b"mdhd"}  # these start with the times of creation and of the last change
_ALPHA_ROLES = (b":auxiliary:alpha", b":auxid:1")  # as AVIF and HEIC name it
_FREE = b"free"
_EXIF = b"Exif"
_XMP = b"mime"


def separate(data: bytes) -> Separated:
    file = memoryview(bytearray(data))[: _picture_end(data)]
    metas = [_content(box) for box in _clean(file, _FILE) if box.kind == b"meta"]
    private = [item for meta in metas for item in _unseen_items(meta, file)]
    blocks = {bytes(item.kind): b"".join(item.extents) for item in reversed(private)}
    metadata = _describe(blocks.get(_EXIF, b""), blocks.get(_XMP))
    for box in _main_properties(file):
        if box.kind == b"colr" and box.body[:4] == b"nclx":
            metadata.code_points = CodePoints(*struct.unpack_from(">HH", box.body, 4))

    for item in private:
        for extent in item.extents:
            extent[:] = bytes(len(extent))
    exif = write_exif(metadata, with_dpi=True).removeprefix(EXIF_PREFIX)
    block = bytes(4) + exif  # after the length of its prefix
    for item in private:
        has_room = bool(item.extents) and len(item.extents[0]) >= len(block)
        if exif and has_room and item.kind == (_EXIF if _EXIF in blocks else _XMP):
            item.kind[:] = _EXIF
            item.extents[0][: len(block)] = block
        else:
            item.kind[:] = _FREE
    return Separated(bytes(file), metadata)


def bit_depth(data: bytes) -> int | None:
    """The bits in each sample of the main image, if the file says."""
    for box in _main_properties(memoryview(data)):
        if box.kind == b"pixi":
            return box.body[-1]
    return None


def _describe(exif: bytes, xmp: bytes | None) -> Metadata:
    prefix_size = int.from_bytes(exif[:4])
    metadata = read_exif(exif[4 + prefix_size :])
    metadata.credits = first_given(metadata.credits, read_xmp(xmp))
    # The file has boxes for these, and viewers ignore what its EXIF says of them.
    metadata.orientation = 1
    metadata.adobe_rgb = False
    return metadata


def _picture_end(data: bytes) -> int:
    position = end = 0
    for box in boxes(memoryview(data)):
        if box.kind == b"ftyp" and position:  # another file follows, such as a motion photo's video
            break
        position += len(box.whole)
        if box.kind in _NEEDED[_FILE] or is_stamp(box.body):
            end = position
    return end


def _content(box: Box) -> memoryview:
    return box.body[VERSION_AND_FLAGS:] if box.kind == b"meta" else box.body


def _clean(content: memoryview, parent: bytes) -> Iterator[Box]:
    """Blank the dates and the needless boxes at every depth, and yield the boxes that are left."""
    for box in boxes(content):
        if box.kind not in _NEEDED[parent] and not is_stamp(box.body):
            box.whole[4:8] = _FREE
            box.body[:] = bytes(len(box.body))
            continue
        yield box
        if box.kind in _DATED:
            size = 16 if box.body[0] else 8  # by the box's version
            box.body[VERSION_AND_FLAGS : VERSION_AND_FLAGS + size] = bytes(size)
        elif box.kind in _NEEDED:
            yield from _clean(_content(box), box.kind)


def _unseen_items(meta: memoryview, file: memoryview) -> list[Item]:
    """All but the main image and its gain map, with their tiles and alpha."""
    items = read_items(meta, file)
    waiting = [number for number, item in items.items() if number == main_item(meta) or item.kind == b"tmap"]
    seen = set()
    while waiting:
        number = waiting.pop()
        if number not in seen:
            seen.add(number)
            waiting += items[number].references.get(b"dimg", [])  # what it is derived from
            waiting += [other for other, item in items.items() if _is_alpha_of(item, number)]
    unseen = [item for number, item in items.items() if number not in seen]
    in_use = [extent for number in seen for extent in items[number].extents]
    for item in unseen:  # encoders store equal data once
        item.extents = [extent for extent in item.extents if extent not in in_use]
    return unseen


def _is_alpha_of(item: Item, number: int) -> bool:
    """Other pictures that serve the main one are depth maps and the outlines of people."""
    roles = b"".join(box.body for box in item.properties if box.kind == b"auxC")
    return number in item.references.get(b"auxl", []) and any(name in roles for name in _ALPHA_ROLES)


def _main_properties(file: memoryview) -> list[Box]:
    meta = body_of(b"meta", file)[VERSION_AND_FLAGS:]
    item = read_items(meta, file).get(main_item(meta))
    return item.properties if item else []
