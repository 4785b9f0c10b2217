"""The ways to write a picture. Each is a dial from its smallest file to its best."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from math import log2
from typing import Literal, NamedTuple

from kmeans_studio.formats.images.lossy import avif, jpeg
from kmeans_studio.formats.images.lossy.frames import is_grey
from kmeans_studio.formats.images.lossy.near_exact import NEAR_EXACT_STEPS, near_exact
from kmeans_studio.formats.images.lossy.png import encode_exact_png
from kmeans_studio.formats.images.lossy.stamp import with_stamp
from kmeans_studio.formats.images.lossy.webp import encode_exact_webp, encode_lossy_webp
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.jobs import Job, finish
from kmeans_studio.native.threads import in_background
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.compress.judge import LOSSY_SOURCES, Judge, Verdict
from kmeans_studio.pipeline.dials import Dial, Trial
from kmeans_studio.pipeline.file_formats import FILE_FORMATS
from kmeans_studio.pipeline.image.palette_dial import palette_dial
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.pipeline.image.result import Result
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

EXACT = 100.0  # the quality of a file that shows the very same pixels

_JPEG_STEPS_PER_OCTAVE = 24
_USUAL_JPEG_COARSENESS = 6.0


class File(NamedTuple):
    format: str
    data: bytes
    quality: float
    palette: Palette | None = None


MakeFile = Callable[[], File]  # a trial's product: its file is made when it is first asked for


class Task(NamedTuple):
    """What a dial works on: a whole picture or its sample."""

    judge: Judge
    effort: str
    quality: float | None  # the goal, if it is a quality

    @property
    def picture(self) -> Picture:
        return self.judge.picture


class Coder(NamedTuple):
    kind: Literal["lossy", "palette", "full colour"]
    dial: Callable[[Task], Dial[MakeFile]]


def coders_for(task: Task, formats: tuple[str, ...]) -> list[Coder]:
    """Every way to write these formats that could be the best for the picture."""
    picture = task.picture
    if picture.animated and "webp" in formats:
        formats = tuple(format for format in formats if format != "png")  # WebP holds the same frames in fewer bytes
    lossy = [Coder("lossy", dial) for format in formats for dial in _lossy_dials(task, format)]
    # A still's indices serve PNG and WebP alike. Those of a GIF or an animation are chosen for their format.
    shared = () if picture.animated else tuple(format for format in formats if format in ("png", "webp"))
    alone = [(format,) for format in formats if format in ("png", "gif", "webp") and format not in shared]
    others = [Coder("palette", partial(_palette_dial, group)) for group in (shared, *alone) if group]
    others += [Coder("full colour", partial(_exact_dial, format)) for format in formats if format in ("png", "webp")]
    if shared == ("png",):  # where WebP may be written, it does that job better
        others.append(Coder("full colour", _near_exact_dial))

    # YCbCr cannot hold most colours exactly. Those of a lossy source never were exact.
    needs_exact_colours = task.judge.exact_colours and picture.file_format not in LOSSY_SOURCES
    if others and (needs_exact_colours or task.quality == EXACT):
        return others
    return lossy + others


def _lossy_dials(task: Task, format: str) -> list[Callable[[Task], Dial[MakeFile]]]:
    if format == "webp":
        return [_webp_dial]
    if format == "avif":
        return [_avif_dial]
    if format != "jpeg":
        return []
    is_colour = not is_grey(task.picture.frames[0])
    choices = [jpeg.FULL_COLOUR, jpeg.HALF_COLOUR] if is_colour else [jpeg.GREY]
    if task.judge.has_lettering:
        choices.append(jpeg.LETTERING if is_colour else jpeg.GREY_LETTERING)
    return [partial(_jpeg_dial, tables) for tables in choices]


def _jpeg_dial(tables: jpeg.Tables, task: Task) -> Dial[MakeFile]:
    exact_flats = task.judge.careful and task.judge.has_flat_areas

    def encode(step: int) -> bytes:
        coarseness = jpeg.COARSEST / 2 ** (step / _JPEG_STEPS_PER_OCTAVE)
        return jpeg.encode_jpeg(task.picture, tables, coarseness, exact_flats)

    def step_of(coarseness: float) -> int:
        return round(_JPEG_STEPS_PER_OCTAVE * log2(jpeg.COARSEST / coarseness))

    attempt = partial(_lossy_trial, task, "jpeg", encode)
    return Dial(_trying("jpeg"), attempt, step_of(jpeg.FINEST), step_of(_USUAL_JPEG_COARSENESS), slope=0.55)


def _webp_dial(task: Task) -> Dial[MakeFile]:
    attempt = partial(_lossy_trial, task, "webp", lambda step: encode_lossy_webp(task.picture, step, task.effort))
    return Dial(_trying("webp"), attempt, last_step=100, usual_step=80, slope=0.9)


def _avif_dial(task: Task) -> Dial[MakeFile]:
    def at_speed(speed: int) -> Callable[[int], Job[Trial[MakeFile]]]:
        encode = partial(avif.encode_avif, task.picture, speed=speed, exact_alpha=task.judge.careful)
        return partial(_lossy_trial, task, "avif", encode)

    attempt = at_speed(avif.SPEEDS[task.effort])
    sketch = None if task.picture.animated else at_speed(avif.SKETCH_SPEED)
    return Dial(_trying("avif"), attempt, avif.FINEST_STEP, usual_step=31, slope=1.4, sketch=sketch)


def _lossy_trial(task: Task, format: str, encode: Callable[[int], bytes], step: int) -> Job[Trial[MakeFile]]:
    """Write the real file, read it back and judge what it shows."""

    def work() -> Trial[MakeFile]:
        data = encode(step)
        decoded = read_image(data)
        # An encoder makes a still of an animation whose frames come out alike.
        durations = decoded.durations if decoded.animated else (1.0,)
        verdict = task.judge.verdict(decoded.frames.__getitem__, durations)
        return _trial(verdict, lambda: _stamped(File(format, data, verdict.quality), task))

    return in_background(_trying(format), work)


def _palette_dial(formats: tuple[str, ...], task: Task) -> Dial[MakeFile]:
    # Without its table and its original, the picture is quantized afresh at every K.
    quantizer = Quantizer(replace(task.picture, table=None, indices=None, original=None))
    locked = task.judge.exact_colours[: MAX_COLOURS // 2]
    settings = Settings(effort=task.effort, format=formats[0], lock=locked)

    most = finish(quantizer.largest_useful_k(settings))

    def appraise(result: Result) -> Trial[MakeFile]:
        verdict = task.judge.verdict(result.shown, can_be_exact=True)

        def smallest_file() -> File:
            files = [File(format, result.encode(format), verdict.quality, result.to_palette()) for format in formats]
            return min((_stamped(file, task) for file in files), key=lambda file: len(file.data))

        return _trial(verdict, smallest_file)

    return palette_dial(task.picture, quantizer.at_k, settings, most, appraise)


def _near_exact_dial(task: Task) -> Dial[MakeFile]:
    def trial(step: int) -> Trial[MakeFile]:
        frames = near_exact(task.picture.frames[0], NEAR_EXACT_STEPS[step])[None]
        verdict = task.judge.verdict(frames.__getitem__, can_be_exact=True)

        def file() -> File:
            data = encode_exact_png(replace(task.picture, frames=frames), task.effort)
            return _stamped(File("png", data, verdict.quality), task)

        return _trial(verdict, file)

    def attempt(step: int) -> Job[Trial[MakeFile]]:
        return in_background(_trying("png"), lambda: trial(step))

    return Dial(_trying("png"), attempt, len(NEAR_EXACT_STEPS) - 1, usual_step=2, slope=5.0)


def _exact_dial(format: str, task: Task) -> Dial[MakeFile]:
    encode = encode_exact_png if format == "png" else encode_exact_webp

    def attempt(_: int) -> Job[Trial[MakeFile]]:
        data = yield from in_background(_trying(format), lambda: encode(task.picture, task.effort))
        return _trial(Verdict(EXACT, EXACT), lambda: File(format, data, EXACT))

    return Dial(_trying(format), attempt)


def _trial(verdict: Verdict, make_file: MakeFile) -> Trial[MakeFile]:
    made = cache(make_file)
    return Trial(made, verdict.rating, size=lambda: len(made().data))


def _stamped(file: File, task: Task) -> File:
    """An exact file has nothing to lose by a second run."""
    if file.quality == EXACT:
        return file
    made_for = file.quality if task.quality is None else task.quality
    return file._replace(data=with_stamp(file.data, file.format, made_for, task.picture))


def _trying(format: str) -> str:
    return f"Trying {FILE_FORMATS[format].label}"
