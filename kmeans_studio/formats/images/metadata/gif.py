"""The blocks of a GIF file."""

import re
from collections.abc import Iterator

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata.credits import first_given, read_xmp
from kmeans_studio.formats.images.metadata.exif import decoded
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT, Metadata, Separated, is_stamp
from kmeans_studio.picture import Credits

# How each kind of block starts.
IMAGE = b","
END = b";"
CONTROL = b"!\xf9\x04"
LOOPS = (b"!\xff\x0bNETSCAPE2.0\x03\x01", b"!\xff\x0bANIMEXTS1.0\x03\x01")
_EXTENSION = b"!"
_COMMENT = b"!\xfe"
_PROFILE = b"!\xff\x0bICCRGBG1012"
_XMP = b"!\xff\x0bXMP DataXMP"

SCREEN_SIZE = 13  # bytes before the global colour table
DESCRIPTOR_SIZE = 10  # bytes of an image block before its own colour table
_LONGEST_PIECE = 255
_CREDIT_LABELS = ("Author: ", "Copyright: ")
# XMP is not cut into pieces. A reader that takes its letters for lengths lands on this ramp, and slides to the end.
_XMP_RAMP = bytes([1, *range(255, -1, -1), 0])


def table_size(flags: int) -> int:
    """The bytes in the colour table that follows a screen's or an image's descriptor."""
    has_table = flags & 0x80
    return 3 * (2 << (flags & 7)) if has_table else 0


def header(data: bytes) -> bytes:
    """The screen's descriptor and the global colour table."""
    flags = data[10]
    return data[: SCREEN_SIZE + table_size(flags)]


def blocks(data: bytes) -> Iterator[bytes]:
    """Extensions, images and the end marker, each whole."""
    start = len(header(data))
    while start < len(data):
        introducer = data[start : start + 1]
        if introducer == b"\0":  # some encoders leave a spare terminator
            start += 1
            continue
        if introducer not in (IMAGE, _EXTENSION):
            yield introducer  # the end marker, or rubbish at which browsers stop too
            return
        try:
            end = _block_end(data, start)
        except IndexError:
            if introducer == IMAGE:
                raise ContentError(CUT_SHORT) from None
            return
        yield data[start:end]
        start = end


def credits_block(credits: Credits) -> bytes:
    """GIF has no fields for the credits, so they are lines of a comment. No bytes if there are none."""
    lines = [label + text for label, text in zip(_CREDIT_LABELS, credits, strict=True) if text]
    text = "\n".join(lines).encode()
    pieces = [text[start : start + _LONGEST_PIECE] for start in range(0, len(text), _LONGEST_PIECE)]
    return _COMMENT + b"".join(bytes([len(piece)]) + piece for piece in pieces) + b"\0" if text else b""


def separate(data: bytes) -> Separated:
    metadata = Metadata()
    kept = [header(data)]
    stamp = b""
    block = b""
    for block in blocks(data):
        if block.startswith((IMAGE, CONTROL, _PROFILE, *LOOPS)):
            kept.append(block)
        if block.startswith(_PROFILE):
            metadata.profile = _content(block, _PROFILE)
        elif block.startswith(_XMP):
            packet = block.removeprefix(_XMP).removesuffix(_XMP_RAMP)
            metadata.credits = first_given(metadata.credits, read_xmp(packet))
        elif block.startswith(_COMMENT):
            comment = _content(block, _COMMENT)
            metadata.credits = first_given(metadata.credits, _credits_in(decoded(comment)))
            stamp = block if is_stamp(comment) else stamp
    public = b"".join((*kept, credits_block(metadata.credits), stamp, END))
    return Separated(public, metadata, had_end_marker=block == END)


def _credits_in(comment: str) -> Credits:
    lines = (re.search(f"^{label}(.*)", comment, re.MULTILINE) for label in _CREDIT_LABELS)
    return Credits(*(line[1] if line else "" for line in lines))


def _content(block: bytes, start: bytes) -> bytes:
    return b"".join(block[piece] for piece in _pieces(block, len(start)))


def _block_end(data: bytes, start: int) -> int:
    if data.startswith(IMAGE, start):
        flags = data[start + DESCRIPTOR_SIZE - 1]
        position = start + DESCRIPTOR_SIZE + table_size(flags) + 1  # the last byte is the size of the codes
    else:
        position = start + 2
    for piece in _pieces(data, position):
        position = piece.stop
    return position + 1


def _pieces(data: bytes, position: int) -> Iterator[slice]:
    """A block's content comes in pieces, each after its length, until a length of 0."""
    while length := data[position]:
        yield slice(position + 1, position + 1 + length)
        position += 1 + length
