"""The line on what was done to the columns, with its button, over the notices of reading and fitting."""

from pathlib import Path

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from kmeans_studio.gui.actions import action
from kmeans_studio.gui.points.open_table import OpenTable
from kmeans_studio.gui.theme import Role, mix
from kmeans_studio.gui.widgets import GAP, Text, as_tip, button, column, fill_row, named

_MOST_LETTERS = 900


class Notes(QWidget):
    def __init__(self, work: OpenTable) -> None:
        super().__init__(visible=False)
        named(self, "What was done to the table")
        self._work = work
        self.line = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True, minimumWidth=1)
        self.notices = Text(quiet=True)
        self._unfolded = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True, minimumWidth=1, visible=False)
        self._unfolded.setForegroundRole(Role.PlaceholderText)
        self._more = action(self, "notices", "Show all the notices", self._show, icon="arrow-down", checkable=True)
        self._more_button = button(self._more, text=False)
        self.undo = QPushButton()
        self.undo.clicked.connect(self._undo)
        fill_row(self, (column(self.line, self.notices, self._unfolded, gap=0), 1), self._more_button, self.undo)
        self.setContentsMargins(2 * GAP, GAP - 2, GAP, GAP - 2)
        work.settled.connect(self._show)
        work.scene_changed.connect(self._hide_if_empty)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(mix(self.palette().color(Role.Base), self.palette().color(Role.Highlight), 0.1))
            painter.drawRoundedRect(QRectF(self.rect()), 10, 10)

    def _hide_if_empty(self) -> None:
        if self._work.scene is None:
            self.hide()

    def _show(self) -> None:
        scene = self._work.final
        if scene is None:
            return
        line, button_text, button_tip = self._decisions(scene.points.decisions)
        line = " ".join([line, *scene.remarks]).strip()
        self.line.setText(line[:_MOST_LETTERS])
        self.line.setVisible(bool(line))
        self.undo.setText(button_text)
        named(self.undo, button_text, button_tip)
        self.undo.setVisible(bool(button_text))

        is_lesson = scene.lesson is not None or self._work.tool == "comparing"  # they need the room
        notices = "" if is_lesson else " ".join(scene.points.notices)[:_MOST_LETTERS]
        is_unfolded = self._more.isChecked()
        for label, wanted in ((self.notices, not is_unfolded), (self._unfolded, is_unfolded)):
            label.setText(notices)
            label.setVisible(wanted and bool(notices))
        self.notices.setToolTip(as_tip(notices))
        self._more_button.setVisible(bool(notices))
        self.setAccessibleDescription(f"{line} {notices}")
        self.setVisible(bool(line or notices))

    def _decisions(self, decisions: str) -> tuple[str, str, str]:
        """The line, and the text and the tip of its button."""
        settings = self._work.settings
        if settings.model is not None:
            line = f"Labelled by the model {Path(settings.model).name}; nothing was fitted."
            return line, "Fit afresh", "Put the model away, and find clusters in these rows."
        if decisions:
            return decisions, "Undo this", "Take every column of numbers as it is."
        if settings.raw and self._work.preview.table.rows:
            return "Nothing was chosen for you.", "Choose for me", "Leave out codes, and scale columns where needed."
        return "", "", ""

    def _undo(self) -> None:
        if self._work.settings.model is not None:
            self._work.use_model(None)
        else:
            self._work.take_raw(not self._work.settings.raw)
