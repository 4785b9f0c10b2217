"""Asking for files and folders, starting from the folder that was last used."""

from collections.abc import Mapping, Sequence
from os.path import lexists
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from kmeans_studio.gui.workspace import Workspace

Kinds = Mapping[str, Sequence[str]]  # a label, and its suffixes with the usual one first


def _filter(label: str, suffixes: Sequence[str]) -> str:
    return f"{label} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def _last_folder(space: Workspace) -> str:
    return space.preferences.get("folder", str(Path.home()))


def ask_to_open(space: Workspace, title: str, kinds: Kinds) -> list[Path]:
    filters = ";;".join([*(_filter(*kind) for kind in kinds.items()), "All files (*)"])
    return list(map(Path, QFileDialog.getOpenFileNames(space.window, title, _last_folder(space), filters)[0]))


def ask_for_folder(space: Workspace, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(space.window, title, _last_folder(space))
    return Path(name) if name else None


def ask_to_save(
    space: Workspace, title: str, stem: str, kinds: Kinds, first: str = "", refused: Sequence[str] = ()
) -> tuple[Path, str] | None:
    """The path and the label of its kind. Replacing a file has been agreed to. A name that ends in none of the
    kinds' suffixes gets one, unless it ends in one that is `refused`."""
    filters = {_filter(*kind): kind[0] for kind in kinds.items()}
    first = first or next(iter(kinds))
    folder = space.preferences.get("export_folder", "") or _last_folder(space)
    offered = Path(folder, stem + kinds[first][0])
    name, chosen = QFileDialog.getSaveFileName(
        space.window, title, str(offered), ";;".join(filters), _filter(first, kinds[first])
    )
    if not name:
        return None
    path, kind = Path(name), filters.get(chosen, first)
    named = [label for label in (kind, *kinds) if path.suffix.lower() in kinds[label]]
    if not named and path.suffix.lower() in refused:
        space.say(f"Cannot write {path.name}: this can be saved as {', '.join(kinds)}.", "error")
        return None
    if not named:
        path = path.with_name(path.name + kinds[kind][0])
    elif path.name == offered.name and named[0] != kind:  # the kind was changed, but the dialog kept the name
        path = path.with_suffix(kinds[kind][0])
    else:
        kind = named[0]
    if path != Path(name) and lexists(path) and not confirm(space, f"{path.name} already exists. Replace it?"):
        return None
    space.preferences.set("export_folder", str(path.parent))
    return path, kind


def confirm(space: Workspace, question: str) -> bool:
    answers = QMessageBox.StandardButton
    box = QMessageBox(QMessageBox.Icon.Question, "K-Means Studio", question, answers.Yes | answers.No, space.window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(answers.No)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box.exec() == answers.Yes
