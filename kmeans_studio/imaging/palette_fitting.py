"""From a histogram to a palette: k-means, with the rules that colours add to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.fitting import Fit, fit
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import nearest, squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.imaging.accents import rescue_accents
from kmeans_studio.imaging.colour import OPAQUE, SPACES, colours_at, coordinates, pack, seen_space, unpack
from kmeans_studio.imaging.effort import EFFORT
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.spreading import spread_for_dither
from kmeans_studio.jobs import Job
from kmeans_studio.settings.fit import FitSettings

FITTING = {**SPACES, "oklab": seen_space(1.2, 1.25)}
_WEIGHT_POWER = 0.9  # under 1, so that a photo's wide plain areas do not take every entry
_TRANSLUCENT_WEIGHT = 0.3  # soft edges are thin, and would take entries that only they can use


class PaletteSettings(NamedTuple):
    style: str
    space: str
    effort: str
    method: str
    seed: int


@dataclass(frozen=True, eq=False)
class PaletteFit:
    colours: np.ndarray  # packed and distinct
    history: tuple[Iteration, ...]


class ColourCloud:
    """A histogram as weighted samples in one colour space."""

    def __init__(self, histogram: Histogram, space: str, style: str = "faithful") -> None:
        self.histogram, self.space, self.perceptual = histogram, FITTING[space], space == "oklab"
        self.dimensions = 4 if histogram.has_translucent else 3
        self.points = self.locate(histogram.colours)

    def locate(self, colours: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(coordinates(colours, self.space)[: self.dimensions].T, float)

    def colours_at(self, centers: np.ndarray, opaque: np.ndarray | None = None) -> np.ndarray:
        return np.array(pack(colours_at(centers, self.space, opaque)))

    @cached_property
    def samples(self) -> Samples:
        weights = self.histogram.counts
        if self.perceptual:
            weights = self.histogram.importance ** (1.0 if self.histogram.artwork else _WEIGHT_POWER)
            weights[self.histogram.colours < OPAQUE] *= _TRANSLUCENT_WEIGHT
            weights *= self.histogram.counts.sum() / weights.sum()
        return Samples(self.points, weights + self.histogram.protected)


def fit_settings(k: int, settings: PaletteSettings, histogram: Histogram) -> FitSettings:
    effort = EFFORT[settings.effort]
    # One misplaced centre costs most when there are few, and their small sRGB histogram makes a swap cheap.
    earned = int(histogram.counts.sum() / 1e6) + (k <= 32 and settings.space == "srgb")
    # The colours of artwork come in lumps, among which a fit is easily stuck.
    swaps = effort.artwork_swaps if histogram.artwork else min(effort.fewest_swaps + earned, effort.most_swaps)
    return FitSettings(
        k=k, init="split", method=settings.method, algorithm="lloyd", seed=settings.seed, tol=0, relaxation=1.8,
        n_init=1 + min(effort.restarts // k, 8), min_gain=effort.min_gain, swaps=swaps > 0, max_swaps=swaps,
    )  # fmt: skip


def fit_palette(cloud: ColourCloud, k: int, locked: np.ndarray, settings: PaletteSettings) -> Job[PaletteFit]:
    """At most `k` visible colours, the `locked` ones first."""
    histogram, held = cloud.histogram, len(locked)
    others = histogram.colours[~np.isin(histogram.colours, locked)] if held else histogram.colours
    if k <= held or len(others) <= k - held:
        return given_palette(cloud, np.concatenate([locked, others[: max(0, k - held)]]))

    engine, fixed = fit_settings(k, settings, histogram), cloud.locate(locked) if held else None
    result = yield from fit(cloud.samples, engine, fixed)
    if cloud.perceptual and (rescue := rescue_accents(histogram, cloud.samples, result, held)):
        # The weights are no longer those of the first fit, so the second one is the one to chart.
        samples, centers = rescue
        again = replace(engine, init=centers, swaps=False)
        result = yield from fit(samples, again, fixed)

    # A cluster with one opaque pixel in it must be opaque, or that pixel would have no entry near it.
    opaque = np.bincount(result.labels, histogram.colours >= OPAQUE, len(result.centers)) > 0
    if histogram.has_opaque and not opaque[held:].any() and not (locked >= OPAQUE).any():
        opaque[held + result.centers[held:, -1].argmax()] = True
    centers = result.centers
    if cloud.perceptual and not histogram.line_art and not histogram.is_drawn:
        centers = spread_for_dither(cloud.samples, result, histogram.counts.sum())
    colours = cloud.colours_at(centers, opaque)
    if cloud.perceptual:
        _keep_flat_colours(cloud, result, colours)
    colours[:held] = locked
    return PaletteFit(_use_every_entry(cloud, colours, k, held), result.history)


def given_palette(cloud: ColourCloud, colours: np.ndarray) -> PaletteFit:
    """A palette that needs no fit has a history of one step."""
    centers, inertia = cloud.locate(colours), 0.0
    if len(colours) and len(cloud.points):
        inertia = float(errors_from(cloud, centers)[1] @ cloud.samples.weights)
    return PaletteFit(colours, (Iteration(centers, inertia, "start"),))


def errors_from(cloud: ColourCloud, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels = nearest(cloud.points, centers)
    return labels, squared_errors(cloud.points, labels, centers)


def _keep_flat_colours(cloud: ColourCloud, result: Fit, colours: np.ndarray) -> None:
    """A flat colour that makes up most of its cluster becomes the entry, so backgrounds stay exact."""
    histogram = cloud.histogram
    sizes = np.bincount(result.labels, histogram.counts, len(colours))
    # Only a bin with most of its cluster's pixels can be one.
    heavy = np.flatnonzero(histogram.counts > sizes[result.labels] / 2)
    if len(histogram.flat) and len(heavy):
        gaps = np.abs(unpack(histogram.colours[heavy])[:, None].astype(int) - unpack(histogram.flat)).max(2)
        for own, flat in zip(*np.nonzero(gaps <= 2 * (not histogram.exact)), strict=True):
            cluster, colour = result.labels[heavy[own]], histogram.flat[flat]
            if (colour >= OPAQUE) == (colours[cluster] >= OPAQUE) and flat == gaps[own].argmin():
                colours[cluster] = colour


def _use_every_entry(cloud: ColourCloud, colours: np.ndarray, k: int, held: int) -> np.ndarray:
    """Rounding can make centres equal or useless: spend those entries on the colours served worst."""
    for attempt in range(4):
        colours = colours[np.sort(np.unique(colours, return_index=True)[1])]
        centers = cloud.locate(colours)
        labels = nearest(cloud.points, centers, frame=cloud.samples.frame)
        used = np.bincount(labels, minlength=len(colours)) > 0
        used[:held] = True
        used[(colours >= OPAQUE).argmax()] |= cloud.histogram.has_opaque and not used[colours >= OPAQUE].any()
        if used.sum() == k or attempt == 3:
            break
        errors = squared_errors(cloud.points, labels, centers) * cloud.samples.weights
        worst = np.argsort(-errors, kind="stable")[: k - used.sum()]
        colours = np.concatenate([colours[used], cloud.histogram.colours[worst[errors[worst] > 0]]])
    return colours[used]
