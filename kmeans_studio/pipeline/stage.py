"""A stage is a function that is remembered by its arguments, so no list of what it depends on is kept by hand."""

from collections.abc import Callable, Hashable
from functools import cache
from inspect import get_annotations
from operator import attrgetter
from typing import Generic, TypeVar, TypeVarTuple

from kmeans_studio.jobs import Job

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Stage(Generic[*Arguments, T]):
    """Runs a job unless it has just run with equal arguments.

    Settings compare by value, and pictures and other large values by identity. The first argument is the
    stage's subject. A new subject drops all that was remembered of the last, which would keep it in memory.
    """

    def __init__(self, work: Callable[[*Arguments], Job[T]], keep: int = 1) -> None:
        self._work = work
        self._keep = keep
        self._done: dict[tuple[Hashable, ...], T] = {}

    def remembers(self, *arguments: *Arguments) -> bool:
        return arguments in self._done

    def __call__(self, *arguments: *Arguments) -> Job[T]:
        key: tuple[Hashable, ...] = arguments
        # Another thread may be here too, so the dictionary is only ever replaced whole.
        done = self._done
        if key in done:
            return done[key]
        related = [(other, value) for other, value in done.items() if other[0] == key[0]]
        self._done = dict(related[max(0, len(related) - self._keep + 1) :])
        del done, related
        value = yield from self._work(*arguments)
        self._done = self._done | {key: value}
        return value


def part_of(settings: object, part: type[T]) -> T:
    """A stage's own settings: each field of the class `part`, filled from the setting of the same name."""
    kind: type = part
    return part(*_reader_of(kind)(settings))


@cache
def _reader_of(part: type) -> Callable[[object], tuple[object, ...]]:
    return attrgetter(*get_annotations(part))
