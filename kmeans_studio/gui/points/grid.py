"""What the tables of the window share: a model whose cells are written only when seen, and a quiet view of it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from kmeans_studio.gui.theme import Role, mix
from kmeans_studio.gui.widgets import as_tip, named

Index = QModelIndex | QPersistentModelIndex
Roles = Qt.ItemDataRole

PADDING = 7
BAR_WIDTH = 46
_WIDEST_TEXT = 220
_MEASURED_COLUMNS = 120
_MEASURED_ROWS = 12


class Heading(NamedTuple):
    text: str
    is_number: bool = True
    tip: str = ""
    has_bars: bool = False
    widest: str = ""  # a text as wide as any in the column, where the first rows may not show one


class Cell(NamedTuple):
    text: str
    editable: str | None = None  # the text to edit, if it can be
    dot: QColor | None = None  # before the text
    tint: QColor | None = None  # behind it
    bar: tuple[float, float] | None = None  # from and to, as shares of the bar's width, in the colour `bar_colour`
    bar_colour: QColor | None = None
    quiet: bool = False
    struck: bool = False
    tip: str = ""


class Grid(QAbstractTableModel):
    edited = Signal(int, int, str)  # row, column, text

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.headings: Sequence[Heading] = ()
        self.rows = 0
        self.cell: Callable[[int, int], Cell] = lambda row, column: Cell("")

    def load(self, headings: Sequence[Heading], rows: int, cell: Callable[[int, int], Cell]) -> None:
        """With the same shape as before, the current cell, the scrolling and an open editor all stay."""
        is_same_shape = rows == self.rows and [x.text for x in headings] == [x.text for x in self.headings]
        if not is_same_shape:
            self.beginResetModel()
        self.headings = headings
        self.rows = rows
        self.cell = cell
        if not is_same_shape:
            self.endResetModel()
        elif rows and headings:
            self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, len(headings) - 1))

    def rowCount(self, parent: Index | None = None) -> int:
        return self.rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Roles.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        heading = self.headings[section]
        if role == Roles.TextAlignmentRole:
            return _alignment(heading)
        if role == Roles.ToolTipRole:
            return as_tip(heading.tip or heading.text)
        return heading.text if role == Roles.DisplayRole else None

    def data(self, index: Index, role: int = Roles.DisplayRole) -> object:
        if role not in (Roles.DisplayRole, Roles.EditRole, Roles.ToolTipRole):
            return None
        cell = self.cell(index.row(), index.column())
        if role == Roles.ToolTipRole:
            return as_tip(cell.tip) if cell.tip else None
        return cell.editable if role == Roles.EditRole else cell.text

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        if index.isValid() and self.cell(index.row(), index.column()).editable is not None:
            flags |= Qt.ItemFlag.ItemIsEditable
        return flags

    def setData(self, index: Index, value: object, role: int = Roles.EditRole) -> bool:
        if value != self.cell(index.row(), index.column()).editable:
            self.edited.emit(index.row(), index.column(), str(value))
        return True


def _alignment(heading: Heading) -> Qt.AlignmentFlag:
    at_right = heading.is_number and not heading.has_bars
    return (Qt.AlignmentFlag.AlignRight if at_right else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter


class _CellPainter(QStyledItemDelegate):
    def __init__(self, view: QTableView, grid: Grid) -> None:
        super().__init__(view)
        self._grid = grid
        self.text_widths: dict[int, int] = {}  # of each column that has bars, which start after its numbers

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell = self._grid.cell(index.row(), index.column())
        heading = self._grid.headings[index.column()]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_ground(painter, option, cell)

        area = QRectF(option.rect).adjusted(PADDING, 0, -PADDING, 0)
        if cell.dot is not None:
            size = 0.62 * option.fontMetrics.height()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(cell.dot)
            painter.drawEllipse(QRectF(area.left(), area.center().y() - size / 2, size, size))
            area.setLeft(area.left() + size + 6)
        if heading.has_bars:
            track = QRectF(area)
            area.setWidth(self.text_widths.get(index.column(), area.width() - BAR_WIDTH))
            track.setLeft(area.right() + 6)
            self._paint_bar(painter, option, cell, track)

        font = QFont(option.font)
        font.setStrikeOut(cell.struck)
        painter.setFont(font)
        painter.setPen(option.palette.color(Role.PlaceholderText if cell.quiet else Role.Text))
        side = Qt.AlignmentFlag.AlignRight if heading.is_number else Qt.AlignmentFlag.AlignLeft
        text = option.fontMetrics.elidedText(cell.text, Qt.TextElideMode.ElideRight, round(area.width()) + 1)
        painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        painter.restore()

    @staticmethod
    def _paint_ground(painter: QPainter, option: QStyleOptionViewItem, cell: Cell) -> None:
        highlight = option.palette.color(Role.Highlight)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, mix(option.palette.color(Role.Base), highlight, 0.18))
        inset = QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5)
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        painter.setPen(highlight if has_focus else Qt.PenStyle.NoPen)
        painter.setBrush(Qt.BrushStyle.NoBrush if cell.tint is None else cell.tint)
        painter.drawRoundedRect(inset, 4, 4)

    @staticmethod
    def _paint_bar(painter: QPainter, option: QStyleOptionViewItem, cell: Cell, area: QRectF) -> None:
        if cell.bar is None or cell.bar_colour is None or area.width() < 8:
            return
        height = 0.5 * option.fontMetrics.height()
        track = QRectF(area.left(), area.center().y() - height / 2, min(area.width(), 3 * BAR_WIDTH), height)
        base, ink = option.palette.color(Role.Base), option.palette.color(Role.Text)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(mix(base, ink, 0.07))
        painter.drawRoundedRect(track, 2, 2)
        start, end = (track.left() + share * track.width() for share in cell.bar)
        painter.setBrush(cell.bar_colour)
        painter.drawRoundedRect(QRectF(min(start, end), track.top(), abs(end - start), height), 1.5, 1.5)
        if cell.bar[0]:
            painter.fillRect(QRectF(start - 0.5, track.top() - 2, 1, height + 4), mix(base, ink, 0.45))


class _Header(QHeaderView):
    """Quiet text over a hairline, lined up with the cells."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._grid = grid

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 10)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        palette = self.palette()
        heading = self._grid.headings[section]
        painter.fillRect(rect, palette.color(Role.Base))
        hairline = mix(palette.color(Role.Base), palette.color(Role.Text), 0.14)
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, hairline)
        area = rect.adjusted(PADDING, 0, -PADDING, 0)
        painter.setPen(palette.color(Role.PlaceholderText))
        painter.setFont(self.font())
        text = self.fontMetrics().elidedText(heading.text, Qt.TextElideMode.ElideMiddle, area.width() + 1)
        painter.drawText(area, _alignment(heading), text)


class GridView(QTableView):
    rows_selected = Signal()  # by the user

    def __init__(self, name: str, object_name: str) -> None:
        super().__init__(objectName=object_name, frameShape=QFrame.Shape.NoFrame, showGrid=False, wordWrap=False)
        named(self, name)
        self.grid = Grid(self)
        self._painter = _CellPainter(self, self.grid)
        self.setHorizontalHeader(_Header(self.grid))
        self.setModel(self.grid)
        self.setItemDelegate(self._painter)
        self.selectionModel().selectionChanged.connect(self.rows_selected)
        self.verticalHeader().hide()
        self.setCornerWidget(QWidget())  # or the style draws a frame where the scroll bars meet
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed)
        self.setMinimumHeight(2 * self.row_height)

    @property
    def row_height(self) -> int:
        return self.fontMetrics().height() + 8

    def load(self, headings: Sequence[Heading], rows: int, cell: Callable[[int, int], Cell]) -> None:
        with QSignalBlocker(self):
            self.grid.load(headings, rows, cell)
        self._fit_columns()

    def unload(self) -> None:
        self.load((), 0, lambda row, column: Cell(""))

    def selected_rows(self) -> list[int]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def select_rows(self, rows: Sequence[int]) -> None:
        """Without a signal, as this is no wish of the user's."""
        if list(rows) == self.selected_rows():
            return
        selection = QItemSelection()
        for row in rows:
            selection.select(self.grid.index(row, 0), self.grid.index(row, len(self.grid.headings) - 1))
        with QSignalBlocker(self):
            self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_columns()

    def _fit_columns(self) -> None:
        """No number is ever cut off: the table scrolls instead. Any room to spare is shared out."""
        self.verticalHeader().setDefaultSectionSize(self.row_height)
        widths = [self._width_of(column) for column in range(min(len(self.grid.headings), _MEASURED_COLUMNS))]
        spare = max(0, self.viewport().width() - sum(widths))
        self.horizontalHeader().setDefaultSectionSize(max(widths, default=100))
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + (spare + column) // len(widths))

    def _width_of(self, column: int) -> int:
        heading = self.grid.headings[column]
        metrics = self.fontMetrics()
        cells = [self.grid.cell(row, column) for row in range(min(self.grid.rows, _MEASURED_ROWS))]
        width = 2 + max(metrics.horizontalAdvance(text) for text in (heading.widest, *(cell.text for cell in cells)))
        width = min(width, _WIDEST_TEXT * metrics.height() // 15)
        if heading.has_bars:
            self._painter.text_widths[column] = width
            width += BAR_WIDTH
        if any(cell.dot is not None for cell in cells):
            width += metrics.height()
        return max(width, min(metrics.horizontalAdvance(heading.text) + 2, _WIDEST_TEXT)) + 2 * PADDING
