"""Moving fitted centres apart, so that a dither can mix more of the picture's colours from them.

K-means puts each centre at the mean of its cluster, so the outer half of every outer cluster lies beyond all
mixes of the palette: a sky's brightest part, or a petal's purest red. Here each colour is given the two entries
that a dither would mix for it, and the entries move towards whatever those mixes still miss.
"""

import numpy as np

from kmeans_studio.clustering.fitting import Fit
from kmeans_studio.clustering.nearest import nearest
from kmeans_studio.imaging.cloud import ColourCloud
from kmeans_studio.imaging.survey import size_share

_OVERSHOOT = 1.5  # the partner is the entry nearest to a point this many errors beyond the colour
_PUSH = 1.4  # times the mean miss; more trades sharp detail for smooth areas


def spread_for_dither(cloud: ColourCloud, fitted: Fit) -> np.ndarray:
    """The moved centres. A thumbnail is hardly dithered, so it keeps the means."""
    push = _PUSH * size_share(cloud.histogram.counts.sum())
    samples = cloud.samples
    points = samples.points
    centers = fitted.centers
    count = len(centers)
    errors = points - centers.take(fitted.labels, axis=0)
    partners = nearest(points + _OVERSHOOT * errors, centers, frame=samples.frame)
    misses = (errors + points - centers.take(partners, axis=0)) / 2

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(fitted.labels, values, count) + np.bincount(partners, values, count)

    # Protected pixels hold their entries in place.
    pulling = samples.weights - cloud.histogram.protected
    pulls = np.stack([summed(axis * pulling) for axis in misses.T], axis=1)
    return centers + push * pulls / np.maximum(summed(samples.weights), 1e-300)[:, None]
