"""Converting a file's colours to sRGB, as a colour-managed viewer does."""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from kmeans_studio.formats.images.reading.matrix_spaces import named_space, profile_space
from kmeans_studio.formats.images.reading.pixels import shared_image, strips
from kmeans_studio.formats.images.reading.raster import Raster


def convert_to_srgb(raster: Raster, name: str) -> bool:
    """Convert the frames in place. False if they are taken as they are."""
    pixels = raster.frames.reshape(-1, *raster.frames.shape[2:])
    space = named_space(*raster.code_points) if raster.code_points else None
    if space is None and raster.profile:
        return _apply_profile(raster, pixels, raster.profile, name)
    if space is None and raster.code_points:
        raster.notices.append(f"{name} is in an HDR or unknown colour space, so its colours may look wrong.")
    if space is None or space.is_srgb:
        return False
    space.convert(pixels, raster.low_bytes() if raster.low_bytes else None)
    return True


def direct_conversion(
    mode: str, profile: bytes | None, name: str
) -> tuple[Callable[[Image.Image], Image.Image], list[str]]:
    """What turns CMYK or Lab to sRGB, and any notice."""
    transform = _transform(profile if mode == "CMYK" else None, mode) if profile or mode == "LAB" else None
    if transform:
        return transform.apply, []
    return lambda strip: strip.convert("RGB"), [_unusable(name)] if profile else []


def _apply_profile(raster: Raster, pixels: np.ndarray, profile: bytes, name: str) -> bool:
    mode = "L" if raster.grey and profile[16:20] == b"GRAY" else "RGBA"
    transform = _transform(profile, mode)
    if transform is None:
        raster.notices.append(_unusable(name))
        return False
    if _changes_nothing(transform):
        return False
    if raster.low_bytes and (space := profile_space(profile)):
        space.convert(pixels, raster.low_bytes())
    elif mode == "L":
        table = np.asarray(transform.apply(Image.fromarray(_probe("L"))))[0, :, :3]
        for rows in strips(*pixels.shape[:2]):
            pixels[rows, :, :3] = table.take(pixels[rows, :, 0], axis=0)
    else:
        transform.apply_in_place(shared_image(pixels, "RGBA"))
    return True


@lru_cache(maxsize=8)  # a batch mostly has one profile, and building its transform takes milliseconds
def _transform(profile: bytes | None, mode: str) -> Any:
    """The perceptual transform to sRGB from a profile, or else from Lab. None if it cannot be built."""
    from PIL import ImageCms

    # The default shortcut for 8-bit grey is off by several levels in the shadows.
    flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile) if profile else ImageCms.createProfile("LAB"))
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGBA" if mode == "RGBA" else "RGB", flags=flags
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None


@lru_cache(maxsize=8)
def _changes_nothing(transform: Any) -> bool:
    """Whether the profile is sRGB in effect. Its many versions differ from each other by a level."""
    probe = _probe(transform.input_mode)
    result = np.asarray(transform.apply(Image.fromarray(probe))).astype(int)
    return bool(np.abs(result - np.atleast_3d(probe)).max() <= 1)


def _probe(mode: str) -> np.ndarray:
    """One row of every grey and, for RGBA, a grid over the cube."""
    greys = np.arange(256, dtype=np.uint8)
    if mode == "L":
        return greys[None]
    grid = np.stack(np.meshgrid(*[greys[::17]] * 3), axis=-1).reshape(-1, 3)
    colours = np.concatenate([np.repeat(greys[:, None], 3, axis=1), grid])
    return np.pad(colours, ((0, 0), (0, 1)), constant_values=255)[None]


def _unusable(name: str) -> str:
    return f"The colour profile of {name} is damaged or does not suit it, and is ignored."
