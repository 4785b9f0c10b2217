"""Small patches of a clearly different colour, such as a logo or a warning light, which k-means would average away."""

import numpy as np

from kmeans_studio.clustering.fitting import Fit
from kmeans_studio.clustering.nearest import distances, squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.swaps import merge_cheapest
from kmeans_studio.imaging.colour import OPAQUE
from kmeans_studio.imaging.histogram import Histogram

_DISTANCE = 0.125  # in Oklab: another colour, not another shade
_RADIUS = 0.07
_SHARE = 1e-4  # of the picture; a smaller patch must be a vivid colour
_VIVID = 0.2  # how far that is from its centre, lightness aside
_PIXELS = 8
_TRIES = 8


def rescue_accents(histogram: Histogram, samples: Samples, result: Fit, held: int) -> tuple[Samples, np.ndarray] | None:
    """Samples that weigh the accents enough to keep them, and centres that include them; None if none is lost."""
    k, points, counts = len(result.centers), samples.points, histogram.counts
    errors, whole = squared_errors(points, result.labels, result.centers), counts.sum()
    solid = histogram.colours >= OPAQUE  # a soft edge is no accent
    far = np.flatnonzero(solid & (errors > max(_DISTANCE**2, 9 * result.inertia / whole)))
    fewest = max(_PIXELS, 0 if histogram.exact else 2 * counts.min())  # one stray sample is not a patch
    accents = list[np.ndarray]()
    for _ in range(_TRIES):
        if counts[far].sum() < fewest:
            break
        seed = far[(counts[far] ** 0.5 * errors[far] ** 2).argmax()]
        near = ((points - points[seed]) ** 2).sum(1) < _RADIUS**2
        patch, far = far[near[far]], far[~near[far]]
        vivid = np.hypot(*(points[seed] - result.centers[result.labels[seed]])[1:3]) > _VIVID
        # The far end of a broad smear of colour has most of its neighbours on the near side.
        if counts[patch].sum() >= max(fewest, 0 if vivid else _SHARE * whole, 0.6 * counts[near].sum()):
            accents.append(patch)
    if not (accents := accents[: (k - held + 1) // 4]):
        return None
    kept = _isolated(result, held)
    weights = np.array(samples.weights)
    for patch in accents + [np.flatnonzero(result.labels == cluster) for cluster in kept]:
        weights[patch] *= max(1.0, whole / (2 * k) / weights[patch].sum())
    others = merge_cheapest(result.centers, np.bincount(result.labels, weights, k), k - len(accents), held)
    return Samples(points, weights), np.vstack([others, *(np.average(points[x], 0, counts[x]) for x in accents)])


def _isolated(result: Fit, held: int) -> np.ndarray:
    """The clusters that are accents already, and so must not be merged away to make room."""
    gaps = distances(result.centers, result.centers) + np.diag(np.full(len(result.centers), np.inf))
    small = (result.weights < result.weights.mean() / 8) & (np.hypot(*result.centers.T[1:3]) > _DISTANCE)
    return held + np.flatnonzero((small & (gaps.min(1) > 1.5 * _DISTANCE))[held:])
