"""SSIMULACRA 2.1, by Jon Sneyers (https://github.com/cloudinary/ssimulacra2).

Both pictures are halved five times in linear light. At each scale, and in each channel of XYB, three errors are
measured: structure that differs, edges that were added and detail that was lost. A weighted sum of their norms gives
the score.

The work goes band by band, two scales at a time. A band leaves behind only its light two scales down, so the memory
needed is two bytes a pixel besides the pictures.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kmeans_studio.errors import SettingsError
from kmeans_studio.native.threads import spread
from kmeans_studio.quality import pooling
from kmeans_studio.quality.comparing import REACH, error_sums
from kmeans_studio.quality.planes import Light, empty_light, halved, light_of, opponent_planes

BLACK = 0
WHITE = 255
SMALLEST_SIDE = 8  # of a scale that counts
FULL_SIDE = SMALLEST_SIDE * 2 ** (pooling.SCALES - 1)
SIDE_WITH_EVERY_SCALE = (SMALLEST_SIDE - 1) * 2 ** (pooling.SCALES - 1) + 1  # as halving rounds up

_SCALES_IN_A_PASS = 2
_SHRINK = 2**_SCALES_IN_A_PASS
_BAND_ROWS = 128
# The rows beyond a band that its coarser scale looks at, rounded up so that halving keeps in step with the whole.
_MARGIN = -(-2 * REACH // _SHRINK) * _SHRINK
_MOST_PIXELS_REMEMBERED = 2**22  # at ten bytes each, for each ground


@dataclass(frozen=True)
class Indexed:
    """A result whose pixels are looked up some rows at a time, so that they are never all in memory."""

    indices: np.ndarray  # (height, width) uint8
    palette: np.ndarray  # (entries, 4) uint8

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.indices.shape, 4

    def __getitem__(self, rows: slice) -> np.ndarray:
        words = self.palette.view(np.uint32).ravel()
        return words[self.indices[rows]][..., None].view(np.uint8)


def score(source: np.ndarray, result: np.ndarray | Indexed) -> float:
    """For two (height, width, 4) uint8 pictures. With alpha, it is the worse of the scores on black and on white."""
    return Reference(source, remember=False).score(result)


class Reference:
    """A source that many results are scored against. Its own side of the work is kept, unless it is large."""

    def __init__(self, pixels: np.ndarray, remember: bool = True) -> None:
        self._shape = pixels.shape
        self._pixels = _large_enough(pixels)
        self._opaque = is_opaque(pixels)
        height, width, _ = self._pixels.shape
        self._remember = remember and height * width <= _MOST_PIXELS_REMEMBERED
        self._sizes = _scale_sizes(height, width)
        self._channels = pooling.channels_that_count(len(self._sizes))
        self._remembered: dict[_Band, _Prepared] = {}

    def score(self, result: np.ndarray | Indexed) -> float:
        """For a (height, width, 4) uint8 picture of the source's size. It may be called from several threads."""
        if result.shape != self._shape:
            sizes = [f"{shape[1]} × {shape[0]}" for shape in (self._shape, result.shape)]
            raise SettingsError(f"Only pictures of one size can be compared, not {sizes[0]} and {sizes[1]}.")
        colours = result.palette if isinstance(result, Indexed) else result
        grounds = [BLACK] if self._opaque and is_opaque(colours) else [BLACK, WHITE]
        if self._pixels.shape != self._shape:
            result = _large_enough(result[:])
        return min(self._score_on(ground, result) for ground in grounds)

    def _score_on(self, ground: int, pixels: np.ndarray | Indexed) -> float:
        source: np.ndarray | Light = self._pixels
        result: np.ndarray | Indexed | Light = pixels
        means = []
        for scale in range(0, len(self._sizes), _SCALES_IN_A_PASS):
            height, width = self._sizes[scale]
            smaller_size = -(-height // _SHRINK), -(-width // _SHRINK)
            source_side = _Side(source, empty_light(*smaller_size))
            result_side = _Side(result, empty_light(*smaller_size))
            bands = [_Band(ground, scale, top, min(top + _BAND_ROWS, height)) for top in range(0, height, _BAND_ROWS)]
            sums = np.sum(spread(self._compare, [(band, source_side, result_side) for band in bands]), axis=0)
            for step, found in enumerate(sums):
                means.append(found / np.prod(self._sizes[scale + step]))
            source = source_side.smaller
            result = result_side.smaller
        return pooling.pooled(np.array(means))

    def _compare(self, band: "_Band", source: "_Side", result: "_Side") -> np.ndarray:
        """One band's error sums, shaped (scales of this pass, channels, norms, errors)."""
        channels = self._channels[band.scale : band.scale + _SCALES_IN_A_PASS]
        before = self._remembered.get(band) or _prepare(source.whole, band, channels)
        if self._remember:
            self._remembered[band] = before
        after = _prepare(result.whole, band, channels)
        source.smaller.planes[:, band.rows(_SHRINK)] = before.smaller
        result.smaller.planes[:, band.rows(_SHRINK)] = after.smaller

        sums = np.zeros((len(channels), pooling.CHANNELS, pooling.NORMS, pooling.ERRORS))
        for step, wanted in enumerate(channels):
            _, width = self._sizes[band.scale + step]
            rows = band.rows_within_margin(2**step)
            for channel, first, second in zip(wanted, before.planes[step], after.planes[step], strict=True):
                sums[step, channel] = error_sums(first, second, width, rows.start, rows.stop)
        return sums


class _Band(NamedTuple):
    ground: int
    scale: int
    top: int
    bottom: int

    @property
    def with_margin(self) -> slice:
        return slice(max(0, self.top - _MARGIN), self.bottom + _MARGIN)

    def rows(self, shrink: int) -> slice:
        """Its rows in the whole picture, once that has shrunk."""
        return slice(self.top // shrink, -(-self.bottom // shrink))

    def rows_within_margin(self, shrink: int) -> slice:
        """The same rows, counted from the top of the margin."""
        rows = self.rows(shrink)
        skipped = self.with_margin.start // shrink
        return slice(rows.start - skipped, rows.stop - skipped)


class _Side(NamedTuple):
    """One of the two pictures during a pass."""

    whole: np.ndarray | Indexed | Light  # pixels in the first pass, and light after it
    smaller: Light  # what the next pass starts from, filled in band by band


class _Prepared(NamedTuple):
    planes: list[list[np.ndarray]]  # for each scale of the pass, the channels that count, with the margin
    smaller: np.ndarray  # the band's part of the next pass's light


def _prepare(whole: np.ndarray | Indexed | Light, band: _Band, channels: list[list[int]]) -> _Prepared:
    if isinstance(whole, Light):
        light = Light(whole.planes[:, band.with_margin].copy(), whole.width)
    else:
        light = light_of(whole[band.with_margin], band.ground)
    planes = []
    for step in range(_SCALES_IN_A_PASS):
        if step < len(channels):
            planes.append(opponent_planes(light, channels[step]))
        light = halved(light)
    return _Prepared(planes, light.planes[:, band.rows_within_margin(_SHRINK)])


def _scale_sizes(height: int, width: int) -> list[tuple[int, int]]:
    sizes = [(-(-height // 2**scale), -(-width // 2**scale)) for scale in range(pooling.SCALES)]
    return [size for size in sizes if min(size) >= SMALLEST_SIDE]


def is_opaque(pixels: np.ndarray) -> bool:
    """For uint8 pixels whose last axis is RGBA."""
    # Whole pixels are quicker to go through than every fourth byte. Alpha is the top byte of a little-endian word.
    words = np.ascontiguousarray(pixels).view("<u4")
    return bool(words.min() >= 0xFF000000)


def mirrored_to_full_size(pixels: np.ndarray) -> np.ndarray:
    """A small picture, repeated in mirror image until it has every scale."""
    height, width, _ = pixels.shape
    padding = (0, max(0, FULL_SIDE - height)), (0, max(0, FULL_SIDE - width)), (0, 0)
    return np.pad(pixels, padding, mode="symmetric")


def _large_enough(pixels: np.ndarray) -> np.ndarray:
    """The published score has no value under 8 pixels a side, so we judge a pattern made of such a picture."""
    height, width, _ = pixels.shape
    if min(height, width) >= SMALLEST_SIDE:
        return pixels
    # A long strip is folded first, or the pattern would be up to 256 times its size.
    if max(height, width) > FULL_SIDE:
        strip = pixels if width > height else pixels.swapaxes(0, 1)
        strip = np.pad(strip, ((0, 0), (0, -strip.shape[1] % FULL_SIDE), (0, 0)), mode="symmetric")
        pixels = np.concatenate(np.split(strip, strip.shape[1] // FULL_SIDE, axis=1))
    return mirrored_to_full_size(pixels)
