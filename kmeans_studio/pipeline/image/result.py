"""A quantized picture, and what can be measured and saved from it."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.errors import GoalError
from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.formats.images.writing import FORMATS, encode, format_for, held_palette
from kmeans_studio.imaging.colour import SPACES, as_packed, pack, unpack
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.indices import psnr
from kmeans_studio.imaging.remap import remap
from kmeans_studio.imaging.rendering import reachable_alpha
from kmeans_studio.jobs import finish
from kmeans_studio.palette import Palette, to_hex
from kmeans_studio.phrases import format_size
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.arrange import Entry, as_palette
from kmeans_studio.pipeline.image.fit import Colours
from kmeans_studio.pipeline.outputs import guard_source
from kmeans_studio.quality import score_frames
from kmeans_studio.settings.image import Settings

if TYPE_CHECKING:
    from PIL.Image import Image

StrPath = str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    picture: Picture  # cropped and resized
    settings: Settings  # with `k` and `format` as they were adopted, after "auto" or a goal
    entries: tuple[Entry, ...]
    frames: np.ndarray  # (frames, height, width) indices
    colours: Colours
    histogram: Histogram
    _files: dict[str, bytes] = field(default_factory=dict)

    def __repr__(self) -> str:
        return (
            f"<Result of {self.picture.name}: {self.picture.width}×{self.picture.height}, {len(self.entries)} colours>"
        )

    @cached_property
    def palette(self) -> np.ndarray:
        """(n, 4) uint8 RGBA."""
        return unpack(as_packed([entry.colour for entry in self.entries])).copy()

    @property
    def indices(self) -> np.ndarray:
        """(height, width) uint8: the label map, of the first frame if there are several."""
        return self.frames[0]

    @property
    def counts(self) -> np.ndarray:
        return np.array([entry.pixels for entry in self.entries])

    @property
    def history(self) -> tuple[Iteration, ...]:
        return self.colours.history

    @property
    def _source(self) -> np.ndarray:
        return pack(self.picture.frames)

    @cached_property
    def inertia(self) -> float:
        """The sum over all pixels of the squared distance to the nearest colour, in the chosen space."""
        colours, pixels = self.colours.packed, self._source.reshape(-1, self.picture.width)
        return finish(remap(reachable_alpha(pixels, colours, self.histogram), colours, SPACES[self.settings.space]))[1]

    @cached_property
    def psnr(self) -> float:
        return psnr(self._source, self.frames, pack(self.palette))

    @cached_property
    def quality(self) -> float:
        """SSIMULACRA 2, against the cropped and resized picture."""
        return score_frames(self.picture.frames, self.shown, self.picture.durations).overall

    @property
    def format(self) -> str:
        return self.settings.format

    def palette_of(self, frame: int) -> np.ndarray:
        """The (n, 4) colours that one frame's indices name."""
        return self.palette

    def shown(self, frame: int) -> np.ndarray:
        return unpack(pack(self.palette_of(frame)).take(self.frames[frame]))

    @property
    def notices(self) -> tuple[str, ...]:
        """What the user should be told. That the original was kept is known only after encoding."""
        format, told = self.settings.format, [*self.picture.notices, *self.colours.notices]
        if alpha_notice := held_palette(self.palette, format)[1]:
            told.append(alpha_notice)
        if format in self._files and self.kept_original:
            told.append("It already meets the request and would only grow, so the original is kept.")
        return tuple(told)

    def encode(self, format: str | None = None) -> bytes:
        """The file's bytes, in the format of the settings unless another is named."""
        format, picture = format or self.settings.format, self.picture
        if format not in self._files:
            data = encode(
                self.frames, self.palette, format,
                name=picture.name, effort=self.settings.effort,
                dpi=picture.dpi, durations=picture.durations, plays=picture.plays,
            )  # fmt: skip
            original = picture.original if picture.file_format == format and picture.as_stored else None
            keep = original is not None and len(original) <= len(data) and self._original_would_do()
            self._files[format] = original if keep and original else data
        return self._files[format]

    @property
    def kept_original(self) -> bool:
        return self.encode() is self.picture.original

    def _original_would_do(self) -> bool:
        """It has the same pixels, and nothing was asked of the table itself."""
        settings = self.settings
        return not (settings.palette or settings.lock) and settings.order == Settings.order and self.psnr == np.inf

    def to_pil(self) -> "Image":
        """A Pillow image in mode P, of the first frame if there are several."""
        from PIL import Image

        image = Image.fromarray(self.indices).copy()
        image.putpalette(self.palette[:, :3].tobytes())
        if (self.palette[:, 3] < 255).any():
            image.info["transparency"] = self.palette[:, 3].tobytes()
        if self.picture.dpi:
            image.info["dpi"] = self.picture.dpi
        return image

    def to_palette(self) -> Palette:
        title = self.settings.palette.title if self.settings.palette and self.settings.exact_palette else ""
        return as_palette(self.entries, title or Path(self.picture.name).stem)

    def save(self, path: StrPath, *, overwrite: bool = False) -> tuple[str, ...]:
        """Write the image in the format of its suffix, and return any notices about what that loses.
        Any file there is replaced, except that the source needs `overwrite`."""
        format = format_for(path)
        guard_source(self.picture.path, path, overwrite)
        data, limit = self.encode(format), self.settings.max_size
        if limit is not None and len(data) > limit:
            raise GoalError(
                f"As {FORMATS[format].label} it takes {format_size(len(data))}, over the {format_size(limit)} "
                f"asked for: quantize with format={format!r}."
            )
        write_bytes(path, data)
        return tuple(filter(None, [held_palette(self.palette, format)[1]]))

    def save_palette(self, path: StrPath, format: str | None = None) -> tuple[str, ...]:
        from kmeans_studio.formats.palettes import write_palette

        guard_source(self.picture.path, path)
        return write_palette(self.to_palette(), path, format)

    def save_labels(self, path: StrPath) -> None:
        """Write the indices as a NumPy array (.npy) or as the grey levels of a PNG."""
        from kmeans_studio.formats.images.writing.labels import write_labels

        guard_source(self.picture.path, path)
        write_labels(self.frames, path)

    def mask_paths(self, folder: StrPath) -> list[Path]:
        stem = Path(self.picture.name).stem
        return [Path(folder, f"{stem}-{n:03}-{to_hex(x.colour)[1:]}.png") for n, x in enumerate(self.entries)]

    def save_masks(self, folder: StrPath) -> list[Path]:
        """Write one black and white PNG for each entry, named by its index and colour."""
        from kmeans_studio.formats.images.writing.labels import write_masks

        write_masks(self.frames, paths := self.mask_paths(folder), self.picture)
        return paths
