"""The tabs of charts: inertia against iteration, and measures against K."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QTabWidget

from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.gui.actions import action
from kmeans_studio.gui.lanes import Task, Work
from kmeans_studio.gui.open_work import OpenWork
from kmeans_studio.gui.views.chart import Chart
from kmeans_studio.gui.views.inertia_view import InertiaView
from kmeans_studio.gui.views.k_chart import KChart
from kmeans_studio.gui.widgets import button, named

T = TypeVar("T")
ELBOW_TIP = "Inertia against K. Past the elbow, more clusters gain little. Click to adopt a K."


class Charting(NamedTuple, Generic[T]):
    """How to fill a chart against K."""

    depends_on: Hashable
    work: Work[T]  # the details of its progress may be parts of its value
    show: Callable[[T], None]


class Charts(QTabWidget):
    def __init__(self, work: OpenWork) -> None:
        super().__init__(documentMode=True)
        named(self, "Charts")
        named(self.tabBar(), "Charts")
        self._work = work
        self._sources: dict[KChart, Callable[[], Charting]] = {}
        self._charted: dict[KChart, Hashable] = {}
        self.inertia = InertiaView()
        self._add(self.inertia, "Inertia", "The sum of squared distances, after each iteration. Click to see one.")
        self.replay = action(
            self,
            "replay",
            "Re&play the fit",
            self._toggle_replay,
            keys="Ctrl+R",
            icon="play",
            tip="Watch the iterations in all the views",
            short="Replay",
            checkable=True,
            on_screen=True,
        )
        self.export = action(self, "export_chart", "Export c&hart…", lambda: export_chart(work, self.chart))
        self.setCornerWidget(button(self.replay))

        self.inertia.iteration_clicked.connect(work.show_iteration)
        self.currentChanged.connect(self._fill)
        work.iterated.connect(self.inertia.extend)
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._show_scene)
        work.settled.connect(self._fill_if_idle)
        work.unsettled.connect(work.services.lanes.charting.cancel)

    @property
    def chart(self) -> Chart:
        chart = self.currentWidget()
        assert isinstance(chart, Chart)
        return chart

    def add_k_chart(self, chart: KChart, title: str, tip: str, source: Callable[[], Charting]) -> None:
        self._sources[chart] = source
        self._add(chart, title, tip)
        chart.k_clicked.connect(self._work.choose_k)

    def offer(self, chart: KChart, offered: bool) -> None:
        if not offered and self.chart is chart:
            self.setCurrentWidget(self.inertia)
        self.setTabVisible(self.indexOf(chart), offered)

    def _add(self, chart: Chart, title: str, tip: str) -> None:
        self.setTabToolTip(self.addTab(chart, title), tip)

    def _toggle_replay(self) -> None:
        self.setCurrentWidget(self.inertia)
        self._work.toggle_replay()

    def _show_state(self) -> None:
        self.replay.setEnabled(self._work.can_replay)
        self.replay.setChecked(self._work.is_replaying)
        for chart in self._sources:
            chart.mark(self._work.k_state().k or 1)

    def _show_scene(self) -> None:
        scene = self._work.scene
        final = self._work.final
        self.export.setEnabled(scene is not None)
        if scene is None:
            self.inertia.show_history(())
            self._charted.clear()
            for chart in self._sources:
                chart.clear_curves()
        elif self._work.iteration is not None and final is not None:
            self.inertia.show_history(final.history, upto=len(scene.history) - 1)
        else:
            self.inertia.show_history(scene.history)

    def _fill_if_idle(self) -> None:
        if not self._work.services.lanes.charting.busy:
            self._fill()

    def _fill(self) -> None:
        """A chart against K costs many fits, so it is made only while it is in sight."""
        chart = self.chart
        if not isinstance(chart, KChart) or self._work.final is None:
            return
        depends_on, work, show = self._sources[chart]()
        if self._charted.get(chart) == depends_on:
            return

        def done(value: object) -> None:
            self._charted[chart] = depends_on
            show(value)

        def show_part(details: list[object]) -> None:
            show(details[-1])

        self._charted.pop(chart, None)
        chart.clear_curves()
        self._work.services.lanes.charting.replace(Task(work, done, on_details=show_part))


def export_scatter_action(work: OpenWork, scatter: Chart) -> QAction:
    made = action(scatter, "export_scatter", "Export sca&tter…", partial(export_chart, work, scatter))
    work.scene_changed.connect(lambda: made.setEnabled(work.scene is not None))
    return made


def export_chart(work: OpenWork, chart: Chart) -> None:
    stem = f"{Path(work.name).stem}-{chart.objectName().removesuffix('_view')}"
    saving = work.services.dialogs.ask_to_save("Export chart", stem, {"PNG": [".png"], "SVG": [".svg"]})
    if saving is not None:
        drawn = chart.as_svg() if saving.kind == "SVG" else chart.as_image()
        work.services.export(partial(_write_drawing, saving.path, drawn), f"Saved {saving.path.name}.")


def _write_drawing(path: Path, drawn: bytes | QImage) -> None:
    if isinstance(drawn, QImage):
        buffer = QBuffer()
        drawn.save(buffer, "PNG")
        drawn = bytes(buffer.data().data())
    write_bytes(path, drawn)
