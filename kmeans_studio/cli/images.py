"""`kmeans-studio quantize` and `kmeans-studio compress`, which differ only in the project that they ask for."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from kmeans_studio.cli.console import drive, read_input, tell, tell_fault, write_output
from kmeans_studio.cli.image_request import PIPE, Request, read_request
from kmeans_studio.cli.running import compile_first
from kmeans_studio.cli.side_exports import SideExports
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.images.reading import configure_pillow
from kmeans_studio.phrases import count_of, describe_change
from kmeans_studio.pipeline.batch.inputs import SUFFIX, Input, find_inputs
from kmeans_studio.pipeline.batch.names import Assignment, Destination
from kmeans_studio.pipeline.batch.outcomes import Outcome, summarise
from kmeans_studio.pipeline.batch.planning import assign_outputs, start_plan
from kmeans_studio.pipeline.batch.running import Delivery, run_batch, write_file
from kmeans_studio.pipeline.file_formats import label_of
from kmeans_studio.pipeline.making import kernels_for, possible_formats, with_shared_palette
from kmeans_studio.pipeline.outputs import OutputPlan, Target
from kmeans_studio.project.base import Source


def run(arguments: argparse.Namespace) -> int:
    request = read_request(arguments)
    if request.file == PIPE and sys.stdout is not None and sys.stdout.isatty():
        raise SettingsError("An image cannot be shown on a terminal: redirect the output, or give -o a file.")
    folder = None if arguments.output is None or request.file else Path(arguments.output)
    destination = Destination(folder, SUFFIX if arguments.suffix is None else arguments.suffix)
    inputs = _inputs(request, destination)
    project = request.project
    if PIPE in project.source.paths:
        project = replace(project, source=Source(data=read_input()))

    plan = start_plan(project, inputs, [request.project_file] if request.project_file else [])
    if request.file is None:
        assignments = assign_outputs(project, inputs, destination, plan)
    else:
        target = _named_target(request.file, inputs[0], plan)
        assignments = [Assignment(inputs[0], dict.fromkeys(possible_formats(project), target), project.source.data)]
    side_exports = SideExports(arguments, request, len(inputs), plan)

    compile_first(kernels_for(project, is_animated=False))  # an animation waits for its own kernels once it is read
    configure_pillow()
    write = _write_to_pipe if request.file == PIPE else write_file
    delivery = Delivery(arguments.overwrite, write=write, also=side_exports.write_segments)
    outcomes = drive(run_batch(assignments, drive(with_shared_palette(project, inputs)), delivery), _report)
    if any(outcome.bytes_after is not None for outcome in outcomes):
        side_exports.write_the_rest(project, next((each.palette for each in outcomes if each.palette), None))

    if len(outcomes) > 1:
        tell(summarise(outcomes))
    if arguments.json:
        write_output(json.dumps({"files": [each.as_json() for each in outcomes], "summary": summarise(outcomes)}))
    if request.file == PIPE:  # whatever the reason, a pipe without an image has failed
        return int(not outcomes[0].written)
    return int(any(outcome.undone for outcome in outcomes))


def _inputs(request: Request, destination: Destination) -> list[Input]:
    paths = request.project.source.paths
    if PIPE in paths:
        return [Input(PIPE, Path("standard input"))]
    if request.project_file is not None and not paths:  # a pasted picture goes by its project's name
        return [Input(request.project_file, Path(request.project_file.name))]
    found = find_inputs(paths, destination.folder, destination.suffix)
    for notice in found.notices:
        tell(notice)
    if not found.files:
        raise FileError(f"There are no images in {', '.join(map(str, paths))}.")
    return found.files


def _named_target(file: Path, entry: Input, plan: OutputPlan) -> Target:
    if file == PIPE:
        return Target(PIPE, is_pipe=True)
    plan.claim(file, replacing=entry.path)
    return Target(file, entry.path, is_named=True)


def _write_to_pipe(_: Path, data: bytes) -> None:
    write_output(data)


def _report(outcome: object) -> None:
    assert isinstance(outcome, Outcome)
    if outcome.status == "failed":
        tell_fault(outcome.reason, outcome.error)
    elif outcome.status == "blocked":
        tell(f"{outcome.input}: skipped, {outcome.reason} (--overwrite replaces it).")
    elif outcome.bytes_after is None:
        tell(f"{outcome.input}: skipped, {outcome.reason}.")
    else:
        source = "standard input" if outcome.input == PIPE else outcome.input
        target = "standard output" if outcome.output == PIPE else outcome.output
        fate = f" → {target}" if outcome.written else f": skipped, {outcome.reason}"
        change = describe_change(outcome.bytes_before, outcome.bytes_after)
        tell(f"{source}{fate}: {_describe(outcome)}, {change}")
        for notice in outcome.notices:
            tell(f"  {notice}")


def _describe(outcome: Outcome) -> str:
    assert outcome.format is not None
    what = count_of(outcome.k, "colour") if outcome.k else label_of(outcome.format)
    if len(outcome.palette_sizes) > 1:
        what = f"{len(outcome.palette_sizes)} palettes of up to {what}"
    if outcome.status == "kept":
        return f"{what}, kept as it was"
    return what if outcome.quality is None else f"{what}, quality {outcome.quality:.0f}"
