"""A Pillow image of any mode as a raster."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.metadata import Metadata
from kmeans_studio.formats.images.metadata.credits import first_given, read_xmp
from kmeans_studio.formats.images.metadata.exif import read_exif
from kmeans_studio.formats.images.metadata.facts import CodePoints
from kmeans_studio.formats.images.reading.colour_management import transform_to_srgb, unusable_profile
from kmeans_studio.formats.images.reading.pixels import for_each_strip
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.formats.images.reading.samples import from_indices, from_measurements, from_samples
from kmeans_studio.picture import Credits

T = TypeVar("T")
_GREY_MODES = ("1", "L", "LA", "La")


def describe(info: Mapping[Any, Any]) -> Metadata:
    """From an image's `info`, in which a plugin or a program may have put anything."""

    def given(key: str, kind: type[T]) -> T | None:
        value = info.get(key)
        return value if isinstance(value, kind) else None

    metadata = read_exif(given("exif", bytes))
    written = Credits(given("Author", str) or "", given("Copyright", str) or "")
    metadata.credits = first_given(written, metadata.credits, read_xmp(given("xmp", bytes)))
    metadata.dpi = info.get("dpi", metadata.dpi)
    metadata.profile = given("icc_profile", bytes) or None
    if not metadata.profile and (box := given("nclx_profile", dict)):
        metadata.code_points = CodePoints(box["color_primaries"], box["transfer_characteristics"])
    return metadata


def from_pillow(image: Image.Image, name: str, profile: bytes | None = None) -> Raster:
    """The current frame. `profile` is needed for CMYK only, which is converted at once."""
    image.load()
    if image.mode == "P":
        return from_indices(np.asarray(image), _table(image))
    if image.mode in ("CMYK", "LAB"):
        return _from_other_model(image, name, profile)
    if image.mode in ("I", "F"):
        return from_measurements(np.asarray(image), name)
    if image.mode.startswith("I;16"):
        samples = np.asarray(image)
        raster = from_samples(samples)
        raster.frames[0, samples == image.info.get("transparency", -1), 3] = 0
        return raster
    # Pillow has no direct way from premultiplied grey to RGBA.
    pixels = _gather(image, lambda strip: strip.convert("LA") if strip.mode == "La" else strip)
    return Raster(pixels[None], grey=image.mode in _GREY_MODES)


def read_still(image: Image.Image, request: Request) -> Raster:
    request.check_still(*image.size)
    metadata = describe(image.info)
    raster = from_pillow(image, request.name, metadata.profile)
    raster.metadata = metadata
    return raster


def every_frame(image: Image.Image, request: Request) -> Raster:
    """A WebP or AVIF animation, as Pillow plays it."""
    count = getattr(image, "n_frames", 1)

    def frames() -> Iterator[tuple[np.ndarray, float]]:
        for number in range(count):
            image.seek(number)
            yield from_pillow(image, request.name).frames[0], image.info.get("duration", 0)

    raster = request.collect(frames(), count, *image.size)
    raster.plays = image.info.get("loop", 0)
    return raster


def _table(image: Image.Image) -> np.ndarray:
    """The palette with its alphas, which Pillow keeps in one of several places."""
    count = len(image.getpalette() or ()) // 3
    entries = image.crop((0, 0, 256, 1))  # a copy that has the image's palette and transparency
    entries.frombytes(bytes(range(256)))
    highest_index = np.asarray(image).max()
    return np.array(entries.convert("RGBA"))[0, : max(count, int(highest_index) + 1)]


def _from_other_model(image: Image.Image, name: str, profile: bytes | None) -> Raster:
    transform = None
    if image.mode == "LAB":
        transform = transform_to_srgb(None, "LAB")
    elif profile:
        transform = transform_to_srgb(profile, "CMYK")
    pixels = _gather(image, transform.apply if transform else lambda strip: strip)
    notices = [unusable_profile(name)] if profile and not transform else []
    return Raster(pixels[None], converted=True, notices=notices)


def _gather(image: Image.Image, prepare: Callable[[Image.Image], Image.Image]) -> np.ndarray:
    """RGBA, a strip at a time: converting the whole image would take two more copies of it."""
    pixels = np.empty((image.height, image.width, 4), np.uint8)

    def copy(rows: slice) -> None:
        strip = prepare(image.crop((0, rows.start, image.width, rows.stop)))
        pixels[rows] = np.asarray(strip if strip.mode == "RGBA" else strip.convert("RGBA"))

    for_each_strip(copy, pixels)
    return pixels
