"""Locking, editing and giving palettes. Each gesture is one change to the settings."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QLineEdit

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.palettes import BUILT_IN, READABLE_SUFFIXES, read_palette
from kmeans_studio.gui import dialogs
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.widgets import STRETCH, button, menu_button, named, row
from kmeans_studio.palette import CLEAR, Colour, Palette, parse_colour, to_hex
from kmeans_studio.pipeline.image import edits
from kmeans_studio.settings.image import ORDERS

if TYPE_CHECKING:
    from kmeans_studio.gui.images.mode import ImageMode


class Workbench(QObject):
    def __init__(self, mode: "ImageMode") -> None:
        super().__init__(mode)
        self._mode, self._view, actions = mode, mode.desk.swatches, mode.actions
        self._follow: Colour | None = None  # to choose again once it has moved
        tip = "Type a colour, or the word clear, and press Enter."
        self.typed = named(QLineEdit(placeholderText="Lock #rrggbb"), "Colour to lock", tip)
        self.typed.setFixedWidth(self.typed.fontMetrics().horizontalAdvance("Lock #rrggbb") + 18)
        self.typed.setAcceptDrops(False)
        self.tools = row(
            *(button(actions[name]) for name in ("lock", "pick")), self.typed,
            *(button(actions[name]) for name in ("recolour", "merge", "delete")), STRETCH,
            menu_button("Sort", actions.menus["Sort"], "The order in the file. You can also drag a swatch."),
            menu_button("Use palette", actions.menus["Use_palette"], "Take the colours of a file or a standard set."),
            gap=1,
        )  # fmt: skip
        actions.bind(
            lock=self._toggle_lock, pick=lambda: mode.desk.picture.set_picking(actions["pick"].isChecked()),
            type_lock=self.typed.setFocus, lock_clear=partial(self._lock, [CLEAR]), copy_colour=self.copy_colours,
            recolour=self._recolour, merge=lambda: self._edit("Merge", edits.merge, self._chosen()),
            delete=lambda: self._edit("Delete", edits.delete, self._chosen(), len(mode.final.entries)),
            load_palette=self._ask_for_palette, drop_palette=partial(self.use_palette, None),
            clear_edits=lambda: mode.change(replace(edits.without_edits(mode.settings), lock=()), "Clear edits"),
            **{f"sort_{order}": partial(self._edit, "Sort", replace, order=order) for order in ORDERS},
        )  # fmt: skip
        for name, palette in BUILT_IN.items():
            actions.menus["Use_palette"].addAction(palette.title, partial(self._read_palette, name))
        self.typed.returnPressed.connect(self._lock_typed)
        self._view.moved.connect(self._move)
        self._view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._view.customContextMenuRequested.connect(self._show_menu)
        self._view.installEventFilter(self)

    def facts(self) -> set[str]:
        settings, chosen = self._mode.settings, self._chosen()
        self._mode.actions["lock"].setChecked(bool(chosen) and all(entry.locked for entry in chosen))
        known = {
            "chosen": chosen, "one_chosen": len(chosen) == 1, "several_chosen": len(chosen) > 1,
            "editable": not self._mode.batch.inputs or self._mode.state.shared or settings.exact_palette,
            "given": settings.palette, "no_clear": CLEAR not in settings.locked,
            "edited": settings.lock or edits.without_edits(settings) != settings,
        }  # fmt: skip
        return {fact for fact, holds in known.items() if holds}

    def settled(self) -> None:
        colours, follow, self._follow = [x.colour for x in self._mode.final.entries], self._follow, None
        if follow in colours:
            self._view.select((colours.index(follow),))

    def use_palette(self, palette: Palette | None) -> None:
        self._edit("Palette", edits.use_palette, palette)

    def stop_picking(self) -> None:
        self._mode.actions["pick"].setChecked(False)
        self._mode.desk.picture.set_picking(False)

    def describe_pixel(self, x: int, y: int) -> str:
        return to_hex(self._pixel(x, y))

    def lock_pixel(self, x: int, y: int) -> None:
        if x >= 0:
            self.stop_picking()
            self._lock([self._pixel(x, y)])

    def copy_colours(self) -> None:
        text = "\n".join(to_hex(entry.colour) for entry in self._chosen())
        self._mode.space.copy_text(text, text if "\n" not in text else "the colours")

    def eventFilter(self, watched: QObject, event: Any) -> bool:
        """Copy, with the swatches in focus, copies colours and not the picture."""
        keyed = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if keyed and event.keyCombination() == self._mode.actions["copy"].shortcut()[0] and self._chosen():  # type: ignore[index]
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self.copy_colours()
            return True
        return False

    def _pixel(self, x: int, y: int) -> Colour:
        red, green, blue, alpha = self._mode.preview.picture.frames[self._mode.player.frame, y, x].tolist()
        return (red, green, blue, alpha) if alpha else CLEAR

    def _chosen(self) -> list[Any]:
        mode = self._mode
        editable = mode.current and mode.scene is not None and mode.scene.result is not None
        return [mode.final.entries[number] for number in self._view.selected] if editable else []

    def _edit(self, text: str, edit: Any, *values: Any, **fields: Any) -> None:
        try:
            self._mode.change(edit(self._mode.settings, *values, **fields), text)
        except SettingsError as error:
            self._mode.space.report(error)
            self._mode.refresh()

    def _lock(self, colours: list[Colour]) -> None:
        self._edit("Lock", edits.lock, *colours)

    def _toggle_lock(self) -> None:
        colours = [source for entry in self._chosen() for source in entry.sources[:1]]
        if all(entry.locked for entry in self._chosen()):
            self._edit("Unlock", edits.unlock, colours)
        else:
            self._lock(colours)

    def _lock_typed(self) -> None:
        try:
            colours = [parse_colour(word) for word in self.typed.text().replace(",", " ").split()]
        except SettingsError as error:
            self._mode.space.report(error)
            return
        self._mode.space.say("")
        self.typed.clear()
        self._lock(colours)
        self._view.setFocus()  # or Undo would go to the text

    def _recolour(self) -> None:
        (entry,), options = self._chosen(), QColorDialog.ColorDialogOption.ShowAlphaChannel
        colour = QColorDialog.getColor(QColor(*entry.colour), self._mode.space.window, "Recolour", options)
        if colour.isValid():
            self._edit("Recolour", edits.recolour, entry, colour.getRgb() if colour.alpha() else CLEAR)

    def _move(self, index: int, target: int) -> None:
        if self._mode.current:
            entries = self._mode.final.entries
            by_keys = self._view.selected == (index,) and self._view.moved_by_keys
            self._follow = entries[index].colour if by_keys else None
            self._edit("Move", edits.move, entries, index, target)

    def _show_menu(self, point: QPoint) -> None:
        if self._mode.preview is not None:
            self._mode.actions.menus["Palette"].popup(self._view.viewport().mapToGlobal(point))

    def _ask_for_palette(self) -> None:
        kinds = {"Palettes and images": [*READABLE_SUFFIXES, ".png", ".gif", ".bmp", ".webp"]}
        for path in dialogs.ask_to_open(self._mode.space, "Use a palette", kinds)[:1]:
            self._read_palette(path)

    def _read_palette(self, source: Any) -> None:
        self._mode.space.opening.append(Task(partial(read_palette, source), self._use_if_open))

    def _use_if_open(self, palette: Palette) -> None:
        if self._mode.preview is not None:
            self.use_palette(palette)
