import gc
import subprocess
import sys

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QThread, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMenu

from kmeans_studio.gui.dialogs import Dialogs
from kmeans_studio.gui.housekeeping import Housekeeper
from kmeans_studio.gui.window import MainWindow
from kmeans_studio.shell import quoted
from tests.making import photo, saved

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def actions_in(widget):
    for action in widget.actions():
        submenu = QMenu.menuInAction(action)
        yield from actions_in(submenu) if submenu else [action]


class User:
    """Works a real window through events. Only the system's dialogs are answered for it."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.answer = ""
        self.window = MainWindow()
        Housekeeper(self.window)
        self.images = self.window.images
        self.slider = self.window.toolbar.k.slider
        self.k_box = self.window.toolbar.k.box
        self.message = self.window.services.messages.bar
        self.swatches = self.images.workbench.view
        self.view = self.images.picture.view
        self.window.show()
        self.window.activateWindow()
        self.window.start([])
        qtbot.waitUntil(self.window.isActiveWindow)

    @property
    def work(self):
        return self.window.page.work

    @property
    def scene(self):
        return self.work.scene

    @property
    def status(self):
        return self.window.services.messages.status.summary.text()

    @property
    def labels(self):
        return [swatch.label for swatch in self.swatches.swatches]

    @property
    def actions(self):
        """Those that are in the menus now, by name."""
        return {action.objectName(): action for action in actions_in(self.window.menuBar()) if action.objectName()}

    def action(self, name):
        return self.actions.get(name) or self.window.findChild(QAction, name)

    def until(self, done):
        self.qtbot.waitUntil(lambda: bool(done()), timeout=60_000)

    def settle(self):
        def check():
            busy = {name: lane.progress for name, lane in vars(self.window.services.lanes).items() if lane.busy}
            assert self.window.idle, f"lanes {busy}, {self.window.page and self.work.project}"

        self.qtbot.waitUntil(check, timeout=60_000)

    def run_copied_command(self, *more):
        """In the system's shell, as if it were pasted."""
        self.do("copy_command")
        program = quoted([sys.executable, "-m", "kmeans_studio"])
        command = QApplication.clipboard().text().replace("kmeans-studio", program, 1)
        return subprocess.run(
            f"{command} {quoted(list(map(str, more)))}", shell=True, check=True, stdout=subprocess.PIPE
        )

    def drop(self, *things, wait=True):
        mime = things[0] if isinstance(things[0], QMimeData) else QMimeData()
        if mime is not things[0]:
            mime.setUrls([QUrl(x) if isinstance(x, str) else QUrl.fromLocalFile(x) for x in things])
        middle, action = self.window.rect().center(), Qt.DropAction.CopyAction
        QApplication.sendEvent(self.window, enter := QDragEnterEvent(middle, action, mime, LEFT, PLAIN))
        assert enter.isAccepted() and self.window.drop_sign.isVisible()
        QApplication.sendEvent(self.window, QDropEvent(QPointF(middle), action, mime, LEFT, PLAIN))
        assert not self.window.drop_sign.isVisible()
        if wait:
            self.settle()

    def do(self, name, answer="", wait=True):
        self.answer = str(answer)
        assert self.action(name).isEnabled()
        self.action(name).trigger()
        if wait:
            self.settle()

    def type(self, widget, text):
        widget.setFocus()
        widget.selectAll()
        QTest.keyClicks(widget, str(text))
        QTest.keyClick(widget, Qt.Key.Key_Return)
        self.settle()

    def set_k(self, k):
        self.type(self.k_box, k)

    def pick(self, box, index):
        """Choose an item of a combo box from its list."""
        box.setCurrentIndex(index)
        box.activated.emit(index)
        self.settle()

    def choose(self, field, value):
        form = self.window.page.form
        box = form.controls.get(field) or getattr(form, field)
        self.pick(box, box.findData(value))

    def click(self, widget, point=None, modifier=PLAIN):
        assert widget.isVisible()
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

    def on_picture(self, x, y):
        return self.view.on_screen(QPointF(x, y)).toPoint()

    def on_swatch(self, number):
        return self.swatches.visualRect(self.swatches.model().index(number)).center()

    def on_chart(self, chart, x, y):
        return chart.mapFromScene(chart.box.mapViewToScene(QPointF(x, y)))

    def click_swatches(self, *numbers):
        for place, number in enumerate(numbers):
            self.click(self.swatches.viewport(), self.on_swatch(number), Qt.ControlModifier if place else PLAIN)

    def close(self):
        self.window.close()
        self.until(lambda: not self.window.isVisible())
        assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))


@pytest.fixture
def launch(qtbot, monkeypatch, kernels):
    users = []
    interval = sys.getswitchinterval()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *asked: (users[-1].answer, asked[-1]))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([users[-1].answer], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: users[-1].answer)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: (users[-1].answer, True))
    monkeypatch.setattr(Dialogs, "confirm", lambda *_: True)
    QApplication.setStyle("Fusion")
    yield lambda: users.append(User(qtbot)) or users[-1]
    for user in users:
        user.close()
        user.window.deleteLater()
    QApplication.clipboard().clear()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # The housekeeper's ways are for the window's process, and the other tests share this one.
    gc.enable()
    sys.setswitchinterval(interval)


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def picture(tmp_path):
    return saved(photo(), tmp_path / "photo.png")
