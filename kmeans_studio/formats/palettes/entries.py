"""What the readers and writers of several formats share."""

import struct
from collections.abc import Sequence
from typing import Any

from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.palette import OPAQUE, Colour, Palette
from kmeans_studio.settings.limits import MAX_PALETTE_ENTRIES

BLACK: Colour = (0, 0, 0, OPAQUE)
WHITE: Colour = (255, 255, 255, OPAQUE)
CUT_SHORT = "the palette is cut short"


def check_count(count: int) -> None:
    if count > MAX_PALETTE_ENTRIES:
        raise ContentError(f"it has more colours than the limit of {MAX_PALETTE_ENTRIES:,}")


def build(colours: Sequence[Colour], names: Sequence[str] = (), title: str = "") -> Palette:
    if not colours:
        raise ContentError("the palette has no colours")
    check_count(len(colours))
    return Palette(tuple(colours), tuple(names) if any(names) else (), title)


def without_padding(colours: list[Colour], filler: Colour) -> list[Colour]:
    """Drop the run of `filler` that ends a fixed-size table. One stays if it may be a real entry."""
    before_run = list(colours)
    while before_run and before_run[-1] == filler:
        before_run.pop()
    if len(colours) - len(before_run) < 2:
        return colours
    return before_run if filler in before_run else [*before_run, filler]


def one_line(name: str) -> str:
    return " ".join(name.replace("\0", " ").splitlines()).strip()


class Cursor:
    """Reads a binary file's fields in order, and refuses to run past the end."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self._data = data
        self._position = position

    def peek(self, size: int) -> bytes:
        return self._data[self._position : self._position + size]

    def take(self, size: int) -> bytes:
        field = self.peek(size)
        if len(field) < size:
            raise ContentError(CUT_SHORT)
        self._position += size
        return field

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))
