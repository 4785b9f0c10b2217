"""The tabs beside the plot. A view is filled only while its tab is in sight."""

from PySide6.QtWidgets import QTabWidget

from kmeans_studio.gui.points.counts import CountsView, other_columns
from kmeans_studio.gui.points.open_table import OpenTable
from kmeans_studio.gui.points.rows import RowsView
from kmeans_studio.gui.points.setup import SetupTab
from kmeans_studio.gui.points.steps import StepsTab
from kmeans_studio.gui.views.scroller import Scroller
from kmeans_studio.gui.widgets import named
from kmeans_studio.pipeline.preview.table.scenes import ANY_COLUMN


class Details(QTabWidget):
    def __init__(self, work: OpenTable) -> None:
        super().__init__(documentMode=True)
        named(self, "Details")
        named(self.tabBar(), "Details")
        self._work = work
        self.setup = SetupTab(work)
        self.rows = RowsView()
        self.counts = CountsView()
        self.steps = StepsTab(work)
        self._setup_page = Scroller(self.setup)
        self.addTab(self._setup_page, "Setup")
        self.addTab(self.rows, "Rows")
        self.addTab(self.counts, "Counts")
        self.addTab(self.steps, "Steps")
        self.setTabVisible(self.indexOf(self.steps), False)

        self.currentChanged.connect(self._fill)
        self.rows.points_picked.connect(work.pick)
        self.rows.points_deleted.connect(work.delete_points)
        self.rows.value_typed.connect(lambda point, column, value: work.set_point(point, {column: value}))
        self.counts.column_chosen.connect(lambda column: work.look_at(work.look._replace(counted=column)))
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._fill)
        work.picked_changed.connect(self._show_picked)

    def show_setup(self) -> None:
        self.setTabVisible(self.indexOf(self.steps), False)
        self.setCurrentWidget(self._setup_page)

    def _show_state(self) -> None:
        work = self._work
        is_offered = self.isTabVisible(self.indexOf(self.steps))
        if work.is_stepping and not is_offered:
            self.setTabVisible(self.indexOf(self.steps), True)
            self.setCurrentWidget(self.steps)
        elif is_offered and not work.is_stepping:
            self.show_setup()
        if work.scene is not None:
            self.setTabVisible(self.indexOf(self.counts), bool(other_columns(work.scene)))

    def _fill(self) -> None:
        work = self._work
        scene = work.scene
        shown = self.currentWidget()
        self.rows.show_scene(scene if shown is self.rows else None, editable=work.tool == "editing")
        self.rows.show_picked(work.picked)
        self.counts.show_scene(scene)
        if shown is self.counts and work.look.counted is None:
            work.look_at(work.look._replace(counted=ANY_COLUMN))

    def _show_picked(self) -> None:
        work = self._work
        if work.picked and not work.is_stepping:
            self.setCurrentWidget(self.rows)
        self.rows.show_picked(work.picked)
