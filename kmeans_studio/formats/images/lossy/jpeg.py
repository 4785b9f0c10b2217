"""JPEG by libjpeg-turbo, with quantization tables of our own.

The standard's example tables date from 1982, and waste bits on fine colour detail. Ours rise smoothly with frequency.
Their few parameters were fitted to SSIMULACRA 2 on half of the test photos, then eased where that blurred detail.
"""

from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from kmeans_studio.formats.images.lossy.frames import as_image
from kmeans_studio.formats.images.metadata.credits import exif_block
from kmeans_studio.picture import Picture

FINEST = 0.03  # the coarseness at which every step is 1
COARSEST = 120.0

_FREQUENCY = np.hypot(*np.mgrid[:8, :8]).ravel() / 7  # of each coefficient; 1 is the finest along one axis
_EXACT_MEAN_STEP = 8  # a block's first coefficient is eight times its mean, so this step keeps each level
_PROGRESSIVE_PIXELS = 40_000  # below this, the extra tables of a progressive file cost more than they save


class Slope(NamedTuple):
    """One channel's steps, relative to the coarseness."""

    first: float
    rise: float  # how many times the first step is added by the finest frequency
    power: float


class Tables(NamedTuple):
    channels: tuple[Slope, ...]  # lightness, then blue and red difference unless the picture is grey
    subsampling: str = "4:4:4"


FULL_COLOUR = Tables((Slope(1, 5.5, 1.4), Slope(1.7, 24, 1.5), Slope(1.6, 20, 1.5)))
HALF_COLOUR = Tables((Slope(1, 6, 1.35), Slope(1.1, 6, 1.5), Slope(1, 4.5, 1.5)), "4:2:0")
GREY = Tables(FULL_COLOUR.channels[:1])
# Letters and lines live in the fine frequencies, coloured ones too.
LETTERING = Tables((Slope(1, 1.5, 1.5), Slope(1.4, 3, 1.5), Slope(1.2, 2.5, 1.5)))
GREY_LETTERING = Tables(LETTERING.channels[:1])


def encode_jpeg(picture: Picture, tables: Tables, coarseness: float, exact_flats: bool = False) -> bytes:
    """An opaque still. With `exact_flats`, a flat area keeps its colour as nearly as JPEG's YCbCr can hold it."""
    image = as_image(picture.frames[0], opaque=True)
    if len(tables.channels) == 1:
        image = image.getchannel(0)
    # Pillow lets other threads run only while it writes to a real file.
    with TemporaryFile() as file:
        image.save(
            file,
            "JPEG",
            qtables=[_steps(slope, coarseness, exact_flats) for slope in tables.channels],
            subsampling=tables.subsampling,
            optimize=True,
            progressive=picture.width * picture.height >= _PROGRESSIVE_PIXELS,
            exif=exif_block(picture.credits),
            dpi=picture.dpi or (0, 0),
        )
        file.seek(0)
        return file.read()


def _steps(slope: Slope, coarseness: float, exact_flats: bool) -> list[int]:
    steps = coarseness * slope.first * (1 + slope.rise * _FREQUENCY**slope.power)
    if exact_flats:
        steps[0] = min(steps[0], _EXACT_MEAN_STEP)
    return np.rint(steps).clip(1, 255).astype(int).tolist()
