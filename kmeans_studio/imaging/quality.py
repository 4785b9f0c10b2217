"""A quick perceptual score from 0 to 100, calibrated to SSIMULACRA 2.

Error is measured in Oklab at several scales, because the eye averages fine grain away but sees the same
error spread over an area. Lightness error is discounted where the picture has texture of its own, and the
worst places count for more than the mean.
"""

import numpy as np

from kmeans_studio.imaging.colour import SEEN, coordinates

_BAND = 64  # rows
_MOST_PIXELS = 2**19
_TEXTURE = 0.03
# For blocks of 1, 2, 4, 8 and 16 pixels a side: the weights of lightness, red-green and yellow-blue error.
# They and the power are a least-squares fit to SSIMULACRA 2 on photos and graphics, over K and dithers.
_WEIGHTS = np.array([[4.7, 0, 0], [5.4, 0, 0], [10.4, 0, 2.4], [11.6, 0.4, 4.8], [10.0, 2.1, 4.9]])
_POWER = 0.8
_KNEE = 20  # below this the score eases towards 0, so that poor results can still be told apart


def quality(pixels: np.ndarray, indices: np.ndarray, colours: np.ndarray) -> float:
    """For (rows, width) packed pixels and their indices. A large image is judged on bands across it."""
    score = 100 - 100 * (_WEIGHTS * _error_by_scale(pixels, indices, colours)).sum() ** _POWER
    return float(score if score > _KNEE else _KNEE**2 / (2 * _KNEE - score))


def _error_by_scale(pixels: np.ndarray, indices: np.ndarray, colours: np.ndarray) -> np.ndarray:
    height, width = pixels.shape
    bands = max(2, _MOST_PIXELS // (_BAND * width))
    if bands * _BAND < height:
        tops = np.linspace(0, height - _BAND, 2 * bands + 1)[1::2].astype(int)
        rows = (tops[:, None] + np.arange(_BAND)).ravel()
        pixels, indices = pixels[rows], indices[rows]
    source = coordinates(pixels, SEEN).reshape(4, *pixels.shape)
    error = coordinates(colours[indices], SEEN).reshape(source.shape) - source
    light, found = source[0], []
    for _ in _WEIGHTS:
        steps = np.diff(light, axis=0, append=light[-1:]) ** 2 + np.diff(light, append=light[:, -1:]) ** 2
        squares = error * error
        squares[0] = (squares[0] + squares[3]) / (1 + steps / _TEXTURE**2)
        found.append((squares[:3] ** 2).mean((1, 2), dtype=float) ** 0.25)
        error, light = _halved(error), _halved(light)
    return np.array(found)


def _halved(planes: np.ndarray) -> np.ndarray:
    for axis in (-2, -1):
        planes = planes.swapaxes(axis, -1)
        if (even := planes.shape[-1] // 2 * 2) > 0:
            planes = (planes[..., 0:even:2] + planes[..., 1:even:2]) * np.float32(0.5)
        planes = planes.swapaxes(axis, -1)
    return planes
