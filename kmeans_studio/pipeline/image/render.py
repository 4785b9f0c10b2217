"""The fourth stage: which colour each pixel takes."""

from dataclasses import dataclass

import numpy as np

from kmeans_studio.imaging.colour import pack
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.indices import count_indices
from kmeans_studio.imaging.rendering import RenderSettings, render
from kmeans_studio.jobs import Job
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.prepare import Protection


@dataclass(frozen=True, eq=False)
class Rendered:
    indices: np.ndarray  # (frames, height, width), into the colours that were given
    counts: np.ndarray  # the pixels of each colour


def render_picture(
    picture: Picture,
    protection: Protection,
    histogram: Histogram,
    colours: tuple[int, ...],
    settings: RenderSettings,
) -> Job[Rendered]:
    """`colours` are packed, in canonical order. They come as a tuple so that equal colours are rendered once."""
    packed = np.array(colours, np.uint32)
    indices = yield from render(pack(picture.frames), packed, histogram, settings, protection.levels)
    return Rendered(indices, count_indices(indices, len(packed)))
