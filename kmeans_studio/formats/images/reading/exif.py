"""The two things that EXIF says about showing a picture. Damaged EXIF says nothing."""

from collections.abc import Mapping
from typing import Any

from PIL import Image

_ORIENTATION, _X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT = 0x0112, 0x011A, 0x011B, 0x0128
_UNITS_PER_INCH = {2: 1.0, 3: 2.54}


def read_tags(exif: bytes | memoryview | None) -> dict[int, Any]:
    if not exif:
        return {}
    tags = Image.Exif()
    try:
        tags.load(bytes(exif))
        return {tag: tags[tag] for tag in (_ORIENTATION, _X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT) if tag in tags}
    except Exception:
        return {}


def orientation_in(tags: Mapping[int, Any]) -> int:
    value = tags.get(_ORIENTATION, 1)
    return int(value) if value in range(1, 9) else 1


def dpi_in(tags: Mapping[int, Any]) -> tuple[float, float] | None:
    try:
        scale = _UNITS_PER_INCH[tags.get(_RESOLUTION_UNIT, 2)]
        return float(tags[_X_RESOLUTION]) * scale, float(tags[_Y_RESOLUTION]) * scale
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
