"""The nested boxes of AVIF, HEIC and JPEG 2000 files, and the items that the first two keep in them (ISO 14496-12)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import NamedTuple

VERSION_AND_FLAGS = 4  # the bytes that many kinds of box start with


class Box(NamedTuple):
    """Views into the file, so that a box of a `bytearray` can be changed where it lies."""

    kind: bytes
    body: memoryview
    whole: memoryview


@dataclass
class Item:
    """An image, a tile or a block of metadata."""

    kind: memoryview  # four letters
    extents: list[memoryview] = field(default_factory=list)  # its data
    properties: list[Box] = field(default_factory=list)
    references: dict[bytes, list[int]] = field(default_factory=dict)  # other items' numbers, by relation


def boxes(content: memoryview) -> Iterator[Box]:
    while len(content) >= 8:
        size = int.from_bytes(content[:4]) or len(content)
        header_size = 8
        if size == 1:  # a longer size follows the kind
            size = int.from_bytes(content[8:16])
            header_size = 16
        if size < header_size:
            return
        yield Box(bytes(content[4:8]), content[header_size:size], content[:size])
        content = content[size:]


def body_of(kind: bytes, content: memoryview) -> memoryview:
    """The body of the first box of this kind, which is empty if there is none."""
    return next((box.body for box in boxes(content) if box.kind == kind), content[:0])


class _Fields:
    """Reads the numbers in a box, in order."""

    def __init__(self, body: memoryview) -> None:
        self._stream = BytesIO(body)

    def take(self, size: int) -> int:
        data = self._stream.read(size)
        if len(data) < size:
            raise EOFError("a box ends early")
        return int.from_bytes(data)


def read_items(meta: memoryview, file: memoryview) -> dict[int, Item]:
    """The items that the boxes in a `meta` box describe, by their numbers."""
    listing = body_of(b"iinf", meta)
    if not listing:
        return {}
    count_size = 4 if listing[0] else 2
    items = {}
    for entry in boxes(listing[VERSION_AND_FLAGS + count_size :]):
        number_size = 4 if entry.body[0] > 2 else 2
        fields = entry.body[VERSION_AND_FLAGS:]
        kind_start = number_size + 2  # after the number of its encryption
        items[int.from_bytes(fields[:number_size])] = Item(fields[kind_start : kind_start + 4])
    unlisted = Item(listing[:0])  # takes what is said of items that an editor has removed
    for number, extent in _extents(meta, file):
        items.get(number, unlisted).extents.append(extent)
    for number, box in _properties(body_of(b"iprp", meta)):
        items.get(number, unlisted).properties.append(box)
    references = body_of(b"iref", meta)
    for box in boxes(references[VERSION_AND_FLAGS:]):
        number_size = 4 if references[0] else 2
        numbers = _Fields(box.body)
        targets = items.get(numbers.take(number_size), unlisted).references.setdefault(box.kind, [])
        targets += [numbers.take(number_size) for _ in range(numbers.take(2))]
    return items


def main_item(meta: memoryview) -> int:
    return int.from_bytes(body_of(b"pitm", meta)[VERSION_AND_FLAGS:])


def _extents(meta: memoryview, file: memoryview) -> Iterator[tuple[int, memoryview]]:
    fields = _Fields(body_of(b"iloc", meta))
    version = fields.take(VERSION_AND_FLAGS) >> 24
    offset_size, length_size = divmod(fields.take(1), 16)
    base_size, index_size = divmod(fields.take(1), 16)
    number_size = 4 if version == 2 else 2
    for _ in range(fields.take(number_size)):
        number = fields.take(number_size)
        within_meta = version > 0 and fields.take(2) == 1
        source = body_of(b"idat", meta) if within_meta else file
        fields.take(2)  # which file holds it; AVIF allows only this one
        base = fields.take(base_size)
        for _ in range(fields.take(2)):
            fields.take(index_size if version > 0 else 0)
            start = base + fields.take(offset_size)
            length = fields.take(length_size)
            yield number, source[start : start + length]


def _properties(content: memoryview) -> Iterator[tuple[int, Box]]:
    if not content:
        return
    shared = list(boxes(body_of(b"ipco", content)))
    fields = _Fields(body_of(b"ipma", content))
    number_size = 4 if fields.take(1) else 2
    index_size = 2 if fields.take(3) & 1 else 1
    for _ in range(fields.take(4)):
        number = fields.take(number_size)
        for _ in range(fields.take(1)):
            index = fields.take(index_size) % (1 << (8 * index_size - 1))  # the top bit marks it as essential
            if index:
                yield number, shared[index - 1]
