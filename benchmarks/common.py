"""Inputs, clocks and memory, shared by the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[1]
CORPUS = Path(os.environ.get("KMEANS_STUDIO_CORPUS", ROOT.parent / "shared" / "corpus"))
WALLPAPERS = Path("/usr/share/backgrounds/mate")  # Debian's mate-backgrounds
LARGE_PHOTO = WALLPAPERS / "abstract" / "Elephants_5640x3172.jpg"
PEERS_PYTHON = os.environ.get("KMEANS_STUDIO_PEERS", sys.executable)  # for peers that this Python cannot install
STUDIO = [sys.executable, "-m", "kmeans_studio"]


def kodak():
    return sorted((CORPUS / "kodak").glob("*.png"))


def rgba(path):
    return np.array(Image.open(path).convert("RGBA"))


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def fastest(call, repeats=3):
    """The least wall time in seconds, and the call's value."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        value = call()
        best = min(best, time.perf_counter() - start)
    return best, value


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def run_process(command, **options):
    """Wall seconds, peak resident megabytes and standard output of a command."""
    with tempfile.NamedTemporaryFile("r") as report:
        # GNU time starts the command from a small process, so our own memory is not counted as its peak.
        timed = ["/usr/bin/time", "-f", "%M", "-o", report.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True, **options)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        return seconds, int(report.read().split()[-1]) * 1024 / 1e6, done.stdout


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
