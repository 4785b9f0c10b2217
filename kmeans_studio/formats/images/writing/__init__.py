"""The formats that an indexed image can be written in, and what each of them holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from kmeans_studio.errors import FrameChoiceError, SettingsError
from kmeans_studio.formats.images.writing.indexed import Indexed, Patch, Scene
from kmeans_studio.picture import Credits
from kmeans_studio.settings.image import EFFORTS, IMAGE_FORMATS
from kmeans_studio.settings.limits import MAX_COLOURS, check_choice, check_number
from kmeans_studio.srgb import HALF_ALPHA, on_matte

DEFAULT_DURATION = 100.0  # milliseconds


@dataclass(frozen=True)
class ImageFormat:
    label: str
    suffixes: tuple[str, ...]  # the usual one first
    animated: bool
    alpha: Literal["full", "binary", "none"]
    longest_side: int = 2**31 - 1


FORMATS = {
    "png": ImageFormat("PNG", (".png", ".apng"), animated=True, alpha="full"),
    "gif": ImageFormat("GIF", (".gif",), animated=True, alpha="binary", longest_side=65_535),
    "webp": ImageFormat("WebP", (".webp",), animated=True, alpha="full", longest_side=16_383),
    "bmp": ImageFormat("BMP", (".bmp",), animated=False, alpha="none"),
    "tiff": ImageFormat("TIFF", (".tiff", ".tif"), animated=False, alpha="full"),
}


def format_for(path: str | PathLike[str]) -> str:
    """The format that a file name asks for."""
    name = Path(path).name
    for key, format in FORMATS.items():
        if name.lower().endswith(format.suffixes):
            return key
    *others, last = (format.suffixes[0] for format in FORMATS.values())
    raise SettingsError(f"Cannot write {name} as an image: end its name in {', '.join(others)} or {last}.")


def held_palette(palette: np.ndarray, format: str) -> tuple[np.ndarray, str | None]:
    """The palette as a file of this format will show it, and a notice if that differs."""
    check_choice("format", format, IMAGE_FORMATS)
    target = FORMATS[format]
    held = np.array(palette, np.uint8, order="C")
    alpha = palette[:, 3]
    if target.alpha == "none" and (alpha < 255).any():
        return on_matte(held), f"{target.label} has no transparency, so the picture is blended on white."
    if target.alpha == "binary" and ((alpha > 0) & (alpha < 255)).any():
        solid = alpha >= HALF_ALPHA
        held[solid] = on_matte(held[solid])
        held[~solid, 3] = 0
        fate = "faint colours become clear and the other translucent ones are blended on white"
        return held, f"{target.label} has no partial transparency, so {fate}."
    return held, None


def encode(
    indices: np.ndarray,
    palette: np.ndarray,
    format: str,
    *,
    name: str = "the picture",
    effort: str = "balanced",
    dpi: tuple[float, float] | None = None,
    durations: Sequence[float] = (),
    plays: int = 0,
    credits: Credits | None = None,
    later_scenes: Sequence[Scene] = (),
    patches: Sequence[Patch] = (),
    merge_repeats: bool = True,
) -> bytes:
    """The file that shows (frames, height, width) indices in the colours of `held_palette`.

    `palette` serves until the first of the `later_scenes`. A GIF is made of the `patches`, if there are any: the
    caller vouches that they show these frames. A frame that repeats lengthens the one before, if `merge_repeats`.
    """
    check_choice("effort", effort, EFFORTS)
    check_number("plays", plays, 0)
    scenes = (Scene(0, palette), *later_scenes)
    _check_arrays(indices, scenes)
    held = tuple(Scene(scene.start, held_palette(scene.palette, format)[0]) for scene in scenes)
    _check_fits(indices.shape, FORMATS[format], name)
    if dpi is not None and not all(1 <= value <= 1e6 for value in dpi):
        raise SettingsError(f"dpi must be from 1 to 1,000,000, not {dpi!r}.")
    timing = frame_durations(durations, len(indices))
    image = Indexed(indices, held, effort, dpi, timing, plays, credits or Credits(), patches, merge_repeats)
    # Each writer loads on first use, so writing a PNG does not pay for importing the others.
    return getattr(import_module(f"{__package__}.{format}"), f"encode_{format}")(image)


def _check_arrays(indices: np.ndarray, scenes: Sequence[Scene]) -> None:
    if indices.dtype != np.uint8 or indices.ndim != 3 or not indices.size:
        raise SettingsError("Indices to write must be a uint8 array of frames × height × width.")
    stops = [*(scene.start for scene in scenes[1:]), len(indices)]
    for (start, palette), stop in zip(scenes, stops, strict=True):
        if palette.dtype != np.uint8 or palette.shape[1:] != (4,) or not 1 <= len(palette) <= MAX_COLOURS:
            raise SettingsError(f"A palette to write must have from 1 to {MAX_COLOURS} rows of uint8 RGBA.")
        if len(palette) < MAX_COLOURS and (highest := indices[start:stop].max()) >= len(palette):
            raise SettingsError(f"Index {highest} is outside a palette of {len(palette)} colours.")


def _check_fits(shape: tuple[int, ...], target: ImageFormat, name: str) -> None:
    frames, height, width = shape
    if frames > 1 and not target.animated:
        message = f"{target.label} cannot hold the {frames} frames of {name}: choose one, or write PNG, GIF or WebP."
        raise FrameChoiceError(message, frames)
    if max(width, height) > target.longest_side:
        raise SettingsError(
            f"{target.label} holds at most {target.longest_side:,} pixels a side, "
            f"and {name} is {width:,} × {height:,}: write PNG instead."
        )


def frame_durations(durations: Sequence[float], frames: int) -> tuple[float, ...]:
    """The milliseconds that a file will give each frame. A still has none."""
    if frames == 1:
        return ()
    if len(durations) not in (0, frames) or not all(0 <= value < math.inf for value in durations):
        raise SettingsError(f"Each of the {frames} frames needs one duration, of at least 0 milliseconds.")
    return tuple(map(float, durations)) or (DEFAULT_DURATION,) * frames
