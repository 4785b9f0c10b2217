"""Kinds of option that name a part of the source: crop, resize, trim, masks and strokes."""

import base64
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from kmeans_studio.errors import SettingsError
from kmeans_studio.options.rows import Kind
from kmeans_studio.settings.framing import Crop, Mask, Resize, Size, Stroke, Trim
from kmeans_studio.settings.limits import MAX_PIXELS

_NUMBER = r"\d{1,9}"
_CROP = rf"({_NUMBER})x({_NUMBER})(?:\+({_NUMBER})\+({_NUMBER}))?"
_BOX = rf"({_NUMBER})?(?:x({_NUMBER})?)?"
_PERCENT = r"(\d+\.?\d*|\.\d+)%"
_TRIM = rf"({_NUMBER})?-({_NUMBER})?"
_STROKE = rf"(\d{{1,6}}):((?:-?{_NUMBER},-?{_NUMBER}(?:,|$))+)"


def _tidied(value: object) -> str:
    """Sizes are often typed as 800 × 600, or with px."""
    return re.sub(r"\s|px", "", str(value).lower()).replace("×", "x")


def _crop(value: object) -> Crop:
    match = re.fullmatch(_CROP, _tidied(value))
    if not match:
        raise SettingsError(f"{value!r} is not a crop: write width x height + left + top, as in 800x600+40+20.")
    width, height, left, top = map(int, match.groups("0"))
    return Crop(width, height, left, top)


def _resize(value: object) -> Resize:
    text = _tidied("x".join(map(str, value)) if type(value) is tuple else value)
    if percent := re.fullmatch(_PERCENT, text):
        return Resize(percent=float(percent[1]))
    box = re.fullmatch(_BOX, text)
    if not box or not any(box.groups()):
        raise SettingsError(f"{value!r} is not a size to resize to: write 1200, x800, 1200x800 or 50%.")
    width, height = (int(side) if side else None for side in box.groups())
    return Resize(width, height)


def _trim(value: object) -> Trim:
    match = re.fullmatch(_TRIM, _tidied(value))
    if not match:
        raise SettingsError(f"{value!r} is not a range of frames: write the first and the last, as in 10-50.")
    first, last = match.groups()
    return Trim(int(first or 1), int(last) if last else None)


def _stroke(value: object) -> Stroke:
    match = re.fullmatch(_STROKE, _tidied(value))
    if not match or int(match[1]) == 0:
        raise SettingsError(f"{value!r} is not a stroke: write a radius and then points, as in 20:100,80,140,90.")
    numbers = [int(number) for number in match[2].strip(",").split(",")]
    return Stroke(int(match[1]), tuple(zip(numbers[::2], numbers[1::2], strict=True)))


def _strokes(value: object) -> tuple[Stroke, ...]:
    if isinstance(value, str):
        value = value.split("/")
    if not isinstance(value, Iterable):
        raise SettingsError(f"{value!r} is not a list of strokes.")
    return tuple(map(_stroke, value))


def _stored_strokes(strokes: Iterable[Stroke]) -> list[str]:
    return list(map(str, strokes))


def _strokes_text(strokes: Iterable[Stroke]) -> str:
    return "/".join(_stored_strokes(strokes))


def _mask(value: object) -> Path | Mask:
    if isinstance(value, Mask):
        return value
    if isinstance(value, str | os.PathLike):
        return Path(value)
    if isinstance(value, Mapping):
        return _mask_from_store(value)
    return _mask_from_array(value)


def _mask_from_array(value: object) -> Mask:
    import numpy as np  # too slow to import for --help

    array = np.asarray(value)
    if array.ndim != 2 or array.dtype.kind not in "buif" or not array.size:
        raise SettingsError("protect must be the path of a mask, or an H×W array of numbers.")
    # People write masks as 0 and 1 as often as 0 and 255.
    white = 1 if array.max() <= 1 else 255
    if not (array.min() >= 0 and array.max() <= white):
        raise SettingsError("A mask's values must be from 0 to 1, or from 0 to 255.")
    levels = np.rint(array * np.float32(255 / white)).astype(np.uint8)
    height, width = levels.shape
    return Mask(Size(width, height), levels.tobytes())


def _stored_mask(mask: Path | Mask) -> object:
    if isinstance(mask, Path):
        return mask.as_posix()
    packed = base64.b64encode(zlib.compress(mask.levels)).decode()
    return {"width": mask.size.width, "height": mask.size.height, "levels": packed}


def _mask_from_store(stored: Mapping[str, object]) -> Mask:
    try:
        size = Size(int(str(stored["width"])), int(str(stored["height"])))
        levels = zlib.decompressobj().decompress(base64.b64decode(str(stored["levels"])), MAX_PIXELS)
    except (KeyError, ValueError, zlib.error):
        raise SettingsError("The stored mask is damaged.") from None
    if min(size) < 1 or len(levels) != size.width * size.height:
        raise SettingsError("The stored mask is damaged.")
    return Mask(size, levels)


def _mask_text(mask: Path | Mask) -> str:
    if isinstance(mask, Mask):
        raise SettingsError("The mask has no file for a command to name: save a project, and give that to quantize.")
    return str(mask)


CROP = Kind(_crop, stored=str)
RESIZE = Kind(_resize, stored=str)
TRIM = Kind(_trim, stored=str)
STROKES = Kind(_strokes, _strokes_text, _stored_strokes)
MASK = Kind(_mask, _mask_text, _stored_mask)
