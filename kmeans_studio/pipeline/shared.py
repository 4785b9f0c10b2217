"""One palette for many pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.imaging.histogram import Histogram, merge_histograms
from kmeans_studio.imaging.palette_fitting import ColourCloud, errors_from
from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import spread_job
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.arranging import arrange, as_palette
from kmeans_studio.pipeline.colours import after_deleting, find_colours, sweep_colours
from kmeans_studio.pipeline.edits import without_edits
from kmeans_studio.pipeline.quantizer import Quantizer
from kmeans_studio.settings import Settings

_MERGE_EVERY = 32  # histograms, so that memory does not grow with the number of files


def joint_histogram(
    readers: Sequence[Callable[[], Picture]], settings: Settings, strict: bool = False
) -> Job[Histogram | None]:
    """Unless `strict`, files that cannot be read are left out; they fail by name when their own turn comes."""

    def count(read: Callable[[], Picture]) -> Histogram | None:
        try:
            return Quantizer(read()).histogram(settings)
        except FileError:
            if strict:
                raise
            return None

    joint: list[Histogram] = []
    for start in range(0, len(readers), _MERGE_EVERY):
        parts = yield from spread_job(
            "Reading colours", count, [(x,) for x in readers[start : start + _MERGE_EVERY]]
        )
        if found := joint + [part for part in parts if part is not None]:
            joint = [merge_histograms(found)]
    return joint[0] if joint else None


def share_palette(cloud: ColourCloud, settings: Settings) -> Job[tuple[Settings, Palette]]:
    """Settings that give every picture the same table, fitted to `cloud`; and that table after any edits."""
    if settings.has_goal and not settings.exact_palette:
        raise SettingsError("A shared palette needs a number of colours, not a size or quality goal.")
    if settings.k == "auto":
        settings = replace(settings, k=(yield from sweep_colours(cloud, settings)).elbow)
    found = yield from find_colours(cloud, settings)
    colours = found.packed
    counts = np.ones(len(colours), np.int64)
    if len(cloud.points):
        labels, _ = errors_from(cloud, cloud.locate(colours))
        counts += np.bincount(labels, cloud.histogram.counts, len(colours)).astype(np.int64)
    palette = as_palette(arrange(colours, counts, without_edits(settings))[0], "Shared palette")
    kept = np.isin(colours, after_deleting(found, settings).packed)
    edited, _ = arrange(colours[kept], counts[kept], settings)
    final = as_palette(edited, palette.title)
    order = final.colours if settings.order == "share" else settings.order  # each picture has its own shares
    return replace(settings, palette=palette, palette_mode="exact", order=order, lock=settings.locked), final
