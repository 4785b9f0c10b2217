"""What covers the window while something that can be dropped is over it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import QWidget

from kmeans_studio.gui.theme import Role, mix
from kmeans_studio.gui.widgets import scaled_font


class DropSign(QWidget):
    def __init__(self, covered: QWidget) -> None:
        super().__init__(covered, visible=False)
        self._covered = covered
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def showEvent(self, event: QShowEvent) -> None:
        self.setGeometry(self._covered.rect())
        self.raise_()

    def paintEvent(self, event: QPaintEvent) -> None:
        accent = self.palette().color(Role.Highlight)
        wash = mix(self.palette().color(Role.Base), accent, 0.12)
        wash.setAlpha(235)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(accent, 3, Qt.PenStyle.DashLine))
            painter.setBrush(wash)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(8, 4, -8, -4), 14, 14)
            painter.setPen(self.palette().color(Role.Text))
            painter.setFont(scaled_font(self, 2.4, bold=True))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drop to open")
