"""Part of the third stage: an animation whose colours change is cut into scenes, and each is fitted by itself."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from kmeans_studio.animation.cloud import AnimationCloud
from kmeans_studio.imaging.cloud import ColourCloud
from kmeans_studio.imaging.colour import pack
from kmeans_studio.imaging.effort import sampling_for
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.palette_fitting import PaletteSettings
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.count import Placing, count_colours
from kmeans_studio.pipeline.image.fit import Colours, Wanted, find_colours
from kmeans_studio.pipeline.image.prepare import Protection
from kmeans_studio.settings.limits import MAX_COLOURS


class Splitting(NamedTuple):
    format: str
    thrift: float
    quality: float | None


class SceneKey(NamedTuple):
    """A scene as the next stage sees it. Its colours are a tuple, so that equal colours are rendered once."""

    start: int
    histogram: Histogram
    colours: tuple[int, ...]  # packed, in canonical order


class FittedScene(NamedTuple):
    start: int
    histogram: Histogram
    colours: Colours

    def as_key(self) -> SceneKey:
        return SceneKey(self.start, self.histogram, tuple(self.colours.packed.tolist()))


def leaving_an_index(k: int, histogram: Histogram) -> int:
    """A frame needs an index that paints nothing. That is worth one colour of 256, unless all then fit."""
    if histogram.has_clear or _fits(histogram, k):
        return k
    return min(k, MAX_COLOURS - 1)


def place_moving_colours(histogram: Histogram, placing: Placing) -> Job[ColourCloud]:
    yield Progress("Counting colours")
    return AnimationCloud(histogram, placing.space, placing.style)


def fit_scenes(
    picture: Picture,
    whole: Histogram,
    protection: Protection,
    splitting: Splitting,
    placing: Placing,
    wanted: Wanted,
    settings: PaletteSettings,
) -> Job[tuple[FittedScene, ...]]:
    """The scenes, or none if one palette serves best."""
    assert wanted.fitted_k is not None
    k = wanted.fitted_k
    starts = yield from _scene_starts(picture, whole, k, splitting)
    if len(starts) == 1:
        return ()

    def fit(start: int, stop: int) -> Job[FittedScene]:
        part = replace(picture, frames=picture.frames[start:stop])
        sampling = sampling_for(settings.effort, placing.space, k, part.frames.size // 4)
        histogram = yield from count_colours(part, protection, sampling)
        # A GIF clears pixels for the scene that follows, so every scene needs the clear entry.
        histogram = replace(histogram, has_clear=whole.has_clear)
        cloud = yield from place_moving_colours(histogram, placing)
        colours = yield from find_colours(cloud, wanted._replace(fitted_k=leaving_an_index(k, histogram)), settings)
        return FittedScene(start, histogram, colours)

    scenes = []
    for start, stop in pairwise([*starts, len(picture.frames)]):
        scenes.append((yield from quietly("Fitting scenes", fit(start, stop), start / len(picture.frames))))
    return tuple(scenes)


def _scene_starts(picture: Picture, whole: Histogram, k: int, splitting: Splitting) -> Job[list[int]]:
    from kmeans_studio.animation.scenes import changing_scenes, exact_scenes

    # The scenes of an animated PNG share one table.
    most = (MAX_COLOURS - 1) // k if splitting.format == "png" else len(picture.frames)
    if most < 2 or _fits(whole, k) or (k == 1 and whole.has_clear):
        return [0]
    frames = pack(picture.frames)
    # A goal that has used up colours and thrift can still gain by more palettes, at up to twice the bytes.
    is_last_resort = splitting.quality is not None and splitting.thrift == 0 and k == MAX_COLOURS
    starts = yield from exact_scenes(frames, k - whole.has_clear, or_nearly=is_last_resort)
    if starts is not None and len(starts) <= most:
        return starts
    return changing_scenes(frames, k, splitting.thrift, most)


def _fits(histogram: Histogram, k: int) -> bool:
    return histogram.exact and len(histogram.colours) + histogram.has_clear <= k
