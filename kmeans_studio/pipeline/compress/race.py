"""Which coder makes the best file: all run on a sample, and those that could win go on to the whole picture."""

from math import inf
from typing import NamedTuple

from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import in_background
from kmeans_studio.pipeline.compress.coders import Coder, File, MakeFile, Task
from kmeans_studio.pipeline.compress.judge import Judge
from kmeans_studio.pipeline.compress.sample import sample_of
from kmeans_studio.pipeline.dials import (
    TOLERANCES,
    Dial,
    Outcome,
    Target,
    measure,
    quality_points,
    search,
    size_points,
    turn,
)

_SLOW_TOLERANCE = 2.0  # times as much, where one more trial would double the wait
_SLOW_PIXELS = 500_000  # for a palette or AVIF; JPEG and WebP are ten times as quick
_LARGE_PIXELS = 4_000_000

# All in points, each of which is about 3% of a file's size.
_SAMPLE_TOLERANCE = 3.0
_SKETCH_MARGIN = 0.5  # how far out a sketch may be
_CLOSE_RACE = {"fast": 0.0, "balanced": 0.7, "best": 3.0}  # a coder this far behind on the sample may yet win
_NEAR_MISS = 5.0  # a coder that misses by less on the sample may meet the target on the whole
_SAMPLE_DOUBT = 8.0  # what a sample can hide of the long repeats that exact coders live on
_DOUBT_IN_A_DRAWING = 20.0

_STAGE = "Comparing formats"


class Finish(NamedTuple):
    file: File
    surplus: float  # negative if it misses the target


class _Forecast(NamedTuple):
    coder: Coder
    start: float | None = None  # the step to try first
    merit: float = 0.0  # points of quality less points of size, at the target
    sketch_gap: float = 0.0  # how much more surplus a trial has than its sketch


def race(task: Task, coders: list[Coder], target: Target) -> Job[list[Finish]]:
    """The best file of each coder that could win. If none meets the target, every coder is there."""
    forecasts = yield from _forecasts(task, coders, target)
    finishes: list[Finish] = []
    leader = -inf
    for forecast in forecasts:
        if forecast.merit < leader - _allowance(task, forecast.coder):
            continue
        finish = yield from _run(task, forecast, target)
        finishes.append(finish)
        if finish.surplus >= 0:
            leader = max(leader, forecast.merit)
    return finishes


def _allowance(task: Task, coder: Coder) -> float:
    """How far behind the leader a coder may be on the sample, and still be run."""
    if task.picture.animated:
        return _SAMPLE_DOUBT
    if coder.kind == "lossy":
        return _CLOSE_RACE[task.effort]
    if not task.judge.is_drawn:
        return _SAMPLE_DOUBT
    # An exact WebP needs twice the memory of anything else, so a large one is written only if it has a chance.
    is_large = task.picture.width * task.picture.height > _LARGE_PIXELS
    return _DOUBT_IN_A_DRAWING if coder.kind == "full colour" and is_large else inf


def _forecasts(task: Task, coders: list[Coder], target: Target) -> Job[list[_Forecast]]:
    """The most promising first."""
    sample = yield from in_background(_STAGE, lambda: sample_of(task.picture))
    if sample is None:
        return [_Forecast(coder) for coder in coders]
    # The seams of a mosaic can look like lettering.
    inspect = task.judge.has_lettering or task.judge.is_drawn
    judge = yield from in_background(_STAGE, lambda: Judge(sample, task.judge.careful, inspect))
    share = sample.frames.size / task.picture.frames.size
    scaled = target._replace(max_size=target.max_size * share)
    forecasts = []
    for coder in coders:
        forecasts.append((yield from _forecast(task._replace(judge=judge), coder, scaled)))
    return sorted(forecasts, key=lambda forecast: -forecast.merit)


def _forecast(task: Task, coder: Coder, target: Target) -> Job[_Forecast]:
    dial = yield from in_background(_STAGE, lambda: coder.dial(task))
    outcome = yield from turn(dial, target, _SAMPLE_TOLERANCE)
    merit = yield from in_background(_STAGE, lambda: _merit(outcome))
    start = outcome.step - target.direction * min(outcome.surplus, _SAMPLE_TOLERANCE) / outcome.slope
    if dial.sketch is None:
        return _Forecast(coder, start, merit)
    _, sketched = yield from measure(dial.stage, dial.sketch(outcome.step), target)
    return _Forecast(coder, start, merit, outcome.surplus - sketched)


def _merit(outcome: Outcome[MakeFile]) -> float:
    """A small surplus can be traded by turning the dial. A large one means that the dial has no such step."""
    if outcome.surplus < -_NEAR_MISS:
        return -inf
    untradable = max(0.0, outcome.surplus - _SAMPLE_TOLERANCE)
    return quality_points(outcome.trial.rating) - size_points(outcome.trial.size()) - untradable


def _run(task: Task, forecast: _Forecast, target: Target) -> Job[Finish]:
    dial = yield from in_background(_STAGE, lambda: forecast.coder.dial(task))
    tolerance = TOLERANCES[task.effort]
    if _is_slow(task, forecast, dial):
        tolerance *= _SLOW_TOLERANCE
    start = forecast.start
    if start is not None and dial.sketch is not None:
        # A sample is often two points out. Sketches of the whole picture come within half a point, which usually
        # spares a second run of a slow encoder.
        aim = target.harder_by(_SKETCH_MARGIN - forecast.sketch_gap)
        sketched = yield from turn(dial._replace(attempt=dial.sketch), aim, tolerance, start)
        start = sketched.step
        tolerance += 3 * _SKETCH_MARGIN
    elif start is not None:
        start += target.direction * tolerance / 2 / dial.slope
    outcome = yield from search(dial, target, tolerance, start)
    file = yield from in_background("Encoding", outcome.trial.product)
    return Finish(file, outcome.surplus)


def _is_slow(task: Task, forecast: _Forecast, dial: Dial[MakeFile]) -> bool:
    is_quick_coder = forecast.coder.kind == "lossy" and dial.sketch is None and not task.picture.animated
    return task.picture.frames[..., 0].size > _SLOW_PIXELS * (10 if is_quick_coder else 1)
