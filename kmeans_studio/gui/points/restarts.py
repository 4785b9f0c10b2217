"""Where several starts end, side by side. A click adopts one."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QListView, QListWidget, QListWidgetItem

from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.views.chart import short_number
from kmeans_studio.gui.widgets import as_image, named

PLOT = QSize(100, 84)


class Restarts(QListWidget):
    chosen = Signal(object)  # centres

    def __init__(self) -> None:
        super().__init__(objectName="restart_list", viewMode=QListView.ViewMode.IconMode, iconSize=PLOT, visible=False)
        named(self, "Starts compared", "Where plain k-means ends from each start. Click one to adopt its centres.")
        self.setMovement(QListView.Movement.Static)
        self.setWrapping(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSpacing(3)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(PLOT.height() + 2 * self.fontMetrics().height() + 16)
        self.restarts: Sequence[Any] = ()
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.chosen.emit(self.restarts[self.row(item)].centers))

    def show_restarts(self, restarts: Sequence[Any]) -> None:
        self.clear()
        self.restarts, least = restarts, min((restart.inertia for restart in restarts), default=0)
        for restart in restarts:
            text = f"J = {short_number(restart.inertia)}" + " ★" * (restart.inertia <= least * (1 + 1e-9))
            picture = QPixmap.fromImage(as_image(restart.pixels).copy())
            with QPainter(picture) as painter:
                painter.setPen(self.palette().color(Role.Mid))
                painter.drawRect(picture.rect().adjusted(0, 0, -1, -1))
            self.addItem(QListWidgetItem(QIcon(picture), text))
