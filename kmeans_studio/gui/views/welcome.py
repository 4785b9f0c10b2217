"""The empty window: a drop target that offers recent work and the samples."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QPixmap
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QGridLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QToolButton,
    QWidget,
)

from kmeans_studio.gui.theme import RESOURCES, Role, icon
from kmeans_studio.gui.widgets import (
    GAP,
    STRETCH,
    Text,
    as_caption,
    as_image,
    card,
    column,
    fill_row,
    named,
    row,
    scaled_font,
    with_role,
)
from kmeans_studio.pipeline.table.examples import POINT_SAMPLES

if TYPE_CHECKING:
    from kmeans_studio.gui.recent_work import Recent


class Photo(NamedTuple):
    path: Path
    credit: str


PHOTOS = {
    "Coffee": Photo(Path(str(RESOURCES / "samples" / "coffee.png")), "Photo by Rachel Michetti, CC0"),
    "Cat": Photo(Path(str(RESOURCES / "samples" / "cat.png")), "Photo by Stefan van der Walt, CC0"),
}
_THUMBNAIL = QSize(108, 72)
_MOST_RECENT = 6
_LONGEST_NAME = 220  # pixels
_WIDEST = 980


def read_thumbnails() -> dict[str, np.ndarray]:
    from kmeans_studio.formats.images.reading import read_thumbnail  # not needed to show the window

    return {name: read_thumbnail(photo.path, 2 * _THUMBNAIL.width()) for name, photo in PHOTOS.items()}


class Welcome(QScrollArea):
    sample_chosen = Signal(str)
    path_chosen = Signal(Path)

    def __init__(self, open_action: QAction) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.samples: dict[str, QAbstractButton] = {}
        self.recent: list[QPushButton] = []
        self._listed: Sequence[Recent] = ()
        self._open = named(with_role(QPushButton("Open…", minimumWidth=120), "primary"), "Open")
        self._open.clicked.connect(open_action.trigger)
        self.carry_on = QPushButton(visible=False)
        self.carry_on.clicked.connect(partial(self._choose_recent, 0))

        self._recent_card = self._make_recent()
        lower = row((self._recent_card, 1), (self._make_samples(), 1), gap=GAP + 2)
        middle = column((self._make_target(), 1), lower, gap=GAP + 2)
        middle.setMaximumSize(_WIDEST, 660)
        whole = with_role(row((middle, 1)), "plain")
        whole.setContentsMargins(GAP + 2, 0, GAP + 2, 0)
        self.setWidget(whole)

    def show_thumbnails(self, thumbnails: dict[str, np.ndarray]) -> None:
        for name, pixels in thumbnails.items():
            self.samples[name].setIcon(QIcon(QPixmap.fromImage(as_image(pixels).copy())))

    def show_recent(self, listed: Sequence["Recent"]) -> None:
        self._listed = listed
        self._recent_card.setVisible(bool(listed))
        self.carry_on.setVisible(bool(listed) and listed[0].is_work)
        if listed:
            name = self.fontMetrics().elidedText(listed[0].label, Qt.TextElideMode.ElideMiddle, _LONGEST_NAME)
            named(self.carry_on, f"Carry on with {listed[0].label}").setText(as_caption(f"Carry on with {name}"))
        for number, push in enumerate(self.recent):
            push.setVisible(number < len(listed))
            if number < len(listed):
                push.setAccessibleName(listed[number].label)
                label, detail = push.findChildren(Text)
                label.setText(listed[number].label)
                detail.setText(listed[number].detail)

    def _choose_recent(self, number: int, _checked: bool = False) -> None:
        self.path_chosen.emit(self._listed[number].path)

    def _choose_sample(self, name: str, _checked: bool = False) -> None:
        self.sample_chosen.emit(name)

    def _make_target(self) -> QWidget:
        logo = QLabel(pixmap=icon("app").pixmap(QSize(56, 56), self.devicePixelRatioF()))
        title = QLabel("Drop an image, a folder or a table")
        title.setFont(scaled_font(title, 2, bold=True))
        hint = _quiet("or paste one. Shrink it, find its palette, or cluster its rows.")
        lines = [[logo], [title], [hint], [self._open, self.carry_on]]
        return card(STRETCH, *(row(STRETCH, *line, STRETCH) for line in lines), STRETCH, gap=2 * GAP, margin=2 * GAP)

    def _make_recent(self) -> QWidget:
        for number in range(_MOST_RECENT):
            detail = Text(quiet=True)
            detail.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            push = fill_row(with_role(QPushButton(), "flat"), (Text(), 3), (detail, 2))
            push.setContentsMargins(GAP, 4, GAP, 4)
            push.clicked.connect(partial(self._choose_recent, number))
            self.recent.append(push)
        return card(_heading("Recent"), *self.recent, STRETCH, gap=2, margin=2 * GAP)

    def _make_samples(self) -> QWidget:
        for name, photo in PHOTOS.items():
            tool = QToolButton(autoRaise=True, iconSize=_THUMBNAIL, minimumSize=_THUMBNAIL)
            self.samples[name] = named(tool, f"Sample photo: {name}", photo.credit)
        points = QWidget()
        grid = QGridLayout(points, spacing=4)
        grid.setContentsMargins(0, 0, 0, 0)
        for number, (name, sample) in enumerate(POINT_SAMPLES.items()):
            push = QPushButton(sample.title)
            self.samples[name] = named(push, f"Sample points: {sample.title}", sample.hint)
            grid.addWidget(push, *divmod(number, 2))
        for name, each in self.samples.items():
            each.clicked.connect(partial(self._choose_sample, name))
        photos = column(*(self.samples[name] for name in PHOTOS), gap=0)
        return card(_heading("Try a photo, or a set of points"), row(photos, (points, 1)), gap=2, margin=2 * GAP)


def _quiet(text: str) -> QLabel:
    label = QLabel(text)
    label.setForegroundRole(Role.PlaceholderText)
    return label


def _heading(text: str) -> QLabel:
    label = QLabel(text, margin=4)
    label.setFont(scaled_font(label, 1, bold=True))
    return label
