"""Pillow's limit on size, which is below ours and is one setting for the whole process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from PIL import Image

_lock = threading.Lock()
_replaced: list[int | None] = []  # the host's limit first, so the last thread to leave puts it back


@contextmanager
def lifted(if_under: float = inf) -> Iterator[None]:
    """Switch the limit off. The host's other threads lose it too, so keep this short or rare."""
    with _lock:
        limit = _replaced[0] if _replaced else Image.MAX_IMAGE_PIXELS
        if needed := limit is not None and limit < if_under:
            _replaced.append(Image.MAX_IMAGE_PIXELS)
            Image.MAX_IMAGE_PIXELS = None
    try:
        yield
    finally:
        if needed:
            with _lock:
                Image.MAX_IMAGE_PIXELS = _replaced.pop()
