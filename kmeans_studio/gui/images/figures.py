"""What is measured of the result on show, and what Compress would give in its place."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from kmeans_studio.errors import FileError, StudioError
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.lanes import Task
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.making import Output
from kmeans_studio.pipeline.preview.measuring import Measured, Offer, find_offers, measure
from kmeans_studio.settings.compress import CompressSettings

_MOST_UNASKED_PIXELS = 13_000_000  # the encoders would take too much memory to run on more without being asked


class _Offering(NamedTuple):
    """What the offers depend on."""

    picture: Picture
    goal: CompressSettings


class Figures(QObject):
    changed = Signal()
    measured = Signal()

    def __init__(self, work: OpenImage) -> None:
        super().__init__(work)
        self.offers: tuple[Offer, ...] = ()
        self.fault: StudioError | None = None  # why the result cannot be written in its format
        self._work = work
        self._lanes = work.services.lanes
        self._measured: tuple[Output, Measured] | None = None
        self._offering: _Offering | None = None
        self._has_all_offers = False
        self._is_asked = False
        work.settled.connect(self._measure)
        work.unsettled.connect(self._stop)
        work.scene_changed.connect(self._forget_if_gone)

    @property
    def output(self) -> Output | None:
        return self._work.final.output if self._work.final else None

    @property
    def current(self) -> Measured | None:
        """The figures of the final result, as far as they are known."""
        return self._measured[1] if self._measured and self._measured[0] is self.output else None

    @property
    def waits_to_be_asked(self) -> bool:
        final = self._work.final
        is_large = final is not None and final.picture.frames.size // 4 > _MOST_UNASKED_PIXELS
        return is_large and not self._is_asked and self._work.project.compress is None

    def ask_for_offers(self) -> None:
        self._is_asked = True
        self._offer()

    def _stop(self) -> None:
        self._lanes.measuring.cancel()
        self._lanes.offering.cancel()

    def _forget_if_gone(self) -> None:
        if self._work.scene is None:
            self._measured = self._offering = self.fault = None
            self._is_asked = False
            self.offers = ()
            self.changed.emit()

    def _measure(self, is_fresh: bool) -> None:
        final = self._work.final
        if final is None or final.result is None or (self._lanes.measuring.busy and not is_fresh):
            return
        self._drop_stale_offers()
        self.fault = FileError(final.refusal) if final.refusal else None
        self.changed.emit()
        output = final.output
        if output is None or (self.current is not None and self.current.quality is not None):
            self._offer()
            return

        def show(measured: object) -> None:
            assert isinstance(measured, Measured)
            self._measured = output, measured
            self.changed.emit()

        def done(measured: Measured) -> None:
            show(measured)
            self.measured.emit()
            self._offer()

        task = Task(partial(measure, output), done, self._fail, lambda details: show(details[-1]))
        self._lanes.measuring.replace(task)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, StudioError):
            self._work.services.messages.report(error)
            return
        self.fault = error
        self.changed.emit()

    def _drop_stale_offers(self) -> None:
        assert self._work.final is not None
        goal = replace(self._work.project.compress or CompressSettings(), format="smallest")
        offering = _Offering(self._work.final.picture, goal)
        if offering != self._offering:
            self._offering = offering
            self._has_all_offers = False
            self.offers = ()
            self.changed.emit()

    def _offer(self) -> None:
        if self._offering is None or self._has_all_offers or self._lanes.offering.busy or self.waits_to_be_asked:
            return

        def show(offers: object) -> None:
            assert isinstance(offers, tuple)
            # A search that was stopped and has started again goes over what is known already.
            if sum(offer.is_known for offer in offers) >= sum(offer.is_known for offer in self.offers):
                self.offers = offers
                self.changed.emit()

        def done(offers: tuple[Offer, ...]) -> None:
            self._has_all_offers = True
            show(offers)

        work = partial(find_offers, self._work.preview, *self._offering)
        self._lanes.offering.replace(Task(work, done, on_details=lambda details: show(details[-1])))
        self.changed.emit()
