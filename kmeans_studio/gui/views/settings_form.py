"""A form of settings in which the few that matter show, and the rest fold away."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QToolButton, QWidget

from kmeans_studio.gui.widgets import GAP, choice, named, number_box, set_quietly

METHODS = {"auto": "Automatic", "lloyd": "Lloyd", "minibatch": "Minibatch"}


class SettingsForm(QWidget):
    changed = Signal(str, dict, bool)  # what to call it in Undo; the new values; whether ticks may merge

    def __init__(self) -> None:
        super().__init__()
        self.controls: dict[str, Any] = {}
        self.form = QFormLayout(self, verticalSpacing=GAP - 2, horizontalSpacing=2 * GAP)
        self.form.setContentsMargins(GAP, GAP, GAP, 0)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.more = named(QToolButton(text="More settings", checkable=True, autoRaise=True), "More settings")
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._fold)
        self._folded: list[QWidget] | None = None
        self._unused: set[QWidget] = set()

    def add(self, field: str, control: Any) -> Any:
        """A row that edits one field of the settings, labelled with the control's name."""
        self.controls[field], name = control, control.accessibleName()
        if isinstance(control, QComboBox):
            control.currentIndexChanged.connect(lambda: self.changed.emit(name, {field: control.currentData()}, False))
        elif isinstance(control, QCheckBox):
            control.toggled.connect(lambda on: self.changed.emit(name, {field: on}, False))
        else:
            control.valueChanged.connect(lambda value: self.changed.emit(name, {field: value}, True))
        self.form.addRow("" if isinstance(control, QCheckBox) else name, control)
        if self._folded is not None:
            self._folded.append(control)
        return control

    def add_fold(self) -> None:
        """The rows added after this one are hidden at first."""
        self.form.addRow(self.more)
        self._folded = []

    def add_fit_rows(self) -> None:
        self.add("method", choice("Method", "Lloyd uses every sample in each step; minibatch a random few.", METHODS))
        self.add("seed", number_box("Seed", "The same seed always gives the same result.", 0, 2**31 - 1))

    def show_values(self, settings: Any, unused: set[str]) -> None:
        """The `unused` fields would do nothing with these settings, so their rows go."""
        for field, control in self.controls.items():
            if isinstance(value := getattr(settings, field), str | int | float):
                set_quietly(control, value)
        self._unused = {self.controls[field] for field in unused}
        self._fold()

    def _fold(self) -> None:
        self.more.setArrowType(Qt.ArrowType.DownArrow if self.more.isChecked() else Qt.ArrowType.RightArrow)
        for control in self.controls.values():
            folded = control in (self._folded or ()) and not self.more.isChecked()
            self.form.setRowVisible(control, not folded and control not in self._unused)
