"""Making actions and menus. Each part of the window makes its own, and enables them itself."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QDoubleSpinBox, QMenu, QSpinBox, QWidget

from kmeans_studio.gui.theme import icon as make_icon
from kmeans_studio.gui.widgets import as_tip, set_quietly, show_text_again, text_being_typed

Key = QKeySequence.StandardKey
SEPARATOR = None
MenuItem = QAction | QMenu | None


def action(
    parent: QObject,
    name: str,
    text: str,
    slot: Callable[[], object],
    *,
    keys: Key | str = "",
    icon: str = "",
    tip: str = "",
    short: str = "",
    checkable: bool = False,
    on_screen: bool = False,
) -> QAction:
    """`short` is its text on a button. An action `on_screen` acts on what is shown, so a value that is typed but
    not yet entered is dropped; any other counts that value first."""
    made = QAction(text, parent, objectName=name, checkable=checkable)
    made.setShortcuts(QKeySequence.listFromString(keys) if isinstance(keys, str) else QKeySequence.keyBindings(keys))
    made.setIconText(short or text.replace("&", "").rstrip("…"))
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    tip = tip or made.iconText()
    made.setToolTip(as_tip(f"{tip} ({shortcut})" if shortcut else tip))
    if icon:
        made.setIcon(make_icon(icon))
        made.setIconVisibleInMenu(not checkable)
    made.triggered.connect(_drop_typing if on_screen else finish_typing)
    made.triggered.connect(lambda _=False: slot())
    return made


def exclusive(parent: QObject, actions: Iterable[QAction]) -> None:
    group = QActionGroup(parent)
    for each in actions:
        group.addAction(each)


def menu(parent: QWidget, title: str, items: Iterable[MenuItem] = ()) -> QMenu:
    made = QMenu(title, parent)
    refill(made, items)
    return made


def refill(target: QMenu, items: Iterable[MenuItem]) -> None:
    target.clear()
    for item in items:
        if item is None:
            target.addSeparator()
        elif isinstance(item, QMenu):
            target.addMenu(item)
        else:
            target.addAction(item)


def finish_typing() -> None:
    """A value that was typed but not entered counts, for an export above all."""
    if isinstance(box := QApplication.focusWidget(), QAbstractSpinBox):
        box.interpretText()
    elif edit := text_being_typed():
        edit.editingFinished.emit()


def _drop_typing() -> None:
    if isinstance(box := QApplication.focusWidget(), QSpinBox | QDoubleSpinBox):
        set_quietly(box, box.value())
    elif edit := text_being_typed():
        show_text_again(edit)
