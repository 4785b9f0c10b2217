"""Goals instead of K: the best picture that fits a size, or the fewest colours that reach a quality."""

from collections.abc import Callable
from dataclasses import replace
from math import exp, log

from kmeans_studio.errors import GoalError
from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.jobs import Job, quietly
from kmeans_studio.native.threads import in_background
from kmeans_studio.phrases import format_size
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.settings.image import Settings

_PACKED_KS = (16, 4, 2)  # the most colours of each smaller bit depth, where size steps down
_SIZE_NOISE = 0.04  # neighbouring Ks differ by about this much either way
_QUALITY_NOISE = 2.0
_MOST_PROBES = 12


class _Search:
    """Tries values of K, remembers what each measured, and keeps only the best result in memory."""

    def __init__(self, at_k: Callable[[Settings], Job[Result]], settings: Settings) -> None:
        self.at_k, self.settings = at_k, settings
        self.misses: dict[int, float] = {}  # by how much each K misses the goal; it is met at 0 and below
        self.best: Result | None = None
        self.closest = ""

    def miss(self, k: int) -> Job[float]:
        if k not in self.misses:
            stage, wanted, limit = f"Trying {k} colours", self.settings.quality, self.settings.max_size
            result = yield from quietly(stage, self.at_k(replace(self.settings, k=k)))
            if wanted is not None:
                miss, reached = wanted - result.quality, f"{result.quality:.1f}"
                better = self.best is None or k < int(self.best.settings.k)
            else:
                size = len((yield from in_background(stage, result.encode)))
                miss, reached = log(size / (limit or 1)), format_size(size)
                better = miss <= 0 and (self.best is None or _look(result) > _look(self.best))
            if miss <= 0 and better:
                self.best = result
            if miss <= min(self.misses.values(), default=miss):
                self.closest = reached
            self.misses[k] = miss
        return self.misses[k]

    def narrow(self, meets: int, fails: int) -> Job[int]:
        """Close in on the boundary between two Ks. Both goals are nearly linear in log K."""
        while abs(meets - fails) > 1:
            share = self.misses[meets] / (self.misses[meets] - self.misses[fails])
            guess = round(exp(log(meets) + min(max(share, 0.1), 0.9) * log(fails / meets)))
            guess = min(max(guess, min(meets, fails) + 1), max(meets, fails) - 1)
            meets, fails = (guess, fails) if (yield from self.miss(guess)) <= 0 else (meets, guess)
        return meets

    def look_past(self, k: int, step: int, stop: int, noise: float) -> Job[None]:
        """Neither measure is monotone in K, so go on while the misses are within its noise."""
        for other in range(k + step, stop + step, step)[:_MOST_PROBES]:
            if (yield from self.miss(other)) > noise:
                return


def _look(result: Result) -> tuple[float, float]:
    return result.quality, result.psnr


def meet_goal(at_k: Callable[[Settings], Job[Result]], settings: Settings, most: int) -> Job[Result]:
    search, name = _Search(at_k, settings), FORMATS[settings.format].label
    first = yield from quietly("Trying the most colours", at_k(replace(settings, k=most)))
    clear = first.histogram.has_clear
    # A single colour would fit any size, but is no picture.
    fewest = (
        most
        if settings.exact_palette
        else min(most, max(1 + (clear or settings.quality is None), len(settings.locked)))
    )
    # Probing past the boundary gains a per cent or two, which is not worth minutes on a large picture.
    thorough = first.frames.size <= 2**21 or settings.effort == "best"
    source = first.picture.name
    del first

    if settings.quality is not None:
        if (yield from search.miss(most)) > 0:
            yield from search.look_past(most, -1, fewest, _QUALITY_NOISE * thorough)
        elif (yield from search.miss(fewest)) > 0:
            found = yield from search.narrow(most, fewest)
            yield from search.look_past(found, -1, fewest, _QUALITY_NOISE * thorough)
        if search.best is None:
            raise GoalError(f"{source} cannot reach quality {settings.quality:g}: the best is {search.closest}.")
        size = len((yield from in_background("Encoding", search.best.encode))) if settings.max_size else 0
        if settings.max_size and size > settings.max_size:
            raise GoalError(
                f"{source} needs {format_size(size)} as {name} for quality {settings.quality:g}, "
                f"which is over {format_size(settings.max_size)}."
            )
    elif (yield from search.miss(most)) > 0:
        for k in sorted({fewest, *(k for k in _PACKED_KS if fewest <= k < most)}, reverse=True):
            if (yield from search.miss(k)) <= 0:
                found = yield from search.narrow(k, min(other for other in search.misses if other > k))
                yield from search.look_past(found, 1, most, _SIZE_NOISE * thorough)
                break
    if search.best is None:
        limit = format_size(settings.max_size or 0)
        raise GoalError(f"{source} cannot fit in {limit} as {name}: the smallest file is {search.closest}.")
    return search.best
