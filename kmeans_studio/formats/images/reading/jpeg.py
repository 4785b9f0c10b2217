"""JPEG, decoded by libjpeg-turbo straight into the picture's array."""

import struct
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL import Image

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata import jpeg, separate
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT
from kmeans_studio.formats.images.reading.pillow_images import from_pillow
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.formats.images.reading.samples import from_samples

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE_MARKERS = (0xC2, 0xCA)
_LOSSLESS_MARKERS = (0xC3, 0xCB)
_INKS = 4
_COEFFICIENTS = 64
_MISSING = 128  # libjpeg paints this grey where the data has run out, and reports nothing


class _Frame(NamedTuple):
    marker: int
    bits: int
    height: int
    width: int
    channels: int


def read_jpeg(file: BinaryIO, request: Request) -> Raster:
    public, metadata, had_end_marker = separate(file.read())  # of an MPO, this is the main picture
    header = next((segment for segment in jpeg.segments(public) if segment.marker in _FRAME_MARKERS), None)
    if header is None:
        raise ContentError("it holds no picture" if had_end_marker else CUT_SHORT)
    frame = _Frame(header.marker, *struct.unpack_from(">BHHB", header.body))
    request.check_still(frame.width, frame.height)
    if not had_end_marker and not _has_every_scan(public, frame):
        raise ContentError(CUT_SHORT)
    samples = _decode(public, frame)
    ends_in_grey = (np.atleast_3d(samples)[-1, -1, :3] == _MISSING).all()
    if (ends_in_grey or not had_end_marker) and _wants_more_data(public, frame, samples):
        raise ContentError("part of its picture is missing" if had_end_marker else CUT_SHORT)

    if frame.channels == _INKS:
        inks = Image.frombuffer("CMYK", (frame.width, frame.height), np.invert(samples), "raw", "CMYK", 0, 1)
        raster = from_pillow(inks, request.name, metadata.profile)  # inverted, as Adobe stores them
    else:
        raster = from_samples(samples, frame.bits)
        raster.grey = frame.channels == 1
    raster.metadata = metadata
    raster.public = public
    return raster


def _decode(data: bytes, frame: _Frame) -> np.ndarray:
    if frame.channels == _INKS:
        return imagecodecs.jpeg8_decode(data, outcolorspace="CMYK")
    ordinary = frame.bits == 8 and frame.marker not in _LOSSLESS_MARKERS
    return imagecodecs.jpeg8_decode(data, outcolorspace="RGBA" if ordinary else None)


def _wants_more_data(data: bytes, frame: _Frame, samples: np.ndarray) -> bool:
    """Add noise to the last scan. A picture that was whole without it stays the same."""
    noise = b"\xb6\xdb\x6d" * 100  # mostly ones, because libjpeg reads zeros past the end
    restarts = b"".join(bytes([0xFF, marker]) + noise for marker in range(0xD0, 0xD8))
    longer = data.removesuffix(jpeg.END) + noise + restarts + jpeg.END
    return not np.array_equal(_decode(longer, frame), samples)


def _has_every_scan(data: bytes, frame: _Frame) -> bool:
    """Whether every coefficient of every channel has had its last scan."""
    finished = 0
    for segment in jpeg.segments(data):
        if segment.marker == jpeg.SCAN:
            channels = segment.body[0]
            first, last, precisions = struct.unpack_from("3B", segment.body, 1 + 2 * channels)
            bits_to_come = precisions & 0x0F
            if frame.marker not in _PROGRESSIVE_MARKERS:
                finished += channels * _COEFFICIENTS
            elif not bits_to_come:
                finished += channels * (last - first + 1)
    return finished >= frame.channels * _COEFFICIENTS
