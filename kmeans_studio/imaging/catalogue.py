"""Choosing a palette from a catalogue, such as a range of threads or paints.

This is Lloyd's iteration, with each centre moved to the nearest colour on offer.
"""

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.imaging.cloud import ColourCloud, errors_from
from kmeans_studio.imaging.palette_fitting import PaletteFit, PaletteSettings, fit_palette, given_palette
from kmeans_studio.jobs import Job, Progress, quietly


class _Catalogue:
    """Packed colours on offer, and the best that they could do for a cloud."""

    def __init__(self, cloud: ColourCloud, colours: np.ndarray) -> None:
        self._cloud = cloud
        self._colours = colours
        self._points = cloud.locate(colours)
        self._ideal, self._least_errors = errors_from(cloud, self._points)

    def nearest_to(self, centers: np.ndarray) -> np.ndarray:
        """Distinct colours, which may be fewer than the centres."""
        if not len(centers):
            return self._colours[:0]
        return self._colours[np.unique(nearest(centers, self._points))]

    def fill_up(self, chosen: np.ndarray, k: int) -> np.ndarray:
        """Give spare places to the colours that would help most: half of them at a time, since the gains overlap."""
        cloud = self._cloud
        while len(chosen) < k:
            _, errors = errors_from(cloud, cloud.locate(chosen))
            excess = cloud.samples.weights * (errors - self._least_errors)
            gains = np.bincount(self._ideal, excess, len(self._colours))
            gains[np.isin(self._colours, chosen)] = 0
            best = np.argsort(-gains, kind="stable")[: (k - len(chosen) + 1) // 2]
            best = best[gains[best] > 0]
            if not len(best):
                break
            chosen = np.concatenate([chosen, self._colours[best]])
        return chosen


def choose_from(
    cloud: ColourCloud, catalogue: np.ndarray, k: int, locked: np.ndarray, settings: PaletteSettings
) -> Job[PaletteFit]:
    """The `locked` colours, and the best of a catalogue to make `k`. Both are packed."""
    if not len(cloud.points) or k <= len(locked):
        return given_palette(cloud, locked)
    on_offer = _Catalogue(cloud, catalogue)
    weights = cloud.samples.weights
    free_fit = yield from quietly("Clustering", fit_palette(cloud, k, locked, settings))
    centers = free_fit.history[-1].centers
    best = locked
    history: list[Iteration] = []
    while True:
        picks = on_offer.nearest_to(centers[len(locked) :])
        colours = on_offer.fill_up(np.concatenate([locked, picks[~np.isin(picks, locked)]]), k)
        centers = cloud.locate(colours)
        labels, errors = errors_from(cloud, centers)
        inertia = float(errors @ weights)
        if history and inertia >= history[-1].inertia:
            return PaletteFit(best, tuple(history))
        best = colours
        history.append(Iteration(centers, inertia, "lloyd" if history else "start"))
        yield Progress("Clustering", None, history[-1])
        centers = tally(cloud.points, weights, labels, centers).means(centers)
