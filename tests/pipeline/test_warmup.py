import subprocess
import sys

EVERY_FEATURE = """
import numpy as np
from numba.core import event
import kmeans_studio as ks
from kmeans_studio.formats.tables import table_from_array
from kmeans_studio.jobs import finish
from kmeans_studio.pipeline.preview.image import ImagePreview
from kmeans_studio.pipeline.preview.table.points import PointPreview
from kmeans_studio.pipeline.preview.scenes import MODES, Look, Viewport
from kmeans_studio.pipeline.preview.table.scenes import PointLook
from kmeans_studio.settings.image import DITHERS, Settings
from kmeans_studio.settings.table import PointSettings
from tests.making import blobs, photo, sprite

with event.install_recorder("numba:compile") as compiling:
    for image in (photo(), sprite(), photo(1300, 900)):
        for options in [{"dither": x} for x in DITHERS] + [
            {"space": "srgb"}, {"method": "minibatch"}, {"lock": "#f00"}, {"palette": "web-safe"}, {"min_region": 5},
            {"quality": 5}, {"effort": "best"},
            {"order": "hue"}, {"format": "gif"}, {"format": "webp"}, {"format": "tiff"},
        ]:
            result = ks.quantize(image, 40, **{"effort": "fast"} | options)
            result.encode(), result.inertia, result.psnr
        for mode in MODES:
            look = Look(Viewport(0, 0, 40, 40, 1), mode, True, (1,))
            finish(ImagePreview(result.picture).final(Settings(k="auto"), look, None))
    preview = PointPreview(table_from_array(blobs(500, 2, 3), "xy", "blobs"))
    for settings in (PointSettings(), PointSettings(k=4, algorithm="elkan"), PointSettings(k=4, method="minibatch")):
        finish(preview.final(settings, PointLook()))
        finish(preview.stepped(settings, 3, PointLook()))
        finish(preview.restarts(settings, PointLook(), (50, 50), 0))
print(sorted({record.data["dispatcher"].__name__ for _, record in compiling.buffer}))
"""


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, **options).stdout


def test_after_the_warm_up_no_feature_compiles(request):
    assert python(EVERY_FEATURE, cwd=request.config.rootpath).strip() == "[]"


def test_importing_and_help_load_nothing_heavy():
    code = "import sys, kmeans_studio.cli.parser as p; p.command_parser('quantize').format_help(); print(*sys.modules)"
    assert not {"numpy", "numba", "PIL", "PySide6"} & set(python(code).split())


def test_the_window_loads_no_compiler_on_its_thread():
    assert "numba" not in python("import sys, kmeans_studio.gui.app; print(*sys.modules)").split()
