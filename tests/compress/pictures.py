"""Pictures for the tests of compressing."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.jobs import finish
from kmeans_studio.pipeline.compress.search import compress
from kmeans_studio.settings.compress import CompressSettings

BRAND = (227, 24, 55)
PANEL = (243, 245, 249)
LINK = (0, 102, 204)


def scenery(width=256, height=240, seed=0):
    """Detail at every scale, and more in lightness than in colour, as a photo has."""
    rng = np.random.default_rng(seed)
    total = np.full((height, width, 3), 128.0)
    for side in (2, 5, 13, 40, 100):
        grid = rng.normal(size=(height // side + 2, width // side + 2, 3)).astype(np.float32)
        layers = [Image.fromarray(grid[..., n]).resize((width, height), Image.Resampling.BICUBIC) for n in range(3)]
        light, red, blue = np.array(layers) * 2.5 * side**0.5
        total += np.dstack([light + red * side / 100, light, light + blue * side / 100])
    return total.clip(0, 255).astype(np.uint8)


def screenshot():
    """A banner, a panel, a small swatch, two colours of text and a photo."""
    page = Image.new("RGB", (320, 256), "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 319, 37), BRAND)
    draw.rectangle((0, 38, 70, 255), PANEL)
    draw.rectangle((21, 201, 33, 213), (17, 153, 98))
    font = ImageFont.load_default(12)
    draw.text((10, 10), "Quarterly figures", "white", font)
    for line in range(6):
        draw.text((80, 46 + 16 * line), "Pack my box with five dozen jugs", LINK if line == 2 else "black", font)
    page.paste(Image.fromarray(scenery(220, 100)), (85, 150))
    return np.array(page)


def cut_out():
    """A disc with a soft edge on a clear ground, which hides noise."""
    y, x = np.indices((240, 256)) - 120
    alpha = ((100 - np.hypot(x, y)) * 30).clip(0, 255).astype(np.uint8)
    return np.dstack([scenery(), alpha])


def film(frames=5):
    ground = scenery(96 + 4 * frames, 64)
    return [ground[:, 4 * number : 4 * number + 96] for number in range(frames)]


def file_of(pixels, format, **options):
    first, *others = map(Image.fromarray, pixels if isinstance(pixels, list) else [pixels])
    if others:
        options = {"save_all": True, "append_images": others} | options
    first.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def compressed(data, **goal):
    return finish(compress(read_image(data), CompressSettings(**goal)))


def shown(data):
    """As Pillow reads it, so that no test leans on our own reader."""
    return np.array(Image.open(io.BytesIO(data)).convert("RGBA"))
