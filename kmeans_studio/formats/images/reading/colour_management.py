"""Converting a file's colours to sRGB, as a colour-managed viewer does."""

from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.metadata.facts import CodePoints
from kmeans_studio.formats.images.reading import matrix_spaces
from kmeans_studio.formats.images.reading.matrix_spaces import MatrixSpace
from kmeans_studio.formats.images.reading.pixels import for_each_strip, to_rgba
from kmeans_studio.formats.images.reading.raster import Raster

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_GREYS = np.arange(256, dtype=np.uint8)[None]


def convert_to_srgb(raster: Raster, name: str) -> bool:
    """Convert the frames in place. False if the file's samples were sRGB already."""
    if raster.converted:
        return True
    metadata = raster.metadata
    pixels = raster.frames.reshape(-1, *raster.frames.shape[2:])  # the frames, one below another
    space = matrix_spaces.numbered_space(metadata.code_points) if metadata.code_points else None
    if space is None and metadata.profile:
        space = _hdr_space(metadata.profile)
        if space is None:
            return _apply_profile(raster, pixels, metadata.profile, name)
    if space is None and metadata.code_points:
        raster.notices.append(f"{name} is in an unknown colour space, so its colours may look wrong.")
    elif space is None and (metadata.gamma or metadata.primaries):
        space = matrix_spaces.gamma_space(metadata.gamma, metadata.primaries)
    elif space is None and metadata.adobe_rgb:
        space = matrix_spaces.adobe_rgb()
    if space is None or space.is_srgb:
        return False
    space.convert(pixels, raster.deep)
    return True


@lru_cache(maxsize=8)  # a batch mostly has one profile, and building its transform takes milliseconds
def transform_to_srgb(profile: bytes | None, mode: str) -> "ImageCmsTransform | None":
    """The perceptual transform from a profile, or else from Lab. None if it cannot be built."""
    from PIL import ImageCms

    # The default shortcut for 8-bit grey is off by several levels in the shadows.
    flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    target_mode = "RGBA" if mode == "RGBA" else "RGB"
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile) if profile else ImageCms.createProfile("LAB"))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, target_mode, flags=flags)
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None


def unusable_profile(name: str) -> str:
    return f"The colour profile of {name} is damaged or does not suit it, and is ignored."


def _hdr_space(profile: bytes) -> MatrixSpace | None:
    """A profile's curves cannot describe HDR, so it names such a space by its code points."""
    numbers = matrix_spaces.profile_tags(profile).get(b"cicp", b"")[8:10]
    space = matrix_spaces.numbered_space(CodePoints(*numbers)) if len(numbers) == 2 else None
    return space if space and space.hdr_transfer else None


def _apply_profile(raster: Raster, pixels: np.ndarray, profile: bytes, name: str) -> bool:
    grey = raster.grey and profile[16:20] == b"GRAY"
    transform = transform_to_srgb(profile, "L" if grey else "RGBA")
    if transform is None:
        raster.notices.append(unusable_profile(name))
        return False
    if _changes_nothing(transform):
        return False
    if raster.deep is not None and (space := matrix_spaces.profile_space(profile)):
        space.convert(pixels, raster.deep)
        return True
    grey_colours = _applied(transform, _GREYS)[0] if grey else None

    def convert(rows: slice) -> None:
        if grey_colours is None:
            pixels[rows] = _applied(transform, pixels[rows])
        else:
            pixels[rows, :, :3] = grey_colours.take(pixels[rows, :, 0], axis=0)

    for_each_strip(convert, pixels)
    return True


def _applied(transform: "ImageCmsTransform", samples: np.ndarray) -> np.ndarray:
    return np.asarray(transform.apply(Image.fromarray(samples)))


@lru_cache(maxsize=8)
def _changes_nothing(transform: "ImageCmsTransform") -> bool:
    """Whether the profile is sRGB in effect. Its many versions differ from each other by a level."""
    probe = _GREYS
    if transform.input_mode == "RGBA":
        steps = _GREYS[0, ::17]
        cube = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(1, -1, 3)
        probe = np.hstack([to_rgba(_GREYS), to_rgba(cube)])
    change = _applied(transform, probe).astype(int) - np.atleast_3d(probe)
    return bool(np.abs(change).max() <= 1)
