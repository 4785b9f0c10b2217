"""Files, Pillow images and arrays to upright sRGB pictures.

A file goes through `decoding`, which hands it to its format's module. That gives a `Raster`, the samples as they
are stored, and `developing` makes the `Picture`. All pixels are decoded by Pillow or imagecodecs.
"""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from kmeans_studio.formats.file_kinds import ContentError, reading
from kmeans_studio.formats.images.kinds import HEAD_SIZE, IMAGE_SUFFIXES, identify
from kmeans_studio.formats.images.reading.decoding import decode, format_of
from kmeans_studio.formats.images.reading.developing import develop
from kmeans_studio.formats.images.reading.in_memory import to_picture
from kmeans_studio.formats.images.reading.pixels import OPAQUE, words
from kmeans_studio.formats.images.reading.raster import Request
from kmeans_studio.picture import Picture
from kmeans_studio.settings.limits import MAX_PIXELS, check_number

__all__ = ["IMAGE_SUFFIXES", "configure_pillow", "is_image", "read_image", "read_thumbnail", "to_picture"]


def read_image(source: str | PathLike[str] | bytes, *, frame: int | None = None, name: str | None = None) -> Picture:
    """Read a file, or its bytes. `frame` picks one frame or page, counted from 1."""
    if frame is not None:
        check_number("frame", frame, 1)
    path = None if isinstance(source, bytes) else Path(source)
    name = name or (path.name if path else "") or "image"
    request = Request(str(path) if path else name, frame)
    with reading(request.name), _opened(source) as file:
        kind = format_of(file)
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        picture = develop(decode(file, kind, request), request.name)
    original = picture.original if frame is None else None
    return replace(picture, name=name, path=path, file_size=size, file_format=kind, original=original)


def read_thumbnail(path: str | PathLike[str], size: int) -> np.ndarray:
    """The first frame or page as RGBA, shrunk to at most `size` pixels a side."""
    check_number("size", size, 1)
    request = Request(str(path), any_frame=True)
    with reading(request.name), _opened(path) as file:
        raster = decode(file, format_of(file), request)
        if max(raster.frames.shape[1:3]) > size:  # before its colours are converted, which takes longer
            raster = replace(raster, frames=_shrunk(raster.frames[0], size)[None], deep=None, table=None)
        return develop(raster, request.name).frames[0]


def is_image(path: str | PathLike[str]) -> bool:
    """Whether this is a file that starts like an image we read."""
    try:
        if not Path(path).is_file():  # reading a pipe would block, and use up its bytes
            return False
        with Path(path).open("rb") as file:
            return identify(file.read(HEAD_SIZE)) is not None
    except OSError:
        return False


def configure_pillow() -> None:
    """Raise Pillow's limit on size to ours, and silence its warnings about damaged metadata.

    Both hold for the whole process, so the app calls this and the library never does.
    """
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.filterwarnings("ignore", module=r"PIL\.")


@contextmanager
def _opened(source: str | PathLike[str] | bytes) -> Iterator[BinaryIO]:
    if isinstance(source, bytes):
        yield BytesIO(source)
        return
    if Path(source).is_dir():
        raise ContentError("it is a folder")
    try:
        file = Path(source).open("rb")  # noqa: SIM115
    except ValueError:
        raise ContentError("that is not a valid file name") from None
    with file:
        yield file if file.seekable() else BytesIO(file.read())


def _shrunk(pixels: np.ndarray, size: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    scale = size / max(width, height)
    small = max(1, round(width * scale)), max(1, round(height * scale))
    mode = "RGBX" if words(pixels).min() >= OPAQUE else "RGBA"  # RGBA is resized through a premultiplied copy
    image = Image.frombuffer(mode, (width, height), pixels, "raw", mode, 0, 1)
    return np.array(image.resize(small, Image.Resampling.HAMMING, reducing_gap=2).convert("RGBA"))
