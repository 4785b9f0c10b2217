"""A small picture that compresses as a large one does, to search on."""

from dataclasses import replace

import numpy as np

from kmeans_studio.picture import Picture

_TILE = 64  # a whole number of every codec's blocks, so the blocks that a JPEG source has stay in step
_TILES_A_SIDE = 7
_STILL_PIXELS = (_TILE * _TILES_A_SIDE) ** 2
_ANIMATION_PIXELS = 1_000_000
_FEWEST_FRAMES = 6
_WORTHWHILE = 2.5  # a picture less than so many times its sample is searched whole


def sample_of(picture: Picture) -> Picture | None:
    """None for a picture that is small enough already."""
    whole = replace(picture, original=None, table=None, indices=None)
    if picture.animated:
        return _run_of_frames(whole)
    tiles = (picture.height // _TILE) * (picture.width // _TILE)
    if tiles * _TILE**2 < _WORTHWHILE * _STILL_PIXELS:
        return None
    return replace(whole, frames=_mosaic(picture.frames[0])[None])


def _run_of_frames(picture: Picture) -> Picture | None:
    """Neighbouring frames, as what they share decides the size."""
    count = max(_FEWEST_FRAMES, _ANIMATION_PIXELS // (picture.width * picture.height))
    if len(picture.frames) < _WORTHWHILE * count:
        return None
    start = (len(picture.frames) - count) // 2
    run = slice(start, start + count)
    return replace(picture, frames=picture.frames[run], durations=picture.durations[run])


def _mosaic(pixels: np.ndarray) -> np.ndarray:
    """Tiles taken evenly from the smoothest to the most detailed."""
    rows = pixels.shape[0] // _TILE
    columns = pixels.shape[1] // _TILE
    tiles = pixels[: rows * _TILE, : columns * _TILE].reshape(rows, _TILE, columns, _TILE, 4).swapaxes(1, 2)
    green = tiles[:, :, ::8, :, 1].astype(np.int16)
    detail = np.abs(np.diff(green)).mean(axis=(2, 3)).ravel()

    count = _TILES_A_SIDE**2
    ranks = (2 * np.arange(count) + 1) * len(detail) // (2 * count)
    chosen = np.argsort(detail, kind="stable")[ranks]
    # A seam looks like detail and hides errors near it, so tiles of like lightness go side by side.
    lightness = green.mean(axis=(2, 3)).ravel()
    chosen = chosen[np.argsort(lightness[chosen], kind="stable")]
    grid = tiles[np.divmod(chosen, columns)].reshape(_TILES_A_SIDE, _TILES_A_SIDE, _TILE, _TILE, 4)
    return grid.swapaxes(1, 2).reshape(_TILES_A_SIDE * _TILE, _TILES_A_SIDE * _TILE, 4)
