"""TIFF, through Pillow. The layouts that it lacks or cuts down to 8 bits come from libtiff as plain samples."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import COMPRESSION_INFO, ImageFileDirectory_v2, TiffImageFile

from kmeans_studio.errors import FrameChoiceError
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata import Metadata
from kmeans_studio.formats.images.metadata.credits import first_given, read_xmp
from kmeans_studio.formats.images.metadata.exif import read_tags
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT
from kmeans_studio.formats.images.reading.pillow_images import from_pillow
from kmeans_studio.formats.images.reading.raster import Raster, Request, check_size
from kmeans_studio.formats.images.reading.samples import from_measurements, from_samples, to_16_bits, unmultiplied
from kmeans_studio.settings.limits import MAX_FRAMES

# Colour models, by the number that TIFF calls the photometric interpretation.
_WHITE_IS_ZERO = 0
_GREY = 1
_RGB = 2
_CMYK = 5
_COLOUR_CHANNELS = {_WHITE_IS_ZERO: 1, _GREY: 1, _RGB: 3, _CMYK: 4}
_MODEL_NAMES = {0: "grey", 1: "grey", 2: "RGB", 3: "indexed", 5: "CMYK", 6: "YCbCr", 8: "Lab", 9: "Lab"}
_RAW_MODELS = (32803, 34892)

# What the first channel after the colours is.
_NOT_ALPHA = 0
_PREMULTIPLIED = 1
_STRAIGHT = 2

_UNCOMPRESSED = 1
_JPEG_COMPRESSIONS = (6, 7)
_SEPARATE_PLANES = 2
_PREVIEW_OR_MASK = 0b101
_MOST_CHANNELS = 8


class _Page(NamedTuple):
    number: int  # among all directories, from 0
    tags: ImageFileDirectory_v2

    @property
    def model(self) -> int:
        return self.tags.get(Base.PhotometricInterpretation, _WHITE_IS_ZERO)

    @property
    def bits(self) -> int:
        return self.tags.get(Base.BitsPerSample, (1,))[0]

    @property
    def channels(self) -> int:
        return self.tags.get(Base.SamplesPerPixel, 1)

    @property
    def compression(self) -> int:
        return self.tags.get(Base.Compression, _UNCOMPRESSED)

    @property
    def has_plain_samples(self) -> bool:
        return (
            _COLOUR_CHANNELS.get(self.model, np.inf) <= self.channels <= _MOST_CHANNELS
            and self.bits in ((8, 16) if self.model == _CMYK else (8, 10, 12, 14, 16, 32, 64))
            and self.compression not in _JPEG_COMPRESSIONS
        )


def read_tiff(file: BinaryIO, request: Request) -> Raster:
    directories = list(islice(_directories(file), MAX_FRAMES + 1))
    if not directories:
        raise ContentError("it is cut short, or its TIFF directory is damaged")
    pages = [page for page in directories if not page.tags.get(Base.NewSubfileType, 0) & _PREVIEW_OR_MASK]
    wanted = request.choose(len(pages) or 1, "page")
    if len(wanted) > 1:
        raise FrameChoiceError(f"{request.name} has {len(pages)} pages: choose one of them.", len(pages))
    page = pages[wanted[0]] if pages else directories[0]
    raster = _read_page(file, page, request.name)
    if not pages:
        raster.notices.append(f"Only a preview of {request.name} can be read: it may be a camera's raw file.")
    return raster


def describe_page(tags: ImageFileDirectory_v2) -> Metadata:
    metadata = read_tags(tags)
    xmp = tags.get(Base.XMLPacket)
    metadata.credits = first_given(metadata.credits, read_xmp(xmp if isinstance(xmp, bytes) else None))
    profile = tags.get(Base.InterColorProfile)
    metadata.profile = profile if isinstance(profile, bytes) else None
    return metadata


def _directories(file: BinaryIO) -> Iterator[_Page]:
    header = file.read(8)
    if b"+" in header[2:4]:  # BigTIFF
        header += file.read(8)
    position = ImageFileDirectory_v2(header).next
    file_size = file.seek(0, os.SEEK_END)
    visited: set[int] = set()
    while position and position < file_size and position not in visited:
        tags = ImageFileDirectory_v2(header)
        file.seek(position)
        tags.load(file)
        if Base.ImageWidth not in tags or Base.ImageLength not in tags:
            return
        yield _Page(len(visited), tags)
        visited.add(position)
        position = tags.next


def _read_page(file: BinaryIO, page: _Page, name: str) -> Raster:
    tags = page.tags
    check_size(tags[Base.ImageWidth], tags[Base.ImageLength])
    check_size(tags.get(Base.TileWidth) or 1, tags.get(Base.TileLength) or 1)
    if page.model in _RAW_MODELS:
        raise ContentError("it is a camera's raw file, which must be developed first")
    metadata = describe_page(tags)
    over_pillows_limit = tags[Base.ImageWidth] * tags[Base.ImageLength] > (Image.MAX_IMAGE_PIXELS or np.inf)
    image = None
    if not (page.has_plain_samples and (page.bits > 8 or over_pillows_limit)):
        with suppress(SyntaxError):  # Pillow lacks this layout
            file.seek(0)
            opened = TiffImageFile(file)
            opened.seek(page.number)
            image = opened
    if image is None or page.compression != _UNCOMPRESSED:  # libtiff would print a complaint of its own
        _check_length(file, tags)

    if image is not None:
        raster = _through_pillow(image, page, name, metadata.profile)
        if metadata.dpi and metadata.orientation > 4:  # Pillow has turned it upright
            metadata.dpi = metadata.dpi[::-1]
        metadata.orientation = 1
    elif page.has_plain_samples:
        raster = _from_plain_samples(_plain_samples(file, page), page, name, metadata.profile)
    elif page.compression not in COMPRESSION_INFO:
        raise ContentError(f"TIFF compression number {page.compression} is not supported")
    else:
        model = _MODEL_NAMES.get(page.model, f"colour model {page.model}")
        raise ContentError(f"{model} TIFF with {page.channels} channels of {page.bits} bits is not supported")
    raster.metadata = metadata
    return raster


def _check_length(file: BinaryIO, tags: ImageFileDirectory_v2) -> None:
    offsets = tags.get(Base.StripOffsets) or tags.get(Base.TileOffsets, ())
    lengths = tags.get(Base.StripByteCounts) or tags.get(Base.TileByteCounts, ())
    file_size = file.seek(0, os.SEEK_END)
    if any(offset + length > file_size for offset, length in zip(offsets, lengths, strict=False)):
        raise ContentError(CUT_SHORT)


def _through_pillow(image: TiffImageFile, page: _Page, name: str, profile: bytes | None) -> Raster:
    colour_map = page.tags.get(Base.ColorMap, ())
    if image.mode in ("P", "PA") and max(colour_map) < 256:  # it should have 16 bits, but some programs write 8
        image.putpalette(np.array(colour_map, np.uint8).reshape(3, -1).T.tobytes())
    return from_pillow(image, name, profile)


def _plain_samples(file: BinaryIO, page: _Page) -> np.ndarray:
    """(height, width, channels) as they are stored."""
    file.seek(0)
    data = file.read()
    if page.model == _CMYK:  # called grey, it is spared a conversion that knows neither profile nor alpha
        order = "<" if data.startswith(b"II") else ">"
        count = "Q" if b"+" in data[2:4] else "I"
        entry = struct.Struct(f"{order}HH{count}H")
        cmyk, grey = (entry.pack(Base.PhotometricInterpretation, 3, 1, model) for model in (_CMYK, _GREY))
        start = data.index(cmyk, page.tags.offset)
        data = data[:start] + grey + data[start + entry.size :]
    samples = imagecodecs.tiff_decode(data, index=page.number)
    if samples.dtype == np.uint16:
        samples = to_16_bits(samples, page.bits)
    height = page.tags[Base.ImageLength]
    width = page.tags[Base.ImageWidth]
    if page.tags.get(Base.PlanarConfiguration) == _SEPARATE_PLANES:
        return samples.reshape(page.channels, height, width).transpose(1, 2, 0)
    return samples.reshape(height, width, page.channels)


def _from_plain_samples(samples: np.ndarray, page: _Page, name: str, profile: bytes | None) -> Raster:
    colours = _COLOUR_CHANNELS[page.model]
    extra = (page.tags.get(Base.ExtraSamples) or (_STRAIGHT,))[0]
    has_alpha = page.channels > colours and extra != _NOT_ALPHA
    samples = samples[..., : colours + 1 if has_alpha else colours]
    if has_alpha and extra == _PREMULTIPLIED:
        samples = unmultiplied(samples)
    if page.model == _CMYK:
        high_bytes = (samples >> (page.bits - 8)).astype(np.uint8)
        height, width = samples.shape[:2]
        inks = Image.frombytes("CMYK", (width, height), high_bytes[..., :colours].tobytes())
        raster = from_pillow(inks, name, profile)
        if has_alpha:
            raster.frames[0, ..., 3] = high_bytes[..., colours]
        return raster
    if samples.dtype not in (np.uint8, np.uint16):
        return from_measurements(samples, name)
    if page.model == _WHITE_IS_ZERO:
        samples[..., 0] = np.invert(samples[..., 0])
    return from_samples(samples)
