"""Small animations, made to order."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageSequence

import kmeans_studio as ks
from kmeans_studio.formats.images.writing import encode

DELAY = 50  # milliseconds


def backdrop(width=96, height=64, tint=(1.0, 0.8, 0.5)):
    y, x = np.mgrid[:height, :width]
    waves = [np.sin(x / (9 + 4 * channel) + channel) * np.cos(y / (13 - 2 * channel)) for channel in range(3)]
    return (140 + 100 * np.dstack(waves)) * tint


def opaque(frames):
    levels = np.clip(np.rint(frames), 0, 255).astype(np.uint8)
    return np.concatenate([levels, np.full((*levels.shape[:-1], 1), 255, np.uint8)], axis=-1)


def film(count=8, noise=1.5, seed=0, **scenery):
    """A shaded square crosses the lower half of a smooth backdrop, under a camera's noise."""
    frames = np.repeat(backdrop(**scenery)[None], count, axis=0)
    for number, frame in enumerate(frames):
        frame[40:56, 4 + 7 * number : 20 + 7 * number] = backdrop(16, 16, (0.3, 0.5, 1.0))
    return opaque(frames + np.random.default_rng(seed).normal(0, noise, frames.shape))


def two_scenes():
    return np.concatenate([film(5, tint=(1, 0.5, 0.1)), film(5, tint=(0.1, 0.6, 1))])


def sticker(frames):
    """Those frames seen through a moving hole, with a pause and a blank frame."""
    y, x = np.mgrid[: frames.shape[1], : frames.shape[2]]
    frames = frames.copy()
    for number, frame in enumerate(frames):
        frame[np.hypot(x - 25 - 5 * number, y - 32) > 22] = 0
    return np.array([*frames[:2], *frames[1:], np.zeros_like(frames[0])])


def screen(count=6, inks=12):
    """Lines of specks, like text, on a dark panel that comes and goes over a ground that is barely darker."""
    rng = np.random.default_rng(1)
    colours = rng.integers(60, 256, (inks, 3))
    frames = np.full((count, 64, 96, 3), 30.0)
    frames[:, :12] = (0, 90, 160)
    frames[:, :, :10] = 70
    frames[1::2, 20:60, 30:90] = 33
    for number, frame in enumerate(frames):
        frame[24 + 5 * number : 28 + 5 * number, 34:86] = colours[rng.integers(inks, size=(4, 52))]
    return opaque(frames)


def as_file(frames, durations=DELAY):
    """An animated PNG in full colour, with every frame whole."""
    durations = np.broadcast_to(durations, len(frames)).tolist()
    first, *rest = map(Image.fromarray, frames)
    file = BytesIO()
    first.save(file, "PNG", save_all=True, append_images=rest, duration=durations, compress_level=1)
    return file.getvalue()


def quantized(frames, k=256, format="gif", **options):
    return ks.quantize(as_file(frames), k, format=format, **options)


def indexed_gif(frames):
    colours, indices = np.unique(frames.reshape(-1, 4), axis=0, return_inverse=True)
    return encode(indices.reshape(frames.shape[:3]).astype(np.uint8), colours, "gif")


def visible(pixels):
    return np.where(pixels[..., 3:] == 0, 0, pixels)


def shown(result):
    return visible(np.array([result.shown(frame) for frame in range(len(result.frames))]))


def in_pillow(data):
    frames = []
    durations = []
    for frame in ImageSequence.Iterator(Image.open(BytesIO(data))):
        frames.append(np.asarray(frame.convert("RGBA")))
        durations.append(frame.info["duration"])
    return visible(np.array(frames)), durations


def at_times_of(result, frames, durations):
    """Of a file's frames, the one on screen in the middle of each frame of the source."""
    wanted = np.array(result.picture.durations)
    return frames[np.cumsum(durations).searchsorted(wanted.cumsum() - wanted / 2)]
