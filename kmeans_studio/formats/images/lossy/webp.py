"""WebP by libwebp, still or animated. Alpha is always stored exactly."""

from kmeans_studio.formats.images.lossy.frames import as_images, saved
from kmeans_studio.formats.images.metadata.webp import chunk
from kmeans_studio.picture import Picture

_SHORTEST_FILE = 40  # bytes that Qt will read; decoders ignore what follows the last pixel
_HEADER_BYTES = 20
_METHODS = {"fast": 2, "balanced": 4, "best": 6}
_LOSSLESS_METHODS = {"fast": 1, "balanced": 4, "best": 5}


def encode_lossy_webp(picture: Picture, setting: int, effort: str) -> bytes:
    """`setting` is libwebp's own measure of quality, from 0 to 100."""
    return saved(as_images(picture), picture, "WEBP", quality=setting, method=_METHODS[effort])


def encode_exact_webp(picture: Picture, effort: str) -> bytes:
    data = saved(as_images(picture), picture, "WEBP", lossless=True, quality=75, method=_LOSSLESS_METHODS[effort])
    if len(data) >= _SHORTEST_FILE:
        return data
    bitstream = data[_HEADER_BYTES:].ljust(_SHORTEST_FILE - _HEADER_BYTES, b"\0")
    return chunk(b"RIFF", b"WEBP" + chunk(b"VP8L", bitstream))
