"""One palette for many pictures: their histograms are merged and fed to the same fit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.choosing import Sweep
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.errors import SettingsError, StudioError
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.imaging.cloud import ColourCloud, errors_from
from kmeans_studio.imaging.colour import VISIBLE, as_colours
from kmeans_studio.imaging.histogram import Histogram, merge_histograms
from kmeans_studio.imaging.palette_fitting import PaletteSettings
from kmeans_studio.jobs import Job, finish, quietly
from kmeans_studio.native.threads import spread_job
from kmeans_studio.palette import Colour, Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.inputs import Input
from kmeans_studio.pipeline.image.arrange import Arranging, arrange, as_palette
from kmeans_studio.pipeline.image.count import Placing, place_colours
from kmeans_studio.pipeline.image.edits import without_edits
from kmeans_studio.pipeline.image.fit import Deleting, Wanted, after_deleting, deletions, find_colours, sweep_colours
from kmeans_studio.pipeline.image.prepare import Framing, Protecting
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.stage import Stage, part_of
from kmeans_studio.settings.image import Settings

_MERGE_EVERY = 32  # histograms, so that memory does not grow with the number of files
_TITLE = "Shared palette"


class _Counting(NamedTuple):
    effort: str
    format: str


class _Counted(NamedTuple):
    histogram: Histogram
    pixels: int  # with the clear ones, which a histogram leaves out


class SharedFit(NamedTuple):
    settings: Settings  # these give every picture the same table in the same order
    palette: Palette  # that table
    history: tuple[Iteration, ...]
    pixels: dict[Colour, int]  # of each entry, over all the pictures


class SharedPalette:
    """Unless `strict`, pictures that cannot be read or cropped are left out: they fail by name in their turn."""

    def __init__(self, readers: Sequence[Callable[[], Picture]], strict: bool = False) -> None:
        self._readers = readers
        self._strict = strict
        self._count = Stage(self._count_all, keep=2)
        self._place = Stage(place_colours)
        self._fit = Stage(find_colours, keep=64)
        self._sweep = Stage(sweep_colours)

    def cloud(self, settings: Settings) -> Job[ColourCloud]:
        counted = yield from self._counted(settings)
        return (yield from self._place(counted.histogram, part_of(settings, Placing)))

    def _counted(self, settings: Settings) -> Job[_Counted]:
        return self._count(part_of(settings, Framing), part_of(settings, Protecting), part_of(settings, _Counting))

    def sweep(self, settings: Settings) -> Job[Sweep]:
        cloud = yield from self.cloud(settings)
        return (yield from self._sweep(cloud, part_of(settings, PaletteSettings)))

    def fit(self, settings: Settings) -> Job[SharedFit]:
        if settings.has_goal and not settings.exact_palette:
            raise SettingsError("A shared palette needs a number of colours, not a size or quality goal.")
        if settings.k == "auto":
            settings = replace(settings, k=(yield from self.sweep(settings)).elbow)
        cloud = yield from self.cloud(settings)
        colours = yield from self._fit(cloud, part_of(settings, Wanted), part_of(settings, PaletteSettings))
        deleting = part_of(settings, Deleting)
        kept = after_deleting(colours, deleting).packed
        pixels = _pixels_of(kept, cloud, (yield from self._counted(settings)).pixels)
        entries, _ = arrange(as_colours(kept), pixels, part_of(settings, Arranging))
        palette = as_palette(entries, _TITLE)

        # Each picture gets the palette before its edits, and the edits, so that merged entries keep their pixels.
        unedited, _ = arrange(
            as_colours(colours.packed), np.ones(len(colours.packed), int), part_of(without_edits(settings), Arranging)
        )
        for_each = replace(
            settings,
            palette=as_palette(unedited, _TITLE),
            palette_mode="exact",
            lock=settings.locked,
            delete=deletions(colours.packed, deleting),  # an exact palette takes only its very colours
            order=palette.colours if settings.order == "share" else settings.order,  # each has shares of its own
        )
        return SharedFit(for_each, palette, colours.history, {entry.colour: entry.pixels for entry in entries})

    def _count_all(self, framing: Framing, protecting: Protecting, counting: _Counting) -> Job[_Counted]:
        # With K left open, one histogram serves every K.
        settings = Settings(k="auto", **framing._asdict(), **protecting._asdict(), **counting._asdict())
        faults: list[StudioError] = []
        sizes: list[int] = []

        def count(read: Callable[[], Picture]) -> Histogram | None:
            try:
                quantizer = Quantizer(read())
                own = finish(quantizer.histogram(settings))
            except StudioError as error:
                faults.append(error)
                return None
            sizes.append(finish(quantizer.prepared(settings)).frames.size // 4)
            # By pixels alone, a small sprite would have no say beside a photo.
            return replace(own, importance=own.importance / np.sqrt(max(1, own.counts.sum())))

        merged: list[Histogram] = []
        for start in range(0, len(self._readers), _MERGE_EVERY):
            tasks = [(read,) for read in self._readers[start : start + _MERGE_EVERY]]
            parts = yield from quietly("Reading colours", spread_job("", count, tasks), start / len(self._readers))
            merged += [part for part in parts if part is not None]
            if merged:
                merged = [merge_histograms(merged)]
        if faults and (self._strict or not merged):
            raise faults[0]
        if not merged:
            raise SettingsError("A shared palette needs at least one image.")
        return _Counted(merged[0], sum(sizes))


def shared_by_files(inputs: Sequence[Input], frame: int | None = None) -> SharedPalette:
    return SharedPalette([partial(read_image, entry.path, frame=frame) for entry in inputs if not entry.is_special])


def _pixels_of(colours: np.ndarray, cloud: ColourCloud, total: int) -> np.ndarray:
    """How many pixels are nearest to each colour, plus one so that none is dropped as unused."""
    pixels = np.ones(len(colours), np.int64)
    visible = colours >= VISIBLE
    counts = cloud.histogram.counts
    if len(cloud.points) and visible.any():
        labels, _ = errors_from(cloud, cloud.locate(colours[visible]))
        pixels[visible] += np.bincount(labels, counts, visible.sum()).astype(np.int64)
    if cloud.histogram.has_clear:
        pixels[~visible] += max(0, total - int(counts.sum()))
    return pixels
