"""One palette for many pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.imaging.effort import histogram_size
from kmeans_studio.imaging.histogram import Histogram, merge_histograms
from kmeans_studio.imaging.palette_fitting import ColourCloud, errors_from
from kmeans_studio.jobs import Job, quietly
from kmeans_studio.native.threads import spread_job
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.arrange import arrange, as_palette
from kmeans_studio.pipeline.image.edits import without_edits
from kmeans_studio.pipeline.image.fit import Colours, after_deleting, deletions, find_colours, sweep_colours
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

_MERGE_EVERY = 32  # histograms, so that memory does not grow with the number of files
_TITLE = "Shared palette"


class SharedPalette:
    """Unless `strict`, files that cannot be read are left out: they fail by name when their turn comes."""

    def __init__(self, readers: Sequence[Callable[[], Picture]], strict: bool = False) -> None:
        self._readers, self._strict = readers, strict
        self._clouds: dict[Any, ColourCloud] = {}

    def apply(self, settings: Settings) -> Job[tuple[Settings, tuple[Iteration, ...]]]:
        """Settings that give every picture the same table in the same order, and the history of its fit."""
        settings, colours, counts = yield from self._fit(settings)
        order = settings.order
        if order == "share":  # each picture has shares of its own
            order = _edited(settings, colours, counts).colours
        palette = as_palette(arrange(colours.packed, counts, without_edits(settings))[0], _TITLE)
        deleted = deletions(colours.packed, settings)  # an exact palette takes only its very colours
        shared = replace(
            settings, palette=palette, palette_mode="exact", order=order, lock=settings.locked, delete=deleted
        )
        return shared, colours.history

    def palette(self, settings: Settings) -> Job[Palette]:
        return _edited(*(yield from self._fit(settings)))

    def cloud(self, settings: Settings) -> Job[ColourCloud]:
        settings = replace(settings, k=MAX_COLOURS)  # one histogram serves every K
        key = histogram_size(settings, 0), settings.space
        if key not in self._clouds:
            self._clouds[key] = ColourCloud((yield from self._histogram(settings)), settings.space)
        return self._clouds[key]

    def _fit(self, settings: Settings) -> Job[tuple[Settings, Colours, np.ndarray]]:
        if settings.has_goal and not settings.exact_palette:
            raise SettingsError("A shared palette needs a number of colours, not a size or quality goal.")
        cloud = yield from self.cloud(settings)
        if settings.k == "auto":
            settings = replace(settings, k=(yield from sweep_colours(cloud, settings)).elbow)
        colours = yield from find_colours(cloud, settings)
        counts = np.ones(len(colours.packed), np.int64)
        if len(cloud.points):
            labels, _ = errors_from(cloud, cloud.locate(colours.packed))
            counts += np.bincount(labels, cloud.histogram.counts, len(counts)).astype(np.int64)
        return settings, colours, counts

    def _histogram(self, settings: Settings) -> Job[Histogram]:
        faults: list[FileError] = []

        def count(read: Callable[[], Picture]) -> Histogram | None:
            try:
                own = Quantizer(read()).histogram(settings)
                # By pixels alone, a small sprite would have no say beside a photo.
                return replace(own, importance=own.importance / np.sqrt(max(1, own.counts.sum())))
            except FileError as error:
                faults.append(error)
                return None

        joint: list[Histogram] = []
        for start in range(0, len(self._readers), _MERGE_EVERY):
            tasks = [(read,) for read in self._readers[start : start + _MERGE_EVERY]]
            parts = yield from quietly("Reading colours", spread_job("", count, tasks), start / len(self._readers))
            if found := joint + [part for part in parts if part is not None]:
                joint = [merge_histograms(found)]
        if not joint or (faults and self._strict):
            raise faults[0] if faults else SettingsError("A shared palette needs at least one image.")
        return joint[0]


def shared_by_files(paths: Sequence[Path], frame: int | None = None) -> SharedPalette:
    return SharedPalette([partial(read_image, path, frame=frame) for path in paths])


def _edited(settings: Settings, colours: Colours, counts: np.ndarray) -> Palette:
    kept = np.isin(colours.packed, after_deleting(colours, settings).packed)
    return as_palette(arrange(colours.packed[kept], counts[kept], settings)[0], _TITLE)
