"""A project as the command that gives the same result."""

from dataclasses import replace

from kmeans_studio.options.compress import COMPRESS_OPTIONS, FRAMING_OPTIONS
from kmeans_studio.options.image import IMAGE_OPTIONS, settings_words
from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS
from kmeans_studio.project.image import ImageProject
from kmeans_studio.project.table import TableProject
from kmeans_studio.settings.image import Settings
from kmeans_studio.shell import as_argument, quoted


def image_words(project: ImageProject) -> list[str]:
    sources = [as_argument(path) for path in project.source.paths]
    if project.compress is None:
        words = ["quantize", *sources, *settings_words(project.settings)]
        if project.shared_palette:
            words.append("--shared-palette")
    else:
        framing = replace(Settings(), **{row.name: getattr(project.settings, row.name) for row in FRAMING_OPTIONS})
        words = ["compress", *sources, *IMAGE_OPTIONS.words(framing), *COMPRESS_OPTIONS.words(project.compress)]
    if project.frame is not None:
        words += ["--frame", str(project.frame)]
    if project.skip_if_larger:
        words.append("--skip-if-larger")
    return words


def table_words(project: TableProject) -> list[str]:
    sources = [as_argument(path) for path in project.source.paths]
    return ["cluster", *sources, *TABLE_OPTIONS.words(project.settings), *READING_OPTIONS.words(project.reading)]


def as_command(words: list[str]) -> str:
    return quoted(["kmeans-studio", *words])
