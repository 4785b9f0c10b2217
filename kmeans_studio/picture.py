"""A decoded image, as every stage sees it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kmeans_studio.errors import SettingsError


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright sRGB pixels with straight alpha. A still has one frame. Nothing writes to `frames`."""

    frames: np.ndarray  # (frames, height, width, 4) uint8, C order
    name: str = "image"
    path: Path | None = None
    file_size: int | None = None
    file_format: str | None = None  # "png", "jpeg", ...: what the content is, whatever the extension
    dpi: tuple[float, float] | None = None
    durations: tuple[float, ...] = ()  # milliseconds for each frame of an animation
    plays: int = 0  # how many times an animation runs; 0 is for ever
    # The file without private metadata, when it shows these very pixels and could be kept as the output.
    original: bytes | None = None
    notices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "_seen", self._glance())

    def _glance(self) -> bytes:
        return self.frames.reshape(-1)[:: self.frames.size // 1024 | 1].tobytes()

    def check_unchanged(self) -> None:
        """A caller's RGBA array is not copied, as that would take longer than quantizing it."""
        if self._glance() != vars(self)["_seen"]:
            raise SettingsError("The image's array has changed since it was quantized: measure first, or pass a copy.")

    @property
    def height(self) -> int:
        return self.frames.shape[1]

    @property
    def width(self) -> int:
        return self.frames.shape[2]

    @property
    def animated(self) -> bool:
        return len(self.frames) > 1
