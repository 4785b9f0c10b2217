"""A menu that overrules what was worked out about a table's text."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)", "cp1252": "Western European", "cp1250": "Central European", "cp1251": "Cyrillic",
    "cp1253": "Greek", "cp1254": "Turkish", "cp1257": "Baltic", "cp1255": "Hebrew", "cp1256": "Arabic",
    "cp874": "Thai", "cp1258": "Vietnamese", "cp932": "Japanese", "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese", "cp949": "Korean", "mac-roman": "Mac Roman",
}  # fmt: skip
_OPTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "encoding": ("&Encoding", _ENCODINGS),
    "separator": ("&Separator", {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar"}),
    "decimal": ("&Decimal mark", {".": "Point", ",": "Comma"}),
    "header": ("&First row", {True: "Column names", False: "Data"}),
}


class ReadingMenu(QMenu):
    def __init__(self, parent: QWidget, read_again: Callable[..., None]) -> None:
        super().__init__(parent)
        self._read_again = read_again
        self._menus = {option: self.addMenu(title) for option, (title, _) in _OPTIONS.items()}
        self.choices: dict[tuple[str, Any], QAction] = {}
        for option, (_, labels) in _OPTIONS.items():
            for value, label in {None: "Automatic", **labels}.items():
                action = self.choices[option, value] = self._menus[option].addAction(label)
                action.setCheckable(True)
                action.triggered.connect(partial(self._choose, option, value))

    def _choose(self, option: str, value: Any, *_: Any) -> None:
        self.choices[option, value].toggle()  # the tick moves only when the reading succeeds
        self._read_again(**{option: value})

    def show_options(self, table: Any) -> None:
        self._menus["encoding"].menuAction().setVisible(table.path is not None)  # pasted text has none
        for (option, value), action in self.choices.items():
            action.setChecked(getattr(table.options, option) == value)
