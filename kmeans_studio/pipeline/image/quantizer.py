"""The stages for one picture, joined in order."""

from dataclasses import replace

from kmeans_studio.clustering.choosing import Sweep
from kmeans_studio.imaging.cloud import ColourCloud
from kmeans_studio.imaging.effort import sampling_for
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.palette_fitting import PaletteSettings
from kmeans_studio.imaging.rendering import RenderSettings
from kmeans_studio.jobs import Job
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.file_formats import format_of
from kmeans_studio.pipeline.image.arrange import Arranging
from kmeans_studio.pipeline.image.count import Placing, count_colours, place_colours
from kmeans_studio.pipeline.image.fit import Colours, Deleting, Wanted, after_deleting, find_colours, sweep_colours
from kmeans_studio.pipeline.image.goals import meet_goal
from kmeans_studio.pipeline.image.own_table import with_own_table
from kmeans_studio.pipeline.image.prepare import (
    Framing,
    Protecting,
    Protection,
    find_protection,
    frame_picture,
    settle_alpha,
)
from kmeans_studio.pipeline.image.render import assemble, render_picture, with_indices
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.pipeline.image.scenes import (
    FittedScene,
    Splitting,
    fit_scenes,
    leaving_an_index,
    place_moving_colours,
)
from kmeans_studio.pipeline.image.source_size import fit_source_size, outgrows_source
from kmeans_studio.pipeline.stage import Stage, part_of
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS


class Quantizer:
    """Each method runs the stages up to its own. A stage whose arguments have not changed is not run again, so a
    new K keeps the histogram, a new dither keeps the fit, and a new order keeps the picture."""

    def __init__(self, source: Picture) -> None:
        self.source = source
        self._frame = Stage(frame_picture)
        self._settle = Stage(settle_alpha)
        self._protect = Stage(find_protection)
        self._count = Stage(count_colours, keep=4)
        self._place = Stage(place_moving_colours if source.animated else place_colours)
        self._fit = Stage(find_colours, keep=64)
        self._split = Stage(fit_scenes, keep=8)
        self._render = Stage(render_picture)
        self._sweep = Stage(_sweep_histogram)

    def run(self, settings: Settings) -> Job[Result]:
        """The final result: a function of the source and the settings alone."""
        settings = self._with_format(settings)
        if settings.k == "auto":
            k = MAX_COLOURS if settings.has_goal else (yield from self.sweep(settings)).elbow
            settings = replace(settings, k=k)
        if settings.has_goal:
            most = yield from self.largest_useful_k(settings)
            framed = yield from self.framed(settings)
            return (yield from meet_goal(self.at_k, settings, most, framed))
        return (yield from self.at_k(settings))

    def framed(self, settings: Settings) -> Job[Picture]:
        """The picture that a result is compared with."""
        return self._frame(self.source, part_of(settings, Framing))

    def prepared(self, settings: Settings) -> Job[Picture]:
        """The picture that is quantized."""
        framed = yield from self.framed(settings)
        return (yield from self._settle(framed, format_of(self.source, settings.format)))

    def protection(self, settings: Settings) -> Job[Protection]:
        return self._protect(self.source, part_of(settings, Framing), part_of(settings, Protecting))

    def histogram(self, settings: Settings) -> Job[Histogram]:
        picture = yield from self.prepared(settings)
        protection = yield from self.protection(settings)
        sampling = sampling_for(settings.effort, settings.space, settings.fitted_k, picture.frames.size // 4)
        return (yield from self._count(picture, protection, sampling))

    def cloud(self, settings: Settings) -> Job[ColourCloud]:
        histogram = yield from self.histogram(settings)
        return (yield from self._place(histogram, part_of(settings, Placing)))

    def colours(self, settings: Settings) -> Job[Colours]:
        cloud = yield from self.cloud(settings)
        found = yield from self._fit(cloud, part_of(settings, Wanted), part_of(settings, PaletteSettings))
        return after_deleting(found, part_of(settings, Deleting))

    def at_k(self, settings: Settings) -> Job[Result]:
        """The result at the K of the settings, whatever their goal."""
        settings = self._with_format(settings)
        framed = yield from self.framed(settings)
        picture = yield from self.prepared(settings)
        used = with_own_table(picture, settings)
        scenes = yield from self._scenes(used)
        protection = yield from self.protection(used)
        compared = replace(framed, notices=picture.notices)

        def result_of(scenes: tuple[FittedScene, ...], rendering: RenderSettings) -> Job[Result]:
            colours = tuple(scene.as_key() for scene in scenes)
            rendered = yield from self._render(picture, protection, colours, rendering, settings.format == "gif")
            return assemble(compared, settings, scenes, rendered, part_of(used, Arranging))

        rendering = part_of(used, RenderSettings)
        result = yield from result_of(scenes, rendering)

        # A table can list a colour twice, and only the source's own indices tell those entries apart.
        if used is not settings and not _has_edits(settings) and picture.indices is not None and not result.patches:
            return with_indices(result, picture.indices)
        if (yield from outgrows_source(result)):
            plain = rendering._replace(dither="none", thrift=0)
            result = yield from result_of(((yield from self._whole(used)),), plain)
            yield from fit_source_size(result)
        return result

    def _with_format(self, settings: Settings) -> Settings:
        format = format_of(self.source, settings.format)
        return settings if format == settings.format else replace(settings, format=format)  # which checks them anew

    def _whole(self, settings: Settings) -> Job[FittedScene]:
        return FittedScene(0, (yield from self.histogram(settings)), (yield from self.colours(settings)))

    def _scenes(self, settings: Settings) -> Job[tuple[FittedScene, ...]]:
        picture = yield from self.prepared(settings)
        if not picture.animated or settings.fitted_k is None:
            return ((yield from self._whole(settings)),)
        histogram = yield from self.histogram(settings)
        if not (settings.one_palette or settings.palette or _has_edits(settings)):
            scenes = yield from self._split(
                picture,
                histogram,
                (yield from self.protection(settings)),
                part_of(settings, Splitting),
                part_of(settings, Placing),
                part_of(settings, Wanted),
                part_of(settings, PaletteSettings),
            )
            if scenes:
                return scenes
        return ((yield from self._whole(replace(settings, k=leaving_an_index(settings.fitted_k, histogram)))),)

    def sweep(self, settings: Settings) -> Job[Sweep]:
        # The elbow is a broad feature, which the coarsest histogram shows as well as any.
        settings = replace(settings, k="auto", effort="fast")
        histogram = yield from self.histogram(settings)
        return (yield from self._sweep(histogram, part_of(settings, Placing), part_of(settings, PaletteSettings)))

    def largest_useful_k(self, settings: Settings) -> Job[int]:
        most = MAX_COLOURS if settings.k == "auto" else settings.k
        histogram = yield from self.histogram(settings)
        distinct = len(histogram.colours) + histogram.has_clear + len(settings.locked)
        return min(most, distinct) if histogram.exact else most


def _has_edits(settings: Settings) -> bool:
    return bool(settings.delete or settings.recolour) or settings.order != Settings.order


def _sweep_histogram(histogram: Histogram, placing: Placing, settings: PaletteSettings) -> Job[Sweep]:
    cloud = yield from place_colours(histogram, placing)
    return (yield from sweep_colours(cloud, settings))
