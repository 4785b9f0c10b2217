"""The rehearsals cover every kernel, and a command waits for the parts that it goes on to use."""

import subprocess
import sys

import numpy as np
import pytest

from tests.making import animation, blobs, photo, saved

EVERY_FEATURE = """
import sys
from pathlib import Path
import numpy as np
from numba.core import event
import kmeans_studio as ks
from kmeans_studio.formats.tables import table_from_array
from kmeans_studio.jobs import finish
from kmeans_studio.pipeline.preview.image import ImagePreview
from kmeans_studio.pipeline.preview.scenes import MODES, Look, Viewport
from kmeans_studio.pipeline.preview.table.points import PointPreview
from kmeans_studio.pipeline.preview.table.scenes import PointLook
from kmeans_studio.project.image import ImageProject
from kmeans_studio.settings.image import DITHERS, Settings
from kmeans_studio.settings.table import PointSettings
from tests.making import RED, BLUE, animation, blobs, photo, sprite, stripes

film = animation(Path(sys.argv[1], "film.png"))
OPTIONS = [{"dither": dither} for dither in DITHERS] + [
    {"space": "srgb"}, {"method": "minibatch"}, {"lock": "#f00"}, {"palette": "web-safe"}, {"min_region": 5},
    {"quality": 5}, {"effort": "best"}, {"order": "hue"}, {"style": "vivid"}, {"smooth": True},
    {"crop": "8x8+0+0"}, {"resize": "50%"}, {"resize": "50%", "resample": "hard"},
    {"format": "gif"}, {"format": "webp"},
]

def quantize(image, **options):
    result = ks.quantize(image, 40, **{"effort": "fast"} | options)
    result.encode(), result.inertia, result.psnr
    return result

with event.install_recorder("numba:compile") as compiling:
    quantize(photo(1300, 900))
    quantize(photo(), format="tiff")
    quantize(photo(), protect=photo()[..., 0])
    for image in (photo(), sprite(), stripes([RED, BLUE]), film):
        for options in OPTIONS:
            quantize(image, **options)
        ks.compress(image, quality=30, format="smallest", effort="fast").encode()
        preview = ImagePreview(quantize(image).picture)
        for mode in MODES:
            look = Look(Viewport(0, 0, 40, 40, 1), mode, boundaries=True, selected=(1,))
            finish(preview.draft(ImageProject(settings=Settings(k=9)), look))
            finish(preview.final(ImageProject(settings=Settings(k="auto")), look))
    for format in ("jpeg", "gif"):
        ks.compress(photo(), quality=50, format=format).encode()

    for points in (blobs(500, 2, 3), blobs(500, 40, 3), blobs(500, 40, 3).astype(np.float32)):
        preview = PointPreview(table_from_array(points, [f"x{axis}" for axis in range(points.shape[1])], "blobs"))
        for fields in ({}, {"k": 4, "algorithm": "elkan"}, {"k": 4, "method": "minibatch"}):
            finish(preview.final(PointSettings(**fields), PointLook()))
            finish(preview.stepped(PointSettings(**fields), 3, PointLook()))
            finish(preview.comparison(PointSettings(**fields), PointLook()))
print(sorted({(record.data["dispatcher"].__name__, str(record.data["args"])) for _, record in compiling.buffer}))
"""

# Checking that a part is ready reads its receipt, so the receipts that were read tell which parts were awaited.
KERNELS_NOT_AWAITED = """
import json
from kmeans_studio.__main__ import main
from kmeans_studio.native import cache, warmup

assert main() == 0
used = set(cache.used)
for part in used & set(warmup.EVERYTHING):
    used -= {part, *json.loads(cache.read(part, cache.used[part]))["entries"]}
print(sorted(used))
"""


def python(code, *arguments, **options):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_after_the_warm_up_no_feature_compiles(request, tmp_path, kernels):
    assert python(EVERY_FEATURE, tmp_path, cwd=request.config.rootpath).strip() == "[]"


@pytest.mark.parametrize(
    "command",
    [
        "quantize photo.png -k 8",
        "quantize photo.png -k auto --style vivid --resize 50%",
        "quantize photo.png -k 8 --dither bayer --format gif",
        "quantize film.png -k 8",
        "compress photo.png --format smallest",
        "cluster points.csv -k auto",
    ],
)
def test_a_command_compiles_only_in_children(command, tmp_path, kernels):
    saved(photo(), tmp_path / "photo.png")
    animation(tmp_path / "film.png")
    np.savetxt(tmp_path / "points.csv", blobs(500, 8, 3), "%g", ",")
    assert python(KERNELS_NOT_AWAITED, *command.split(), cwd=tmp_path).splitlines()[-1] == "[]"


def test_importing_and_help_load_nothing_heavy():
    code = "import sys, kmeans_studio.cli.parser as p; p.command_parser('quantize').format_help(); print(*sys.modules)"
    assert not {"numpy", "numba", "PIL", "PySide6"} & set(python(code).split())


def test_the_window_loads_no_compiler_on_its_thread():
    assert "numba" not in python("import sys, kmeans_studio.gui.app; print(*sys.modules)").split()
