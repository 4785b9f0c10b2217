"""The Python entry points for images."""

from collections.abc import Iterable
from functools import partial
from os import PathLike
from typing import Any

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.images.reading import read_image, to_picture
from kmeans_studio.jobs import finish
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.pipeline.image.shared import SharedPalette
from kmeans_studio.pipeline.options import make_settings


def quantize(image: Any, k: int | str | None = None, *, frame: int | None = None, **options: Any) -> Result:
    """Reduce an image to at most `k` colours (256 by default, or "auto" for the elbow).

    `image` is a path, a file's bytes, a Pillow image, or a uint8 array of H×W, H×W×3 or H×W×4. `frame`
    picks one frame or page of a file, counted from 1. The options have the names and defaults of the
    command line: space, dither, strength, effort, method, seed, max_size, quality, lock, palette,
    palette_mode, delete, recolour, order, min_region and format.
    """
    settings = make_settings(k=k, **options)
    return finish(Quantizer(_picture(image, frame)).run(settings))


def shared_palette(images: Iterable[Any], k: int | str | None = None, **options: Any) -> Palette:
    """One palette for all the images, to pass to `quantize` as `palette`."""
    images = [images] if isinstance(images, str | bytes | PathLike) else images
    shared = SharedPalette([partial(_picture, image) for image in images], strict=True)
    return finish(shared.palette(make_settings(k=k, **options)))


def _picture(image: Any, frame: int | None = None) -> Picture:
    if isinstance(image, str | bytes | PathLike):
        return read_image(image, frame=frame)
    if frame is not None:
        raise SettingsError("frame applies only to a file: seek or slice the image instead.")
    return to_picture(image)
