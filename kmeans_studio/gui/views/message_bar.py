"""Errors, questions and notices, in line, so that they never block the work."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QMenu, QPushButton, QWidget

from kmeans_studio.gui.theme import Role, icon, mix
from kmeans_studio.gui.widgets import GAP, as_caption, button, named

Choice = tuple[str, Callable[[], object]]
Kind = Literal["error", "notice", "done"]
_TINTS = {"error": "#e2504c", "notice": "#f2a33a", "done": "#35a05a"}
_MOST_BUTTONS = 4
_MOST_LETTERS = 600
_LONGEST_LABEL = 36


class MessageBar(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__(visible=False)
        self.kind: Kind = "notice"
        self.buttons: list[QPushButton] = []
        self._label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True, minimumWidth=1)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QAction(icon("close"), "Dismiss", self)
        dismiss.triggered.connect(self.hide)
        self._layout = QHBoxLayout(named(self, name), spacing=GAP)
        self._layout.setContentsMargins(2 * GAP, GAP // 2, GAP // 2, GAP // 2)
        self._layout.addWidget(self._label, 1)
        self._layout.addWidget(button(dismiss, text=False))

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._label.text()

    def say(self, text: str, kind: Kind = "notice", choices: Sequence[Choice] = ()) -> None:
        """An empty text hides the bar."""
        self.kind = kind
        self._label.setText(text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…")
        self.setAccessibleDescription(text)
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = []
        if len(choices) > _MOST_BUTTONS:
            self.buttons.append(self._chooser(choices))
        else:
            self.buttons += [self._button(label, act) for label, act in choices]
        for push in self.buttons:
            self._layout.insertWidget(self._layout.count() - 1, push)
        self.setVisible(bool(text))
        self.update()

    def _button(self, label: str, act: Callable[[], object]) -> QPushButton:
        push = named(
            QPushButton(as_caption(label if len(label) < _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}…")), label
        )
        push.clicked.connect(partial(self._choose, act))
        return push

    def _chooser(self, choices: Sequence[Choice]) -> QPushButton:
        push = named(QPushButton("Choose"), "Choose")
        menu = QMenu(push)
        for label, act in choices:
            menu.addAction(as_caption(label), partial(self._choose, act))
        push.setMenu(menu)
        return push

    def _choose(self, act: Callable[[], object], _checked: bool = False) -> None:
        self.hide()
        act()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            tint = QColor(_TINTS[self.kind])
            painter.setPen(mix(self.palette().color(Role.Base), tint, 0.55))
            painter.setBrush(mix(self.palette().color(Role.Base), tint, 0.16))
            painter.drawRoundedRect(QRectF(self.contentsRect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
