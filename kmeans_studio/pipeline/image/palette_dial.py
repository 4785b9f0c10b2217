"""K and thrift as one dial, from the smallest file to the best.

At any size, more colours with a thrifty dither look better than fewer with a lavish one. So the dial first raises K
at full thrift, and gives up thrift only when no more colours are to be had.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import log2
from typing import TypeVar

import numpy as np

from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import in_background
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.dials import Dial, Trial
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.settings.image import Settings

T = TypeVar("T")
AtK = Callable[[Settings], Job[Result]]

_STAGE = "Trying palettes"
_STEPS_PER_DOUBLING = 12
_THRIFT_STEPS = 20
_PROBES = 4
# Probing past the boundary gains a per cent or two, which is worth the wait only up to so many pixels.
_MOST_PIXELS_PROBED = {"fast": 0, "balanced": 2**17, "best": 2**23}
_MOST_USED_AT_FULL_THRIFT = 64
_THRIFT_PER_DOUBLING = 0.18
_FEWEST_DITHERED = 6  # with fewer, the bytes of a dither are better spent on more colours
_USUAL_K = 96
_POINTS_PER_STEP = 0.9


def palette_dial(
    picture: Picture, at_k: AtK, settings: Settings, most: int, appraise: Callable[[Result], Trial[T]]
) -> Dial[T]:
    """`most` is the largest K to try."""
    counts = _colour_counts(settings, most)
    steps = [replace(settings, k=k, thrift=_thrift_at(k, picture.animated)) for k in counts]
    steps += _less_thrifty(steps[-1])

    def finer(step: int) -> Dial[T] | None:
        """Few colours are far apart in size, and thrift fills the gaps."""
        return _dial_over(_less_thrifty(steps[step]), at_k, appraise) if step < len(counts) - 1 else None

    probes = _PROBES if picture.frames[..., 0].size <= _MOST_PIXELS_PROBED[settings.effort] else 0
    usual_step = int(np.searchsorted(counts, min(_USUAL_K, most)))
    dial = _dial_over(steps, at_k, appraise)._replace(usual_step=usual_step, probes=probes, finer=finer)
    if settings.dither != "auto":
        return dial
    flat = _dial_over([replace(step, dither="none") for step in steps[: len(counts)]], at_k, appraise)
    return dial._replace(plainer=flat._replace(usual_step=int(np.searchsorted(counts, _FEWEST_DITHERED))))


def _dial_over(steps: Sequence[Settings], at_k: AtK, appraise: Callable[[Result], Trial[T]]) -> Dial[T]:
    def attempt(step: int) -> Job[Trial[T]]:
        result = yield from at_k(steps[step])
        return (yield from in_background(_STAGE, lambda: appraise(result)))

    return Dial(_STAGE, attempt, last_step=len(steps) - 1, slope=_POINTS_PER_STEP)


def _thrift_at(k: int, animated: bool) -> float:
    """A very thrifty animation has no use for many colours, so it starts to give up thrift sooner."""
    if not animated:
        return 1.0
    doublings = max(0.0, log2(k / _MOST_USED_AT_FULL_THRIFT))
    return round(1 - _THRIFT_PER_DOUBLING * doublings, 2)


def _less_thrifty(settings: Settings) -> list[Settings]:
    thrifts = (step / _THRIFT_STEPS for step in reversed(range(_THRIFT_STEPS)))
    return [replace(settings, thrift=thrift) for thrift in thrifts if thrift < settings.thrift]


def _colour_counts(settings: Settings, most: int) -> list[int]:
    if settings.exact_palette:
        return [most]
    # A single colour would fit any size, but is no picture.
    fewest = min(most, max(2, len(settings.locked)))
    doublings = np.arange(8 * _STEPS_PER_DOUBLING + 1) / _STEPS_PER_DOUBLING
    return np.unique(np.rint(2**doublings).clip(fewest, most)).astype(int).tolist()
