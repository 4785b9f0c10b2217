"""The images of a batch: thumbnails, sizes and what became of each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate

from kmeans_studio.gui.theme import Role, checkerboard
from kmeans_studio.gui.widgets import GAP, as_image, as_tip, named

THUMBNAIL = 48
_WARNING = QColor("#d9483f")


class _Files(QAbstractListModel):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self.names: list[str] = []
        self.thumbnails: dict[int, QImage] = {}
        self.sizes: dict[int, str] = {}
        self.fates: dict[int, tuple[str, bool]] = {}  # and whether that is bad news

    def rowCount(self, parent: Any = None) -> int:
        return len(self.names)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        number, roles = index.row(), Qt.ItemDataRole
        if role not in (roles.DisplayRole, roles.ToolTipRole):
            return None
        text = "\n".join([self.names[number], self.sizes.get(number, ""), self.fates.get(number, ("",))[0]]).strip()
        return as_tip(text) if role == roles.ToolTipRole else text


class _Row(QStyledItemDelegate):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self._checks = checkerboard(4)

    def sizeHint(self, option: Any, index: Any) -> QSize:
        return QSize(120, max(THUMBNAIL, 3 * option.fontMetrics.height()) + GAP)

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        files, number, rect = index.model(), index.row(), option.rect
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        if chosen:
            painter.fillRect(rect, option.palette.color(Role.Highlight))
        if (image := files.thumbnails.get(number)) is not None:
            place = QRect(rect.topLeft(), image.size().scaled(THUMBNAIL, THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(QRect(rect.left() + 3, rect.top(), THUMBNAIL, rect.height()).center())
            painter.fillRect(place, self._checks)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.width() > place.width())
            painter.drawImage(place, image)
        fate, bad = files.fates.get(number, ("", False))
        quiet = option.palette.color(Role.PlaceholderText)
        lines = [
            (files.names[number], option.palette.color(Role.Text)),
            (files.sizes.get(number), quiet),
            (fate, _WARNING if bad else quiet),
        ]
        lines, height = [line for line in lines if line[0]], option.fontMetrics.height()
        area = rect.adjusted(THUMBNAIL + GAP + 3, (rect.height() - height * len(lines)) // 2, -2, 0)
        for at, (text, colour) in enumerate(lines):
            painter.setPen(option.palette.color(Role.HighlightedText) if chosen else colour)
            elide = Qt.TextElideMode.ElideRight if at else Qt.TextElideMode.ElideMiddle
            painter.drawText(area.translated(0, at * height), option.fontMetrics.elidedText(text, elide, area.width()))


class FileList(QListView):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__(
            objectName="file_list", uniformItemSizes=True, frameShape=QFrame.Shape.NoFrame, minimumWidth=150
        )
        named(self, "Files").setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.files = _Files(self)
        self.setModel(self.files)
        self.setItemDelegate(_Row(self))
        self.selectionModel().currentRowChanged.connect(lambda index: self.chosen.emit(index.row()))

    def load(self, names: Sequence[str]) -> None:
        self.files.beginResetModel()
        self.files.names = [" ".join(name.split()) for name in names]
        self.files.thumbnails, self.files.sizes, self.files.fates = {}, {}, {}
        self.files.endResetModel()

    def forget_results(self) -> None:
        self.files.sizes = {number: size.partition(" → ")[0] for number, size in self.files.sizes.items()}
        self.files.fates = {
            number: fate for number, fate in self.files.fates.items() if number not in self.files.thumbnails
        }
        self.viewport().update()

    def mark_current(self, number: int) -> None:
        self.blockSignals(True)
        self.setCurrentIndex(self.files.index(number))
        self.blockSignals(False)

    def show_row(
        self, number: int, pixels: np.ndarray | None = None, size: str = "", fate: str = "", bad: bool = False
    ) -> None:
        if pixels is not None:
            self.files.thumbnails[number] = as_image(pixels).copy()
        if size:
            self.files.sizes[number] = size
        if fate:
            self.files.fates[number] = fate, bad
        self.update(self.files.index(number))
