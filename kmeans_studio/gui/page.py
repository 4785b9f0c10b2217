"""A page fills the window for one kind of source. It lays out its parts, and offers their actions to the menus."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QLineEdit, QMenu, QSplitter, QTabWidget, QWidget

from kmeans_studio.gui.actions import MenuItem
from kmeans_studio.gui.open_work import OpenWork
from kmeans_studio.gui.widgets import GAP, ShortcutsFirst


class PageMenus(NamedTuple):
    exports: Sequence[MenuItem]  # the first is what the Export button does
    edit: Sequence[MenuItem] = ()
    view: Sequence[MenuItem] = ()
    own: Sequence[QMenu] = ()  # whole menus for the bar

    @property
    def main_export(self) -> QAction:
        first = self.exports[0]
        assert isinstance(first, QAction)
        return first


class Page(QWidget):
    reopen = Signal(object)  # asks for this project to be read afresh and shown

    work: OpenWork
    menus: PageMenus
    tool: QWidget | None = None  # for the toolbar, before K

    def __init__(self) -> None:
        super().__init__()
        self._splitters: dict[str, tuple[QSplitter, list[int]]] = {}

    @property
    def is_drawing(self) -> bool:
        """A view has yet to ask for what it will draw."""
        return False

    @property
    def is_exporting_many(self) -> bool:
        """An export is running that may take too long to wait for."""
        return False

    def splitter(self, name: str, direction: Qt.Orientation, parts: Sequence[tuple[QWidget, int, bool]]) -> QSplitter:
        """Each part is a widget, its usual size, and whether it grows. The sizes are remembered under the name."""
        splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=GAP + 2)
        for place, (widget, _, grows) in enumerate(parts):
            splitter.addWidget(widget)
            splitter.setStretchFactor(place, int(grows))
        self._splitters[name] = splitter, [size for _, size, _ in parts]
        return splitter

    def layout_sizes(self) -> dict[str, list[int]]:
        return {name: splitter.sizes() for name, (splitter, _) in self._splitters.items()}

    def set_layout_sizes(self, sizes: Mapping[str, object]) -> None:
        """Anything that is missing, hidden or damaged takes its usual size."""
        for name, (splitter, usual) in self._splitters.items():
            saved = sizes.get(name)
            if not isinstance(saved, list) or len(saved) != len(usual):
                saved = usual
            pairs = zip(saved, usual, strict=True)
            splitter.setSizes([size if isinstance(size, int) and 0 < size < 2**15 else other for size, other in pairs])


def arrange_keyboard(whole: QWidget, shortcuts_first: ShortcutsFirst) -> None:
    """Tab follows the layout, and not the order in which the widgets were made."""
    for tabs in whole.findChildren(QTabWidget):
        # It hands the focus to its bar, so as a second stop it would send Tab round in a circle.
        tabs.setFocusProxy(None)  # type: ignore[arg-type]  # Qt takes a null here, which the stubs omit
        tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    stops = [widget for widget in _in_order(whole) if widget.focusPolicy() & Qt.FocusPolicy.TabFocus]
    stops = [widget for widget in stops if not widget.focusProxy()]
    for first, second in pairwise(stops):
        QWidget.setTabOrder(first, second)
    for box in (*whole.findChildren(QAbstractSpinBox), *whole.findChildren(QComboBox), *whole.findChildren(QLineEdit)):
        box.installEventFilter(shortcuts_first)


def _in_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    holder = widget if isinstance(widget, QSplitter) else widget.layout()
    if holder is not None:
        children.sort(key=holder.indexOf)
    for child in children:
        if not child.isWindow():
            yield from _in_order(child)
