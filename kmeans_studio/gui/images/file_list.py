"""The images of a batch: thumbnails, sizes and what became of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QAbstractListModel, QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from kmeans_studio.gui.theme import Role, checkerboard, colours, mix
from kmeans_studio.gui.views.palette_view import Index
from kmeans_studio.gui.widgets import GAP, as_tip, named
from kmeans_studio.phrases import format_size

THUMBNAIL = 44
_ROOM_FOR_THUMBNAIL = 170


@dataclass
class FileRow:
    name: str
    thumbnail: QImage | None = None
    before: int | None = None
    after: int | None = None
    fate: str = ""  # of the last export
    fault: str = ""

    @property
    def has_grown(self) -> bool:
        return self.before is not None and self.after is not None and self.after > self.before

    @property
    def sizes(self) -> str:
        return " → ".join(format_size(size) for size in (self.before, self.after) if size is not None)

    @property
    def remark(self) -> str:
        if self.has_grown and self.fate in ("", "Saved"):
            return "Saved, but larger" if self.fate else "Larger"
        return self.fault or self.fate


class _Files(QAbstractListModel):
    rows: Sequence[FileRow] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        row = self.rows[index.row()]
        text = "\n".join(filter(None, [row.name, row.sizes, row.remark]))
        return as_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _RowPainter(QStyledItemDelegate):
    def __init__(self, files: _Files) -> None:
        super().__init__(files)
        self._files = files

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, max(THUMBNAIL, 3 * option.fontMetrics.height()) + GAP + 2)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._files.rows[index.row()]
        rect = option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(mix(option.palette.color(Role.Base), option.palette.color(Role.Highlight), 0.2))
            painter.drawRoundedRect(rect, 6, 6)
        has_room = rect.width() > _ROOM_FOR_THUMBNAIL
        if has_room and row.thumbnail is not None:
            size = row.thumbnail.size().scaled(THUMBNAIL, THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)
            place = QRect(rect.topLeft(), size)
            place.moveCenter(QRect(rect.left() + 4, rect.top(), THUMBNAIL, rect.height()).center())
            painter.fillRect(place, checkerboard(4))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, row.thumbnail.width() > place.width())
            painter.drawImage(place, row.thumbnail)

        scheme = colours()
        every_line = [
            (row.name, scheme.text, Qt.TextElideMode.ElideMiddle),
            (row.sizes, scheme.quiet, Qt.TextElideMode.ElideLeft),
            (row.remark, scheme.bad if row.fault or row.has_grown else scheme.good, Qt.TextElideMode.ElideRight),
        ]
        lines = [line for line in every_line if line[0]]
        height = option.fontMetrics.height()
        area = rect.adjusted(THUMBNAIL + GAP + 4 if has_room else 4, (rect.height() - height * len(lines)) // 2, -2, 0)
        for number, (text, colour, elide) in enumerate(lines):
            painter.setPen(QColor(colour))
            shown = option.fontMetrics.elidedText(text, elide, area.width())
            painter.drawText(area.translated(0, number * height), Qt.TextFlag.TextSingleLine, shown)


class FileList(QListView):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__(
            objectName="file_list", uniformItemSizes=True, frameShape=QFrame.Shape.NoFrame, minimumWidth=120
        )
        named(self, "Files").setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._files = _Files(self)
        self.setModel(self._files)
        self.setItemDelegate(_RowPainter(self._files))
        self.selectionModel().currentRowChanged.connect(lambda index: self.chosen.emit(index.row()))

    def show_rows(self, rows: Sequence[FileRow]) -> None:
        self._files.beginResetModel()
        self._files.rows = rows
        self._files.endResetModel()

    def mark_current(self, number: int) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self._files.index(number))
