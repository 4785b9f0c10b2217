"""The Help menu: the manual, the keys, and what this is."""

import html
from collections.abc import Iterator
from importlib.resources import files

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QKeySequence, QTextDocument
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QMessageBox, QTextBrowser, QWidget

from kmeans_studio import __version__
from kmeans_studio.gui.actions import Key, action, menu
from kmeans_studio.gui.widgets import STRETCH, button, fill_column, named, row

TITLE = "K-Means Studio"
_FIRST_PAGE = "how-to.md"
_OTHER_KEYS = {
    "Change K, on the slider": "Arrows, Page Up, Page Down",
    "Pan the picture": "Arrows",
    "Move the split": "Shift+Left, Shift+Right",
    "Move a swatch": "Alt+Left, Alt+Right",
}


def help_menu(window: QMainWindow) -> QMenu:
    return menu(
        window,
        "&Help",
        [
            action(window, "manual", "&Manual", lambda: _show_manual(window), keys=Key.HelpContents),
            action(window, "keys", "&Keys", lambda: _show_keys(window), keys="Ctrl+/"),
            action(window, "about", f"&About {TITLE}", lambda: _show_about(window)),
        ],
    )


def _show_manual(window: QWidget) -> None:
    page = str(files("kmeans_studio.docs") / _FIRST_PAGE)
    browser = named(QTextBrowser(openExternalLinks=True), "Manual")
    browser.setSource(QUrl.fromLocalFile(page), QTextDocument.ResourceType.MarkdownResource)
    back = action(browser, "manual_back", "Back", browser.backward, keys=Key.Back, icon="back")
    _show_page(window, "Manual", row(button(back), STRETCH), browser)


def _show_keys(window: QMainWindow) -> None:
    """The list is made from the menus, so it is always that of the open work."""
    keys = {each.iconText(): _keys_of(each) for each in _actions_in(window.menuBar()) if each.shortcuts()}
    rows = [
        f"<tr><td>{html.escape(what)}</td><td><b>{html.escape(how)}</b></td></tr>"
        for what, how in (keys | _OTHER_KEYS).items()
    ]
    browser = named(QTextBrowser(), "Keys")
    browser.setHtml(f"<table cellpadding='3' width='100%'>{''.join(rows)}</table>")
    _show_page(window, "Keys", browser)


def _keys_of(each: QAction) -> str:
    return each.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def _actions_in(widget: QWidget) -> Iterator[QAction]:
    for each in widget.actions():
        submenu = QMenu.menuInAction(each)
        yield from _actions_in(submenu) if submenu else [each]


def _show_page(window: QWidget, title: str, *parts: QWidget) -> None:
    dialog = fill_column(QDialog(window, windowTitle=f"{title} – {TITLE}"), *parts, gap=0)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(min(900, window.width()), window.height())
    dialog.show()


def _show_about(window: QWidget) -> None:
    lines = [
        f"{TITLE} {__version__}",
        "Colour quantization, image compression and point clustering by k-means.",
        "Built with Qt for Python, NumPy, Numba, Pillow and pyqtgraph. MIT licence.",
    ]
    QMessageBox.about(window, f"About {TITLE}", "\n\n".join(lines))
