"""WebP, decoded by libwebp: a still straight into the picture's array, an animation through Pillow's player."""

from io import BytesIO
from typing import BinaryIO

import imagecodecs

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.kinds import HEAD_SIZE
from kmeans_studio.formats.images.metadata import separate, webp
from kmeans_studio.formats.images.metadata.facts import CUT_SHORT
from kmeans_studio.formats.images.reading.pillow_images import every_frame
from kmeans_studio.formats.images.reading.raster import Raster, Request, check_size
from kmeans_studio.formats.images.reading.samples import from_samples


def read_webp(file: BinaryIO, request: Request) -> Raster:
    head = file.read(HEAD_SIZE)
    file.seek(0)
    if head[12:16] == b"VP8X":  # without this chunk, the format's own limit is below ours
        check_size(int.from_bytes(head[24:27], "little") + 1, int.from_bytes(head[27:30], "little") + 1)
    public, metadata, _ = separate(file.read())
    kinds = {kind for kind, _ in webp.chunks(public)}
    if b"ANMF" in kinds:
        from PIL.WebPImagePlugin import WebPImageFile

        raster = every_frame(WebPImageFile(BytesIO(public)), request)
    elif kinds & {b"VP8 ", b"VP8L"}:
        request.choose(1)
        raster = from_samples(imagecodecs.webp_decode(public, hasalpha=True))
    else:
        raise ContentError(CUT_SHORT)
    raster.metadata = metadata
    raster.public = public
    return raster
