"""Bytes and error against K, for the chart."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.native.threads import in_background
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.file_formats import format_of
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.settings.image import Settings

_KS = (2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_EXACT_PIXELS = 2**21
_BANDS = 8
_STAGE = "Measuring each K"


class Tradeoff(NamedTuple):
    k: int
    size: int
    quality: float
    psnr: float
    estimated: bool  # from bands across a large picture


def tradeoffs(source: Picture, settings: Settings) -> Job[tuple[Tradeoff, ...]]:
    """Each point also arrives, with those before it, as the detail of a `Progress`."""
    quantizer = Quantizer(source)
    framed = yield from quantizer.framed(settings)
    sample = _bands_of(framed)
    share = sample.height / framed.height
    if share < 1:
        quantizer = Quantizer(sample)
        settings = replace(settings, crop=None, resize=None, trim=None, fps=None, protect=None, stroke=())
        settings = replace(settings, format=format_of(source, settings.format))

    def measure(result: Result, k: int) -> Tradeoff:
        return Tradeoff(k, round(len(result.encode()) / share), result.quality, result.psnr, share < 1)

    most = yield from quantizer.largest_useful_k(settings)
    ks = sorted({min(max(k, len(settings.locked)), most) for k in _KS})
    found: tuple[Tradeoff, ...] = ()
    for k in ks:
        done = len(found) / len(ks)
        result = yield from quietly(_STAGE, quantizer.at_k(replace(settings, k=k)), done)
        point = yield from quietly(_STAGE, in_background(_STAGE, partial(measure, result, k)), done)
        found += (point,)
        yield Progress(_STAGE, len(found) / len(ks), found)
    return found


def _bands_of(picture: Picture) -> Picture:
    """Rows from all down a large picture, to stand for the whole; or a small picture itself."""
    frames = picture.frames
    rows = max(8, _EXACT_PIXELS // 2 // (_BANDS * picture.width * len(frames)))
    if frames.size // 4 <= _EXACT_PIXELS or _BANDS * rows >= picture.height:
        return picture
    tops = [(2 * band + 1) * (picture.height - rows) // (2 * _BANDS) for band in range(_BANDS)]
    chosen = [top + row for top in tops for row in range(rows)]
    return replace(picture, frames=frames.take(chosen, axis=1), original=None, table=None, indices=None)
