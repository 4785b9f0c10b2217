"""JPEG, TIFF, AVIF, HEIC, BMP and TGA, and Pillow images that a program hands us.

Each plugin is called directly. That imports only the one needed, and keeps out every other format.
"""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageFile

from kmeans_studio.errors import FrameChoiceError
from kmeans_studio.formats.images.reading import exif, size_guard
from kmeans_studio.formats.images.reading.pillow_pixels import decode, raster_of
from kmeans_studio.formats.images.reading.pixels import with_alpha
from kmeans_studio.formats.images.reading.raster import Raster, Request

_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101
_PLANAR, _WIDTH, _HEIGHT, _TILE_WIDTH, _TILE_HEIGHT = 284, 256, 257, 322, 323
_DATA_TAGS = ((273, 279), (324, 325))  # offsets and lengths of strips, and of tiles
_AVIF_HEADER_BYTES = 1 << 16
_AVIF_MARGIN = 4  # Pillow gives the codec half of its limit, and the stored frame may be larger than the picture


def read_jpeg(file: BinaryIO, request: Request) -> Raster:
    from PIL.JpegImagePlugin import JpegImageFile

    with size_guard.lifted():
        image = JpegImageFile(file)  # of an MPO this is the main picture
    request.check_size(*image.size)
    if request.preview:
        image.draft(None, (request.preview, request.preview))
    raster = _still(image, request)
    tags = exif.read_tags(image.info.get("exif"))
    raster.orientation = exif.orientation_in(tags)
    if image.info.get("jfif_unit") not in (1, 2):  # Pillow makes up 72 dpi
        raster.dpi = exif.dpi_in(tags)
    return raster


def read_bmp(file: BinaryIO, request: Request) -> Raster:
    from PIL.BmpImagePlugin import BmpImageFile

    return _still(BmpImageFile(file), request)


def read_tga(file: BinaryIO, request: Request) -> Raster:
    from PIL.TgaImagePlugin import TgaImageFile

    return _still(TgaImageFile(file), request)


def _still(image: ImageFile.ImageFile, request: Request) -> Raster:
    request.choose(1)
    request.check_size(*image.size)
    return replace(decode(image, request.name), dpi=image.info.get("dpi"))


def read_tiff(file: BinaryIO, request: Request) -> Raster:
    from PIL.TiffImagePlugin import TiffImageFile

    file_size = file.seek(0, os.SEEK_END)

    @size_guard.lifted()
    def open_page(number: int) -> TiffImageFile:
        file.seek(0)
        image = TiffImageFile(file)
        image.seek(number)
        return image

    pages = _full_pages(open_page(0), request)
    wanted = request.choose(len(pages) or 1, "page")
    if len(wanted) > 1:
        raise FrameChoiceError(f"{request.name} has {len(pages)} pages: choose one of them.", len(pages))
    page = pages[wanted[0]] if pages else 0
    image = open_page(page)
    tags = image.tag_v2
    size = tags[_WIDTH], tags[_HEIGHT]
    request.check_size(*size)
    request.check_size(tags.get(_TILE_WIDTH) or 1, tags.get(_TILE_HEIGHT) or 1)
    for offsets, lengths in _DATA_TAGS:  # libtiff would print its own complaint
        if image.use_load_libtiff and any(
            sum(piece) > file_size for piece in zip(tags.get(offsets, ()), tags.get(lengths, ()), strict=False)
        ):
            raise EOFError
    dpi, turned = exif.dpi_in(tags), exif.orientation_in(tags) > 4
    deep = tags.get(_PLANAR, 1) == 1 and _other_byte(image) is not None
    raster = decode(image, request.name, size)  # Pillow turns a TIFF upright itself
    raster.dpi = (dpi[1], dpi[0]) if dpi and turned else dpi
    if not pages:
        raster.notices.append(f"Only a preview of {request.name} can be read: it may be a camera's raw file.")

    def low_bytes() -> np.ndarray:
        again = open_page(page)
        again.tile = _other_byte(again) or []
        return decode(again, request.name, size).frames[0]

    return replace(raster, low_bytes=low_bytes) if deep else raster


@size_guard.lifted()
def _full_pages(image: Any, request: Request) -> list[int]:
    pages = []
    for number in count():
        request.check_count(number)
        try:
            image.seek(number)
        except EOFError:
            break
        except SyntaxError:  # a layout that Pillow lacks matters only if that page is chosen
            pass
        if not image.tag_v2.get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
            pages.append(number)
    return pages


def _other_byte(image: Any) -> list[Any] | None:
    """Tiles that read 16-bit RGB in the wrong byte order, and so give its low bytes."""
    match = re.fullmatch(r"(RGB[AX]?;16)([BLN])", image.tile[0].args[0])
    if not match:
        return None
    little = match[2] == "L" or (match[2] == "N" and sys.byteorder == "little")
    return [tile._replace(args=(match[1] + "LB"[little], *tile.args[1:])) for tile in image.tile]


def read_avif(file: BinaryIO, request: Request) -> Raster:
    from PIL.AvifImagePlugin import AvifImageFile

    head = file.read(_AVIF_HEADER_BYTES)
    file.seek(0)
    image = AvifImageFile(file)
    with size_guard.lifted(if_under=_AVIF_MARGIN * image.width * image.height):
        if image.n_frames > 1:
            raster = _animation(image, request)
        else:
            request.choose(1)
            raster = _current_frame(image, request)
    tags = exif.read_tags(image.info.get("exif"))
    raster.orientation, raster.dpi = exif.orientation_in(tags), exif.dpi_in(tags)
    # Pillow does not pass on the colour box.
    if not raster.profile and (box := re.search(rb"colrnclx\0(.)\0(.)", head, re.DOTALL)):
        raster.code_points = ord(box[1]), ord(box[2])
    return raster


def read_heic(file: BinaryIO, request: Request) -> Raster:
    import pi_heif

    images = pi_heif.open_heif(file)
    wanted = request.choose(len(images), "image")
    image = images[wanted[0] if request.frame else images.primary_index]
    request.check_size(*image.size)
    if image.mode == "RGB":  # libheif has turned it upright
        raster = Raster(with_alpha(np.asarray(image))[None], profile=image.info.get("icc_profile") or None)
    else:
        raster = raster_of(image.to_pillow(), request.name)
    raster.dpi = exif.dpi_in(exif.read_tags(image.info.get("exif")))
    _note_heif_colour(raster, image.info)
    if len(wanted) > 1:
        raster.notices.append(f"{request.name} holds {len(images)} images, and this is the main one.")
    return raster


def _note_heif_colour(raster: Raster, info: dict[Any, Any]) -> None:
    if not raster.profile and (box := info.get("nclx_profile")):
        raster.code_points = box["color_primaries"], box["transfer_characteristics"]


def read_pillow(image: Image.Image, request: Request) -> Raster:
    """All frames of an animation, or else the current frame. The image is left on that frame."""
    if _is_animation(image):
        current = image.tell()
        try:
            raster = _animation(image, request)
        finally:
            image.seek(current)
    else:
        raster = _current_frame(image, request)
    raster.orientation = exif.orientation_in(exif.read_tags(image.info.get("exif")))
    tiff_tags = getattr(image, "tag_v2", None)
    raster.dpi = exif.dpi_in(tiff_tags) if tiff_tags else image.info.get("dpi")
    _note_heif_colour(raster, image.info)
    return raster


def _current_frame(image: Image.Image, request: Request) -> Raster:
    request.check_size(*image.size)
    image.load()
    return raster_of(image, request.name)


def _is_animation(image: Image.Image) -> bool:
    try:
        return image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False)
    except ValueError:  # a GIF whose file is closed has only the frame that was loaded
        return False


def _animation(image: Any, request: Request) -> Raster:
    image.seek(0)
    first = int(image.info.get("default_image", False))  # an APNG's fallback is not a frame
    profile, loop = image.info.get("icc_profile"), image.info.get("loop")

    def frames() -> Iterator[tuple[np.ndarray, float]]:
        for number in range(first, image.n_frames):
            image.seek(number)
            image.load()
            yield raster_of(image, request.name).frames[0], image.info.get("duration", 0)

    raster = request.collect(frames(), image.n_frames - first, image.size)
    raster.profile, raster.plays = profile, loop or 0
    if image.format == "GIF" and loop != 0:  # GIF counts the repeats
        raster.plays += 1
    return raster
