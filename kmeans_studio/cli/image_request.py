"""What the arguments of `quantize` or `compress` ask for."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kmeans_studio.cli.flags import given_options
from kmeans_studio.cli.running import expanded
from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.images.writing import format_for
from kmeans_studio.options.compress import COMPRESS_OPTIONS, FRAMING_OPTIONS
from kmeans_studio.options.image import IMAGE_OPTIONS
from kmeans_studio.pipeline.file_formats import format_named_by
from kmeans_studio.pipeline.outputs import is_folder
from kmeans_studio.project.asking import compressing, project_for, quantizing
from kmeans_studio.project.image import ImageProject

PIPE = Path("-")


class Request(NamedTuple):
    project: ImageProject
    project_file: Path | None  # that it was read from
    file: Path | None  # the one file or pipe to write, or None if outputs are named after their inputs


def read_request(arguments: argparse.Namespace) -> Request:
    project, project_file = project_for([Path(name) for name in expanded(arguments.inputs)])
    file = _single_target(arguments, project.source.paths)
    if arguments.command == "compress":
        options = given_options(arguments, [*FRAMING_OPTIONS, *COMPRESS_OPTIONS])
        compresses = True
    else:
        options = given_options(arguments, IMAGE_OPTIONS)
        # A project that was saved with a compressed file on show gives that file, unless a palette is asked for.
        compresses = project.compress is not None and not options and arguments.preset is None
    if file is not None and file.suffix:
        if not compresses and format_named_by(file) in ("jpeg", "avif"):
            raise SettingsError(f"{file.name} cannot hold a palette: use compress, or end the name in .png.")
        options["format"] = _compressed_format(file) if compresses else format_for(file)
        if arguments.format not in (None, "auto", "same", options["format"]):
            raise SettingsError(f"--format {arguments.format} does not match the name {file.name}.")

    if compresses:
        project = compressing(project, options)
    else:
        project = quantizing(project, options, arguments.preset)
        project = replace(project, shared_palette=arguments.shared_palette or project.shared_palette)
    if arguments.frame is not None:
        project = replace(project, frame=arguments.frame)
    if arguments.skip_if_larger:
        project = replace(project, skip_if_larger=True)
    return Request(project, project_file, file)


def _compressed_format(file: Path) -> str:
    format = format_named_by(file)
    if format is None or format not in COMPRESS_OPTIONS["format"].choices:
        raise SettingsError(f"Cannot compress to {file.name}: end its name in .png, .gif, .jpg, .webp or .avif.")
    return format


def _single_target(arguments: argparse.Namespace, inputs: tuple[Path, ...]) -> Path | None:
    is_single = len(inputs) <= 1 and not any(map(is_folder, inputs))
    output = arguments.output
    if output is None and PIPE in inputs:
        output = "-"
    if output is None or _names_a_folder(output, inputs, is_single):
        if PIPE in inputs:
            raise SettingsError("Standard input has no name: give -o a file, not a folder.")
        return None
    if not is_single:
        raise SettingsError(f"{output} can take only one image: give -o a folder.")
    if output == "-" and arguments.json:
        raise SettingsError("The image and --json cannot share standard output: give -o a file.")
    return Path(output)


def _names_a_folder(output: str, inputs: tuple[Path, ...], is_single: bool) -> bool:
    if output == "-":
        return False
    if output.endswith(("/", os.sep)) or is_folder(output):
        return True
    if not is_single:
        return format_named_by(Path(output)) is None
    return not (Path(output).suffix or os.path.lexists(output) or PIPE in inputs)
