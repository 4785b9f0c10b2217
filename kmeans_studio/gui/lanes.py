"""Background work: a lane is one QThread that runs one job at a time, with the next ones waiting."""

import queue
import time
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QThread, Signal, Slot

from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.threads import STACK_BYTES
from kmeans_studio.native.warmup import compiled

T = TypeVar("T")
Work = Callable[[], Job[T]]  # made on the GUI thread from frozen values, and called on a lane

_REPORT_SECONDS = 0.03  # drawing every iteration would leave the window seconds behind


def when_compiled(parts: Sequence[str], work: Work[T]) -> Work[T]:
    """Work that first waits, and says so, for the kernels that it needs."""

    def job() -> Job[T]:
        yield from compiled(parts)
        return (yield from work())

    return job


def ignore(_: object) -> None:
    """For a task whose value is of no use."""


@dataclass(eq=False)
class Task(Generic[T]):
    work: Work[T] | Callable[[], T]
    on_done: Callable[[T], object] = ignore
    on_error: Callable[[Exception], object] | None = None
    on_details: Callable[[list[object]], object] | None = None
    may_finish: bool = False  # a newer task waits for this one, so that a drag keeps the picture moving
    must_run: bool = False  # it is never cancelled, and nobody is kept waiting by it
    cancelled: bool = False  # the one check for stale results: nothing of a cancelled task is delivered

    def cancel(self) -> None:
        self.cancelled = not self.must_run


class _Thread(QThread):
    progressed = Signal(object, object, object)  # the task, its progress, and its details since the last time
    ended = Signal(object, object, object)  # the task, its value, and its error

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(STACK_BYTES)  # macOS gives too little to compile a kernel in
        self.waiting = queue.SimpleQueue[Task | None]()

    def run(self) -> None:
        while task := self.waiting.get():
            self._run(task)
            del task

    def _run(self, task: Task) -> None:
        try:
            value = None if task.cancelled else task.work()
            self.ended.emit(task, self._drive(task, value) if isinstance(value, Generator) else value, None)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # or the message would keep every array alive
            self.ended.emit(task, None, error)

    def _drive(self, task: Task, job: Job[T]) -> T | None:
        details: list[object] = []
        reported_stage = ""
        reported_at = 0.0
        with closing(job):
            while not task.cancelled:
                try:
                    progress = next(job)
                except StopIteration as stop:
                    return stop.value
                if progress.detail is not None and task.on_details:
                    details.append(progress.detail)
                is_due = time.monotonic() - reported_at > _REPORT_SECONDS
                if is_due or (details and progress.stage != reported_stage):
                    self.progressed.emit(task, progress._replace(detail=None), details)
                    details = []
                    reported_stage = progress.stage
                    reported_at = time.monotonic()
        return None


class Lane(QObject):
    changed = Signal()  # of `busy` or `progress`
    failed = Signal(object)  # an error that its task did not ask to handle

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.progress = Progress("")
        self._tasks: list[Task] = []
        self._closed = False
        self._thread = _Thread(self)
        self._thread.progressed.connect(self._on_progress)
        self._thread.ended.connect(self._on_end)

    @property
    def busy(self) -> bool:
        return any(not (task.cancelled or task.must_run) for task in self._tasks)

    def replace(self, task: Task) -> None:
        """Run this instead of whatever is running or waiting."""
        for place, older in enumerate(self._tasks):
            if place > 0 or not older.may_finish:
                older.cancel()
        self.append(task)

    def append(self, task: Task) -> None:
        if not self._closed:
            self._tasks.append(task)
            self._thread.waiting.put(task)
            self._thread.start()
            self.changed.emit()

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.changed.emit()

    def close(self, finish: bool = False) -> None:
        if self._closed:
            return
        if not finish:
            self.cancel()
        self._closed = True
        self._thread.waiting.put(None)
        self._thread.wait()
        for task in self._tasks:
            task.cancelled = True

    @Slot(object, object, object)
    def _on_progress(self, task: Task, progress: Progress, details: list[object]) -> None:
        if not task.cancelled:
            self.progress = progress
            self.changed.emit()
            if details and task.on_details:
                task.on_details(details)

    @Slot(object, object, object)
    def _on_end(self, task: Task, value: object, error: Exception | None) -> None:
        self._tasks.remove(task)
        self.progress = Progress("")
        try:
            if not task.cancelled and error is None:
                task.on_done(value)
            elif not task.cancelled and error is not None:
                (task.on_error or self.failed.emit)(error)
        finally:
            self.changed.emit()


class Lanes:
    """Each kind of work has a lane of its own, so that none waits for another."""

    def __init__(self, parent: QObject) -> None:
        self.opening = Lane(parent)
        self.viewing = Lane(parent)
        self.exporting = Lane(parent)
        self.measuring = Lane(parent)
        self.charting = Lane(parent)
        self.rastering = Lane(parent)
        self.offering = Lane(parent)  # what Compress would give
        self.listing = Lane(parent)  # the rows of a batch
        self.preparing = Lane(parent)  # at start-up

    @property
    def awaited(self) -> list[Lane]:
        """Those that the user may be waiting for, with the most pressing first."""
        return [self.opening, self.viewing, self.exporting, self.measuring, self.charting]

    @property
    def all(self) -> list[Lane]:
        return list(vars(self).values())
