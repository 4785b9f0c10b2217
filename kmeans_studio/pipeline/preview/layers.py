"""The images that are stacked to show a picture: its pixels, and what is drawn over them."""

from dataclasses import replace

import numpy as np

from kmeans_studio.imaging.colour import pack, unpack
from kmeans_studio.imaging.display import boundaries, difference, reduced_levels
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.compiling import frozen
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.preview.scenes import DIFFERENCE_RANGE, Layer, Look, Viewport

DRAFT_PIXELS = 600_000

_LEVELS = np.arange(256)
_HEAT_STOPS = np.array([[0, 0, 0, 255], [110, 30, 110, 255], [235, 105, 40, 255], [255, 250, 190, 255]])
_HEAT = pack(
    np.column_stack([np.interp(_LEVELS, np.linspace(0, DIFFERENCE_RANGE, 4), stops) for stops in _HEAT_STOPS.T])
)
_EDGE = pack(np.array([[0, 0, 0, 0], [0, 0, 0, 200]]))
_PROTECTED = pack(np.array([[0, 200, 255, level * 70 // 255] for level in _LEVELS]))
_LIGHT_VEIL = 0xD8F4F4F4
_DARK_VEIL = 0xD8101010


def rough_layer(picture: Picture) -> Layer:
    """Something to show at once, even before any kernel is compiled."""
    step = 1 + int((picture.width * picture.height / (2 * DRAFT_PIXELS)) ** 0.5)
    return Layer(np.ascontiguousarray(pack(picture.frames[0])[::step, ::step]), None, [], step=step)


def frame_layer(picture: Picture, frame: int) -> Job[Layer]:
    yield Progress("Drafting")
    pixels = pack(picture.frames[frame])
    return Layer(pixels, None, reduced_levels(pixels))


def part_in_view(whole: Layer, viewport: Viewport) -> Layer:
    """Only what is on screen, from the reduced copy that suits the zoom."""
    height, width = whole.pixels.shape
    is_of_this_picture = viewport.left < width and viewport.top < height
    left, top = (viewport.left, viewport.top) if is_of_this_picture else (0, 0)
    right = min(viewport.right, width)
    bottom = min(viewport.bottom, height)
    area = max(1, right - left) * max(1, bottom - top)
    copies = [whole.pixels, *whole.reduced]
    level = 0
    while level + 1 < len(copies) and (area / 4**level > DRAFT_PIXELS or viewport.scale * 2**level <= 0.5):
        level += 1
    step = 2**level
    pixels = copies[level][top // step : bottom // step + 1, left // step : right // step + 1]
    return Layer(frozen(np.ascontiguousarray(pixels)), None, [], left // step * step, top // step * step, step)


def indexed_layers(source: Layer, indices: np.ndarray, table: np.ndarray, look: Look) -> tuple[Layer, ...]:
    """The layers for indices into a packed table, which lie exactly over the pixels of `source`."""
    if look.mode == "difference":
        layers = [_over(source, difference(source.pixels, indices, table), _HEAT)]
    else:
        layers = [_over(source, indices, table)]
    if look.mode == "segments" and look.boundaries:
        layers.append(_over(source, boundaries(indices), _EDGE))
    chosen = np.isin(np.arange(len(table)), look.selected)
    if chosen.any():
        # The rest is veiled in whichever shade sets the chosen colours off.
        is_light = unpack(table)[chosen, 1].mean() > 150
        veils = np.where(chosen, 0, _DARK_VEIL if is_light else _LIGHT_VEIL)
        layers.append(_over(source, indices, veils.astype(np.uint32)))
    return tuple(layers)


def decoded_layer(source: Layer, decoded: Layer, look: Look) -> Layer:
    """The layer for a compressed file's own pixels."""
    if look.mode != "difference":
        return decoded
    before = unpack(source.pixels)
    after = unpack(decoded.pixels)
    errors = (np.maximum(before, after) - np.minimum(before, after)).max(axis=2)
    errors[(before[..., 3] == 0) & (after[..., 3] == 0)] = 0
    return _over(source, errors, _HEAT)


def protection_layer(whole: Layer, levels: np.ndarray) -> Layer:
    return _over(whole, levels, _PROTECTED)


def _over(source: Layer, indices: np.ndarray, table: np.ndarray) -> Layer:
    return replace(source, pixels=indices, table=table, reduced=reduced_levels(indices, table))
