"""Crop and Protect: each is an action, a tool on the picture, and a strip of controls that shows while it is on."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton, QSlider, QWidget

from kmeans_studio.formats.images.kinds import IMAGE_SUFFIXES
from kmeans_studio.gui.actions import action
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.views.picture_tools import BrushTool, CropTool
from kmeans_studio.gui.views.settings_form import tip_of
from kmeans_studio.gui.widgets import Text, button, choice, fill_row, named, show_text, with_role
from kmeans_studio.options.image import IMAGE_OPTIONS
from kmeans_studio.settings.framing import Crop, Size, Stroke

_RATIOS = ("1:1", "4:3", "3:2", "16:9", "3:4", "2:3", "9:16")


def _done_button(work: OpenImage) -> QPushButton:
    done = named(with_role(QPushButton("Done"), "primary"), "Done")
    done.clicked.connect(lambda: work.look_at(work.look._replace(tool=None)))
    return done


class CropStrip(QWidget):
    def __init__(self, work: OpenImage) -> None:
        super().__init__(visible=False)
        self._work = work
        self.tool = CropTool(self)
        self.toggle = action(
            self,
            "crop",
            "C&rop",
            partial(work.toggle_tool, "crop"),
            keys="Ctrl+Shift+X",
            icon="crop",
            tip="Drag over the part to keep. The palette then comes from that part",
            checkable=True,
        )
        self.remove = action(self, "remove_crop", "Remove the crop", partial(self._set, None), short="Remove")
        ratios = {"free": "Any shape", "same": "As it was", **{ratio: ratio for ratio in _RATIOS}}
        self.ratio = choice("Ratio", "The shape of the crop.", ratios)
        self.ratio.setMinimumContentsLength(8)
        option = IMAGE_OPTIONS["crop"]
        self.typed = named(QLineEdit(acceptDrops=False), option.label, tip_of(option))
        self._reach = Text("The same pixels of every file.", quiet=True)
        fill_row(self, self.ratio, (self.typed, 1), (self._reach, 1), button(self.remove), _done_button(work))

        self.tool.cropped.connect(self._set)
        self.tool.dragged.connect(lambda crop: self.typed.setText(str(crop)))
        self.ratio.activated.connect(self._choose_ratio)
        self.typed.editingFinished.connect(self._set_typed)
        work.changed.connect(self._show)

    @property
    def _whole(self) -> Size:
        source = self._work.preview.source
        return Size(source.width, source.height)

    def _show(self) -> None:
        is_on = self._work.look.tool == "crop"
        crop = self._work.settings.crop
        self.toggle.setChecked(is_on)
        self.remove.setEnabled(crop is not None)
        self.setVisible(is_on)
        if is_on:
            self.tool.show_crop(self._whole, crop)
            self.tool.ratio = self._ratio()
            show_text(self.typed, str(crop or Crop(*self._whole)))
            self._reach.setVisible(bool(self._work.inputs))

    def _ratio(self) -> float | None:
        shape = self.ratio.currentData()
        if shape == "free":
            return None
        width, height = self._whole if shape == "same" else map(int, shape.split(":"))
        return width / height

    def _choose_ratio(self) -> None:
        self.tool.ratio = self._ratio()
        self._set(self.tool.at_ratio())

    def _set(self, crop: Crop | None) -> None:
        is_whole = crop == Crop(*self._whole)
        self._work.reframe("Crop", lambda settings: replace(settings, crop=None if is_whole else crop))

    def _set_typed(self) -> None:
        if self.typed.isModified():
            self.typed.setModified(False)
            options = {"crop": self.typed.text().strip() or None}
            self._work.reframe("Crop", lambda settings: IMAGE_OPTIONS.make(options, replace(settings, crop=None)))


class ProtectStrip(QWidget):
    def __init__(self, work: OpenImage) -> None:
        super().__init__(visible=False)
        self._work = work
        self.tool = BrushTool(self)
        self.toggle = action(
            self,
            "protect",
            "Pr&otect",
            partial(work.toggle_tool, "protect"),
            keys="Ctrl+Shift+P",
            icon="brush",
            tip="Paint over a face or a logo, and it gets more of the palette",
            checkable=True,
        )
        self.load_mask = action(self, "load_mask", "Protect by a mask…", self._load_mask, short="Mask…")
        self.clear = action(self, "clear_protection", "Clear the protection", self._clear, short="Clear")
        brush = QSlider(Qt.Orientation.Horizontal, minimum=4, maximum=80, value=self.tool.screen_radius)
        named(brush, "Brush size").setMaximumWidth(140)
        brush.valueChanged.connect(self._set_brush)
        hint = Text("Paint over what matters most.", quiet=True)
        fill_row(
            self, QLabel("Brush"), brush, (hint, 1), button(self.load_mask), button(self.clear), _done_button(work)
        )
        self.tool.painted.connect(self._add_stroke)
        work.changed.connect(self._show)

    def _show(self) -> None:
        settings = self._work.settings
        is_on = self._work.look.tool == "protect"
        self.toggle.setChecked(is_on)
        self.clear.setEnabled(settings.protect is not None or bool(settings.stroke))
        self.setVisible(is_on)

    def _set_brush(self, radius: int) -> None:
        self.tool.screen_radius = radius

    def _add_stroke(self, radius: float, points: list[QPointF]) -> None:
        """It is kept in the source's pixels, so that it stays on its subject under another crop or size."""
        work = self._work
        source = work.preview.source
        area = work.settings.crop or Crop(source.width, source.height)
        scale = area.width / (work.settings.resize.applied_to(area.size) if work.settings.resize else area).width
        placed = tuple((round(area.left + point.x() * scale), round(area.top + point.y() * scale)) for point in points)
        stroke = Stroke(max(1, round(radius * scale)), placed)
        work.edit("Protect", lambda settings: replace(settings, stroke=(*settings.stroke, stroke)))

    def _load_mask(self) -> None:
        paths = self._work.services.dialogs.ask_to_open("Protect by a mask", {"Images": sorted(IMAGE_SUFFIXES)})
        if paths:
            self._work.edit("Mask", lambda settings: replace(settings, protect=paths[0]))

    def _clear(self) -> None:
        self._work.edit("Clear protection", lambda settings: replace(settings, protect=None, stroke=()))
