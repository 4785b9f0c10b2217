"""The main window: it joins the parts, and hands each intention to the mode of the open source."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QMargins, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QMainWindow, QMessageBox, QToolBar

from kmeans_studio import __version__
from kmeans_studio.gui import dialogs
from kmeans_studio.gui.actions import finish_typing
from kmeans_studio.gui.images.mode import ImageMode
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.mode import Mode
from kmeans_studio.gui.opener import Opener
from kmeans_studio.gui.points.mode import PointMode
from kmeans_studio.gui.theme import SCHEMES, apply_scheme, icon
from kmeans_studio.gui.views.message_bar import Choice
from kmeans_studio.gui.views.welcome import read_thumbnails
from kmeans_studio.gui.widgets import ShortcutsFirst, named
from kmeans_studio.gui.workspace import Workspace
from kmeans_studio.native.warmup import get_ready
from kmeans_studio.settings.limits import MAX_COLOURS

TITLE = "K-Means Studio"
_USUAL_SIZE = QSize(1280, 720)
_FRAME = QMargins(0, 32, 0, 0)  # room for a title bar, whose size is not known until the window shows
_EDITS_LEFT = "The locks and edits stayed with the last picture."
_TOOLS = "open export_image export_palette export_all export_table export_centres undo redo"


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__(windowTitle=TITLE, acceptDrops=True, windowIcon=icon("app"))
        self.space = space = Workspace(self)
        self._set_scheme(space.preferences.get("scheme", SCHEMES[0]))
        self.opener = Opener(space)
        self.images, self.points = ImageMode(space, self.opener), PointMode(space, self.opener)
        self.mode: Mode | None = None
        self.setCentralWidget(space.desk.whole)
        self.setStatusBar(space.status)
        self._add_toolbar()
        self._connect()
        for mode in (self.points, self.images):  # every view has its place from the start
            space.desk.show_panels(mode.panels)
        shortcuts_first = ShortcutsFirst(self)
        for box in self.findChildren(QAbstractSpinBox):
            box.installEventFilter(shortcuts_first)
        self._switch(None)
        self._reset_layout()
        self.restoreGeometry(QByteArray.fromBase64(space.preferences.get("geometry", "").encode(errors="ignore")))
        space.desk.set_sizes(space.preferences.get("layout", dict[str, Any]()))

    def start(self, paths: list[Path]) -> None:
        """Once the window is on screen: open what was named, and get the rest ready."""
        space = self.space
        self.opener.open_paths(paths)
        space.preparing.append(Task(read_thumbnails, space.desk.welcome.show_thumbnails))
        space.preparing.append(Task(partial(get_ready, load=not paths), lambda _: None))

    @property
    def idle(self) -> bool:
        """Nothing that was asked for is still to come."""
        busy = any(lane.busy for lane in self.space.lanes if lane is not self.space.preparing)
        return not busy and not self.space.desk.scatter.pending

    def _add_toolbar(self) -> None:
        bar = named(QToolBar(movable=False, iconSize=QSize(18, 18)), "Main tools")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.addToolBar(bar)
        for name in _TOOLS.split():
            bar.addAction(action := self.space.actions[name])
            tool: Any = named(bar.widgetForAction(action), action.iconText())
            tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            if name in ("undo", "redo"):
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        bar.addWidget(self.space.k)

    def _connect(self) -> None:
        space, desk, history = self.space, self.space.desk, self.space.document.history

        def to_mode(method: str) -> Callable[..., None]:
            return lambda *values: self.mode and getattr(self.mode, method)(*values)  # type: ignore[return-value]

        space.actions.bind(
            close=self._close_source, quit=self.close, about=self._about,
            undo=history.undo, redo=history.redo, cancel=self._cancel, reset_layout=self._reset_layout,
            paste=lambda: self.opener.open_mime(QApplication.clipboard().mimeData() or QMimeData()),
            auto=to_mode("choose_auto"), replay=to_mode("toggle_replay"), reset=to_mode("reset"),
            fit=to_mode("fit"), copy_command=to_mode("copy_command"),
            export_scatter=partial(to_mode("export_chart"), desk.scatter),
            export_chart=lambda: to_mode("export_chart")(desk.chart),
            **{f"scheme_{scheme}": partial(self._set_scheme, scheme) for scheme in SCHEMES},
        )  # fmt: skip
        for signal, method in (
            (space.document.changed, "refresh"),
            (space.k.dragged, "drag_k"),
            (space.k.chosen, "choose_k"),
            (desk.swatches.selection_changed, "refresh"),
            (desk.scatter.center_clicked, "select"),
            (desk.inertia.iteration_clicked, "show_iteration"),
            (desk.elbow.k_clicked, "choose_k"),
            (desk.tradeoff.k_clicked, "choose_k"),
            (desk.elbow.shown, "update_chart"),
            (desk.tradeoff.shown, "update_chart"),
            (self.opener.started, "pause"),
            (self.opener.failed, "refresh"),
        ):
            signal.connect(to_mode(method))
        self.opener.opened.connect(self._show_opened)
        space.k.chosen.connect(lambda k, _: None if self.mode else space.preferences.set("k", k))
        for changed in (space.changed, space.exporting.changed, history.canUndoChanged, history.canRedoChanged):
            changed.connect(self._enable_actions)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def _show_opened(self, opened: Any, preview: Any, settings: Any) -> None:
        choices = self._way_back() if opened.picture or opened.table else []
        told = [_EDITS_LEFT] * len(choices)
        if opened.picture is not None:
            self._switch(self.images)
            self.images.open(opened, preview)
            if earlier := self.images.edits_by_source.get(tuple(opened.named)):
                restore = partial(self.space.document.commit, earlier, "Restore edits")
                told, choices = ["You locked or edited its colours earlier."], [("Restore my edits", restore)]
        elif opened.table is not None:
            self._switch(self.points)
            self.points.open(preview, settings)
        elif self.mode is self.images:
            self.images.workbench.use_palette(opened.palette)
        else:
            self.images.next_palette = opened.palette
            self.space.say(f"The palette {opened.palette.title} will be used for the next image that you open.")
            self.opener.failed.emit()  # the open work goes on
        if opened.notices or told:
            self.space.say(" ".join([*opened.notices, *told]), "notice", choices)

    def _way_back(self) -> list[Choice]:
        edited = self.mode is self.images and "edited" in self.images.facts()
        return [(f"Back to {self.images.name}", partial(self._go_back, *self.images.work))] if edited else []

    def _go_back(self, opened: Any, preview: Any, state: Any) -> None:
        self.space.opening.cancel()
        self._switch(self.images)
        self.images.open(opened, preview)
        self.space.document.start(state)

    def _close_source(self) -> None:
        self.space.opening.cancel()
        back = self._way_back()
        self._switch(None)
        self.space.say(_EDITS_LEFT * len(back), "notice", back)

    def _switch(self, mode: Mode | None) -> None:
        finish_typing()  # or the box would report it on losing the focus, when its source is gone
        if self.mode is not None:
            self.mode.leave()
        self.mode = None
        self.space.document.start(None)
        self.mode = mode
        self.space.desk.show_panels(mode.panels if mode else None)
        self.space.status.summary.setText("")
        if mode is None:
            self.space.k.set_scale("Colours", MAX_COLOURS)
            self.space.k.show_k(self.images.remembered_k)
        self._enable_actions()

    def _enable_actions(self) -> None:
        space, history = self.space, self.space.document.history
        facts = self.mode.facts() if self.mode and space.document.state is not None else set()
        known = {"undo": history.canUndo(), "redo": history.canRedo(), "not_exporting": not space.exporting.busy}
        space.actions.enable(facts | {fact for fact, holds in known.items() if holds})
        space.k.setEnabled("free_k" in facts or not facts)
        space.actions["undo"].setText(f"&Undo {history.undoText()}")
        space.actions["redo"].setText(f"&Redo {history.redoText()}")
        self.setWindowTitle(f"{self.mode.name} – {TITLE}".replace("[*]", "[*][*]") if facts and self.mode else TITLE)

    def _cancel(self) -> None:
        space = self.space
        if space.opening.busy:
            space.opening.cancel()
            self.opener.failed.emit()
        elif space.exporting.busy and not (space.viewing.busy and self.mode and not self.mode.current):
            space.stop_exporting()
        elif self.mode:
            self.mode.cancel()

    def _set_scheme(self, scheme: str) -> None:
        scheme = scheme if scheme in SCHEMES else SCHEMES[0]
        self.space.preferences.set("scheme", scheme)
        self.space.actions[f"scheme_{scheme}"].setChecked(True)
        apply_scheme(scheme)

    def _follow_system(self) -> None:
        if self.space.preferences.get("scheme", "") == "system":
            apply_scheme("system")

    def _reset_layout(self) -> None:
        if not self.isMaximized():
            room = self.screen().availableSize().shrunkBy(_FRAME)
            self.resize(_USUAL_SIZE.boundedTo(room).expandedTo(QSize(1000, 600)))
        self.space.desk.set_sizes({})

    def _about(self) -> None:
        text = f"{TITLE} {__version__}\n\nColour quantization and point clustering by k-means.\n"
        QMessageBox.about(
            self, f"About {TITLE}", text + "Built with Qt for Python, NumPy, Numba, Pillow and pyqtgraph."
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        ours = event.source() is self.images.exports.handle
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the file manager delete the original
        event.setAccepted(not ours)

    def dragMoveEvent(self, event: Any) -> None:
        self.dragEnterEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_mime(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        leaving = not self.images.batch.running or dialogs.confirm(self.space, "Stop exporting the rest and quit?")
        event.setAccepted(leaving)
        if leaving:
            self.shut_down()

    def shut_down(self) -> None:
        """Remember the layout and end every thread. A single export is finished first; a batch is stopped."""
        space, stopping = self.space, self.images.batch.running
        if self.isVisible():
            space.preferences.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
            if self.mode:
                space.preferences.set("layout", space.desk.sizes())
            space.preferences.save()
            self._switch(None)
        for lane in space.lanes:
            lane.close(finish=lane is space.exporting and not stopping)
