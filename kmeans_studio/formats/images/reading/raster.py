"""What every image decoder is asked for, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from kmeans_studio.errors import FileError, FrameChoiceError
from kmeans_studio.settings.limits import MAX_FRAMES, MAX_PIXELS


@dataclass(eq=False)
class Raster:
    """RGBA samples as the file stores them, and what the file says about showing them."""

    frames: np.ndarray  # (frames, height, width, 4) uint8; the high bytes of 16-bit samples
    low_bytes: Callable[[], np.ndarray] | None = None  # decodes the rest of a 16-bit still
    table: np.ndarray | None = None
    indices: np.ndarray | None = None
    grey: bool = False
    profile: bytes | None = None
    code_points: tuple[int, int] | None = None  # primaries and transfer curve, as ITU-T H.273 numbers them
    orientation: int = 1  # as in EXIF
    dpi: tuple[float, float] | None = None
    durations: tuple[float, ...] = ()
    plays: int = 0
    stripped: Callable[[], bytes] | None = None  # gives the file without private metadata
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    name: str
    frame: int | None = None  # counted from 1
    preview: int | None = None  # any one frame will do, at no less than this size

    def refusal(self, cause: str) -> FileError:
        return FileError(f"Cannot read {self.name}: {cause}.")

    def check_size(self, width: int, height: int, frames: int = 1) -> None:
        if width < 1 or height < 1:
            raise ValueError("no pixels")
        if width * height * frames > MAX_PIXELS:
            size = f"{f'{frames:,} frames of ' * (frames > 1)}{width:,} × {height:,} pixels"
            raise self.refusal(f"{size} is over the limit of {MAX_PIXELS // 10**6} megapixels")

    def check_count(self, count: int) -> None:
        if count > MAX_FRAMES:
            raise self.refusal(f"it is over the limit of {MAX_FRAMES:,} frames")

    def choose(self, count: int, noun: str = "frame") -> range:
        """Which of a file's frames are wanted, counted from 0."""
        self.check_count(count)
        if count < 1:
            raise ValueError("no frames")
        if self.frame is None:
            return range(1 if self.preview else count)
        if self.frame > count:
            message = f"{self.name} has no {noun} {self.frame}: it has only {count}."
            raise FrameChoiceError(message, count)
        return range(self.frame - 1, self.frame)

    def collect(self, frames: Iterable[tuple[np.ndarray, float]], count: int, size: tuple[int, int]) -> Raster:
        """Gather the wanted frames from a lazy run of (pixels, duration), once the limits allow it."""
        wanted = self.choose(count)
        self.check_size(*size, len(wanted))
        pixels = np.empty((len(wanted), size[1], size[0], 4), np.uint8)
        durations = []
        for slot, (frame, duration) in zip(pixels, islice(frames, wanted.start, wanted.stop), strict=True):
            slot[...] = frame
            durations.append(float(duration))
        return Raster(pixels, durations=tuple(durations))
