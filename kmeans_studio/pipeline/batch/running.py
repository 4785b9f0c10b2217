"""Many files at once: on all cores, within a budget of memory, with one outcome for each."""

import logging
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kmeans_studio.errors import StudioError
from kmeans_studio.formats.atomic import make_folder, write_bytes
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.jobs import Job, Progress, finish
from kmeans_studio.native.threads import abandon_on, thread_count
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.batch.names import SUFFIX, find_inputs, with_outputs
from kmeans_studio.pipeline.batch.outcomes import Outcome, Status
from kmeans_studio.pipeline.guarding import same_file
from kmeans_studio.pipeline.options import make_settings
from kmeans_studio.settings.image import Settings

if TYPE_CHECKING:
    from kmeans_studio.pipeline.image.result import Result

_BUDGET_PIXELS = 64_000_000  # in flight at once; a larger picture runs alone
_LARGE_FILE = 2_000_000  # bytes; files past this are decoded one at a time, before their pixels are known


@dataclass(frozen=True)
class Policy:
    overwrite: bool = False
    skip_if_larger: bool = False
    frame: int | None = None
    also: Callable[["Result"], None] | None = None  # further exports from each result


def deliver(result: "Result", source: Path, target: Path, policy: Policy, write: Callable[[bytes], None]) -> Outcome:
    data, before = result.encode(), result.picture.file_size
    status: Status = "kept" if result.kept_original else "saved"
    reason = ""
    if policy.skip_if_larger and before is not None and len(data) > before:
        status, reason = "skipped", "it would be larger than its source"
    else:
        write(data)
    if policy.also:
        policy.also(result)
    return Outcome(source, target, status, reason, before, len(data), result.to_palette(), result.psnr, result.notices)


def _quantizer() -> Any:
    """Imported late, so that the compiler loads while the first files are being decoded."""
    from kmeans_studio.pipeline.image.quantizer import Quantizer

    return Quantizer


class _Budget:
    """Lets a picture start only while those in flight leave room for it."""

    def __init__(self) -> None:
        self._pixels, self._changed, self._large = 0, threading.Condition(), threading.Lock()

    @contextmanager
    def reading(self, path: Path, frame: int | None) -> Iterator[Picture]:
        large = path.is_file() and path.stat().st_size > _LARGE_FILE
        with self._large if large else nullcontext():
            with self._changed:
                self._changed.wait_for(lambda: self._pixels < _BUDGET_PIXELS)
            picture = read_image(path, frame=frame)
            with self._changed:
                self._pixels += picture.frames.size // 4
        try:
            yield picture
        finally:
            with self._changed:
                self._pixels -= picture.frames.size // 4
                self._changed.notify_all()


def run_batch(pairs: Sequence[tuple[Path, Path]], settings: Settings, policy: Policy) -> Job[list[Outcome]]:
    """Quantize each (input, output). Each outcome is also the detail of a `Progress` as it happens.
    Closing the job stops the files in hand, and leaves those already written."""
    stop, budget = threading.Event(), _Budget()

    def process(source: Path, target: Path) -> Outcome:
        def write(data: bytes) -> None:
            make_folder(target.parent)
            write_bytes(target, data)

        abandon_on(stop)
        try:
            if os.path.isfile(target) and not policy.overwrite:  # noqa: PTH113 - this one never raises
                cause = "is the original" if same_file(source, target) else "already exists"
                return Outcome(source, target, "blocked", f"{target} {cause}")
            with budget.reading(source, policy.frame) as picture:
                return deliver(finish(_quantizer()(picture).run(settings)), source, target, policy, write)
        except StudioError as error:
            return Outcome(source, target, "failed", str(error), error=type(error))
        except CancelledError:
            raise
        except Exception as error:  # one file's fault must not end the run
            return Outcome(source, target, "failed", f"Cannot process {source}: {error!r}.", error=type(error))

    with ThreadPoolExecutor(thread_count(), thread_name_prefix="kmeans-batch") as pool:
        futures, arrived = ([pool.submit(process, *pair) for pair in pairs], queue.SimpleQueue[Future[Outcome]]())
        for future in futures:
            future.add_done_callback(arrived.put)
        try:
            _quantizer()
            done = 0
            while done < len(pairs):
                try:
                    outcome, done = arrived.get(timeout=0.05).result(), done + 1
                except queue.Empty:
                    outcome = None
                yield Progress("Exporting", done / len(pairs), outcome)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def quantize_files(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    k: int | str | None = None,
    *,
    output: str | PathLike[str] | None = None,
    suffix: str = SUFFIX,
    shared_palette: bool = False,
    overwrite: bool = False,
    skip_if_larger: bool = False,
    frame: int | None = None,
    **options: Any,
) -> list[Outcome]:
    """Quantize files and folders into the folder `output`, or beside each input under `suffix`."""
    settings, folder = make_settings(k=k, **options), None if output is None else Path(output)
    found = find_inputs([paths] if isinstance(paths, str | PathLike) else paths, folder, suffix)
    for notice in found.notices:
        logging.getLogger("kmeans_studio").warning(notice)
    if shared_palette:
        from kmeans_studio.pipeline.image.shared import shared_by_files

        settings = finish(shared_by_files([entry.path for entry in found.files], frame).apply(settings))[0]
    pairs = with_outputs(found.files, folder, settings.format, suffix)
    return finish(run_batch(pairs, settings, Policy(overwrite, skip_if_larger, frame)))
