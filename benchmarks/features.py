"""Every feature through Python, the command line and the window, on a tiny input and a large one."""

import subprocess
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

import kmeans_studio as ks
from benchmarks.common import CORPUS, STUDIO, WALLPAPERS, fastest, scratch_folder, table
from benchmarks.driver import Driver
from benchmarks.quantize import machine
from benchmarks.same_start import blobs
from kmeans_studio.project.asking import compressing, quantizing

QUANTIZING = {
    "Defaults": {},
    **{f"Dither {name}": {"dither": name} for name in ("none", "floyd-steinberg")},
    **{f"Effort {name}": {"effort": name} for name in ("fast", "best")},
    "Crop": {"crop": "60x40+2+2"},
    "Resize to 50%": {"resize": "50%"},
    "Vivid": {"style": "vivid", "k": 6},
    "Protect": {"stroke": "200:30,20,900,700"},
    "Poster": {"smooth": True, "k": 8},
    "Lock": {"lock": "#e30613"},
    "Exact palette": {"palette": "e-ink", "palette_mode": "exact"},
    "Least region": {"min_region": 20},
    "Size goal": {"k": 256, "max_size": 600_000},
    "Quality goal": {"k": 256, "quality": 50},
    "Elbow": {"k": "auto"},
    **{f"Write {name}": {"format": name} for name in ("gif", "webp")},
}
COMPRESSING = ("jpeg", "webp", "avif", "png", "smallest")
EXPORTS = {"palette": "p.gpl", "masks": "masks"}


class Calls(NamedTuple):
    python: Callable | None
    command: Callable | None
    window: Callable | None


def _command(*words, **options):
    for name, value in options.items():
        flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
        words += (flag,) if value is True else (flag, value)
    return subprocess.run([*STUDIO, *map(str, words)], capture_output=True, check=True)


def _image_features(window, photo, folder):
    """Yields each name with its calls, having first brought the window to where its call starts."""
    out = {"output": f"{folder}/out/", "overwrite": True}

    def python(path, **options):
        return ks.quantize(path, **{"k": 32} | options).encode()

    def command(path, **options):
        return _command("quantize", path, **{"k": 32} | out | options)

    def opening(path):
        return Calls(partial(python, path), partial(command, path), partial(window.open, path))

    small = photo.resize((photo.width // 4, photo.height // 4))
    moving = folder / "moving.gif"
    small.save(moving, save_all=True, append_images=[small.rotate(angle) for angle in range(1, 30)], duration=100)
    yield "Open a GIF of 30 frames at a quarter of the width", opening(moving)
    for suffix in ("jpg", "webp", "avif", "png"):
        source = folder / f"in.{suffix}"
        photo.save(source)
        yield f"Open {suffix}", opening(source)

    start = window.work.project
    for seed, (name, options) in enumerate(QUANTIZING.items(), 1):
        # A seed of its own keeps the window from reusing an earlier fit.
        project = quantizing(start, {"k": 32, "seed": seed} | options)
        calls = partial(python, source, **options), partial(command, source, **options)
        yield name, Calls(*calls, partial(window.commit, project))
    for format in COMPRESSING:
        project = compressing(start, {"format": format, "quality": 70})
        calls = (
            partial(ks.compress, source, 70, format=format),
            partial(_command, "compress", source, quality=70, format=format, **out),
        )
        yield f"Compress to {format}", Calls(*calls, partial(window.commit, project))
    window.commit(start)
    yield "Score", Calls(partial(ks.score, source, folder / "in.jpg"), None, None)
    yield "Export image", Calls(None, None, partial(window.do, "export_image", folder / "saved.png"))
    for what, name in EXPORTS.items():

        def save(what=what, name=name):
            return getattr(ks.quantize(source, 32), f"save_{what}")(folder / name)

        export = partial(command, source, **{f"export_{what}": folder / name})
        yield f"Export {what}", Calls(save, export, partial(window.do, f"export_{what}", folder / name))
    work = folder / "work.kmeans"
    yield "Save a project", Calls(None, None, partial(window.do, "save_project", work))
    yield "Open a project", opening(work)
    window.do("stepping")
    yield "One step on a picture", Calls(None, None, partial(window.do, "next"))

    many = folder / "many"
    many.mkdir()
    for number in range(4):
        photo.rotate(number).save(many / f"{number}.jpg", quality=95)
    window.open(many)
    python_all = partial(ks.compress_files, many, output=folder / "python")
    window_all = partial(window.do, "compress_all", folder / "window")
    yield "Compress four JPEGs", Calls(python_all, partial(_command, "compress", many, **out), window_all)


def _table_features(window, rows, folder):
    source = folder / "in.csv"
    np.savetxt(source, blobs(rows, 4, 6, np.random.default_rng(1)), "%.5f", ",")

    def calls(in_window, **options):
        return Calls(
            partial(ks.cluster_table, source, **options), partial(_command, "cluster", source, **options), in_window
        )

    def with_settings(**options):
        return partial(window.commit, replace(start, settings=replace(start.settings, **options)))

    yield "Table: open, with automatic K", calls(partial(window.open, source), k="auto")
    start = window.work.project
    yield "Table: K = 8", calls(with_settings(k=8), k=8)
    yield "Table: minibatch", calls(with_settings(k=8, method="minibatch"), k=8, method="minibatch")
    with_settings(k=6)()
    out = folder / "out.csv"
    yield "Table: export", calls(partial(window.do, "export_table", out), k=6, output=out, overwrite=True)
    model = folder / "model.json"
    window.do("save_model", model)
    yield "Table: label by a model", calls(with_settings(model=str(model)), model=model)
    with_settings(k=6)()
    window.do("stepping")
    yield "Table: one step", Calls(None, None, partial(window.do, "next"))
    yield "`--help`", Calls(None, partial(_command, "quantize", "--help"), None)


def _time(window, calls):
    """Milliseconds for each call, and the longest stall of the window's."""
    window.longest_stall()
    in_window = calls.window and fastest(calls.window, 1)[0]
    stall = window.longest_stall()
    window.work.pause()  # or the work in its background would slow the other two
    window.rest()
    window.wait(lambda: not any(thread.name.startswith("kmeans-call") for thread in threading.enumerate()))
    others = [call and fastest(call, 1)[0] for call in (calls.python, calls.command)]
    return [*(seconds and f"{1e3 * seconds:,.0f}" for seconds in (*others, in_window)), calls.window and f"{stall:.0f}"]


def timings():
    window = Driver()
    cells = {}
    large = Image.open(WALLPAPERS / "nature" / "Wood.jpg")
    window.open(CORPUS / "kodak" / "kodim01.png")
    window.rest()
    for photo, rows in ((large.resize((64, 48)), 100), (large, 10**6)):
        with scratch_folder() as folder:
            for features in (_image_features(window, photo, folder), _table_features(window, rows, folder)):
                for name, calls in features:
                    cells.setdefault(name, []).append(_time(window, calls))
    window.window.close()
    rows = []
    for name, (tiny, big) in cells.items():
        times = [f"{first} / {second}" if first else "" for first, second in zip(tiny[:3], big[:3], strict=True)]
        rows.append([name, *times, big[3] or ""])
    header = ["Feature, ms tiny / large", "Python", "Command line", "Window", "Longest stall"]
    return f"{table(header, rows)}\n\n{machine()}"
