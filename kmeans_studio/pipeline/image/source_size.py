"""A GIF that is given fewer colours does not come out larger.

A dither can cost more than the colours saved, above all where the source was coded with loss. Then each colour
takes its nearest entry instead. Should even that be larger, the source's own codes are kept under new tables.
"""

import numpy as np

from kmeans_studio.imaging.colour import OPAQUE, SPACES, VISIBLE, pack, unpack
from kmeans_studio.imaging.remap import remap
from kmeans_studio.jobs import Job, Progress, finish
from kmeans_studio.native.threads import in_background
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.settings.image import Settings

_STAGE = "Encoding"


def outgrows_source(result: Result) -> Job[bool]:
    """Whether it is a GIF that is larger than its source GIF, though nothing was asked that should make it so."""
    settings = result.settings
    original = result.picture.original
    if original is None or not (result.picture.file_format == result.format == "gif"):
        return False
    asks_for_table = settings.palette or settings.delete or settings.recolour or settings.order != Settings.order
    asks_for_look = settings.dither not in ("auto", "none") or settings.min_region > 1 or settings.smooth
    if asks_for_table or asks_for_look:
        return False
    data = yield from in_background(_STAGE, result.encode)
    return len(data) > len(original)


def fit_source_size(result: Result) -> Job[None]:
    """For a result with one palette and no dither: make its file of the source's codes, if that is shorter."""
    from kmeans_studio.formats.images.reading import read_image
    from kmeans_studio.formats.images.writing.gif import with_other_colours

    if not (yield from outgrows_source(result)):
        return
    assert result.picture.original is not None

    def nearest(table: np.ndarray) -> np.ndarray:
        pixels = pack(np.pad(table, ((0, 0), (0, 1)))) | np.uint32(OPAQUE)
        pixels.flags.writeable = False
        indices, _ = finish(remap(pixels[None], result.colours.packed, SPACES[result.settings.space]))
        return unpack(result.colours.packed[indices[0]])[:, :3]

    data = with_other_colours(result.picture.original, nearest)
    # That file is another picture if, say, the source has a colour profile or there was no room for a clear entry.
    played = yield from in_background(_STAGE, lambda: read_image(data))
    for number, frame in enumerate(pack(played.frames)):
        yield Progress(_STAGE, number / len(played.frames))
        wanted = pack(result.shown(number))
        if ((frame != wanted) & (frame | wanted >= VISIBLE)).any():
            return
    result.files["gif"] = data
