"""A form of settings in which the few that matter show, and the rest fold away."""

from typing import TypeVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QSpinBox, QToolButton, QWidget

from kmeans_studio.gui.theme import icon
from kmeans_studio.gui.widgets import GAP, choice, named, number_box, set_quietly
from kmeans_studio.options.rows import Option

W = TypeVar("W", bound=QWidget)


def tip_of(option: Option) -> str:
    return f"{option.help[0].upper()}{option.help[1:]}."


class SettingsForm(QWidget):
    changed = Signal(str, dict, bool)  # what to call it in Undo; the new values; whether ticks may merge

    def __init__(self) -> None:
        super().__init__()
        self.controls: dict[str, QWidget] = {}
        self.form = QFormLayout(self, verticalSpacing=GAP - 2, horizontalSpacing=2 * GAP)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.more = named(QToolButton(text="More settings", autoRaise=True), "More settings")
        self._is_unfolded = False
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.clicked.connect(lambda: self.set_unfolded(not self._is_unfolded))
        self._arrows = {False: icon("arrow-down"), True: icon("arrow-up")}
        self.more.setIconSize(QSize(11, 11))
        self._folded: list[QWidget] | None = None
        self._unused: set[QWidget] = set()

    def add(self, field: str, control: W) -> W:
        """A row that edits one field of the settings, labelled with the control's name."""
        self.controls[field] = control
        name = control.accessibleName()
        if isinstance(control, QComboBox):
            control.currentIndexChanged.connect(lambda: self.changed.emit(name, {field: control.currentData()}, False))
        elif isinstance(control, QCheckBox):
            control.toggled.connect(lambda on: self.changed.emit(name, {field: on}, False))
        elif isinstance(control, QSpinBox | QDoubleSpinBox):
            control.valueChanged.connect(lambda value: self.changed.emit(name, {field: value}, True))
        if isinstance(control, QCheckBox):
            self.form.addRow(control)
        else:
            self.form.addRow(name, control)
        if self._folded is not None:
            self._folded.append(control)
        return control

    def add_fold(self) -> None:
        """The rows added after this one are hidden at first."""
        self.form.addRow(self.more)
        self._folded = []

    def add_option(self, option: Option) -> QWidget:
        """The row for an option that is a choice or a switch."""
        if option.switch:
            return self.add(option.name, named(QCheckBox(option.label), option.label, tip_of(option)))
        return self.add(option.name, choice(option.label, tip_of(option), option.choices))

    def add_whole(self, option: Option, low: int, high: int, suffix: str = "") -> QSpinBox:
        return self.add(option.name, number_box(option.label, tip_of(option), low, high, suffix))

    def add_share(self, option: Option) -> QDoubleSpinBox:
        """The row for a number from 0 to 1."""
        box = QDoubleSpinBox(minimum=0, maximum=1, singleStep=0.1, keyboardTracking=False)
        return self.add(option.name, named(box, option.label, tip_of(option)))

    def show_values(self, settings: object, unused: set[str]) -> None:
        """The `unused` fields would do nothing with these settings, so their rows go."""
        for field, control in self.controls.items():
            if isinstance(value := getattr(settings, field), str | int | float):
                set_quietly(control, value)
        self._unused = {self.controls[field] for field in unused}
        self._fold()

    def set_unfolded(self, unfolded: bool) -> None:
        self._is_unfolded = unfolded
        self._fold()

    def _fold(self) -> None:
        self.more.setText("Fewer settings" if self._is_unfolded else "More settings")
        self.more.setIcon(self._arrows[self._is_unfolded])
        for control in self.controls.values():
            folded = control in (self._folded or ()) and not self._is_unfolded
            self.form.setRowVisible(control, not folded and control not in self._unused)
