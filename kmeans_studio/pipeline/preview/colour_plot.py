"""An image's colours as a scatter, in a choice of projection."""

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import nearest
from kmeans_studio.imaging.cloud import ColourCloud
from kmeans_studio.imaging.colour import OPAQUE, SPACES, as_packed, coordinates, unpack
from kmeans_studio.pipeline.image.arrange import Entry, source_numbers
from kmeans_studio.pipeline.preview.plotting import bounds_of, faded, principal_axes, trails_of
from kmeans_studio.pipeline.preview.scenes import COLOUR_PROJECTIONS, Dots, Plot

# Columns of (Oklab's L, a and b, then red, green and blue), in the order of COLOUR_PROJECTIONS.
_COLUMNS = dict(zip(COLOUR_PROJECTIONS, [None, [1, 2], [0, 1], [0, 2], [3, 4], [3, 5], [4, 5]], strict=True))
_MOST_DOTS = 30_000


class ColourPlot:
    def __init__(self, cloud: ColourCloud, projection: str) -> None:
        self.cloud, self.projection, histogram = cloud, projection, cloud.histogram
        # Common colours are drawn last, on top.
        self._shown = np.argsort(histogram.counts, kind="stable")[-_MOST_DOTS:]
        colours = histogram.colours[self._shown] | OPAQUE
        self._mean, self._axes = np.zeros(3), np.eye(3, 2)
        if _COLUMNS[projection] is None and len(colours) > 2:
            self._mean, self._axes, _ = principal_axes(self._features(colours)[:, :3])
        places = self._project(colours)
        self._dots = Dots(places, colours, bounds_of(places), COLOUR_PROJECTIONS[projection])

    @staticmethod
    def _features(colours: np.ndarray) -> np.ndarray:
        return np.hstack([coordinates(colours | OPAQUE, SPACES["oklab"])[:3].T, unpack(colours)[:, :3]]).astype(float)

    def _project(self, colours: np.ndarray) -> np.ndarray:
        features, columns = self._features(colours), _COLUMNS[self.projection]
        return np.ascontiguousarray(features[:, columns] if columns else (features[:, :3] - self._mean) @ self._axes)

    def plot(self, entries: tuple[Entry, ...], history: tuple[Iteration, ...], selected: tuple[int, ...]) -> Plot:
        dots = self._dots
        if selected and len(dots.places):
            numbers = source_numbers(entries)
            labels = nearest(self.cloud.points[self._shown], self.cloud.locate(as_packed(list(numbers))))
            chosen = np.isin(list(numbers.values()), selected)[labels]
            order = np.argsort(chosen, kind="stable")
            dots = Dots(dots.places[order], faded(dots.colours, chosen, 10)[order], dots.bounds, dots.axes)
        centers = self._project(as_packed([(entry.sources or (entry.colour,))[0] for entry in entries]))
        centers[[entry.colour[3] == 0 for entry in entries]] = np.nan  # the clear entry has no colour to plot
        return Plot(dots, centers, trails_of(history, lambda points: self._project(self.cloud.colours_at(points))))
