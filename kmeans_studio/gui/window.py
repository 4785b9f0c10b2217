"""The main window: the toolbar, the menus, and the page of whatever is open."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMargins, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from kmeans_studio.gui.actions import Key, action, finish_typing
from kmeans_studio.gui.appearance import Appearance
from kmeans_studio.gui.dialogs import Dialogs
from kmeans_studio.gui.help import TITLE
from kmeans_studio.gui.images.page import ImagePage
from kmeans_studio.gui.lanes import Lanes, Task
from kmeans_studio.gui.menus import Menus, WindowActions
from kmeans_studio.gui.messages import Messages
from kmeans_studio.gui.opener import Opener
from kmeans_studio.gui.page import Page, arrange_keyboard
from kmeans_studio.gui.preferences import Preferences
from kmeans_studio.gui.reading import Arrival
from kmeans_studio.gui.recent_work import RecentWork
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.theme import icon
from kmeans_studio.gui.toolbar import Toolbar
from kmeans_studio.gui.views.drop_sign import DropSign
from kmeans_studio.gui.views.message_bar import Choice, MessageBar
from kmeans_studio.gui.views.status_line import StatusLine
from kmeans_studio.gui.views.welcome import Welcome, read_thumbnails
from kmeans_studio.gui.widgets import GAP, ShortcutsFirst, column
from kmeans_studio.native.warmup import get_ready
from kmeans_studio.pipeline.opened import Opened, OpenedImage, OpenedTable
from kmeans_studio.project.shelf import Shelved

if TYPE_CHECKING:
    from kmeans_studio.gui.points.page import TablePage

_USUAL_SIZE = QSize(1320, 820)
_FRAME = QMargins(0, 32, 0, 0)  # room for a title bar, whose size is not known until the window shows


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__(windowTitle=TITLE, acceptDrops=True, windowIcon=icon("app"))
        preferences = Preferences()
        self.appearance = Appearance(self, preferences)
        lanes = Lanes(self)
        actions = self._make_actions()
        messages = Messages(MessageBar("Message"), StatusLine(lanes.awaited, actions.cancel))
        self.services = Services(lanes, messages, Dialogs(self, preferences, messages), preferences)

        self.opener = Opener(self, self.services)
        self.recent = RecentWork(self, self.services)
        self.toolbar = Toolbar(self.services, self.opener)
        self.menus = Menus(self, actions, self.toolbar, self.appearance, self.opener, self.recent)
        self.welcome = Welcome(self.toolbar.open)
        self.images = ImagePage(self.services)
        self.page: Page | None = None
        self._tables: TablePage | None = None
        self._is_leaving = False  # it will close once its exports are done
        self._shortcuts_first = ShortcutsFirst(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        messages.bar.setContentsMargins(GAP + 2, 0, GAP + 2, GAP)
        self._whole = whole = column(self.toolbar, messages.bar, (self._pages, 1), gap=0)
        self.drop_sign = DropSign(whole)
        self.setCentralWidget(whole)
        self.setStatusBar(messages.status)

        self._connect()
        self._adopt(self.images)
        self._switch(None)
        self._use_usual_size()
        self.restoreGeometry(QByteArray.fromBase64(preferences.get("geometry", "").encode(errors="ignore")))

    def start(self, paths: list[Path]) -> None:
        """Once the window is on screen: open what was named, and get the rest ready."""
        self.recent.load()
        self.opener.open_paths(paths)
        preparing = self.services.lanes.preparing
        preparing.append(Task(read_thumbnails, self.welcome.show_thumbnails))
        preparing.append(Task(partial(get_ready, load=not paths)))

    @property
    def idle(self) -> bool:
        """Nothing that was asked for is still to come."""
        lanes = self.services.lanes
        is_busy = any(lane.busy for lane in lanes.all if lane is not lanes.preparing)
        return not is_busy and not (self.page and self.page.is_drawing)

    @property
    def tables(self) -> "TablePage":
        """It is built when it is first needed, so that the window opens sooner."""
        if self._tables is None:
            from kmeans_studio.gui.points.page import TablePage

            self._tables = TablePage(self.services)
            self._adopt(self._tables)
        return self._tables

    def _make_actions(self) -> WindowActions:
        return WindowActions(
            close=action(self, "close", "&Close", self._close_source, keys="Ctrl+W"),
            quit=action(self, "quit", "&Quit", self.close, keys="Ctrl+Q"),
            paste=action(self, "paste", "&Paste", self._paste, keys=Key.Paste),
            cancel=action(self, "cancel", "Ca&ncel", self._cancel, keys="Esc", tip="Stop the work", on_screen=True),
            reset_layout=action(self, "reset_layout", "Reset &layout", self._reset_layout),
        )

    def _connect(self) -> None:
        lanes = self.services.lanes
        for lane in lanes.all:
            lane.failed.connect(self.services.messages.report)
        lanes.exporting.failed.connect(self._stay)
        lanes.exporting.changed.connect(self._leave_if_done)
        self.opener.started.connect(self._pause)
        self.opener.failed.connect(self._resume)
        self.opener.arrived.connect(self._show_arrival)
        self.opener.file_opened.connect(self.recent.remember_file)
        self.toolbar.project_saved.connect(self.recent.remember_file)
        self.recent.changed.connect(self._show_recent)
        self.welcome.sample_chosen.connect(self.opener.open_sample)
        self.welcome.path_chosen.connect(lambda path: self.opener.open_paths([path]))

    def _adopt(self, page: Page) -> None:
        self._pages.addWidget(page)
        page.set_layout_sizes(self.services.preferences.get("layout", dict[str, object]()))
        page.reopen.connect(self.opener.open_project)
        page.work.changed.connect(self._show_title)
        page.work.document.history.indexChanged.connect(self.toolbar.show_history)

    def _switch(self, page: Page | None) -> Shelved | None:
        """Close the open work and show this page. Returns that work if it has edits to come back to."""
        finish_typing()  # or the box would report it on losing the focus, when its source is gone
        left = self.recent.leave()
        if self.page is not None:
            self._remember_layout(self.page)
            self.page.work.close()
        self.page = page
        self.services.messages.status.summary.setText("")
        self._hold_only(page or self.images)
        self._pages.setCurrentWidget(page or self.welcome)
        self.toolbar.show_page(page)
        self.menus.show_page(page)
        arrange_keyboard(self._whole, self._shortcuts_first)
        self._show_title()
        self._show_recent()
        return left if left and (left.has_edits or left.is_pasted) else None

    def _hold_only(self, page: Page) -> None:
        """The pages' views have the same object names, so only one page is in the window at a time."""
        for other in (self.images, self._tables):
            if other is not None and other is not page:
                other.setParent(None)
        self._pages.addWidget(page)

    def _show_arrival(self, arrival: Arrival) -> None:
        opened = arrival.opened
        if isinstance(opened, OpenedImage):
            assert arrival.preview is not None
            left = self._switch(self.images)
            self.images.work.open(opened, arrival.preview)
        elif isinstance(opened, OpenedTable):
            left = self._switch(self.tables)
            self.tables.open(opened)
        else:
            self._take_addition(opened)
            return
        assert self.page is not None
        self.recent.watch(self.page.work.document, opened.project_file)
        self.toolbar.k.slider.setFocus()
        earlier = None if opened.is_saved_work else self.recent.edited_earlier(arrival.sources)
        is_read_again = opened.is_saved_work and opened.project_file is None
        self._offer_ways_back(None if left == earlier or is_read_again else left, earlier, opened.notices)

    def _take_addition(self, opened: Opened) -> None:
        """A palette or a model that came alone goes to the open work."""
        self._resume()
        if opened.palette is not None:
            self.images.work.take_palette(opened.palette)
        elif opened.model is not None and self.page is not None and self.page is self._tables:
            self.tables.work.use_model(opened.model)
        else:
            self.services.messages.say("That is a saved model: open a table first, or drop the two together.")

    def _offer_ways_back(self, left: Shelved | None, earlier: Shelved | None, notices: tuple[str, ...] = ()) -> None:
        told = list(notices)
        choices: list[Choice] = []
        if earlier is not None:
            told.append("You edited this earlier.")
            choices.append(("Restore my edits", partial(self.opener.open_paths, [earlier.path])))
        if left is not None:
            told.append("Your last work is kept, under File > Recent.")
            choices.append((f"Back to {left.label}", partial(self.opener.open_paths, [left.path])))
        if told:
            self.services.messages.say(" ".join(told), "notice", choices)

    def _close_source(self) -> None:
        self.services.lanes.opening.cancel()
        self.services.messages.say("")
        self._switch(None)

    def _paste(self) -> None:
        self.opener.open_mime(QApplication.clipboard().mimeData() or QMimeData())

    def _pause(self) -> None:
        if self.page is not None:
            self.page.work.pause()

    def _resume(self) -> None:
        if self.page is not None:
            self.page.work.refresh()

    def _cancel(self) -> None:
        lanes = self.services.lanes
        is_fitting = self.page is not None and lanes.viewing.busy and self.page.work.final is None
        if lanes.opening.busy:
            lanes.opening.cancel()
            self._resume()
        elif lanes.exporting.busy and not is_fitting:
            self._stay()
            self.services.stop_exporting()
        elif self.appearance.is_presenting and (self.page is None or self.page.work.has_nothing_to_cancel):
            self.appearance.toggle_presenting()
        elif self.page is not None:
            self.page.work.cancel()

    def _show_title(self) -> None:
        name = self.page.work.name if self.page else ""
        self.setWindowTitle(f"{name} – {TITLE}".replace("[*]", "[*][*]") if name else TITLE)

    def _show_recent(self) -> None:
        if self.page is None:
            self.welcome.show_recent(self.recent.listed())

    def _use_usual_size(self) -> None:
        if not (self.isMaximized() or self.isFullScreen()):
            self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize().shrunkBy(_FRAME)))

    def _reset_layout(self) -> None:
        self._use_usual_size()
        self.services.preferences.set("layout", {})
        for page in (self.images, self._tables):
            if page is not None:
                page.set_layout_sizes({})

    def _remember_layout(self, page: Page) -> None:
        preferences = self.services.preferences
        preferences.set("layout", preferences.get("layout", dict[str, object]()) | page.layout_sizes())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)
        self.drop_sign.setVisible(event.isAccepted())

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the file manager delete the original
        event.setAccepted(event.source() is None)  # not our own result, on its way out

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.drop_sign.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self.drop_sign.hide()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_mime(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        """A batch is stopped, if the user agrees. Any other export is waited for, in case it fails."""
        exporting = self.services.lanes.exporting
        if self.images.is_exporting_many:
            if not self.services.dialogs.confirm("Stop exporting the rest and quit?"):
                event.ignore()
                return
            exporting.cancel()
        if exporting.busy:
            event.ignore()
            self._is_leaving = True
            self.services.messages.say("The window will close when the export is done.", choices=[("Stay", self._stay)])
        else:
            self.shut_down()

    def _stay(self) -> None:
        self._is_leaving = False

    def _leave_if_done(self) -> None:
        if self._is_leaving and not self.services.lanes.exporting.busy:
            QTimer.singleShot(0, self, self.close)

    def shut_down(self) -> None:
        """Keep the work and the layout, and end every thread."""
        if self.isVisible():
            if self.appearance.is_presenting:
                self.appearance.toggle_presenting()
            self._switch(None)
            self.services.preferences.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
            self.services.preferences.save()
        self._stay()
        lanes = self.services.lanes
        for lane in lanes.all:
            lane.close(finish=lane is lanes.exporting and not self.images.is_exporting_many)
        if self._tables is not None:
            self._pages.addWidget(self._tables)  # so that it is destroyed with the window
