"""Bytes at equal perceived quality, against pngquant."""

import io
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import repeat
from multiprocessing import get_context

import numpy as np
from PIL import Image

import kmeans_studio as ks
from benchmarks.common import CORPUS, WALLPAPERS, geometric_mean, kodak, table
from benchmarks.scores import byte_ratio, scores

KS = (16, 32, 64, 128, 256)


@cache
def _as_png(path):
    """Plain sRGB, so that both programs see the same pixels. Wallpapers are reduced, to score in good time."""
    image = Image.open(path).convert("RGBA")
    if path.suffix == ".jpg":
        image.thumbnail((900, 900), Image.Resampling.LANCZOS)
    Image.fromarray(np.array(image)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def _curve(path, effort):
    """(bytes, SSIMULACRA 2, minus log Butteraugli) at each K. Without an effort, pngquant's."""
    source, rows = _as_png(path), []
    for k in KS:
        if effort:
            data = ks.quantize(np.array(Image.open(io.BytesIO(source))), k, effort=effort).encode()
        else:
            data = subprocess.run(["pngquant", str(k), "-"], input=source, capture_output=True, check=True).stdout
        rows.append((len(data), *scores(source, data)))
    return np.array(rows)


def against_pngquant():
    sets = (
        ("Kodak, 24 photos", kodak(), ("balanced", "best", "fast")),
        ("12 wallpapers", sorted((WALLPAPERS / "nature").glob("*.jpg")), ("balanced",)),
        ("16 graphics", sorted((CORPUS / "graphics").iterdir()), ("balanced",)),
    )
    rows = []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for name, paths, efforts in sets:
            theirs = list(pool.map(_curve, paths, repeat(None)))
            for effort in efforts:
                pairs = list(zip(pool.map(_curve, paths, repeat(effort)), theirs, strict=True))
                similar, distant = ([byte_ratio(a[:, [0, x]], b[:, [0, x]]) for a, b in pairs] for x in (1, 2))
                worst, gain = int(np.argmax(similar)), np.mean([(a - b)[:, 1] for a, b in pairs])
                ratios = f"**{geometric_mean(similar):.2f}**", f"{geometric_mean(distant):.2f}"
                rows.append([name, effort, *ratios, f"{similar[worst]:.2f} ({paths[worst].stem})", f"{gain:+.1f}"])
    header = [
        "Images",
        "Effort",
        "Bytes at equal SSIMULACRA 2",
        "At equal Butteraugli",
        "Worst image",
        "Score at equal K",
    ]
    return table(header, rows)


def _score_gaps(path, dither):
    source = _as_png(path)
    results = [ks.quantize(source, k, dither=dither) for k in KS[::2]]
    return [x.quality - true for x in results if (true := scores(source, x.encode())[0]) > 40]


def quality_score():
    rows, paths = [], sorted((WALLPAPERS / "nature").glob("*.jpg"))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for dither in ("auto", "none", "floyd-steinberg"):
            gaps = np.concatenate(list(pool.map(_score_gaps, paths, repeat(dither))))
            rows.append([dither, f"{gaps.mean():+.1f}", f"{gaps.min():+.1f} to {gaps.max():+.1f}"])
    return table(["Dither", "Mean", "Range"], rows)
