"""What every decoder is asked for, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from kmeans_studio.errors import FrameChoiceError
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.images.metadata import Metadata
from kmeans_studio.settings.limits import MAX_FRAMES, MAX_PIXELS


@dataclass(eq=False)
class Raster:
    """RGBA samples as the file stores them, and what the file says about showing them."""

    frames: np.ndarray  # (frames, height, width, 4) uint8; the high bytes of deeper samples
    metadata: Metadata = field(default_factory=Metadata)
    deep: np.ndarray | None = None  # (height, width, 1 or 3) uint16: the colours of a still of over 8 bits
    grey: bool = False
    converted: bool = False  # the file holds CMYK or Lab, and `frames` is sRGB already
    table: np.ndarray | None = None  # (entries, 4) uint8
    indices: np.ndarray | None = None  # (height, width) uint8
    durations: tuple[float, ...] = ()
    plays: int = 0
    public: bytes | None = None  # the file without its private metadata
    notices: list[str] = field(default_factory=list)

    def ignore_unused_alpha(self) -> None:
        """Many programs write a fourth channel of zeros, and mean nothing by it."""
        if not self.frames[..., 3].any():
            self.frames[..., 3] = 255
            if self.table is not None:
                self.table[:, 3] = 255


@dataclass(frozen=True)
class Request:
    name: str
    frame: int | None = None  # counted from 1
    any_frame: bool = False  # for a thumbnail

    def choose(self, count: int, noun: str = "frame") -> range:
        """Which of a file's frames are wanted, counted from 0."""
        if count > MAX_FRAMES:
            raise ContentError(f"it is over the limit of {MAX_FRAMES:,} {noun}s")
        if count < 1:
            raise ContentError("it holds no picture")
        if self.frame is None:
            return range(1 if self.any_frame else count)
        if self.frame > count:
            raise FrameChoiceError(f"{self.name} has no {noun} {self.frame}: it has only {count}.", count)
        return range(self.frame - 1, self.frame)

    def check_still(self, width: int, height: int) -> None:
        self.choose(1)
        check_size(width, height)

    def collect(self, frames: Iterable[tuple[np.ndarray, float]], count: int, width: int, height: int) -> Raster:
        """Gather the wanted frames from a lazy run of (pixels, duration), once the limits allow it."""
        wanted = self.choose(count)
        check_size(width, height, len(wanted))
        pixels = np.empty((len(wanted), height, width, 4), np.uint8)
        durations = []
        for slot, (frame, duration) in zip(pixels, islice(frames, wanted.start, wanted.stop), strict=True):
            slot[...] = frame
            durations.append(float(duration))
        return Raster(pixels, durations=tuple(durations))


def check_size(width: int, height: int, frames: int = 1) -> None:
    size = f"{width:,} × {height:,} pixels"
    if width < 1 or height < 1:
        raise ContentError(f"its header gives a size of {size}")
    if width * height * frames > MAX_PIXELS:
        amount = f"{frames:,} frames of {size}" if frames > 1 else size
        raise ContentError(f"{amount} is over the limit of {MAX_PIXELS // 10**6} megapixels")
