"""Generated inputs."""

import io
import subprocess
import sys

import numpy as np
from PIL import Image

SEVEN = np.array([[1.1, 2], [2.1, 0], [4.1, 1], [2.9, 4], [4.9, 2], [1.1, 4], [4.1, 5]])
RED, GREEN, BLUE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255)
BLACK, WHITE, CLEAR = (0, 0, 0, 255), (255, 255, 255, 255), (0, 0, 0, 0)


def photo(width=160, height=120, seed=0):
    """Smooth patches of colour with some grain."""
    rng = np.random.default_rng(seed)
    patches = Image.fromarray(rng.integers(0, 256, (4, 5, 3), np.uint8)).resize((width, height), Image.BICUBIC)
    return (np.array(patches) + rng.integers(-4, 5, (height, width, 3))).clip(0, 255).astype(np.uint8)


def sprite(size=48, seed=0):
    """A disc with a soft edge on a clear ground."""
    y, x = np.indices((size, size)) - size / 2
    alpha = ((0.42 * size - np.hypot(x, y)) * 70).clip(0, 255).astype(np.uint8)
    return np.dstack([photo(size, size, seed), alpha])


def stripes(colours, width=4, height=8):
    return np.array(colours, np.uint8)[None].repeat(height, 0).repeat(width, 1)


def blobs(count, dimensions, k, seed=0, spread=0.3):
    rng = np.random.default_rng(seed)
    return rng.uniform(-10, 10, (k, dimensions))[np.arange(count) % k] + rng.normal(0, spread, (count, dimensions))


def saved(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def animation(path, frames=3):
    """A square that crosses a still ground."""
    pictures = [photo(64, 48) for _ in range(frames)]
    for number, picture in enumerate(pictures):
        picture[4:12, 4 + 10 * number : 12 + 10 * number] = RED[:3]
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, duration=[40 + 20 * n for n in range(frames)], loop=3)
    return path


def decoded(source):
    return np.array(Image.open(io.BytesIO(source) if isinstance(source, bytes) else source).convert("RGBA"))


def shown(result):
    return result.palette[result.indices]


def colours_of(result):
    return list(map(tuple, result.palette.tolist()))


def studio(*words, **options):
    """Run the real program."""
    return subprocess.run([sys.executable, "-m", "kmeans_studio", *map(str, words)], capture_output=True, **options)
