"""A panel that is as tall as its contents, until what shares its column has no more room to give."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from kmeans_studio.gui.widgets import with_role

_MOST_OF_WINDOW = 0.46  # of its height, so that long contents do not flatten the charts


class Scroller(QScrollArea):
    def __init__(self, contents: QWidget, always_seen: QWidget | None = None) -> None:
        """`always_seen` is the top part of the contents, for which room is always kept."""
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._contents = with_role(contents, "plain")
        self._always_seen = always_seen
        self.setWidget(contents)

    def sizeHint(self) -> QSize:
        hint = self._contents.sizeHint()
        return QSize(hint.width(), min(hint.height(), round(_MOST_OF_WINDOW * self.window().height())))

    def minimumSizeHint(self) -> QSize:
        height = self._always_seen.sizeHint().height() if self._always_seen else super().minimumSizeHint().height()
        return QSize(self._contents.minimumSizeHint().width(), height)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().eventFilter(watched, event)
