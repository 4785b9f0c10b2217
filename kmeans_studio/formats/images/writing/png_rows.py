"""Rows of bytes to the zlib stream of a PNG: choosing the row filter, and deflating on all cores."""

import math
from enum import IntEnum

import deflate
import numpy as np

from kmeans_studio.native.threads import spread

_LEVELS = {"fast": 6, "balanced": 10, "best": 12}
_SPARSE = 0.07  # rows that shrink to less than this have long repeats, which only a deeper search finds
_SPARSE_LEVEL = 11
# From level 10 libdeflate parses for the fewest bytes, which saves about 7% and takes ten times as long. On a
# picture this large that would be most of the wait.
_LARGE_BYTES = 2**23
_LARGE_LEVEL = 6
_TRIAL_BYTES = {"fast": 2**13, "balanced": 2**15, "best": 2**19}
_TRIAL_BAND = 16  # rows
_FILTER_HANDICAP = 1.08  # a sample flatters filters: it hides the distant repeats that only unfiltered rows keep
_SEGMENT_BYTES = 2**20
_ZLIB_HEADER = b"\x78\xda"


class _Filter(IntEnum):
    NONE = 0
    SUB = 1
    UP = 2
    PAETH = 4


def compress_rows(rows: np.ndarray, effort: str, pixel_bytes: int = 1) -> bytes:
    """Filter and compress (height, stride) uint8 rows, in which a pixel takes `pixel_bytes` or less."""
    height, stride = rows.shape
    share, kind = min((_trial(rows, kind, effort, pixel_bytes), kind) for kind in _Filter)
    level = _level(effort, share, rows.size)
    segment_rows = math.ceil(height / math.ceil(rows.size / _SEGMENT_BYTES))
    if segment_rows >= height:
        return bytes(deflate.zlib_compress(_filtered(rows, 0, height, kind, pixel_bytes), level))

    from kmeans_studio.formats.images.writing.deflate_joining import leave_open  # small files need no kernel

    filtered = np.empty((height, 1 + stride), np.uint8)

    def segment(top: int) -> bytes:
        bottom = top + segment_rows
        filtered[top:bottom] = _filtered(rows, top, bottom, kind, pixel_bytes)
        stream = bytes(deflate.deflate_compress(filtered[top:bottom], level))
        return leave_open(stream) if bottom < height else stream

    segments = spread(segment, [(top,) for top in range(0, height, segment_rows)])
    return b"".join([_ZLIB_HEADER, *segments, deflate.adler32(filtered).to_bytes(4, "big")])


def _level(effort: str, share: float, size: int) -> int:
    if effort == "balanced" and share < _SPARSE:
        return _SPARSE_LEVEL
    if effort == "balanced" and size > _LARGE_BYTES:
        return _LARGE_LEVEL
    return _LEVELS[effort]


def _trial(rows: np.ndarray, kind: _Filter, effort: str, pixel_bytes: int) -> float:
    """The share of their bytes that some bands of rows keep under a filter. Dithered photos do best unfiltered,
    and smooth art often does not."""
    height, stride = rows.shape
    bands = max(1, min(height // _TRIAL_BAND, _TRIAL_BYTES[effort] // (_TRIAL_BAND * stride)))
    middles = [(2 * band + 1) * height // (2 * bands) for band in range(bands)]
    tops = [max(0, middle - _TRIAL_BAND // 2) for middle in middles]
    sample = np.concatenate([_filtered(rows, top, top + _TRIAL_BAND, kind, pixel_bytes) for top in tops])
    if effort == "best":
        return len(deflate.deflate_compress(sample, _LEVELS["best"])) / sample.size
    share = len(deflate.deflate_compress(sample, _LEVELS["fast"])) / sample.size
    return share if kind == _Filter.NONE else share * _FILTER_HANDICAP


def _filtered(rows: np.ndarray, start: int, stop: int, kind: _Filter, pixel_bytes: int) -> np.ndarray:
    """Those rows, each after the filter's number and less the filter's guess."""
    here = rows[start:stop]
    out = np.empty((len(here), 1 + here.shape[1]), np.uint8)
    out[:, 0] = kind
    out[:, 1:] = here
    if kind == _Filter.NONE:
        return out
    framed = np.zeros((1 + len(here), pixel_bytes + here.shape[1]), np.int16)
    framed[1:, pixel_bytes:] = here
    if start:
        framed[0, pixel_bytes:] = rows[start - 1]
    left = framed[1:, :-pixel_bytes]
    up = framed[:-1, pixel_bytes:]
    if kind == _Filter.PAETH:
        guess = _paeth(left, up, corner=framed[:-1, :-pixel_bytes])
    else:
        guess = left if kind == _Filter.SUB else up
    out[:, 1:] -= guess.astype(np.uint8)
    return out


def _paeth(left: np.ndarray, up: np.ndarray, corner: np.ndarray) -> np.ndarray:
    """Whichever neighbour is nearest to left + up - corner."""
    off_left = abs(up - corner)
    off_up = abs(left - corner)
    off_corner = abs(left + up - 2 * corner)
    up_or_corner = np.where(off_up <= off_corner, up, corner)
    return np.where((off_left <= off_up) & (off_left <= off_corner), left, up_or_corner)
