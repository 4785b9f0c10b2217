"""Files, Pillow images and arrays to upright sRGB pictures."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO, IOBase
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.images.kinds import HEAD_SIZE, IMAGE_SUFFIXES, LABELS, identify
from kmeans_studio.formats.images.reading import pillow_reading
from kmeans_studio.formats.images.reading.colour_management import convert_to_srgb
from kmeans_studio.formats.images.reading.gif_reading import read_gif
from kmeans_studio.formats.images.reading.pixels import OPAQUE, shared_image, upright, with_alpha, words
from kmeans_studio.formats.images.reading.png_reading import read_png
from kmeans_studio.formats.images.reading.raster import Raster, Request
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.settings.limits import MAX_COLOURS, MAX_PIXELS, check_number

__all__ = ["IMAGE_SUFFIXES", "is_image", "read_image", "read_thumbnail", "to_picture"]

_SMALL_FILE = 256_000  # bytes that are worth holding whatever they show
_COLOUR_SAMPLE = 4096
_READERS = {
    "png": read_png,
    "gif": read_gif,
    "jpeg": pillow_reading.read_jpeg,
    "avif": pillow_reading.read_avif,
    "heic": pillow_reading.read_heic,
    "bmp": pillow_reading.read_bmp,
    "tiff": pillow_reading.read_tiff,
    "tga": pillow_reading.read_tga,
}


def read_image(source: str | PathLike[str] | bytes, *, frame: int | None = None, name: str | None = None) -> Picture:
    """Read a file, or its bytes. `frame` picks one frame or page, counted from 1."""
    if frame is not None:
        check_number("frame", frame, 1)
    path = None if isinstance(source, bytes) else Path(source)
    name = name or (path.name if path else "") or "image"
    request = Request(str(path) if path else name, frame)
    with _opened(source, request) as (file, kind, size):
        picture = _develop(_decode(file, kind, request), request, size if frame is None else None)
    return replace(picture, name=name, path=path, file_size=size, file_format=kind)


def read_thumbnail(path: str | PathLike[str], size: int) -> np.ndarray:
    """The first frame or page as RGBA, shrunk to at most `size` pixels a side."""
    check_number("size", size, 1)
    request = Request(str(path), preview=size)
    with _opened(path, request) as (file, kind, _):
        raster = _decode(file, kind, request)
        height, width = raster.frames.shape[1:3]
        if (scale := size / max(width, height)) < 1:
            opaque = words(raster.frames).min() >= OPAQUE  # RGBA is resized through a premultiplied copy
            image = shared_image(raster.frames[0], "RGBX" if opaque else "RGBA")
            small = max(1, round(width * scale)), max(1, round(height * scale))
            image = image.resize(small, Image.Resampling.HAMMING, reducing_gap=2)
            raster = replace(raster, frames=np.array(image.convert("RGBA"))[None], low_bytes=None)
        return _develop(raster, request).frames[0]


def is_image(path: str | PathLike[str]) -> bool:
    """Whether this is a file that starts like an image we read."""
    try:
        if not Path(path).is_file():  # reading a pipe would block, and use up its bytes
            return False
        with Path(path).open("rb") as file:
            return identify(file.read(HEAD_SIZE)) is not None
    except OSError:
        return False


def to_picture(image: Image.Image | np.ndarray) -> Picture:
    """A Pillow image, or a uint8 array of grey, RGB or RGBA."""
    if isinstance(image, np.ndarray):
        return Picture(_array_pixels(image)[None])
    if not isinstance(image, Image.Image):
        raise SettingsError(f"An image must be a path, a Pillow image or an array, not {type(image).__name__}.")
    if 0 in image.size:
        raise SettingsError("The image has no pixels.")
    request = Request(Path(os.fsdecode(getattr(image, "filename", ""))).name or "image")
    with _damage_reported(request, "it is damaged, cut short or closed"):
        return _develop(_reread(image, request) or pillow_reading.read_pillow(image, request), request)


def _array_pixels(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.uint8:
        raise SettingsError(f"An image array must be uint8, from 0 to 255, not {array.dtype}.")
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or not array.size:
        raise SettingsError(f"An image array must be H×W, H×W×3 or H×W×4 and not empty; this is {array.shape}.")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise SettingsError(f"The image array is over the limit of {MAX_PIXELS // 10**6} megapixels.")
    return np.array(array, order="C") if array.shape[2:] == (4,) else with_alpha(np.asarray(array))


def _reread(image: Any, request: Request) -> Raster | None:
    """Read the file behind a PNG or GIF where Pillow may get it wrong: an animation, or an unusual depth.

    This also spares the image a rewind, after which Pillow can lose its palette.
    """
    file = getattr(image, "_fp", None)
    if image.format not in ("PNG", "GIF") or not isinstance(file, IOBase) or file.closed:
        return None
    if image.format == "PNG" and not image.is_animated:
        untouched = bool(image.tile)
        if not (untouched and image.mode != "P" and ";" in image.tile[0].args):
            return None
    position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(position)
    raster = _decode(BytesIO(data), image.format.lower(), request)
    return raster if image.format == "PNG" or len(raster.frames) > 1 else None


@contextmanager
def _opened(source: str | PathLike[str] | bytes, request: Request) -> Iterator[tuple[BinaryIO, str, int]]:
    """The open file, its format and its size. Whatever fails meanwhile becomes a FileError."""
    with _damage_reported(request, "that is not a valid file name"):
        if not isinstance(source, bytes) and Path(source).is_dir():
            raise request.refusal("it is a folder")
        with BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as stream:
            file = stream if stream.seekable() else BytesIO(stream.read())
            head = file.read(HEAD_SIZE)
            if not head:
                raise request.refusal("it is empty")
            if (kind := identify(head)) is None:
                *others, last = LABELS.values()
                raise request.refusal(f"it is not a {', '.join(others)} or {last} image")
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            with _damage_reported(request, f"this {LABELS[kind]} file is damaged, cut short or of a rare kind"):
                yield file, kind, size


@contextmanager
def _damage_reported(request: Request, cause: str) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except MemoryError as error:
        raise request.refusal("there is not enough memory") from error
    except ImportError as error:
        raise request.refusal("the decoder for its format is not installed") from error
    except Exception as error:  # decoders raise errors of every class on damaged data
        # A damaged offset makes a seek fail with EINVAL, which is no fault of the system.
        if isinstance(error, OSError) and error.strerror and error.errno != errno.EINVAL:
            cause = error.strerror.lower()
        raise request.refusal(cause) from error


def _decode(file: BinaryIO, kind: str, request: Request) -> Raster:
    if kind == "webp":
        from kmeans_studio.formats.images.reading.webp_reading import read_webp

        return read_webp(file, request)
    return _READERS[kind](file, request)


def _develop(raster: Raster, request: Request, file_size: int | None = None) -> Picture:
    """Apply what the file says about its samples. With a `file_size`, the original may be held."""
    converted = convert_to_srgb(raster, request.name)
    raster.low_bytes = None
    as_stored = not converted and raster.orientation == 1 and not raster.notices
    worth_holding = file_size and as_stored and (file_size <= _SMALL_FILE or _has_few_colours(raster.frames))
    original = raster.stripped() if raster.stripped and worth_holding else None
    raster.stripped = None  # lets go of the file's bytes before the frames are turned
    dpi = _sound_dpi(raster.dpi)
    animated = len(raster.frames) > 1
    table = indices = None
    if raster.table is not None and not converted and raster.indices is not None and raster.orientation == 1:
        table, indices = Palette(tuple(map(tuple, raster.table.tolist()))), raster.indices[None]
    return Picture(
        upright(raster.frames, raster.orientation),
        name=request.name,
        dpi=(dpi[1], dpi[0]) if dpi and raster.orientation > 4 else dpi,
        durations=raster.durations if animated else (),
        plays=raster.plays if animated else 0,
        table=table,
        indices=indices,
        original=original,
        notices=tuple(raster.notices),
    )


def _has_few_colours(frames: np.ndarray) -> bool:
    """False when a sample of the first frame already has more colours than a palette."""
    pixels = words(frames[0]).reshape(-1)
    sample = pixels[:: len(pixels) // _COLOUR_SAMPLE | 1]
    return len(set(sample[sample >> 24 > 0].tolist())) <= MAX_COLOURS


def _sound_dpi(dpi: Any) -> tuple[float, float] | None:
    try:
        across, down = map(float, dpi)
    except (TypeError, ValueError):
        return None
    if not (1 < across <= 1e6 and 1 < down <= 1e6):  # 0 and 1 stand for "unknown"
        return None
    # Whole pixels per metre turn 144 into 143.99.
    across, down = (float(round(value)) if abs(value - round(value)) < 0.013 else value for value in (across, down))
    return across, down
