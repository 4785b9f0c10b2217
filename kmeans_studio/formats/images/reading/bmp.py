"""BMP, through Pillow. Pixels under bit masks are unpacked here: it knows only a few sets of masks."""

import struct
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT
from kmeans_studio.formats.images.metadata.png import INCHES_PER_METRE
from kmeans_studio.formats.images.reading.pillow_images import read_still
from kmeans_studio.formats.images.reading.pixels import for_each_strip
from kmeans_studio.formats.images.reading.raster import Raster, Request

_FILE_HEADER_SIZE = 14
_FIELDS = struct.Struct("<10xIIii2xHI4xii8x16s4s52xII")
# Each version of the header is longer, and has more of the fields.
_SIZE_WITH_COMPRESSION = 40
_SIZE_WITH_ALPHA_MASK = 56
_SIZE_WITH_PROFILE = 124
_MASKS = 3
_MASKS_WITH_ALPHA = 6
_EMBEDDED_PROFILE = b"DEBM"


class _Header(NamedTuple):
    pixels_start: int
    size: int
    width: int
    height: int  # negative if the top row comes first
    bits: int
    compression: int
    across_per_metre: int
    down_per_metre: int
    masks: bytes
    colour_space: bytes
    profile_start: int
    profile_size: int


def read_bmp(file: BinaryIO, request: Request) -> Raster:
    header = _Header(*_FIELDS.unpack(file.read(_FIELDS.size).ljust(_FIELDS.size, b"\0")))
    masked = header.size >= _SIZE_WITH_COMPRESSION and header.compression in (_MASKS, _MASKS_WITH_ALPHA)
    if masked and header.bits in (16, 32) and any(header.masks[:12]):
        request.check_still(header.width, abs(header.height))
        raster = Raster(_unmasked(file, header)[None])
        raster.metadata.dpi = header.across_per_metre / INCHES_PER_METRE, header.down_per_metre / INCHES_PER_METRE
    else:
        file.seek(0)
        raster = read_still(BmpImageFile(file), request)
    raster.ignore_unused_alpha()
    if header.size == _SIZE_WITH_PROFILE and header.colour_space == _EMBEDDED_PROFILE:
        file.seek(_FILE_HEADER_SIZE + header.profile_start)
        raster.metadata.profile = file.read()[: header.profile_size]
    return raster


def _unmasked(file: BinaryIO, header: _Header) -> np.ndarray:
    height = abs(header.height)
    row_size = (header.width * header.bits + 31) // 32 * 4
    file.seek(header.pixels_start)
    data = file.read(height * row_size)
    if len(data) < height * row_size:
        raise ContentError(CUT_SHORT)
    packed = np.frombuffer(data, f"<u{header.bits // 8}").reshape(height, -1)[:, : header.width]
    if header.height > 0:
        packed = packed[::-1]
    has_alpha_mask = header.size >= _SIZE_WITH_ALPHA_MASK or header.compression == _MASKS_WITH_ALPHA
    masks = np.frombuffer(header.masks, "<u4", count=4 if has_alpha_mask else 3)
    pixels = np.zeros((height, header.width, 4), np.uint8)

    def unpack(rows: slice) -> None:
        for channel, mask in enumerate(masks):
            if mask:
                pixels[rows, :, channel] = np.rint((packed[rows] & mask) * (255 / mask))

    for_each_strip(unpack, pixels)
    return pixels
