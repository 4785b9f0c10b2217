"""How good a result is: its score and, at the default quality, what the score would forgive."""

from collections.abc import Callable, Sequence
from math import log
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kmeans_studio.palette import Colour
from kmeans_studio.picture import Picture
from kmeans_studio.quality import Reference, score_frames
from kmeans_studio.quality.frames import frames_by_time
from kmeans_studio.quality.graphics import Graphics
from kmeans_studio.quality.ssimulacra import SIDE_WITH_EVERY_SCALE, SMALLEST_SIDE, mirrored_to_full_size, score
from kmeans_studio.settings.compress import DEFAULT_QUALITY

LOSSY_SOURCES = ("jpeg", "avif", "heic")

# In levels, over all the lettering and in its worst tile. Below these, letters are still crisp at 300%.
_USUAL_LETTERING_ERROR = 4.5
_WORST_LETTERING_ERROR = 11.0
_POINTS_PER_LOG_ERROR = 25.0  # puts that error on about the scale of the score
_SHIFTED_FLAT_RATING = DEFAULT_QUALITY - 10
_MORE_FOR_A_DRAWING = 10  # points of the score; at 70, clean lines and soft shadows show specks
_FRAMES_INSPECTED = 4


class Verdict(NamedTuple):
    quality: float
    rating: float  # the same, or lower if a careful judge objects


class Judge:
    """A careful judge also wants crisp lettering and exact flat colours, and is no kinder to small pictures."""

    def __init__(self, picture: Picture, careful: bool, inspect: bool = True) -> None:
        """Without `inspect`, it looks for no lettering or flat colours."""
        self.picture = picture
        self.careful = careful
        self._reference = Reference(picture.frames[0], remember=not picture.animated)
        places = np.linspace(0, len(picture.frames) - 1, _FRAMES_INSPECTED if inspect else 0)
        inspected = np.unique(places.round().astype(int)).tolist()
        coarse = picture.animated or picture.file_format in LOSSY_SOURCES
        self._graphics = {number: Graphics(picture.frames[number], coarse) for number in inspected}

    @property
    def is_drawn(self) -> bool:
        return any(graphics.is_drawn for graphics in self._graphics.values())

    @property
    def has_lettering(self) -> bool:
        return any(graphics.has_lettering for graphics in self._graphics.values())

    @property
    def has_flat_areas(self) -> bool:
        return any(graphics.flat_colours for graphics in self._graphics.values())

    @property
    def exact_colours(self) -> tuple[Colour, ...]:
        """The flat colours that must not change."""
        if not self.careful:
            return ()
        drawn = (graphics for graphics in self._graphics.values() if graphics.is_drawn)
        return tuple(dict.fromkeys(colour for graphics in drawn for colour in graphics.flat_colours))

    def verdict(
        self, frame: Callable[[int], np.ndarray], durations: Sequence[float] = (), can_be_exact: bool = False
    ) -> Verdict:
        """`frame(n)` gives the result's pixels. `durations` are its own, if its frames may not match the source's."""
        source = self.picture
        if source.animated:
            shown = frames_by_time(frame, source.durations, durations)
            quality = score_frames(source.frames, shown, source.durations).overall
        else:
            pixels = frame(0)
            quality = self._reference.score(pixels)

            def shown(_: int) -> np.ndarray:
                return pixels

        if not self.careful:
            return Verdict(quality, quality)
        ratings = [self._rating(number, shown(number), can_be_exact) for number in self._graphics]
        if self.is_drawn and not source.animated:
            ratings.append(quality - _MORE_FOR_A_DRAWING)
        # The score of a small picture lacks the coarse scales, and can be far too kind.
        if SMALLEST_SIDE <= min(source.height, source.width) < SIDE_WITH_EVERY_SCALE and self._graphics:
            ratings.append(fmean(_score_enlarged(source.frames[number], shown(number)) for number in self._graphics))
        return Verdict(quality, min([quality, *ratings]))

    def _rating(self, number: int, result: np.ndarray, can_be_exact: bool) -> float:
        graphics = self._graphics[number]
        ratings = [100.0]
        errors = graphics.lettering_errors(result)
        if errors.any():
            excess = max(errors.mean() / _USUAL_LETTERING_ERROR, errors.max() / _WORST_LETTERING_ERROR)
            ratings.append(DEFAULT_QUALITY - _POINTS_PER_LOG_ERROR * log(excess))
        if can_be_exact and graphics.is_drawn and not graphics.keeps_flat_colours(result):
            ratings.append(_SHIFTED_FLAT_RATING)
        return min(ratings)


def _score_enlarged(source: np.ndarray, result: np.ndarray) -> float:
    return score(mirrored_to_full_size(source), mirrored_to_full_size(result))
