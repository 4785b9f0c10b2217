"""Small builders, so that every control gets a name for screen readers, a tooltip and the same spacing."""

import html
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QLabel, QMenu, QSizePolicy, QSpinBox, QToolButton, QWidget

from kmeans_studio.gui.theme import Role

W = TypeVar("W", bound=QWidget)
GAP = 6
STRETCH = None


def as_tip(text: str) -> str:
    """Tooltips guess at rich text, so users' text is escaped and then marked as rich."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>"


def as_caption(text: str) -> str:
    """Buttons and menus take & for a shortcut."""
    return text.replace("&", "&&")


def named(widget: W, name: str, tip: str = "") -> W:
    widget.setAccessibleName(name)
    if tip:
        widget.setToolTip(as_tip(tip))
    return widget


class Text(QLabel):
    """A line of plain text that gives way, with an ellipsis, when there is no room."""

    def __init__(self, text: str = "", quiet: bool = False) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setForegroundRole(Role.PlaceholderText if quiet else Role.WindowText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            area = self.contentsRect()
            shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, self.alignment(), shown)


def _box(direction: QBoxLayout.Direction, items: tuple[Any, ...], gap: int) -> QWidget:
    box = QWidget()
    layout = QBoxLayout(direction, box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        else:
            layout.addWidget(*(item if isinstance(item, tuple) else (item,)))
    return box


def row(*items: Any, gap: int = GAP) -> QWidget:
    """Each item is a widget, (widget, stretch) or STRETCH."""
    return _box(QBoxLayout.Direction.LeftToRight, items, gap)


def column(*items: Any, gap: int = GAP) -> QWidget:
    return _box(QBoxLayout.Direction.TopToBottom, items, gap)


def button(action: QAction, text: bool = True, raised: bool = False) -> QToolButton:
    tool = QToolButton(autoRaise=not raised, iconSize=QSize(18, 18), focusPolicy=Qt.FocusPolicy.TabFocus)
    tool.setDefaultAction(action)
    styles = Qt.ToolButtonStyle
    both = styles.ToolButtonTextBesideIcon if text else styles.ToolButtonIconOnly
    tool.setToolButtonStyle(styles.ToolButtonTextOnly if action.icon().isNull() else both)
    return named(tool, action.iconText())


def menu_button(text: str, menu: QMenu, tip: str) -> QToolButton:
    tool = QToolButton(text=text + "  ", autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    tool.setMenu(menu)
    return named(tool, text, tip)


def choice(name: str, tip: str, options: Mapping[Any, str]) -> QComboBox:
    box = named(QComboBox(), name, tip)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(6)
    for value, label in options.items():
        box.addItem(label, value)
    return box


def number_box(name: str, tip: str, low: int, high: int, suffix: str = "") -> QSpinBox:
    # Without keyboard tracking, typing 128 does not first cluster for 1 and for 12.
    return named(QSpinBox(minimum=low, maximum=high, suffix=suffix, keyboardTracking=False), name, tip)


def set_quietly(control: Any, value: Any) -> None:
    """Show a value without emitting it as the user's wish."""
    blocked = control.blockSignals(True)
    if isinstance(control, QComboBox):
        control.setCurrentIndex(control.findData(value))
    elif isinstance(value, bool):
        control.setChecked(value)
    else:
        control.setValue(value)
    control.blockSignals(blocked)


def as_image(pixels: np.ndarray, table: np.ndarray | None = None) -> QImage:
    """A view of packed RGBA, or of indices into a packed table. The array must outlive it."""
    height, width = pixels.shape[:2]
    kind = QImage.Format.Format_RGBA8888 if table is None else QImage.Format.Format_Indexed8
    image = QImage(pixels.data, width, height, pixels.nbytes // height, kind)
    if table is not None:
        image.setColorTable((table & 0xFF00FF00 | table >> 16 & 255 | (table & 255) << 16).tolist())
    return image


class ShortcutsFirst(QObject):
    """A number box would keep Undo, and on Linux Ctrl+E and others, for its own text."""

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        return event.key() not in (Qt.Key.Key_A, Qt.Key.Key_C, Qt.Key.Key_V, Qt.Key.Key_X)
