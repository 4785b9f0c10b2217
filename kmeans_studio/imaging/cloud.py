"""A histogram as weighted points in a colour space, and how a small palette leans towards colour."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.nearest import nearest, squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.imaging.colour import OPAQUE, SPACES, colours_at, pack, points_of, seen_space
from kmeans_studio.imaging.histogram import Histogram

# A palette must span the picture's colours, since dither can mix a lightness but not a missing hue.
_PERCEPTUAL = seen_space(red_green=1.2, yellow_blue=1.25)
_WEIGHT_POWER = 0.9  # under 1, so that a photo's wide plain areas do not take every entry
_TRANSLUCENT_WEIGHT = 0.5  # soft edges are thin, and would take entries that only they can use
_COLOURFUL = 0.08  # the chroma from which a colour has a hue to lose
_SAME_HUE = np.radians(22)
_GREY_CHROMA = 0.04  # what a grey counts as, when colours are weighed by their chroma


class Leaning(NamedTuple):
    """How much a fit favours hues over shades."""

    colour_scale: float  # for distances in colour, beside those in lightness
    compression: float  # how fast those shrink with chroma, so that two reds are nearer than a teal and a grey
    chroma_power: float  # a colour's weight grows as this power of its chroma
    area_power: float  # and as this power of its area: under 1, rare colours gain

    def apply(self, points: np.ndarray) -> np.ndarray:
        """(n, 3 or 4) perceptual points, moved to where this leaning sees them."""
        moved = np.array(points)
        moved[:, 1:3] *= (self.colour_scale / (1 + self.compression * chroma(points)))[:, None]
        return moved

    def undo(self, moved: np.ndarray) -> np.ndarray:
        points = np.array(moved)
        # A centre that has overshot may lie beyond the place of any colour.
        divisor = np.maximum(self.colour_scale - self.compression * chroma(moved), self.colour_scale / 5)
        points[:, 1:3] /= divisor[:, None]
        return points


UPRIGHT = Leaning(colour_scale=1, compression=0, chroma_power=0, area_power=1)
# Each style's leaning at some K. Between those it is interpolated, and beyond them it stays. The fewer the
# entries, the sooner a whole hue goes missing; but with only two or three, light and dark come first.
_LEANINGS = {
    "faithful": {
        2: UPRIGHT,
        5: Leaning(colour_scale=2.5, compression=2, chroma_power=0, area_power=0.9),
        6: Leaning(colour_scale=2.5, compression=2, chroma_power=0, area_power=0.9),
        8: Leaning(colour_scale=1.8, compression=1.5, chroma_power=0, area_power=0.9),
        16: UPRIGHT,
    },
    "vivid": {
        8: Leaning(colour_scale=5, compression=7, chroma_power=0.9, area_power=0.6),
        16: Leaning(colour_scale=3, compression=4, chroma_power=0.8, area_power=0.6),
        64: Leaning(colour_scale=1.3, compression=0, chroma_power=0.5, area_power=0.8),
    },
}


class ColourCloud:
    """In the perceptual space, a point is lightness, red-green, yellow-blue and perhaps alpha."""

    def __init__(self, histogram: Histogram, space: str, style: str = "faithful") -> None:
        self.histogram = histogram
        self.style = style
        self.perceptual = space == "oklab" or style == "vivid"
        self.space = _PERCEPTUAL if self.perceptual else SPACES[space]
        self.dimensions = 4 if histogram.has_translucent else 3
        self.points = self.locate(histogram.colours)

    def locate(self, colours: np.ndarray) -> np.ndarray:
        return points_of(colours, self.space, self.dimensions)

    def colours_at(self, centers: np.ndarray, opaque: np.ndarray | None = None) -> np.ndarray:
        return np.array(pack(colours_at(centers, self.space, opaque)))

    @cached_property
    def samples(self) -> Samples:
        histogram = self.histogram
        weights = histogram.counts
        if self.perceptual:
            weights = histogram.importance ** (1.0 if histogram.artwork else _WEIGHT_POWER)
            weights[histogram.colours < OPAQUE] *= _TRANSLUCENT_WEIGHT
            weights *= histogram.counts.sum() / weights.sum()
        return Samples(self.points, weights + histogram.protected)

    def leaning(self, k: int) -> Leaning:
        # Text and line drawings need their shades: those are what smooths their edges.
        if not self.perceptual or (self.style == "faithful" and self.histogram.is_drawn):
            return UPRIGHT
        known = _LEANINGS[self.style]
        fields = zip(*known.values(), strict=True)
        return Leaning(*(float(np.interp(k, list(known), values)) for values in fields))

    def leaning_samples(self, leaning: Leaning) -> Samples:
        """The samples as the leaning places and weighs them."""
        if leaning == UPRIGHT:
            return self.samples
        protected = self.histogram.protected
        plain = np.maximum(self.samples.weights - protected, 0)
        weights = plain**leaning.area_power * (_GREY_CHROMA + chroma(self.points)) ** leaning.chroma_power
        weights *= plain.sum() / weights.sum()
        return Samples(leaning.apply(self.points), weights + protected)

    def lost_hues(self, centers: np.ndarray) -> float:
        """The share of the colourful pixels whose hue none of the centres has."""
        colourful = chroma(self.points) > _COLOURFUL
        wanted = self.points[colourful, 1:3] @ [1, 1j]
        offered = centers[chroma(centers) > 0.75 * _COLOURFUL, 1:3] @ [1, 1j]
        is_lost = (np.abs(np.angle(wanted[:, None] / offered)) > _SAME_HUE).all(1)
        counts = self.histogram.counts[colourful]
        return float(counts @ is_lost / max(counts.sum(), 1))


def chroma(points: np.ndarray) -> np.ndarray:
    """How far from grey each of (..., 3 or 4) perceptual points lies."""
    return np.sqrt(points[..., 1] ** 2 + points[..., 2] ** 2)


def errors_from(cloud: ColourCloud, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest centre, and its squared distance from it."""
    labels = nearest(cloud.points, centers)
    return labels, squared_errors(cloud.points, labels, centers)
