"""The K slider and its number box."""

from math import exp, log

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSlider, QStyle, QStyleOptionSlider, QWidget

from kmeans_studio.gui.widgets import GAP, button, named, number_box, set_quietly
from kmeans_studio.settings.limits import MAX_COLOURS

_TRACK = 10_000
_EASE = 3  # added before the logarithm, or K = 1 to 2 would take an eighth of the track
_SLIDER = QStyle.ComplexControl.CC_Slider


class KSlider(QSlider):
    """Its value is K, but its handle moves on a logarithmic scale, so each small K is easy to hit."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal, minimum=1, maximum=MAX_COLOURS, pageStep=8, objectName="k_slider")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._grip = self._wheel = 0.0

    def _span(self) -> float:
        return log((self.maximum() + _EASE) / (1 + _EASE)) or 1.0

    def _option(self, share: float) -> QStyleOptionSlider:
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        option.minimum, option.maximum = 0, _TRACK
        option.sliderPosition = option.sliderValue = round(share * _TRACK)
        option.subControls = QStyle.SubControl.SC_SliderGroove | QStyle.SubControl.SC_SliderHandle
        return option

    def _share(self) -> float:
        return log((self.sliderPosition() + _EASE) / (1 + _EASE)) / self._span()

    def _handle(self, share: float) -> QRect:
        return self.style().subControlRect(_SLIDER, self._option(share), QStyle.SubControl.SC_SliderHandle, self)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.style().drawComplexControl(_SLIDER, self._option(self._share()), painter, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            handle, x = self._handle(self._share()), event.position().x()
            self._grip = x - handle.center().x() if handle.left() <= x <= handle.right() else 0
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            start, end = self._handle(0).center().x(), self._handle(1).center().x()
            share = min(max((event.position().x() - self._grip - start) / (end - start or 1), 0), 1)
            self.setSliderPosition(round((1 + _EASE) * exp(share * self._span()) - _EASE))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel += (event.angleDelta().y() or -event.angleDelta().x()) / 120
        notches, self._wheel = int(self._wheel), self._wheel - int(self._wheel)
        self.setValue(self.value() + notches * max(1, self.value() // 32))


class KControl(QWidget):
    dragged = Signal(int)
    chosen = Signal(int, bool)  # K, and whether it may be one tick of a longer gesture

    def __init__(self, auto: QAction) -> None:
        super().__init__()
        self.slider = named(KSlider(), "K", "How many colours or clusters. The arrow keys step by one.")
        self.box = number_box("K as a number", "Type a number and press Enter.", 1, MAX_COLOURS)
        self._label = QLabel("Colours")
        self._label.setBuddy(self.slider)
        layout = QHBoxLayout(self, spacing=2 * GAP)
        layout.setContentsMargins(3 * GAP, 0, GAP, 0)
        for widget in (self._label, self.slider, self.box, button(auto, raised=True)):
            layout.addWidget(widget, int(widget is self.slider))
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(lambda: self.chosen.emit(self.slider.value(), False))
        self.box.valueChanged.connect(self.slider.setValue)

    def _slid(self, k: int) -> None:
        set_quietly(self.box, k)
        if self.slider.isSliderDown():
            self.dragged.emit(k)
        else:
            self.chosen.emit(k, True)

    def show_k(self, k: int) -> None:
        if not self.slider.isSliderDown():
            set_quietly(self.slider, k)
            set_quietly(self.box, k)

    def set_scale(self, label: str, most: int) -> None:
        self._label.setText(label)
        for control in (self.slider, self.box):
            control.blockSignals(True)
            control.setMaximum(max(1, most))
            control.blockSignals(False)
