"""A file that `compress` has made, and what can be measured from it."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, log10
from pathlib import Path

import numpy as np

from kmeans_studio import srgb
from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.formats.images.kinds import LABELS
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.palette import Palette
from kmeans_studio.phrases import format_size
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.file_formats import format_named_by
from kmeans_studio.pipeline.outputs import StrPath, guard_source
from kmeans_studio.quality import is_opaque
from kmeans_studio.quality.frames import frames_by_time

_BAND_ROWS = 64


@dataclass(frozen=True, eq=False, repr=False)
class Compressed:
    picture: Picture  # the source, after any crop and resize
    format: str  # "png", "gif", "jpeg", "webp" or "avif"; or the source's own, if that was kept
    quality: float  # SSIMULACRA 2
    _data: bytes
    palette: Palette | None = None  # if the file has one
    kept_original: bool = False
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        size = format_size(len(self._data))
        return f"<Compressed {self.picture.name}: {size} as {LABELS[self.format]}, quality {self.quality:.1f}>"

    def encode(self) -> bytes:
        """The file's bytes."""
        return self._data

    def decoded(self) -> Picture:
        """The file, read back."""
        return read_image(self._data, name=self.picture.name)

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Any file there is replaced, except that the source needs `overwrite`."""
        named = format_named_by(Path(path))
        if named is not None and named != self.format:
            raise SettingsError(
                f"Cannot write {Path(path).name}: this is a {LABELS[self.format]} file, "
                f"so change the suffix or compress with format={named!r}."
            )
        guard_source(self.picture.path, path, overwrite)
        write_bytes(path, self._data)

    @cached_property
    def psnr(self) -> float:
        """In sRGB. With alpha, the squared error is the mean of those over black and over white."""
        if self.kept_original:
            return inf
        source = self.picture
        result = self.decoded()
        durations = (result.durations or (1.0,)) if source.animated else ()
        shown = frames_by_time(result.frames.__getitem__, source.durations, durations)
        error = sum(_squared_error(frame, shown(number)) for number, frame in enumerate(source.frames))
        samples = 3 * source.frames[..., 0].size
        return 10 * log10(255**2 * samples / error) if error else inf


def _squared_error(source: np.ndarray, result: np.ndarray) -> float:
    total = 0.0
    for top in range(0, len(source), _BAND_ROWS):
        before = source[top : top + _BAND_ROWS]
        after = result[top : top + _BAND_ROWS]
        if is_opaque(before) and is_opaque(after):
            total += _squared_distance(before, after)
            continue
        for ground in ((0, 0, 0), srgb.WHITE):
            total += _squared_distance(srgb.on_matte(before, ground), srgb.on_matte(after, ground)) / 2
    return total


def _squared_distance(first: np.ndarray, second: np.ndarray) -> float:
    difference = np.subtract(first, second, dtype=np.float32).ravel()
    return float(difference @ difference)
