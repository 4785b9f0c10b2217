"""A picture's frames as Pillow's encoders take them."""

from io import BytesIO
from itertools import accumulate, pairwise

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.metadata.credits import exif_block
from kmeans_studio.picture import Picture
from kmeans_studio.quality import is_opaque


def as_image(pixels: np.ndarray, opaque: bool) -> Image.Image:
    """An image that shares the memory of (height, width, 4) pixels."""
    height, width, _ = pixels.shape
    mode = "RGBX" if opaque else "RGBA"
    return Image.frombuffer(mode, (width, height), pixels, "raw", mode, 0, 1)


def as_images(picture: Picture) -> list[Image.Image]:
    if is_opaque(picture.frames):
        return [as_image(frame, opaque=True) for frame in picture.frames]
    return [as_image(without_hidden_colour(frame), opaque=False) for frame in picture.frames]


def saved(images: list[Image.Image], picture: Picture, format: str, **options: object) -> bytes:
    """The file that holds these images, with the picture's timing and credits."""
    first, *others = images
    if others:
        # Rounding the running total keeps the length of the animation.
        ends = [round(end) for end in accumulate(picture.durations, initial=0.0)]
        durations = [end - start for start, end in pairwise(ends)]
        options |= {"save_all": True, "append_images": others, "duration": durations, "loop": picture.plays}
    file = BytesIO()
    first.save(file, format, exif=exif_block(picture.credits), **options)
    return file.getvalue()


def is_grey(pixels: np.ndarray) -> bool:
    """For (height, width, 4) pixels. A colour picture is told at its first coloured row."""
    return all((row[:, :2] == row[:, 1:3]).all() for row in pixels)


def without_hidden_colour(pixels: np.ndarray) -> np.ndarray:
    """What clear pixels hide would cost bytes, and may be something that was erased."""
    return pixels if is_opaque(pixels) else pixels * (pixels[..., 3:] > 0)
