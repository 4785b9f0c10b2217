"""`ks.quantize` against libimagequant and scikit-learn."""

import time
import tracemalloc
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

import kmeans_studio as ks
from benchmarks import libimagequant
from benchmarks.common import CORPUS, LARGE_PHOTO, fastest, geometric_mean, rgba, table
from benchmarks.look import held_out_photos
from kmeans_studio.native.simd import REGISTER_LANES
from kmeans_studio.native.threads import thread_count

KS = (16, 64, 256)
PLAIN = {"space": "srgb", "dither": "none"}


class Race(NamedTuple):
    our_seconds: float
    their_seconds: float
    psnr_gain: float


def machine():
    return f"Vectors of {REGISTER_LANES} lanes, {thread_count()} threads."


def small_photos():
    return [rgba(path) for path in held_out_photos() if path.suffix == ".png"]


def psnr(pixels, palette, indices):
    difference = palette[:, :3].astype(np.float32)[indices] - pixels[..., :3]
    return 10 * np.log10(255**2 / np.mean(difference**2, dtype=float))


def _race(images, k, options):
    """Means over the images."""
    theirs = [fastest(partial(libimagequant.quantize, image, k, dither=options != PLAIN), 2) for image in images]
    time.sleep(0.1)  # its OpenMP threads spin for a while after the last call
    ours = [fastest(partial(ks.quantize, image, k, **options), 2) for image in images]
    our_seconds, results = zip(*ours, strict=True)
    their_seconds, their_results = zip(*theirs, strict=True)
    gains = [
        psnr(image, own.palette, own.indices) - psnr(image, *peer)
        for image, own, peer in zip(images, results, their_results, strict=True)
    ]
    return Race(np.mean(our_seconds), np.mean(their_seconds), np.mean(gains))


def _peak_megabytes(image, options):
    """What the call allocates. Kernels allocate nothing, so Python sees all of it."""
    tracemalloc.start()
    ks.quantize(image, max(KS), **options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def _milliseconds(times):
    return " / ".join(f"{1e3 * seconds:.1f}" if seconds < 0.1 else f"{1e3 * seconds:.0f}" for seconds in times)


def _speed_table(options):
    small = small_photos()
    sets = {
        f"{len(small)} of 0.4 megapixels": small,
        "One of 10 megapixels": [rgba(CORPUS / "photos" / "termas_10mp.jpg")],
        "One of 18 megapixels": [rgba(LARGE_PHOTO)],
    }
    rows = []
    for name, images in sets.items():
        ks.quantize(images[0], **options)  # loads the kernels
        races = [_race(images, k, options) for k in KS]
        row = [
            name,
            _milliseconds(race.our_seconds for race in races),
            _milliseconds(race.their_seconds for race in races),
            f"**{geometric_mean([race.their_seconds / race.our_seconds for race in races]):.1f}×**",
            f"{_peak_megabytes(images[0], options):.0f}",
        ]
        if options == PLAIN:
            row.append(" / ".join(f"{race.psnr_gain:+.2f}" for race in races))
        rows.append(row)
    peer = f"libimagequant {libimagequant.version()}, ms"
    header = ["Photos", "Ours, ms at K = 16 / 64 / 256", peer, "Speed", "Our peak MB"]
    if options == PLAIN:
        header.append("PSNR gain, dB")
    return f"{table(header, rows)}\n\n{machine()}"


def defaults():
    return _speed_table({})


def without_dither():
    return _speed_table(PLAIN)


def best_effort():
    from sklearn.cluster import KMeans

    def scikit_learn(pixels, k):
        model = KMeans(k, random_state=0).fit(pixels[..., :3].reshape(-1, 3).astype(np.float32))
        return model.cluster_centers_.round(), model.labels_.reshape(pixels.shape[:2])

    images = small_photos()[::3]
    ks.quantize(images[0], 2, effort="best", **PLAIN)  # loads the kernels
    rows = []
    for k in KS:
        races = []
        for pixels in images:
            our_seconds, ours = fastest(partial(ks.quantize, pixels, k, effort="best", **PLAIN), 1)
            their_seconds, theirs = fastest(partial(scikit_learn, pixels, k), 1)
            gain = psnr(pixels, ours.palette, ours.indices) - psnr(pixels, *theirs)
            races.append(Race(our_seconds, their_seconds, gain))
        speed = geometric_mean([race.their_seconds / race.our_seconds for race in races])
        rows.append([k, f"{np.mean([race.psnr_gain for race in races]):+.2f}", f"{speed:.0f}×"])
    header = ["K", f"PSNR gain over scikit-learn {version('scikit-learn')}, dB", "Speed"]
    return f"{table(header, rows)}\n\n{machine()}"
