"""The stages for one picture, in order, each cached by its inputs."""

from dataclasses import replace
from typing import Any

import numpy as np

from kmeans_studio.clustering.choosing import Sweep
from kmeans_studio.imaging.colour import pack
from kmeans_studio.imaging.effort import histogram_size
from kmeans_studio.imaging.histogram import Histogram, build_histogram
from kmeans_studio.imaging.indices import count_indices, renumber
from kmeans_studio.imaging.palette_fitting import ColourCloud
from kmeans_studio.imaging.rendering import render
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.arrange import arrange
from kmeans_studio.pipeline.image.fit import Colours, after_deleting, find_colours, sweep_colours
from kmeans_studio.pipeline.image.goals import meet_goal
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

_FITS_KEPT = 64


class Quantizer:
    """A new K keeps the histogram, a new dither keeps the fit, and a new order keeps the picture."""

    def __init__(self, picture: Picture) -> None:
        self.picture, self.pixels = picture, pack(picture.frames)
        self._histograms: dict[tuple[int, int], Histogram] = {}
        self._clouds: dict[tuple[Histogram, str], ColourCloud] = {}
        self._fits: dict[tuple[Any, ...], Colours] = {}
        self._sweeps: dict[tuple[Any, ...], Sweep] = {}
        self._rendered: tuple[Any, np.ndarray, np.ndarray] | None = None

    def run(self, settings: Settings) -> Job[Result]:
        """The final result: a function of the picture and the settings alone."""
        if settings.k == "auto":
            settings = replace(
                settings, k=MAX_COLOURS if settings.has_goal else (yield from self.sweep(settings)).elbow
            )
        if settings.has_goal:
            return (yield from meet_goal(self.at_k, settings, self.largest_useful_k(settings)))
        return (yield from self.at_k(settings))

    def at_k(self, settings: Settings) -> Job[Result]:
        colours = yield from self.colours(settings)
        key = (
            colours.packed.tobytes(),
            settings.space,
            settings.effort,
            settings.dither,
            settings.strength,
            settings.min_region,
            settings.pinned,
        )
        if self._rendered is None or self._rendered[0] != key:
            self._rendered = None
            indices = yield from render(self.pixels, colours.packed, self.histogram(settings), settings)
            self._rendered = key, indices, count_indices(indices, len(colours.packed))
        _, indices, counts = self._rendered
        entries, numbers = arrange(colours.packed, counts, settings)
        return Result(self.picture, settings, entries, renumber(indices, numbers), colours, self.histogram(settings))

    def histogram(self, settings: Settings) -> Histogram:
        size = histogram_size(settings, self.pixels.size)
        if size not in self._histograms:
            self._histograms[size] = build_histogram(self.picture.frames, *size)
        return self._histograms[size]

    def cloud(self, settings: Settings) -> ColourCloud:
        key = self.histogram(settings), settings.space
        if key not in self._clouds:
            self._clouds[key] = ColourCloud(self.histogram(settings), settings.space)
        return self._clouds[key]

    def colours(self, settings: Settings) -> Job[Colours]:
        key = settings.fit_key
        if key not in self._fits:
            yield Progress("Counting colours")
            found = yield from find_colours(self.cloud(settings), settings)
            self._fits = {**dict(list(self._fits.items())[-_FITS_KEPT:]), key: found}
        return after_deleting(self._fits[key], settings)

    def sweep(self, settings: Settings) -> Job[Sweep]:
        # The elbow is a broad feature, which the coarsest histogram shows as well as any.
        settings, key = replace(settings, effort="fast"), (settings.space, settings.seed)
        if key not in self._sweeps:
            self._sweeps[key] = yield from sweep_colours(self.cloud(settings), settings)
        return self._sweeps[key]

    def largest_useful_k(self, settings: Settings) -> int:
        histogram, most = self.histogram(settings), settings.k
        assert most != "auto"
        distinct = len(histogram.colours) + histogram.has_clear + len(settings.locked)
        return min(most, distinct) if histogram.exact else most
