"""Asking for files and folders, starting from the folder that was last used."""

import re
from collections.abc import Mapping, Sequence
from os.path import lexists
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from kmeans_studio.gui.messages import Messages
from kmeans_studio.gui.preferences import Preferences

Kinds = Mapping[str, Sequence[str]]  # a label, and its suffixes with the usual one first
_FILE_TYPE = r"\.[a-z][a-z0-9]{1,5}"  # unlike the end of "draft 1.2" or "a.b c"


class Saving(NamedTuple):
    path: Path  # replacing it has been agreed to
    kind: str  # the label


def _filter(label: str, suffixes: Sequence[str]) -> str:
    return f"{label} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


class Dialogs:
    def __init__(self, window: QWidget, preferences: Preferences, messages: Messages) -> None:
        self.window = window
        self._preferences = preferences
        self._messages = messages

    def _last_folder(self) -> str:
        return self._preferences.get("folder", str(Path.home()))

    def ask_to_open(self, title: str, kinds: Kinds) -> list[Path]:
        filters = ";;".join([*(_filter(label, suffixes) for label, suffixes in kinds.items()), "All files (*)"])
        names, _ = QFileDialog.getOpenFileNames(self.window, title, self._last_folder(), filters)
        return [Path(name) for name in names]

    def ask_for_folder(self, title: str) -> Path | None:
        name = QFileDialog.getExistingDirectory(self.window, title, self._last_folder())
        return Path(name) if name else None

    def ask_to_save(self, title: str, stem: str, kinds: Kinds, first: str = "") -> Saving | None:
        """A name with no file type gets that of its kind. One with a type that is not among them is refused."""
        labels = {_filter(label, suffixes): label for label, suffixes in kinds.items()}
        first = first or next(iter(kinds))
        folder = self._preferences.get("export_folder", "") or self._last_folder()
        offered = Path(folder, stem + kinds[first][0])
        name, chosen = QFileDialog.getSaveFileName(
            self.window, title, str(offered), ";;".join(labels), _filter(first, kinds[first])
        )
        if not name:
            return None
        path = Path(name)
        kind = labels.get(chosen, first)
        named = [label for label in (kind, *kinds) if path.suffix.lower() in kinds[label]]
        if not named and re.fullmatch(_FILE_TYPE, path.suffix.lower()):
            self._messages.say(f"Cannot write {path.name}: this can be saved as {', '.join(kinds)}.", "error")
            return None
        if not named:
            path = path.with_name(path.name + kinds[kind][0])
        elif path.name == offered.name and named[0] != kind:  # the kind was changed, but the dialog kept the name
            path = path.with_suffix(kinds[kind][0])
        else:
            kind = named[0]
        if path != Path(name) and lexists(path) and not self.confirm(f"{path.name} already exists. Replace it?"):
            return None
        self._preferences.set("export_folder", str(path.parent))
        return Saving(path, kind)

    def ask_for_name(self, title: str) -> str | None:
        name, accepted = QInputDialog.getText(self.window, title, "Name")
        return name.strip() if accepted else None

    def confirm(self, question: str) -> bool:
        answers = QMessageBox.StandardButton
        box = QMessageBox(QMessageBox.Icon.Question, "K-Means Studio", question, answers.Yes | answers.No, self.window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(answers.No)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return box.exec() == answers.Yes
