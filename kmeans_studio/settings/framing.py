"""Which part of a source is used, and at what size: the values of crop, resize, trim and protect."""

from dataclasses import dataclass
from typing import NamedTuple

from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.limits import MAX_FRAMES, MAX_PIXELS, check_number


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width} × {self.height}"


@dataclass(frozen=True)
class Crop:
    """A rectangle in pixels of the upright source."""

    width: int
    height: int
    left: int = 0
    top: int = 0

    def __post_init__(self) -> None:
        check_number("A crop's width", self.width, 1, MAX_PIXELS)
        check_number("A crop's height", self.height, 1, MAX_PIXELS)
        check_number("A crop's left edge", self.left, 0, MAX_PIXELS)
        check_number("A crop's top edge", self.top, 0, MAX_PIXELS)

    def __str__(self) -> str:
        return f"{self.width}x{self.height}+{self.left}+{self.top}"

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height


@dataclass(frozen=True)
class Resize:
    """A greatest width, a greatest height or both; or else a percentage. It keeps the proportions."""

    width: int | None = None
    height: int | None = None
    percent: float | None = None

    def __post_init__(self) -> None:
        for side in (self.width, self.height):
            if side is not None:
                check_number("A size to resize to", side, 1)
        if self.percent is not None and not self.percent > 0:
            raise SettingsError("A percentage to resize to must be above 0.")

    def __str__(self) -> str:
        if self.percent is not None:
            return f"{self.percent:.15g}%"
        if self.height is None:
            return str(self.width)
        return f"{self.width or ''}x{self.height}"

    def applied_to(self, size: Size) -> Size:
        """The new size, which is never larger."""
        scale = 1.0 if self.percent is None else min(1.0, self.percent / 100)
        if self.width is not None:
            scale = min(scale, min(self.width, size.width) / size.width)
        if self.height is not None:
            scale = min(scale, min(self.height, size.height) / size.height)
        return Size(max(1, int(size.width * scale + 0.5)), max(1, int(size.height * scale + 0.5)))


@dataclass(frozen=True)
class Trim:
    """A range of frames, counted from 1. Both ends are kept."""

    first: int = 1
    last: int | None = None  # None: to the end

    def __post_init__(self) -> None:
        check_number("The first frame", self.first, 1, MAX_FRAMES)
        if self.last is not None:
            check_number("The last frame", self.last, self.first)

    def __str__(self) -> str:
        return f"{self.first}-{self.last or ''}"


class Stroke(NamedTuple):
    """One sweep of the brush that protects, in pixels of the upright source."""

    radius: int
    points: tuple[tuple[int, int], ...]  # (x, y)

    def __str__(self) -> str:
        numbers = ",".join(f"{x},{y}" for x, y in self.points)
        return f"{self.radius}:{numbers}"


class Mask(NamedTuple):
    """A mask that was given as an array."""

    size: Size
    levels: bytes  # row by row; 255 is protected and 0 ordinary
