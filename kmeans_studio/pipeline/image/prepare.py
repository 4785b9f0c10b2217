"""The first stage: from the source to the picture that is quantized, and the areas of it that are protected."""

from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kmeans_studio import srgb
from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.imaging.preparing.pixel_art import is_pixel_art
from kmeans_studio.imaging.preparing.protection import protection_map
from kmeans_studio.imaging.preparing.resizing import resize_hard, resize_smooth
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.threads import in_background
from kmeans_studio.picture import Picture
from kmeans_studio.settings.framing import Crop, Mask, Resize, Size, Stroke, Trim


class Framing(NamedTuple):
    crop: Crop | None
    resize: Resize | None
    resample: str
    trim: Trim | None
    fps: float | None

    def area_of(self, source: Picture) -> Crop:
        return self.crop or Crop(source.width, source.height)

    def size_of(self, source: Picture) -> Size:
        size = self.area_of(source).size
        return self.resize.applied_to(size) if self.resize else size


class Protecting(NamedTuple):
    protect: Path | Mask | None
    stroke: tuple[Stroke, ...]


@dataclass(frozen=True, eq=False)
class Protection:
    levels: np.ndarray | None = None  # (height, width) uint8, or None if nothing is protected


UNPROTECTED = Protection()


def frame_picture(source: Picture, framing: Framing) -> Job[Picture]:
    """Trim, crop and resize. This is the picture that results are compared with."""
    picture = _cropped(_retimed(source, framing), framing.area_of(source))
    size = framing.size_of(source)
    if size == (picture.width, picture.height):
        return picture

    def resized() -> Picture:
        hard = framing.resample == "hard" or (framing.resample == "auto" and is_pixel_art(picture.frames[0]))
        resize = resize_hard if hard else resize_smooth
        return _with_frames(picture, resize(picture.frames, size))

    return (yield from in_background("Resizing", resized))


def settle_alpha(picture: Picture, format: str) -> Job[Picture]:
    """Give up what the format cannot hold before the fit, so that no entry is spent on it."""
    held = FORMATS[format].alpha
    if held == "full":
        return picture
    frames = picture.frames
    for number, frame in enumerate(picture.frames):
        yield Progress("Preparing", number / len(frames))
        alpha = frame[..., 3]
        lost = alpha < 255 if held == "none" else (alpha > 0) & (alpha < 255)
        if not lost.any():
            continue
        if frames is picture.frames:
            frames = frames.copy()
        frames[number][lost] = srgb.on_matte(frame[lost])
        if held == "binary":
            frames[number][alpha < srgb.HALF_ALPHA] = 0
    if frames is picture.frames:
        return picture
    label = FORMATS[format].label
    if held == "binary":
        notice = f"{label} has no partial transparency, so faint pixels are made clear and the rest blended on white."
    else:
        notice = f"{label} has no transparency, so the picture is blended on white."
    return replace(_with_frames(picture, frames), notices=(*picture.notices, notice))


def find_protection(source: Picture, framing: Framing, protecting: Protecting) -> Job[Protection]:
    if protecting.protect is None and not protecting.stroke:
        return UNPROTECTED
    yield Progress("Preparing")
    mask = None if protecting.protect is None else _mask_levels(protecting.protect, source)
    levels = protection_map(mask, protecting.stroke, framing.area_of(source), framing.size_of(source))
    return Protection(levels) if levels.any() else UNPROTECTED


def _with_frames(picture: Picture, frames: np.ndarray) -> Picture:
    return replace(picture, frames=frames, original=None, table=None, indices=None)


def _cropped(picture: Picture, crop: Crop) -> Picture:
    whole = Size(picture.width, picture.height)
    if crop.right > whole.width or crop.bottom > whole.height:
        raise SettingsError(f"The crop {crop} reaches outside {picture.name}, which is {whole}.")
    if crop.size == whole:
        return picture
    area = np.s_[:, crop.top : crop.bottom, crop.left : crop.right]
    indices = None if picture.indices is None else np.ascontiguousarray(picture.indices[area])
    return replace(picture, frames=np.ascontiguousarray(picture.frames[area]), original=None, indices=indices)


def _retimed(picture: Picture, framing: Framing) -> Picture:
    """The frames that a trim and a lower frame rate leave. A still is left alone, so a mixed batch works."""
    if not picture.animated:
        return picture
    count = len(picture.frames)
    trim = framing.trim or Trim()
    if trim.first > count:
        raise SettingsError(f"{picture.name} has only {count} frames, so it cannot start at frame {trim.first}.")
    numbers = list(range(count))[trim.first - 1 : trim.last]
    durations = [picture.durations[number] for number in numbers]
    if framing.fps is not None:
        numbers, durations = _thinned(numbers, durations, 1000 / framing.fps)
    if len(numbers) == count:
        return picture
    timing = tuple(durations) if len(numbers) > 1 else ()
    return replace(picture, frames=picture.frames[numbers], durations=timing, original=None)


def _thinned(numbers: list[int], durations: list[float], interval: float) -> tuple[list[int], list[float]]:
    """Keep the frames that are on screen at the ticks of a slower clock. The running time stays the same."""
    ends = list(accumulate(durations))
    kept: list[int] = []
    ticks: list[float] = []
    tick = 0.0
    for number, end in zip(numbers, ends, strict=True):
        if tick < end - 1e-6:
            kept.append(number)
            ticks.append(tick)
            tick = float(np.ceil(end / interval - 1e-9)) * interval
    if len(kept) in (0, len(numbers)):  # it is slow enough already, or has no timing to go by
        return numbers, durations
    return kept, np.diff([*ticks, ends[-1]]).tolist()


def _mask_levels(mask: Path | Mask, source: Picture) -> np.ndarray:
    if isinstance(mask, Mask):
        levels = np.frombuffer(mask.levels, np.uint8).reshape(mask.size.height, mask.size.width)
    else:
        # White painted on a clear layer is a mask too.
        levels = srgb.on_matte(read_image(mask, frame=1).frames[0], (0, 0, 0))[..., :3].max(axis=2)
    height, width = levels.shape
    if (width, height) != (source.width, source.height):
        wanted = Size(source.width, source.height)
        raise SettingsError(f"The mask is {Size(width, height)}, but {source.name} is {wanted}: they must match.")
    return levels
