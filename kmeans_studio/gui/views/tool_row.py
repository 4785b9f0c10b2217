"""A row of buttons that give up their text, and keep their icons, as it narrows."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QToolButton, QWidget

from kmeans_studio.gui.widgets import Item, fill_row

_WITH_TEXT = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
_ICON_ONLY = Qt.ToolButtonStyle.ToolButtonIconOnly


class ToolRow(QWidget):
    def __init__(self, *items: Item, shrinking: Sequence[Sequence[QToolButton]]) -> None:
        """`shrinking` lists the sets of buttons that lose their text together, the first to lose it first."""
        super().__init__()
        self._shrinking = shrinking
        self._least_width = 0
        fill_row(self, *items, gap=2)

    def minimumSizeHint(self) -> QSize:
        return QSize(self._least_width, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self._fit()
        return super().event(event)

    def _fit(self) -> None:
        """Widths are reckoned and not tried, since each change of a button would ask for this again."""
        shown = [[each for each in buttons if each.isVisibleTo(self)] for buttons in self._shrinking]
        texts = [sum(map(self._text_width, buttons)) for buttons in shown]
        with_text = [each for buttons in shown for each in buttons if each.toolButtonStyle() == _WITH_TEXT]
        text_shown = sum(map(self._text_width, with_text))
        least = super().minimumSizeHint().width() - text_shown
        needed = super().sizeHint().width() - text_shown + sum(texts)
        for buttons, text in zip(self._shrinking, texts, strict=True):
            fits = needed <= self.width()
            for each in buttons:
                each.setToolButtonStyle(_WITH_TEXT if fits else _ICON_ONLY)
            needed -= 0 if fits else text
        if least != self._least_width:
            self._least_width = least
            self.updateGeometry()

    def _text_width(self, tool: QToolButton) -> int:
        """What Qt adds to a tool button for its text."""
        metrics = tool.fontMetrics()
        text = metrics.size(Qt.TextFlag.TextShowMnemonic, tool.text()).width()
        return text + 2 * metrics.horizontalAdvance(" ") + 4
