"""One thread pool for all kernels.

Work is cut into chunks by its size alone, never by the number of threads, so results do not depend on how many
cores there are.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar, TypeVarTuple

from kmeans_studio.jobs import Job, Progress

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

THREADS_VARIABLE = "KMEANS_STUDIO_THREADS"
# The stack for a thread that calls kernels, and so may compile them. Python gives its own threads this much on
# macOS, where a thread made in any other way, such as a QThread, gets 512 kB unless it asks.
STACK_BYTES = 16 * 2**20

_CHUNK_COST = 150_000  # nanoseconds; waking a thread for less gains nothing
_TASKS_PER_THREAD_IN_A_ROUND = 4
_POLL_SECONDS = 0.005

_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def thread_count() -> int:
    """How many threads work on one call, the caller's included."""
    asked = os.environ.get(THREADS_VARIABLE, "").strip()
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@lru_cache(maxsize=1)
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process too, because a forked child inherits the pool but not its threads. The threads of a pool
    # that has been replaced end by themselves.
    return ThreadPoolExecutor(size, thread_name_prefix="kmeans-kernel")


def chunks(count: int, item_cost: float, most: int = 32) -> list[tuple[int, int]]:
    """Cut `count` items of about `item_cost` nanoseconds into even (start, stop) ranges."""
    worthwhile = int(count * item_cost / _CHUNK_COST)
    allowed = max(1, min(most, count, worthwhile))
    pieces = 2 ** (allowed.bit_length() - 1)  # a power of two shares out evenly among the usual numbers of cores
    return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def spread(work: Callable[[*Arguments], T], tasks: Sequence[tuple[*Arguments]]) -> list[T]:
    """Call `work(*task)` for each task, on all cores, and return the results in order.

    When this returns or raises, no task is still running.
    """
    abandoned = _abandoned.get()
    waiting = deque(enumerate(tasks))
    results: dict[int, T] = {}

    def take_tasks() -> None:
        try:
            while numbered := _take(waiting):
                if abandoned and abandoned.is_set():
                    raise CancelledError
                number, task = numbered
                results[number] = work(*task)
        finally:
            waiting.clear()  # after a failure, no thread starts another task

    helpers = _start_helpers(take_tasks, most=len(tasks) - 1)
    try:
        # The caller works too, so a busy pool slows a call but never blocks it.
        take_tasks()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        failures = [error for helper in started if (error := helper.exception())]
    if failures:
        raise failures[0]
    return [results[number] for number in range(len(tasks))]


def _take(waiting: deque[T]) -> T | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _start_helpers(work: Callable[[], None], most: int) -> list[Future[None]]:
    if most < 1 or (pool_size := thread_count() - 1) < 1:
        return []
    pool = _pool(pool_size, os.getpid())
    return [pool.submit(work) for _ in range(min(most, pool_size))]


def spread_job(stage: str, work: Callable[[*Arguments], T], tasks: Sequence[tuple[*Arguments]]) -> Job[list[T]]:
    """`spread` in rounds, with progress and a chance to cancel between them."""
    results: list[T] = []
    round_size = _TASKS_PER_THREAD_IN_A_ROUND * thread_count()
    for start in range(0, len(tasks), round_size):
        yield Progress(stage, start / len(tasks))
        results += spread(work, tasks[start : start + round_size])
    return results


def abandon_on(event: threading.Event) -> None:
    """Once `event` is set, this thread's next `spread` raises CancelledError."""
    _abandoned.set(event)


def in_background(stage: str, work: Callable[[], T]) -> Job[T]:
    """Make a job of one long call, such as a codec's.

    Cancelling returns at once, and stops the call at its next `spread`, so it must be one that leaves nothing behind.
    """
    if _abandoned.get() is not None:  # this thread is in the background already
        return work()
    outcome: Future[T] = Future()
    abandoned = threading.Event()

    def run() -> None:
        abandon_on(abandoned)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="kmeans-call", daemon=True).start()
    try:
        while not wait([outcome], timeout=_POLL_SECONDS).done:
            yield Progress(stage)
        return outcome.result()
    finally:
        abandoned.set()
