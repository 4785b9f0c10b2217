"""What every kind of table file offers: a layout, and its rows in blocks."""

import codecs
import gzip
import io
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.tables.layout import Layout
from kmeans_studio.formats.tables.splitting import Row

if TYPE_CHECKING:
    from kmeans_studio.formats.tables.blocks import Block

# A file or its bytes. No library is given a name that it might take for a pattern or an address.
Content = Path | bytes
GZIP = b"\x1f\x8b\x08"
_SAMPLE_BYTES = 1 << 22


def name_of(content: Content) -> str:
    return content.name if isinstance(content, Path) else "pasted table"


class Opened(NamedTuple):
    file: BinaryIO  # unpacked, if the content is gzip
    fraction_read: Callable[[], float]


@contextmanager
def open_content(content: Content) -> Iterator[Opened]:
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stored:
        is_packed = stored.read(len(GZIP)) == GZIP
        size = max(1, stored.seek(0, io.SEEK_END))
        stored.seek(0)
        file = gzip.GzipFile(fileobj=stored) if is_packed else stored
        try:
            yield Opened(cast(BinaryIO, file), lambda: min(1.0, stored.tell() / size))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ContentError("it is damaged or cut short") from error


def encoding_of(content: Content, given: str | None) -> str:
    with open_content(content) as (file, _):
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # End after ASCII, so as not to cut a character in two.
        sample = sample[: next((end for end in range(len(sample), 0, -4) if sample[end - 4 : end].isascii()), None)]
    return codecs.lookup(given or decode(sample)[1]).name


@contextmanager
def open_text(content: Content, encoding: str) -> Iterator[tuple[io.TextIOWrapper, Callable[[], float]]]:
    """The text after any byte-order mark, and the fraction that has been read."""
    try:
        with open_content(content) as (binary, fraction_read):
            file = io.TextIOWrapper(binary, encoding, "surrogateescape", newline="")
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file, fraction_read
    except UnicodeError as error:
        raise ContentError(f"it is cut short, or is not {encoding} text") from error


class Source(ABC):
    separator = ""  # only text has one, which is known once `layout` is
    sheets: tuple[str, ...] = ()  # only a workbook has them
    sheet: str | None = None  # the one that is read, once `layout` is known
    row_word = "row"  # what a notice calls a place in the file
    # Whether a text export needs a byte-order mark, without which Excel misreads accents. None: if it has accents.
    byte_order_mark: bool | None = None

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def blocks(self) -> Iterator["Block"]:
        """Read the data from its start. No block is empty."""

    def raw_rows(self, count: int) -> list[Row]:
        """The top of the file before any judgement; nothing for a format that leaves no room for one."""
        return []

    def is_longer_than(self, rows: int) -> bool:
        """As far as that can be told without parsing."""
        return False
