"""The vivid style's entries: for each cluster, a clean colour that is really in the picture.

A cluster's mean mixes its lit and shaded parts and several hues, and so is muddier than any of them.
"""

import numpy as np

from kmeans_studio.imaging.cloud import ColourCloud, chroma
from kmeans_studio.imaging.colour import OPAQUE

_NEUTRAL = 0.035  # the chroma below which a cluster is a grey, and is not made to look like a hue
_PURITY = 3  # the power of its chroma along the cluster's hue, by which a colour counts
_CLIMBS = 3
_REACH = 0.06  # in Oklab: the spread of the neighbourhood that a climb looks at


def vivid_colours(cloud: ColourCloud, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """One packed colour of the histogram for each centre. A centre with no samples stays as it is."""
    histogram = cloud.histogram
    colours = cloud.colours_at(centers)
    for cluster, center in enumerate(centers):
        members = np.flatnonzero(labels == cluster)
        # Opaque pixels can take only an opaque entry.
        opaque = members[histogram.colours[members] >= OPAQUE]
        members = opaque if len(opaque) else members
        if len(members):
            weights = histogram.counts[members] + histogram.protected[members]
            colours[cluster] = histogram.colours[members[_cleanest(cloud.points[members], weights, center)]]
    return colours


def _cleanest(points: np.ndarray, weights: np.ndarray, center: np.ndarray) -> int:
    """The point nearest to a peak of the density (mean shift), where purer colours count for more."""
    if chroma(center) > _NEUTRAL:
        along_hue = points[:, 1:3] @ center[1:3] / chroma(center) ** 2
        weights = weights * np.maximum(along_hue, 1e-3) ** _PURITY
    peak = np.average(points, 0, weights)
    for _ in range(_CLIMBS):
        squared = ((points - peak) ** 2).sum(1)
        peak = np.average(points, 0, weights * np.exp((squared.min() - squared) / (2 * _REACH**2)))
    return int(((points - peak) ** 2).sum(1).argmin())
