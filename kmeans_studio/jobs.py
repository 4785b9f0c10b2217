"""Long work is a generator: whoever drives it gets progress, and cancels by closing it."""

from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    stage: str
    fraction: float | None = None  # of this stage; None when unknown
    detail: Any = None  # something to draw while waiting, such as the latest iteration


Job = Generator[Progress, None, T]


def finish(job: Job[T]) -> T:
    """Run a job to its end and return its value."""
    try:
        while True:
            next(job)
    except StopIteration as stop:
        return stop.value


def quietly(stage: str, job: Job[T], fraction: float | None = None) -> Job[T]:
    """Run a job as one step of a larger one: it can still be cancelled, but its own progress is hidden."""
    try:
        while True:
            next(job)
            yield Progress(stage, fraction)
    except StopIteration as stop:
        return stop.value
    finally:
        job.close()
