"""Small builders, so that every control gets a name for screen readers, a tooltip and the same spacing."""

import html
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QFont, QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QLabel,
    QLineEdit,
    QMenu,
    QSizePolicy,
    QSpinBox,
    QStyledItemDelegate,
    QToolButton,
    QWidget,
)

from kmeans_studio.gui.theme import Role, icon

T = TypeVar("T")
W = TypeVar("W", bound=QWidget)
GAP = 6
ICON_SIZE = QSize(21, 17)  # wider than it is drawn, which parts it from the text
STRETCH = None
_SHOWN = "shown"
_FOR_TEXT = (Qt.Key.Key_A, Qt.Key.Key_C, Qt.Key.Key_V, Qt.Key.Key_X)
Item = QWidget | tuple[QWidget, int] | None  # a widget, one with its stretch, or STRETCH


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


def _box(direction: QBoxLayout.Direction, items: tuple[Item, ...], gap: int, box: W, margin: int = 0) -> W:
    layout = QBoxLayout(direction, box)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, tuple):
            layout.addWidget(*item)
        else:
            layout.addWidget(item)
    return box


def row(*items: Item, gap: int = GAP) -> QWidget:
    return _box(QBoxLayout.Direction.LeftToRight, items, gap, QWidget())


def column(*items: Item, gap: int = GAP) -> QWidget:
    return _box(QBoxLayout.Direction.TopToBottom, items, gap, QWidget())


def fill_row(box: W, *items: Item, gap: int = GAP) -> W:
    """Lay the items out across a widget that has no layout yet."""
    return _box(QBoxLayout.Direction.LeftToRight, items, gap, box)


def fill_column(box: W, *items: Item, gap: int = GAP) -> W:
    return _box(QBoxLayout.Direction.TopToBottom, items, gap, box)


def card(*items: Item, gap: int = GAP, margin: int = GAP) -> QFrame:
    """A column on a rounded panel."""
    return fill_card(QFrame(), *items, gap=gap, margin=margin)


def fill_card(frame: W, *items: Item, gap: int = GAP, margin: int = GAP) -> W:
    # The margins are the layout's, as the style sheet resets a frame's own.
    return _box(QBoxLayout.Direction.TopToBottom, items, gap, with_role(frame, "card"), margin)


def group(*buttons: QToolButton) -> QFrame:
    """Buttons of which one is down, side by side in a trough."""
    return _box(QBoxLayout.Direction.LeftToRight, buttons, 0, with_role(QFrame(), "group"), margin=2)


def with_role(widget: W, role: str) -> W:
    """The style sheet dresses a widget by its role."""
    widget.setProperty("role", role)
    return widget


def scaled_font(widget: QWidget, scale: float, bold: bool = False) -> QFont:
    font = QFont(widget.font())
    font.setPointSizeF(max(7.5, font.pointSizeF() * scale))
    font.setBold(bold)
    return font


def button(action: QAction, text: bool = True, raised: bool = False) -> QToolButton:
    tool = QToolButton(autoRaise=not raised, iconSize=ICON_SIZE, focusPolicy=Qt.FocusPolicy.TabFocus)
    tool.setDefaultAction(action)
    styles = Qt.ToolButtonStyle
    both = styles.ToolButtonTextBesideIcon if text else styles.ToolButtonIconOnly
    tool.setToolButtonStyle(styles.ToolButtonTextOnly if action.icon().isNull() else both)
    return named(tool, action.iconText())


def menu_button(text: str, menu: QMenu, tip: str, icon_name: str = "") -> QToolButton:
    tool = QToolButton(text=text, autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon_name:
        tool.setIcon(icon(icon_name))
        tool.setIconSize(ICON_SIZE)
        tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    tool.setMenu(menu)
    return named(tool, text, tip)


def choice(name: str, tip: str, options: Mapping[T, str]) -> QComboBox:
    box = named(QComboBox(), name, tip)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(6)
    box.setItemDelegate(QStyledItemDelegate(box))  # or Qt makes another at each change of theme, and keeps them all
    for value, label in options.items():
        box.addItem(label, value)
    return box


def number_box(name: str, tip: str, low: int, high: int, suffix: str = "") -> QSpinBox:
    # Without keyboard tracking, typing 128 does not first cluster for 1 and for 12.
    return named(QSpinBox(minimum=low, maximum=high, suffix=suffix, keyboardTracking=False), name, tip)


def set_quietly(control: QWidget, value: object) -> None:
    """Show a value without emitting it as the user's wish."""
    with QSignalBlocker(control):
        match control, value:
            case QComboBox() as box, _:
                box.setCurrentIndex(box.findData(value))
            case QAbstractButton() as switch, _:
                switch.setChecked(bool(value))
            case QDoubleSpinBox() as box, int() | float() as number:
                box.setValue(number)
            case QSpinBox() | QAbstractSlider() as box, int() as number:
                box.setValue(min(number, box.maximum()))


def show_text(edit: QLineEdit, text: str) -> None:
    """Show a value, unless another is being typed. Setting the same text again would lose the caret."""
    edit.setProperty(_SHOWN, text)
    if not edit.isModified() and edit.text() != text:
        edit.setText(text)


def text_being_typed() -> QLineEdit | None:
    """The box in focus, if it shows a value through `show_text` and another has been typed but not entered."""
    focus = QApplication.focusWidget()
    edit = focus.lineEdit() if isinstance(focus, QComboBox) else focus
    if isinstance(edit, QLineEdit) and edit.isModified() and edit.property(_SHOWN) is not None:
        return edit
    return None


def show_text_again(edit: QLineEdit) -> None:
    edit.setText(edit.property(_SHOWN))


def as_image(pixels: np.ndarray, table: np.ndarray | None = None) -> QImage:
    """A view of packed RGBA, or of indices into a packed table. The array must outlive it."""
    height, width = pixels.shape[:2]
    kind = QImage.Format.Format_RGBA8888 if table is None else QImage.Format.Format_Indexed8
    image = QImage(pixels.data, width, height, pixels.nbytes // height, kind)
    if table is not None:
        image.setColorTable((table & 0xFF00FF00 | table >> 16 & 255 | (table & 255) << 16).tolist())
    return image


class ShortcutsFirst(QObject):
    """A box of text would keep Undo, and on Linux Ctrl+E and others, for its own text."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        is_command = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        return is_command and event.key() not in _FOR_TEXT
