"""Handing a file to the decoder for its format, and naming the cause when that fails."""

import errno
import re
import struct
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import BinaryIO

from PIL import Image

from kmeans_studio.errors import FileError
from kmeans_studio.formats import file_kinds
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.kinds import LABELS, identify
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT
from kmeans_studio.formats.images.reading.raster import Raster, Request

# The module that has each format's `read_...` function. Only the one needed is imported.
_MODULES = {
    **{kind: kind for kind in ("png", "jpeg", "gif", "webp", "tiff", "bmp")},
    **dict.fromkeys(("avif", "heic"), "heif"),
    **dict.fromkeys(("tga", "ico", "pnm", "jpeg2000", "psd"), "other_formats"),
}
_HEAD_SIZE = 256
_SAYS_CUT_SHORT = re.compile(r"truncat|not enough image data|end of file|too (small|short)|EOF", re.IGNORECASE)
_NAMES_A_FUNCTION = re.compile(r"returned|_")  # which means nothing to a user
_SAYS_UNSUPPORTED = re.compile(r"unsupported|not (yet )?(supported|implemented)", re.IGNORECASE)


def format_of(file: BinaryIO) -> str:
    """The key in `LABELS` of the file's format."""
    head = file.read(_HEAD_SIZE)
    file.seek(0)
    if kind := identify(head):
        return kind
    if not head:
        raise ContentError("it is empty")
    if other := file_kinds.identify(head):
        raise ContentError(f"it is {other}, which cannot be opened as a picture")
    if head[1:4] == b"PNG":
        raise ContentError("its PNG signature is damaged, as by a transfer in text mode")
    *others, last = LABELS.values()
    raise ContentError(f"it is not a {', '.join(others)} or {last} image")


def decode(file: BinaryIO, kind: str, request: Request) -> Raster:
    read = getattr(import_module(f"{__package__}.{_MODULES[kind]}"), f"read_{kind}")
    with causes_named(LABELS[kind]):
        return read(file, request)


@contextmanager
def causes_named(label: str) -> Iterator[None]:
    """Turn a decoder's error, which can be of any class, into a `ContentError`."""
    try:
        yield
    except (ContentError, FileError, MemoryError, CancelledError):
        raise
    except Exception as error:
        # A damaged offset makes a seek fail with EINVAL, which is no fault of the disk.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise ContentError(_cause(error, label)) from error


def _cause(error: BaseException, label: str) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"this kind of {label} is held to Pillow's limit on size, PIL.Image.MAX_IMAGE_PIXELS"
    if isinstance(error, SyntaxError) and error.__cause__:  # Pillow wraps what goes wrong in a header
        error = error.__cause__
    remark = " ".join(str(error).split()).rstrip(".")
    if isinstance(error, EOFError | struct.error) or _SAYS_CUT_SHORT.search(remark):
        return CUT_SHORT
    if _SAYS_UNSUPPORTED.search(remark):
        return f"this kind of {label} is not supported ({remark})"
    from_the_decoder = isinstance(error, OSError | RuntimeError | SyntaxError)
    if from_the_decoder and remark and not _NAMES_A_FUNCTION.search(remark):
        return f"its {label} data is damaged ({remark})"
    return f"its {label} data is damaged"
