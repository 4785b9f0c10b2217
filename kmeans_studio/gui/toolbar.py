"""The toolbar, with the K control and the actions that every kind of work has."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from kmeans_studio.gui.actions import Key, action, menu, refill
from kmeans_studio.gui.open_work import OpenWork
from kmeans_studio.gui.opener import Opener
from kmeans_studio.gui.page import Page
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.theme import icon
from kmeans_studio.gui.views.k_control import KControl, KState
from kmeans_studio.gui.widgets import GAP, ICON_SIZE, button, fill_row, named, row, with_role
from kmeans_studio.pipeline.outputs import guard_source
from kmeans_studio.project.base import Project
from kmeans_studio.project.files import PROJECT_SUFFIX, save_project
from kmeans_studio.settings.limits import MAX_COLOURS

FIRST_K = 32


def remembered_k(services: Services) -> int:
    k = services.preferences.get("k", FIRST_K)
    return k if 1 <= k <= MAX_COLOURS else FIRST_K


class Toolbar(QWidget):
    project_saved = Signal(Path)

    def __init__(self, services: Services, opener: Opener) -> None:
        super().__init__()
        self._services = services
        self._page: Page | None = None
        self.open = action(
            self,
            "open",
            "&Open…",
            opener.ask_for_files,
            keys=Key.Open,
            icon="open",
            tip="Open images, a table, a palette or a project",
        )
        self.save_project = action(self, "save_project", "Sa&ve project…", self._save_project, keys="Ctrl+Alt+S")
        self.undo = action(self, "undo", "&Undo", self._undo, keys=Key.Undo, icon="undo", on_screen=True)
        self.redo = action(self, "redo", "&Redo", self._redo, keys="Ctrl+Shift+Z; Ctrl+Y", icon="redo", on_screen=True)
        self.copy_command = action(self, "copy_command", "Copy as co&mmand", self._copy_command, keys="Ctrl+Shift+C")
        self.reset = action(self, "reset", "Reset &settings", self._reset)
        self.auto = action(
            self,
            "auto",
            "Choose &K automatically",
            self._toggle_auto,
            keys="Ctrl+K",
            tip="Have K found from the data",
            short="Auto",
            checkable=True,
            on_screen=True,
        )
        self.k = KControl(self.auto)
        self.k.dragged.connect(self._drag_k)
        self.k.chosen.connect(self._choose_k)

        self._exports = menu(self, "Export")
        self._export = with_role(QToolButton(text="Export", icon=icon("export", on_accent=True)), "primary")
        named(self._export, "Export", "Save what is shown. The arrow has the other exports.")
        self._export.setIconSize(ICON_SIZE)
        self._export.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._export.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._export.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        self._export.setMenu(self._exports)
        self._export.clicked.connect(self._export_main)
        self._page_tools = row()
        history = row(button(self.undo, text=False), button(self.redo, text=False), gap=0)
        fill_row(self, button(self.open, raised=True), self._export, history, self._page_tools, (self.k, 1))
        self.setContentsMargins(GAP + 2, GAP - 2, GAP + 2, GAP)

    @property
    def _work(self) -> OpenWork:
        assert self._page is not None
        return self._page.work

    def show_page(self, page: Page | None) -> None:
        if self._page is not None:
            self._work.changed.disconnect(self._show_state)
            if self._page.tool is not None:
                self._page.tool.hide()
        self._page = page
        refill(self._exports, [*page.menus.exports, None, self.save_project] if page else [])
        if page is not None:
            page.work.changed.connect(self._show_state)
            if page.tool is not None and (layout := self._page_tools.layout()) is not None:
                layout.addWidget(page.tool)
                page.tool.show()
        self._show_state()

    def _show_state(self) -> None:
        work = self._page.work if self._page and self._page.work.is_open else None
        state = work.k_state() if work else KState("Colours", MAX_COLOURS, remembered_k(self._services))
        self.k.show_state(state)
        self.auto.setChecked(state.is_auto)
        self.auto.setEnabled(work is not None and state.is_free)
        for each in (self._export, self.save_project, self.reset):
            each.setEnabled(work is not None)
        self.copy_command.setEnabled(work is not None and bool(work.project.source.paths))
        self.show_history()

    def show_history(self) -> None:
        history = self._page.work.document.history if self._page else None
        self.undo.setEnabled(history is not None and history.canUndo())
        self.redo.setEnabled(history is not None and history.canRedo())
        self.undo.setText(f"&Undo {history.undoText()}" if history else "&Undo")
        self.redo.setText(f"&Redo {history.redoText()}" if history else "&Redo")

    def _undo(self) -> None:
        self._work.document.history.undo()

    def _redo(self) -> None:
        self._work.document.history.redo()

    def _reset(self) -> None:
        self._work.reset()

    def _export_main(self) -> None:
        if self._page is not None:
            self._page.menus.main_export.trigger()

    def _copy_command(self) -> None:
        self._services.messages.copy_text(self._work.command(), "the command")

    def _toggle_auto(self) -> None:
        state = self._work.k_state()
        self._work.choose_k((state.k or remembered_k(self._services)) if state.is_auto else "auto")

    def _drag_k(self, k: int) -> None:
        if self._page is not None:
            self._work.drag_k(k)

    def _choose_k(self, k: int, merges: bool) -> None:
        if self._page is None:
            self._services.preferences.set("k", k)
        else:
            self._work.choose_k(k, merges)

    def _save_project(self) -> None:
        project = self._work.project
        paths = project.source.paths
        stem = paths[0].stem if len(paths) == 1 else Path(self._work.name).stem
        saving = self._services.dialogs.ask_to_save("Save project", stem, {"Project": [PROJECT_SUFFIX]})
        if saving is not None:
            self._services.export(partial(_write_project, project, saving.path), f"Saved {saving.path.name}.")
            self.project_saved.emit(saving.path)


def _write_project(project: Project, path: Path) -> None:
    for source in project.source.paths:
        guard_source(source, path)
    save_project(project, path)
