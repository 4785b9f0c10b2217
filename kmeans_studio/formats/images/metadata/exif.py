"""The few things that we take from EXIF, and EXIF that says no more than those. Damaged EXIF says nothing."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Real

from PIL import Image
from PIL.ExifTags import IFD, Base, Interop

from kmeans_studio.formats.images.metadata.facts import Metadata
from kmeans_studio.picture import Credits

EXIF_PREFIX = b"Exif\0\0"  # JPEG has it before the block; PNG and WebP do not

_INCH = 2
_UNITS_PER_INCH: dict[object, float] = {_INCH: 1.0, 3: 2.54}
# Cameras declare Adobe RGB as "uncalibrated" under the rules R03 of the DCF standard. A few use the value 2.
_UNCALIBRATED = 0xFFFF
_ADOBE_RULES = "R03"
_ADOBE_RGB = 2


def read_exif(block: bytes | memoryview | None) -> Metadata:
    metadata = Metadata()
    if not block:
        return metadata
    with suppress(Exception):  # Pillow raises errors of every class here, and the picture is none the worse
        exif = Image.Exif()
        exif.load(bytes(block))
        metadata = read_tags(exif)
        metadata.adobe_rgb = _declares_adobe_rgb(exif)
    return metadata


def read_tags(tags: Mapping[int, object]) -> Metadata:
    """From the main directory of EXIF, or a page of a TIFF."""
    metadata = Metadata()
    metadata.credits = Credits(_text(tags, Base.Artist), _text(tags, Base.Copyright))
    orientation = _value(tags, Base.Orientation)
    if isinstance(orientation, int) and 1 <= orientation <= 8:
        metadata.orientation = orientation
    across = _value(tags, Base.XResolution)
    down = _value(tags, Base.YResolution)
    scale = _UNITS_PER_INCH.get(_value(tags, Base.ResolutionUnit) or _INCH)
    if scale and isinstance(across, Real) and isinstance(down, Real):
        with suppress(ZeroDivisionError):
            metadata.dpi = float(across) * scale, float(down) * scale
    return metadata


def write_exif(metadata: Metadata, *, with_dpi: bool = False) -> bytes:
    """A block that starts with `EXIF_PREFIX`, or no bytes if there is nothing to say."""
    exif = Image.Exif()
    if metadata.orientation != 1:
        exif[Base.Orientation] = metadata.orientation
    if with_dpi and metadata.dpi and all(1 < value <= 1e6 for value in metadata.dpi):
        exif[Base.XResolution], exif[Base.YResolution] = metadata.dpi
        exif[Base.ResolutionUnit] = _INCH
    if metadata.adobe_rgb:
        exif[IFD.Exif] = {Base.ColorSpace: _UNCALIBRATED, IFD.Interop: {Interop.InteropIndex: _ADOBE_RULES}}
    # As bytes, because Pillow would write a question mark for each letter outside ASCII.
    if metadata.credits.author:
        exif[Base.Artist] = metadata.credits.author.encode()
    if metadata.credits.copyright:
        exif[Base.Copyright] = metadata.credits.copyright.encode()
    return exif.tobytes() if exif else b""


def decoded(text: bytes) -> str:
    """Text in a field that is meant for ASCII or Latin-1, and that today's programs fill with UTF-8."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")


def _declares_adobe_rgb(exif: Image.Exif) -> bool:
    details = exif.get_ifd(IFD.Exif)
    space = details.get(Base.ColorSpace)
    if space == _UNCALIBRATED and IFD.Interop in details:
        return exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) == _ADOBE_RULES
    return space == _ADOBE_RGB


def _value(tags: Mapping[int, object], tag: int) -> object:
    """Pillow unpacks a tag when it is asked for, so one damaged tag need not cost the others."""
    try:
        return tags[tag]
    except Exception:
        return None


def _text(tags: Mapping[int, object], tag: int) -> str:
    value = _value(tags, tag)
    return decoded(value.encode("latin-1")) if isinstance(value, str) else ""
