"""Ticking the columns to cluster, with a search for tables that have many."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from kmeans_studio.gui.points.grid import PADDING, Index
from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.widgets import GAP, as_tip, named, row

if TYPE_CHECKING:
    from kmeans_studio.formats.tables import Table
    from kmeans_studio.pipeline.table.prepare import PointSet

_NOTE = Qt.ItemDataRole.UserRole
_KINDS = {"text": "text", "row-number": "row numbers", "label": "old labels", "sparse": "nearly empty"}
_FEWEST_TO_SEARCH = 4
_FEWEST_ROWS = 3.5  # half a row shows that there are more
_ROW_PADDING = 7


class ColumnEntry(NamedTuple):
    name: str
    ticked: bool
    note: str  # what it holds, or what is done to it
    is_text: bool


def entries_of(table: "Table", chosen: Sequence[str], points: "PointSet | None") -> list[ColumnEntry]:
    notes = {}
    if points is not None:
        notes = {column.name: column.looks_like for column in points.left_out}
        notes |= dict.fromkeys(points.preparation.logged, "log")
    ticked = set(chosen)
    entries = []
    for column in table.columns:
        note = notes.get(column.name) or _KINDS.get(column.kind, "")
        entries.append(ColumnEntry(column.name, column.name in ticked, note, column.kind == "text"))
    return sorted(entries, key=lambda entry: entry.is_text)


class _NotePainter(QStyledItemDelegate):
    """Adds an entry's note, quietly, at the right."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, option.fontMetrics.height() + _ROW_PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        note = index.data(_NOTE)
        whole = QRect(option.rect)
        shortened = QStyleOptionViewItem(option)
        shortened.rect = whole.adjusted(0, 0, -option.fontMetrics.horizontalAdvance(note) - 2 * PADDING, 0)
        super().paint(painter, shortened if note else option, index)
        painter.save()
        painter.setPen(option.palette.color(Role.PlaceholderText))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(whole.adjusted(0, 0, -PADDING, 0), right, note)
        painter.restore()


class ColumnPicker(QWidget):
    chosen = Signal(list)  # the names that are ticked now

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[ColumnEntry] = []
        self._is_ahead = False  # the ticks have been changed, and the entries not yet
        self.search = named(QLineEdit(placeholderText="Search columns", clearButtonEnabled=True), "Search columns")
        self.search.textChanged.connect(self._filter)
        self.all = named(QCheckBox("All"), "All columns", "Tick or untick every column of numbers that is listed.")
        self.all.clicked.connect(self._tick_all)
        self.list = named(QListWidget(uniformItemSizes=True, objectName="column_list"), "Columns")
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.list.setItemDelegate(_NotePainter(self.list))
        self.list.itemChanged.connect(self._emit)

        self._tools = row((self.search, 1), self.all)
        layout = QVBoxLayout(self, spacing=GAP - 2)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._tools)
        layout.addWidget(self.list, 1)

    def show_entries(self, entries: list[ColumnEntry]) -> None:
        if entries == self._entries and not self._is_ahead:
            return
        self._is_ahead = False
        with QSignalBlocker(self.list):
            if [entry.name for entry in entries] != [entry.name for entry in self._entries]:
                self._rebuild(entries)
            self._entries = entries
            for item, entry in zip(self._items(), entries, strict=True):
                item.setCheckState(Qt.CheckState.Checked if entry.ticked else Qt.CheckState.Unchecked)
                item.setData(_NOTE, entry.note)
        self._filter()

    def item(self, name: str) -> QListWidgetItem:
        return next(item for item in self._items() if item.text() == name)

    def _rebuild(self, entries: list[ColumnEntry]) -> None:
        self.list.clear()
        with QSignalBlocker(self.search):
            self.search.clear()
        for entry in entries:
            item = QListWidgetItem(entry.name, self.list)
            item.setCheckState(Qt.CheckState.Unchecked)
            item.setToolTip(as_tip(entry.name))
        self._tools.setVisible(len(entries) >= _FEWEST_TO_SEARCH)
        self._fit_height()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_height()

    def _fit_height(self) -> None:
        """It takes the room that there is, but no more than its entries fill."""
        entries = self.list.count()
        row_height = self.fontMetrics().height() + _ROW_PADDING
        tools = self.search.sizeHint().height() + GAP if entries >= _FEWEST_TO_SEARCH else 0
        self.list.setMinimumHeight(round(min(entries, _FEWEST_ROWS) * row_height))
        self.setMaximumHeight(tools + entries * row_height + 2)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(number) for number in range(self.list.count())]

    def _listed_numbers(self) -> list[QListWidgetItem]:
        pairs = zip(self._items(), self._entries, strict=True)
        return [item for item, entry in pairs if not entry.is_text and not item.isHidden()]

    def _filter(self) -> None:
        wanted = self.search.text().strip().casefold()
        for item in self._items():
            item.setHidden(wanted not in item.text().casefold())
        states = {item.checkState() for item in self._listed_numbers()}
        self.all.setEnabled(bool(states))
        self.all.setCheckState(states.pop() if len(states) == 1 else Qt.CheckState.PartiallyChecked)

    def _tick_all(self) -> None:
        items = self._listed_numbers()
        all_ticked = all(item.checkState() == Qt.CheckState.Checked for item in items)
        with QSignalBlocker(self.list):
            for item in items:
                item.setCheckState(Qt.CheckState.Unchecked if all_ticked else Qt.CheckState.Checked)
        self._emit()

    def _emit(self) -> None:
        self._is_ahead = True
        self._filter()
        self.chosen.emit([item.text() for item in self._items() if item.checkState() == Qt.CheckState.Checked])
