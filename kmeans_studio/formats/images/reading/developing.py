"""A raster to a picture: applying what its file says about colour and orientation."""

import numpy as np

from kmeans_studio.formats.images.reading.colour_management import convert_to_srgb
from kmeans_studio.formats.images.reading.pixels import upright, words
from kmeans_studio.formats.images.reading.raster import Raster
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture

_HIGHEST_DPI = 1e6
_DPI_ROUNDING = 0.013  # whole pixels per metre turn 144 into 143.99


def develop(raster: Raster, name: str) -> Picture:
    converted = convert_to_srgb(raster, name)
    orientation = raster.metadata.orientation
    as_stored = not converted and raster.deep is None and orientation == 1
    raster.deep = None  # frees it before the frames are turned

    table = None
    indices = None
    if raster.table is not None and not converted:
        table = Palette(tuple((red, green, blue, alpha) for red, green, blue, alpha in raster.table.tolist()))
        if raster.indices is not None:
            indices = upright(raster.indices[None], orientation)
    dpi = _sound_dpi(raster.metadata.dpi)
    animated = len(raster.frames) > 1
    turned = upright(words(raster.frames), orientation)
    return Picture(
        turned.view(np.uint8).reshape(*turned.shape, 4),
        name=name,
        dpi=dpi[::-1] if dpi and orientation > 4 else dpi,
        durations=raster.durations if animated else (),
        plays=raster.plays if animated else 0,
        credits=raster.metadata.credits,
        table=table,
        indices=indices,
        original=None if raster.notices else raster.public,  # other programs may show a faulty file otherwise
        as_stored=as_stored,
        notices=tuple(raster.notices),
    )


def _sound_dpi(dpi: tuple[float, float] | None) -> tuple[float, float] | None:
    try:
        across, down = map(float, dpi or ())
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    if not (1 < across <= _HIGHEST_DPI and 1 < down <= _HIGHEST_DPI):  # 0 and 1 stand for "unknown"
        return None
    return _tidied(across), _tidied(down)


def _tidied(value: float) -> float:
    return float(round(value)) if abs(value - round(value)) < _DPI_ROUNDING else value
