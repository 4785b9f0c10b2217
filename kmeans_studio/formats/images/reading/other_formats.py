"""TGA, ICO, PNM, JPEG 2000 and PSD: one still each, through Pillow.

Each plugin is called by name. That imports only the one needed, and keeps out those that run other programs.
"""

import os
import struct
from io import BytesIO
from typing import BinaryIO

import numpy as np

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.kinds import HEAD_SIZE
from kmeans_studio.formats.images.metadata.boxes import body_of
from kmeans_studio.formats.images.metadata.credits import first_given, read_xmp
from kmeans_studio.formats.images.reading.pillow_images import describe, read_still
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.formats.images.reading.samples import from_samples, unmultiplied

_JP2_DEPTH_OFFSET = 42
_JP2_PROFILE_METHODS = (b"\2", b"\3")
_PSD_VERSION_INFO = 1057
_PSD_XMP = 1060


def read_tga(file: BinaryIO, request: Request) -> Raster:
    from PIL.TgaImagePlugin import TgaImageFile

    (flags,) = struct.unpack_from("17xB", file.read(HEAD_SIZE))
    alpha_bits = flags & 0x0F
    file.seek(0)
    raster = read_still(TgaImageFile(file), request)
    if alpha_bits != 8:
        raster.ignore_unused_alpha()
    return raster


def read_ico(file: BinaryIO, request: Request) -> Raster:
    from PIL.IcoImagePlugin import IcoImageFile

    return read_still(IcoImageFile(file), request)  # Pillow picks the largest size


def read_pnm(file: BinaryIO, request: Request) -> Raster:
    from PIL.PpmImagePlugin import PpmImageFile

    image = PpmImageFile(file)
    request.check_still(*image.size)
    if image.mode == "I":  # grey that Pillow has scaled to 16 bits
        return from_samples(np.asarray(image).astype(np.uint16))
    return read_still(image, request)


def read_jpeg2000(file: BinaryIO, request: Request) -> Raster:
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    data = file.read()
    image = Jpeg2KImageFile(BytesIO(data))
    colour = body_of(b"colr", body_of(b"jp2h", memoryview(data)))
    if colour[:1] in _JP2_PROFILE_METHODS:  # Pillow does not pass it on
        image.info["icc_profile"] = bytes(colour[3:])
    codestream = body_of(b"jp2c", memoryview(data)) or data
    bits = codestream[_JP2_DEPTH_OFFSET] + 1  # over 128 if the samples are signed
    if not 8 < bits <= 16 or image.mode == "CMYK":
        return read_still(image, request)
    import imagecodecs

    request.check_still(*image.size)
    raster = from_samples(imagecodecs.jpeg2k_decode(data), bits)  # Pillow would round deep white up to black
    raster.metadata = describe(image.info)
    return raster


def read_psd(file: BinaryIO, request: Request) -> Raster:
    """The flattened picture that Photoshop saves beside the layers."""
    from PIL.PsdImagePlugin import PsdImageFile

    version, channels, bits = struct.unpack(">4xH6xH8xH2x", file.read(26))
    if version != 1:
        raise ContentError("Photoshop's large format, PSB, is not supported")
    if bits > 8:
        raise ContentError(f"a PSD with {bits} bits a channel is not supported")
    for _section in ("palette", "resources"):
        file.seek(int.from_bytes(file.read(4)), os.SEEK_CUR)
    section_size, layers_size, layer_count = struct.unpack(">IIh", file.read(10).ljust(10, b"\0"))
    has_alpha = section_size > 0 and layers_size > 0 and layer_count < 0  # or else a further channel is a selection

    file.seek(0)
    image = PsdImageFile(file)
    resources = {number: content for number, _name, content in image.resources}
    if resources.get(_PSD_VERSION_INFO, b"")[4:5] == b"\0":
        raise ContentError("it has only layers, so save it again with Maximize Compatibility")
    if channels > len(image.getbands()):  # Pillow would read these from the wrong place
        raise ContentError(f"a PSD in the mode {image.mode} with {channels} channels is not supported")
    raster = read_still(image, request)
    raster.metadata.credits = first_given(read_xmp(resources.get(_PSD_XMP)))
    pixels = raster.frames[0]
    if image.mode == "RGBA" and has_alpha:
        _take_off_white(pixels)
    elif image.mode == "RGBA":
        pixels[..., 3] = 255
    return raster


def _take_off_white(pixels: np.ndarray) -> None:
    """Photoshop stores see-through colours as they look on white. Other programs store them as they are."""
    white = 255 - pixels[..., 3:]
    too_dark = white.astype(np.int16) - pixels[..., :3] > 1
    if not too_dark.any():
        pixels[..., :3] -= np.minimum(pixels[..., :3], white)
        pixels[...] = unmultiplied(pixels)
