"""The settings of an image. The plain rows are made from the table of options."""

from dataclasses import replace
from math import ceil, floor

from PySide6.QtWidgets import QComboBox, QCompleter, QDoubleSpinBox

from kmeans_studio.gui.images.figures import Figures
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.views.settings_form import SettingsForm, tip_of
from kmeans_studio.gui.widgets import choice, named, number_box, row, set_quietly, show_text
from kmeans_studio.options.compress import COMPRESS_OPTIONS
from kmeans_studio.options.image import FRAMING, IMAGE_OPTIONS
from kmeans_studio.pipeline.image import edits
from kmeans_studio.project.image import ImageProject
from kmeans_studio.settings.compress import DEFAULT_QUALITY
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

_GOALS = {"": "Number of colours", "max_size": "File size", "quality": "Quality"}
_LEAST_BOX_WIDTH = 70
_FULL_SIZE = "Full size"
_USUAL_SIZES = (_FULL_SIZE, "2560", "1920", "1200", "800", "400", "50%", "25%")


class SettingsPanel(SettingsForm):
    def __init__(self, work: OpenImage, figures: Figures) -> None:
        super().__init__()
        self._work = work
        self._figures = figures
        self._add_resize()
        self._add_goal()
        for name in ("palette_mode", "dither", "format"):
            self.add_option(IMAGE_OPTIONS[name])
        self._add_compress_format()
        self.add_fold()
        self.add_option(IMAGE_OPTIONS["style"])
        self.add_share(IMAGE_OPTIONS["strength"])
        self.add_share(IMAGE_OPTIONS["thrift"])
        self.add_option(IMAGE_OPTIONS["smooth"])
        self.add_whole(IMAGE_OPTIONS["min_region"], 0, 10**6, " px").setSpecialValueText("Keep all")
        for name in ("one_palette", "resample", "effort", "space", "method"):
            self.add_option(IMAGE_OPTIONS[name])
        self.add_whole(IMAGE_OPTIONS["seed"], 0, 2**31 - 1)
        self.changed.connect(self._set_fields)
        work.changed.connect(self._show)

    def _add_resize(self) -> None:
        option = IMAGE_OPTIONS["resize"]
        self.size_box = choice(option.label, tip_of(option), {size: size for size in _USUAL_SIZES})
        self.size_box.setEditable(True)
        self.size_box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        typed = self.size_box.lineEdit()
        assert typed is not None
        typed.setCompleter(QCompleter([], self))  # or 40 would be finished as 400
        typed.setAcceptDrops(False)
        typed.editingFinished.connect(self._set_resize)
        self.size_box.activated.connect(self._set_resize)
        self.form.addRow(option.label, self.size_box)

    def _add_goal(self) -> None:
        self.goal = choice("Aim for", "Set K yourself, or have it found for a file size or a quality.", _GOALS)
        self.kilobytes = QDoubleSpinBox(minimum=0.1, maximum=1e6, decimals=1, singleStep=10, keyboardTracking=False)
        self.kilobytes.setSuffix(" kB")
        named(self.kilobytes, IMAGE_OPTIONS["max_size"].label, tip_of(IMAGE_OPTIONS["max_size"]))
        self.quality = number_box(IMAGE_OPTIONS["quality"].label, tip_of(IMAGE_OPTIONS["quality"]), 0, 100)
        # Left to themselves, they would claim room for their longest text, and push the panel out of its column.
        self.goal.setMinimumWidth(_LEAST_BOX_WIDTH)
        self.kilobytes.setMinimumWidth(_LEAST_BOX_WIDTH)
        self._goal_row = row((self.goal, 1), (self.kilobytes, 1), self.quality)
        self.form.addRow("Aim for", self._goal_row)
        self.goal.currentIndexChanged.connect(self._choose_goal)
        self.kilobytes.valueChanged.connect(lambda kilobytes: self._set_goal(round(1000 * kilobytes), None, True))
        self.quality.valueChanged.connect(lambda quality: self._set_goal(None, quality, True))

    def _add_compress_format(self) -> None:
        option = COMPRESS_OPTIONS["format"]
        self.compress_format = choice(option.label, "The format to compress to.", option.choices)
        self.compress_format.activated.connect(lambda: self._work.compress_as(self.compress_format.currentData()))
        self.form.addRow(option.label, self.compress_format)

    def _show(self) -> None:
        project = self._work.project
        settings = project.settings
        if not self._work.is_open:
            return
        resize = _FULL_SIZE if settings.resize is None else str(settings.resize)
        if typed := self.size_box.lineEdit():
            show_text(typed, resize)
        self._show_goal(project)
        self.form.setRowVisible(self.compress_format, project.compress is not None)
        if project.compress is not None:
            set_quietly(self.compress_format, project.compress.format)
        shown = replace(settings, effort=project.compress.effort) if project.compress else settings
        self.show_values(shown, self._idle_settings(project))

    def _show_goal(self, project: ImageProject) -> None:
        aim = project.compress or project.settings
        self.goal.setItemText(0, "A safe quality" if project.compress else _GOALS[""])
        set_quietly(self.goal, "max_size" if aim.max_size else "" if aim.quality is None else "quality")
        if aim.max_size and round(1000 * self.kilobytes.value()) != aim.max_size:
            set_quietly(self.kilobytes, aim.max_size / 1000)
        if aim.quality is not None and self.quality.value() != int(aim.quality):
            set_quietly(self.quality, int(aim.quality))
        self.kilobytes.setVisible(self.goal.currentData() == "max_size")
        self.quality.setVisible(self.goal.currentData() == "quality")
        has_fixed_k = project.shared_palette or project.settings.exact_palette
        self.form.setRowVisible(self._goal_row, project.compress is not None or not has_fixed_k)

    def _idle_settings(self, project: ImageProject) -> set[str]:
        """The settings that would do nothing as things stand."""
        settings = project.settings
        is_flat = settings.min_region > 1 or settings.smooth
        is_idle = {
            "palette_mode": settings.palette is None,
            "dither": is_flat,
            "strength": is_flat or settings.dither == "none",
            "one_palette": not self._work.preview.source.animated,
            "resample": settings.resize is None,
            "style": settings.exact_palette,
            "method": settings.exact_palette,
            "seed": settings.exact_palette,
        }
        unused = {name for name, idle in is_idle.items() if idle}
        return unused | (self.controls.keys() - {"effort", "resample"}) if project.compress else unused

    def _set_fields(self, text: str, fields: dict[str, object], merges: bool) -> None:
        def change(settings: Settings) -> Settings:
            changed = IMAGE_OPTIONS.make(fields, settings)
            return edits.with_room(changed) if "palette_mode" in fields else changed

        goal = self._work.project.compress
        if goal is not None and "effort" in fields:
            self._work.edit_project(
                text, lambda project: replace(project, compress=replace(goal, effort=str(fields["effort"])))
            )
        elif all(IMAGE_OPTIONS[name].group == FRAMING for name in fields):
            self._work.reframe(text, change, merges)
        else:
            self._work.edit(text, change, merges)

    def _set_resize(self) -> None:
        text = self.size_box.currentText().strip()
        if typed := self.size_box.lineEdit():
            typed.setModified(False)
        options = {"resize": None if text.casefold() in ("", _FULL_SIZE.casefold()) else text}
        self._work.reframe("Resize", lambda settings: IMAGE_OPTIONS.make(options, replace(settings, resize=None)))

    def _choose_goal(self) -> None:
        """A goal starts from the result on show, so that it can be met."""
        measured = self._figures.current
        max_size = 1000 * ceil(measured.size / 1000) if measured else 100_000
        reached = measured.quality if measured and measured.quality is not None else DEFAULT_QUALITY
        quality = min(DEFAULT_QUALITY, max(0, floor(reached)))
        goal = self.goal.currentData()
        self._set_goal(max_size if goal == "max_size" else None, quality if goal == "quality" else None, False)

    def _set_goal(self, max_size: int | None, quality: float | None, merges: bool) -> None:
        work = self._work
        if work.project.compress is not None:
            goal = replace(work.project.compress, max_size=max_size, quality=quality)
            work.edit_project("Goal", lambda project: replace(project, compress=goal), merges)
        elif max_size is None and quality is None:
            work.edit("Goal", work.without_goal)
        else:
            work.edit(
                "Goal", lambda settings: replace(settings, k=MAX_COLOURS, max_size=max_size, quality=quality), merges
            )
