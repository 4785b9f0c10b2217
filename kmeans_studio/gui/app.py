"""Starting and ending the window's process."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from kmeans_studio.pipeline import warmup


def run_window(files: Sequence[str]) -> int:
    warmup.start_compiling(warmup.FOR_IMAGES)  # on a first launch, this runs while Qt loads
    # A worker that runs Python keeps the GIL this long each time the GUI thread asks for it.
    sys.setswitchinterval(0.0002)

    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    app = QApplication.instance() or QApplication(sys.argv[:1])
    QApplication.setApplicationName("kmeans-studio")
    QApplication.setDesktopFileName("kmeans-studio")
    QApplication.setStyle("Fusion")

    from kmeans_studio.gui.window import MainWindow

    window = MainWindow()
    sys.excepthook = lambda _kind, error, _trace: window.space.report(error)
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    heartbeat = QTimer(window, interval=200)  # Python sees a signal only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    window.show()
    QTimer.singleShot(0, lambda: window.start([Path(file) for file in files]))
    try:
        return app.exec()
    finally:
        sys.excepthook = sys.__excepthook__
        for lane in window.space.lanes:  # the session can end without the window being closed
            lane.close(finish=lane is window.space.exporting)
