"""Keeping the pictures that a batch has in memory at once within a limit."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from kmeans_studio.picture import Picture

_LARGE_FILE = 2_000_000  # bytes; files past this are decoded one at a time, before their pixels are known


class PixelBudget:
    """Lets a picture start only while those in flight leave room for it. One that is over the limit runs alone."""

    def __init__(self, most_pixels: int) -> None:
        self._most = most_pixels
        self._in_flight = 0
        self._changed = threading.Condition()
        self._decoding_large = threading.Lock()

    @contextmanager
    def holding(self, read: Callable[[], Picture], file_size: int) -> Iterator[Picture]:
        with self._decoding_large if file_size > _LARGE_FILE else nullcontext():
            with self._changed:
                self._changed.wait_for(lambda: self._in_flight < self._most)
            picture = read()
            pixels = picture.frames.size // 4
            with self._changed:
                self._in_flight += pixels
        try:
            yield picture
        finally:
            with self._changed:
                self._in_flight -= pixels
                self._changed.notify_all()
