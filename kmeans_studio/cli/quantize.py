"""`kmeans-studio quantize`."""

import argparse
import json
import os
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kmeans_studio.cli.running import compile_first, drive, refuse_existing, tell, tell_fault
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.atomic import make_folder, write_bytes
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.formats.images.writing import format_for
from kmeans_studio.native import warmup
from kmeans_studio.phrases import count_of, describe_change
from kmeans_studio.pipeline.batch.names import SUFFIX, find_inputs, with_outputs
from kmeans_studio.pipeline.batch.outcomes import Outcome, summarise
from kmeans_studio.pipeline.batch.running import Policy, deliver, run_batch
from kmeans_studio.pipeline.guarding import same_file
from kmeans_studio.pipeline.options import make_settings
from kmeans_studio.settings.image import Settings

if TYPE_CHECKING:
    from kmeans_studio.pipeline.image.result import Result

_PIPE = Path("-")


def run(arguments: argparse.Namespace) -> int:
    target = _single_target(arguments)
    settings = _settings(arguments, target)
    pairs = _pairs(arguments, target, settings)
    _check_exports(arguments, pairs, settings)
    compile_first(warmup.parts_for(settings))

    policy = Policy(arguments.overwrite, arguments.skip_if_larger, arguments.frame, partial(_export_more, arguments))
    if _PIPE in pairs[0]:
        from kmeans_studio.pipeline.image.quantizer import Quantizer  # see `batch._quantizer`

        source, target = pairs[0]
        refuse_existing([None if target == _PIPE else target], arguments.overwrite)
        data = sys.stdin.buffer.read() if source == _PIPE else source
        picture = read_image(data, frame=arguments.frame, name="standard input" if source == _PIPE else None)
        write = _write_to_pipe if target == _PIPE else partial(write_bytes, target)
        outcomes = [deliver(drive(Quantizer(picture).run(settings)), source, target, policy, write)]
        _report(outcomes[0])
    else:
        if arguments.shared_palette:
            from kmeans_studio.pipeline.image.shared import shared_by_files

            settings = drive(shared_by_files([source for source, _ in pairs], arguments.frame).apply(settings))[0]
        outcomes = drive(run_batch(pairs, settings, policy), _report)

    palette = next((outcome.palette for outcome in outcomes if outcome.palette), None)
    if arguments.export_palette and palette:
        from kmeans_studio.formats.palettes import write_palette

        make_folder(Path(arguments.export_palette).parent)
        for notice in write_palette(palette, arguments.export_palette, arguments.palette_format):
            tell(notice)
    if len(outcomes) > 1:
        tell(summarise(outcomes))
    if arguments.json:
        print(json.dumps({"files": [outcome.as_json() for outcome in outcomes], "summary": summarise(outcomes)}))
    undone = ("failed", "blocked", "skipped") if target == _PIPE else ("failed", "blocked")  # a pipe has no image
    return int(any(outcome.status in undone for outcome in outcomes))


def _single_target(arguments: argparse.Namespace) -> Path | None:
    """The one file or pipe to write, or None if outputs are named after their inputs."""
    output, inputs = arguments.output, arguments.inputs
    if output is None:
        output = "-" if "-" in inputs else None
    single = len(inputs) == 1 and not Path(inputs[0]).is_dir()
    if output is not None and output != "-":
        if output.endswith(("/", os.sep)) or Path(output).is_dir():
            output = None
        elif not single:
            try:
                format_for(output)
            except SettingsError:
                output = None
        elif not (Path(output).suffix or Path(output).exists() or inputs == ["-"]):
            output = None
    if output is None and "-" in inputs:
        raise SettingsError("Standard input has no name: give -o a file, not a folder.")
    if output is not None and not single:
        raise SettingsError(f"{output} can take only one image: give -o a folder.")
    if output == "-" and arguments.json:
        raise SettingsError("The image and --json cannot share standard output: give -o a file.")
    return None if output is None else Path(output)


def _settings(arguments: argparse.Namespace, target: Path | None) -> Settings:
    options = {field.name: getattr(arguments, field.name, None) for field in fields(Settings)}
    for name in ("lock", "delete", "recolour"):
        options[name] = options[name] and ",".join(options[name])
    if target is not None and target.suffix:
        options["format"] = format_for(target)
        if arguments.format not in (None, options["format"]):
            raise SettingsError(f"--format {arguments.format} does not match the name {target.name}.")
    return make_settings(**options)


def _pairs(arguments: argparse.Namespace, target: Path | None, settings: Settings) -> list[tuple[Path, Path]]:
    if target is not None:
        return [(Path(arguments.inputs[0]), target)]
    folder = None if arguments.output is None else Path(arguments.output)
    suffix = SUFFIX if arguments.suffix is None else arguments.suffix
    found = find_inputs(arguments.inputs, folder, suffix)
    for notice in found.notices:
        tell(notice)
    if not found.files:
        raise FileError(f"There are no images in {', '.join(arguments.inputs)}.")
    return with_outputs(found.files, folder, settings.format, suffix)


def _check_exports(arguments: argparse.Namespace, pairs: list[tuple[Path, Path]], settings: Settings) -> None:
    if len(pairs) > 1 and (arguments.export_labels or arguments.export_masks):
        raise SettingsError("--export-labels and --export-masks take one image at a time.")
    if arguments.export_labels:
        from kmeans_studio.formats.images.writing.labels import check_label_path

        check_label_path(arguments.export_labels)
    if arguments.export_palette:
        from kmeans_studio.formats.palettes import palette_format

        palette_format(arguments.export_palette, arguments.palette_format)
        if len(pairs) > 1 and not (arguments.shared_palette or settings.exact_palette):
            raise SettingsError("Several images have several palettes: add --shared-palette to export one.")
    extras = [Path(path) for path in (arguments.export_palette, arguments.export_labels) if path]
    for number, extra in enumerate(extras):
        others = [*extras[:number], *(path for pair in pairs for path in pair)]
        if any(extra.absolute() == other.absolute() or same_file(extra, other) for other in others):
            raise SettingsError(f"{extra} is named twice: give each export a name of its own.")
    refuse_existing(extras, arguments.overwrite)


def _export_more(arguments: argparse.Namespace, result: "Result") -> None:
    if arguments.export_labels:
        result.save_labels(arguments.export_labels)
    if arguments.export_masks:
        refuse_existing(result.mask_paths(arguments.export_masks), arguments.overwrite)
        result.save_masks(arguments.export_masks)


def _write_to_pipe(data: bytes) -> None:
    if sys.stdout.isatty():
        raise SettingsError("An image cannot be shown on a terminal: redirect the output, or give -o a file.")
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"Cannot write to standard output: {(error.strerror or str(error)).lower()}.") from error


def _report(outcome: Outcome) -> None:
    if outcome.status == "failed":
        tell_fault(outcome.reason, outcome.error)
    elif outcome.status == "blocked":
        tell(f"{outcome.input}: skipped, {outcome.reason} (--overwrite replaces it).")
    elif outcome.palette:
        change = describe_change(outcome.bytes_before, outcome.bytes_after or 0)
        fate = f": skipped, {outcome.reason}:" if outcome.reason else f" → {outcome.output}:"
        tell(f"{outcome.input}{fate} {count_of(len(outcome.palette), 'colour')}, {change}")
        for notice in outcome.notices:
            tell(f"  {notice}")
