"""The theme, and full screen with large text for a lecture."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QMainWindow

from kmeans_studio.gui.actions import action, exclusive, menu
from kmeans_studio.gui.preferences import Preferences
from kmeans_studio.gui.theme import SCHEMES, apply_scheme

_LARGE_TEXT = 1.6
_ROOM_FOR_LARGE_TEXT = 900  # pixels of screen height; on a lower one the text grows less


class Appearance(QObject):
    def __init__(self, window: QMainWindow, preferences: Preferences) -> None:
        super().__init__(window)
        self._window = window
        self._preferences = preferences
        self._usual_font: QFont | None = None  # while presenting
        self._schemes = {
            scheme: action(
                self, f"scheme_{scheme}", f"&{scheme.capitalize()}", partial(self._use, scheme), checkable=True
            )
            for scheme in SCHEMES
        }
        exclusive(self, self._schemes.values())
        self.theme_menu = menu(window, "T&heme", self._schemes.values())
        self.present = action(
            self,
            "present",
            "Full screen with large te&xt",
            self.toggle_presenting,
            keys="F11; Ctrl+Shift+F",
            checkable=True,
        )
        self._use(self._scheme)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    @property
    def is_presenting(self) -> bool:
        return self._usual_font is not None

    @property
    def _scheme(self) -> str:
        scheme = self._preferences.get("scheme", SCHEMES[0])
        return scheme if scheme in SCHEMES else SCHEMES[0]

    def toggle_presenting(self) -> None:
        if self._usual_font is None:
            self._usual_font = QApplication.font()
            font = QFont(self._usual_font)
            room = min(1.0, self._window.screen().size().height() / _ROOM_FOR_LARGE_TEXT)
            font.setPointSizeF(font.pointSizeF() * max(1.2, _LARGE_TEXT * room))
        else:
            font = self._usual_font
            self._usual_font = None
        QApplication.setFont(font)
        apply_scheme(self._scheme, self._window)
        self.present.setChecked(self.is_presenting)
        state = self._window.windowState() & ~Qt.WindowState.WindowFullScreen
        self._window.setWindowState(state | Qt.WindowState.WindowFullScreen if self.is_presenting else state)

    def _use(self, scheme: str) -> None:
        self._preferences.set("scheme", scheme)
        self._schemes[scheme].setChecked(True)
        apply_scheme(scheme, self._window)

    def _follow_system(self) -> None:
        if self._scheme == "system":
            apply_scheme("system", self._window)
