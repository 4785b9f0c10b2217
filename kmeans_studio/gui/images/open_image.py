"""The state of an open image, or list of images."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from kmeans_studio.errors import GoalError, SettingsError
from kmeans_studio.gui.lanes import Task, Work, when_compiled
from kmeans_studio.gui.open_work import OpenWork
from kmeans_studio.gui.reading import read_another
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.toolbar import FIRST_K, remembered_k
from kmeans_studio.gui.views.k_control import KState
from kmeans_studio.gui.views.message_bar import Choice
from kmeans_studio.native import warmup
from kmeans_studio.palette import Palette
from kmeans_studio.pipeline.batch.inputs import Input
from kmeans_studio.pipeline.image import edits
from kmeans_studio.pipeline.image.arrange import Entry
from kmeans_studio.pipeline.making import kernels_for
from kmeans_studio.pipeline.opened import OpenedImage
from kmeans_studio.pipeline.preview.scenes import MODES, ImageScene, Look, Tool, Viewport
from kmeans_studio.project.commands import as_command, image_words
from kmeans_studio.project.image import ImageProject
from kmeans_studio.settings.compress import CompressSettings
from kmeans_studio.settings.image import ColourCount, Settings
from kmeans_studio.settings.limits import MAX_COLOURS

if TYPE_CHECKING:
    from kmeans_studio.pipeline.preview.image import ImagePreview

_CATCH_UP_MILLISECONDS = 90
# What passes from one picture to the next. Locks, edits, goals and a given palette belong to their picture.
_CARRIED = (
    "style",
    "space",
    "dither",
    "strength",
    "thrift",
    "smooth",
    "resample",
    "effort",
    "method",
    "seed",
    "format",
)


class OpenImage(OpenWork[ImageProject, ImageScene]):
    opened = Signal()  # a new source, or none
    drafted = Signal()  # a new scene during a drag, which may come without `scene_changed`

    def __init__(self, parent: QObject, services: Services) -> None:
        super().__init__(parent, services, ImageProject())
        self.inputs: Sequence[Input] = ()  # of a list; empty for one image
        remembered = services.preferences.get("view", "split")
        self.look = Look(mode=remembered if remembered in MODES[:2] else "split")
        self._preview_or_none: ImagePreview | None = None
        self._carried = Settings()
        self._next_palette: Palette | None = None
        self._stepped: ImageProject | None = None  # the project that `look.depth` counts the steps of
        self._catch_up = QTimer(self, singleShot=True, interval=_CATCH_UP_MILLISECONDS)
        self._catch_up.timeout.connect(self.scene_changed)
        self.settled.connect(self._remember_k)

    @property
    def preview(self) -> "ImagePreview":
        assert self._preview_or_none is not None
        return self._preview_or_none

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def chosen_entries(self) -> list[Entry]:
        """Those that are selected, if the palette on show is one that can be edited."""
        scene = self.final
        if scene is None or scene is not self.scene or scene.result is None or scene.compressed is not None:
            return []
        return [scene.entries[number] for number in self.selected if number < len(scene.entries)]

    @property
    def has_nothing_to_cancel(self) -> bool:
        return super().has_nothing_to_cancel and self.look.tool is None

    # Opening and closing.

    def open(self, opened: OpenedImage, preview: "ImagePreview") -> None:
        project = opened.project
        if not opened.is_saved_work:
            project = replace(project, settings=self._starting_settings(opened))
        self.inputs = opened.inputs if len(opened.inputs) > 1 else ()
        self._preview_or_none = preview
        self.look = self.look._replace(frame=0, tool=None, viewport=Look().viewport)
        self.start(project, preview.source.name)
        self.opened.emit()

    def close(self) -> None:
        carried = Settings(**{name: getattr(self.settings, name) for name in _CARRIED})
        self._carried = replace(carried, order=edits.without_naming_edits(self.settings).order)
        self.inputs = ()
        self._preview_or_none = self._stepped = None
        super().close()
        self.opened.emit()

    def show_file(self, path: Path) -> None:
        """Preview another image of the list, under the same settings."""

        def show(preview: "ImagePreview") -> None:
            self._preview_or_none = preview
            self.name = preview.source.name
            self.look = self.look._replace(frame=0)
            self.forget()
            self.refresh()

        def fail(error: Exception) -> None:
            self.services.messages.report(error, passing=True)
            self.refresh()

        self.pause()
        self.services.lanes.opening.replace(
            Task(partial(read_another, self.preview, path, self.project.frame), show, fail)
        )

    def take_palette(self, palette: Palette) -> None:
        if self.is_open:
            self.edit("Palette", lambda settings: edits.use_palette(settings, palette))
        else:
            self._next_palette = palette
            self.services.messages.say(f"The palette {palette.title} will be used for the next image that you open.")

    def _starting_settings(self, opened: OpenedImage) -> Settings:
        settings = replace(self._carried, k=remembered_k(self.services))
        if opened.picture.animated:
            settings = replace(settings, format="auto")
        palette = opened.palette or self._next_palette
        self._next_palette = None
        return edits.use_palette(settings, palette) if palette else settings

    def _remember_k(self) -> None:
        if self.settings.fitted_k is not None and not self.settings.has_goal:
            self.services.preferences.set("k", self.settings.fitted_k)

    # Editing the project.

    def edit(self, text: str, change: Callable[[Settings], Settings], merges: bool = False) -> None:
        """One undo step, which brings the palette back if a compressed file was on show."""
        self.edit_project(text, lambda project: replace(self._with(change(project.settings)), compress=None), merges)

    def reframe(self, text: str, change: Callable[[Settings], Settings], merges: bool = False) -> None:
        """An edit to the crop, size or frames, which holds for a compressed file too."""
        self.edit_project(text, lambda project: self._with(change(project.settings)), merges)

    def edit_project(self, text: str, change: Callable[[ImageProject], ImageProject], merges: bool = False) -> None:
        if not self.is_open:
            return
        try:
            self.document.commit(change(self.project), text, merges)
        except SettingsError as error:
            self.services.messages.report(error, passing=True)
            self.changed.emit()

    def compress_as(self, format: str | None) -> None:
        """Show what Compress gives in this format or, with None, the palette's result."""
        goal = format and replace(self.project.compress or CompressSettings(), format=format)
        self.edit_project("Format", lambda project: replace(project, compress=goal or None, stepping=False))

    def remedies(self, error: Exception) -> list[Choice]:
        aim = self.project.compress or self.settings
        if not isinstance(error, GoalError) or aim.format == "smallest":
            return []
        goal = CompressSettings(quality=None if aim.max_size else aim.quality, max_size=aim.max_size, format="smallest")
        project = replace(self._with(self.without_goal(self.settings)), compress=goal)
        return [("Try every format", partial(self.document.commit, project, "Format"))]

    def reset(self) -> None:
        project = ImageProject(self.project.source, settings=Settings(k=FIRST_K), frame=self.project.frame)
        self.document.commit(project, "Reset")

    def with_k(self, k: ColourCount) -> ImageProject:
        return replace(self._with(replace(edits.without_goal(self.settings), k=k)), compress=None)

    def without_goal(self, settings: Settings) -> Settings:
        """Stay at the K that the goal found."""
        return replace(edits.without_goal(settings), k=self.k_state().k or FIRST_K) if settings.has_goal else settings

    def _with(self, settings: Settings) -> ImageProject:
        if settings.exact_palette:
            settings = edits.without_goal(settings)
        return replace(self.project, settings=edits.keeping_edits(self.settings, settings))

    # Looking at it.

    def look_at(self, look: Look) -> None:
        self.look = look
        self.services.preferences.set("view", look.mode)
        self.refresh()

    def set_viewport(self, viewport: Viewport) -> None:
        """Only drafts depend on it, so nothing is made again."""
        self.look = self.look._replace(viewport=viewport)

    def toggle_tool(self, tool: Tool) -> None:
        self.look_at(self.look._replace(tool=None if self.look.tool == tool else tool))

    def show(self, scene: ImageScene | None) -> None:
        """During a drag only the picture follows every draft. The charts and swatches take far longer to paint."""
        if self.is_dragging and scene is not None:
            self.scene = scene
            self.drafted.emit()
            if not self._catch_up.isActive():
                self._catch_up.start()
        else:
            self._catch_up.stop()
            super().show(scene)

    def cancel(self) -> None:
        if self.look.tool is None:
            super().cancel()
        else:
            self.toggle_tool(self.look.tool)

    def show_iteration(self, iteration: int) -> None:
        if self.is_stepping:
            self.step_to(iteration + 1)
        else:
            super().show_iteration(iteration)

    # Stepping.

    @property
    def is_stepping(self) -> bool:
        return self.project.stepping

    @property
    def depth(self) -> int:
        return self.look.depth if self._last_step is None else min(self.look.depth, self._last_step)

    @property
    def has_ended(self) -> bool:
        return self._last_step == self.depth

    @property
    def _last_step(self) -> int | None:
        """Its depth, if it is on show."""
        step = self.final.step if self.final else None
        return len(step.costs) if step is not None and step.converged else None

    def toggle_stepping(self) -> None:
        self.edit_project("Step mode", lambda project: replace(project, stepping=not project.stepping, compress=None))

    def step_to(self, depth: int) -> None:
        self.look_at(self.look._replace(depth=max(0, depth)))

    def start_again(self) -> None:
        self.edit("Seed", lambda settings: replace(settings, seed=settings.seed + 1))

    # Work for the lanes.

    def when_ready(self, work: Work[ImageScene]) -> Work[ImageScene]:
        parts = kernels_for(self.project, self.preview.source.animated)
        return when_compiled((*parts, *warmup.FOR_DRAWING), work)

    def final_work(self) -> Work[ImageScene]:
        if self.project != self._stepped:
            self._stepped = self.project
            self.look = self.look._replace(depth=0)
        return self.when_ready(partial(self.preview.final, self.project, self.look._replace(selected=self.selected)))

    def draft_work(self, project: ImageProject) -> Work[ImageScene]:
        return self.when_ready(partial(self.preview.draft, project, self.look))

    def replay_work(self, final: ImageScene, iteration: int) -> Work[ImageScene]:
        return partial(self.preview.replayed, self.project, final, iteration, self.look)

    def k_state(self) -> KState:
        settings = self.settings
        final = self.final
        if settings.exact_palette:
            k: int | None = len(settings.given)
        elif settings.k != "auto" and not settings.has_goal:
            k = settings.k
        elif final is not None:
            k = (final.result.settings.fitted_k if final.result else None) or len(final.entries)
        else:
            k = None
        return KState("Colours", MAX_COLOURS, k, settings.k == "auto", is_free=not settings.exact_palette)

    def command(self) -> str:
        return as_command(image_words(self.project))
