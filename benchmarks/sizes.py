"""Bytes at equal perceived quality, against pngquant alone and followed by oxipng."""

import subprocess
from functools import cache

import numpy as np

import kmeans_studio as ks
from benchmarks.common import CORPUS, PEERS_PYTHON, geometric_mean, table
from benchmarks.look import held_out_photos, pngquant, pngquant_version, source_file
from benchmarks.scores import byte_ratio, pixels_of, ssimulacra

KS = (16, 32, 64, 128, 256)
_OXIPNG_BYTES = """
import oxipng, sys
print(len(oxipng.optimize_from_memory(sys.stdin.buffer.read(), strip=oxipng.StripChunks.safe())))
"""
_OXIPNG_VERSION = "from importlib.metadata import version; print(version('pyoxipng'))"


def _printed_by_peer(code, data=b""):
    return subprocess.check_output([PEERS_PYTHON, "-c", code], input=data).decode().strip()


@cache
def _peer_curves(source):
    """Rows of (bytes, score) for pngquant, and for the same pixels after oxipng at its default level."""
    alone = []
    optimised = []
    for k in KS:
        data = pngquant(source, k)
        score = ssimulacra(source, data)
        alone.append((len(data), score))
        optimised.append((int(_printed_by_peer(_OXIPNG_BYTES, data)), score))
    return np.array(alone), np.array(optimised)


def _our_curve(source, options):
    files = [ks.quantize(pixels_of(source), k, **options).encode() for k in KS]
    return np.array([(len(data), ssimulacra(source, data)) for data in files])


def _row(label, sources, **options):
    alone = {}
    optimised = []
    shares = []
    gains = []
    for name, source in sources.items():
        ours = _our_curve(source, options)
        theirs, theirs_optimised = _peer_curves(source)
        alone[name] = byte_ratio(ours, theirs)
        optimised.append(byte_ratio(ours, theirs_optimised))
        (our_bytes, our_scores), (their_bytes, their_scores) = ours.T, theirs.T
        shares.append(our_bytes / their_bytes)
        gains.append(our_scores - their_scores)
    worst = max(alone, key=alone.get)
    return [
        label,
        ", ".join(f"`{name}={value!r}`" for name, value in options.items()) or "Defaults",
        f"**{geometric_mean(list(alone.values())):.2f}**",
        f"{alone[worst]:.2f} ({worst})",
        f"{geometric_mean(optimised):.2f}",
        f"{geometric_mean(shares):.2f}, {np.mean(gains):+.1f}",
    ]


def against_pngquant():
    photos = {path.stem: source_file(path) for path in held_out_photos()}
    graphics = {path.stem: source_file(path, side=None) for path in sorted((CORPUS / "graphics").iterdir())}
    modes = ({}, {"effort": "best"}, {"effort": "fast"}, {"thrift": 0.5}, {"thrift": 1})
    rows = [_row(f"{len(photos)} photos held out", photos, **mode) for mode in modes]
    rows.append(_row(f"{len(graphics)} graphics, tuned on", graphics))
    header = [
        "Images",
        "Mode",
        f"Bytes at equal score, over pngquant {pngquant_version()}",
        "Worst image",
        f"Over pngquant then oxipng {_printed_by_peer(_OXIPNG_VERSION)}",
        "At equal K: bytes, score",
    ]
    return table(header, rows)
