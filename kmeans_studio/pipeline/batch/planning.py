"""Every input and output of a project, settled before any work."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from kmeans_studio.pipeline.batch.inputs import Input
from kmeans_studio.pipeline.batch.names import Assignment, Destination, assign_names
from kmeans_studio.pipeline.making import possible_formats
from kmeans_studio.pipeline.outputs import OutputPlan
from kmeans_studio.project.image import ImageProject


def start_plan(project: ImageProject, inputs: Iterable[Input], also_read: Iterable[Path] = ()) -> OutputPlan:
    """A plan that keeps outputs off every file that the project reads."""
    settings = project.settings
    read = [*(entry.path for entry in inputs), *also_read]
    if isinstance(settings.protect, Path):
        read.append(settings.protect)
    if settings.palette is not None and settings.palette.origin:
        read.append(Path(settings.palette.origin))
    return OutputPlan(read)


def assign_outputs(
    project: ImageProject, inputs: Sequence[Input], destination: Destination, plan: OutputPlan | None = None
) -> list[Assignment]:
    destination = replace(destination, keeps_extensions=project.compress is not None)
    assignments = assign_names(inputs, possible_formats(project), destination, plan or start_plan(project, inputs))
    return [assignment._replace(data=project.source.data) for assignment in assignments]
