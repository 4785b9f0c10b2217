"""What the user gets, in large type; and under it, what Compress gives in each format."""

from functools import partial
from math import isinf

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QSizePolicy, QToolButton

from kmeans_studio.gui.images.figures import Figures
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.theme import Role, colours
from kmeans_studio.gui.widgets import GAP, Text, as_tip, fill_card, named, row, scaled_font, with_role
from kmeans_studio.phrases import count_of, format_size, percent_change
from kmeans_studio.pipeline.file_formats import format_of, label_of
from kmeans_studio.pipeline.preview.measuring import Measured, Offer
from kmeans_studio.settings.framing import Size

_MOST_OFFERS = 4


class ResultCard(QFrame):
    def __init__(self, work: OpenImage, figures: Figures) -> None:
        super().__init__(objectName="result_card")
        self._work = work
        self._figures = figures
        self.sizes = named(Text(), "File size")
        self.change = named(QLabel(), "Change in size")
        self.facts = named(
            Text(), "Format, size and quality", "Quality is SSIMULACRA 2: 50 fair, 70 good, 90 flawless."
        )
        self.note = named(Text(quiet=True), "About the size")
        self.offers = [self._offer_button(number) for number in range(_MOST_OFFERS)]
        self.ask = named(
            QPushButton("Compare formats"), "Compare formats", "On a picture this large, it takes a while."
        )
        self.ask.clicked.connect(figures.ask_for_offers)
        choices = row(*((button, 1) for button in self.offers), (self.ask, 1), gap=4)
        fill_card(self, row((self.sizes, 1), self.change), self.facts, self.note, choices, gap=3, margin=GAP + 3)
        self._choices = choices
        self._restyle()
        work.changed.connect(self._show)
        work.scene_changed.connect(self._show)
        figures.changed.connect(self._show)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange) and "_choices" in vars(self):
            self._restyle()
            self._show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show()

    def _restyle(self) -> None:
        self.sizes.setFont(scaled_font(self, 1.55, bold=True))
        self.change.setFont(scaled_font(self, 1.55, bold=True))
        self.facts.setFont(scaled_font(self, 1.1))
        # The card keeps its height while the offers come and go.
        self._choices.setFixedHeight(2 * self.fontMetrics().height() + 12)

    def _offer_button(self, number: int) -> QToolButton:
        button = QToolButton(checkable=True, focusPolicy=Qt.FocusPolicy.TabFocus, minimumWidth=40)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        button.clicked.connect(partial(self._choose, number))
        return button

    def _choose(self, number: int, _checked: bool = False) -> None:
        format = self._figures.offers[number].format
        self._work.compress_as(None if format == self._chosen_format() else format)

    def _chosen_format(self) -> str | None:
        goal = self._work.project.compress
        final = self._work.final
        if final is not None and final.compressed is not None:
            return final.compressed.format
        return None if goal is None else goal.format

    def _show(self) -> None:
        work = self._work
        if not work.is_open:
            return
        measured = self._figures.current if work.scene is work.final else None
        before = work.preview.source.file_size
        has_grown = measured is not None and before is not None and measured.size > before
        after = format_size(measured.size) if measured else "none" if self._figures.fault else "…"
        self.change.setText(percent_change(before, measured.size) if before and measured else "")
        both = f"{format_size(before)} → {after}" if before else after
        room = self.width() - self.change.sizeHint().width() - 4 * GAP
        self.sizes.setText(both if self.sizes.fontMetrics().horizontalAdvance(both) <= room else after)
        self.facts.setText(self._facts(measured))
        self.note.setText(self._note(has_grown))
        _tint(self.change, colours().bad if has_grown else colours().good)
        _tint(self.note, colours().bad if has_grown else colours().quiet)
        self._show_offers()
        work.services.messages.status.summary.setText(self._summary(measured))

    def _facts(self, measured: Measured | None) -> str:
        work = self._work
        picture = work.scene.picture if work.scene else work.preview.source
        output = work.scene and work.scene.output
        format = output.format if output else format_of(work.preview.source, work.settings.format)
        if work.scene is not None and work.scene.refusal and work.project.compress is not None:
            format = work.project.compress.format
        parts = [label_of(format), str(Size(picture.width, picture.height))]
        if measured is not None and measured.quality is not None:
            parts.append(f"quality {round(measured.quality)}".replace("-", "−"))
        return " · ".join(parts)

    def _note(self, has_grown: bool) -> str:
        is_compressed = self._work.project.compress is not None
        if self._work.scene is None:
            return ""
        if has_grown:
            return "Larger than the original." if is_compressed else "Larger than the original. Try Compress:"
        return "Move the slider to go back to a palette." if is_compressed else "Or let Compress find the smallest:"

    def _summary(self, measured: Measured | None) -> str:
        scene = self._work.scene
        if scene is None:
            return ""
        palette = scene.compressed.palette if scene.compressed else scene.swatches
        parts = [count_of(len(palette), "colour") if palette else "Full colour"]
        if scene.result is None and scene.step is None:
            parts.append(self._work.describe_preview())
        elif measured is not None and measured.psnr is not None:
            parts.append("identical pixels" if isinf(measured.psnr) else f"PSNR {measured.psnr:.1f} dB")
        return " · ".join(parts)

    def _show_offers(self) -> None:
        offers = self._figures.offers
        self.ask.setVisible(self._figures.waits_to_be_asked)
        best = self._best_of([offer for offer in offers if offer.size is not None])
        for number, button in enumerate(self.offers):
            button.setVisible(number < len(offers))
            if number < len(offers):
                self._show_offer(button, offers[number], offers[number] is best)

    def _best_of(self, offers: list[Offer]) -> Offer | None:
        goal = self._work.project.compress
        if goal is not None and goal.max_size:  # all of them fit, so the look decides
            return max(offers, key=lambda offer: offer.quality or 0, default=None)
        return min(offers, key=lambda offer: offer.size or 0, default=None)

    def _show_offer(self, button: QToolButton, offer: Offer, is_best: bool) -> None:
        label = label_of(offer.format)
        size = "none" if offer.fault else "…" if offer.size is None else format_size(offer.size)
        button.setChecked(offer.format == self._chosen_format())
        role = "least" if is_best else "offer"
        if button.property("role") != role:
            with_role(button, role).style().polish(button)
        if button.text() == f"{label}\n{size}":
            return
        button.setText(f"{label}\n{size}")
        button.setEnabled(not offer.fault)
        button.setAccessibleName(f"Compress as {label}: {size}")
        quality = "" if offer.quality is None else f", at quality {offer.quality:.0f}"
        button.setToolTip(as_tip(offer.fault or f"Show the real {label} file{quality}. Export then saves it."))


def _tint(label: QLabel, colour: str) -> None:
    if label.palette().color(label.foregroundRole()) != QColor(colour):
        palette = QPalette()
        palette.setColor(Role.WindowText, QColor(colour))
        palette.setColor(Role.PlaceholderText, QColor(colour))
        label.setPalette(palette)
