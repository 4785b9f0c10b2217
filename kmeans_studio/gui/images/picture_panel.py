"""The picture, with its row of views and tools above and the strips that come and go below."""

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from kmeans_studio.errors import FrameChoiceError
from kmeans_studio.gui.actions import SEPARATOR, Key, MenuItem, action, exclusive
from kmeans_studio.gui.images.figures import Figures
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.images.player import Player
from kmeans_studio.gui.images.steps import StepStrip
from kmeans_studio.gui.images.tool_strips import CropStrip, ProtectStrip
from kmeans_studio.gui.views.image_view import NOWHERE, Display, ImageView
from kmeans_studio.gui.views.message_bar import MessageBar
from kmeans_studio.gui.views.picture_tools import PickTool
from kmeans_studio.gui.views.tool_row import ToolRow
from kmeans_studio.gui.widgets import STRETCH, button, fill_column, group
from kmeans_studio.palette import Colour, as_seen, to_hex
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.file_formats import label_of
from kmeans_studio.pipeline.image import edits
from kmeans_studio.pipeline.preview.scenes import DIFFERENCE_RANGE, ImageScene
from kmeans_studio.settings.framing import Size

_MODES = {
    "result": ("&Result", "The picture as it will be saved"),
    "split": ("&Split", "Original and result, either side of a line that you can drag"),
    "original": ("&Original", "The picture before its colours are reduced"),
    "segments": ("Se&gments", "Each pixel in its nearest colour, with no dither"),
    "difference": ("&Difference", "Where the result differs from the original: brighter is worse"),
}
_ZOOM_STEP = 2**0.5


class PicturePanel(QWidget):
    def __init__(self, work: OpenImage, figures: Figures, copy_handle: QWidget) -> None:
        super().__init__()
        self._work = work
        self._figures = figures
        self.view = ImageView()
        self.crop = CropStrip(work)
        self.protect = ProtectStrip(work)
        self.steps = StepStrip(work)
        self.player = Player(work)
        self.notices = MessageBar("Notices")
        self._picker = PickTool(self)
        self._make_actions()

        modes = [button(each) for each in self._modes.values()]
        tools = [button(self.crop.toggle), button(self.protect.toggle)]
        self._boundaries_button = button(self._boundaries, text=False)
        zooming = [button(self._fit, text=False), button(self._actual_size)]
        bar = ToolRow(
            group(*modes), self._boundaries_button, STRETCH, *tools, *zooming, copy_handle, shrinking=[modes, tools]
        )
        fill_column(self, bar, (self.view, 1), self.crop, self.protect, self.steps, self.player, self.notices, gap=4)

        self.view.zoomed.connect(self._show_zoom)
        self.view.hovered.connect(self._hover)
        self.view.clicked.connect(self._click)
        self._picker.picked.connect(self._lock_pixel)
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._show_scene)
        work.drafted.connect(self._show_scene)
        figures.changed.connect(self._show_notices)

    @property
    def view_actions(self) -> list[MenuItem]:
        zooming = [self._zoom_in, self._zoom_out, self._fit, self._actual_size]
        return [*self._modes.values(), self._boundaries, SEPARATOR, *zooming, SEPARATOR, *self.player.menu_actions]

    def _make_actions(self) -> None:
        view = self.view
        self._modes = {
            mode: action(
                self,
                f"mode_{mode}",
                text,
                partial(self._set_mode, mode),
                keys=f"Ctrl+{number}",
                icon=mode,
                tip=tip,
                checkable=True,
            )
            for number, (mode, (text, tip)) in enumerate(_MODES.items(), 1)
        }
        exclusive(self, self._modes.values())
        self._boundaries = action(
            self, "boundaries", "&Boundaries", self._toggle_boundaries, keys="Ctrl+B", icon="boundaries", checkable=True
        )
        self._zoom_in = action(
            self, "zoom_in", "Zoom &in", lambda: view.set_zoom(view.zoom * _ZOOM_STEP), keys="Ctrl++; Ctrl+="
        )
        self._zoom_out = action(
            self, "zoom_out", "Zoom ou&t", lambda: view.set_zoom(view.zoom / _ZOOM_STEP), keys=Key.ZoomOut
        )
        self._fit = action(self, "fit", "&Fit", view.fit, keys="Ctrl+0", icon="fit", tip="Show all of it")
        self._actual_size = action(
            self,
            "actual_size",
            "&Actual size",
            partial(view.set_zoom, 1),
            keys="Ctrl+9; Ctrl+Shift+0",
            tip="The zoom. Click for one screen pixel to each of the picture's",
            short="100%",
        )

    def _set_mode(self, mode: str) -> None:
        self._work.look_at(self._work.look._replace(mode=mode))

    def _toggle_boundaries(self) -> None:
        self._work.look_at(self._work.look._replace(boundaries=not self._work.look.boundaries))

    def _show_zoom(self, zoom: float) -> None:
        self._actual_size.setIconText(f"{zoom:.0%}")
        self._work.set_viewport(self.view.viewport())

    def _show_state(self) -> None:
        look = self._work.look
        self._modes[look.mode].setChecked(True)
        self._boundaries.setChecked(look.boundaries)
        self._boundaries.setEnabled(look.mode == "segments")
        self._boundaries_button.setVisible(look.mode == "segments")
        tools = {"pick": self._picker, "crop": self.crop.tool, "protect": self.protect.tool}
        self.view.set_tool(tools[look.tool] if look.tool else None)
        self._show_scene()

    def _show_scene(self) -> None:
        work = self._work
        if not work.is_open:
            self.view.show_display(Display())
        elif work.scene is None or (work.look.tool == "crop" and work.scene.uncropped is None):
            source = work.preview.source
            self.view.show_display(Display(Size(source.width, source.height), (work.preview.rough,)))
        else:
            self.view.show_display(self._display_of(work.scene))

    def _display_of(self, scene: ImageScene) -> Display:
        look = self._work.look
        size = Size(scene.picture.width, scene.picture.height)
        if look.tool == "crop" and scene.uncropped is not None:
            source = self._work.preview.source
            return Display(Size(source.width, source.height), (scene.uncropped,))
        if look.tool == "pick":
            return Display(size, (scene.original,), caption="Click a colour to lock it")
        if look.mode == "original":
            return Display(size, (scene.original, *scene.layers[1:]))
        if look.mode == "difference":
            return Display(size, scene.layers, caption=f"Black is exact; brightest is {DIFFERENCE_RANGE} levels off")
        if look.mode != "split" or look.tool is not None or scene.refusal:
            return Display(size, scene.layers)
        caption = label_of(scene.compressed.format) if scene.compressed else count_of(len(scene.swatches), "colour")
        return Display(size, scene.layers, scene.original, caption)

    def _show_notices(self) -> None:
        fault = self._figures.fault
        measured = self._figures.current
        if fault is not None:
            alone = self.player.keep_frame
            is_for_stills = isinstance(fault, FrameChoiceError)
            self.notices.say(str(fault), "error", [(alone.iconText(), alone.trigger)] if is_for_stills else [])
        elif measured is not None or self._work.scene is None:
            self.notices.say(" ".join(measured.notices) if measured else "")

    def _colour_at(self, pixel: QPoint) -> Colour | None:
        scene = self._work.scene
        if scene is None or not (0 <= pixel.x() < scene.picture.width and 0 <= pixel.y() < scene.picture.height):
            return None
        red, green, blue, alpha = scene.picture.frames[scene.frame, pixel.y(), pixel.x()].tolist()
        return as_seen((red, green, blue, alpha))

    def _hover(self, pixel: QPoint) -> None:
        scene = self._work.scene
        tool = self._work.look.tool
        parts = []
        if scene is not None and pixel != NOWHERE:
            parts.append(f"x {pixel.x()}, y {pixel.y()}")
            if tool == "pick" and (colour := self._colour_at(pixel)):
                parts.append(to_hex(colour))
            elif tool is None and (index := scene.index_at(pixel.x(), pixel.y())) >= 0:
                parts += [f"index {index}", scene.swatches[index].label]
        self._work.services.messages.status.show_pointer(" · ".join(parts))

    def _click(self, pixel: QPoint) -> None:
        scene = self._work.scene
        if scene is not None and scene is self._work.final:
            self._work.toggle_selected(-1 if pixel == NOWHERE else scene.index_at(pixel.x(), pixel.y()))

    def _lock_pixel(self, pixel: QPoint) -> None:
        if colour := self._colour_at(pixel):
            self._work.toggle_tool("pick")
            self._work.edit("Lock", lambda settings: edits.lock(settings, colour))
