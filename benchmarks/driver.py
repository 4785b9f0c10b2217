"""A real window, driven by mouse events, with a clock on its GUI thread."""

import itertools
import subprocess
import sys
import time

from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from kmeans_studio.gui.app import open_window

PATIENCE = 120  # seconds
WATCHED_SIDE = 160  # pixels of the screen that are compared from one grab to the next


class Driver:
    def __init__(self, files=()):
        self.window = open_window([str(file) for file in files])
        sys.excepthook = sys.__excepthook__
        self.lanes = self.window.services.lanes
        self._beats = [time.perf_counter()]
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._beats.append(time.perf_counter()))
        self._timer.start()

    @property
    def work(self):
        return self.window.page.work

    def wait(self, done, each=lambda: None, interval=1):
        """Run the event loop until `done()`, and return the seconds that took."""
        start = time.perf_counter()
        loop = QEventLoop()

        def check():
            if done():
                loop.quit()
            elif time.perf_counter() > start + PATIENCE:
                loop.exit(1)
            else:
                each()

        timer = QTimer(interval=interval, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(check)
        timer.start()
        is_late = loop.exec()
        timer.stop()
        if is_late:
            raise TimeoutError(self.window.services.messages.bar.text)
        return time.perf_counter() - start

    def pause(self, seconds, each=lambda: None, interval=1):
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end, each, interval)

    def has_result(self):
        return self.window.page is not None and self.work.is_at_rest

    def settle(self):
        """Until the result is on show and measured. What Compress would give may still be coming."""
        return self.wait(lambda: self.has_result() and not any(lane.busy for lane in self.lanes.awaited))

    def rest(self):
        """Until nothing at all is going on."""
        return self.wait(lambda: self.window.idle)

    def open(self, *paths):
        self.window.opener.open_paths(paths)
        self.settle()

    def do(self, name, answer=""):
        QFileDialog.getSaveFileName = lambda *_: (str(answer), "")
        QFileDialog.getExistingDirectory = lambda *_: str(answer)
        (self.window.page.findChild(QAction, name) or self.window.findChild(QAction, name)).trigger()
        self.settle()

    def commit(self, project):
        self.work.document.commit(project, "Benchmark")
        self.settle()

    def longest_stall(self):
        """In milliseconds, since this was last asked."""
        gaps = [later - earlier for earlier, later in itertools.pairwise(self._beats)]
        self._beats = [time.perf_counter()]
        return 1e3 * max(gaps, default=0)

    def drag(self, view, seconds=4.0):
        """Sweep the slider to and fro at 125 moves a second. Returns the different pictures on screen in each
        second, as counted by another process."""
        slider = self.window.toolbar.k.slider
        corner = view.mapToGlobal(QPoint(view.width() // 2 + 20, (view.height() - WATCHED_SIDE) // 2))
        command = [sys.executable, "-m", "benchmarks.watcher", corner.x(), corner.y(), WATCHED_SIDE, seconds]
        with subprocess.Popen(map(str, command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as watcher:
            watcher.stdout.readline()
            self.longest_stall()
            print(file=watcher.stdin, flush=True)
            start = time.perf_counter()

            def place():
                share = abs((time.perf_counter() - start) / seconds * 4 % 2 - 1)
                return QPoint(round(slider.width() * (0.25 + 0.73 * share)), slider.height() // 2)

            QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=place())
            self.pause(seconds, lambda: QTest.mouseMove(slider, place()), 8)
            self.wait(lambda: watcher.poll() is not None)
            QTest.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=place())
            return int(watcher.stdout.read()) / seconds
