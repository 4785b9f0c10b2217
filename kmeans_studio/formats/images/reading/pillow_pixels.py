"""A Pillow image of any mode to RGBA samples."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFile

from kmeans_studio.formats.images.reading.colour_management import direct_conversion
from kmeans_studio.formats.images.reading.pixels import OPAQUE, shared_image, strips, with_alpha, words
from kmeans_studio.formats.images.reading.raster import Raster

_GREY_MODES = ("1", "L", "LA", "La", "I", "F")
_READ_BYTES = 1 << 20  # each call to the codec must win the GIL back, so they are few


def decode(image: ImageFile.ImageFile, name: str, stored_size: tuple[int, int] | None = None) -> Raster:
    """Load an image that we opened. RGB and RGBA are decoded straight into the array."""
    if not image.tile:  # Pillow would take the storage that we lend it for decoded pixels
        raise ValueError("no image data")
    width, height = stored_size or image.size
    image.decodermaxblock = _READ_BYTES
    if image.mode not in ("RGB", "RGBA"):
        if stored_size:
            image.im = Image.new(image.mode, stored_size).im  # Pillow's own allocation meets its bomb guard
        image.load()
        return raster_of(image, name)
    pixels = np.zeros((height, width, 4), np.uint8)
    image.im = storage = shared_image(pixels, image.mode).im
    image.load()
    if image.im is not storage:  # the plugin turned or flipped it
        del pixels, storage
        return raster_of(image, name)
    if image.mode == "RGB" and image.format != "JPEG":  # libjpeg fills the spare byte itself
        np.bitwise_or(words(pixels), OPAQUE, out=words(pixels))
    return Raster(pixels[None], profile=_profile(image))


def raster_of(image: Image.Image, name: str) -> Raster:
    """Copy the current frame, a strip at a time."""
    if image.mode in ("CMYK", "LAB"):
        convert, notices = direct_conversion(image.mode, _profile(image), name)
        return Raster(_gather(image, lambda strip: _rgba(convert(strip)))[None], notices=notices)
    if image.mode.startswith("I;16") or image.mode in ("I", "F"):
        return _deep_grey(image, name)
    return Raster(_gather(image, _rgba)[None], grey=image.mode in _GREY_MODES, profile=_profile(image))


def _profile(image: Image.Image) -> bytes | None:
    profile = image.info.get("icc_profile")
    return profile if isinstance(profile, bytes) and profile else None


def _gather(image: Image.Image, convert: Callable[[Image.Image], np.ndarray]) -> np.ndarray:
    pixels = np.empty((image.height, image.width, 4), np.uint8)
    for rows in strips(image.height, image.width):
        pixels[rows] = convert(image.crop((0, rows.start, image.width, rows.stop)))
    return pixels


def _rgba(strip: Image.Image) -> np.ndarray:
    if strip.mode == "La":
        strip = strip.convert("LA")
    return np.asarray(strip if strip.mode == "RGBA" else strip.convert("RGBA"))


def _deep_grey(image: Image.Image, name: str) -> Raster:
    """Grey of over 8 bits, which `convert` would clip to white."""
    black, white, notices = _grey_range(image, name)
    key = image.info.get("transparency")

    def one_byte(strip: Image.Image, shift: int) -> np.ndarray:
        values = np.asarray(strip)
        levels = np.nan_to_num((values.astype(float) - black) * (0xFFFF / (white - black)))
        pixels = with_alpha((np.rint(levels.clip(0, 0xFFFF)).astype(np.uint16) >> shift).astype(np.uint8))
        if isinstance(key, int):
            pixels[values == key, 3] = 0
        return pixels

    raster = Raster(_gather(image, lambda strip: one_byte(strip, 8))[None], grey=True, notices=notices)
    raster.profile = _profile(image)
    raster.low_bytes = lambda: _gather(image, lambda strip: one_byte(strip, 0))
    return raster


def _grey_range(image: Image.Image, name: str) -> tuple[float, float, list[str]]:
    """The values of black and white. Floats and 32-bit integers state none, so the samples decide."""
    if image.mode.startswith("I;16"):
        tiff_tags = getattr(image, "tag_v2", {})
        top = (1 << tiff_tags.get(258, (16,))[0]) - 1  # BitsPerSample may be 12
        return (top, 0, []) if tiff_tags.get(262) == 0 else (0, top, [])  # Photometric 0: white is zero
    low, high = np.inf, -np.inf
    for rows in strips(image.height, image.width):
        values = np.asarray(image.crop((0, rows.start, image.width, rows.stop))).astype(float)
        finite = values[np.isfinite(values)]
        low, high = finite.min(initial=low), finite.max(initial=high)
    for white in (1, 255, 0xFFFF) if image.mode == "F" else (255, 0xFFFF):
        if low >= 0 and high <= white:
            return 0, white, []
    notice = f"The values of {name}, from {low:g} to {high:g}, are shown as black to white."
    return low, high if high > low else low + max(1, abs(low)), [notice]
