"""From the frames of some scenes, and their colours, to what is on screen: which method serves, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from kmeans_studio.animation.brief import Brief
from kmeans_studio.animation.holding import hold_scene, render_alone
from kmeans_studio.animation.painting import paint_scene
from kmeans_studio.animation.stillness import flat_areas
from kmeans_studio.animation.thrift import allowance, typical_error
from kmeans_studio.formats.images.writing.indexed import Patch
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, as_packed
from kmeans_studio.imaging.histogram import Histogram
from kmeans_studio.imaging.rendering import RenderSettings, render
from kmeans_studio.jobs import Job

_COARSE = 0.05  # a typical error from which the dither is the picture, and must keep every mean
_UNSEEN = 0.004  # a typical error under which a drawing has no bands to hide, and a dither only soils its text
_DRAWN_FLAT_SHARE = 0.4  # of the visible pixels
_PIXEL_ART_RUN_SHARE = 0.45  # pixels that equal the next; a dithered film has hard edges too, but fewer of these


@dataclass(frozen=True, eq=False)
class ColouredScene:
    start: int
    frames: np.ndarray  # (frames, height, width) packed
    histogram: Histogram
    colours: np.ndarray  # packed, in canonical order

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.frames))

    @cached_property
    def typical_error(self) -> float:
        return typical_error(self.histogram, self.colours)

    @cached_property
    def is_drawn(self) -> bool:
        """Pixel art, a screen or a cartoon. A film is not, even if it has been a GIF before."""
        frame = self.frames[len(self.frames) // 2]
        visible = frame >= VISIBLE
        if not (self.histogram.artwork and visible.any()):
            return False
        if self.histogram.line_art and (frame == np.roll(frame, 1))[visible].mean() > _PIXEL_ART_RUN_SHARE:
            return True
        return len(self.histogram.flat) > 0 and flat_areas(frame)[visible].mean() > _DRAWN_FLAT_SHARE

    def stays_exact(self, thrift: float) -> bool:
        fits = self.histogram.exact and bool(np.isin(self.histogram.colours, self.colours).all())
        return fits and (thrift == 0 or self.is_drawn)


class Shown(NamedTuple):
    indices: np.ndarray  # (frames, height, width), each frame's into the colours of its scene
    patches: tuple[Patch, ...]  # the GIF codes that were chosen with them, if any were


def render_scenes(
    scenes: Sequence[ColouredScene],
    durations: Sequence[float],
    settings: RenderSettings,
    protection: np.ndarray | None,
    is_gif: bool,
) -> Job[Shown]:
    """If any scene has clear pixels, all must have a clear entry or none."""
    indices = np.empty((scenes[-1].span.stop, *scenes[0].frames.shape[1:]), np.uint8)
    patches: list[Patch] = []
    searches = is_gif and _search_serves(scenes, settings)
    for scene, next_scene in zip(scenes, [*scenes[1:], scenes[0]], strict=True):
        brief = Brief(
            frames=scene.frames,
            durations=durations[scene.span],
            following=next_scene.frames[0],
            opens=scene.start == 0,
            colours=scene.colours,
            flat=np.concatenate([as_packed(settings.pinned), scene.histogram.flat]),
            is_drawn=scene.is_drawn,
            is_exact=scene.stays_exact(settings.thrift),
            allowance=allowance(
                settings.thrift, len(scene.colours), scene.typical_error, scene.is_drawn, is_still=len(indices) == 1
            ),
            strength=settings.strength,
            effort=settings.effort,
            protection=protection,
        )
        shown = indices[scene.span]
        is_plain = settings.dither == "auto" and scene.is_drawn and scene.typical_error < _UNSEEN
        as_still = partial(_render_frame, scene, settings._replace(dither="none") if is_plain else settings, protection)
        if searches:
            painted = yield from paint_scene(brief, shown)
            patches += [patch._replace(frame=scene.start + patch.frame) for patch in painted]
        elif brief.is_exact or is_plain or _is_labelling(settings):
            yield from render_alone(scene.frames, as_still, shown)
        else:
            weighs = not scene.is_drawn and (settings.thrift > 0 or settings.dither == "auto")
            yield from hold_scene(brief, as_still, shown, weighs)
    return Shown(indices, tuple(patches))


def _is_labelling(settings: RenderSettings) -> bool:
    """Each frame's indices are promised to be something in themselves: the nearest entries, or whole regions."""
    is_plain = settings.dither == "none" or settings.strength == 0
    return settings.min_region > 1 or settings.smooth or (is_plain and settings.thrift == 0)


def _search_serves(scenes: Sequence[ColouredScene], settings: RenderSettings) -> bool:
    if settings.dither != "auto" or settings.strength == 0 or _is_labelling(settings):
        return False
    if not all(map(_is_paintable, scenes)):
        return False
    # Unless bytes are to be saved, the dither for stills knows best what to do with a drawing.
    return any(
        not scene.stays_exact(settings.thrift)
        and (settings.thrift > 0 or not (scene.is_drawn or scene.histogram.line_art))
        for scene in scenes
    )


def _is_paintable(scene: ColouredScene) -> bool:
    """Every pixel is opaque or clear and has an entry that is too, and the palette is not far from them."""
    opaque = scene.colours >= OPAQUE
    clear = scene.colours < VISIBLE
    if scene.histogram.has_translucent or not (opaque | clear).all() or not opaque.any():
        return False
    return (clear.any() or not scene.histogram.has_clear) and scene.typical_error < _COARSE


def _render_frame(
    scene: ColouredScene, settings: RenderSettings, protection: np.ndarray | None, frame: np.ndarray
) -> Job[np.ndarray]:
    return (yield from render(frame[None], scene.colours, scene.histogram, settings, protection))[0]
