"""The colours of an image as a palette."""

from pathlib import Path

import numpy as np
from PIL import Image

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.formats.palettes.entries import BLACK, build, without_padding
from kmeans_studio.formats.palettes.web import JSON_FORMAT, read_json
from kmeans_studio.palette import CLEAR, Colour, Palette

MAX_IMAGE_COLOURS = 4096  # a picture with more is a photo or a painting, not a chart of swatches
_PIXELS_AT_ONCE = 1 << 18


def _in_order_of_appearance(frames: np.ndarray) -> list[Colour]:
    pixels = frames.reshape(-1, 4)
    found: dict[int, None] = {}
    for start in range(0, len(pixels), _PIXELS_AT_ONCE):
        part = pixels[start : start + _PIXELS_AT_ONCE]
        codes, first = np.unique(np.where(part[:, 3], part.view("<u4")[:, 0], 0), return_index=True)
        found.update(dict.fromkeys(codes[np.argsort(first)].tolist()))
        if len(found) > MAX_IMAGE_COLOURS:
            raise ContentError(
                f"it is an image with more than {MAX_IMAGE_COLOURS:,} colours, too many for a palette; "
                "reduce its colours first"
            )
    return [(code & 255, code >> 8 & 255, code >> 16 & 255, code >> 24) for code in found]


def _stored(path: Path) -> tuple[str, list[Colour]]:
    """A swatch sheet's own record of its palette, and an indexed image's table. Either may be empty."""
    try:
        with Image.open(path, formats=("PNG", "GIF", "BMP", "TIFF", "TGA")) as image:
            if image.mode != "P":
                return image.info.get(JSON_FORMAT, ""), []
            image.apply_transparency()
            values = image.getpalette("RGBA") or []
            table = list(zip(values[::4], values[1::4], values[2::4], values[3::4], strict=True))
            # Only PNG stores a table at its true length.
            return "", table if image.format == "PNG" else without_padding(table, BLACK)
    except Exception:  # Pillow raises many kinds, and the pixels are already in hand.
        return "", []


def read_image_palette(path: Path) -> Palette:
    picture = read_image(path)
    record, table = _stored(path)
    if record:
        return read_json(record.encode())
    colours = _in_order_of_appearance(picture.frames)
    # A colour profile, or a frame with a table of its own, shows colours that the table lacks.
    table_is_true = {colour if colour[3] else CLEAR for colour in table}.issuperset(colours)
    return build(table if table_is_true else colours)
