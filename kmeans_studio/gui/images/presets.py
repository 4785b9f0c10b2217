"""The "For" box, which picks a preset. It shows whichever preset the settings are those of."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLabel, QWidget

from kmeans_studio.errors import StudioError
from kmeans_studio.gui.actions import action
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.widgets import as_tip, choice, fill_row
from kmeans_studio.pipeline.image import edits
from kmeans_studio.project import presets
from kmeans_studio.project.presets import Preset
from kmeans_studio.settings.image import Settings


class PresetPicker(QWidget):
    def __init__(self, work: OpenImage) -> None:
        super().__init__()
        self._work = work
        self._presets: list[Preset] = []
        self.box = choice("For", "A set of settings for one kind of job. The Edit menu saves your own.", {})
        self.box.setPlaceholderText("Custom")
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.box.setMinimumContentsLength(7)
        self.save = action(self, "save_preset", "Save these settings as a pr&eset…", self._save)
        self.remove = action(self, "remove_preset", "Delete this preset", self._remove)
        fill_row(self, QLabel("For"), self.box)
        self.box.activated.connect(self._apply)
        work.changed.connect(self._show)
        work.opened.connect(self._load)

    def _load(self) -> None:
        if self._work.is_open:
            self._work.services.lanes.opening.append(Task(presets.all_presets, self._list, must_run=True))

    def _list(self, found: list[Preset]) -> None:
        self._presets = found
        self.box.clear()
        for number, preset in enumerate(found):
            self.box.addItem(preset.name)
            self.box.setItemData(number, as_tip(preset.purpose or preset.name), Qt.ItemDataRole.ToolTipRole)
        self._show()

    def _matching(self) -> Preset | None:
        """K, the size and the locks are adjusted for each picture, and do not make it another kind of job."""
        settings = self._work.settings

        def matches(preset: Preset) -> bool:
            applied = preset.applied_to(settings)
            return replace(applied, k=settings.k, resize=settings.resize, lock=settings.lock) == settings

        exact = [preset for preset in reversed(self._presets) if preset.applied_to(settings) == settings]
        return next(iter(exact), None) or next(filter(matches, self._presets), None)

    def _show(self) -> None:
        preset = self._matching()
        self.box.setCurrentIndex(self._presets.index(preset) if preset else -1)
        self.remove.setEnabled(preset is not None and preset.path is not None)

    def _apply(self, number: int) -> None:
        preset = self._presets[number]

        def change(settings: Settings) -> Settings:
            applied = preset.applied_to(edits.without_edits(settings))
            return replace(applied, resize=applied.resize or settings.resize)

        self._work.edit(preset.name, change)

    def _save(self) -> None:
        services = self._work.services
        name = services.dialogs.ask_for_name("Save as a preset")
        if name is None:
            return
        try:
            exists = presets.preset_path(name).exists()
        except StudioError as error:
            services.messages.report(error)
            return
        if not exists or services.dialogs.confirm(f"Replace the preset {name}?"):
            services.lanes.opening.append(Task(partial(presets.save_preset, name, self._work.settings), must_run=True))
            self._load()

    def _remove(self) -> None:
        preset = self._matching()
        services = self._work.services
        if preset and preset.path and services.dialogs.confirm(f"Delete the preset {preset.name}?"):
            services.lanes.opening.append(Task(partial(preset.path.unlink, missing_ok=True), must_run=True))
            self._load()
