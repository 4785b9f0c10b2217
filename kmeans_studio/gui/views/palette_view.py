"""Swatches with their hex and share, which shrink so that all of them are always in sight."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QItemSelection, QItemSelectionModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QListView, QStyledItemDelegate

from kmeans_studio.gui.theme import Role, checkerboard, paint_icon, readable_on
from kmeans_studio.gui.widgets import as_tip, named
from kmeans_studio.pipeline.preview.scenes import Swatch

_WIDEST = 190


def share_text(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def describe(number: int, swatch: Swatch) -> str:
    place = f"index {number}" if swatch.label.startswith("#") else ""
    return " · ".join(
        filter(None, [swatch.label, share_text(swatch.share), place, swatch.name, "locked" * swatch.locked])
    )


class _Model(QAbstractListModel):
    swatches: tuple[Swatch, ...] = ()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.swatches)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            text = describe(index.row(), self.swatches[index.row()])
            return as_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text
        return None


class _Cell(QStyledItemDelegate):
    """Gives the list its geometry. The view paints all the swatches in one go, which is far quicker."""

    size = QSize(60, 40)

    def sizeHint(self, option: Any, index: Any) -> QSize:
        return self.size


class PaletteView(QListView):
    selection_changed = Signal()
    moved = Signal(int, int)  # from, to

    def __init__(self) -> None:
        super().__init__(objectName="palette_view", flow=QListView.Flow.LeftToRight, uniformItemSizes=True)
        named(self, "Palette").setAccessibleDescription("Alt with an arrow key moves the chosen colour.")
        self._model, self._cell, self._checks = _Model(self), _Cell(self), checkerboard(5)
        self.movable = self.moved_by_keys = self._quiet = self._lets_go = False
        self._lifted = self._target = -1
        self.setModel(self._model)
        self.setItemDelegate(self._cell)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setBackgroundRole(Role.Window)
        self.setMinimumHeight(48)

    @property
    def swatches(self) -> tuple[Swatch, ...]:
        return self._model.swatches

    @property
    def selected(self) -> tuple[int, ...]:
        return tuple(sorted(index.row() for index in self.selectionModel().selectedIndexes()))

    def show_swatches(self, swatches: tuple[Swatch, ...]) -> None:
        if len(swatches) != len(self.swatches):
            self._model.beginResetModel()
            self._model.swatches = swatches
            self._model.endResetModel()
            self._fit_cells()
        self._model.swatches = swatches
        self.viewport().update()

    def select(self, numbers: tuple[int, ...], quietly: bool = False) -> None:
        selection, flags, self._quiet = QItemSelection(), QItemSelectionModel.SelectionFlag, quietly
        for number in numbers:
            selection.select(self._model.index(number), self._model.index(number))
            self.selectionModel().setCurrentIndex(self._model.index(number), flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect)
        self._quiet = False

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        self.viewport().update()
        if not self._quiet:
            self.selection_changed.emit()

    def _label_font(self) -> Any:
        font = self.font()
        font.setPointSizeF(max(7.5, font.pointSizeF() * 0.88))
        return font

    def _fit_cells(self) -> None:
        count, room = max(1, len(self.swatches)), self.viewport().size() - QSize(1, 0)
        options = [
            QSize(min(_WIDEST, room.width() // -(-count // rows)), room.height() // rows) for rows in range(1, 13)
        ]
        self._cell.size = max(options, key=lambda size: min(size.width(), 1.7 * size.height())).expandedTo(QSize(4, 4))
        self.setGridSize(self._cell.size)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_cells()
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        selected, size = set(self.selected), self._cell.size
        with QPainter(self.viewport()) as painter:
            painter.setFont(self._label_font())
            metrics = painter.fontMetrics()
            lines = (
                min(3, (size.height() - 3) // metrics.height())
                if size.width() > metrics.horizontalAdvance("#bbbbbb") + 3
                else 0
            )
            for number, swatch in enumerate(self.swatches):
                rect, colour = (
                    self.visualRect(self._model.index(number)).adjusted(1, 1, -1, -1),
                    QColor(*swatch.colour),
                )
                if swatch.colour[3] < 255:
                    painter.fillRect(rect, self._checks)
                painter.fillRect(rect, colour)
                if lines:
                    texts = [swatch.label if swatch.colour[3] else "clear", share_text(swatch.share)]
                    texts += [swatch.name] if swatch.name else []
                    if 0 < swatch.colour[3] < 255 and metrics.horizontalAdvance(swatch.label) > rect.width():
                        texts[:1] = swatch.label[:7], f"α {swatch.colour[3]}"
                    shown = [metrics.elidedText(x, Qt.TextElideMode.ElideRight, rect.width()) for x in texts[:lines]]
                    painter.setPen(readable_on(colour))
                    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, "\n".join(shown))
                if swatch.locked:
                    side = min(12, rect.height())
                    paint_icon(
                        painter,
                        "lock",
                        QRect(rect.right() - side, rect.bottom() - side, side, side),
                        readable_on(colour),
                    )
                if number in selected:
                    for inset, pen in (
                        (2, QPen(QColor("white"), 2)),
                        (0, QPen(self.palette().color(Role.Highlight), 3)),
                    ):
                        painter.setPen(pen)
                        painter.drawRect(rect.adjusted(inset, inset, -inset, -inset))
                if number == self._target != self._lifted:
                    x = rect.right() - 1 if number > self._lifted else rect.left() - 2
                    painter.fillRect(QRect(x, rect.top(), 4, rect.height()), self.palette().color(Role.WindowText))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number, plain = self.indexAt(event.position().toPoint()).row(), not event.modifiers()
        self._lifted = number if event.button() == Qt.MouseButton.LeftButton and plain else -1
        self._lets_go = self._lifted >= 0 and self.selected == (number,)
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.movable and self._lifted >= 0:
            self._target = self.indexAt(event.position().toPoint()).row()
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lifted, target, self._lifted, self._target = self._lifted, self._target, -1, -1
        self.viewport().unsetCursor()
        super().mouseReleaseEvent(event)
        if target >= 0 and target != lifted:
            self.moved_by_keys = False
            self.moved.emit(lifted, target)
        elif lifted >= 0 and self._lets_go:
            self.select(())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        shift = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if not (shift and event.modifiers() & Qt.KeyboardModifier.AltModifier):
            super().keyPressEvent(event)
        elif self.movable and len(self.selected) == 1 and 0 <= self.selected[0] + shift < len(self.swatches):
            self.moved_by_keys = True
            self.moved.emit(self.selected[0], self.selected[0] + shift)
