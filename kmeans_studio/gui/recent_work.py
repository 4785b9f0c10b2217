"""Keeping the open work on the shelf as it changes, and the list of what can be carried on with."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from kmeans_studio.gui.document import Document
from kmeans_studio.gui.lanes import Task
from kmeans_studio.gui.services import Services
from kmeans_studio.project import shelf
from kmeans_studio.project.base import Project
from kmeans_studio.project.shelf import Shelved

_QUIET_MILLISECONDS = 700  # after a change, so that a run of them is saved once
_MOST_FILES = 10


class Recent(NamedTuple):
    path: Path  # what to open
    label: str
    detail: str
    is_work: bool


class RecentWork(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, services: Services) -> None:
        super().__init__(parent)
        self._services = services
        self._shelved: dict[Path, Shelved] = {}
        self._document: Document | None = None
        self._place = Path()
        self._kept: Project | None = None  # as it was opened, or last shelved
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._timer.timeout.connect(self._shelve)

    def load(self) -> None:
        def add(found: list[Shelved]) -> None:
            self._shelved = {work.path: work for work in found} | self._shelved
            self.changed.emit()

        self._services.lanes.opening.append(Task(shelf.shelved_work, add, must_run=True))

    def watch(self, document: Document, opened_from: Path | None) -> None:
        """Work that was taken from the shelf goes back in the same place."""
        self._document = document
        self._kept = document.project
        self._place = opened_from if opened_from and shelf.is_on_shelf(opened_from) else shelf.new_place()
        document.changed.connect(self._timer.start)

    def leave(self) -> Shelved | None:
        """Stop watching. Returns the work if it is on the shelf."""
        if self._document is None:
            return None
        self._shelve()
        self._document.changed.disconnect(self._timer.start)
        self._document = self._kept = None
        return self._shelved.get(self._place)

    def edited_earlier(self, sources: tuple[Path, ...]) -> Shelved | None:
        return next(
            (work for work in self._newest_first() if sources and work.sources == sources and work.has_edits), None
        )

    def remember_file(self, path: Path) -> None:
        if shelf.is_on_shelf(path):
            return
        names = [str(path), *map(str, self._files())]
        self._services.preferences.set("recent", list(dict.fromkeys(names))[:_MOST_FILES])
        self.changed.emit()

    def listed(self) -> list[Recent]:
        """Unsaved work first, with one row for each source, and then other files that were opened."""
        rows: dict[object, Recent] = {}
        for work in self._newest_first():
            when = time.strftime("%d %b, %H:%M", time.localtime(work.saved_at))
            rows.setdefault(work.sources or work.path, Recent(work.path, work.label, when, is_work=True))
        for path in self._files():
            rows.setdefault((path,), Recent(path, path.name, path.parent.name, is_work=False))
        return list(rows.values())

    def clear(self) -> None:
        """Forget all but the open work."""
        others = [work for work in self._shelved.values() if self._document is None or work.path != self._place]
        if others and not self._services.dialogs.confirm("Discard the unsaved work in this list?"):
            return
        self._services.lanes.opening.append(Task(partial(shelf.discard, others), must_run=True))
        self._shelved = {path: work for path, work in self._shelved.items() if work not in others}
        self._services.preferences.set("recent", [])
        self.changed.emit()

    def _files(self) -> Sequence[Path]:
        return [
            Path(name) for name in self._services.preferences.get("recent", list[object]()) if isinstance(name, str)
        ]

    def _newest_first(self) -> list[Shelved]:
        return sorted(self._shelved.values(), key=lambda work: work.saved_at, reverse=True)

    def _shelve(self) -> None:
        self._timer.stop()
        if self._document is None or self._document.project == self._kept:
            return
        project = self._kept = self._document.project
        self._shelved[self._place] = shelf.describe(project, self._place, time.time())
        # On the lane that opens things, so that it is written before anything can ask for it back.
        self._services.lanes.opening.append(Task(partial(shelf.shelve, project, self._place), must_run=True))
        self.changed.emit()
