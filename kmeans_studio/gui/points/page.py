"""The page for a table."""

from dataclasses import replace
from functools import partial
from math import isnan

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter

from kmeans_studio.gui.actions import SEPARATOR, action, menu
from kmeans_studio.gui.charts import ELBOW_TIP, Charting, Charts, export_scatter_action
from kmeans_studio.gui.page import Page, PageMenus
from kmeans_studio.gui.points.details import Details
from kmeans_studio.gui.points.exports import Exports
from kmeans_studio.gui.points.notes import Notes
from kmeans_studio.gui.points.open_table import OpenTable
from kmeans_studio.gui.points.plot_panel import PlotPanel
from kmeans_studio.gui.points.profile import ProfileView
from kmeans_studio.gui.points.read_as import ReadAsDialog
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.views.k_chart import KChart
from kmeans_studio.gui.widgets import GAP, button, card, column, fill_row
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.opened import OpenedTable
from kmeans_studio.pipeline.preview.table.narration import format_inertia
from kmeans_studio.pipeline.preview.table.scenes import PointScene
from kmeans_studio.project.table import TableProject
from kmeans_studio.settings.reading import TableOptions
from kmeans_studio.settings.table import PointSettings

_LEAST_SIDE = 270
_LOSING_HANDWORK = "Reading the table another way discards your names and your edits to points. Go on?"
_MOST_FOR_PROFILE = 0.3  # of the page's height, unless the user gives it more


class TablePage(Page):
    work: OpenTable

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.work = work = OpenTable(self, services)
        self.exports = Exports(work)
        self.notes = Notes(work)
        self.panel = PlotPanel(work, self.exports.film)
        self.profile = ProfileView()
        self.details = Details(work)
        self.charts = Charts(work)
        self.elbow = KChart("Elbow chart", "elbow_view", logarithmic=False)
        self.charts.add_k_chart(self.elbow, "Elbow", ELBOW_TIP, self._elbow_charting)
        self.rename = action(self, "rename", "Re&name cluster", self.profile.rename_current)
        self.read_as = action(
            self, "read_as", "Read &as…", self._ask_how_to_read, tip="Choose the header row, the sheet or the separator"
        )
        self.tool = self._read_as_button = button(self.read_as, raised=True)
        self._is_profile_sized_by_hand = False
        self._lay_out()
        self.menus = self._make_menus()

        self.profile.clusters_selected.connect(lambda places: work.select(tuple(places)))
        self.profile.renamed.connect(work.rename)
        self.profile.center_typed.connect(work.type_center)
        self._centre.splitterMoved.connect(self._leave_profile_size)
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._show_scene)
        work.settled.connect(self._size_profile)

    def open(self, opened: OpenedTable) -> None:
        self._is_profile_sized_by_hand = False
        self.details.show_setup()
        self.work.open(opened)

    @property
    def is_drawing(self) -> bool:
        return self.panel.plot.pending

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._size_profile()

    def _lay_out(self) -> None:
        down = Qt.Orientation.Vertical
        self._centre = QSplitter(down, childrenCollapsible=False, handleWidth=GAP + 2)
        self._centre.addWidget(column(self.notes, (self.panel, 1), gap=GAP + 2))
        self._profile_card = card(self.profile)
        self._centre.addWidget(self._profile_card)
        self._centre.setStretchFactor(0, 1)
        self._side = self.splitter(
            "table_side", down, [(card(self.details), 370, True), (card(self.charts), 310, True)]
        )
        self._side.setMinimumWidth(_LEAST_SIDE)
        parts = [(self._centre, 900, True), (self._side, 370, True)]
        fill_row(self, self.splitter("table_across", Qt.Orientation.Horizontal, parts))
        self.setContentsMargins(GAP + 2, 0, GAP + 2, 0)

    def _make_menus(self) -> PageMenus:
        exports = self.exports
        panel = self.panel
        clusters = [self.rename, exports.use_model, SEPARATOR, self.charts.replay, panel.compare, SEPARATOR]
        return PageMenus(
            exports=[
                exports.table,
                exports.centers,
                exports.model,
                exports.film,
                export_scatter_action(self.work, panel.plot),
                self.charts.export,
            ],
            edit=[self.read_as, panel.edit, SEPARATOR],
            view=[panel.fit, panel.trails, panel.lines],
            own=[menu(self, "&Clusters", [*clusters, *panel.steps.stepper.menu_actions])],
        )

    def _show_state(self) -> None:
        work = self.work
        for part in (self._side, self._profile_card):  # the comparison needs all the room, and they show another run
            part.setVisible(work.tool != "comparing")
        is_read = not work.project.source.example
        self.read_as.setEnabled(is_read)
        self._read_as_button.setVisible(is_read and work.is_open)
        self.rename.setEnabled(work.final is not None and bool(work.final.clusters))
        self.charts.offer(self.elbow, work.settings.model is None and not (work.scene and work.scene.hint))

    def _show_scene(self) -> None:
        scene = self.work.scene
        self.profile.show_scene(scene, self.work.selected)
        self.work.services.messages.status.summary.setText(self._summary(scene) if scene else "")

    def _summary(self, scene: PointScene) -> str:
        parts = [count_of(len(scene.clusters), "cluster"), count_of(scene.points.count, "point")]
        if scene.points.rows_skipped:
            parts.append(f"{count_of(scene.points.rows_skipped, 'row')} skipped")
        if scene.history:
            parts.append(f"inertia {format_inertia(scene.history[-1].inertia)}")
        if not isnan(scene.silhouette):
            parts.append(f"silhouette {scene.silhouette:.2f}")
        fit = scene.clustering.fit if scene.clustering else None
        if fit is not None:
            parts.append(f"{count_of(fit.n_iter, 'iteration')}: {fit.stopped}")
            if self.work.settings.algorithm == "elkan" and fit.batches is None:
                parts.append(f"{fit.skipped:.0%} of distances skipped")
        elif not (scene.lesson or scene.clustering or scene.hint):
            parts.append(self.work.describe_preview())
        return " · ".join(parts)

    def _size_profile(self) -> None:
        """It is as tall as its clusters need. That waits for a result, so that a drag of K does not shake the plot."""
        if self._is_profile_sized_by_hand:
            return
        rows = (self.work.k_state().k or 1) + (0 if self.work.is_stepping else 1)
        wanted = min(self.profile.height_for(rows) + 2 * GAP, round(_MOST_FOR_PROFILE * self.height()))
        self._centre.setSizes([sum(self._centre.sizes()) - wanted, wanted])

    def _leave_profile_size(self) -> None:
        self._is_profile_sized_by_hand = True

    def _elbow_charting(self) -> Charting:
        points = self.work.points
        assert points is not None
        return Charting(points, partial(self.work.preview.sweep, points), self.elbow.show_sweep)

    def _ask_how_to_read(self) -> None:
        project = self.work.project
        source = project.source.data or project.source.paths[0]
        dialog = ReadAsDialog(self.window(), self.work.services.lanes.listing, source, project.reading)
        dialog.options_chosen.connect(partial(self._read_again, project))
        dialog.open()

    def _read_again(self, project: TableProject, options: TableOptions) -> None:
        """Rows and columns may now be others, so only the settings that name none are kept."""
        if options == project.reading:
            return
        old = project.settings
        has_handwork = old.names or old.set_cells or old.drop_rows
        if has_handwork and not self.work.services.dialogs.confirm(_LOSING_HANDWORK):
            return
        settings = PointSettings(model=old.model) if old.model else PointSettings(k=old.k, seed=old.seed)
        self.reopen.emit(replace(project, reading=options, settings=settings))
