"""Work on the next few blocks or frames while the caller is busy with this one, for work that releases the GIL."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from kmeans_studio.native.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_THREADS = 2  # each holds an item; a table's splitting, converting and writing each have this many


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """`map`, in order and in bounded memory."""
    threads = min(thread_count(), _MOST_THREADS)
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads, thread_name_prefix="kmeans-ahead") as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
