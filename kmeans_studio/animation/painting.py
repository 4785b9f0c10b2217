"""A scene as GIF frames: for each, which pixels are free to change, and then the search for their codes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from kmeans_studio.animation.brief import STAGE, Brief
from kmeans_studio.animation.eye import CHANNELS, TEXTURES, channels_of, make_eye
from kmeans_studio.animation.search import NEIGHBOURS, Paints, Pixels, search
from kmeans_studio.animation.stillness import Stillness
from kmeans_studio.formats.images.writing.changes import distinct_frames, may_merge
from kmeans_studio.formats.images.writing.indexed import Box, Disposal, Patch, bounding_box, whole_box
from kmeans_studio.formats.images.writing.lzw import KEEP, NONE, RESTART, code_limit
from kmeans_studio.formats.images.writing.lzw_exact import code_exactly
from kmeans_studio.imaging.colour import VISIBLE
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.threads import spread_job
from kmeans_studio.settings.limits import MAX_COLOURS

_BEAM_WIDTHS = {"fast": 1, "balanced": 2, "best": 7}
_WIDER_BEAM_WORTH = 0.01
_FAR_AWAY = 100.0  # from any colour
# A rectangle is searched in bands, on all cores. Each starts a new dictionary, so it must have work enough for one.
_BAND_FREE_PIXELS = ((0.004, 0.045), (22_000, 90_000))  # (code worths, pixels)
_BAND_AREA = 2**20
# Where little error is allowed, half a band still fills a dictionary, so a small film can use two cores.
_WORK_FOR_A_CUT = ((0.006, 0.012), (0.9, 2))  # (code worths, bands of work)
_WORTH_A_SECOND_SEARCH = 0.5  # the share of a rectangle that the pixels which did change may fill


def paint_scene(brief: Brief, shown: np.ndarray) -> Job[list[Patch]]:
    """Fill `shown` with the (frames, height, width) indices on screen, and return the patches that show them."""
    frames = brief.frames
    painter = _Painter(brief)
    stillness = Stillness(frames, shown, brief.allowance.rest)
    numbers = distinct_frames(brief.durations, lambda frame: np.array_equal(frames[frame], frames[frame - 1]))
    patches: list[Patch] = []
    for frame, stop in pairwise([*numbers, len(frames)]):
        yield Progress(STAGE, frame / len(frames))
        fixed = stillness.fixed_entries(frame)
        upcoming = frames[stop] if stop < len(frames) else brief.following
        patch, changes = yield from painter.paint(frame, fixed, upcoming, shown[frame])
        shown[frame + 1 : stop] = shown[frame]
        if changes or not may_merge(brief.durations[patches[-1].frame : stop]):
            patches.append(patch)
    return patches


class _Painter:
    """Keeps the canvas from one frame to the next."""

    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        allowed = brief.allowance
        self._eye = make_eye(allowed.code_worth, allowed.keeping, brief.strength * allowed.diffusion)
        self._clear = len(brief.colours) - 1 if brief.colours[-1] < VISIBLE else NONE
        self._canvas = np.full(brief.frames.shape[1:], NONE, np.int16)
        self._canvas[brief.frames[0] < VISIBLE] = self._clear
        self._was_cleared = False

        points = channels_of(brief.colours).T
        self._views = points @ self._eye.channels
        gaps = ((points[:, None] - points) ** 2).sum(2)
        places = np.minimum(np.arange(NEIGHBOURS), len(points) - 1)
        self._neighbours = np.ascontiguousarray(np.argsort(gaps, kind="stable")[:, places])

    def paint(self, frame: int, fixed: np.ndarray, upcoming: np.ndarray, shown: np.ndarray) -> Job[tuple[Patch, bool]]:
        """Fill `shown`. `fixed` holds the entry that a pixel must show, or NONE. Returns the frame's patch, and
        whether it does anything."""
        source = self._brief.frames[frame]
        vanishing = np.zeros(source.shape, bool)
        if self._clear != NONE:
            # A frame cannot paint a pixel clear, so the frame before it must cover that pixel and then be cleared.
            vanishing = (upcoming < VISIBLE) & (source >= VISIBLE)

        self._fix_flat_and_clear(frame, fixed)
        is_first = frame == 0 and self._brief.opens
        box = whole_box(source) if is_first else bounding_box((fixed == NONE) | (fixed != self._canvas) | vanishing)
        codes, entries = yield from self._code(frame, box, fixed[box])

        # The search may have left most of the rectangle alone, and even keeping pixels costs codes.
        needed = vanishing.copy()
        needed[box] |= entries != self._canvas[box]
        tighter = bounding_box(needed)
        if not is_first and tighter.width * tighter.height < _WORTH_A_SECOND_SEARCH * box.width * box.height:
            box = tighter
            if not needed.any():
                fixed[box] = self._canvas[box]
            codes, entries = yield from self._code(frame, box, fixed[box])

        changes = frame == 0 or self._was_cleared or bool(needed.any())
        self._canvas[box] = entries
        shown[:] = self._canvas
        self._was_cleared = bool(vanishing.any())
        if self._was_cleared:
            self._canvas[box] = self._clear
        return Patch(frame, box, codes, Disposal.CLEAR if self._was_cleared else Disposal.KEEP), changes

    def _fix_flat_and_clear(self, frame: int, fixed: np.ndarray) -> None:
        source = self._brief.frames[frame]
        is_new = fixed == NONE
        if frame:
            is_new |= source != self._brief.frames[frame - 1]
        box = bounding_box(is_new)
        flat = self._brief.flat_entries(source[box])
        np.copyto(fixed[box], flat, where=is_new[box] & (flat != NONE))
        fixed[source < VISIBLE] = self._clear

    def _code(self, frame: int, box: Box, fixed: np.ndarray) -> Job[tuple[np.ndarray, np.ndarray]]:
        """The codes of a rectangle, and the entries that it then shows. `fixed` is for the rectangle."""
        brief = self._brief
        outlook = brief.outlook(frame, box)
        nearest = brief.nearest(outlook.target)
        under = self._canvas[box].copy()
        barred = self._clear
        if barred != NONE:
            under[(under == barred) & (fixed != barred)] = NONE
        elif len(brief.colours) == MAX_COLOURS and frame > 0:
            barred = _least_needed(nearest, fixed, under)
            if barred == NONE:
                under[:] = NONE
        paints = self._paints(barred, can_keep=frame > 0)

        # The more error is allowed, the more paths are nearly as good as the best.
        beam_width = _BEAM_WIDTHS[brief.effort] + (brief.allowance.code_worth > _WIDER_BEAM_WORTH)

        def code_band(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            rows = slice(start, stop)
            band = Box(slice(box.top + start, box.top + stop), box.columns)
            pixels = Pixels(
                target=channels_of(outlook.target[rows]).reshape(CHANNELS, -1),
                weights=brief.weights(frame, band, outlook.life[rows]).reshape(TEXTURES, -1),
                nearest=nearest[rows].ravel(),
                under=under[rows].ravel(),
                fixed=fixed[rows].ravel(),
                width=box.width,
            )
            codes, entries = search(pixels, paints, self._eye, beam_width)
            if brief.is_drawn:
                codes = min(codes, *_recoded(entries, pixels.under, paints), key=len)
            return codes, entries

        bands = yield from spread_job(STAGE, code_band, _bands(fixed == NONE, brief.allowance.code_worth))
        restart = np.array([RESTART], np.uint16)
        codes = np.concatenate([part for codes, _ in bands for part in (restart, codes)])[1:]
        return codes, np.concatenate([entries for _, entries in bands]).reshape(fixed.shape)

    def _paints(self, barred: int, can_keep: bool) -> Paints:
        count = len(self._views)
        unusable = (self._neighbours == barred) | (np.arange(NEIGHBOURS) >= count)
        views = np.where(unusable[..., None], np.float32(_FAR_AWAY), self._views[self._neighbours])
        symbols = count + (can_keep and barred == NONE)
        return Paints(self._views, self._neighbours, views.transpose(0, 2, 1).copy(), barred, code_limit(symbols))


def _recoded(entries: np.ndarray, under: np.ndarray, paints: Paints) -> Iterator[np.ndarray]:
    """Other codes for the same pixels. Where most are fixed, the exact coder builds the better dictionary."""
    painted = np.where(entries == paints.barred, np.int16(KEEP), entries)
    kept = np.where(entries == under, np.int16(KEEP), entries)
    for symbols in (painted, kept):
        yield code_exactly(symbols, painted, paints.code_limit, flexible=True)


def _least_needed(nearest: np.ndarray, fixed: np.ndarray, under: np.ndarray) -> int:
    """A full table has no index to spare for `KEEP`, so each frame does without one entry, if it can."""
    uses = np.bincount(nearest[fixed == NONE], minlength=MAX_COLOURS).astype(float)
    uses[fixed[(fixed != NONE) & (fixed != under)]] = np.inf
    return int(uses.argmin()) if uses.min() < np.inf else NONE


def _bands(free: np.ndarray, code_worth: float) -> list[tuple[int, int]]:
    """Ranges of rows with about equal work. They depend on the picture alone, not on the number of threads."""
    band_pixels = np.interp(code_worth, *_BAND_FREE_PIXELS)
    work = (np.count_nonzero(free, axis=1) / band_pixels + free.shape[1] / _BAND_AREA).cumsum()
    if work[-1] < np.interp(code_worth, *_WORK_FOR_A_CUT):
        return [(0, len(free))]
    count = 1 << (max(2, int(work[-1])).bit_length() - 1)
    cuts = work.searchsorted(work[-1] * np.arange(1, count) / count)
    return list(pairwise(np.unique([0, *cuts, len(free)]).tolist()))
