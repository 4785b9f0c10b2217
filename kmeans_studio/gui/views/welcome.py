"""The empty window: a drop target that offers the samples."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from kmeans_studio.gui.theme import RESOURCES, Role, icon, mix
from kmeans_studio.gui.widgets import GAP, STRETCH, as_image, named, row
from kmeans_studio.pipeline.table.examples import POINT_SAMPLES

PHOTOS = {
    "Coffee": (Path(str(RESOURCES / "samples" / "coffee.png")), "Photo by Rachel Michetti, CC0"),
    "Cat": (Path(str(RESOURCES / "samples" / "cat.png")), "Photo by Stefan van der Walt, CC0"),
}
THUMBNAIL = QSize(150, 100)


def read_thumbnails() -> dict[str, np.ndarray]:
    from kmeans_studio.formats.images.reading import read_thumbnail

    return {name: read_thumbnail(path, 2 * THUMBNAIL.width()) for name, (path, _) in PHOTOS.items()}


class Welcome(QWidget):
    sample_chosen = Signal(str)

    def __init__(self, open_action: QAction) -> None:
        super().__init__()
        logo = QLabel(pixmap=icon("app").pixmap(QSize(72, 72), self.devicePixelRatioF()))
        title = QLabel("Drop an image, a folder or a table")
        font = title.font()
        font.setPointSizeF(font.pointSizeF() * 1.9)
        title.setFont(font)
        opener = named(QPushButton(icon("open"), "Open…", minimumWidth=130, minimumHeight=34), "Open")
        opener.clicked.connect(open_action.trigger)
        self.samples: dict[str, QToolButton | QPushButton] = {}
        for name, (_, credit) in PHOTOS.items():
            photo = QToolButton(text=name, autoRaise=True, iconSize=THUMBNAIL, minimumSize=THUMBNAIL + QSize(14, 34))
            photo.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            self.samples[name] = named(photo, f"Sample photo: {name}", credit)
        for name, sample in POINT_SAMPLES.items():
            self.samples[name] = named(QPushButton(sample.title), f"Sample points: {sample.title}", sample.hint)
        for name, push in self.samples.items():
            push.clicked.connect(lambda _=False, name=name: self.sample_chosen.emit(name))

        layout = QVBoxLayout(self, spacing=2 * GAP)
        layout.addStretch(3)
        groups = [
            [logo], [title], [_quiet("or paste one. Then move the slider, and export.")], [opener], [],
            [_quiet("Try a photo")], [self.samples[name] for name in PHOTOS],
            [_quiet("or a set of points")], [self.samples[name] for name in POINT_SAMPLES],
        ]  # fmt: skip
        for group in groups:
            layout.addWidget(row(STRETCH, *group, STRETCH)) if group else layout.addSpacing(2 * GAP)
        layout.addStretch(4)

    def show_thumbnails(self, thumbnails: dict[str, np.ndarray]) -> None:
        for name, pixels in thumbnails.items():
            self.samples[name].setIcon(QIcon(QPixmap.fromImage(as_image(pixels).copy())))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colours = self.palette()
            painter.setPen(
                QPen(mix(colours.color(Role.Text), colours.color(Role.Window), 0.72), 2, Qt.PenStyle.DashLine)
            )
            painter.setBrush(colours.color(Role.Base))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(16, 12, -16, -4), 14, 14)


def _quiet(text: str) -> QLabel:
    label = QLabel(text)
    label.setForegroundRole(Role.PlaceholderText)
    return label
