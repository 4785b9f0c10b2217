"""`ks.quantize` against libimagequant and scikit-learn."""

import time
from functools import partial

import numpy as np

import kmeans_studio as ks
from benchmarks import libimagequant
from benchmarks.common import LARGE_PHOTO, WALLPAPERS, fastest, geometric_mean, kodak, rgba, table

KS = (16, 64, 256)


def psnr(pixels, palette, indices):
    difference = palette[:, :3].astype(np.float32)[indices] - pixels[..., :3]
    return 10 * np.log10(255**2 / np.mean(difference**2, dtype=float))


def compare(images, k, dither, repeats):
    options = {} if dither else {"space": "srgb", "dither": "none"}
    theirs = [fastest(partial(libimagequant.quantize, x, k, dither), repeats) for x in images]
    time.sleep(0.1)  # its OpenMP threads spin for a while after the last call
    ours = [fastest(partial(ks.quantize, x, k, **options), repeats) for x in images]
    return (
        np.mean([seconds for seconds, _ in ours]),
        np.mean([seconds for seconds, _ in theirs]),
        np.mean([psnr(x, r.palette, r.indices) for x, (_, r) in zip(images, ours, strict=True)]),
        np.mean([psnr(x, *r) for x, (_, r) in zip(images, theirs, strict=True)]),
    )


def speed():
    sets = {
        "Kodak, 24 photos": [rgba(path) for path in kodak()],
        "18 megapixels": [rgba(LARGE_PHOTO)],
        "12 wallpapers (not tuned to)": [rgba(path) for path in sorted((WALLPAPERS / "nature").glob("*.jpg"))],
    }
    ks.quantize(sets["Kodak, 24 photos"][0])
    rows = []
    for dither, mode in enumerate(("sRGB, no dither", "Defaults, both dithered")):
        for name, images in sets.items():
            ours, theirs, our_psnr, their_psnr = np.transpose([compare(images, k, dither, 2) for k in KS])
            gains = "" if dither else " / ".join(f"{gain:+.2f}" for gain in our_psnr - their_psnr)
            times = [" / ".join(f"{1e3 * value:.{int(value < 0.1)}f}" for value in x) for x in (ours, theirs)]
            rows.append([mode, name, *times, f"**{geometric_mean(theirs / ours):.1f}×**", gains])
    header = ["Mode", "Photos", "Ours, ms at K = 16 / 64 / 256", "libimagequant, ms", "Speed", "PSNR gain, dB"]
    return table(header, rows)


def best_effort():
    from sklearn.cluster import KMeans

    def scikit_learn(pixels, k):
        model = KMeans(k, random_state=0).fit(pixels[..., :3].reshape(-1, 3).astype(np.float32))
        return model.cluster_centers_, model.labels_.reshape(pixels.shape[:2])

    rows = []
    for name, paths, counts in (("Kodak, every third", kodak()[::3], KS), ("18 megapixels", [LARGE_PHOTO], KS[:2])):
        for k in counts:
            found = []
            for pixels in map(rgba, paths):
                ours, result = fastest(partial(ks.quantize, pixels, k, space="srgb", dither="none", effort="best"), 1)
                theirs, (centers, labels) = fastest(partial(scikit_learn, pixels, k), 1)
                scores = [psnr(pixels, x, labels) for x in (centers.round(), centers)]
                found.append([psnr(pixels, result.palette, result.indices), *scores, theirs / ours])
            *scores, ratio = np.mean(found, 0)
            rows.append([name, k, *(f"{score:.3f}" for score in scores), f"{ratio:.0f}×"])
    return table(["Photos", "K", "Ours, dB", "KMeans, 8-bit palette", "KMeans, unrounded", "Speed"], rows)
