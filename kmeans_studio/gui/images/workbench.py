"""The palette and its tools: locking, editing, copying and giving palettes. Each gesture is one edit."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QColorDialog, QLineEdit, QMenu, QSizePolicy, QWidget

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.palettes import BUILT_IN, NOTATIONS, READABLE_SUFFIXES, colour_as, palette_as, read_palette
from kmeans_studio.gui.actions import SEPARATOR, MenuItem, action, menu
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.views.palette_view import PaletteView
from kmeans_studio.gui.views.tool_row import ToolRow
from kmeans_studio.gui.widgets import STRETCH, button, fill_column, menu_button, named
from kmeans_studio.palette import CLEAR, Colour, Palette, as_seen, parse_colour
from kmeans_studio.pipeline.image import edits
from kmeans_studio.pipeline.image.arrange import as_palette

_ORDERS = {"auto": "&Automatic", "share": "By &share", "lightness": "By &lightness", "hue": "By &hue"}
_LOCK_HINT = "#rrggbb"


class Workbench(QWidget):
    def __init__(self, work: OpenImage) -> None:
        super().__init__()
        self._work = work
        self._follow: Colour | None = None  # to choose again once it has moved
        self.view = PaletteView()
        self.typed = QLineEdit(placeholderText=_LOCK_HINT, acceptDrops=False)
        named(self.typed, "Colour to lock", "Type a colour, or the word clear, and press Enter.")
        self.typed.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.typed.setMinimumWidth(self.fontMetrics().horizontalAdvance(_LOCK_HINT) + 20)
        self._make_lock_actions()
        self._make_edit_actions()
        copying = self._make_copy_menu()
        sorting = self._make_sort_menu()
        giving = self._make_palette_menu()
        locks = [self._lock, self._pick, self._type_lock, self._lock_clear]
        changes: list[MenuItem] = [self._recolour, self._merge, self._delete, sorting]
        self.menu = menu(self, "&Palette", [*locks, SEPARATOR, copying, *changes, SEPARATOR, giving, self._clear_edits])

        locking = [button(self._lock), button(self._pick)]
        editing = [button(self._recolour), button(self._merge), button(self._delete)]
        menus = [
            menu_button("Copy as", copying, "Copy the chosen colours, or else the whole palette.", "copy"),
            menu_button("Sort", sorting, "The order in the file. You can also drag a swatch.", "sort"),
            menu_button("Use palette", giving, "Take the colours of a file or a standard set.", "palette"),
        ]
        tools = ToolRow(*locking, self.typed, *editing, STRETCH, *menus, shrinking=[editing, locking, menus])
        fill_column(self, tools, (self.view, 1), gap=4)

        self.typed.returnPressed.connect(self._lock_typed)
        self.view.chosen.connect(work.select)
        self.view.moved.connect(self._move)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._show_menu)
        self.view.installEventFilter(self)
        work.changed.connect(self._show)
        work.scene_changed.connect(self._show)
        work.settled.connect(self._choose_followed)

    def _make_lock_actions(self) -> None:
        self._lock = action(
            self,
            "lock",
            "&Lock",
            self._toggle_lock,
            keys="Ctrl+L",
            icon="lock",
            tip="Keep the chosen colours exactly, and fit the rest around them",
            checkable=True,
            on_screen=True,
        )
        self._pick = action(
            self,
            "pick",
            "Lock from the &picture",
            partial(self._work.toggle_tool, "pick"),
            keys="Ctrl+I",
            icon="dropper",
            tip="Click a colour of the original to lock it",
            short="Pick",
            checkable=True,
        )
        self._type_lock = action(self, "type_lock", "Lock a &typed colour", self.typed.setFocus, keys="Ctrl+Shift+L")
        self._lock_clear = action(self, "lock_clear", "Add a cl&ear entry", partial(self._lock_colours, [CLEAR]))

    def _make_edit_actions(self) -> None:
        self._recolour = action(
            self,
            "recolour",
            "&Recolour…",
            self._ask_for_colour,
            keys="F2",
            icon="recolour",
            tip="Recolour this entry's pixels. Several files or scenes need one palette for all first",
            on_screen=True,
        )
        self._merge = action(
            self,
            "merge",
            "&Merge",
            self._merge_chosen,
            keys="Ctrl+M",
            icon="merge",
            tip="Merge the chosen entries into one. Ctrl-click chooses several",
            on_screen=True,
        )
        self._delete = action(
            self,
            "delete",
            "&Delete",
            self._delete_chosen,
            keys="Del; Backspace",  # a MacBook's delete key is Backspace
            icon="delete",
            tip="Delete the chosen entries; their pixels take the nearest that remain",
            on_screen=True,
        )
        self._clear_edits = action(self, "clear_edits", "Clear locks and ed&its", self._clear)

    def _make_copy_menu(self) -> QMenu:
        self._copies = [
            action(self, f"copy_{notation}", label, partial(self._copy, notation), on_screen=True)
            for notation, label in NOTATIONS.items()
        ]
        return menu(self, "&Copy as", self._copies)

    def _make_sort_menu(self) -> QMenu:
        return menu(
            self,
            "&Sort",
            [action(self, f"sort_{order}", text, partial(self._sort, order)) for order, text in _ORDERS.items()],
        )

    def _make_palette_menu(self) -> QMenu:
        load = action(self, "load_palette", "From a &file or an image…", self._ask_for_palette)
        self._drop = action(self, "drop_palette", "&None: fit the colours", partial(self._use, None))
        built_in = [
            action(self, f"palette_{name}", each.title, partial(self._read, name)) for name, each in BUILT_IN.items()
        ]
        return menu(self, "&Use palette", [load, self._drop, SEPARATOR, *built_in])

    def _show(self) -> None:
        work = self._work
        settings = work.settings
        scene = work.scene
        is_ordered = settings.order != "auto" or settings.exact_palette
        self.view.show_swatches(
            scene.swatches if scene else (), is_ordered, scene is not None and scene.result is not None
        )
        self.view.show_selected(work.selected)

        chosen = work.chosen_entries
        # Each file of a list, and each scene of an animation, has colours of its own, which an edit could not name.
        has_scenes = scene is not None and scene.result is not None and len(scene.result.scenes) > 1
        is_editable = not has_scenes and (not work.inputs or work.project.shared_palette or settings.exact_palette)
        self._lock.setEnabled(bool(chosen))
        self._lock.setChecked(bool(chosen) and all(entry.locked for entry in chosen))
        self._pick.setChecked(work.look.tool == "pick")
        self._lock_clear.setEnabled(CLEAR not in settings.locked)
        self._recolour.setEnabled(is_editable and len(chosen) == 1)
        self._merge.setEnabled(is_editable and len(chosen) > 1)
        self._delete.setEnabled(is_editable and bool(chosen))
        self._drop.setEnabled(settings.palette is not None)
        self._clear_edits.setEnabled(bool(settings.lock) or edits.without_edits(settings) != settings)
        for copy in self._copies:
            copy.setEnabled(scene is not None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Copy, with the swatches in focus, copies colours and not the picture."""
        is_asked = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        is_copy = is_asked and isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)
        if not is_copy or not self._work.chosen_entries:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._copy("hex")
        return True

    def _copy(self, notation: str) -> None:
        work = self._work
        assert work.scene is not None
        entries = work.chosen_entries or work.scene.entries
        if len(entries) == 1:
            text = colour_as(entries[0].colour, notation)
        else:
            text = palette_as(as_palette(entries, Path(work.name).stem), notation)
        mime = QMimeData()
        mime.setText(text)
        if notation == "svg":  # some design tools take the text, and others only this
            mime.setData("image/svg+xml", text.encode())
        QApplication.clipboard().setMimeData(mime)
        what = "the colour" if len(entries) == 1 else f"{len(entries)} colours"
        work.services.messages.status.flash(f"Copied {what} as {NOTATIONS[notation]}.")

    def _lock_colours(self, colours: list[Colour]) -> None:
        self._work.edit("Lock", lambda settings: edits.lock(settings, *colours))

    def _toggle_lock(self) -> None:
        chosen = self._work.chosen_entries
        colours = [source for entry in chosen for source in entry.sources[:1]]
        if all(entry.locked for entry in chosen):
            self._work.edit("Unlock", lambda settings: edits.unlock(settings, colours))
        else:
            self._lock_colours(colours)

    def _lock_typed(self) -> None:
        try:
            colours = [parse_colour(word) for word in self.typed.text().replace(",", " ").split()]
        except SettingsError as error:
            self._work.services.messages.report(error, passing=True)
            return
        self.typed.clear()
        self._lock_colours(colours)
        self.view.setFocus()  # or Undo would go to the text

    def _ask_for_colour(self) -> None:
        (entry,) = self._work.chosen_entries
        with_alpha = QColorDialog.ColorDialogOption.ShowAlphaChannel
        picked = QColorDialog.getColor(QColor(*entry.colour), self, "Recolour", with_alpha)
        if picked.isValid():
            colour = as_seen((picked.red(), picked.green(), picked.blue(), picked.alpha()))
            self._work.edit("Recolour", lambda settings: edits.recolour(settings, entry, colour))

    def _merge_chosen(self) -> None:
        chosen = self._work.chosen_entries
        self._work.edit("Merge", lambda settings: edits.merge(settings, chosen))

    def _delete_chosen(self) -> None:
        chosen = self._work.chosen_entries
        self._work.edit("Delete", lambda settings: edits.delete(settings, chosen, len(self.view.swatches)))

    def _clear(self) -> None:
        self._work.edit("Clear edits", lambda settings: replace(edits.without_edits(settings), lock=()))

    def _sort(self, order: str) -> None:
        self._work.edit("Sort", lambda settings: replace(settings, order=order))

    def _move(self, index: int, target: int) -> None:
        final = self._work.final
        if final is not None and max(index, target) < len(final.entries):
            self._follow = final.entries[index].colour if self._work.selected == (index,) else None
            self._work.edit("Move", lambda settings: edits.move(settings, final.entries, index, target))

    def _choose_followed(self) -> None:
        colours = [swatch.colour for swatch in self.view.swatches]
        follow = self._follow
        self._follow = None
        if follow in colours:
            self._work.select((colours.index(follow),))

    def _show_menu(self, point: QPoint) -> None:
        self.menu.popup(self.view.viewport().mapToGlobal(point))

    def _ask_for_palette(self) -> None:
        kinds = {"Palettes and images": [*READABLE_SUFFIXES, ".png", ".gif", ".bmp", ".webp"]}
        paths = self._work.services.dialogs.ask_to_open("Use a palette", kinds)
        if paths:
            self._read(paths[0])

    def _read(self, source: str | Path) -> None:
        self._work.services.lanes.opening.append(Task(partial(read_palette, source), self._use))

    def _use(self, palette: Palette | None) -> None:
        self._work.edit("Palette", lambda settings: edits.use_palette(settings, palette))
