"""The fourth stage: which colour each pixel takes. Then the stages' products are put together as a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_studio.formats.images.writing import frame_durations
from kmeans_studio.formats.images.writing.indexed import Patch
from kmeans_studio.imaging.colour import as_colours, pack
from kmeans_studio.imaging.indices import count_indices, renumber
from kmeans_studio.imaging.rendering import RenderSettings, render
from kmeans_studio.jobs import Job
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.arrange import Arranging, arrange
from kmeans_studio.pipeline.image.prepare import Protection
from kmeans_studio.pipeline.image.result import Result, SceneTable
from kmeans_studio.pipeline.image.scenes import FittedScene, SceneKey
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS


@dataclass(frozen=True, eq=False)
class Rendered:
    indices: np.ndarray  # (frames, height, width), each frame's into the colours that its scene was given
    counts: tuple[np.ndarray, ...]  # for each scene, the pixels of each colour
    patches: tuple[Patch, ...]


def render_picture(
    picture: Picture, protection: Protection, scenes: tuple[SceneKey, ...], settings: RenderSettings, is_gif: bool
) -> Job[Rendered]:
    frames = pack(picture.frames)
    spans = _spans(scenes, len(frames))
    colours = [np.array(scene.colours, np.uint32) for scene in scenes]
    patches: tuple[Patch, ...] = ()
    if picture.animated or (is_gif and settings.thrift > 0):
        from kmeans_studio.animation.rendering import ColouredScene, render_scenes

        coloured = [
            ColouredScene(scene.start, frames[span], scene.histogram, packed)
            for scene, span, packed in zip(scenes, spans, colours, strict=True)
        ]
        durations = frame_durations(picture.durations, len(frames)) or (0,)
        indices, patches = yield from render_scenes(coloured, durations, settings, protection.levels, is_gif)
    else:
        indices = yield from render(frames, colours[0], scenes[0].histogram, settings, protection.levels)
    counts = tuple(count_indices(indices[span], len(packed)) for span, packed in zip(spans, colours, strict=True))
    return Rendered(indices, counts, patches)


def assemble(
    picture: Picture, settings: Settings, scenes: Sequence[FittedScene], rendered: Rendered, arranging: Arranging
) -> Result:
    """Arrange each scene's table, and number its pixels and its codes to match."""
    tables = []
    parts = []
    patches: list[Patch] = []
    patches_hold = True
    for scene, span, counts in zip(scenes, _spans(scenes, len(rendered.indices)), rendered.counts, strict=True):
        entries, numbers = arrange(as_colours(scene.colours.packed), counts, arranging)
        table = SceneTable(range(span.start, span.stop), entries, scene.colours, scene.histogram)
        tables.append(table)
        parts.append(renumber(rendered.indices[span], numbers))
        patches += [_renumbered(patch, numbers) for patch in rendered.patches if patch.frame in table.frames]
        # An edit that makes a colour clear, or the clear entry a colour, changes what lies under each frame.
        same_alpha = table.palette[numbers, 3] == scene.colours.packed >> 24
        patches_hold &= bool(same_alpha[counts > 0].all())
    frames = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return Result(picture, settings, tuple(tables), frames, tuple(patches) if patches_hold else ())


def with_indices(result: Result, indices: np.ndarray) -> Result:
    """A still with other indices into the same table."""
    counts = count_indices(indices, len(result.entries)).tolist()
    entries = tuple(entry._replace(pixels=count) for entry, count in zip(result.entries, counts, strict=True))
    return replace(result, scenes=(replace(result.scenes[0], entries=entries),), scene_indices=indices)


def _spans(scenes: Sequence[SceneKey | FittedScene], frames: int) -> list[slice]:
    starts = [scene.start for scene in scenes]
    return list(map(slice, starts, [*starts[1:], frames]))


def _renumbered(patch: Patch, numbers: np.ndarray) -> Patch:
    codes = patch.codes.copy()
    is_entry = codes < MAX_COLOURS
    codes[is_entry] = numbers[codes[is_entry]]
    return patch._replace(codes=codes)
