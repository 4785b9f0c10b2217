"""A scene with its colours and settings, and what follows from them for one frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_studio.animation.eye import SPACE, exposure
from kmeans_studio.animation.outlook import Outlook, look_ahead
from kmeans_studio.animation.stillness import flat_areas
from kmeans_studio.animation.thrift import Allowance
from kmeans_studio.formats.images.writing.indexed import Box
from kmeans_studio.formats.images.writing.lzw import NONE
from kmeans_studio.imaging.remap import remap
from kmeans_studio.jobs import finish
from kmeans_studio.native.compiling import frozen

STAGE = "Mapping frames"
_LIFE_POWER = 0.8
_PROTECTED_WEIGHT = 24


@dataclass(frozen=True, eq=False)
class Brief:
    frames: np.ndarray  # (frames, height, width) packed
    durations: Sequence[float]
    following: np.ndarray  # the frame that plays after the last
    opens: bool  # it is the first scene of its file
    colours: np.ndarray  # packed, in canonical order
    flat: np.ndarray  # packed colours whose pixels take their nearest entry, whatever that costs
    is_drawn: bool  # so do all flat areas
    is_exact: bool  # so do all pixels
    allowance: Allowance
    strength: float
    effort: str
    protection: np.ndarray | None  # (height, width) uint8

    def nearest(self, pixels: np.ndarray) -> np.ndarray:
        indices, _ = finish(remap(frozen(np.ascontiguousarray(pixels)), self.colours, SPACE))
        return indices

    def flat_entries(self, pixels: np.ndarray) -> np.ndarray:
        """For packed rows, int16: the entry of each pixel on which the faintest ghost would show, or NONE."""
        if not (self.is_exact or self.is_drawn or len(self.flat)):
            return np.full(pixels.shape, NONE, np.int16)
        nearest = self.nearest(pixels)
        if self.is_exact:
            return nearest.astype(np.int16)
        # Each entry stands for one flat colour at most. That of the earliest is written last.
        stands_for = np.zeros(len(self.colours), np.uint32)
        if len(self.flat):
            stands_for[self.nearest(self.flat[None])[0, ::-1]] = self.flat[::-1]
        is_flat = stands_for[nearest] == pixels
        if self.is_drawn:
            is_flat |= flat_areas(pixels)
        return np.where(is_flat, nearest, np.int16(NONE))

    def outlook(self, frame: int, box: Box) -> Outlook:
        # A drawing has no noise to average, and a hint of its next frame would be a ghost.
        tolerance = 0.1 if self.is_drawn else 255 * self.allowance.code_worth
        return look_ahead(self.frames, frame, box, tolerance)

    def weights(self, frame: int, box: Box, life: np.ndarray) -> np.ndarray:
        """(TEXTURES, height, width) float32: how much an error counts at each pixel of a rectangle."""
        weights = exposure(self.frames[frame], *box) * life**_LIFE_POWER
        if self.protection is not None:
            weights *= 1 + self.protection[box] * np.float32(_PROTECTED_WEIGHT / 255)
        return weights
