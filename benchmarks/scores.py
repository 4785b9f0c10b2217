"""The measures that benchmarks judge pictures by, and our SSIMULACRA 2 against the reference package."""

import importlib.util
import io
import subprocess
import time
from functools import cache
from importlib.metadata import version

import numpy as np
from PIL import Image

from benchmarks.common import CORPUS, geometric_mean, kodak, scratch_folder, table
from kmeans_studio.quality import score


def pixels_of(data):
    """As Pillow reads a file, so that our own reader is no part of the judging."""
    return np.array(Image.open(io.BytesIO(data)).convert("RGBA"))


def file_of(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def blended(data):
    """The picture as RGB: once if it is opaque, or else on black and on white."""
    image = Image.fromarray(pixels_of(data))
    is_opaque = image.getchannel("A").getextrema() == (255, 255)
    grounds = ["black"] if is_opaque else ["black", "white"]
    return [Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB") for ground in grounds]


def _pairs(source, data):
    results = blended(data)
    return [(original, results[min(ground, len(results) - 1)]) for ground, original in enumerate(blended(source))]


def butteraugli(source, data):
    """The 3-norm of two files' difference, on the worse ground."""
    distances = []
    with scratch_folder() as folder:
        paths = folder / "original.ppm", folder / "result.ppm"
        for pair in _pairs(source, data):
            for image, path in zip(pair, paths, strict=True):
                image.save(path)
            done = subprocess.run(["butteraugli_main", *paths], capture_output=True, text=True, check=True)
            distances.append(float(done.stdout.split("3-norm:")[1]))
    return max(distances)


def ssimulacra(source, data):
    return score(pixels_of(source), pixels_of(data))


def scores(source, data):
    """SSIMULACRA 2 and minus the log of Butteraugli, so that both rise with quality."""
    return ssimulacra(source, data), -np.log(max(butteraugli(source, data), 1e-3))


@cache
def eye():
    """The corpus's measures of smearing, banding and streaks, with our quicker score in place of the package's."""
    spec = importlib.util.spec_from_file_location("eye", CORPUS.parent / "tools" / "eye.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.score = lambda *pair: score(*(np.array(Image.fromarray(rgb).convert("RGBA")) for rgb in pair))
    return module


def bytes_at(curve, level):
    """What a peer needs for a score, from its rows of (bytes, score). Beyond its range, its nearest end counts."""
    rows = np.array(sorted(curve, key=lambda row: (row[1], -row[0])))
    # A file that is larger than a better one is no fair measure of the peer.
    least_bytes = np.minimum.accumulate(rows[::-1, 0])[::-1]
    return np.exp(np.interp(level, rows[:, 1], np.log(least_bytes)))


def byte_ratio(ours, theirs):
    """Each is rows of (bytes, score). The ratio is averaged over the scores that both reach."""
    lowest = max(min(row[1] for row in curve) for curve in (ours, theirs))
    highest = min(max(row[1] for row in curve) for curve in (ours, theirs))
    levels = np.linspace(lowest, highest, 100)
    return geometric_mean(bytes_at(ours, levels) / bytes_at(theirs, levels))


def against_the_package():
    """Both get decoded or uncompressed pixels, and ours has all its threads."""
    from ssimulacra2 import compute_ssimulacra2

    def damaged(path, number):
        image = Image.open(path).convert("RGBA")
        ways = (
            lambda: file_of(image, "WEBP", quality=10 + 6 * number),
            lambda: file_of(image.quantize(4 + 16 * number)),
            lambda: file_of(image, "AVIF", quality=20 + 5 * number, speed=10),
        )
        return file_of(image, compress_level=0), ways[number % len(ways)]()

    rows = []
    for name, paths in (("Photos", kodak()[:12]), ("Graphics", sorted((CORPUS / "graphics").iterdir())[::2])):
        gaps = []
        speeds = []
        for number, path in enumerate(paths):
            source, result = damaged(path, number)
            files = [[io.BytesIO(file_of(image, "PPM")) for image in pair] for pair in _pairs(source, result)]
            start = time.perf_counter()
            theirs = min(compute_ssimulacra2(*pair) for pair in files)
            their_seconds = time.perf_counter() - start

            pixels = pixels_of(source), pixels_of(result)
            score(*pixels)  # loads the kernels
            start = time.perf_counter()
            ours = score(*pixels)
            speeds.append(their_seconds / (time.perf_counter() - start))
            gaps.append(abs(ours - theirs))
        rows.append((name, len(paths), f"{max(gaps):.3f}", f"{geometric_mean(speeds):.0f}×"))
    header = ("Pictures", "Count", "Largest difference", f"Speed over `ssimulacra2` {version('ssimulacra2')}")
    return table(header, rows)
