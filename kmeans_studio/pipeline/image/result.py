"""A quantized picture, and what can be measured and saved from it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.errors import GoalError
from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.formats.images.writing import FORMATS, encode, format_for, held_palette
from kmeans_studio.formats.images.writing.indexed import Patch, Scene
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
from kmeans_studio.quality import Indexed, score_frames
from kmeans_studio.settings.image import Settings

if TYPE_CHECKING:
    from PIL.Image import Image

StrPath = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class SceneTable:
    """The table of some frames of an animation, or of a still."""

    frames: range
    entries: tuple[Entry, ...]
    colours: Colours  # as they were fitted, before edits
    histogram: Histogram

    @cached_property
    def palette(self) -> np.ndarray:
        return unpack(as_packed([entry.colour for entry in self.entries])).copy()

    @property
    def span(self) -> slice:
        return slice(self.frames.start, self.frames.stop)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An animation may have several scenes, each with its own table. `palette` then holds them end to end, so that
    `palette[frames]` is always the picture."""

    picture: Picture  # cropped and resized
    settings: Settings  # with `k` and `format` as they were adopted, after "auto" or a goal
    scenes: tuple[SceneTable, ...]
    scene_indices: np.ndarray  # (frames, height, width) uint8: what is on screen, each frame's into its scene's table
    patches: tuple[Patch, ...] = ()  # the GIF codes that were chosen with them, if any were
    files: dict[str, bytes] = field(default_factory=dict)  # by format, as far as they have been made

    def __repr__(self) -> str:
        return (
            f"<Result of {self.picture.name}: {self.picture.width}×{self.picture.height}, {len(self.entries)} colours>"
        )

    @property
    def entries(self) -> tuple[Entry, ...]:
        """Those of the first scene. An animation that is being edited has only one."""
        return self.scenes[0].entries

    @property
    def colours(self) -> Colours:
        return self.scenes[0].colours

    @property
    def histogram(self) -> Histogram:
        return self.scenes[0].histogram

    @cached_property
    def palette(self) -> np.ndarray:
        """(n, 4) uint8 RGBA."""
        return np.concatenate([scene.palette for scene in self.scenes])

    @cached_property
    def frames(self) -> np.ndarray:
        """(frames, height, width) indices into `palette`: uint8, unless several scenes bring it past 256 entries."""
        if len(self.scenes) == 1:
            return self.scene_indices
        frames = self.scene_indices.astype(np.min_scalar_type(len(self.palette) - 1))
        for earlier, scene in pairwise(self.scenes):
            frames[scene.frames.start :] += len(earlier.entries)
        return frames

    @property
    def indices(self) -> np.ndarray:
        """(height, width) uint8: the label map, of the first frame if there are several."""
        return self.scene_indices[0]

    @property
    def counts(self) -> np.ndarray:
        return np.array([entry.pixels for entry in self._all_entries])

    @property
    def history(self) -> tuple[Iteration, ...]:
        return self.colours.history

    @property
    def _source(self) -> np.ndarray:
        return pack(self.picture.frames)

    @cached_property
    def inertia(self) -> float:
        """The sum over all pixels of the squared distance to the nearest colour, in the chosen space."""
        inertia = 0.0
        for scene in self.scenes:
            colours = scene.colours.packed
            rows = self._source[scene.span].reshape(-1, self.picture.width)
            _, error = finish(
                remap(reachable_alpha(rows, colours, scene.histogram), colours, SPACES[self.settings.space])
            )
            inertia += error
        return inertia

    @cached_property
    def psnr(self) -> float:
        ratios = np.array(
            [psnr(self._source[x.span], self.scene_indices[x.span], pack(x.palette)) for x in self.scenes]
        )
        if len(ratios) == 1 or ratios.min() == np.inf:
            return float(ratios[0])
        mean_error = np.average(10 ** (-ratios / 10), weights=[len(scene.frames) for scene in self.scenes])
        return float(-10 * np.log10(mean_error))

    @cached_property
    def quality(self) -> float:
        """SSIMULACRA 2, against the cropped and resized picture."""
        return score_frames(self.picture.frames, self._indexed, self.picture.durations).overall

    @property
    def format(self) -> str:
        return self.settings.format

    def scene_of(self, frame: int) -> SceneTable:
        frame = range(len(self.scene_indices))[frame]
        return next(scene for scene in self.scenes if frame in scene.frames)

    def entries_of(self, frame: int) -> tuple[Entry, ...]:
        return self.scene_of(frame).entries

    def shown(self, frame: int) -> np.ndarray:
        return self._indexed(frame)[:]

    def _indexed(self, frame: int) -> Indexed:
        return Indexed(self.scene_indices[frame], self.scene_of(frame).palette)

    @property
    def notices(self) -> tuple[str, ...]:
        """What the user should be told. That the original was kept is known only after encoding."""
        told = list(self.picture.notices)
        for scene in self.scenes:
            told += scene.colours.notices
        told += self._losses(self.format)
        if self.format in self.files and self.kept_original:
            told.append("It already meets the request and would only grow, so the original is kept.")
        return tuple(dict.fromkeys(told))

    def _losses(self, format: str) -> tuple[str, ...]:
        _, notice = held_palette(self.palette, format)
        return (notice,) if notice else ()

    def encode(self, format: str | None = None) -> bytes:
        """The file's bytes, in the format of the settings unless another is named."""
        format = format or self.format
        if format not in self.files:
            picture = self.picture
            data = encode(
                self.scene_indices,
                self.scenes[0].palette,
                format,
                name=picture.name,
                effort=self.settings.effort,
                dpi=picture.dpi,
                durations=picture.durations,
                plays=picture.plays,
                credits=picture.credits,
                later_scenes=[Scene(scene.frames.start, scene.palette) for scene in self.scenes[1:]],
                patches=self.patches,
            )
            original = picture.original if picture.file_format == format and picture.as_stored else None
            if original is not None and len(original) <= len(data) and self._original_would_do():
                data = original
            self.files[format] = data
        return self.files[format]

    @property
    def kept_original(self) -> bool:
        return self.encode() is self.picture.original

    def _original_would_do(self) -> bool:
        """It has the same pixels, and nothing was asked of the table itself."""
        settings = self.settings
        asks_for_table = settings.palette or settings.lock or settings.order != Settings.order
        return not asks_for_table and self.psnr == np.inf

    def to_pil(self) -> "Image":
        """A Pillow image in mode P, of the first frame if there are several."""
        from PIL import Image

        image = Image.fromarray(self.indices).copy()
        palette = self.scenes[0].palette
        image.putpalette(palette[:, :3].tobytes())
        if (palette[:, 3] < 255).any():
            image.info["transparency"] = palette[:, 3].tobytes()
        if self.picture.dpi:
            image.info["dpi"] = self.picture.dpi
        return image

    def to_palette(self) -> Palette:
        title = self.settings.palette.title if self.settings.palette and self.settings.exact_palette else ""
        return as_palette(self._all_entries, title or Path(self.picture.name).stem)

    def save(self, path: StrPath, *, overwrite: bool = False) -> tuple[str, ...]:
        """Write the image in the format of its suffix, and return any notices about what that loses.
        Any file there is replaced, except that the source needs `overwrite`."""
        format = format_for(path)
        guard_source(self.picture.path, path, overwrite)
        data = self.encode(format)
        limit = self.settings.max_size
        if limit is not None and len(data) > limit:
            raise GoalError(
                f"As {FORMATS[format].label} it takes {format_size(len(data))}, over the {format_size(limit)} "
                f"asked for: quantize with format={format!r}."
            )
        write_bytes(path, data)
        return self._losses(format)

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
        return [Path(folder, f"{stem}-{n:03}-{to_hex(x.colour)[1:]}.png") for n, x in enumerate(self._all_entries)]

    def save_masks(self, folder: StrPath) -> list[Path]:
        """Write one black and white PNG for each entry, named by its index and colour."""
        from kmeans_studio.formats.images.writing.labels import write_masks

        paths = self.mask_paths(folder)
        write_masks(self.frames, paths, self.picture)
        return paths

    @property
    def _all_entries(self) -> list[Entry]:
        return [entry for scene in self.scenes for entry in scene.entries]
