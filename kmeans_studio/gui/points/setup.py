"""The Setup tab: the columns, how they are scaled, and how the clusters are found."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QWidget

from kmeans_studio.gui.points.column_picker import ColumnPicker, entries_of
from kmeans_studio.gui.points.open_table import OpenTable
from kmeans_studio.gui.points.starts import WAY_NAMES
from kmeans_studio.gui.views.settings_form import SettingsForm, tip_of
from kmeans_studio.gui.widgets import GAP, STRETCH, as_caption, fill_column, menu_button, named, row, set_quietly
from kmeans_studio.options.table import TABLE_OPTIONS

_GIVEN = "given"


class StartBox(QComboBox):
    def __init__(self, work: OpenTable) -> None:
        super().__init__()
        named(self, "Start", "Where the centres begin. Given centres can be dragged or typed.")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        for init, name in [*reversed(WAY_NAMES.items()), (_GIVEN, "Given centres")]:
            self.addItem(name, init)
        self._work = work
        self.activated.connect(self._choose)
        work.changed.connect(self._show)

    def _show(self) -> None:
        init = self._work.settings.init
        set_quietly(self, init if isinstance(init, str) else _GIVEN)

    def _choose(self) -> None:
        scene = self._work.scene
        if self.currentData() == _GIVEN:
            self._work.place_centers(scene.centers if scene else (), stepping=True)
        else:
            self._work.set_fields("Start", {"init": self.currentData()})


class SetupTab(QWidget):
    def __init__(self, work: OpenTable) -> None:
        super().__init__()
        self._work = work
        self.columns = ColumnPicker()
        self.standardize = named(QCheckBox("Standardize"), "Standardize", tip_of(TABLE_OPTIONS["standardize"]))
        self.log_menu = QMenu(self)
        self.log_menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        log = menu_button("Logarithm", self.log_menu, "Cluster the log of columns in which a few values are huge.")

        self.form = SettingsForm()
        self.start = StartBox(work)
        self.form.form.addRow("Start", self.start)
        self.form.add_fold()
        self.form.add_whole(TABLE_OPTIONS["n_init"], 1, 1000)
        for name in ("swaps", "method", "algorithm"):
            self.form.add_option(TABLE_OPTIONS[name])
        self.form.add_whole(TABLE_OPTIONS["batch_size"], 1, 10**6)
        self.form.add_whole(TABLE_OPTIONS["seed"], 0, 2**31 - 1)
        fill_column(self, (self.columns, 100), row(self.standardize, STRETCH, log), self.form, STRETCH)
        self.setContentsMargins(GAP, GAP, GAP, 0)

        self.columns.chosen.connect(work.choose_columns)
        self.standardize.clicked.connect(lambda on: work.set_fields("Standardize", {"standardize": on}))
        self.log_menu.aboutToShow.connect(self._list_logs)
        self.form.changed.connect(work.set_fields)
        work.changed.connect(self._show)

    def _show(self) -> None:
        work = self._work
        if not work.is_open:
            self.columns.show_entries([])
            return
        settings = work.settings
        self.setEnabled(settings.model is None)
        self.columns.show_entries(entries_of(work.preview.table, work.columns, work.points))
        is_standardized = work.points is not None and work.points.preparation.standardized
        self.standardize.setChecked(is_standardized if settings.standardize is None else settings.standardize)

        is_given = not isinstance(settings.init, str)
        unused = {"algorithm" if settings.method == "minibatch" else "batch_size"}
        if is_given:
            unused.add("n_init")
        set_quietly(self.form.controls["swaps"], not is_given)  # unless the settings say, as they will next
        self.form.show_values(settings, unused)

    def _list_logs(self) -> None:
        self.log_menu.clear()
        points = self._work.points
        logged = points.preparation.logged if points else ()
        for name in self._work.columns:
            others = tuple(other for other in logged if other != name)
            toggled = others if name in logged else (*others, name)
            item = self.log_menu.addAction(as_caption(name), partial(self._set_logs, toggled))
            item.setCheckable(True)
            item.setChecked(name in logged)

    def _set_logs(self, names: tuple[str, ...], _checked: bool = False) -> None:
        self._work.set_fields("Logarithm", {"log": names})
