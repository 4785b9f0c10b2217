"""From a project and one of its pictures to what is saved: a quantized picture, or a compressed one.

The stages are imported only when they run, as they bring the compiler with them.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias, Union

from kmeans_studio.jobs import Job
from kmeans_studio.native import warmup
from kmeans_studio.palette import Palette
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.inputs import Input
from kmeans_studio.pipeline.file_formats import AS_IT_CAME, FILE_FORMATS, format_of
from kmeans_studio.project.image import ImageProject

if TYPE_CHECKING:
    from kmeans_studio.pipeline.compress.compressed import Compressed
    from kmeans_studio.pipeline.image.result import Result

Output: TypeAlias = Union["Result", "Compressed"]


def load_stages(project: ImageProject) -> None:
    import_module(f"{__package__}.compress.search" if project.compress else f"{__package__}.image.quantizer")


def make_output(picture: Picture, project: ImageProject) -> Job[Output]:
    if picture.animated:
        yield from warmup.compiled(warmup.FOR_ANIMATIONS)
    from kmeans_studio.pipeline.image.quantizer import Quantizer

    quantizer = Quantizer(picture)
    if project.compress is None:
        return (yield from quantizer.run(project.settings))
    from kmeans_studio.pipeline.compress.search import compress

    framed = yield from quantizer.framed(project.settings)
    return (yield from compress(framed, project.compress))


def with_shared_palette(project: ImageProject, inputs: Sequence[Input]) -> Job[ImageProject]:
    """The project with the palette that its pictures share, if they do, as a given one."""
    if not project.shared_palette or project.compress or project.source.data is not None:
        return project
    from kmeans_studio.pipeline.image.shared import shared_by_files

    shared = yield from shared_by_files(inputs, project.frame).fit(project.settings)
    return replace(project, settings=shared.settings, shared_palette=False)


def palette_of(output: Output) -> Palette | None:
    from kmeans_studio.pipeline.image.result import Result

    return output.to_palette() if isinstance(output, Result) else output.palette


def palette_sizes(output: Output) -> tuple[int, ...]:
    """One for each scene that has a palette of its own."""
    from kmeans_studio.pipeline.image.result import Result

    if isinstance(output, Result):
        return tuple(len(scene.entries) for scene in output.scenes)
    return (len(output.palette),) if output.palette else ()


def possible_formats(project: ImageProject) -> tuple[str, ...]:
    """The formats that the project's pictures might be written in, before any has been read."""
    if project.compress is None:
        asked = project.settings.format
        return ("png", "gif", "webp") if asked == "auto" else (asked,)
    asked = project.compress.format
    return (asked,) if asked in FILE_FORMATS else ("png", "jpeg", "gif", "webp", "avif", AS_IT_CAME)


def formats_for(picture: Picture, project: ImageProject) -> tuple[str, ...]:
    """The formats that this picture might be written in."""
    if project.compress is None:
        return (format_of(picture, project.settings.format),)
    from kmeans_studio.pipeline.compress.search import output_formats

    return output_formats(picture, project.compress.format)


def kernels_for(project: ImageProject, is_animated: bool) -> tuple[str, ...]:
    """The parts of the warm-up that making the project's pictures needs."""
    settings = project.settings
    if project.compress is not None or settings.has_goal:
        return warmup.EVERY_IMAGE
    parts: tuple[str, ...] = warmup.FOR_IMAGES
    is_flat = settings.min_region > 1 or settings.smooth
    if is_flat or settings.dither not in ("auto", "none") or settings.effort == "best":
        parts += ("extras",)
    if is_animated or settings.format == "gif":
        parts += warmup.FOR_ANIMATIONS
    return parts


def kernels_for_writing(pixels: int, format: str) -> tuple[str, ...]:
    if format == "gif":
        return ("gif",)
    return ("joining",) if pixels > 2**20 else ()
