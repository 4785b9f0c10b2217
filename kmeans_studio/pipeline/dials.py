"""The search behind every goal: turning one dial until a file just reaches a quality, or just fits a size.

A dial's steps run from the smallest file to the best. On the right scales both quality and size are nearly straight
lines in the step, so a secant search, kept inside its bracket, ends after two to four trials.
"""

from collections.abc import Callable
from math import exp, log
from typing import Generic, NamedTuple, TypeVar

from kmeans_studio.jobs import Job, quietly
from kmeans_studio.native.threads import in_background

T = TypeVar("T")

# How far a result may overshoot its goal, in points.
TOLERANCES = {"fast": 3.0, "balanced": 1.2, "best": 0.5}

POOR = 10.0  # below this the score cannot tell which of two results is the worse

_POINTS_PER_LOG = 30.0
_BEYOND_EXACT = 101.0  # keeps the points of an exact file finite
_USUAL_QUALITY = 70.0
_MOST_TELLING = 30.0  # points; a larger surplus, such as an exact file has, says little of how far to go
_NOISE = 2.5  # points
_SLOPE_DOUBT = 3.0  # a measured slope is believed only within this factor of the dial's own


def quality_points(quality: float) -> float:
    """Near a quality of 70 a point is a point of the score. Anywhere it costs about 3% more bytes."""
    return -_POINTS_PER_LOG * log(_BEYOND_EXACT - quality)


def size_points(size: float) -> float:
    return _POINTS_PER_LOG * log(size)


class Trial(NamedTuple, Generic[T]):
    product: T
    rating: float  # what is held against a goal: the score, or less if something that it forgives has gone wrong
    size: Callable[[], int]  # it is asked only when needed, as encoding can take longer than all the rest


class Dial(NamedTuple, Generic[T]):
    stage: str  # what progress shows
    attempt: Callable[[int], Job[Trial[T]]]
    last_step: int = 0
    usual_step: int = 0  # where a typical picture scores 70
    slope: float = 1.0  # typical points for each step
    probes: int = 0  # how many steps past the boundary are worth trying, on a dial that rises unevenly
    sketch: Callable[[int], Job[Trial[T]]] | None = None  # a much quicker trial, whose results run parallel
    finer: "Callable[[int], Dial[T] | None] | None" = None  # a dial for the gap above a step, where steps are far apart
    plainer: "Dial[T] | None" = None  # the same steps as smaller files, for sizes below its usual step


class Target(NamedTuple):
    """The least quality, or else the most bytes."""

    quality: float | None
    max_size: float = 0

    @property
    def direction(self) -> int:
        """The way to turn a dial to meet it."""
        return -1 if self.quality is None else 1

    def surplus(self, trial: Trial[T]) -> float:
        """By how many points a trial meets this. It is negative for a miss."""
        if self.quality is None:
            return size_points(self.max_size) - size_points(trial.size())
        return quality_points(trial.rating) - quality_points(self.quality)

    def harder_by(self, points: float) -> "Target":
        factor = exp(-points / _POINTS_PER_LOG)
        if self.quality is None:
            return Target(None, self.max_size * factor)
        return Target(_BEYOND_EXACT - (_BEYOND_EXACT - self.quality) * factor)

    def first_step(self, dial: Dial[T]) -> float:
        if self.quality is None:
            return dial.usual_step
        return dial.usual_step + (quality_points(self.quality) - quality_points(_USUAL_QUALITY)) / dial.slope


class Outcome(NamedTuple, Generic[T]):
    """The best trial that met the target, or else the nearest miss."""

    trial: Trial[T]
    step: int
    surplus: float
    slope: float

    @property
    def met(self) -> bool:
        return self.surplus >= 0


def search(dial: Dial[T], target: Target, tolerance: float, start: float | None = None) -> Job[Outcome[T]]:
    """Turn the dial and then, if the target lies in a wide gap between two steps, the finer dial for that gap."""
    coarse = yield from turn(dial, target, tolerance, start)
    if coarse.met:
        coarse = yield from _look_past(dial, target, coarse)
    if target.quality is None and dial.plainer is not None and coarse.step < dial.plainer.usual_step:
        plain = yield from turn(dial.plainer, target, tolerance)
        if _reach(plain) > _reach(coarse):
            return plain
    step_below = coarse.step if target.quality is None else coarse.step - 1
    if dial.finer is None or coarse.surplus <= 2 * tolerance or step_below < 0:
        return coarse
    if (finer := dial.finer(step_below)) is None:
        return coarse
    fine = yield from turn(finer, target, tolerance, finer.last_step / 2)
    if not fine.met:
        return coarse
    if target.quality is None:
        is_better = fine.trial.rating >= coarse.trial.rating or coarse.trial.rating < POOR
    else:
        is_better = yield from in_background(dial.stage, lambda: fine.trial.size() < coarse.trial.size())
    return fine._replace(step=coarse.step) if is_better else coarse


def _reach(outcome: Outcome[T]) -> tuple[bool, float]:
    """How far along its dial a size goal got, or else how near it came."""
    return outcome.met, outcome.step if outcome.met else outcome.surplus


def _look_past(dial: Dial[T], target: Target, best: Outcome[T]) -> Job[Outcome[T]]:
    """Neighbouring steps differ by chance, so one a little past the first miss may meet the target after all."""
    onward = -target.direction
    for step in range(best.step + 2 * onward, best.step + (2 + dial.probes) * onward, onward):
        if not 0 <= step <= dial.last_step:
            break
        trial, surplus = yield from measure(dial.stage, dial.attempt(step), target)
        best = max(best, Outcome(trial, step, surplus, best.slope), key=lambda each: _preference(each, target))
        if surplus < -_NOISE:
            break
    return best


def turn(dial: Dial[T], target: Target, tolerance: float, start: float | None = None) -> Job[Outcome[T]]:
    """Search until a trial meets the target with at most `tolerance` points to spare, or no step is left to try."""
    heights: dict[int, float] = {}  # for each step tried, how far it is above the target; this rises with the step
    too_low = -1
    too_high = dial.last_step + 1
    best: Outcome[T] | None = None
    guess = target.first_step(dial) if start is None else start
    while too_high - too_low > 1:
        step = min(max(round(guess), too_low + 1), too_high - 1)
        trial, surplus = yield from measure(dial.stage, dial.attempt(step), target)
        heights[step] = min(surplus, _MOST_TELLING) * target.direction
        slope = _measured_slope(heights, dial.slope)
        outcome = Outcome(trial, step, surplus, slope)
        best = outcome if best is None else max(best, outcome, key=lambda each: _preference(each, target))
        del trial, outcome  # a large picture's indices should not wait here during the next trial
        if 0 <= surplus <= tolerance:
            break
        if (surplus < 0) == (target.direction > 0):
            too_low = step
        else:
            too_high = step
        guess = _next_guess(heights, too_low, too_high, slope, aim=target.direction * tolerance / 2)
    assert best is not None
    return best._replace(slope=slope)


def measure(stage: str, attempt: Job[Trial[T]], target: Target) -> Job[tuple[Trial[T], float]]:
    trial = yield from quietly(stage, attempt)
    surplus = yield from in_background(stage, lambda: target.surplus(trial))
    return trial, surplus


def _preference(outcome: Outcome[T], target: Target) -> tuple[float, ...]:
    if not outcome.met:
        return False, outcome.surplus
    if target.quality is None:
        return True, max(outcome.trial.rating, POOR), outcome.step
    return True, -outcome.step


def _measured_slope(heights: dict[int, float], usual: float) -> float:
    if len(heights) < 2:
        return usual
    *_, before, latest = heights
    slope = (heights[latest] - heights[before]) / (latest - before)
    return min(max(slope, usual / _SLOPE_DOUBT), usual * _SLOPE_DOUBT)


def _next_guess(heights: dict[int, float], too_low: int, too_high: int, slope: float, aim: float) -> float:
    if too_low in heights and too_high in heights:
        share = (aim - heights[too_low]) / (heights[too_high] - heights[too_low])
        # On a curve the secant creeps up from one side, so later guesses keep nearer the middle.
        edge = min(0.1 * (len(heights) - 1), 0.4)
        return too_low + (too_high - too_low) * min(max(share, edge), 1 - edge)
    # Strides at least double, so that a plateau is soon crossed.
    least_stride = 2 ** (len(heights) - 1)
    if too_low in heights:
        return too_low + max((aim - heights[too_low]) / slope, least_stride)
    return too_high - max((heights[too_high] - aim) / slope, least_stride)
