import platformdirs
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QThread, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from kmeans_studio.gui import dialogs
from kmeans_studio.gui.window import MainWindow
from tests.making import photo, saved

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Works a real window through events. Only the system's dialogs are answered for it."""

    def __init__(self, qtbot):
        self.qtbot, self.answer, self.window = qtbot, "", MainWindow()
        self.space, self.desk, self.slider = self.window.space, self.window.space.desk, self.window.space.k.slider
        self.window.show()
        self.window.activateWindow()
        self.window.start([])
        qtbot.waitUntil(self.window.isActiveWindow)

    @property
    def scene(self):
        return self.window.mode.scene

    @property
    def status(self):
        return self.space.status.summary.text()

    @property
    def labels(self):
        return [swatch.label for swatch in self.desk.swatches.swatches]

    def until(self, done):
        self.qtbot.waitUntil(lambda: bool(done()), timeout=60_000)

    def settle(self):
        def check():
            busy = {number: lane.progress for number, lane in enumerate(self.space.lanes) if lane.busy}
            assert self.window.idle, f"lanes {busy}, scatter {self.desk.scatter.pending}, {self.space.document.state}"

        self.qtbot.waitUntil(check, timeout=60_000)

    def drop(self, *things, wait=True):
        mime = things[0] if isinstance(things[0], QMimeData) else QMimeData()
        if mime is not things[0]:
            mime.setUrls([QUrl(x) if isinstance(x, str) else QUrl.fromLocalFile(x) for x in things])
        middle, action = self.window.rect().center(), Qt.DropAction.CopyAction
        QApplication.sendEvent(self.window, enter := QDragEnterEvent(QPointF(middle), action, mime, LEFT, PLAIN))
        assert enter.isAccepted()
        QApplication.sendEvent(self.window, QDropEvent(QPointF(middle), action, mime, LEFT, PLAIN))
        if wait:
            self.settle()

    def do(self, name, answer="", wait=True):
        self.answer = str(answer)
        assert self.space.actions[name].isEnabled()
        self.space.actions[name].trigger()
        if wait:
            self.settle()

    def type(self, widget, text):
        widget.setFocus()
        widget.selectAll()
        QTest.keyClicks(widget, str(text))
        QTest.keyClick(widget, Qt.Key.Key_Return)
        self.settle()

    def set_k(self, k):
        self.type(self.space.k.box, k)

    def choose(self, field, value):
        box = self.window.mode.form.controls.get(field) or getattr(self.window.mode.form, field)
        box.setCurrentIndex(box.findData(value))
        self.settle()

    def click(self, widget, point=None, modifier=PLAIN):
        QTest.mouseClick(widget, LEFT, modifier, point or widget.rect().center())
        self.settle()

    def drag(self, widget, start, end):
        QTest.mousePress(widget, LEFT, pos=start)
        QTest.mouseMove(widget, (start + end) / 2)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, pos=end)
        self.settle()

    def on_slider(self, share):
        return QPoint(round(share * self.slider.width()), self.slider.height() // 2)

    def on_swatch(self, number):
        return self.desk.swatches.visualRect(self.desk.swatches.model().index(number)).center()

    def on_chart(self, chart, x, y):
        return chart.mapFromScene(chart.box.mapViewToScene(QPointF(x, y)))

    def click_swatches(self, *numbers):
        for place, number in enumerate(numbers):
            self.click(self.desk.swatches.viewport(), self.on_swatch(number), Qt.ControlModifier if place else PLAIN)

    def close(self):
        self.window.close()
        assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    users = []
    monkeypatch.setattr(platformdirs, "user_config_path", lambda *_, **__: tmp_path / "config")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *asked: (users[-1].answer, asked[-1]))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([users[-1].answer], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: users[-1].answer)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    QApplication.setStyle("Fusion")
    yield lambda: users.append(User(qtbot)) or users[-1]
    for user in users:
        user.close()
        user.window.deleteLater()
    QApplication.clipboard().clear()
    qtbot.wait(1)


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def picture(tmp_path):
    return saved(photo(), tmp_path / "photo.png")
