"""The K slider and its number box."""

from math import exp, log
from typing import NamedTuple

from PySide6.QtCore import QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QLabel, QSlider, QWidget

from kmeans_studio.gui.theme import Role, mix
from kmeans_studio.gui.widgets import GAP, button, fill_row, named, number_box, set_quietly
from kmeans_studio.settings.limits import MAX_COLOURS

_EASE = 3  # added before the logarithm, or K = 1 to 2 would take an eighth of the track
_HANDLE = 9  # its radius
_INSET = _HANDLE + 4  # of the track's ends, which leaves room for the ring of the focus


class KState(NamedTuple):
    """What the K control shows."""

    label: str
    most: int
    k: int | None  # None while it is being found
    is_auto: bool = False
    is_free: bool = True


class KSlider(QSlider):
    """Its value is K, but its handle moves on a logarithmic scale, so each small K is easy to hit."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal, minimum=1, maximum=MAX_COLOURS, pageStep=8, objectName="k_slider")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(90, 2 * _INSET + 2)
        self._grip = 0.0  # how far from the handle's middle it was taken hold of
        self._wheel = 0.0  # the part of a notch that a touchpad has turned

    def _span(self) -> float:
        return log((self.maximum() + _EASE) / (1 + _EASE)) or 1.0

    def _x_of(self, k: int) -> float:
        return _INSET + (self.width() - 2 * _INSET) * log((k + _EASE) / (1 + _EASE)) / self._span()

    def _k_at(self, x: float) -> int:
        share = min(max((x - _INSET) / (self.width() - 2 * _INSET), 0), 1)
        return round((1 + _EASE) * exp(share * self._span()) - _EASE)

    def paintEvent(self, event: QPaintEvent) -> None:
        middle = self.height() / 2
        handle = QPointF(self._x_of(self.sliderPosition()), middle)
        accent = self.palette().color(Role.Highlight)
        track = mix(self.palette().color(Role.Window), self.palette().color(Role.Text), 0.18)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, end in ((track, QPointF(self.width() - _INSET, middle)), (accent, handle)):
                painter.setPen(QPen(colour, 6, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(_INSET, middle), end)
            if self.hasFocus():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(mix(self.palette().color(Role.Window), accent, 0.3))
                painter.drawEllipse(handle, _INSET, _INSET)
            painter.setPen(QPen(accent, 2))
            painter.setBrush(QColor("white"))
            painter.drawEllipse(handle, _HANDLE - 1, _HANDLE - 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            offset = event.position().x() - self._x_of(self.sliderPosition())
            self._grip = offset if abs(offset) <= _HANDLE else 0
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderPosition(self._k_at(event.position().x() - self._grip))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel += (event.angleDelta().y() or -event.angleDelta().x()) / 120
        notches = int(self._wheel)
        self._wheel -= notches
        self.setValue(self.value() + notches * max(1, self.value() // 32))


class KControl(QWidget):
    dragged = Signal(int)
    chosen = Signal(int, bool)  # K, and whether it may be one tick of a longer gesture

    def __init__(self, auto: QAction) -> None:
        super().__init__()
        self.slider = named(KSlider(), "K", "How many colours or clusters. The arrow keys step by one.")
        self.box = number_box("K as a number", "Type a number and press Enter.", 1, MAX_COLOURS)
        self.box.setMaximumWidth(self.fontMetrics().horizontalAdvance("256") * 2 + 20)
        self._label = QLabel()
        self._label.setBuddy(self.slider)
        fill_row(self, self._label, (self.slider, 1), self.box, button(auto, raised=True))
        self.setContentsMargins(GAP, 0, 0, 0)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(lambda: self.chosen.emit(self.slider.value(), False))
        self.box.valueChanged.connect(self.slider.setValue)

    def show_state(self, state: KState) -> None:
        self._label.setText(state.label)
        self.setEnabled(state.is_free)
        if self.slider.isSliderDown():
            return
        for control in (self.slider, self.box):
            with QSignalBlocker(control):
                # Setting what is there already would wipe a number that is being typed.
                if control.maximum() != state.most:
                    control.setMaximum(max(1, state.most))
                if state.k is not None and control.value() != state.k:
                    control.setValue(state.k)

    def _slid(self, k: int) -> None:
        set_quietly(self.box, k)
        if self.slider.isSliderDown():
            self.dragged.emit(k)
        else:
            self.chosen.emit(k, True)
