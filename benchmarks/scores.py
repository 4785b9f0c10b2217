"""SSIMULACRA 2 and Butteraugli, and bytes at equal score."""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from ssimulacra2.ssimulacra2 import compute_ssimulacra2


def blended(data):
    """The picture as RGB: once if it is opaque, or else on black and on white."""
    image = Image.open(io.BytesIO(data)).convert("RGBA")
    grounds = ["black"] if image.getextrema()[3][0] == 255 else ["black", "white"]
    return [Image.alpha_composite(Image.new("RGBA", image.size, x), image).convert("RGB") for x in grounds]


def butteraugli(original, result):
    """The 3-norm of two files' difference."""
    done = subprocess.run(["butteraugli_main", original, result], capture_output=True, text=True, check=True)
    return float(done.stdout.split("3-norm:")[1])


def scores(source, data):
    """SSIMULACRA 2 and minus the log of Butteraugli, so that both rise with quality; means over grounds."""
    originals, results, found = blended(source), blended(data), []
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "original.ppm"), Path(folder, "result.ppm")
        for ground, original in enumerate(originals):
            original.save(paths[0])
            results[min(ground, len(results) - 1)].save(paths[1])
            found.append((compute_ssimulacra2(*paths), butteraugli(*paths)))
    similarity, distance = np.mean(found, 0)
    return similarity, -np.log(max(distance, 1e-3))


def byte_ratio(ours, theirs):
    """Each is rows of (bytes, score). Interpolate log bytes against the score, and average the ratio over
    the scores that both reach. Where they share none, compare the two nearest ends."""
    curves = [np.array(sorted(map(tuple, rows), key=lambda row: (row[1], -row[0]))) for rows in (ours, theirs)]
    low, high = max(x[0, 1] for x in curves), min(x[-1, 1] for x in curves)
    levels = np.linspace(low, high, 100)
    mine, peer = (np.interp(levels, x[:, 1], np.log(x[:, 0])) for x in curves)
    return float(np.exp(np.mean(mine - peer)))
