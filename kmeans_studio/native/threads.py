"""One thread pool for all kernels. Work is cut into chunks by its size alone, never by the number of
threads, so results are the same on any machine's core count."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar, TypeVarTuple

from kmeans_studio.jobs import Job, Progress

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
THREADS_VARIABLE = "KMEANS_STUDIO_THREADS"
_CHUNK_COST = 150_000  # nanoseconds; waking a thread for less gains nothing
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def thread_count() -> int:
    asked = os.environ.get(THREADS_VARIABLE, "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(max(1, thread_count() - 1), thread_name_prefix="kmeans-kernel")


def chunks(count: int, item_cost: float, most: int = 32) -> list[tuple[int, int]]:
    """Cut `count` items of about `item_cost` nanoseconds into even (start, stop) ranges."""
    pieces = max(1, min(most, count, int(count * item_cost / _CHUNK_COST)))
    pieces = 1 << (pieces.bit_length() - 1)
    return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def spread(work: Callable[[*Arguments], T], tasks: Sequence[tuple[*Arguments]]) -> list[T]:
    """Call `work(*task)` for each task, on all cores, and return the results in order."""
    abandoned = _abandoned.get()
    if len(tasks) == 1 and not (abandoned and abandoned.is_set()):
        return [work(*tasks[0])]
    results: list[Any] = [None] * len(tasks)
    waiting = iter(list(enumerate(tasks)))

    def drain() -> None:
        for number, task in waiting:
            if abandoned and abandoned.is_set():
                raise CancelledError
            results[number] = work(*task)

    helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(thread_count(), len(tasks)) - 1)]
    try:
        # The caller works too, so a busy pool slows a call but never blocks it.
        drain()
    finally:
        for _ in waiting:
            pass
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def spread_job(stage: str, work: Callable[[*Arguments], T], tasks: Sequence[tuple[*Arguments]]) -> Job[list[T]]:
    """`spread` in rounds, with progress and a chance to cancel between them."""
    results: list[T] = []
    step = 4 * thread_count()
    for start in range(0, len(tasks), step):
        yield Progress(stage, start / len(tasks))
        results += spread(work, tasks[start : start + step])
    return results


def abandon_on(event: threading.Event) -> None:
    """Once `event` is set, this thread's next `spread` raises CancelledError."""
    _abandoned.set(event)


def in_background(stage: str, work: Callable[[], T]) -> Job[T]:
    """Make a job of one long call, such as a codec's. Cancelling returns at once, and stops the call at
    its next `spread`, so it must be one that leaves nothing behind."""
    future: Future[T] = Future()
    abandoned = threading.Event()
    if _abandoned.get() is not None:  # this thread is in the background already
        return work()

    def run() -> None:
        abandon_on(abandoned)
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="kmeans-call", daemon=True).start()
    try:
        while not wait([future], timeout=0.005).done:
            yield Progress(stage)
        return future.result()
    finally:
        abandoned.set()
