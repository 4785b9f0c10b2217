"""What the formats with a colour on each line share."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.palette import OPAQUE, Colour

_END_MARKS = "\0\x1a"  # with which old Windows programs end a file


class Line(NamedTuple):
    number: int
    text: str

    def not_a_colour(self) -> ContentError:
        return ContentError(f"line {self.number} ({quoted(self.text)}) is not a colour, or is cut short")


def read_lines(data: bytes) -> list[Line]:
    """The lines that are not blank, stripped."""
    text, _encoding = decode(data)
    lines = re.split(r"\r\n?|\n", text.rstrip(_END_MARKS))
    return [Line(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def join_lines(lines: Iterable[str], line_end: str = "\r\n") -> bytes:
    return "".join(line + line_end for line in lines).encode("utf-8", "replace")


def decimal_colour(fields: Sequence[str], line: Line) -> Colour:
    """The colour that three or four numbers from `line` give."""
    if len(fields) not in (3, 4) or not all(map(_is_level, fields)):
        raise line.not_a_colour()
    red, green, blue, *alpha = map(int, fields)
    return red, green, blue, alpha[0] if alpha else OPAQUE


def _is_level(field: str) -> bool:
    return re.fullmatch(r"[0-9]{1,3}", field) is not None and int(field) <= 255
