"""Errors, questions and notices, in line, so that they never block the work."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QMenu, QPushButton, QWidget

from kmeans_studio.gui.theme import Role, icon, mix
from kmeans_studio.gui.widgets import GAP, as_caption, button, named

Choice = tuple[str, Callable[[], object]]
_TINTS = {"error": "#e2504c", "notice": "#f2a33a", "done": "#35a05a"}
_MOST_BUTTONS = 4
_MOST_LETTERS = 600


class MessageBar(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__(visible=False)
        self.kind, self.buttons = "notice", list[QPushButton]()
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

    def say(self, text: str, kind: str = "notice", choices: Sequence[Choice] = ()) -> None:
        """An empty text hides the bar."""
        self.kind = kind
        self._label.setText(text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…")
        self.setAccessibleDescription(text)
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = []
        menu = None
        if len(choices) > _MOST_BUTTONS:
            self.buttons.append(chooser := QPushButton("Choose"))
            chooser.setMenu(menu := QMenu(chooser))
        for label, act in choices:
            if menu is None:
                self.buttons.append(QPushButton(as_caption(label)))
            signal = menu.addAction(as_caption(label)).triggered if menu else self.buttons[-1].clicked
            signal.connect(self.hide)
            signal.connect(lambda _=False, act=act: act())
        for push in self.buttons:
            self._layout.insertWidget(self._layout.count() - 1, push)
        self.setVisible(bool(text))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            tint = QColor(_TINTS[self.kind])
            painter.fillRect(self.rect(), mix(self.palette().color(Role.Base), tint, 0.2))
            painter.fillRect(0, 0, 4, self.height(), tint)
