"""The status line: the result's figures, what is under the pointer, and the work in progress."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QProgressBar, QStatusBar

from kmeans_studio.gui.lanes import Lane
from kmeans_studio.gui.theme import Role
from kmeans_studio.gui.widgets import GAP, Text, button, named, row

_PATIENCE = 150  # milliseconds; quicker work would only make the bar flicker


class StatusLine(QStatusBar):
    def __init__(self, lanes: Sequence[Lane], cancel: QAction) -> None:
        """The first of the `lanes` that is busy is the one reported."""
        super().__init__(sizeGripEnabled=False)
        self.summary = named(Text(quiet=True), "Result")
        self.pointer = named(Text(quiet=True), "Under the pointer")
        self.pointer.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.stage = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.bar = named(QProgressBar(textVisible=False, maximumWidth=140, maximumHeight=6), "Progress")
        self._working = row(self.stage, self.bar, button(cancel))
        line = row((self.summary, 3), (self.pointer, 2), self._working, gap=2 * GAP)
        line.setContentsMargins(GAP, 0, GAP, 0)
        line.setMinimumHeight(self._working.sizeHint().height())
        self._working.hide()
        self.addWidget(line, 1)
        self._lanes = lanes
        self._timer = QTimer(self, interval=_PATIENCE)
        self._timer.timeout.connect(self._report)
        self._flash = QTimer(self, singleShot=True, interval=4000)
        self._flash.timeout.connect(self.show_pointer)
        for lane in lanes:
            lane.changed.connect(self._on_change)

    def flash(self, text: str) -> None:
        """Say that something was done, for a few seconds."""
        self.pointer.setForegroundRole(Role.WindowText)
        self.pointer.setText(text)
        self._flash.start()

    def show_pointer(self, text: str = "") -> None:
        if not self._flash.isActive():
            self.pointer.setForegroundRole(Role.PlaceholderText)
            self.pointer.setText(text)

    def _on_change(self) -> None:
        if not any(lane.busy for lane in self._lanes):
            self._timer.stop()
            self._working.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _report(self) -> None:
        busy = (lane.progress for lane in self._lanes if lane.busy and lane.progress.stage != "Drafting")
        if progress := next(busy, None):
            self.stage.setText(f"{progress.stage or 'Working'}…")
            self.bar.setRange(0, 0 if progress.fraction is None else 1000)
            self.bar.setValue(round(1000 * (progress.fraction or 0)))
            self._working.show()
