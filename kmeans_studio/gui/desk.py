"""Where the views sit. Images and points share them, and each brings the panels that are its own."""

from itertools import pairwise
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import (
    QFrame,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from kmeans_studio.gui.actions import Actions
from kmeans_studio.gui.lanes import Lane
from kmeans_studio.gui.views.chart import Chart
from kmeans_studio.gui.views.image_view import ImageView
from kmeans_studio.gui.views.inertia_view import InertiaView
from kmeans_studio.gui.views.k_chart import KChart
from kmeans_studio.gui.views.message_bar import MessageBar
from kmeans_studio.gui.views.palette_view import PaletteView
from kmeans_studio.gui.views.scatter_view import ScatterView
from kmeans_studio.gui.views.welcome import Welcome
from kmeans_studio.gui.widgets import GAP, button, column, named

_SIZES = {"across": [210, 730, 340], "centre": [520, 120], "side": [300, 240]}


class Panels(NamedTuple):
    """What one kind of source puts on the desk."""

    stage: QWidget  # the centre
    palette_tools: QWidget
    aside: QWidget  # the top of the side
    settings: QWidget
    scatter_home: QWidget  # one of these, or a part of one, whose layout ends with the scatter


class _Slot(QWidget):
    """Shows one of the widgets that it was given, and takes that one's size."""

    def __init__(self) -> None:
        super().__init__()
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)

    def show_only(self, widget: QWidget) -> None:
        if widget.parent() is not self:
            self._layout.addWidget(widget)
        for child in self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
            child.setVisible(child is widget)


class _Scroller(QScrollArea):
    """As tall as its contents, until the charts above it have no more room to give."""

    def __init__(self, contents: QWidget) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._contents = contents
        self.setWidget(contents)

    def sizeHint(self) -> QSize:
        return self._contents.sizeHint()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().eventFilter(watched, event)


class Desk:
    def __init__(self, actions: Actions, raster_lane: Lane) -> None:
        self.welcome, self.picture, self.swatches = Welcome(actions["open"]), ImageView(), PaletteView()
        self.scatter, self.inertia = ScatterView(raster_lane), InertiaView()
        self.elbow = KChart("Elbow chart", "elbow_view", logarithmic=False)
        self.tradeoff = KChart("Size chart", "size_view", logarithmic=True)
        self.message, self.notices = MessageBar("Message"), MessageBar("Notices")
        self.charts = named(QTabWidget(documentMode=True), "Charts")
        for chart, title, tip in (
            (self.inertia, "Inertia", "The sum of squared distances, after each iteration. Click to see one."),
            (self.elbow, "Elbow", "Inertia against K. Past the elbow, more clusters gain little. Click to adopt a K."),
            (self.tradeoff, "Size", "File size and error (100 minus the quality) against K. Click to adopt a K."),
        ):
            self.charts.setTabToolTip(self.charts.addTab(chart, title), tip)
        named(self.charts.tabBar(), "Charts")
        self.charts.setCornerWidget(button(actions["replay"]))

        self.files = _Slot()
        self._slots = stage, tools, aside, settings = _Slot(), _Slot(), _Slot(), _Slot()
        picture = column((stage, 1), self.notices, gap=0)
        centre = _splitter(Qt.Orientation.Vertical, 0, picture, column(tools, (self.swatches, 1), gap=2))
        side = _splitter(Qt.Orientation.Vertical, None, aside, self.charts)
        side.setMinimumWidth(300)
        across = _splitter(
            Qt.Orientation.Horizontal, 1, self.files, centre, column((side, 1), _Scroller(settings), gap=0)
        )
        across.setContentsMargins(GAP, 0, GAP, 0)
        self._splitters = {"across": across, "centre": centre, "side": side}
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(across)
        self.whole = column(self.message, (self._pages, 1), gap=2)
        self.files.hide()

    @property
    def chart(self) -> Chart:
        return self.charts.currentWidget()  # type: ignore[return-value]

    def show_panels(self, panels: Panels | None) -> None:
        """None shows the empty window."""
        if panels is not None:
            for slot, panel in zip(self._slots, panels, strict=False):
                slot.show_only(panel)
            if self.scatter.parent() is not panels.scatter_home:
                panels.scatter_home.layout().addWidget(self.scatter, 1)  # type: ignore[union-attr]
                self.scatter.show()
        self._pages.setCurrentIndex(panels is not None)
        # Children are listed in the order of their layouts, which moving the panels about has not kept for Tab.
        stops = [x for x in self.whole.findChildren(QWidget) if x.focusPolicy() & Qt.FocusPolicy.TabFocus]
        for first, second in pairwise(x for x in stops if x.window() is self.whole.window() and not x.focusProxy()):
            QWidget.setTabOrder(first, second)

    def offer_charts(self, elbow: bool, tradeoff: bool) -> None:
        for chart, offered in ((self.elbow, elbow), (self.tradeoff, tradeoff)):
            if not offered and self.chart is chart:
                self.charts.setCurrentIndex(0)
            self.charts.setTabVisible(self.charts.indexOf(chart), offered)

    def sizes(self) -> dict[str, list[int]]:
        return {name: splitter.sizes() for name, splitter in self._splitters.items()}

    def set_sizes(self, sizes: dict[str, Any]) -> None:
        """Anything that is missing, hidden or damaged takes its usual size."""
        for name, usual in _SIZES.items():
            saved = sizes.get(name)
            saved = saved if isinstance(saved, list) and len(saved) == len(usual) else usual
            sound = [x if type(x) is int and 0 < x < 2**15 else y for x, y in zip(saved, usual, strict=True)]
            self._splitters[name].setSizes(sound)


def _splitter(direction: Qt.Orientation, growing: int | None, *widgets: QWidget) -> QSplitter:
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=GAP)
    for place, widget in enumerate(widgets):
        splitter.addWidget(widget)
        splitter.setStretchFactor(place, int(growing in (place, None)))
    return splitter
