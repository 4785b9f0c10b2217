"""Goals instead of K: the smallest file that reaches a quality, or the best picture that fits a size."""

from kmeans_studio.errors import GoalError
from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import in_background
from kmeans_studio.phrases import count_of, format_size
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.dials import TOLERANCES, Target, Trial, search
from kmeans_studio.pipeline.image.palette_dial import AtK, palette_dial
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.settings.image import Settings


def meet_goal(at_k: AtK, settings: Settings, most: int, picture: Picture) -> Job[Result]:
    """`most` is the largest K to try. With both goals, the size is a limit on the file that reaches the quality."""
    target = Target(settings.quality, settings.max_size or 0)
    outcome = yield from search(
        palette_dial(picture, at_k, settings, most, _as_trial), target, TOLERANCES[settings.effort]
    )
    result = outcome.trial.product
    name = picture.name
    if settings.quality is not None and not outcome.met:
        best = f"with up to {count_of(most, 'colour')}, the best is {result.quality:.1f}"
        raise GoalError(f"{name} cannot reach quality {settings.quality:g}: {best}.")
    if settings.max_size is None:
        return result

    size = yield from in_background("Encoding", outcome.trial.size)
    if size <= settings.max_size:
        return result
    label = FORMATS[settings.format].label
    limit = format_size(settings.max_size)
    if settings.quality is None:
        raise GoalError(f"{name} cannot fit in {limit} as {label}: the smallest file is {format_size(size)}.")
    raise GoalError(
        f"{name} needs {format_size(size)} as {label} for quality {settings.quality:g}, which is over {limit}."
    )


def _as_trial(result: Result) -> Trial[Result]:
    return Trial(result, result.quality, size=lambda: len(result.encode()))
