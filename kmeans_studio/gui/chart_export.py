"""Any chart as a PNG or an SVG file."""

from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.gui import dialogs
from kmeans_studio.gui.views.chart import Chart
from kmeans_studio.gui.workspace import Workspace


def export_chart(space: Workspace, chart: Chart, source: str) -> None:
    stem = f"{Path(source).stem}-{chart.objectName().removesuffix('_view')}"
    if asked := dialogs.ask_to_save(space, "Export chart", stem, {"PNG": [".png"], "SVG": [".svg"]}):
        path, kind = asked
        drawn = chart.as_svg() if kind == "SVG" else chart.as_image()
        space.export(
            lambda: write_bytes(path, drawn if isinstance(drawn, bytes) else _png(drawn)), f"Saved {path.name}."
        )


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return bytes(buffer.data().data())
