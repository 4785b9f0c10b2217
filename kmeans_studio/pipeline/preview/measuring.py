"""The figures on the result card. Importing this loads no kernel."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from kmeans_studio.errors import StudioError
from kmeans_studio.jobs import Job, Progress, quietly
from kmeans_studio.native import warmup
from kmeans_studio.native.threads import in_background
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.making import Output, kernels_for_writing
from kmeans_studio.settings.compress import CompressSettings

if TYPE_CHECKING:
    from kmeans_studio.pipeline.preview.image import ImagePreview

_QUICKEST_FIRST = ("jpeg", "webp", "png", "gif", "avif")


class Measured(NamedTuple):
    size: int
    notices: tuple[str, ...]
    psnr: float | None = None
    quality: float | None = None


class Offer(NamedTuple):
    """What Compress gives in one format."""

    format: str
    size: int | None = None
    quality: float | None = None
    fault: str = ""  # why it gives nothing

    @property
    def is_known(self) -> bool:
        return self.size is not None or bool(self.fault)


def measure(output: Output) -> Job[Measured]:
    """The size comes first, as the detail of a `Progress`."""
    yield from warmup.compiled(kernels_for_writing(output.picture.frames.size // 4, output.format))
    size = len((yield from in_background("Encoding", output.encode)))
    sized = Measured(size, output.notices)
    yield Progress("Measuring", None, sized)
    yield from warmup.compiled(warmup.FOR_SCORING)
    return (yield from in_background("Measuring", lambda: sized._replace(psnr=output.psnr, quality=output.quality)))


def find_offers(preview: "ImagePreview", picture: Picture, goal: CompressSettings) -> Job[tuple[Offer, ...]]:
    """All the offers, some still unknown, arrive as the detail of a `Progress` whenever one more is known."""
    from kmeans_studio.pipeline.compress.choices import output_formats

    able = output_formats(picture, "smallest")
    # A still is always smaller as a PNG than as a GIF.
    worth_trying = [format for format in _QUICKEST_FIRST if format != "gif" or picture.animated]
    offers = {format: Offer(format) for format in worth_trying if format in able}
    for format in offers:
        yield Progress(format, None, tuple(offers.values()))
        yield from warmup.compiled(warmup.EVERY_IMAGE)
        try:
            compressed = yield from quietly(format, preview.compressed(picture, replace(goal, format=format)))
            offers[format] = Offer(format, len(compressed.encode()), compressed.quality)
        except StudioError as error:
            offers[format] = Offer(format, fault=str(error))
    return tuple(offers.values())
