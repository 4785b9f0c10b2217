"""The score of an animation: each frame of the source against what the result shows at that time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from kmeans_studio.errors import SettingsError
from kmeans_studio.native.threads import spread
from kmeans_studio.picture import Picture
from kmeans_studio.quality.ssimulacra import Indexed, score

T = TypeVar("T")
_WORST_FRAME_ALLOWANCE = 10.0  # points below the mean; a frame passes quickly, so it may be somewhat worse


class FrameScores(NamedTuple):
    mean: float  # weighted by the time that each frame is shown
    worst: float

    @property
    def overall(self) -> float:
        """One figure for a goal: the mean, unless the worst frame is far below it."""
        return min(self.mean, self.worst + _WORST_FRAME_ALLOWANCE)


def score_pictures(source: Picture, result: Picture, most_frames: int | None = None) -> FrameScores:
    """For stills and animations alike. A still's mean and worst are both its score."""
    if result.animated and not source.animated:
        raise SettingsError("A still picture cannot be compared with an animation.")
    result_durations = result.durations if result.animated else (1.0,)
    return score_frames(source.frames, result.frames.__getitem__, source.durations, result_durations, most_frames)


def score_frames(
    source: np.ndarray,
    result_frame: Callable[[int], np.ndarray | Indexed],
    durations: Sequence[float] = (),
    result_durations: Sequence[float] = (),
    most_frames: int | None = None,
) -> FrameScores:
    """`source` is (frames, height, width, 4) uint8, and `result_frame(n)` gives the result's frame n in that form.

    Without `result_durations`, frames are matched by number. `most_frames` judges only so many, evenly spread.
    """
    lengths = np.array(durations, float) if sum(durations) > 0 else np.ones(len(source))
    shown = frames_by_time(result_frame, lengths.tolist(), result_durations)
    judged = np.flatnonzero(lengths > 0)
    if most_frames is not None and most_frames < len(judged):
        judged = judged[np.linspace(0, len(judged) - 1, most_frames).round().astype(int)]

    def score_frame(number: int) -> float:
        return score(source[number], shown(number))

    scores = np.array(spread(score_frame, [(number,) for number in judged.tolist()]))
    return FrameScores(float(np.average(scores, weights=lengths[judged])), float(scores.min()))


def frames_by_time(
    result_frame: Callable[[int], T], durations: Sequence[float], result_durations: Sequence[float]
) -> Callable[[int], T]:
    """For each frame of the source, give what the result has on screen halfway through it."""
    if sum(result_durations) == 0:
        return result_frame
    middles = np.cumsum(durations) - np.array(durations) / 2
    ends = np.cumsum(result_durations)
    matches = np.minimum(np.searchsorted(ends, middles, side="right"), len(ends) - 1).tolist()
    return lambda number: result_frame(matches[number])
