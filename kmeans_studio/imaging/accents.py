"""Small patches of a clearly different colour, such as a logo or a warning light, which k-means would average away.

The eye goes to such a patch, so its error counts many times over. It still has to compete: it gets an entry only
if that mends more than is lost by merging the two closest other entries.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.fitting import Fit
from kmeans_studio.clustering.nearest import distances, squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.swaps import merge_cheapest, merge_costs
from kmeans_studio.imaging.cloud import chroma
from kmeans_studio.imaging.colour import OPAQUE
from kmeans_studio.imaging.histogram import Histogram

_DISTANCE = 0.125  # in Oklab: another colour, not another shade
_TYPICAL_ERRORS = 3  # an accent is at least so far from its centre, too
_RADIUS = 0.07  # of a patch
_SHARE = 1e-4  # of the picture; a smaller patch must be a vivid colour
_VIVID = 0.2  # how far that is from its centre, lightness aside
_PIXELS = 8
_TRIES = 8


class Rescue(NamedTuple):
    samples: Samples  # which weigh the accents enough to keep them
    centers: np.ndarray  # which include them


def rescue_accents(histogram: Histogram, samples: Samples, fitted: Fit, held: int) -> Rescue | None:
    """A better start for a second fit, or None if no accent earns an entry. The first `held` centres are locked."""
    k = len(fitted.centers)
    errors = squared_errors(samples.points, fitted.labels, fitted.centers)
    patches = _find_patches(histogram, samples.points, fitted, errors)
    if not patches:
        return None

    weights = np.array(samples.weights)
    fair_share = weights.sum() / (2 * k)

    def make_heavy(members: np.ndarray) -> None:
        weights[members] *= max(1.0, fair_share / weights[members].sum())

    for cluster in _isolated(fitted, held):
        make_heavy(np.flatnonzero(fitted.labels == cluster))
    cluster_weights = np.bincount(fitted.labels, weights, k)
    losses = _merge_losses(fitted.centers, cluster_weights, held)[: (k - held + 1) // 4]

    def mended(patch: np.ndarray) -> float:
        return _emphasis(k) * float(histogram.counts[patch] @ errors[patch])

    patches.sort(key=mended, reverse=True)
    accents = [patch for patch, loss in zip(patches, losses, strict=False) if mended(patch) > loss]
    if not accents:
        return None
    for patch in accents:
        make_heavy(patch)
    others = merge_cheapest(fitted.centers, cluster_weights, k - len(accents), held)
    added = [np.average(samples.points[patch], 0, histogram.counts[patch]) for patch in accents]
    return Rescue(Samples(samples.points, weights), np.vstack([others, *added]))


def _emphasis(k: int) -> float:
    """How many times over an accent's error counts. A small palette has no entry to spare for a speck."""
    return (k / 3.5) ** 3


def _merge_losses(centers: np.ndarray, weights: np.ndarray, held: int) -> np.ndarray:
    """The inertia that giving up each centre would add, least first."""
    weights = np.maximum(weights, 1e-300)
    weights[:held] = np.inf
    costs, _ = merge_costs(centers, weights)
    return np.sort(costs)


def _find_patches(histogram: Histogram, points: np.ndarray, fitted: Fit, errors: np.ndarray) -> list[np.ndarray]:
    """Compact groups of samples that are far from every centre."""
    counts = histogram.counts
    whole = counts.sum()
    least_error = max(_DISTANCE**2, _TYPICAL_ERRORS**2 * fitted.inertia / whole)
    fewest = _PIXELS if histogram.exact else max(_PIXELS, 2 * counts.min())  # one stray sample is not a patch
    # Only samples this far from their centres can be in or around a patch, which saves looking at the rest.
    around = np.flatnonzero(errors > (np.sqrt(least_error) - _RADIUS) ** 2)
    axes = np.ascontiguousarray(points[around].T)
    sizes = counts[around]
    is_far = (errors[around] > least_error) & (histogram.colours[around] >= OPAQUE)  # a soft edge is no accent
    urgency = np.sqrt(sizes) * errors[around] ** 2
    patches = []
    for _ in range(_TRIES):
        if sizes @ is_far < fewest:
            break
        seed = around[(urgency * is_far).argmax()]
        gaps = np.sqrt(((axes - points[seed, :, None]) ** 2).sum(0))
        is_near = gaps < _RADIUS
        in_patch = is_far & is_near
        is_far &= ~is_near
        size = sizes @ in_patch
        # The far end of a broad smear of colour has most of its neighbours on the near side.
        if size < max(fewest, 0.6 * (sizes @ is_near)):
            continue
        if size >= _SHARE * whole or chroma(points[seed] - fitted.centers[fitted.labels[seed]]) > _VIVID:
            patches.append(around[in_patch])
            is_far &= gaps > 1.5 * _DISTANCE  # its rim and its shades are no second accent
    return patches


def _isolated(fitted: Fit, held: int) -> np.ndarray:
    """The clusters that are accents already, and so must not be merged away to make room."""
    gaps = distances(fitted.centers, fitted.centers)
    np.fill_diagonal(gaps, np.inf)
    is_small = fitted.weights < fitted.weights.mean() / 8
    is_accent = is_small & (chroma(fitted.centers) > _DISTANCE) & (gaps.min(1) > 1.5 * _DISTANCE)
    return held + np.flatnonzero(is_accent[held:])
