"""From a picture and a goal to the file that is written: the race's winner, or the source if that is as good."""

from kmeans_studio.errors import GoalError
from kmeans_studio.formats.images.kinds import LABELS
from kmeans_studio.formats.images.lossy.stamp import stamped_quality
from kmeans_studio.jobs import Job
from kmeans_studio.native.threads import in_background
from kmeans_studio.phrases import format_size
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.compress.choices import output_formats
from kmeans_studio.pipeline.compress.coders import EXACT, File, Task, coders_for
from kmeans_studio.pipeline.compress.compressed import Compressed
from kmeans_studio.pipeline.compress.judge import LOSSY_SOURCES, Judge
from kmeans_studio.pipeline.compress.race import Finish, race
from kmeans_studio.pipeline.dials import POOR, Target
from kmeans_studio.settings.compress import DEFAULT_QUALITY, FILE_FORMATS, CompressSettings

__all__ = ["compress", "output_formats"]

# The least share of an exact file's bytes that is worth any loss.
_WORTHWHILE_SAVING = 0.02
_WORTHWHILE_SAVING_BY_DEFAULT = 0.08

_CANNOT_BE_BETTERED = "It cannot be made smaller at this quality, so the original is kept."
_ALREADY_COMPRESSED = "It has been compressed already and would only lose quality, so the original is kept."
_ALREADY_FITS = "It fits already, so the original is kept."


def compress(picture: Picture, goal: CompressSettings) -> Job[Compressed]:
    """`picture` has been cropped and resized already, if it is to be."""
    formats = yield from in_background("Preparing", lambda: output_formats(picture, goal.format))
    quality = DEFAULT_QUALITY if goal.is_default_goal else goal.quality
    if quality is None:
        assert goal.max_size is not None
        return (yield from _fit_size(picture, goal, formats, goal.max_size))

    compressed = yield from _reach_quality(picture, goal, formats, quality)
    if goal.max_size is not None and (size := len(compressed.encode())) > goal.max_size:
        raise GoalError(
            f"{picture.name} needs {format_size(size)} for quality {quality:g}, "
            f"which is over {format_size(goal.max_size)}."
        )
    return compressed


def _reach_quality(
    picture: Picture, goal: CompressSettings, formats: tuple[str, ...], quality: float
) -> Job[Compressed]:
    original = _original(picture, goal)
    made_for = stamped_quality(original.data) if original else None
    if original and made_for is not None and made_for <= quality:
        return _kept(picture, original, _ALREADY_COMPRESSED)

    finishes = yield from _race(picture, goal, formats, Target(quality))
    files = [finish.file for finish in finishes if finish.surplus >= 0]
    if not files and goal.is_default_goal:
        # In a format that cannot keep this lettering crisp, the best that it can do still reaches the score.
        nearest = max(finishes, key=lambda finish: finish.surplus).file
        files = [nearest] if nearest.quality >= quality else []
    if original:
        files.insert(0, original)
    if not files:
        best = max(finish.file.quality for finish in finishes)
        raise GoalError(
            f"{picture.name} cannot reach quality {quality:g} as {_either(formats)}: the best is {best:.1f}."
        )

    saving = _WORTHWHILE_SAVING_BY_DEFAULT if goal.is_default_goal else _WORTHWHILE_SAVING
    winner = min(files, key=lambda file: len(file.data) / (1 if file.quality == EXACT else 1 - saving))
    if winner is original:
        return _kept(picture, original, _CANNOT_BE_BETTERED)
    _check_no_growth(picture, goal, formats, winner)
    return _made(picture, winner)


def _fit_size(picture: Picture, goal: CompressSettings, formats: tuple[str, ...], max_size: int) -> Job[Compressed]:
    original = _original(picture, goal)
    if original and original.format in formats and len(original.data) <= max_size:
        if original.format in LOSSY_SOURCES:
            return _kept(picture, original, _ALREADY_FITS)
        # Nothing looks better than the source, but the same pixels may be stored in fewer bytes.
        return (yield from _reach_quality(picture, goal, formats, EXACT))

    limit = min(max_size, picture.file_size or max_size) if _must_not_grow(picture, goal) else max_size
    finishes = yield from _race(picture, goal, formats, Target(None, limit))
    if files := [finish.file for finish in finishes if finish.surplus >= 0]:
        return (yield from in_background("Comparing formats", lambda: _best_looking(picture, files)))
    if original and len(original.data) <= max_size:
        return _kept(picture, original, _ALREADY_FITS)
    smallest = min(len(finish.file.data) for finish in finishes)
    raise GoalError(
        f"{picture.name} cannot fit in {format_size(limit)} as {_either(formats)}: "
        f"the smallest file is {format_size(smallest)}, so resize it."
    )


def _best_looking(picture: Picture, files: list[File]) -> Compressed:
    results = [_made(picture, file) for file in files]
    if len(results) > 1 and all(result.quality < POOR for result in results):
        return max(results, key=lambda result: result.psnr)
    return max(results, key=lambda result: (result.quality, -len(result.encode())))


def _race(picture: Picture, goal: CompressSettings, formats: tuple[str, ...], target: Target) -> Job[list[Finish]]:
    judge = yield from in_background("Preparing", lambda: Judge(picture, careful=goal.is_default_goal))
    task = Task(judge, goal.effort, target.quality)
    coders = yield from in_background("Preparing", lambda: coders_for(task, formats))
    finishes: list[Finish] = []
    # A photo that was lossy already is never smaller in a palette, so those wait until the lossy coders have failed.
    if picture.file_format in LOSSY_SOURCES and not judge.is_drawn and target.quality is not None:
        finishes = yield from race(task, [coder for coder in coders if coder.kind == "lossy"], target)
        if any(finish.surplus >= 0 for finish in finishes):
            return finishes
        coders = [coder for coder in coders if coder.kind != "lossy"]
    return finishes + (yield from race(task, coders, target))


def _original(picture: Picture, goal: CompressSettings) -> File | None:
    """The source file, if it may stand as the output."""
    if picture.original is None or picture.file_format is None or not _must_not_grow(picture, goal):
        return None
    return File(picture.file_format, picture.original, EXACT, picture.table)


def _must_not_grow(picture: Picture, goal: CompressSettings) -> bool:
    return goal.chooses_format or goal.format == picture.file_format


def _check_no_growth(picture: Picture, goal: CompressSettings, formats: tuple[str, ...], file: File) -> None:
    """A TIFF or a damaged file cannot be kept, as its private metadata cannot be taken out.

    Any other picture without an original has been cropped or resized, and is no longer the one in the file.
    """
    grows = picture.file_size is not None and len(file.data) > picture.file_size
    cannot_be_kept = picture.original is None and (picture.file_format not in FILE_FORMATS or picture.notices)
    if grows and goal.chooses_format and cannot_be_kept:
        raise GoalError(
            f"{picture.name} is smaller than any {_either(formats)} of this quality: "
            f"name a format, such as {file.format}, to convert it all the same."
        )


def _made(picture: Picture, file: File) -> Compressed:
    return Compressed(picture, file.format, file.quality, file.data, file.palette, notices=picture.notices)


def _kept(picture: Picture, original: File, reason: str) -> Compressed:
    return Compressed(picture, original.format, EXACT, original.data, original.palette, True, (reason,))


def _either(formats: tuple[str, ...]) -> str:
    *others, last = (LABELS[format] for format in formats)
    return f"{', '.join(others)} or {last}" if others else last
