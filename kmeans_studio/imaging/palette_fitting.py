"""From a histogram to a palette: k-means, with the rules that colours add to it."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.fitting import Fit, fit
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.clustering.nearest import nearest, squared_errors
from kmeans_studio.imaging.accents import rescue_accents
from kmeans_studio.imaging.cloud import UPRIGHT, ColourCloud, Leaning, errors_from
from kmeans_studio.imaging.colour import OPAQUE, unpack
from kmeans_studio.imaging.effort import EFFORT
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.spreading import spread_for_dither
from kmeans_studio.imaging.vivid import vivid_colours
from kmeans_studio.jobs import Job
from kmeans_studio.settings.fit import FitSettings

_SMALL_K = 12  # up to here, one misplaced centre can be a whole hue
_MAIN_HUE = 0.08  # the share of the colourful pixels that makes one
_MOST_RESTARTS = 8
_REFILLS = 3
_BIN_SLACK = 2  # levels by which a bin's mean may differ from the flat colour that fills it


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


def fit_settings(k: int, settings: PaletteSettings, histogram: Histogram) -> FitSettings:
    effort = EFFORT[settings.effort]
    if histogram.artwork or k <= _SMALL_K:
        # The colours of artwork come in lumps, among which a fit is as easily stuck as a small one.
        swaps = effort.stubborn_swaps
    else:
        earned = int(histogram.counts.sum() / 1e6)
        if k <= 32 and settings.space == "srgb":  # whose small histogram makes a swap cheap
            earned += 1
        swaps = min(effort.fewest_swaps + earned, effort.most_swaps)
    return FitSettings(
        k=k,
        init="split",
        method=settings.method,
        algorithm="lloyd",
        seed=settings.seed,
        tol=0,
        relaxation=1.8,
        n_init=1 + min(effort.restarts // k, _MOST_RESTARTS),
        # Plain squared error is what sRGB is for, and the last iterations add little to it.
        min_gain=effort.min_gain * (2.5 if settings.space == "srgb" and settings.effort == "balanced" else 1),
        swaps=swaps > 0,
        max_swaps=swaps,
    )


def fit_palette(cloud: ColourCloud, k: int, locked: np.ndarray, settings: PaletteSettings) -> Job[PaletteFit]:
    """At most `k` visible colours, the `locked` ones first."""
    held = len(locked)
    others = cloud.histogram.colours
    if held:
        others = others[~np.isin(others, locked)]
    free = max(0, k - held)
    if free == 0 or len(others) <= free:
        return given_palette(cloud, np.concatenate([locked, others[:free]]))

    fitted = yield from _cluster_keeping_hues(cloud, k, locked, settings)
    colours = _entries(cloud, fitted, locked)
    colours[:held] = locked
    if len(colours) < k or not _all_surely_used(cloud, fitted, colours):
        colours = _use_every_entry(cloud, colours, k, held)
    return PaletteFit(colours, fitted.history)


def given_palette(cloud: ColourCloud, colours: np.ndarray) -> PaletteFit:
    """A palette that needs no fit has a history of one step."""
    centers = cloud.locate(colours)
    inertia = 0.0
    if len(colours) and len(cloud.points):
        _, errors = errors_from(cloud, centers)
        inertia = float(errors @ cloud.samples.weights)
    return PaletteFit(colours, (Iteration(centers, inertia, "start"),))


def _cluster_keeping_hues(cloud: ColourCloud, k: int, locked: np.ndarray, settings: PaletteSettings) -> Job[Fit]:
    """A locked colour takes an entry from the rest. That must cost the picture a shade, and not a main hue."""
    leaning = cloud.leaning(k)
    fitted = yield from _cluster(cloud, k, locked, settings, leaning)
    if not len(locked) or leaning == UPRIGHT:
        return fitted
    lost = cloud.lost_hues(fitted.centers)
    if lost < _MAIN_HUE:
        return fitted
    keener = leaning._replace(colour_scale=2 * leaning.colour_scale)
    rival = yield from _cluster(cloud, k, locked, settings, keener)
    return rival if lost - cloud.lost_hues(rival.centers) > _MAIN_HUE else fitted


def _cluster(cloud: ColourCloud, k: int, locked: np.ndarray, settings: PaletteSettings, leaning: Leaning) -> Job[Fit]:
    """A fit whose centres are in the cloud's own space, whatever it leant towards on the way."""
    samples = cloud.leaning_samples(leaning)
    engine = fit_settings(k, settings, cloud.histogram)
    fixed = leaning.apply(cloud.locate(locked)) if len(locked) else None
    fitted = yield from _undoing(leaning, fit(samples, engine, fixed))
    if cloud.perceptual and (rescue := rescue_accents(cloud.histogram, samples, fitted, len(locked))):
        # The weights are no longer those of the first fit, so the second one is the one to chart.
        again = replace(engine, init=rescue.centers, swaps=False)
        fitted = yield from _undoing(leaning, fit(rescue.samples, again, fixed))
    if leaning == UPRIGHT:
        return fitted
    history = tuple(step._replace(centers=leaning.undo(step.centers)) for step in fitted.history)
    return replace(fitted, centers=leaning.undo(fitted.centers), history=history)


def _undoing(leaning: Leaning, job: Job[Fit]) -> Job[Fit]:
    """The job, with the centres that it shows on the way put back in the cloud's space."""
    with closing(job):
        try:
            while True:
                progress = next(job)
                step = progress.detail
                if leaning != UPRIGHT and isinstance(step, Iteration):
                    progress = progress._replace(detail=step._replace(centers=leaning.undo(step.centers)))
                yield progress
        except StopIteration as stop:
            return stop.value


def _entries(cloud: ColourCloud, fitted: Fit, locked: np.ndarray) -> np.ndarray:
    """A packed colour for each centre."""
    histogram = cloud.histogram
    if cloud.style == "vivid":
        colours = vivid_colours(cloud, fitted.labels, fitted.centers)
    else:
        is_photo = cloud.perceptual and not histogram.line_art and not histogram.is_drawn
        centers = spread_for_dither(cloud, fitted) if is_photo else fitted.centers
        colours = cloud.colours_at(centers, _must_be_opaque(histogram, fitted, locked))
    if cloud.perceptual:
        _keep_flat_colours(histogram, fitted.labels, colours)
    return colours


def _must_be_opaque(histogram: Histogram, fitted: Fit, locked: np.ndarray) -> np.ndarray | None:
    """A cluster with one opaque pixel in it must be opaque, or that pixel would have no entry near it."""
    if not histogram.has_translucent:
        return None
    held = len(locked)
    opaque = np.bincount(fitted.labels, histogram.colours >= OPAQUE, len(fitted.centers)) > 0
    has_opaque_entry = opaque[held:].any() or (locked >= OPAQUE).any()
    if histogram.has_opaque and not has_opaque_entry and len(opaque) > held:
        alphas = fitted.centers[held:, -1]
        opaque[held + alphas.argmax()] = True
    return opaque


def _keep_flat_colours(histogram: Histogram, labels: np.ndarray, colours: np.ndarray) -> None:
    """A flat colour that makes up most of its cluster becomes the entry, so backgrounds stay exact."""
    if not len(histogram.flat):
        return
    sizes = np.bincount(labels, histogram.counts, len(colours))
    heavy = np.flatnonzero(histogram.counts > sizes[labels] / 2)
    gaps = np.abs(unpack(histogram.colours[heavy])[:, None].astype(int) - unpack(histogram.flat)).max(2)
    is_flat = gaps.min(1) <= (0 if histogram.exact else _BIN_SLACK)
    clusters = labels[heavy[is_flat]]
    flat = histogram.flat[gaps.argmin(1)[is_flat]]
    same_kind = (flat >= OPAQUE) == (colours[clusters] >= OPAQUE)
    colours[clusters[same_kind]] = flat[same_kind]


def _all_surely_used(cloud: ColourCloud, fitted: Fit, colours: np.ndarray) -> bool:
    """A quick check on the innermost sample of each cluster, which nearly always keeps its entry."""
    if len(np.unique(colours)) < len(colours):
        return False
    errors = squared_errors(cloud.points, fitted.labels, fitted.centers)
    least = np.full(len(colours), np.inf)
    np.minimum.at(least, fitted.labels, errors)
    innermost = cloud.points[errors == least[fitted.labels]]
    labels = nearest(innermost, cloud.locate(colours), frame=cloud.samples.frame)
    return bool(np.bincount(labels, minlength=len(colours)).all())


def _use_every_entry(cloud: ColourCloud, colours: np.ndarray, k: int, held: int) -> np.ndarray:
    """Rounding can make centres equal or useless: spend those entries on the colours served worst."""
    for refills_left in range(_REFILLS, -1, -1):
        _, first_places = np.unique(colours, return_index=True)
        colours = colours[np.sort(first_places)]
        centers = cloud.locate(colours)
        labels = nearest(cloud.points, centers, frame=cloud.samples.frame)
        used = np.bincount(labels, minlength=len(colours)) > 0
        used[:held] = True
        opaque = colours >= OPAQUE
        if cloud.histogram.has_opaque and not used[opaque].any():
            used[opaque.argmax()] = True
        colours = colours[used]
        if len(colours) == k or not refills_left:
            break
        errors = squared_errors(cloud.points, labels, centers) * cloud.samples.weights
        worst = np.argsort(-errors, kind="stable")[: k - len(colours)]
        colours = np.concatenate([colours, cloud.histogram.colours[worst[errors[worst] > 0]]])
    return colours
