"""The colours of an image as a palette."""

from pathlib import Path

import numpy as np
from PIL import Image

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.formats.palettes.entries import BLACK, build, without_padding
from kmeans_studio.formats.palettes.web import JSON_FORMAT, read_json
from kmeans_studio.palette import Colour, Palette
from kmeans_studio.srgb import is_clear

MAX_IMAGE_COLOURS = 4096  # a picture with more is a photo or a painting, not a chart of swatches
_PIXELS_AT_ONCE = 2**18  # so that a photo is refused before all of it is sorted


def read_image_palette(path: Path) -> Palette:
    picture = read_image(path)
    is_png = picture.file_format == "png"
    if is_png and (record := _swatch_sheet_record(path)):
        return read_json(record.encode())
    if picture.table is None:
        return build(_in_order_of_appearance(picture.frames))
    table = list(picture.table.colours)
    # Only PNG stores a table at its true length.
    return build(table if is_png else without_padding(table, BLACK))


def _swatch_sheet_record(path: Path) -> str:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get(JSON_FORMAT, "")
    except Exception:  # Pillow raises many kinds for damage that `read_image` gets past
        return ""


def _in_order_of_appearance(frames: np.ndarray) -> list[Colour]:
    pixels = frames.reshape(-1, 4)
    found: dict[Colour, None] = {}
    for start in range(0, len(pixels), _PIXELS_AT_ONCE):
        part = pixels[start : start + _PIXELS_AT_ONCE].copy()
        part[is_clear(part)] = 0
        _, first_places = np.unique(part.view(np.uint32), return_index=True)
        found.update(dict.fromkeys(map(tuple, part[np.sort(first_places)].tolist())))
        if len(found) > MAX_IMAGE_COLOURS:
            raise ContentError(
                f"it is an image with more than {MAX_IMAGE_COLOURS:,} colours, too many for a palette; "
                "reduce its colours first"
            )
    return list(found)
