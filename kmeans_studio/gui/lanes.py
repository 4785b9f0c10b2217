"""Background work: a lane is one QThread that runs one job at a time, with the next one waiting."""

import inspect
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from kmeans_studio.jobs import Progress

_REPORT_SECONDS = 0.03  # drawing every iteration would leave the window seconds behind


@dataclass(eq=False)
class Task:
    work: Callable[[], Any]  # returns a job, or simply its value
    on_done: Callable[[Any], None]
    on_error: Callable[[Exception], None] | None = None
    on_details: Callable[[list[Any]], None] | None = None
    may_finish: bool = False  # a newer task waits for this one, so that a drag keeps the picture moving
    cancelled: bool = False  # the one check for stale results: nothing of a cancelled task is delivered


class _Thread(QThread):
    progressed = Signal(object, object, object)
    ended = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting: deque[Task | None] = deque()
        self.wake = threading.Semaphore(0)

    def run(self) -> None:
        while self.wake.acquire() and (task := self.waiting.popleft()):
            self._run(task)
            del task

    def _run(self, task: Task) -> None:
        try:
            value = None if task.cancelled else task.work()
            self.ended.emit(task, self._drive(task, value) if inspect.isgenerator(value) else value, None)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # or the message would keep every array alive
            self.ended.emit(task, None, error)

    def _drive(self, task: Task, job: Any) -> Any:
        details, stage, reported = [], "", 0.0
        with closing(job):
            while not task.cancelled:
                try:
                    progress = next(job)
                except StopIteration as stop:
                    return stop.value
                if progress.detail is not None and task.on_details:
                    details.append(progress.detail)
                if time.monotonic() - reported > _REPORT_SECONDS or (details and progress.stage != stage):
                    self.progressed.emit(task, progress._replace(detail=None), details)
                    details, stage, reported = [], progress.stage, time.monotonic()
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
        return any(not task.cancelled for task in self._tasks)

    def replace(self, task: Task) -> None:
        """Run this instead of whatever is running or waiting."""
        for place, older in enumerate(self._tasks):
            older.cancelled |= place > 0 or not older.may_finish
        self.append(task)

    def append(self, task: Task) -> None:
        if not self._closed:
            self._tasks.append(task)
            self._thread.waiting.append(task)
            self._thread.wake.release()
            self._thread.start()
            self.changed.emit()

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancelled = True
        self.changed.emit()

    def close(self, finish: bool = False) -> None:
        if self._closed:
            return
        if not finish:
            self.cancel()
        self._closed = True
        self._thread.waiting.append(None)
        self._thread.wake.release()
        self._thread.wait()
        self.cancel()

    @Slot(object, object, object)
    def _on_progress(self, task: Task, progress: Progress, details: list[Any]) -> None:
        if not task.cancelled:
            self.progress = progress
            self.changed.emit()
            if details and task.on_details:
                task.on_details(details)

    @Slot(object, object, object)
    def _on_end(self, task: Task, value: Any, error: Exception | None) -> None:
        self._tasks.remove(task)
        self.progress = Progress("")
        try:
            if not task.cancelled and error is None:
                task.on_done(value)
            elif not task.cancelled and error is not None:
                (task.on_error or self.failed.emit)(error)
        finally:
            self.changed.emit()
