"""Rows of packed indices to the zlib stream of a PNG: choosing the row filter, and deflating on all cores."""

import deflate
import numpy as np

from kmeans_studio.native.threads import spread

_NONE, _SUB, _UP, _PAETH = 0, 1, 2, 4
_LEVELS = {"fast": 6, "balanced": 10, "best": 12}
_TRIAL_BYTES = {"fast": 2**13, "balanced": 2**15, "best": 2**19}
_SPARSE = 0.07  # rows that shrink to less than this have long repeats, which only a deeper search finds
_TRIAL_BAND = 16  # rows
_SEGMENT_BYTES = 2**20


def compress_rows(packed_rows: np.ndarray, effort: str) -> bytes:
    """Filter and compress (height, stride) uint8 rows."""
    height, stride = packed_rows.shape
    (share, kind), level = _choose_filter(packed_rows, effort), _LEVELS[effort]
    level += effort == "balanced" and share < _SPARSE
    step = max(1, -(-height // -(-packed_rows.size // _SEGMENT_BYTES)))
    if step >= height:
        return bytes(deflate.zlib_compress(_filtered(packed_rows, 0, height, kind), level))

    from kmeans_studio.formats.images.writing.deflate_joining import leave_open  # small files need no kernel

    filtered = np.empty((height, stride + 1), np.uint8)

    def segment(top: int) -> bytes:
        rows = filtered[top : top + step]
        rows[:] = _filtered(packed_rows, top, top + step, kind)
        stream = bytes(deflate.deflate_compress(rows, level))
        return leave_open(stream) if top + step < height else stream

    segments = spread(segment, [(top,) for top in range(0, height, step)])
    return b"".join([b"\x78\xda", *segments, deflate.adler32(filtered).to_bytes(4, "big")])


def _choose_filter(rows: np.ndarray, effort: str) -> tuple[float, int]:
    """Dithered photos do best unfiltered and smooth art often does not, so try each on bands of the image.
    Returns the share of its bytes that the sample keeps, and the filter."""
    bands = max(1, min(len(rows) // _TRIAL_BAND, _TRIAL_BYTES[effort] // (_TRIAL_BAND * rows.shape[1])))
    tops = [max(0, (2 * band + 1) * len(rows) // (2 * bands) - _TRIAL_BAND // 2) for band in range(bands)]
    level = 12 if effort == "best" else 6

    def share(kind: int) -> float:
        trial = np.concatenate([_filtered(rows, top, top + _TRIAL_BAND, kind) for top in tops])
        # A sample flatters filters: it hides the distant repeats that only unfiltered rows keep.
        handicap = 1 if kind == _NONE or effort == "best" else 1.08
        return len(deflate.deflate_compress(trial, level)) / trial.size * handicap

    return min((share(kind), kind) for kind in (_NONE, _SUB, _UP, _PAETH))


def _filtered(rows: np.ndarray, start: int, stop: int, kind: int) -> np.ndarray:
    here = rows[start:stop]
    out = np.empty((len(here), here.shape[1] + 1), np.uint8)
    out[:, 0], out[:, 1:] = kind, here
    if kind != _NONE:
        framed = np.zeros((len(here) + 1, here.shape[1] + 1), np.int16)
        framed[1:, 1:], framed[0, 1:] = here, rows[start - 1] if start else 0
        left, up, corner = framed[1:, :-1], framed[:-1, 1:], framed[:-1, :-1]
        guess = left if kind == _SUB else up
        if kind == _PAETH:
            off_left, off_up, off_corner = abs(up - corner), abs(left - corner), abs(left + up - 2 * corner)
            guess = np.where(off_up <= off_corner, up, corner)
            guess = np.where((off_left <= off_up) & (off_left <= off_corner), left, guess)
        out[:, 1:] -= guess.astype(np.uint8)
    return out
