"""A real window, driven by mouse events, with a clock on its GUI thread."""

import itertools
import sys
import time

from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from kmeans_studio.gui.app import open_window


class Driver:
    def __init__(self, files=()):
        self.window = open_window([str(file) for file in files])

        sys.excepthook = sys.__excepthook__
        self.space, self.beats = self.window.space, [time.perf_counter()]
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self.beats.append(time.perf_counter()))
        self._timer.start()

    def wait(self, done, each=lambda: None, interval=1):
        """Run the event loop until `done()`, and return the seconds that took."""

        start, loop = time.perf_counter(), QEventLoop()
        timer = QTimer(interval=interval, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(
            lambda: loop.quit() if done() else each() if time.perf_counter() < start + 120 else loop.exit(1)
        )
        timer.start()
        late = loop.exec()
        timer.stop()
        if late:
            raise TimeoutError(self.space.desk.message.text)
        return time.perf_counter() - start

    def pause(self, seconds, each=lambda: None, interval=1):
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end, each, interval)

    def has_result(self):
        return bool(self.window.mode and self.window.mode.current) and not self.space.viewing.busy

    def settle(self):
        return self.wait(lambda: self.has_result() and self.window.idle)

    def longest_stall(self):
        """In milliseconds, since this was last asked."""
        beats, self.beats = self.beats, [time.perf_counter()]
        return 1e3 * max((b - a for a, b in itertools.pairwise(beats)), default=0)

    def drag(self, view, seconds=4.0):
        """Sweep the slider to and fro at 125 moves a second. Returns new pictures painted in each second."""

        slider, mode, painted, start = self.space.k.slider, self.window.mode, [None, 0], time.perf_counter()

        class Counter(QObject):
            def eventFilter(self, watched, event):
                if event.type() == QEvent.Type.Paint and mode.scene is not painted[0]:
                    painted[:] = mode.scene, painted[1] + 1
                return False

        def place():
            share = abs((time.perf_counter() - start) / seconds * 4 % 2 - 1)
            return QPoint(round(slider.width() * (0.25 + 0.73 * share)), slider.height() // 2)

        view.installEventFilter(counter := Counter())
        QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=place())
        self.pause(seconds, lambda: QTest.mouseMove(slider, place()), 8)
        view.removeEventFilter(counter)
        QTest.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=place())
        return painted[1] / seconds
