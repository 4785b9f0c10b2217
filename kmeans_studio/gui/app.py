"""Starting and ending the window's process."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QColorSpace, QSurfaceFormat
from PySide6.QtWidgets import QApplication

from kmeans_studio.gui.housekeeping import Housekeeper
from kmeans_studio.gui.window import MainWindow


def _declare_srgb() -> None:
    """Or macOS would take our colours for those of a wide-gamut display, and oversaturate them."""
    surface = QSurfaceFormat.defaultFormat()
    surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    QSurfaceFormat.setDefaultFormat(surface)


def open_window(files: Sequence[str]) -> MainWindow:
    if QApplication.instance() is None:
        _declare_srgb()
        QApplication(sys.argv[:1])
    QApplication.setApplicationName("kmeans-studio")
    QApplication.setDesktopFileName("kmeans-studio")
    QApplication.setStyle("Fusion")

    window = MainWindow()
    Housekeeper(window)
    sys.excepthook = lambda _kind, error, _trace: window.services.messages.report(error)
    window.show()
    QTimer.singleShot(0, window, lambda: window.start([Path(file) for file in files]))
    return window


def run_window(files: Sequence[str]) -> int:
    window = open_window(files)
    signal.signal(signal.SIGINT, lambda *_: QApplication.exit(130))
    try:
        return QApplication.exec()
    finally:
        sys.excepthook = sys.__excepthook__
        window.shut_down()  # the loop can end without the window being closed
