"""Swatches with their hex and share, which shrink so that all of them are always in sight."""

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QRegion,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QFrame

from kmeans_studio.gui.theme import Role, checkerboard, paint_icon, readable_on
from kmeans_studio.gui.views import swatch_layout
from kmeans_studio.gui.widgets import as_tip, named, scaled_font
from kmeans_studio.pipeline.preview.scenes import Swatch

Index = QModelIndex | QPersistentModelIndex
Move = QAbstractItemView.CursorAction
_LABEL_SCALES = (0.9, 0.8)
_MOST_IN_ORDER = 64  # more than this are grouped by hue, unless their order was chosen


def share_text(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def describe(number: int, swatch: Swatch) -> str:
    parts = [swatch.label, share_text(swatch.share), f"index {number}", swatch.name, "locked" if swatch.locked else ""]
    return " · ".join(filter(None, parts))


class _Model(QAbstractListModel):
    swatches: tuple[Swatch, ...] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.swatches)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        text = describe(index.row(), self.swatches[index.row()])
        return as_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class PaletteView(QAbstractItemView):
    chosen = Signal(object)  # the numbers of the swatches
    moved = Signal(int, int)  # from, to

    def __init__(self) -> None:
        super().__init__(objectName="palette_view", frameShape=QFrame.Shape.NoFrame, minimumHeight=40)
        named(self, "Palette").setAccessibleDescription("Alt with an arrow key moves the chosen colour.")
        self._model = _Model(self)
        self._cells: list[QRect] = []
        self._is_ordered = False
        self._can_move = False
        self._is_showing = False  # the selection is being shown, not made
        self._lifted = -1  # the swatch that is being dragged
        self._target = -1
        self._lets_go = False
        self.setModel(self._model)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setBackgroundRole(Role.Window)

    @property
    def swatches(self) -> tuple[Swatch, ...]:
        return self._model.swatches

    @property
    def selected(self) -> tuple[int, ...]:
        return tuple(sorted(index.row() for index in self.selectionModel().selectedIndexes()))

    def show_swatches(self, swatches: tuple[Swatch, ...], is_ordered: bool, can_move: bool) -> None:
        """`is_ordered` says that the order is one that the user chose."""
        is_ordered = is_ordered or len(swatches) <= _MOST_IN_ORDER
        self._can_move = can_move and is_ordered
        if (swatches, is_ordered) == (self.swatches, self._is_ordered):
            return
        if len(swatches) != len(self.swatches):
            self._model.beginResetModel()
            self._model.swatches = swatches
            self._model.endResetModel()
        self._model.swatches = swatches
        self._is_ordered = is_ordered
        self._lay_out()

    def show_selected(self, numbers: tuple[int, ...]) -> None:
        numbers = tuple(number for number in numbers if number < len(self.swatches))
        if numbers == self.selected:
            return
        selection = QItemSelection()
        for index in map(self._model.index, numbers):
            selection.select(index, index)
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self._is_showing = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_showing = False

    def _lay_out(self) -> None:
        room = self.viewport().size()
        if not self.swatches:
            self._cells = []
        elif self._is_ordered:
            self._cells = swatch_layout.in_rows(len(self.swatches), room)
        else:
            self._cells = swatch_layout.by_hue([swatch.colour for swatch in self.swatches], room)
        self.viewport().update()

    # What Qt asks of an item view.

    def visualRect(self, index: Index) -> QRect:
        return self._cells[index.row()] if 0 <= index.row() < len(self._cells) else QRect()

    def indexAt(self, point: QPoint) -> QModelIndex:
        return self._model.index(next((number for number, cell in enumerate(self._cells) if cell.contains(point)), -1))

    def moveCursor(self, move: Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        current = self.currentIndex()
        if not current.isValid() or move == Move.MoveHome:
            return self._model.index(0)
        if move == Move.MoveEnd:
            return self._model.index(len(self.swatches) - 1)
        cell = self.visualRect(current)
        beside = {
            Move.MoveLeft: QPoint(cell.left() - 1, cell.center().y()),
            Move.MoveRight: QPoint(cell.right() + 1, cell.center().y()),
            Move.MoveUp: QPoint(cell.center().x(), cell.top() - 1),
            Move.MoveDown: QPoint(cell.center().x(), cell.bottom() + 1),
        }
        return self.indexAt(beside[move]) if move in beside else QModelIndex()

    def setSelection(self, area: QRect, command: QItemSelectionModel.SelectionFlag) -> None:
        selection = QItemSelection()
        for number, cell in enumerate(self._cells):
            if cell.intersects(area.normalized()):
                selection.select(self._model.index(number), self._model.index(number))
        self.selectionModel().select(selection, command)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        self.viewport().update()
        if not self._is_showing:
            self.chosen.emit(self.selected)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())

    def scrollTo(self, index: Index, hint: QAbstractItemView.ScrollHint | None = None) -> None:
        """Every swatch is always in sight."""

    def horizontalOffset(self) -> int:
        return 0

    def verticalOffset(self) -> int:
        return 0

    def isIndexHidden(self, index: Index) -> bool:
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    # Painting.

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            font = self._label_font()
            for swatch, cell in zip(self.swatches, self._cells, strict=True):
                self._paint_swatch(painter, swatch, cell)
                if font is not None:
                    painter.setFont(font)
                    self._paint_label(painter, swatch, cell)
            self._round_corners(painter)
            for number in self.selected:
                self._paint_ring(painter, self._cells[number], self.palette().color(Role.Highlight))
            if self.hasFocus() and not self.selected and self.currentIndex().isValid():
                self._paint_ring(painter, self.visualRect(self.currentIndex()), QColor("gray"))
            if self._target not in (-1, self._lifted):
                cell = self._cells[self._target]
                x = cell.right() - 3 if self._target > self._lifted else cell.left()
                painter.fillRect(QRect(x, cell.top(), 4, cell.height()), self.palette().color(Role.Highlight))

    def _label_font(self) -> QFont | None:
        """The largest in which every swatch has room for its hex, so that all have a label or none does."""
        for scale in _LABEL_SCALES:
            font = scaled_font(self, scale)
            needed = QFontMetrics(font).size(0, "#bbbbbb") + QSize(4, 3)
            if all(cell.width() >= needed.width() and cell.height() >= needed.height() for cell in self._cells):
                return font
        return None

    def _paint_swatch(self, painter: QPainter, swatch: Swatch, cell: QRect) -> None:
        colour = QColor(*swatch.colour)
        if colour.alpha() < 255:
            painter.fillRect(cell, checkerboard(5))
        painter.fillRect(cell, colour)
        if swatch.locked:
            side = min(12, cell.height())
            corner = QRect(cell.right() - side - 2, cell.bottom() - side - 1, side, side)
            paint_icon(painter, "lock", corner, readable_on(colour))

    def _paint_label(self, painter: QPainter, swatch: Swatch, cell: QRect) -> None:
        colour = QColor(*swatch.colour)
        metrics = painter.fontMetrics()
        label = [swatch.label if colour.alpha() else "clear"]
        if metrics.horizontalAdvance(label[0]) > cell.width():
            label = [swatch.label[:7], f"α {colour.alpha()}"]
        lines = [line for line in (*label, share_text(swatch.share), swatch.name) if line]
        room = (cell.height() - 3) // metrics.height()
        shown = [metrics.elidedText(line, Qt.TextElideMode.ElideRight, cell.width()) for line in lines[:room]]
        painter.setPen(readable_on(colour))
        painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, "\n".join(shown))

    def _round_corners(self, painter: QPainter) -> None:
        whole = QRectF(self.viewport().rect())
        corners = QPainterPath()
        corners.addRect(whole)
        corners.addRoundedRect(whole, 8, 8)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(corners, self.palette().color(Role.Window))

    def _paint_ring(self, painter: QPainter, cell: QRect, colour: QColor) -> None:
        for inset, pen in ((3.5, QPen(QColor("white"), 2)), (1.5, QPen(colour, 3))):
            painter.setPen(pen)
            painter.drawRoundedRect(QRectF(cell).adjusted(inset, inset, -inset, -inset), 4, 4)

    # The mouse and the keyboard.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number = self.indexAt(event.position().toPoint()).row()
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        self._lifted = number if is_plain else -1
        self._lets_go = is_plain and self.selected == (number,)
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._can_move and self._lifted >= 0:
            self._target = self.indexAt(event.position().toPoint()).row()
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lifted = self._lifted
        target = self._target
        self._lifted = self._target = -1
        self.viewport().unsetCursor()
        super().mouseReleaseEvent(event)
        if target not in (-1, lifted):
            self.chosen.emit(())
            self.moved.emit(lifted, target)
        elif self._lets_go:
            self.chosen.emit(())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        shift = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if not (shift and event.modifiers() & Qt.KeyboardModifier.AltModifier):
            super().keyPressEvent(event)
        elif self._can_move and len(self.selected) == 1 and 0 <= self.selected[0] + shift < len(self.swatches):
            self.moved.emit(self.selected[0], self.selected[0] + shift)
