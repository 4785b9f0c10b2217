"""The state of an open table. It holds no widget: the parts of the page read it and edit it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from kmeans_studio.errors import SettingsError
from kmeans_studio.gui.lanes import Work, when_compiled
from kmeans_studio.gui.open_work import OpenWork
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.views.k_control import KState
from kmeans_studio.native import warmup
from kmeans_studio.pipeline.opened import OpenedTable
from kmeans_studio.pipeline.preview.table.points import PointPreview
from kmeans_studio.pipeline.preview.table.scenes import Lesson, PointLook, PointScene
from kmeans_studio.pipeline.table import hand_edits
from kmeans_studio.pipeline.table.examples import POINT_SAMPLES
from kmeans_studio.pipeline.table.names import renamed
from kmeans_studio.project.commands import as_command, table_words
from kmeans_studio.project.table import TableProject
from kmeans_studio.settings.limits import MAX_COLOURS
from kmeans_studio.settings.table import PointSettings

if TYPE_CHECKING:
    from kmeans_studio.pipeline.table.prepare import PointSet

T = TypeVar("T")
Tool = Literal["editing", "comparing"]

_KERNELS = (*warmup.FOR_POINTS, *warmup.FOR_DRAWING)
_LEAST_K_ON_A_SHEET = 10


def when_ready(work: Work[T]) -> Work[T]:
    return when_compiled(_KERNELS, work)


class OpenTable(OpenWork[TableProject, PointScene]):
    picked_changed = Signal()

    def __init__(self, parent: QObject, services: Services) -> None:
        super().__init__(parent, services, TableProject())
        self.look = PointLook()
        self.tool: Tool | None = None
        self.picked: Sequence[int] = ()  # among `points`
        self.points: PointSet | None = None  # of the last scene, which outlives an error
        self.depth = 0  # how many steps have been taken by hand
        self._stepped: object = None  # what they were taken from
        self._preview_or_none: PointPreview | None = None
        self.settled.connect(self._note_depth)

    # Reading.

    @property
    def preview(self) -> PointPreview:
        assert self._preview_or_none is not None
        return self._preview_or_none

    @property
    def settings(self) -> PointSettings:
        return self.project.settings

    @property
    def is_stepping(self) -> bool:
        return self.project.stepping and self.settings.model is None

    @property
    def lesson(self) -> Lesson | None:
        return self.final.lesson if self.final else None

    @property
    def has_ended(self) -> bool:
        lesson = self.lesson
        return lesson is not None and lesson.step.converged and self.depth >= lesson.depth

    @property
    def columns(self) -> Sequence[str]:
        """Those that are ticked. Until the first scene, the default ones are not known."""
        if self.settings.columns is not None:
            return self.preview.table.expand(self.settings.columns) if self._are_known(self.settings.columns) else ()
        return self.points.columns if self.points else ()

    @property
    def has_nothing_to_cancel(self) -> bool:
        return super().has_nothing_to_cancel and self.tool is None and not self.picked

    def k_state(self) -> KState:
        stated = self.settings.stated_k
        k = None if stated == "auto" else stated
        if k is None and self.final is not None:
            k = self.final.lesson.k if self.final.lesson else len(self.final.clusters) or None
        rows = self.points.count if self.points else MAX_COLOURS
        most = max(min(rows, MAX_COLOURS), k or 1, _LEAST_K_ON_A_SHEET if self.tool == "editing" else 1)
        is_free = self.settings.model is None
        return KState("Clusters", most, k, is_auto=is_free and stated == "auto", is_free=is_free)

    def command(self) -> str:
        return as_command(table_words(self.project))

    def _are_known(self, names: Sequence[str]) -> bool:
        """A project may name a column that its file has since lost."""
        columns = self.preview.table.columns
        known = {column.name for column in columns} | {column.vector for column in columns}
        return bool(names) and known.issuperset(names)

    # Opening and closing.

    def open(self, opened: OpenedTable) -> None:
        self._preview_or_none = PointPreview(opened.table)
        self.look = PointLook(trails=self.look.trails, lines=self.look.lines)
        self.tool = None if opened.table.rows else "editing"
        self.start(opened.project, opened.table.name)

    def close(self) -> None:
        self._preview_or_none = self.points = self._stepped = self.tool = None
        self.picked = ()
        super().close()

    # Scenes.

    def final_work(self) -> Work[PointScene]:
        settings = self.settings
        look = self.look._replace(selected=self.selected)
        # A new name is no reason to go back to the start.
        run = (settings.preparing, settings.fitting) if self.is_stepping else None
        if run != self._stepped:
            self._stepped = run
            self.depth = 0
        if self.is_stepping:
            return when_ready(partial(self.preview.stepped, settings, self.depth, look))
        return when_ready(partial(self.preview.final, settings, look))

    def draft_work(self, project: TableProject) -> Work[PointScene]:
        if self.is_stepping:
            return when_ready(partial(self.preview.stepped, project.settings, 0, self.look, draft=True))
        return when_ready(partial(self.preview.draft, project.settings, self.look))

    def replay_work(self, final: PointScene, iteration: int) -> Work[PointScene]:
        return partial(self.preview.replayed, final, iteration, self.look)

    def show(self, scene: PointScene | None) -> None:
        if scene is not None and scene.points is not self.points:
            self.points = scene.points
            self.picked = ()
        super().show(scene)

    def _note_depth(self) -> None:
        if self.lesson is not None:
            self.depth = self.lesson.depth

    # Looking.

    def look_at(self, look: PointLook) -> None:
        if look != self.look:
            self.look = look
            self.refresh()

    def use_tool(self, tool: Tool | None) -> None:
        self.tool = tool
        self.refresh()

    def pick(self, points: Sequence[int]) -> None:
        self.picked = points
        self.picked_changed.emit()

    def cancel(self) -> None:
        if self.is_at_rest and self.picked:
            self.pick(())
        elif self.is_at_rest and self.tool is not None and not self.selected:
            self.use_tool(None)
        else:
            super().cancel()

    # Stepping.

    def toggle_stepping(self) -> None:
        if self.tool == "comparing":
            self.tool = None
        self.document.commit(replace(self.project, stepping=not self.project.stepping), "Step mode")

    def step_to(self, depth: int) -> None:
        """Before the start and past the end, nothing changes."""
        lesson = self.lesson
        if lesson is not None and lesson.step.converged:
            depth = min(depth, lesson.depth)
        depth = max(depth, 0)
        if self.is_stepping and depth != self.depth:
            self.depth = depth
            if lesson is not None and len(lesson.step.centers) < lesson.k:
                self.selected = ()  # the next seed shifts the others' places
            self.refresh()

    def show_iteration(self, iteration: int) -> None:
        lesson = self.lesson
        if lesson is None:
            super().show_iteration(iteration)
        else:
            self.step_to(lesson.depth - (len(lesson.step.costs) - 1 - iteration))

    def start_again(self) -> None:
        init = self.settings.init
        self.set_fields(
            "New start", {"seed": self.settings.seed + 1, "init": init if isinstance(init, str) else "positions"}
        )

    # Editing the project.

    def edit(self, text: str, change: Callable[[PointSettings], PointSettings], merges: bool = False) -> None:
        """One undo step; or a message, if the settings would not hold together."""
        try:
            settings = change(self.settings)
        except SettingsError as error:
            self.services.messages.report(error, passing=True)
            self.changed.emit()
        else:
            self.document.commit(replace(self.project, settings=settings), text, merges)

    def set_fields(self, text: str, fields: Mapping[str, object], merges: bool = False) -> None:
        self.edit(text, lambda settings: replace(settings, **fields), merges)  # type: ignore[arg-type]

    def with_k(self, k: int | Literal["auto"]) -> TableProject:
        init = self.settings.init
        if not isinstance(init, str) and len(init) != k:
            init = PointSettings.init
        return replace(self.project, settings=replace(self.settings, k=k, init=init))

    def reset(self) -> None:
        """Points that were made by hand are data, and stay."""
        example = POINT_SAMPLES.get(self.project.source.example)
        self.edit("Reset", partial(self._with_hand_edits, example.settings if example else PointSettings()))

    def use_model(self, path: Path | None) -> None:
        settings = PointSettings(model=str(path) if path else None)
        self.tool = None
        self.edit("Model", partial(self._with_hand_edits, settings))

    @staticmethod
    def _with_hand_edits(settings: PointSettings, edited: PointSettings) -> PointSettings:
        return replace(settings, set_cells=edited.set_cells, drop_rows=edited.drop_rows)

    def choose_columns(self, columns: Sequence[str]) -> None:
        settings = self.settings
        log = settings.log and tuple(name for name in settings.log if name in columns)
        init = settings.init if isinstance(settings.init, str) else PointSettings.init
        self.set_fields("Columns", {"columns": columns, "log": log, "init": init})

    def take_raw(self, raw: bool) -> None:
        """Undo what was done to the columns unasked, or have it done again."""
        init = self.settings.init
        if self.settings.columns is None and not isinstance(init, str):  # the columns may change under the centres
            init = PointSettings.init
        self.set_fields("Columns as they are" if raw else "Automatic columns", {"raw": raw, "init": init})

    def rename(self, place: int, name: str) -> None:
        scene = self.scene
        if scene is not None and scene.roll is not None:
            naming = partial(renamed, *scene.roll, scene.clusters[place].number, name)
            self.edit("Rename", lambda settings: replace(settings, **naming()._asdict()))

    def place_centers(self, centers: Sequence[Sequence[float]] | np.ndarray, stepping: bool) -> None:
        if self.settings.model is not None or not len(centers):
            self.changed.emit()
            return
        settings = replace(self.settings, k=len(centers), init=tuple(map(tuple, centers)), swaps=None)
        self.document.commit(replace(self.project, settings=settings, stepping=stepping), "Place centres")

    def drag_center(self, place: int, x: float, y: float) -> None:
        if self.scene is not None:
            centers = self.scene.centers.copy()
            centers[place] = self.scene.projection.moved(centers[place], x, y)
            self.place_centers(centers, stepping=True)

    def type_center(self, place: int, column: int, value: float) -> None:
        if self.scene is not None:
            centers = self.scene.centers.copy()
            centers[place, column] = value
            self.place_centers(centers, stepping=True)

    def add_point(self, x: float, y: float) -> None:
        if self.scene is not None:
            row = hand_edits.row_count(self.preview.table.rows, self.settings.set_cells) + 1
            values = self.scene.projection.values_at(x, y)
            self.edit("Add point", lambda settings: hand_edits.with_point(settings, row, values))

    def drag_point(self, point: int, x: float, y: float) -> None:
        if self.scene is not None:
            self.set_point(point, self.scene.projection.values_at(x, y))

    def set_point(self, point: int, values: Mapping[str, float]) -> None:
        (row,) = self._rows_of([point])
        self.edit("Move point", lambda settings: hand_edits.with_point(settings, row, values))

    def delete_points(self, points: Sequence[int]) -> None:
        rows = self._rows_of(points)
        self.edit("Delete points", lambda settings: hand_edits.without_points(settings, rows))

    def _rows_of(self, points: Sequence[int]) -> list[int]:
        """Counted from 1, as the settings do."""
        assert self.points is not None
        return [int(self.points.rows[point]) + 1 for point in points]
