"""Choosing a palette from a catalogue, such as a range of threads or paints."""

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.imaging.palette_fitting import (
    ColourCloud,
    PaletteFit,
    PaletteSettings,
    errors_from,
    fit_palette,
    given_palette,
)
from kmeans_studio.jobs import Job, Progress, quietly


def choose_from(
    cloud: ColourCloud, catalogue: np.ndarray, k: int, locked: np.ndarray, settings: PaletteSettings
) -> Job[PaletteFit]:
    """The best `k` of a catalogue: Lloyd's iteration with each centre moved to the nearest colour on offer."""
    if not len(cloud.points) or k <= len(locked):
        return given_palette(cloud, locked)
    offered, weights, held = cloud.locate(catalogue), cloud.samples.weights, len(locked)
    ideal, floor = errors_from(cloud, offered)
    centers = (yield from quietly("Clustering", fit_palette(cloud, k, locked, settings))).history[-1].centers
    best, history = locked, list[Iteration]()
    while True:
        picks = catalogue[np.unique(nearest(centers[held:], offered))] if len(centers) > held else locked[:0]
        colours = np.concatenate([locked, picks[~np.isin(picks, locked)]])
        while True:
            labels, errors = errors_from(cloud, centers := cloud.locate(colours))
            # Spare places go to the colours that would help most, a few at a time since they overlap.
            gains = np.bincount(ideal, weights * (errors - floor), len(catalogue)) * ~np.isin(catalogue, colours)
            added = np.argsort(-gains, kind="stable")[: -(-(k - len(colours)) // 2)]
            if not (gains[added] > 0).any():
                break
            colours = np.concatenate([colours, catalogue[added[gains[added] > 0]]])
        if history and errors @ weights >= history[-1].inertia:
            return PaletteFit(best, tuple(history))
        best = colours
        history.append(Iteration(centers, float(errors @ weights), "lloyd" if history else "start"))
        yield Progress("Clustering", None, history[-1])
        centers = tally(cloud.points, weights, labels, centers).means(centers)
