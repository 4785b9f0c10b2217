"""One table of every action: its text, shortcut, icon, menu, and what it needs in order to do anything."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QDoubleSpinBox, QMainWindow, QMenu, QSpinBox

from kmeans_studio.gui.theme import SCHEMES, icon
from kmeans_studio.gui.widgets import as_tip, set_quietly
from kmeans_studio.pipeline.preview.scenes import MODES

Key = QKeySequence.StandardKey
# Without one of these facts an action is hidden; without any other it is only greyed.
_KINDS = {"image", "points", "batch", "animated"}
# These are facts about the result on screen, which a new number would replace.
_ON_SCREEN = {"chosen", "one_chosen", "several_chosen", "replayable", "can_go_back", "can_assign", "can_update"}


class Row(NamedTuple):
    text: str
    needs: str = ""  # facts, separated by spaces
    keys: Key | str = ""
    icon: str = ""
    tip: str = ""
    short: str = ""  # on a button
    checkable: bool = False


_MODE_TIPS = (
    "The picture as it will be saved",
    "Original and result, either side of a line that you can drag",
    "The picture as it was opened",
    "Each pixel in its nearest colour, with no dither",
    "Where the result differs from the original: brighter is worse",
)

ROWS = {
    "open": Row("&Open…", "", Key.Open, "open", "Open images, a table or a palette"),
    "open_folder": Row("Open &folder…", "", "Ctrl+Shift+O"),
    "export_image": Row("&Export image…", "image", Key.Save, "export", "Save the picture as it is shown"),
    "export_palette": Row("Export &palette…", "image", "Ctrl+Shift+S", "palette", "Save the colours"),
    "export_all": Row(
        "Export &all to a folder…",
        "batch not_exporting",
        "Ctrl+E",
        "stack",
        "Save every image of the list with these settings",
        "Export all",
    ),
    "export_beside": Row("Export all &beside the originals", "batch not_exporting"),
    "export_labels": Row("Export &label map…", "image"),
    "export_masks": Row("Export one &mask per colour…", "image"),
    "export_table": Row(
        "&Export labelled table…",
        "points labels",
        Key.Save,
        "export",
        "Save every row with its cluster",
        "Export table",
    ),
    "export_centres": Row(
        "Export ce&ntres…", "points labels", "Ctrl+Shift+S", "centres", "Save the centres, in the table's own units"
    ),
    "export_scatter": Row("Export sca&tter…", "result"),
    "export_chart": Row("Export c&hart…", "result"),
    "close": Row("&Close", "source", "Ctrl+W"),
    "quit": Row("&Quit", "", "Ctrl+Q"),
    "undo": Row("&Undo", "undo", Key.Undo, "undo"),
    "redo": Row("&Redo", "redo", "Ctrl+Shift+Z; Ctrl+Y", "redo"),
    "copy": Row("&Copy result", "image", Key.Copy),
    "copy_command": Row("Copy as co&mmand", "file", "Ctrl+Shift+C"),
    "paste": Row("&Paste", "", Key.Paste),
    "auto": Row(
        "Choose &K automatically",
        "source free_k",
        "Ctrl+K",
        "",
        "Take the K at the elbow of the inertia curve",
        "Auto",
        True,
    ),
    "reset": Row("Reset &settings", "source"),
    "cancel": Row("Ca&ncel", "", "Esc", "", "Stop the work in progress"),
    **{
        f"mode_{mode}": Row(
            f"&{mode.capitalize()}" if mode != "segments" else "Se&gments", "image", f"Ctrl+{number}", "", tip, "", True
        )
        for number, (mode, tip) in enumerate(zip(MODES, _MODE_TIPS, strict=True), 1)
    },
    "boundaries": Row("&Boundaries", "image segments", "Ctrl+B", "", "Outline the segments", "", True),
    "zoom_in": Row("Zoom &in", "image", "Ctrl++; Ctrl+="),
    "zoom_out": Row("Zoom ou&t", "image", Key.ZoomOut),
    "fit": Row("&Fit", "source", "Ctrl+0", "fit", "Show all of it"),
    "actual_size": Row(
        "&Actual size",
        "image",
        "Ctrl+Shift+0; Ctrl+9",
        "",
        "The zoom. Click for one screen pixel to each of the picture's",
        "100%",
    ),
    "replay": Row(
        "Re&play the fit", "replayable", "Ctrl+R", "play", "Watch the iterations in all the views", "Replay", True
    ),
    "play": Row("Play animatio&n", "animated", "Ctrl+P", "play", "Play or pause", "", True),
    "previous_frame": Row("Previous frame", "animated", "Ctrl+["),
    "next_frame": Row("Next frame", "animated", "Ctrl+]"),
    "keep_frame": Row(
        "Open this frame alone", "animated file", "", "", "Work on this frame as a still picture", "This frame only"
    ),
    **{f"scheme_{scheme}": Row(f"&{scheme.capitalize()}", checkable=True) for scheme in SCHEMES},
    "reset_layout": Row("Reset &layout"),
    "lock": Row(
        "&Lock",
        "image chosen",
        "Ctrl+L",
        "lock",
        "Keep the chosen colours exactly, and fit the rest around them",
        "",
        True,
    ),
    "pick": Row(
        "Lock from the &picture",
        "image",
        "Ctrl+I",
        "dropper",
        "Click a colour of the original to lock it",
        "Pick",
        True,
    ),
    "type_lock": Row("Lock a &typed colour", "image", "Ctrl+Shift+L"),
    "lock_clear": Row("Add a cl&ear entry", "image no_clear"),
    "copy_colour": Row("&Copy colour", "image chosen"),
    "recolour": Row(
        "&Recolour…",
        "image one_chosen editable",
        "F2",
        "",
        "Show this entry's pixels in another colour. In a list, it needs one palette for all",
    ),
    "merge": Row(
        "&Merge",
        "image several_chosen editable",
        "Ctrl+M",
        "",
        "Make one entry of the chosen ones. Ctrl-click chooses several",
    ),
    "delete": Row(
        "&Delete",
        "image chosen editable",
        Key.Delete,
        "",
        "Remove the chosen entries; their pixels take the nearest that remain",
    ),
    "sort_auto": Row("&Automatic", "image"),
    "sort_share": Row("By &share", "image"),
    "sort_lightness": Row("By &lightness", "image"),
    "sort_hue": Row("By &hue", "image"),
    "load_palette": Row("From a &file or an image…", "image"),
    "drop_palette": Row("&None: fit the colours", "image given"),
    "clear_edits": Row("Clear locks and ed&its", "image edited"),
    "stepping": Row(
        "&Step by step",
        "points",
        "Ctrl+T",
        "",
        "Take each step of k-means yourself, from centres that you can drag",
        "",
        True,
    ),
    "back": Row("&Back", "points can_go_back", "Ctrl+Left", "back", "Take back a step"),
    "assign": Row("&Assign", "points can_assign", "Ctrl+Right", "", "Give each point to its nearest centre"),
    "update": Row("&Update", "points can_update", "Ctrl+Right", "", "Move each centre to the mean of its points"),
    "run": Row("&Play", "points can_play", "Ctrl+P", "play", "Take the steps in turn until nothing changes", "", True),
    "compare": Row(
        "&Compare starts", "points", "Ctrl+M", "", "See where plain k-means ends from eight starts", "", True
    ),
    "about": Row("&About K-Means Studio"),
}

# A name with a capital is a submenu, and "-" is a separator.
_MENUS = {
    "&File": "open open_folder &Recent &Samples - export_image export_palette export_all export_beside export_labels "
    "export_masks export_table export_centres export_scatter export_chart - close quit",
    "&Edit": "undo redo - copy copy_command paste - auto reset cancel",
    "&View": " ".join(f"mode_{mode}" for mode in MODES) + " boundaries - zoom_in zoom_out fit actual_size - "
    "replay play previous_frame next_frame keep_frame - T&heme reset_layout",
    "&Palette": "lock pick type_lock lock_clear - copy_colour recolour merge delete &Sort - &Use_palette clear_edits",
    "&Clusters": "stepping back assign update run - compare",
    "&Help": "about",
}
_SUBMENUS = {
    "Theme": " ".join(f"scheme_{scheme}" for scheme in SCHEMES),
    "Sort": "sort_auto sort_share sort_lightness sort_hue",
    "Use_palette": "load_palette drop_palette -",
}


class Actions(dict[str, QAction]):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__({name: _make(name, row, window) for name, row in ROWS.items()})
        self.menus: dict[str, QMenu] = {}
        for title, names in _MENUS.items():
            self._fill(title.replace("&", ""), window.menuBar().addMenu(title), names)
        for prefix in ("mode_", "scheme_"):
            group = QActionGroup(window)
            for name in filter(lambda name: name.startswith(prefix), self):
                group.addAction(self[name])

    def _fill(self, key: str, menu: QMenu, names: str) -> None:
        self.menus[key] = menu
        for name in names.split():
            if name == "-":
                menu.addSeparator()
            elif not name.islower():
                key = name.replace("&", "")
                self._fill(key, menu.addMenu(name.replace("_", " ")), _SUBMENUS.get(key, ""))
            else:
                menu.addAction(self[name])

    def bind(self, **slots: Callable[[], object]) -> None:
        for name, slot in slots.items():
            drops = name in ("auto", "cancel", "undo", "redo") or _ON_SCREEN.intersection(ROWS[name].needs.split())
            self[name].triggered.connect(_drop_typing if drops else finish_typing)
            self[name].triggered.connect(lambda _=False, slot=slot: slot())

    def enable(self, facts: Iterable[str]) -> None:
        facts = set(facts)
        for name, row in ROWS.items():
            missing = set(row.needs.split()) - facts
            self[name].setVisible(not missing & _KINDS)
            self[name].setEnabled(not missing)
        self.menus["Palette"].menuAction().setVisible("image" in facts)
        self.menus["Clusters"].menuAction().setVisible("points" in facts)


def finish_typing() -> None:
    """A number that was typed but not entered counts, for an export above all."""
    if isinstance(box := QApplication.focusWidget(), QAbstractSpinBox):
        box.interpretText()


def _drop_typing() -> None:
    if isinstance(box := QApplication.focusWidget(), QSpinBox | QDoubleSpinBox):
        set_quietly(box, box.value())


def _make(name: str, row: Row, window: QMainWindow) -> QAction:
    action = QAction(row.text, window, objectName=name, checkable=row.checkable)
    action.setShortcuts(QKeySequence.listFromString(row.keys) if isinstance(row.keys, str) else row.keys)
    action.setIconText(row.short or row.text.replace("&", "").rstrip("…"))
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setToolTip(as_tip((row.tip or action.iconText()) + f" ({keys})" * bool(keys)))
    if row.icon:
        action.setIcon(icon(row.icon))
        action.setIconVisibleInMenu(not row.checkable)
    return action
