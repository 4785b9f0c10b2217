"""A decoded image, as every stage sees it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kmeans_studio.palette import Palette


class Credits(NamedTuple):
    """Who made a picture and who owns it. These go into the output, unlike all other metadata."""

    author: str = ""
    copyright: str = ""

    def __bool__(self) -> bool:
        return bool(self.author or self.copyright)


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright sRGB pixels with straight alpha. A still has one frame. Nothing writes to the arrays.

    A picture with other pixels is `replace(picture, frames=..., original=None, table=None, indices=None)`.
    """

    frames: np.ndarray  # (frames, height, width, 4) uint8, C order
    name: str = "image"
    path: Path | None = None
    file_size: int | None = None
    file_format: str | None = None  # "png", "jpeg", ...: what the content is, whatever the extension
    dpi: tuple[float, float] | None = None
    durations: tuple[float, ...] = ()  # milliseconds for each frame of an animation
    plays: int = 0  # how many times an animation runs; 0 is for ever
    credits: Credits = field(default_factory=Credits)
    # The palette of an indexed source, in the file's order and with its unused entries. It holds every pixel's colour.
    table: Palette | None = None
    indices: np.ndarray | None = None  # (1, height, width) uint8 into `table`; only a still has them
    # The file without its private metadata. A viewer shows it as this picture, so it can be kept as the output.
    original: bytes | None = None
    # Whether `frames` holds the file's very samples: none was converted, turned or cut down from 16 bits.
    as_stored: bool = True
    notices: tuple[str, ...] = ()

    @property
    def height(self) -> int:
        return self.frames.shape[1]

    @property
    def width(self) -> int:
        return self.frames.shape[2]

    @property
    def animated(self) -> bool:
        return len(self.frames) > 1
