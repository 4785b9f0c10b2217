"""AVIF and HEIC, which share a container."""

from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata import heif, separate
from kmeans_studio.formats.images.reading.pillow_images import describe, every_frame
from kmeans_studio.formats.images.reading.raster import Raster, Request, check_size
from kmeans_studio.formats.images.reading.samples import from_samples, unmultiplied
from kmeans_studio.native.threads import thread_count


def read_avif(file: BinaryIO, request: Request) -> Raster:
    from PIL.AvifImagePlugin import AvifImageFile

    public, metadata, _ = separate(file.read())
    image = AvifImageFile(BytesIO(public))
    shown = describe(image.info)  # Pillow gives the boxes that turn and mirror as an EXIF orientation
    metadata.orientation = shown.orientation
    metadata.profile = shown.profile
    if metadata.profile:  # in this container it outranks the code points
        metadata.code_points = None
    bits = heif.bit_depth(public)
    if bits and image.n_frames == 1:  # Pillow would cut HDR down to 8 bits, which bands
        request.check_still(*image.size)
        raster = from_samples(imagecodecs.avif_decode(public, index=0, numthreads=thread_count()), bits)
    else:
        check_size(*image.size)
        if 2 * image.width * image.height > (Image.MAX_IMAGE_PIXELS or np.inf):  # the codec would only say it failed
            raise Image.DecompressionBombError
        raster = every_frame(image, request)
    raster.metadata = metadata
    raster.public = public
    return raster


def read_heic(file: BinaryIO, request: Request) -> Raster:
    try:
        import pi_heif
    except ImportError:
        raise ContentError("HEIC needs a decoder, which you can add with: pip install pi-heif-decoder") from None

    data = file.read()
    images = pi_heif.open_heif(data, convert_hdr_to_8bit=False)
    wanted = request.choose(len(images), "image")
    image = images[wanted[0] if request.frame else images.primary_index]
    check_size(*image.size)
    samples = np.array(image)[:, : image.size[0]]  # rows may be padded
    raster = from_samples(unmultiplied(samples) if image.premultiplied_alpha else samples)
    raster.metadata = describe(image.info)
    raster.metadata.orientation = 1  # libheif has turned it upright
    if len(wanted) > 1:
        raster.notices.append(f"{request.name} holds {len(images)} images, and this is the main one.")
    with suppress(Exception):  # a file that cannot be cleaned is only not kept
        public = separate(data).public
        if len(pi_heif.open_heif(public)) == 1:
            raster.public = public
    return raster
