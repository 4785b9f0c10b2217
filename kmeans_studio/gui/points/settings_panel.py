"""The settings of a table: its columns, and how it is clustered."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem

from kmeans_studio.gui.views.settings_form import SettingsForm
from kmeans_studio.gui.widgets import as_tip, choice, named, number_box, set_quietly
from kmeans_studio.settings.table import PointSettings

_STARTS = {
    "k-means++": "k-means++",
    "random": "Random points",
    "positions": "Random positions",
    "given": "Given centres",
}
_ALGORITHMS = {"auto": "Fastest", "lloyd": "Lloyd", "elkan": "Elkan"}
_MOST_ROWS = 6
_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class SettingsPanel(SettingsForm):
    def __init__(self) -> None:
        super().__init__()
        self.columns = named(QListWidget(uniformItemSizes=True, objectName="column_list"), "Columns")
        self.columns.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.columns.itemChanged.connect(lambda: self.changed.emit("Columns", {"columns": self._ticked()}, False))
        self.form.addRow("Columns", self.columns)
        self.add(
            "standardize",
            named(
                QCheckBox("Standardize"),
                "Standardize",
                "Give every column mean 0 and spread 1, so that all count alike.",
            ),
        )
        self.add("init", choice("Start", "Where the centres begin. Given centres can be dragged or typed.", _STARTS))
        self.add_fold()
        self.add("n_init", number_box("Restarts", "Run this many starts, and keep the lowest inertia.", 1, 1000))
        self.add(
            "swaps",
            named(
                QCheckBox("Swap centres"),
                "Swap centres",
                "Escape local minima by moving centres to where they are needed.",
            ),
        )
        self.add_fit_rows()
        self.add(
            "algorithm",
            choice(
                "Algorithm", "Elkan skips distances by the triangle inequality. The result is the same.", _ALGORITHMS
            ),
        )
        self.add("batch_size", number_box("Batch size", "The points drawn for each step.", 1, 10**6))

    def load(self, columns: Sequence[Any]) -> None:
        self.columns.blockSignals(True)
        self.columns.clear()
        for column in columns:
            item = QListWidgetItem(column.name, self.columns)
            item.setData(Qt.ItemDataRole.UserRole, column.name)
            item.setCheckState(_TICKS[False])
            item.setToolTip(as_tip(f"{column.name}: {column.kind}"))
        self.columns.blockSignals(False)
        rows = min(len(columns), _MOST_ROWS + 0.5)  # half a row shows that there are more
        self.columns.setFixedHeight(round(rows * self.columns.sizeHintForRow(0)) + 2 * self.columns.frameWidth() + 1)

    def show_state(self, settings: PointSettings, columns: Sequence[str]) -> None:
        chosen, given = set(columns), not isinstance(settings.init, str)
        self.columns.blockSignals(True)
        for item in self._items():
            item.setCheckState(_TICKS[item.data(Qt.ItemDataRole.UserRole) in chosen])
        self.columns.blockSignals(False)
        set_quietly(self.controls["swaps"], not given if settings.swaps is None else settings.swaps)
        if given:
            set_quietly(self.controls["init"], "given")
        self.show_values(
            replace(settings, standardize=bool(settings.standardize)),
            {"algorithm" if settings.method == "minibatch" else "batch_size", *["n_init"] * given},
        )

    def _items(self) -> list[QListWidgetItem]:
        return [self.columns.item(number) for number in range(self.columns.count())]

    def _ticked(self) -> tuple[str, ...]:
        return tuple(x.data(Qt.ItemDataRole.UserRole) for x in self._items() if x.checkState() == _TICKS[True])
