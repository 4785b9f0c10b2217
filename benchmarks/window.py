"""The window: launch, the slider, stalls and memory. Each figure comes from a process of its own.

Imports are inside the functions, so that the measured process loads only what the product would.
"""

import json
import os
import sys
import time

COLUMNS = {
    "window": ("Window, s", 2),
    "result": ("Result, s", 2),
    "opening": ("Longest stall opening, ms", 0),
    "rate": ("Pictures a second, dragging", 0),
    "dragging": ("Longest stall dragging, ms", 0),
    "release": ("Release to final, s", 2),
    "peak": ("Peak MB", 0),
}


def _probe(started, path, drag):
    from benchmarks.driver import Driver

    driver = Driver([path])
    driver.wait(lambda: driver.window.windowHandle().isExposed())
    found = {"window": time.time() - started}
    driver.longest_stall()
    driver.wait(driver.has_result)
    found["result"] = time.time() - started
    driver.settle()
    found["opening"] = driver.longest_stall()
    if drag:
        page = driver.window.page
        found["rate"] = driver.drag(page.picture.view if page is driver.window.images else page.panel.plot)
        found["release"] = driver.wait(driver.has_result)
        driver.settle()
        found["dragging"] = driver.longest_stall()
    driver.window.close()
    print(json.dumps(found))


def _measure(path, folder, drag=False):
    from benchmarks.common import ROOT, run_process

    home = str(folder / str(time.time()))
    own = {"KMEANS_STUDIO_CACHE": str(folder / "cache"), "XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
    command = [sys.executable, "-m", __spec__.name, time.time(), path, int(drag)]
    _, peak, output = run_process(command, cwd=ROOT, env=os.environ | own | {"OPENBLAS_NUM_THREADS": "1"})
    return json.loads(output) | {"peak": peak}


def launch_and_drag():
    import numpy as np
    from PIL import Image

    from benchmarks.common import LARGE_PHOTO, kodak, run_process, scratch_folder, table
    from benchmarks.quantize import machine
    from benchmarks.same_start import blobs

    with scratch_folder() as folder:
        np.save(folder / "points.npy", blobs(10**6, 2, 12, np.random.default_rng(0)))
        Image.open(LARGE_PHOTO).save(folder / "large.webp", method=0)
        runs = {"First launch ever, Kodak photo": _measure(kodak()[22], folder)}
        finish = "from kmeans_studio.native import warmup; list(warmup.compiled(warmup.EVERYTHING))"
        run_process([sys.executable, "-c", finish], env=os.environ | {"KMEANS_STUDIO_CACHE": str(folder / "cache")})
        runs["Kodak photo"] = _measure(kodak()[22], folder, drag=True)
        runs["18 megapixels, JPEG"] = _measure(LARGE_PHOTO, folder, drag=True)
        runs["18 megapixels, WebP"] = _measure(folder / "large.webp", folder)
        runs["A million points"] = _measure(folder / "points.npy", folder, drag=True)
    rows = [
        [name, *(f"{run[key]:.{digits}f}" if key in run else "" for key, (_, digits) in COLUMNS.items())]
        for name, run in runs.items()
    ]
    return f"{table(['Opened', *(title for title, _ in COLUMNS.values())], rows)}\n\n{machine()}"


if __name__ == "__main__":
    _probe(float(sys.argv[1]), sys.argv[2], sys.argv[3] == "1")
