"""The menu bar: what every page has, with the open page's own actions among it."""

from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu

from kmeans_studio.gui.actions import SEPARATOR, MenuItem, action, menu, refill
from kmeans_studio.gui.appearance import Appearance
from kmeans_studio.gui.help import help_menu
from kmeans_studio.gui.opener import Opener
from kmeans_studio.gui.page import Page, PageMenus
from kmeans_studio.gui.recent_work import RecentWork
from kmeans_studio.gui.toolbar import Toolbar
from kmeans_studio.gui.views.welcome import PHOTOS
from kmeans_studio.gui.widgets import as_caption
from kmeans_studio.pipeline.table.examples import POINT_SAMPLES


class WindowActions(NamedTuple):
    close: QAction
    quit: QAction
    paste: QAction
    cancel: QAction
    reset_layout: QAction


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        actions: WindowActions,
        toolbar: Toolbar,
        appearance: Appearance,
        opener: Opener,
        recent: RecentWork,
    ) -> None:
        self._bar = window.menuBar()
        self._actions = actions
        self._toolbar = toolbar
        self._appearance = appearance
        self._opener = opener
        self._recent = recent
        self._file = menu(window, "&File")
        self._edit = menu(window, "&Edit")
        self._view = menu(window, "&View")
        self._help = help_menu(window)
        self._open_folder = action(window, "open_folder", "Open &folder…", opener.ask_for_folder, keys="Ctrl+Shift+O")
        self._clear_recent = action(window, "clear_recent", "Clear this list", recent.clear)
        self.recent = menu(window, "&Recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self._samples = menu(window, "&Samples")
        titles = {name: name for name in PHOTOS} | {name: sample.title for name, sample in POINT_SAMPLES.items()}
        for name, title in titles.items():
            self._samples.addAction(title, partial(opener.open_sample, name))

    def show_page(self, page: Page | None) -> None:
        own = page.menus if page else PageMenus(exports=())
        actions = self._actions
        toolbar = self._toolbar
        opening: list[MenuItem] = [toolbar.open, self._open_folder, self.recent, self._samples, toolbar.save_project]
        refill(self._file, [*opening, SEPARATOR, *own.exports, SEPARATOR, actions.close, actions.quit])
        copying = [*own.edit, toolbar.copy_command, actions.paste]
        steering = [toolbar.auto, toolbar.reset, actions.cancel]
        refill(self._edit, [toolbar.undo, toolbar.redo, SEPARATOR, *copying, SEPARATOR, *steering])
        appearance = self._appearance
        refill(self._view, [*own.view, SEPARATOR, appearance.present, appearance.theme_menu, actions.reset_layout])
        actions.close.setEnabled(page is not None)
        shown: list[QMenu] = [self._file, self._edit, self._view, *own.own, self._help]
        self._bar.clear()
        for each in shown:
            self._bar.addMenu(each)

    def _list_recent(self) -> None:
        self.recent.clear()
        rows = self._recent.listed()
        for row in rows:
            self.recent.addAction(
                as_caption(f"{row.label}  ({row.detail})"), partial(self._opener.open_paths, [row.path])
            )
        self.recent.addSeparator()
        self.recent.addAction(self._clear_recent)
        self._clear_recent.setEnabled(bool(rows))
