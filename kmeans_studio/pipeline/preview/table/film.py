"""Frames, drawn one at a time, as an animated GIF or PNG with one palette."""

from collections.abc import Callable, Sequence

import numpy as np

from kmeans_studio.formats.images.writing import encode
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.pipeline.api import quantize, shared_palette

_PALETTE_FRAMES = 6
_COLOURS = 255  # a GIF keeps one more for the pixels that do not change


def encode_film(draw: Callable[[int], np.ndarray], durations: Sequence[float], format: str) -> Job[bytes]:
    """`draw` gives the frame of a number as H×W×4 uint8. Durations are in milliseconds."""
    yield Progress("Choosing colours")
    some = np.unique(np.linspace(0, len(durations) - 1, _PALETTE_FRAMES).round().astype(int))
    palette = shared_palette([draw(number) for number in some.tolist()], _COLOURS, space="srgb", effort="fast")
    frames = []
    for number in range(len(durations)):
        yield Progress("Drawing frames", number / len(durations))
        # Flat colours and text want their nearest entry: a dither would only add specks.
        frames.append(quantize(draw(number), palette=palette, space="srgb", dither="none").indices)
    yield Progress("Saving")
    return encode(np.stack(frames), np.array(palette.colours, np.uint8), format, durations=durations)
