"""Scenes of one picture: the final result, quick drafts of what is on screen, and replayed iterations."""

from dataclasses import replace

import numpy as np

from kmeans_studio.clustering.choosing import Sweep
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.formats.images.writing import held_palette
from kmeans_studio.imaging.colour import as_colours, as_packed, pack, unpack
from kmeans_studio.imaging.display import boundaries, difference, reduced_levels
from kmeans_studio.imaging.indices import count_indices, renumber
from kmeans_studio.imaging.palette_fitting import ColourCloud
from kmeans_studio.imaging.rendering import canonical, render
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.native.compiling import frozen
from kmeans_studio.palette import to_hex
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.arrange import Entry, arrange, source_numbers
from kmeans_studio.pipeline.image.fit import sweep_colours
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.pipeline.image.shared import SharedPalette
from kmeans_studio.pipeline.image.tradeoffs import Tradeoff, tradeoffs
from kmeans_studio.pipeline.preview.colour_plot import ColourPlot
from kmeans_studio.pipeline.preview.scenes import DIFFERENCE_RANGE, ImageScene, Layer, Look, Swatch
from kmeans_studio.settings.image import Settings

_DRAFT_PIXELS = 600_000
_HEAT_STOPS = np.array([[0, 0, 0, 255], [110, 30, 110, 255], [235, 105, 40, 255], [255, 250, 190, 255]])
_HEAT = pack(
    np.stack([np.interp(np.arange(256), np.linspace(0, DIFFERENCE_RANGE, 4), x) for x in _HEAT_STOPS.T], axis=1)
)
_VEILS = (0xD8F4F4F4, 0xD8101010)  # over the rest, to set off dark and light colours
_EDGE = pack(np.array([[0, 0, 0, 0], [0, 0, 0, 200]]))


class ImagePreview:
    def __init__(self, picture: Picture, frame: int | None = None) -> None:
        """`frame` is the one that was chosen from the picture's file, if any."""
        self.picture, self.frame, self._quantizer = picture, frame, Quantizer(picture)
        # Something to show at once, even before any kernel is compiled.
        step = 1 + int((picture.width * picture.height / (2 * _DRAFT_PIXELS)) ** 0.5)
        self.rough = Layer(np.ascontiguousarray(self._quantizer.pixels[0, ::step, ::step]), None, [], step=step)
        self._original: tuple[int, Layer] | None = None
        self._plot: ColourPlot | None = None
        self._final: tuple[Settings, SharedPalette | None, Result, tuple[Iteration, ...]] | None = None
        self._segments: tuple[Result, np.ndarray] | None = None

    def original(self, frame: int = 0) -> Layer:
        if self._original is None or self._original[0] != frame:
            pixels = self._quantizer.pixels[frame]
            self._original = frame, Layer(pixels, None, reduced_levels(pixels))
        return self._original[1]

    def final(self, settings: Settings, look: Look, shared: SharedPalette | None) -> Job[ImageScene]:
        """On a large picture, a draft comes first, as the detail of a `Progress`."""
        if self._final is None or self._final[:2] != (settings, shared):
            if self.picture.frames.size > 12 * _DRAFT_PIXELS and settings.k != "auto" and not settings.has_goal:
                yield Progress("Drafting", None, (yield from self.draft(settings, look, shared)))
            own, history = (yield from shared.apply(settings)) if shared else (settings, None)
            result = yield from self._quantizer.run(own)
            self._final = settings, shared, result, history or result.history
        *_, result, history = self._final
        indices = result.frames[look.frame]
        if look.mode == "segments" and settings.dither != "none":
            if self._segments is None or self._segments[0] is not result:
                plain, mapped = replace(result.settings, dither="none"), result.colours.packed
                labels = yield from render(self._quantizer.pixels, mapped, result.histogram, plain)
                self._segments = result, renumber(labels, _numbers_in(result.entries, mapped))
            indices = self._segments[1][look.frame]
        cloud = yield from self._cloud(result.settings, shared)
        scene = self._scene(settings.format, look, self.original(look.frame), indices, result.entries, cloud, history)
        return replace(scene, result=result)

    def draft(self, settings: Settings, look: Look, shared: SharedPalette | None) -> Job[ImageScene]:
        quick = replace(settings, effort="balanced") if settings.effort == "best" else settings
        quick, history = (yield from quietly("Drafting", shared.apply(quick))) if shared else (quick, None)
        colours = yield from quietly("Drafting", self._quantizer.colours(quick))
        quick = replace(quick, dither="none") if look.mode == "segments" else quick
        cloud = yield from self._cloud(quick, shared)
        return (yield from self._on_screen(quick, look, colours.packed, cloud, history or colours.history))

    def replayed(self, scene: ImageScene, iteration: int, look: Look, shared: SharedPalette | None) -> Job[ImageScene]:
        """The picture as the centres of one iteration would segment it."""
        assert scene.result is not None
        result, history = scene.result, scene.history[: iteration + 1]
        made = result.settings
        plain = Settings(space=made.space, effort=made.effort, k=made.k, format=made.format, dither="none")
        cloud = yield from self._cloud(plain, shared)
        clear = np.zeros(int(cloud.histogram.has_clear), np.uint32)
        colours = canonical(np.concatenate([cloud.colours_at(history[-1].centers), clear]))
        return (yield from self._on_screen(plain, look._replace(selected=()), colours, cloud, history))

    def result_apart(self, settings: Settings, shared: SharedPalette | None) -> Job[Result]:
        """The final result, made without the caches, so that another thread may do it."""
        own = (yield from shared.apply(settings))[0] if shared else settings
        return (yield from Quantizer(self.picture).run(own))

    def sweep(self, settings: Settings, shared: SharedPalette | None) -> Job[Sweep]:
        if shared:
            return (yield from sweep_colours((yield from shared.cloud(settings)), settings))
        return (yield from self._quantizer.sweep(settings))

    def tradeoffs(self, settings: Settings) -> Job[tuple[Tradeoff, ...]]:
        return tradeoffs(self.picture, settings)

    def _cloud(self, settings: Settings, shared: SharedPalette | None) -> Job[ColourCloud]:
        """The colours that were clustered."""
        return (yield from shared.cloud(settings)) if shared else self._quantizer.cloud(settings)

    def _on_screen(
        self,
        used: Settings,
        look: Look,
        colours: np.ndarray,
        cloud: ColourCloud,
        history: tuple[Iteration, ...],
    ) -> Job[ImageScene]:
        """Render only what is in view, from the reduced copy that suits the zoom."""
        left, top, right, bottom, scale = look.viewport
        whole = self.original(look.frame)
        levels, level = [whole.pixels, *whole.reduced], 0
        area = max(1, right - left) * max(1, bottom - top)
        while level + 1 < len(levels) and (area / 4**level > _DRAFT_PIXELS or scale * 2**level <= 0.5):
            level += 1
        rows = slice(top >> level, (bottom >> level) + 1)
        pixels = frozen(np.ascontiguousarray(levels[level][rows, left >> level : (right >> level) + 1]))
        source = Layer(pixels, None, [], left >> level << level, top >> level << level, 2**level)
        used = replace(used, min_region=-(-used.min_region // 4**level))
        histogram = self._quantizer.histogram(used)
        indices = (yield from quietly("Drafting", render(pixels[None], colours, histogram, used)))[0]
        # Colours out of view are still in the palette, so none may look unused.
        entries, numbers = arrange(colours, count_indices(indices, len(colours)) + 1, used)
        return self._scene(used.format, look, source, renumber(indices, numbers), entries, cloud, history)

    def _scene(
        self, format: str, look: Look, source: Layer, indices: np.ndarray, entries: tuple[Entry, ...],
        cloud: ColourCloud, history: tuple[Iteration, ...],
    ) -> ImageScene:  # fmt: skip
        def layer(pixels: np.ndarray, table: np.ndarray) -> Layer:
            return replace(source, pixels=pixels, table=table, reduced=reduced_levels(pixels, table))

        held = pack(held_palette(unpack(as_packed([entry.colour for entry in entries])), format)[0])
        selected = tuple(number for number in look.selected if number < len(entries))
        layers = [
            layer(difference(source.pixels, indices, held), _HEAT)
            if look.mode == "difference"
            else layer(indices, held)
        ]
        if look.mode == "segments" and look.boundaries:
            layers.append(layer(boundaries(indices), _EDGE))
        if selected:
            chosen = np.isin(np.arange(len(entries)), selected)
            veil = _VEILS[int(unpack(held)[chosen, 1].mean() > 150)]
            layers.append(layer(indices, np.where(chosen, 0, veil).astype(np.uint32)))
        if self._plot is None or (self._plot.cloud, self._plot.projection) != (cloud, look.projection):
            self._plot = ColourPlot(cloud, look.projection)
        total = sum(entry.pixels for entry in entries)
        swatches = tuple(Swatch(x.colour, to_hex(x.colour), x.pixels / total, x.name, x.locked) for x in entries)
        plot = self._plot.plot(entries, history, selected)
        return ImageScene(
            look.frame, swatches, entries, self.original(look.frame), tuple(layers), indices, plot, history
        )


def _numbers_in(entries: tuple[Entry, ...], mapped: np.ndarray) -> np.ndarray:
    """Each mapped colour's entry. One that the dither left unused has none, so it joins the closest."""
    numbers = source_numbers(entries)
    gaps = np.abs(np.array(as_colours(mapped))[:, None] - np.array(list(numbers))).sum(2)
    return np.array(list(numbers.values()))[gaps.argmin(1)]
