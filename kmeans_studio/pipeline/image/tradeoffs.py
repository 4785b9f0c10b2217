"""Bytes and error against K, for the chart."""

from dataclasses import replace
from typing import NamedTuple

from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.native.threads import in_background
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.settings.image import Settings

_KS = (2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_EXACT_PIXELS = 2**21
_BANDS = 8


class Tradeoff(NamedTuple):
    k: int
    size: int
    quality: float
    psnr: float
    estimated: bool  # from bands across a large picture


def tradeoffs(picture: Picture, settings: Settings) -> Job[tuple[Tradeoff, ...]]:
    """Each point also arrives, with those before it, as the detail of a `Progress`."""
    frames, share = picture.frames, 1.0
    rows = max(8, _EXACT_PIXELS // 2 // (_BANDS * picture.width * len(frames)))
    if frames.size // 4 > _EXACT_PIXELS and _BANDS * rows < picture.height:
        tops = [(2 * band + 1) * (picture.height - rows) // (2 * _BANDS) for band in range(_BANDS)]
        frames, share = (
            frames.take([top + row for top in tops for row in range(rows)], 1),
            _BANDS * rows / picture.height,
        )
        picture = replace(picture, frames=frames, original=None)
    quantizer, found = Quantizer(picture), tuple[Tradeoff, ...]()
    most = quantizer.largest_useful_k(settings)
    ks = sorted({min(max(k, len(settings.locked)), most) for k in _KS})
    for k in ks:
        stage, done = "Measuring each K", len(found) / len(ks)
        result = yield from quietly(stage, quantizer.at_k(replace(settings, k=k)), done)
        size = len((yield from quietly(stage, in_background(stage, result.encode), done)))
        found += (Tradeoff(k, round(size / share), result.quality, result.psnr, share < 1),)
        yield Progress(stage, len(found) / len(ks), found)
    return found
