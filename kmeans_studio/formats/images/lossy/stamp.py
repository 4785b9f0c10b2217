"""A note in each lossy file of the quality that it was made for, so that a second run need not degrade it again.

The note reads like `KMS1 70 142`: its version, the quality, and the file's size in steps of 5%. Some editors carry
comments over to the file that they save, and the size tells such a file from ours.
"""

import re
import struct
from math import ceil, floor, log

from kmeans_studio.formats.images.metadata import png, webp
from kmeans_studio.picture import Picture

_STAMP = re.compile(rb"KMS1 (\d\d) (\d\d\d)")
_SIZE_STEP = 1.05
_MOST_BYTES_ADDED = 40
_PNG_END_BYTES = 12
_JPEG_COMMENT = b"\xff\xfe"
_GIF_COMMENT = b"\x21\xfe"
_WEBP_HEADER_BYTES = 12


def stamped_quality(data: bytes) -> int | None:
    """The quality that this file was made for, or None if it is not one of ours."""
    found = _STAMP.search(data)
    if found is None or len(data) > _SIZE_STEP ** int(found[2]):
        return None
    return int(found[1])


def with_stamp(data: bytes, format: str, quality: float, picture: Picture) -> bytes:
    """`data` is the picture as a file of that format."""
    size_steps = ceil(log(len(data) + _MOST_BYTES_ADDED, _SIZE_STEP))
    note = b"KMS1 %02d %03d" % (min(max(floor(quality), 0), 99), size_steps)
    match format:
        case "jpeg":
            start = _after_application_segments(data)
            return data[:start] + _JPEG_COMMENT + struct.pack(">H", 2 + len(note)) + note + data[start:]
        case "png":
            # The last capital tells editors to drop the chunk if they change the picture.
            return data[:-_PNG_END_BYTES] + png.chunk(b"kmST", note) + data[-_PNG_END_BYTES:]
        case "gif":
            return b"GIF89a" + data[6:-1] + _GIF_COMMENT + bytes([len(note)]) + note + b"\0" + data[-1:]
        case "webp":
            return webp.chunk(b"RIFF", b"WEBP" + _extended_webp(data, picture) + webp.chunk(b"KMST", note))
        case _:
            return data + struct.pack(">I4s", 8 + len(note), b"free") + note


def _after_application_segments(jpeg: bytes) -> int:
    """JFIF and EXIF must come first."""
    position = 2
    while 0xE0 <= jpeg[position + 1] <= 0xEF:
        position += 2 + int.from_bytes(jpeg[position + 2 : position + 4])
    return position


def _extended_webp(data: bytes, picture: Picture) -> bytes:
    """The file's chunks, after the header that lets it hold other chunks too."""
    chunks = data[_WEBP_HEADER_BYTES:]
    if chunks.startswith(b"VP8X"):
        return chunks
    # A lossless bitstream says in its fifth byte whether it has alpha, by the same bit. A plain lossy one has none.
    flags = chunks[8 + 4] & webp.ALPHA_FLAG if chunks.startswith(b"VP8L") else 0
    canvas = (picture.width - 1).to_bytes(3, "little") + (picture.height - 1).to_bytes(3, "little")
    return webp.chunk(b"VP8X", struct.pack("<I", flags) + canvas) + chunks
