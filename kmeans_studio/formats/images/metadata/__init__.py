"""What image files say besides their pixels: reading it, and leaving out what is private.

Each format's module walks the file's parts and keeps only those known to be needed, so a kind of metadata
that we have never heard of is dropped too. No pixel is decoded here.
"""

from kmeans_studio.formats.images.kinds import HEAD_SIZE, identify
from kmeans_studio.formats.images.metadata import gif, heif, jpeg, png, webp
from kmeans_studio.formats.images.metadata.facts import Metadata, Separated

__all__ = ["Metadata", "Separated", "separate"]

_SEPARATORS = {
    "png": png.separate,
    "gif": gif.separate,
    "webp": webp.separate,
    "jpeg": jpeg.separate,
    "avif": heif.separate,
    "heic": heif.separate,
}


def separate(data: bytes) -> Separated:
    """A PNG, GIF, WebP, JPEG, AVIF or HEIC file without its private metadata, and what its metadata said.

    The pixels are untouched. Orientation, colour space, DPI, animation, author and copyright stay.
    """
    kind = identify(data[:HEAD_SIZE])
    if kind not in _SEPARATORS:
        raise ValueError(f"metadata cannot be separated from a file of the kind {kind}")
    return _SEPARATORS[kind](data)
