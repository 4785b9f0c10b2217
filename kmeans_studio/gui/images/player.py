"""Playing an animation, stepping through its frames, trimming it and lowering its frame rate."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QLabel, QLineEdit, QSlider, QWidget

from kmeans_studio.gui.actions import MenuItem, action
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.theme import icon
from kmeans_studio.gui.views.settings_form import tip_of
from kmeans_studio.gui.widgets import Item, button, fill_row, named, number_box, set_quietly, show_text
from kmeans_studio.options.image import IMAGE_OPTIONS
from kmeans_studio.pipeline.preview.scenes import frame_at

_SHORTEST = 11  # milliseconds; browsers show a frame that is shorter...
_INSTEAD = 100  # ...for this long
_LONGEST = 60_000
_RETRY = 10


class Player(QWidget):
    reopen = Signal(object)  # the project, with one frame chosen

    def __init__(self, work: OpenImage) -> None:
        super().__init__(visible=False)
        self._work = work
        self._is_playing = False
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._icons = {True: icon("pause"), False: icon("play")}
        self._play = action(self, "play", "Play animatio&n", self._toggle, keys="Ctrl+P", icon="play", checkable=True)
        self._previous = action(self, "previous_frame", "Previous frame", partial(self._step, -1), keys="Ctrl+[")
        self._next = action(self, "next_frame", "Next frame", partial(self._step, 1), keys="Ctrl+]")
        self.keep_frame = action(
            self,
            "keep_frame",
            "Open this frame alone",
            self._keep_frame,
            icon="result",
            tip="Work on this frame as a still picture",
            short="This frame only",
        )
        self.slider = named(QSlider(Qt.Orientation.Horizontal, pageStep=1), "Frame")
        self._label = QLabel()
        self.trim = named(
            QLineEdit(placeholderText="All frames", acceptDrops=False), "Trim", tip_of(IMAGE_OPTIONS["trim"])
        )
        self.trim.setMaximumWidth(self.fontMetrics().horizontalAdvance("All frames") + 24)
        self.fps = number_box(IMAGE_OPTIONS["fps"].label, tip_of(IMAGE_OPTIONS["fps"]), 0, 100, " fps")
        self.fps.setSpecialValueText("Full rate")
        playing: list[Item] = [button(self._play, text=False), (self.slider, 1), self._label]
        fill_row(self, *playing, self.trim, self.fps, button(self.keep_frame, text=False))

        self._timer.timeout.connect(self._tick)
        self.slider.valueChanged.connect(self._go_to)
        self.trim.editingFinished.connect(self._set_trim)
        self.fps.valueChanged.connect(self._set_fps)
        work.opened.connect(self._start)
        work.changed.connect(self._show)

    @property
    def menu_actions(self) -> list[MenuItem]:
        return [self._play, self._previous, self._next, self.keep_frame]

    @property
    def _durations(self) -> Sequence[float]:
        return self._work.scene.picture.durations if self._work.scene else ()

    def _start(self) -> None:
        self._is_playing = self._work.is_open
        self._timer.stop()
        project = self._work.project
        if project.frame is not None:
            whole = ("Open the whole file", partial(self.reopen.emit, replace(project, frame=None)))
            self._work.services.messages.say(f"This is frame or page {project.frame} alone.", choices=[whole])

    def _show(self) -> None:
        work = self._work
        is_animated = work.is_open and work.preview.source.animated
        self.setVisible(is_animated)
        for each in (self._play, self._previous, self._next, self.keep_frame):
            each.setVisible(is_animated)
        self._play.setChecked(is_animated and self._is_playing)
        if not is_animated:
            return
        self.keep_frame.setEnabled(not work.inputs)
        self._play.setIcon(self._icons[self._is_playing])
        count = max(1, len(self._durations))
        frame = min(work.look.frame, count - 1)
        if work.scene is not None:
            set_quietly(self.slider, 0)
            self.slider.setMaximum(count - 1)
            set_quietly(self.slider, frame)
        self._label.setText(f"{frame + 1:\u2007>{len(str(count))}} / {count}")
        show_text(self.trim, str(work.settings.trim or ""))
        if self.fps.value() != round(work.settings.fps or 0):
            set_quietly(self.fps, round(work.settings.fps or 0))
        if self._is_playing and self._durations and not self._timer.isActive():
            duration = self._durations[frame]
            self._timer.start(round(min(duration, _LONGEST)) if duration >= _SHORTEST else _INSTEAD)

    def _toggle(self) -> None:
        self._is_playing = not self._is_playing
        self._show()

    def _tick(self) -> None:
        """It plays on only while nothing else is going on, so that it never gets in the way of a fit."""
        if not self._is_playing or not self._durations:
            return
        work = self._work
        if work.is_at_rest and work.look.tool is None and not work.project.stepping:
            work.look_at(work.look._replace(frame=(work.look.frame + 1) % len(self._durations)))
        else:
            self._timer.start(_RETRY)

    def _step(self, by: int) -> None:
        self._go_to((self._work.look.frame + by) % max(1, len(self._durations)))

    def _go_to(self, frame: int) -> None:
        self._is_playing = False
        self._work.look_at(self._work.look._replace(frame=frame))

    def _set_trim(self) -> None:
        if self.trim.isModified():
            self.trim.setModified(False)
            options = {"trim": self.trim.text().strip() or None}
            self._work.reframe("Trim", lambda settings: IMAGE_OPTIONS.make(options, replace(settings, trim=None)))

    def _set_fps(self, fps: int) -> None:
        self._work.reframe("Frame rate", lambda settings: replace(settings, fps=fps or None), merges=True)

    def _keep_frame(self) -> None:
        """The frame on show is found in the source by its time, as a trim and a lower rate renumber the frames."""
        work = self._work
        source = work.preview.source
        first = min(work.settings.trim.first, len(source.frames)) - 1 if work.settings.trim else 0
        time = sum(source.durations[:first]) + sum(self._durations[: work.look.frame])
        frame = frame_at(source, time) if work.settings.fps else min(first + work.look.frame, len(source.frames) - 1)
        self.reopen.emit(replace(work.project, frame=frame + 1))
