"""The metadata that matters to us, whatever the format."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from kmeans_studio.picture import Credits

CUT_SHORT = "it is cut short"

Point = tuple[float, float]  # a CIE xy chromaticity


class Primaries(NamedTuple):
    white: Point
    red: Point
    green: Point
    blue: Point


class CodePoints(NamedTuple):
    """A colour space by its numbers in ITU-T H.273."""

    primaries: int
    transfer: int


@dataclass
class Metadata:
    # Ways to declare a colour space. Each outranks those below it.
    code_points: CodePoints | None = None
    profile: bytes | None = None
    gamma: float | None = None  # as in PNG: a sample is the light raised to this power
    primaries: Primaries | None = None
    adobe_rgb: bool = False

    orientation: int = 1  # as in EXIF
    dpi: tuple[float, float] | None = None
    credits: Credits = field(default_factory=Credits)


class Separated(NamedTuple):
    public: bytes  # the file without its private metadata
    metadata: Metadata
    had_end_marker: bool = True  # `public` always has one


def is_stamp(content: bytes | memoryview) -> bool:
    """Whether this is the note that `lossy.stamp` leaves in our own files. It holds only numbers, and is kept."""
    return re.fullmatch(rb"KMS1 [0-9 ]{1,26}", content) is not None
