"""Storing an animation as changes, without loss.

A player keeps a canvas. Each stored frame paints a rectangle on it, and says what becomes of that rectangle
afterwards. So a frame can start from up to three canvases, by the disposal of the frame before, and a format
has several ways to code what differs. Every promising pair is coded for real, and the shortest is kept.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from kmeans_studio.formats.images.writing.indexed import Box, Disposal, Indexed, bounding_box, whole_box
from kmeans_studio.native.threads import spread
from kmeans_studio.srgb import is_clear

_HURRIED = 10  # milliseconds; browsers show a frame that is no longer than this for 100
_LONGEST = 65_000  # milliseconds; every format can hold this
_SHORTEST_GAP = 6  # pixels; a shorter hole in a row of paint breaks more repeats than it saves
_OPAQUE = 0xFF000000


class Coded(Protocol):
    @property
    def size(self) -> int: ...


Coding = TypeVar("Coding", bound=Coded)


class Layer(NamedTuple):
    """A frame's coding in a format that has two ways to paint."""

    data: bytes
    blends: bool  # laid over the canvas, which shows through its clear pixels; otherwise it replaces the canvas

    @property
    def size(self) -> int:
        return len(self.data)


class Change(NamedTuple):
    """What a frame must paint on one canvas."""

    frame: int
    box: Box
    indices: np.ndarray  # (box height, box width)
    unchanged: np.ndarray  # of the same shape: where the canvas has the right colour already
    covers: bool  # every pixel that changes becomes opaque, so it can be laid over the canvas


class Rules(NamedTuple):
    """What a format allows."""

    restores: bool  # it has `Disposal.RESTORE`
    paints_clear: bool  # otherwise a pixel becomes clear only by the disposal of the frame before
    starts_whole: bool  # the first frame must fill the canvas
    row_grid: int = 1  # a rectangle starts on multiples of these
    column_grid: int = 1


@dataclass
class Step(Generic[Coding]):
    frame: int
    box: Box
    coding: Coding
    disposal: Disposal = Disposal.KEEP


def may_merge(durations: Sequence[float]) -> bool:
    """Whether one frame that lasts as long as all these would play the same."""
    return min(durations) > _HURRIED and sum(durations) <= _LONGEST


def distinct_frames(durations: Sequence[float], repeats: Callable[[int], bool]) -> list[int]:
    """The frames that must be stored. `repeats(n)` says whether frame n equals the one before."""
    frames = [0]
    for frame in range(1, len(durations)):
        if not (may_merge(durations[frames[-1] : frame + 1]) and repeats(frame)):
            frames.append(frame)
    return frames


def plan(image: Indexed, rules: Rules, ways: Callable[[Change], list[Callable[[], Coding]]]) -> list[Step[Coding]]:
    """The frames to store. `ways(change)` lists the format's ways to code a change, each as a call."""
    frames = distinct_frames(image.durations, lambda frame: image.merge_repeats and _repeats(image, frame))
    steps: list[Step[Coding]] = []
    colours = _colours(image, 0)
    canvases = {Disposal.KEEP: np.zeros_like(colours)}
    # The last frame looks ahead to the first, for players that do not wipe the canvas between runs.
    for frame, next_frame in zip(frames, [*frames[1:], 0], strict=True):
        upcoming = _colours(image, next_frame)
        vanishing = (upcoming == 0) & (colours != 0) if not (rules.paints_clear or image.opaque) else None
        trials = [
            (disposal, change, way)
            for disposal, change in _changes(image, frame, colours, canvases, vanishing, rules)
            for way in ways(change)
        ]
        codings = spread(lambda way: way(), [(way,) for _, _, way in trials])
        best = int(np.argmin([coding.size for coding in codings]))
        disposal, change, _ = trials[best]
        if steps:
            steps[-1].disposal = disposal
        steps.append(Step(frame, change.box, codings[best]))
        if vanishing is not None and vanishing.any():
            steps[-1].disposal = Disposal.CLEAR

        before = canvases[disposal]
        canvases = {Disposal.KEEP: colours}
        if rules.restores and frame > 0:  # players differ on what was there before the first frame
            canvases[Disposal.RESTORE] = before
        if vanishing is not None:
            canvases[Disposal.CLEAR] = colours.copy()
            canvases[Disposal.CLEAR][change.box] = 0
        colours = upcoming
    return steps


def holes(image: Indexed, change: Change) -> list[np.ndarray]:
    """Sets of pixels worth leaving unpainted in a format that looks for repeats: all unchanged, or long runs."""
    if not (change.covers and change.frame and change.unchanged.any()):
        return []
    found = [change.unchanged]
    if change.box.width > _SHORTEST_GAP:
        room = change.box.width - _SHORTEST_GAP + 1
        starts = np.logical_and.reduce([change.unchanged[:, at : at + room] for at in range(_SHORTEST_GAP)])
        runs = np.zeros_like(change.unchanged)
        for at in range(_SHORTEST_GAP):
            runs[:, at : at + room] |= starts
        # A translucent pixel that was laid over itself would grow darker.
        alpha = image.palette_of(change.frame)[:, 3]
        runs |= ((alpha > 0) & (alpha < 255))[change.indices]
        if runs.any() and not np.array_equal(runs, change.unchanged):
            found.append(runs)
    return found


def _changes(
    image: Indexed,
    frame: int,
    colours: np.ndarray,
    canvases: dict[Disposal, np.ndarray],
    vanishing: np.ndarray | None,
    rules: Rules,
) -> Iterator[tuple[Disposal, Change]]:
    """The change from each canvas that can work and might pay."""
    fewest_changed = colours.size + 1
    for disposal, canvas in canvases.items():
        changed = colours != canvas
        covers = not (changed & (colours < _OPAQUE)).any()
        if not (covers or rules.paints_clear):
            continue
        if disposal == Disposal.RESTORE and np.count_nonzero(changed) >= fewest_changed:
            continue
        fewest_changed = int(np.count_nonzero(changed))
        if frame == 0 and rules.starts_whole:
            box = whole_box(colours)
        else:
            box = _on_grid(bounding_box(changed if vanishing is None else changed | vanishing), rules)
        yield disposal, Change(frame, box, image.indices[frame][box], ~changed[box], covers)


def _on_grid(box: Box, rules: Rules) -> Box:
    top = box.top - box.top % rules.row_grid
    left = box.left - box.left % rules.column_grid
    return Box(slice(top, box.rows.stop), slice(left, box.columns.stop))


def _colours(image: Indexed, frame: int) -> np.ndarray:
    """A frame as one number a pixel, which is 0 if it is clear."""
    palette = image.palette_of(frame)
    packed = np.where(is_clear(palette), np.uint32(0), palette.view("<u4")[:, 0])
    return packed[image.indices[frame]]


def _repeats(image: Indexed, frame: int) -> bool:
    if image.palette_of(frame) is image.palette_of(frame - 1):
        return np.array_equal(image.indices[frame], image.indices[frame - 1])
    return np.array_equal(_colours(image, frame), _colours(image, frame - 1))
