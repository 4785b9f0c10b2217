"""The image formats that can be written, by a palette or by a lossy encoder, and which one a picture gets."""

from pathlib import Path
from typing import NamedTuple

from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.picture import Picture


class FileFormat(NamedTuple):
    label: str
    suffixes: tuple[str, ...]  # the usual one first


FILE_FORMATS = {key: FileFormat(format.label, format.suffixes) for key, format in FORMATS.items()} | {
    "jpeg": FileFormat("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif")),
    "avif": FileFormat("AVIF", (".avif",)),
}
AS_IT_CAME = "source"  # stands for any other format, in which a file that cannot be bettered is kept


def label_of(format: str) -> str:
    return FILE_FORMATS[format].label if format in FILE_FORMATS else format.upper()


def format_named_by(path: Path) -> str | None:
    return next((key for key, format in FILE_FORMATS.items() if path.suffix.lower() in format.suffixes), None)


def format_of(picture: Picture, asked: str) -> str:
    """The format of a quantized picture: "auto" is PNG, except that an animation keeps its own."""
    if asked != "auto":
        return asked
    own = picture.file_format
    return own if picture.animated and own in FORMATS and FORMATS[own].animated else "png"
