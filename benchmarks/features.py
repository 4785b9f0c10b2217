"""Every feature through Python, the command line and the window, on a tiny input and a large one."""

import subprocess
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QFileDialog

import kmeans_studio as ks
from benchmarks.common import CORPUS, STUDIO, WALLPAPERS, fastest, scratch_folder, table
from benchmarks.driver import Driver
from benchmarks.points import blobs
from kmeans_studio.pipeline.commands import option
from kmeans_studio.pipeline.options import make_settings

IMAGE_OPTIONS = {
    "Defaults": {},
    **{f"Dither {name}": {"dither": name} for name in ("none", "floyd-steinberg", "atkinson", "bayer")},
    **{f"Effort {name}": {"effort": name} for name in ("fast", "best")},
    "Minibatch": {"method": "minibatch"},
    "Lock": {"lock": "#e30613"},
    "Exact palette": {"palette": "web-safe", "palette_mode": "exact"},
    "Best K of a palette": {"palette": "web-safe", "palette_mode": "best"},
    "Sort": {"order": "hue"},
    "Least region": {"min_region": 20},
    "Size goal": {"k": 256, "max_size": 600_000},
    "Quality goal": {"k": 256, "quality": 50},
    "Elbow": {"k": "auto"},
    **{f"Write {name}": {"format": name} for name in ("gif", "webp", "bmp", "tiff")},
}
EXPORTS = {"palette": "p.gpl", "labels": "labels.png", "masks": "masks"}


def _command(*words, **options):
    flags = [x for name, value in options.items() for x in (["-k", value] if name == "k" else option(name, value))]
    return subprocess.run([*STUDIO, *map(str, [*words, *flags])], capture_output=True, check=True)


class _Window(Driver):
    def open(self, *paths):
        self.window.opener.open_paths(paths)
        self.settle()

    def do(self, name, answer=""):
        QFileDialog.getSaveFileName = lambda *_: (str(answer), "")
        QFileDialog.getExistingDirectory = lambda *_: str(answer)
        self.space.actions[name].trigger()
        self.settle()

    def set(self, state):
        self.space.document.commit(state, "Benchmark")
        self.settle()


def _image_features(window, photo, folder):
    """Yields each name with its three calls, having first brought the window to where its call starts."""

    def python(path, **options):
        return ks.quantize(path, **{"k": 32} | options)

    def command(path, **options):
        return _command("quantize", path, **{"k": 32, "output": f"{folder}/out/", "overwrite": True} | options)

    def opening(path):
        return lambda: python(path).encode(), partial(command, path), partial(window.open, path)

    for suffix in ("jpg", "webp", "avif", "gif", "bmp", "tiff", "tga", "png"):
        photo.save(source := folder / f"in.{suffix}")
        yield f"Open {suffix}", opening(source)
    small = photo.resize((photo.width // 4, photo.height // 4))
    small.save(moving := folder / "moving.gif", save_all=True, append_images=[small.rotate(x) for x in range(1, 30)])
    yield "Animation: 30 frames at a quarter of the width", opening(moving)
    window.open(source)
    start = window.window.mode.state
    for name, options in IMAGE_OPTIONS.items():
        window.set(start._replace(settings=replace(start.settings, seed=1, dither="none")))
        state = start._replace(settings=make_settings(**{"k": 32, "seed": 2} | options))
        encode = lambda options=options: python(source, **options).encode()  # noqa: E731
        yield name, (encode, partial(command, source, **options), partial(window.set, state))
    window.set(start)
    window.set(start._replace(settings=replace(start.settings, k=31)))
    yield "Undo", (None, None, partial(window.do, "undo"))
    yield "Export image", (None, None, partial(window.do, "export_image", folder / "saved.png"))
    for what, name in EXPORTS.items():
        target = folder / name
        save = lambda what=what, target=target: getattr(python(source), f"save_{what}")(target)  # noqa: E731
        export = partial(command, source, **{f"export_{what}": target})
        yield f"Export {what}", (save, export, partial(window.do, f"export_{what}", target))
    charts = window.space.desk.charts
    yield "Chart of size against K", (None, None, lambda: (charts.setCurrentIndex(2), window.settle()))
    charts.setCurrentIndex(0)
    for number in range(8):
        (many := folder / "many").mkdir(exist_ok=True)
        photo.rotate(number).save(many / f"{number}.jpg")
    window.open(many)
    share = partial(ks.quantize_files, many, 32, shared_palette=True, output=folder / "python")
    export = lambda: (window.set(start._replace(shared=True)), window.do("export_all", folder / "window"))  # noqa: E731
    yield "Eight files on a shared palette", (share, partial(command, many, shared_palette=True), export)


def _table_features(window, rows, folder):
    np.savetxt(source := folder / "in.csv", blobs(rows, 4, 6, 1.0, np.random.default_rng(1)), "%.5f", ",")

    def both(**options):
        return partial(ks.cluster_table, source, **options), partial(_command, "cluster", source, **options)

    yield "Table: open, with the elbow", (*both(k="auto"), partial(window.open, source))
    start = window.window.mode.state
    for name, options in {"K = 8": {"k": 8}, "minibatch": {"k": 8, "method": "minibatch"}}.items():
        yield f"Table: {name}", (*both(**options), partial(window.set, replace(start, **options)))
    window.set(replace(start, k=6))
    out = folder / "out.csv"
    yield "Table: export", (*both(k=6, output=out, overwrite=True), partial(window.do, "export_table", out))
    yield "Table: compare starts", (None, None, partial(window.do, "compare"))
    window.do("stepping")
    yield "Table: one step", (None, None, partial(window.do, "assign"))
    yield "`--help`", (None, partial(_command, "quantize", "--help"), None)


def timings():
    window, cells = _Window(), {}
    large = Image.open(WALLPAPERS / "nature" / "Wood.jpg")
    window.open(CORPUS / "kodak" / "kodim01.png")
    for photo, rows in ((large.resize((64, 48)), 100), (large, 10**6)):
        with scratch_folder() as folder:
            for features in (_image_features(window, photo, folder), _table_features(window, rows, folder)):
                for name, calls in features:
                    window.longest_stall()
                    shown = calls[2] and fastest(calls[2], 1)[0]
                    stall, times = window.longest_stall(), [x and fastest(x, 1)[0] for x in calls[:2]]
                    cells.setdefault(name, []).append(
                        [*(x and f"{1e3 * x:.0f}" for x in (*times, shown)), f"{stall:.0f}"]
                    )
                    window.pause(0.01)
    window.window.close()
    rows = [
        [name, *(f"{a} / {b}" if a else "" for a, b in zip(tiny[:3], big[:3], strict=True)), big[3] if big[2] else ""]
        for name, (tiny, big) in cells.items()
    ]
    return table(["Feature, ms tiny / large", "Python", "Command line", "Window", "Longest stall"], rows)
