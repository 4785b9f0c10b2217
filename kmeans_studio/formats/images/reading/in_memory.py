"""The arrays and Pillow images that a program hands us. They are copied, so the program may go on using them."""

import os
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.file_kinds import ContentError, reading
from kmeans_studio.formats.images.metadata.facts import Primaries
from kmeans_studio.formats.images.reading.decoding import causes_named, decode
from kmeans_studio.formats.images.reading.developing import develop
from kmeans_studio.formats.images.reading.pillow_images import describe, every_frame, from_pillow
from kmeans_studio.formats.images.reading.pixels import to_rgba
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.picture import Picture
from kmeans_studio.settings.limits import MAX_PIXELS


def to_picture(image: Image.Image | np.ndarray) -> Picture:
    """A Pillow image, or a uint8 array of grey, RGB or RGBA."""
    if isinstance(image, np.ndarray):
        _check_array(image)
        return Picture(to_rgba(np.asarray(image))[None])
    if not isinstance(image, Image.Image):
        raise SettingsError(f"An image must be a path, a Pillow image or an array, not {type(image).__name__}.")
    if 0 in image.size:
        raise SettingsError("The image has no pixels.")
    name = Path(os.fsdecode(getattr(image, "filename", ""))).name or "image"
    with reading(name):
        with causes_named(image.format or "image"):
            try:
                raster = _raster(image, Request(name))
            except (AssertionError, ValueError) as error:
                if isinstance(error, AssertionError) or "closed" in str(error):  # Pillow has no way to ask
                    raise ContentError("it was closed before it was loaded") from error
                raise
        raster.public = None
        return develop(raster, name)


def _check_array(array: np.ndarray) -> None:
    if array.dtype != np.uint8:
        raise SettingsError(f"An image array must be uint8, from 0 to 255, not {array.dtype}.")
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or not array.size:
        raise SettingsError(f"An image array must be H×W, H×W×3 or H×W×4 and not empty; this is {array.shape}.")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise SettingsError(f"The image array is over the limit of {MAX_PIXELS // 10**6} megapixels.")


def _raster(image: Image.Image, request: Request) -> Raster:
    """All frames of an animation, or else the current frame. The image is left on that frame."""
    if not _is_animation(image):
        if image.format in ("PNG", "AVIF") and (raster := _from_its_file(image, request)):
            return raster
        return _current_frame(image, request)
    current = image.tell()
    try:
        if image.format in ("GIF", "PNG"):
            if getattr(image, "fp", None) is None:  # Pillow lets go of the file until it moves to another frame
                image.seek(0 if current else 1)
            if raster := _from_its_file(image, request):
                return raster
        raster = every_frame(image, request)
    finally:
        image.seek(current)
    raster.metadata = describe(image.info)
    return raster


def _is_animation(image: Image.Image) -> bool:
    try:
        return image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False)
    except ValueError:  # a GIF whose file is closed has only the frame that was loaded
        return False


def _from_its_file(image: Image.Image, request: Request) -> Raster | None:
    """Read the file behind an image that is not loaded yet: Pillow loses some colour keys, depth and colour spaces."""
    file = getattr(image, "fp", None)
    if file is None:
        return None
    position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(position)
    return decode(BytesIO(data), str(image.format).lower(), request)


def _current_frame(image: Image.Image, request: Request) -> Raster:
    request.check_still(*image.size)
    image.load()
    metadata = describe(image.info)
    if tags := getattr(image, "tag_v2", None):
        from kmeans_studio.formats.images.reading.tiff import describe_page

        page = describe_page(tags)
        metadata.dpi = page.dpi
        metadata.credits = page.credits
    elif image.format == "PNG" and "srgb" not in image.info:
        metadata.gamma = image.info.get("gamma")
        if len(values := image.info.get("chromaticity", ())) == 8:
            metadata.primaries = Primaries(*zip(values[::2], values[1::2], strict=True))
    raster = from_pillow(image, request.name, metadata.profile)
    raster.metadata = metadata
    return raster
