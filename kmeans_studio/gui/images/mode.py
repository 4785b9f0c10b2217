"""The window with an image open."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLabel

from kmeans_studio.errors import SettingsError, StudioError
from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.gui.desk import Panels
from kmeans_studio.gui.images.batch import Batch
from kmeans_studio.gui.images.exports import Exports
from kmeans_studio.gui.images.player import Player
from kmeans_studio.gui.images.settings_panel import SettingsPanel
from kmeans_studio.gui.images.state import ImageState
from kmeans_studio.gui.images.workbench import Workbench
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.mode import Mode, Work
from kmeans_studio.gui.opener import Opener
from kmeans_studio.gui.views.k_chart import KChart
from kmeans_studio.gui.widgets import STRETCH, button, choice, column, row
from kmeans_studio.gui.workspace import Workspace, when_compiled
from kmeans_studio.native import warmup
from kmeans_studio.native.threads import in_background
from kmeans_studio.palette import Palette
from kmeans_studio.phrases import count_of, describe_change
from kmeans_studio.pipeline.commands import quantize_command
from kmeans_studio.pipeline.image import edits
from kmeans_studio.pipeline.preview.scenes import COLOUR_PROJECTIONS, DIFFERENCE_RANGE, MODES, ImageScene, Look
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

_FIRST_K = 32


class ImageMode(Mode):
    def __init__(self, space: Workspace, opener: Opener) -> None:
        super().__init__(space)
        self.preview: Any = None
        self._opened: Any = None
        self.next_palette: Palette | None = None
        self.edits_by_source: dict[tuple[Path, ...], ImageState] = {}
        self._kept = Settings()  # what carries over to the next image
        self._measured: tuple[Any, str] | None = None
        self.form, self.player = SettingsPanel(), Player(space.actions, self._can_play)
        self.workbench, self.exports, self.batch = Workbench(self), Exports(self), Batch(self, opener)
        self._projection = choice(
            "Projection", "Which two directions of colour to plot.", {x: x for x in COLOUR_PROJECTIONS}
        )

        actions, view = self.actions, self.desk.picture
        self._boundaries = button(actions["boundaries"])
        bar = row(
            *(button(actions[f"mode_{mode}"]) for mode in MODES), self._boundaries, STRETCH,
            button(actions["fit"]), button(actions["actual_size"]), self.exports.handle, gap=1,
        )  # fmt: skip
        aside = column(row(QLabel("Colours and centroids"), (self._projection, 1)), gap=2)
        stage = column(bar, (view, 1), self.player, gap=2)
        self.panels = Panels(stage, self.workbench.tools, aside, self.form, aside)

        actions.bind(
            boundaries=self.refresh, zoom_in=lambda: view.set_zoom(view.zoom * 2**0.5),
            zoom_out=lambda: view.set_zoom(view.zoom / 2**0.5), actual_size=lambda: view.set_zoom(1),
            keep_frame=lambda: opener.open_paths([self.preview.picture.path], frame=self.player.frame + 1),
            **{f"mode_{mode}": partial(self._set_view, mode) for mode in MODES},
        )  # fmt: skip
        remembered = space.preferences.get("view", "split")
        self._set_view(remembered if remembered in MODES[:2] else "split")
        view.zoomed.connect(lambda zoom: actions["actual_size"].setIconText(f"{zoom:.0%}"))
        view.hovered.connect(self._hover)
        view.picked.connect(self._pick)
        self.form.changed.connect(self._set_fields)
        self.player.moved.connect(self.refresh)
        self._projection.currentIndexChanged.connect(lambda: self.refresh())

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def remembered_k(self) -> int:
        k = self.space.preferences.get("k", _FIRST_K)
        return k if 1 <= k <= MAX_COLOURS else _FIRST_K

    def open(self, opened: Any, preview: Any) -> None:
        settings = replace(self._kept, k=self.remembered_k)
        if preview.picture.animated and not FORMATS[settings.format].animated:
            settings = replace(settings, format=Settings.format)
        if palette := opened.palette or self.next_palette:
            settings = edits.use_palette(settings, palette)
        self.next_palette, self._opened = None, opened._replace(picture=None)
        self.batch.load(opened.inputs, preview.picture.path)
        self.load(preview)
        self.space.document.start(ImageState(settings))
        self.space.k.slider.setFocus()

    @property
    def work(self) -> tuple[Any, Any, ImageState]:
        """All that it takes to come back to this."""
        return self._opened, self.preview, self.state

    def cancel(self) -> None:
        if self.desk.picture.picking:
            self.workbench.stop_picking()
        else:
            super().cancel()

    def load(self, preview: Any) -> None:
        """Show another picture, under the same settings."""
        self.preview, self.name, self._measured = preview, preview.picture.name, None
        self.player.load(preview.picture.durations)
        self.desk.picture.set_size(preview.picture.width, preview.picture.height)
        self.forget()

    def leave(self) -> None:
        if self._opened.named and "edited" in self.workbench.facts():
            self.edits_by_source[tuple(self._opened.named)] = self.state
        # Locks, edits, goals and a given palette belong to their picture.
        general = ("space", "dither", "strength", "effort", "method", "seed", "format")
        self._kept = Settings(**{field: getattr(self.settings, field) for field in general})
        self.preview = self._measured = None
        self.player.load(())
        self.batch.load((), None)
        self.workbench.stop_picking()
        self.forget()

    def reset(self) -> None:
        self.space.document.commit(ImageState(Settings(k=_FIRST_K)), "Reset")

    def change(self, settings: Settings, text: str, merges: bool = False) -> None:
        self.space.document.commit(self._changed(settings), text, merges)

    def _changed(self, settings: Settings) -> ImageState:
        if settings.exact_palette:
            settings = edits.without_goal(settings)
        return self.state._replace(settings=edits.keeping_edits(self.settings, settings))

    def _set_fields(self, text: str, fields: dict[str, Any], merges: bool) -> None:
        if "max_size" in fields and "k" not in fields:  # the goal is off: stay at the K that it found
            fields = fields | {"k": self.space.k.slider.value()}
        try:
            settings = replace(self.settings, **fields)
            self.change(edits.with_room(settings) if "palette_mode" in fields else settings, text, merges)
        except SettingsError as error:
            self.space.report(error)
            self.show_state()

    def with_k(self, k: int | str) -> ImageState:
        return self._changed(replace(edits.without_goal(self.settings), k=k))  # type: ignore[arg-type]

    def facts(self) -> set[str]:
        picture = self.preview.picture
        known = {
            "image": True,
            "free_k": not self.settings.exact_palette,
            "file": picture.path is not None,
            "animated": picture.animated,
            "segments": self.desk.picture.mode == "segments",
            "batch": bool(self.batch.inputs),
        }
        return super().facts() | self.workbench.facts() | {fact for fact, holds in known.items() if holds}

    def command(self) -> str:
        extra = [] if self.preview.frame is None else ["--frame", str(self.preview.frame)]
        paths = self._opened.named if self.batch.inputs else [self.preview.picture.path]
        return quantize_command(self.settings, paths, self.batch.flags() or extra)

    def _look(self) -> Look:
        view = self.desk.picture
        return Look(
            view.viewport(), view.mode, self.actions["boundaries"].isChecked(), self.desk.swatches.selected,
            self.player.frame, self._projection.currentData(),
        )  # fmt: skip

    def _work(self, settings: Settings, work: Work) -> Work:
        return when_compiled((*warmup.parts_for(settings), *warmup.FOR_DRAWING), work)

    def final_work(self, state: ImageState) -> Work:
        shared = self.batch.shared_palette(state)
        return self._work(state.settings, partial(self.preview.final, state.settings, self._look(), shared))

    def draft_work(self, state: ImageState) -> Work:
        shared = self.batch.shared_palette(state)
        return self._work(state.settings, partial(self.preview.draft, state.settings, self._look(), shared))

    def replay_work(self, iteration: int) -> Work:
        shared = self.batch.shared_palette(self.state)
        return partial(self.preview.replayed, self.final, iteration, self._look(), shared)

    def chart_work(self, chart: KChart) -> tuple[Any, Work, Any]:
        settings, shared = edits.without_k(self.settings), self.batch.shared_palette(self.state)
        if chart is self.desk.elbow:
            return (
                (settings.space, settings.seed, shared),
                partial(self.preview.sweep, settings, shared),
                chart.show_sweep,
            )
        return settings, self._work(settings, partial(self.preview.tradeoffs, settings)), chart.show_tradeoffs

    def show_state(self) -> None:
        settings = self.settings
        k = len(settings.given) or (self.final.result.settings if self.current else settings).k
        self.space.k.set_scale("Colours", MAX_COLOURS)
        if k != "auto" and (self.current or not settings.has_goal):
            self.space.k.show_k(k)
        self.actions["auto"].setChecked(settings.k == "auto")
        if settings.k == k and not (settings.has_goal or settings.exact_palette) and k != "auto":
            self.space.preferences.set("k", k)
        self.form.show_state(self.state)
        self.batch.show_state(self.state)
        self.desk.offer_charts(not settings.exact_palette, not (settings.exact_palette or self.state.shared))
        self.desk.scatter.movable = False

    def show_scene(self, scene: ImageScene | None) -> None:
        view, summary = self.desk.picture, self.space.status.summary
        self.desk.swatches.movable = scene is not None and scene.result is not None
        if scene is None:
            view.show_layers(self.preview and self.preview.rough)
            summary.setText("")
            return
        colours = count_of(len(scene.swatches), "colour")
        caption = (
            f"Black is exact; brightest is {DIFFERENCE_RANGE} levels off" if view.mode == "difference" else colours
        )
        view.show_layers(scene.original, scene.layers, caption)
        if scene.result is None:
            summary.setText(f"{colours} · {self.describe_preview(scene)}")
        else:
            figures = self._figures(scene.result)
            summary.setText(f"{colours} · {figures}" if figures else colours)

    def settled(self, fresh: bool) -> None:
        self.workbench.settled()
        result = self.final.result
        if not self._figures(result) and (fresh or not self.space.measuring.busy):
            measure = partial(in_background, "Measuring", lambda: (len(result.encode()), result.psnr, result.notices))
            work = when_compiled(warmup.for_writing(result.frames.size), measure)
            self.space.measuring.replace(Task(work, partial(self._show_figures, result), self._cannot_encode))

    @property
    def measured(self) -> Any:
        """The result on screen, if its file is ready."""
        return self.final.result if self.current and self._figures(self.final.result) else None

    def _figures(self, result: Any) -> str:
        """Its size and error in words, or nothing until it has been measured."""
        return self._measured[1] if self._measured and self._measured[0] is result else ""

    def _show_figures(self, result: Any, figures: tuple[int, float, tuple[str, ...]]) -> None:
        size, psnr, notices = figures
        error = "identical pixels" if psnr == float("inf") else f"PSNR {psnr:.1f} dB"
        self._measured = result, f"{describe_change(result.picture.file_size, size)} · {error}"
        self.desk.notices.say(" ".join(notices))
        self.form.offer_size(size)
        self.batch.show_size(result.picture, size)
        self.show_scene(self.scene)

    def _cannot_encode(self, error: Exception) -> None:
        if not isinstance(error, StudioError):
            raise error
        alone = self.actions["keep_frame"]
        self.desk.notices.say(str(error), "error", [(alone.iconText(), alone.trigger)] * alone.isEnabled())

    def _set_view(self, mode: str) -> None:
        self.desk.picture.mode = mode
        self.actions[f"mode_{mode}"].setChecked(True)
        self._boundaries.setVisible(mode == "segments")
        self.space.preferences.set("view", mode)
        if self.preview is not None:
            self.refresh()

    def _can_play(self) -> bool:
        return (
            self.current
            and self.scene is self.final
            and not self.space.viewing.busy
            and not self.space.k.slider.isSliderDown()
            and not self.space.opening.busy
        )

    def _index_at(self, x: int, y: int) -> int:
        return -1 if self.scene is None or x < 0 else self.scene.index_at(x, y)

    def _hover(self, x: int, y: int) -> None:
        parts = [f"x {x}, y {y}"] if x >= 0 and self.preview else []
        if parts and self.desk.picture.picking:
            parts.append(self.workbench.describe_pixel(x, y))
        elif (index := self._index_at(x, y)) >= 0:
            parts += [f"index {index}", self.scene.swatches[index].label]
        self.space.status.show_pointer(" · ".join(parts))

    def _pick(self, x: int, y: int) -> None:
        if self.desk.picture.picking:
            self.workbench.lock_pixel(x, y)
        elif self.scene is self.final:
            self.select(self._index_at(x, y))
