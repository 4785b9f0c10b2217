"""Many files at once: on all cores, within a budget of memory, with one outcome for each."""

import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from kmeans_studio.errors import StudioError
from kmeans_studio.formats.atomic import make_folder, write_bytes
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.jobs import Job, Progress, finish
from kmeans_studio.native.threads import abandon_on, thread_count
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.budget import PixelBudget
from kmeans_studio.pipeline.batch.names import Assignment
from kmeans_studio.pipeline.batch.outcomes import Outcome, Status
from kmeans_studio.pipeline.making import Output, formats_for, load_stages, make_output, palette_of, palette_sizes
from kmeans_studio.pipeline.outputs import Target, is_file
from kmeans_studio.project.image import ImageProject

_MOST_PIXELS = 64_000_000
_MOST_PIXELS_COMPRESSING = 16_000_000  # a lossy encoder needs several times the memory of the quantizer


def write_file(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    write_bytes(path, data)


@dataclass(frozen=True)
class Delivery:
    """How results are handed over."""

    overwrite: bool = False
    files_at_once: int | None = None  # None: one for each core
    write: Callable[[Path, bytes], None] = write_file
    also: Callable[[Output], None] | None = None  # further exports from each result; an error here stops its file


def run_batch(assignments: Sequence[Assignment], project: ImageProject, delivery: Delivery) -> Job[list[Outcome]]:
    """Each outcome is also the detail of a `Progress` as it happens. Closing the job stops the files in hand, and
    leaves those already written."""
    stop = threading.Event()
    budget = PixelBudget(_MOST_PIXELS_COMPRESSING if project.compress else _MOST_PIXELS)
    finished = queue.SimpleQueue[Future[Outcome]]()

    def process(assignment: Assignment) -> Outcome:
        abandon_on(stop)
        return _outcome_of(assignment, project, delivery, budget)

    with ThreadPoolExecutor(delivery.files_at_once or thread_count(), thread_name_prefix="kmeans-batch") as pool:
        futures = [pool.submit(process, assignment) for assignment in assignments]
        for future in futures:
            future.add_done_callback(finished.put)
        try:
            load_stages(project)  # while the first files are being decoded
            done = 0
            while done < len(futures):
                try:
                    outcome = finished.get(timeout=0.05).result()
                    done += 1
                except queue.Empty:
                    outcome = None
                yield Progress("Exporting", done / len(futures), outcome)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def _outcome_of(assignment: Assignment, project: ImageProject, delivery: Delivery, budget: PixelBudget) -> Outcome:
    source = assignment.input.path
    likeliest = next(iter(assignment.targets.values())).path
    if assignment.input.is_special:
        return Outcome(source, likeliest, "skipped", f"{source} is not an ordinary file")
    try:
        if skipped := _skipped(source, list(assignment.targets.values()), delivery):
            return skipped
        size = source.stat().st_size if assignment.data is None and is_file(source) else 0
        with budget.holding(partial(_read, assignment, project.frame), size) as picture:
            # Looking again costs little, and spares a second run from working out what it will not write.
            possible = [assignment.target_for(format) for format in formats_for(picture, project)]
            return _skipped(source, possible, delivery) or _deliver(picture, assignment, project, delivery)
    except StudioError as error:
        return Outcome(source, likeliest, "failed", str(error), error=type(error))
    except (CancelledError, BrokenPipeError):
        raise
    except Exception as error:  # one file's fault must not end the run
        return Outcome(source, likeliest, "failed", f"Cannot process {source}: {error!r}.", error=type(error))


def _read(assignment: Assignment, frame: int | None) -> Picture:
    if assignment.data is None:
        return read_image(assignment.input.path, frame=frame)
    return read_image(assignment.data, frame=frame, name=assignment.input.place.name)


def _skipped(source: Path, targets: Sequence[Target], delivery: Delivery) -> Outcome | None:
    """The outcome if none of the targets may be written."""
    obstacles = [target.obstacle(delivery.overwrite) for target in targets]
    if obstacles[0] is None or None in obstacles:
        return None
    status: Status = "blocked" if obstacles[0].yields_to_overwrite else "skipped"
    return Outcome(source, targets[0].path, status, obstacles[0].reason)


def _deliver(picture: Picture, assignment: Assignment, project: ImageProject, delivery: Delivery) -> Outcome:
    source = assignment.input.path
    output = finish(make_output(picture, project))
    target = assignment.target_for(output.format)
    if skipped := _skipped(source, [target], delivery):
        return skipped
    has_quality_goal = project.compress is not None or project.settings.has_goal
    outcome = Outcome(
        source,
        target.path,
        "kept" if output.kept_original else "saved",
        bytes_before=picture.file_size,
        bytes_after=len(output.encode()),
        palette=palette_of(output),
        palette_sizes=palette_sizes(output),
        psnr=output.psnr,
        notices=output.notices,
        format=output.format,
        quality=output.quality if has_quality_goal else None,
    )
    if delivery.also is not None:
        delivery.also(output)
    if project.skip_if_larger and outcome.larger:
        return replace(outcome, status="skipped", reason="it would be larger than its source")
    delivery.write(target.path, output.encode())
    return outcome
