"""Scenes of one picture: the final result, quick drafts of what is on screen, replayed iterations and steps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kmeans_studio.clustering.choosing import Sweep
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.stepping import Walk
from kmeans_studio.errors import SettingsError, StudioError
from kmeans_studio.formats.images.writing import held_palette
from kmeans_studio.imaging.cloud import ColourCloud
from kmeans_studio.imaging.colour import as_colours, as_packed, pack, unpack
from kmeans_studio.imaging.indices import count_indices, renumber
from kmeans_studio.imaging.palette_fitting import PaletteSettings
from kmeans_studio.imaging.rendering import RenderSettings, canonical, render
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.palette import CLEAR, Colour, to_hex
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.file_formats import format_of
from kmeans_studio.pipeline.image.arrange import Arranging, Entry, arrange
from kmeans_studio.pipeline.image.fit import Colours, Deleting, Wanted, after_deleting, find_colours
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.pipeline.image.shared import SharedFit, SharedPalette
from kmeans_studio.pipeline.image.tradeoffs import Tradeoff, tradeoffs
from kmeans_studio.pipeline.making import Output, make_output
from kmeans_studio.pipeline.preview import layers
from kmeans_studio.pipeline.preview.colour_plot import ColourPlot
from kmeans_studio.pipeline.preview.scenes import ImageScene, Layer, Look, Swatch, frame_at
from kmeans_studio.pipeline.stage import Stage, part_of
from kmeans_studio.project.image import ImageProject
from kmeans_studio.settings.compress import CompressSettings
from kmeans_studio.settings.fit import FitSettings
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

if TYPE_CHECKING:
    from kmeans_studio.pipeline.compress.compressed import Compressed

_DRAFT_FIRST_PIXELS = 3 * layers.DRAFT_PIXELS  # a larger picture is drafted before its final result


class _Shown(NamedTuple):
    """A picture's pixels as entries of a palette."""

    source: Layer  # the pixels, which may be only those in view
    indices: np.ndarray
    entries: tuple[Entry, ...]


class ImagePreview:
    def __init__(self, source: Picture, shared: SharedPalette | None = None) -> None:
        """`shared` is the palette of the list that the picture is in, for projects that use it."""
        self.source = source
        self.rough = layers.rough_layer(source)
        self._shared = shared
        self._quantizer = Quantizer(source)
        self._run = Stage(Quantizer.run, keep=2)  # so that Cancel and Undo are at once
        self._draft_fit = Stage(find_colours, keep=MAX_COLOURS)  # a drag goes over the same K again and again
        self._compress = Stage(_compress, keep=12)
        self._decode = Stage(_decode)
        self._walk = Stage(_walk)
        self._plot = Stage(_plot)
        self._original = Stage(layers.frame_layer)
        self._prepared = Stage(layers.frame_layer)
        self._uncropped = Stage(layers.frame_layer)
        self._decoded = Stage(layers.frame_layer)

    def final(self, project: ImageProject, look: Look) -> Job[ImageScene]:
        """On a large picture, a draft comes first, as the detail of a `Progress`."""
        if project.stepping:
            return (yield from self._stepped(project, look))
        shared = yield from self._shared_fit(project)
        settings = shared.settings if shared else project.settings
        picture = yield from self._quantizer.framed(settings)
        is_large = picture.frames.size // 4 > _DRAFT_FIRST_PIXELS or picture.animated
        is_slow = is_large and not self._run.remembers(self._quantizer, settings)
        if is_slow and settings.k != "auto" and not settings.has_goal:
            yield Progress("Drafting", None, (yield from self.draft(project, look)))

        result = yield from self._run(self._quantizer, settings)
        look = _within(picture, look)
        original = yield from self._original(picture, look.frame)
        shown = _Shown(original, result.scene_indices[look.frame], result.entries_of(look.frame))
        if look.mode == "segments" and settings.dither != "none":
            shown = yield from self._segments(result, shown)
        history = shared.history if shared else result.history
        scene = yield from self._scene(project, look, shown, history, shared.pixels if shared else None)
        scene = replace(scene, result=result)
        return (yield from self._with_compressed(scene, project, look)) if project.compress else scene

    def draft(self, project: ImageProject, look: Look) -> Job[ImageScene]:
        if project.stepping:
            return (yield from self._stepped(project, look._replace(depth=0)))
        settings = project.settings
        if settings.effort == "best":
            settings = replace(settings, effort="balanced")
        project = replace(project, settings=settings)
        shared = yield from quietly("Drafting", self._shared_fit(project))
        settings = shared.settings if shared else settings
        colours = yield from quietly("Drafting", self._draft_colours(settings))
        if look.mode == "segments":
            settings = replace(settings, dither="none")
        shown = yield from self._in_view(settings, look, colours.packed)
        history = shared.history if shared else colours.history
        return (yield from self._scene(project, look, shown, history, shared.pixels if shared else None))

    def replayed(self, project: ImageProject, final: ImageScene, iteration: int, look: Look) -> Job[ImageScene]:
        """The picture as the centres of one iteration would segment it."""
        assert final.result is not None
        project = replace(project, settings=replace(project.settings, k=final.result.settings.k))
        history = final.history[: iteration + 1]
        centers = history[-1].centers
        shown = yield from self._by_centers(project, look, centers, centers)
        return (yield from self._scene(project, look._replace(selected=()), shown, history))

    def compressed(self, picture: Picture, goal: CompressSettings) -> Job["Compressed"]:
        """`picture` is that of a scene."""
        return self._compress(picture, goal)

    def tradeoffs(self, settings: Settings) -> Job[tuple[Tradeoff, ...]]:
        return tradeoffs(self.source, settings)

    def sweep(self, project: ImageProject) -> Job[Sweep]:
        if project.shared_palette and self._shared:
            return self._shared.sweep(project.settings)
        return self._quantizer.sweep(project.settings)

    def result_apart(self, project: ImageProject) -> Job[Result]:
        """The final result, made without the caches, so that it does not disturb what is on screen."""
        project = yield from self.with_shared_palette(project)
        return (yield from Quantizer(self.source).run(project.settings))

    def output_apart(self, project: ImageProject) -> Job[Output]:
        return (yield from make_output(self.source, (yield from self.with_shared_palette(project))))

    def with_shared_palette(self, project: ImageProject) -> Job[ImageProject]:
        shared = yield from self._shared_fit(project)
        return replace(project, settings=shared.settings, shared_palette=False) if shared else project

    def for_another(self, source: Picture) -> "ImagePreview":
        """A preview of another picture of the same list."""
        return ImagePreview(source, self._shared)

    def _shared_fit(self, project: ImageProject) -> Job[SharedFit | None]:
        return (yield from self._shared.fit(project.settings)) if project.shared_palette and self._shared else None

    def _cloud(self, project: ImageProject) -> Job[ColourCloud]:
        """The colours that are clustered."""
        if project.shared_palette and self._shared:
            return self._shared.cloud(project.settings)
        return self._quantizer.cloud(project.settings)

    def _draft_colours(self, settings: Settings) -> Job[Colours]:
        """A large picture's fit goes on to try swaps, which a draft has no time for."""
        picture = yield from self._quantizer.framed(settings)
        if picture.frames.size // 4 <= _DRAFT_FIRST_PIXELS:
            return (yield from self._quantizer.colours(settings))
        cloud = yield from self._quantizer.cloud(settings)
        quick = part_of(settings, PaletteSettings)._replace(effort="fast")
        found = yield from self._draft_fit(cloud, part_of(settings, Wanted), quick)
        return after_deleting(found, part_of(settings, Deleting))

    def _stepped(self, project: ImageProject, look: Look) -> Job[ImageScene]:
        """Plain k-means from a random start, after `look.depth` steps."""
        settings = project.settings
        k = (yield from self.sweep(project)).elbow if settings.k == "auto" else settings.k
        cloud = yield from self._cloud(project)
        walk = yield from self._walk(cloud, k, settings.method, settings.seed)
        step = yield from walk.to(look.depth)
        # An update moves the centres, but each pixel stays in the cluster that it was last assigned to.
        assigned_by = step.trail[-1] if step.kind == "update" else step.centers
        shown = yield from self._by_centers(project, look, assigned_by, step.centers)
        path = tuple(Iteration(centers, 0.0, "lloyd") for centers in (*step.trail, step.centers))
        scene = yield from self._scene(project, look, shown, path)
        history = tuple(Iteration(step.centers, cost.inertia, cost.kind) for cost in step.costs)
        picture_layers = (scene.original,) if step.labels is None else scene.layers
        return replace(scene, history=history, layers=picture_layers, step=step)

    def _by_centers(self, project: ImageProject, look: Look, nearest: np.ndarray, shown_as: np.ndarray) -> Job[_Shown]:
        """Each pixel goes to the closest of the centres `nearest`, and takes the colour of that row of `shown_as`."""
        cloud = yield from self._cloud(project)
        clear = [CLEAR] if cloud.histogram.has_clear else []
        before = [*as_colours(cloud.colours_at(nearest)), *clear]
        after = [*as_colours(cloud.colours_at(shown_as)), *clear]
        plain = replace(project.settings, dither="none", min_region=0, smooth=False)
        mapped = canonical(as_packed(before))
        source, indices = yield from self._rendered_in_view(plain, look, mapped)
        # Clusters keep their own order, so that each swatch stays in its place from one step to the next.
        indices = renumber(indices, np.array([before.index(colour) for colour in as_colours(mapped)]))
        counts = count_indices(indices, len(after)).tolist()
        entries = tuple(Entry(colour, "", count, False, (colour,)) for colour, count in zip(after, counts, strict=True))
        return _Shown(source, indices, entries)

    def _in_view(self, settings: Settings, look: Look, colours: np.ndarray) -> Job[_Shown]:
        source, indices = yield from self._rendered_in_view(settings, look, colours)
        # Colours out of view are still in the palette, so none may look unused.
        counts = count_indices(indices, len(colours)) + 1
        entries, numbers = arrange(as_colours(colours), counts, part_of(settings, Arranging))
        return _Shown(source, renumber(indices, numbers), entries)

    def _rendered_in_view(self, settings: Settings, look: Look, colours: np.ndarray) -> Job[tuple[Layer, np.ndarray]]:
        framed = yield from self._quantizer.framed(settings)
        prepared = yield from self._quantizer.prepared(settings)
        layer_of = self._original if prepared is framed else self._prepared
        whole = yield from layer_of(prepared, _within(prepared, look).frame)
        source = layers.part_in_view(whole, look.viewport)
        settings = replace(settings, min_region=-(-settings.min_region // source.step**2))
        histogram = yield from self._quantizer.histogram(settings)
        rendering = render(source.pixels[None], colours, histogram, part_of(settings, RenderSettings))
        return source, (yield from quietly("Drafting", rendering))[0]

    def _segments(self, result: Result, shown: _Shown) -> Job[_Shown]:
        """Each pixel in its nearest entry."""
        sources = [(source, number) for number, entry in enumerate(shown.entries) for source in entry.sources]
        mapped = canonical(as_packed([source for source, _ in sources]))
        plain = part_of(replace(result.settings, dither="none"), RenderSettings)
        labels = yield from render(shown.source.pixels[None], mapped, result.histogram, plain)
        numbers = np.array([dict(sources)[colour] for colour in as_colours(mapped)])
        return shown._replace(indices=renumber(labels[0], numbers))

    def _with_compressed(self, scene: ImageScene, project: ImageProject, look: Look) -> Job[ImageScene]:
        assert project.compress is not None
        try:
            compressed = yield from self.compressed(scene.picture, project.compress)
        except StudioError as error:  # another format may do, so the scene stands
            return replace(scene, layers=(scene.original,), refusal=str(error))
        decoded = yield from self._decode(compressed)
        layer = yield from self._decoded(decoded, frame_at(decoded, sum(scene.picture.durations[: scene.frame])))
        return replace(scene, layers=(layers.decoded_layer(scene.original, layer, look),), compressed=compressed)

    def _scene(
        self,
        project: ImageProject,
        look: Look,
        shown: _Shown,
        history: tuple[Iteration, ...],
        shared_pixels: Mapping[Colour, int] | None = None,
    ) -> Job[ImageScene]:
        settings = project.settings
        picture = yield from self._quantizer.framed(settings)
        look = _within(picture, look)
        look = look._replace(selected=tuple(number for number in look.selected if number < len(shown.entries)))
        original = yield from self._original(picture, look.frame)

        colours = unpack(as_packed([entry.colour for entry in shown.entries]))
        table = pack(held_palette(colours, format_of(self.source, settings.format))[0])
        stacked = layers.indexed_layers(shown.source, shown.indices, table, look)
        if look.tool == "protect" and (levels := (yield from self._quantizer.protection(settings)).levels) is not None:
            stacked += (layers.protection_layer(original, levels),)
        uncropped = None
        if look.tool == "crop":
            first_frame = settings.trim.first - 1 if settings.trim and self.source.animated else 0
            uncropped = original if picture is self.source else (yield from self._uncropped(self.source, first_frame))

        colour_plot = yield from self._plot((yield from self._cloud(project)), look.projection)
        return ImageScene(
            frame=look.frame,
            picture=picture,
            swatches=_swatches(shown.entries, shared_pixels),
            entries=shown.entries,
            original=original,
            layers=stacked,
            indices=shown.indices,
            plot=colour_plot.plot(shown.entries, history, look.selected),
            history=history,
            uncropped=uncropped,
        )


def _within(picture: Picture, look: Look) -> Look:
    """A trim can leave the frame that was on show behind."""
    return look._replace(frame=min(look.frame, len(picture.frames) - 1))


def _swatches(entries: tuple[Entry, ...], shared_pixels: Mapping[Colour, int] | None) -> tuple[Swatch, ...]:
    """The shares of a shared palette are those over all its pictures."""
    pixels = [entry.pixels if shared_pixels is None else shared_pixels.get(entry.colour, 0) for entry in entries]
    total = max(1, sum(pixels))
    return tuple(
        Swatch(entry.colour, to_hex(entry.colour), count / total, entry.name, entry.locked)
        for entry, count in zip(entries, pixels, strict=True)
    )


def _compress(picture: Picture, goal: CompressSettings) -> Job["Compressed"]:
    from kmeans_studio.pipeline.compress.search import compress  # the lossy encoders are slow to import

    return compress(picture, goal)


def _decode(compressed: "Compressed") -> Job[Picture]:
    yield Progress("Decoding")
    return compressed.decoded()


def _walk(cloud: ColourCloud, k: int, method: str, seed: int) -> Job[Walk]:
    yield Progress("Stepping")
    if not len(cloud.points):
        raise SettingsError("The picture is wholly transparent, so it has no colours to cluster.")
    settings = FitSettings(k=min(k, len(cloud.points)), init="random", method=method, algorithm="lloyd", seed=seed)
    return Walk(cloud.samples, settings)


def _plot(cloud: ColourCloud, projection: str) -> Job[ColourPlot]:
    yield Progress("Drafting")
    return ColourPlot(cloud, projection)
