"""The plot with its tools, and the comparison of starts that can take its place."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFrame, QLabel, QStackedWidget

from kmeans_studio.gui.actions import action, menu
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.points.open_table import OpenTable, Tool, when_ready
from kmeans_studio.gui.points.plot import PointPlot
from kmeans_studio.gui.points.starts import StartsView
from kmeans_studio.gui.points.steps import StepStrip
from kmeans_studio.gui.views.tool_row import ToolRow
from kmeans_studio.gui.widgets import (
    GAP,
    STRETCH,
    button,
    choice,
    fill_column,
    menu_button,
    row,
    set_quietly,
    with_role,
)
from kmeans_studio.pipeline.preview.table.scenes import Comparison, Ending

_PRINCIPAL = ""
_EDIT_TIP = "With two columns ticked: click to add a point, drag to move one, and right-click to delete one"


class PlotPanel(QFrame):
    def __init__(self, work: OpenTable, export_film: QAction) -> None:
        super().__init__()
        with_role(self, "card")
        self._work = work
        self._listed: Sequence[str] = ()  # the columns in the boxes for the axes
        self._compared: Comparison | None = None
        self.plot = PointPlot(work.services.lanes.rastering)
        self.starts = StartsView()
        self.steps = StepStrip(work, export_film)
        self.across = choice("Across", "The column that the plot shows across.", {})
        self.up = choice("Up", "The column that the plot shows upwards.", {})
        self._make_actions()
        self._lay_out()

        for box, other in ((self.across, self.up), (self.up, self.across)):
            box.activated.connect(partial(self._choose_axis, box, other))
        self.plot.center_clicked.connect(self._click_center)
        self.plot.center_dragged.connect(work.drag_center)
        self.plot.point_clicked.connect(lambda point: work.pick([point]))
        self.plot.point_added.connect(work.add_point)
        self.plot.point_dragged.connect(work.drag_point)
        self.plot.points_deleted.connect(work.delete_points)
        self.starts.chosen.connect(self._adopt)
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._show_scene)
        work.picked_changed.connect(lambda: self.plot.show_picked(work.picked))
        work.settled.connect(self._compare_if_wanted)
        work.unsettled.connect(work.services.lanes.measuring.cancel)

    def _make_actions(self) -> None:
        self.edit = action(
            self,
            "edit_points",
            "E&dit points",
            partial(self._toggle, "editing"),
            keys="Ctrl+D",
            icon="pencil",
            tip=_EDIT_TIP,
            checkable=True,
        )
        self.compare = action(
            self,
            "compare",
            "&Compare starts",
            partial(self._toggle, "comparing"),
            icon="stack",
            tip="See where plain k-means ends, from three ways of starting",
            checkable=True,
        )
        self.fit = action(self, "fit", "&Fit", self.plot.fit, keys="Ctrl+0", icon="fit", tip="Show all the points")
        self.trails = action(self, "trails", "&Trails of the centres", self._toggle_trails, checkable=True)
        self.lines = action(self, "lines", "&Lines from points to centres", self._toggle_lines, checkable=True)

    def _lay_out(self) -> None:
        for box in (self.across, self.up):
            box.setMaximumWidth(220)
        self._axes = row((self.up, 1), QLabel("by"), (self.across, 1))
        show = menu_button("Show", menu(self, "Show", [self.trails, self.lines]), "What is drawn over the points.")
        edit, compare, step = (button(each) for each in (self.edit, self.compare, self.steps.stepper.toggle))
        fit = button(self.fit, text=False)
        self._axes.setMaximumWidth(400)
        tools = ToolRow((self._axes, 100), show, fit, STRETCH, edit, compare, step, shrinking=[[edit, compare], [step]])
        self._stack = QStackedWidget()
        self._stack.addWidget(self.plot)
        self._stack.addWidget(self.starts)
        fill_column(self, tools, (self._stack, 1), self.steps, gap=2)
        self.setContentsMargins(GAP, GAP, GAP, GAP)

    def _show_state(self) -> None:
        work = self._work
        columns = work.columns if work.is_open else ()
        is_fitted = work.settings.model is None
        is_editing = work.tool == "editing" and len(columns) == 2
        self.edit.setEnabled(len(columns) == 2)
        self.edit.setChecked(is_editing)
        self.plot.set_editable(is_editing)
        self.compare.setEnabled(is_fitted and not (work.scene and work.scene.hint))
        self.compare.setChecked(work.tool == "comparing")
        self._stack.setCurrentWidget(self.starts if work.tool == "comparing" else self.plot)
        look = work.look
        self.trails.setChecked(work.is_stepping if look.trails is None else look.trails)
        self.lines.setChecked(work.is_stepping and len(columns) > 1 if look.lines is None else look.lines)
        if work.final is None and self._compared is not None:
            self._show_comparison(None)

    def _show_scene(self) -> None:
        scene = self._work.scene
        self.plot.show_scene(scene, self._work.selected)
        self.plot.show_picked(self._work.picked)
        columns = scene.points.columns if scene else ()
        if columns != self._listed:
            self._list_axes(columns)
        plotted = scene.projection.columns if scene else None
        for axis, box in enumerate((self.across, self.up)):
            set_quietly(box, columns[plotted[axis]] if plotted else _PRINCIPAL)

    def _list_axes(self, columns: Sequence[str]) -> None:
        self._listed = columns
        for box, principal in ((self.across, "Principal axis 1"), (self.up, "Principal axis 2")):
            box.clear()
            if len(columns) > 2:
                box.addItem(principal, _PRINCIPAL)
            for name in columns:
                box.addItem(name, name)
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 4 * GAP)
        self._axes.setVisible(len(columns) > 1)

    def _choose_axis(self, box: QComboBox, other: QComboBox, _: int) -> None:
        """The principal axes come as a pair, and a column is never plotted against itself."""
        chosen = box.currentData()
        axes = None
        if chosen != _PRINCIPAL:
            if other.currentData() in (_PRINCIPAL, chosen):
                set_quietly(other, next(name for name in self._listed if name != chosen))
            axes = self.across.currentData(), self.up.currentData()
        self._work.look_at(self._work.look._replace(axes=axes))

    def _click_center(self, place: int) -> None:
        self._work.pick(())
        self._work.toggle_selected(place)

    def _toggle(self, tool: Tool) -> None:
        self._work.use_tool(None if self._work.tool == tool else tool)

    def _toggle_trails(self) -> None:
        self._work.look_at(self._work.look._replace(trails=self.trails.isChecked()))

    def _toggle_lines(self) -> None:
        self._work.look_at(self._work.look._replace(lines=self.lines.isChecked()))

    def _compare_if_wanted(self) -> None:
        work = self._work
        if work.tool != "comparing":
            return
        if self._compared is None:
            self.starts.show_comparison(None)
        compare = when_ready(partial(work.preview.comparison, work.settings, work.look))
        work.services.lanes.measuring.replace(Task(compare, self._show_comparison))

    def _show_comparison(self, comparison: Comparison | None) -> None:
        if comparison is not self._compared:
            self._compared = comparison
            self.starts.show_comparison(comparison)

    def _adopt(self, ending: Ending) -> None:
        self._work.use_tool(None)
        self._work.place_centers(ending.start, self._work.is_stepping)
