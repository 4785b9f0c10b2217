"""The Python entry points for one image."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from PIL import Image

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.images.reading import read_image, to_picture
from kmeans_studio.jobs import finish
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.pipeline.image.shared import SharedPalette
from kmeans_studio.pipeline.outputs import StrPath, guard_source
from kmeans_studio.pipeline.pasting import as_png
from kmeans_studio.project import files
from kmeans_studio.project.asking import compressing, image_project, quantizing
from kmeans_studio.project.base import Source
from kmeans_studio.project.image import ImageProject
from kmeans_studio.quality import score_pictures

if TYPE_CHECKING:
    from kmeans_studio.pipeline.compress.compressed import Compressed

ImageLike: TypeAlias = StrPath | bytes | Image.Image | np.ndarray


def quantize(
    image: ImageLike,
    k: int | str | None = None,
    *,
    frame: int | None = None,
    preset: str | Path | None = None,
    save_project: StrPath | None = None,
    **options: object,
) -> Result:
    """Reduce an image to at most `k` colours (256 by default, or "auto" for the elbow).

    `image` is a path, a file's bytes, a Pillow image, a uint8 array of H×W, H×W×3 or H×W×4, or the path of a
    project. `frame` picks one frame or page of a file, counted from 1. The options have the names and defaults
    of `kmeans-studio quantize`.
    """
    project, picture = _opened(image, frame)
    project = quantizing(project, {"k": k, **options}, preset)
    result = finish(Quantizer(picture).run(project.settings))
    _save(project, picture, save_project)
    return result


def compress(
    image: ImageLike,
    quality: float | None = None,
    *,
    frame: int | None = None,
    save_project: StrPath | None = None,
    **options: object,
) -> "Compressed":
    """The smallest file that reaches a quality, or the best that fits `max_size`.

    It takes the images that `quantize` takes, and the options of `kmeans-studio compress`.
    """
    from kmeans_studio.pipeline.compress import search  # the lossy encoders are slow to import

    project, picture = _opened(image, frame)
    project = compressing(project, {"quality": quality, **options})
    assert project.compress is not None
    framed = finish(Quantizer(picture).framed(project.settings))
    compressed = finish(search.compress(framed, project.compress))
    _save(project, picture, save_project)
    return compressed


def score(source: ImageLike, result: "ImageLike | Result | Compressed") -> float:
    """SSIMULACRA 2: 100 is identical, 90 cannot be told apart, 70 is good and 50 fair."""
    from kmeans_studio.pipeline.compress.compressed import Compressed

    shown = result.encode() if isinstance(result, Result | Compressed) else result
    return score_pictures(_picture(source), _picture(shown)).overall


def shared_palette(
    images: Iterable[ImageLike], k: int | str | None = None, *, preset: str | Path | None = None, **options: object
) -> Palette:
    """One palette for all the images, to pass to `quantize` as `palette`."""
    listed = [images] if isinstance(images, str | bytes | PathLike) else images
    settings = quantizing(ImageProject(), {"k": k, **options}, preset).settings
    shared = SharedPalette([partial(_picture, image) for image in listed], strict=True)
    return finish(shared.fit(settings)).palette


def _picture(image: ImageLike, frame: int | None = None) -> Picture:
    if isinstance(image, str | bytes | PathLike):
        return read_image(image, frame=frame)
    if frame is not None:
        raise SettingsError("frame applies only to a file: seek or slice the image instead.")
    return to_picture(image)


def _opened(image: ImageLike, frame: int | None) -> tuple[ImageProject, Picture]:
    if isinstance(image, bytes):
        return ImageProject(Source(data=image), frame=frame), _picture(image, frame)
    if not isinstance(image, str | PathLike):
        return ImageProject(), _picture(image, frame)
    if not files.is_project(image):
        return ImageProject(Source((Path(image),)), frame=frame), _picture(image, frame)

    project = image_project(Path(image))
    project = replace(project, frame=frame or project.frame)
    files.check_sources(project)
    if project.source.data is not None:
        return project, _picture(project.source.data, project.frame)
    if len(project.source.paths) != 1 or project.source.paths[0].is_dir():
        raise SettingsError(f"{image} holds several images: give it to quantize_files.")
    return project, _picture(project.source.paths[0], project.frame)


def _save(project: ImageProject, picture: Picture, path: StrPath | None) -> None:
    if path is None:
        return
    guard_source(picture.path, path)
    if project.source == Source():  # an array or a Pillow image
        project = replace(project, source=Source(data=as_png(picture)))
    files.save_project(project, Path(path))
