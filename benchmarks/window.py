"""The window: launch, the slider, stalls and memory. Each figure comes from a process of its own."""

import json
import os
import sys
import time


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
        desk = driver.space.desk
        found["rate"] = driver.drag(desk.picture if desk.picture.isVisible() else desk.scatter.viewport())
        found["release"] = driver.wait(driver.has_result)
        driver.settle()
        found["dragging"] = driver.longest_stall()
    driver.window.close()
    print(json.dumps(found))


def _measure(path, folder, drag=False):
    from benchmarks.common import ROOT, run_process

    home = {"KMEANS_STUDIO_CACHE": str(folder / "cache"), "XDG_CONFIG_HOME": str(folder / str(time.time()))}
    command = [sys.executable, "-m", __spec__.name, time.time(), path, int(drag)]
    _, peak, output = run_process(command, cwd=ROOT, env=os.environ | home | {"OPENBLAS_NUM_THREADS": "1"})
    return json.loads(output) | {"peak": peak}


def launch_and_drag():
    import numpy as np

    from benchmarks.common import LARGE_PHOTO, kodak, run_process, scratch_folder, table
    from benchmarks.points import blobs

    with scratch_folder() as folder:
        np.save(folder / "points.npy", blobs(10**6, 2, 12, 1.0, np.random.default_rng(0)))
        runs = {"First launch ever, Kodak photo": _measure(kodak()[22], folder)}
        finish = "from kmeans_studio.native import warmup as w; list(w.compiled(w.EVERYTHING))"
        run_process([sys.executable, "-c", finish], env=os.environ | {"KMEANS_STUDIO_CACHE": str(folder / "cache")})
        for name, path in (
            ("Kodak photo", kodak()[22]),
            ("18 megapixels", LARGE_PHOTO),
            ("A million points", folder / "points.npy"),
        ):
            runs[name] = _measure(path, folder, drag=True)
    digits = {"window": 2, "result": 2, "opening": 0, "rate": 0, "dragging": 0, "release": 2, "peak": 0}
    rows = [[name, *(f"{run[x]:.{n}f}" if x in run else "" for x, n in digits.items())] for name, run in runs.items()]
    header = ["Opened", "Window, s", "Result, s", "Longest stall opening, ms", "Pictures a second, dragging"]
    return table([*header, "Longest stall dragging, ms", "Release to final, s", "Peak MB"], rows)


if __name__ == "__main__":
    _probe(float(sys.argv[1]), sys.argv[2], sys.argv[3] == "1")
