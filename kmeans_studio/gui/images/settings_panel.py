"""The settings of an image."""

from PySide6.QtWidgets import QDoubleSpinBox

from kmeans_studio.formats.images.writing import FORMATS
from kmeans_studio.gui.images.state import ImageState
from kmeans_studio.gui.views.settings_form import SettingsForm
from kmeans_studio.gui.widgets import choice, named, number_box, row, set_quietly
from kmeans_studio.settings.limits import MAX_COLOURS

_GOALS = {"": "Number of colours", "max_size": "File size", "quality": "Quality"}
_DITHERS = {
    "auto": "Automatic",
    "none": "None",
    "floyd-steinberg": "Floyd-Steinberg",
    "atkinson": "Atkinson",
    "bayer": "Bayer",
}
_USES = {"exact": "Exactly", "locked": "Locked, and fit the rest", "best": "The best K of it"}


class SettingsPanel(SettingsForm):
    def __init__(self) -> None:
        super().__init__()
        self.goal = choice("Aim for", "Set K yourself, or have it found for a file size or a quality.", _GOALS)
        self.kilobytes = QDoubleSpinBox(minimum=0.1, maximum=1e6, decimals=1, value=100, singleStep=10, suffix=" kB")
        named(self.kilobytes, "Largest file", "The best picture whose real file fits.").setKeyboardTracking(False)
        self.quality = number_box(
            "Least quality", "The fewest colours that reach it: 50 is fair, 70 good, 85 fine.", 0, 100
        )
        self.quality.setValue(70)
        self._goal_row = row((self.goal, 1), self.kilobytes, self.quality)
        self.form.addRow("Aim for", self._goal_row)
        self.goal.currentIndexChanged.connect(self._goal_changed)
        for box in (self.kilobytes, self.quality):
            box.valueChanged.connect(self._goal_changed)

        self.add("palette_mode", choice("Use palette", "How the given palette is used.", _USES))
        self.add(
            "dither",
            choice(
                "Dither", "Grain that hides banding. Automatic also gives the smallest file for its look.", _DITHERS
            ),
        )
        formats = {key: format.label for key, format in FORMATS.items()}
        self.add(
            "format",
            choice("Format", "The size in the status line, and the preview, are those of this format.", formats),
        )
        self.add_fold()
        strength = QDoubleSpinBox(minimum=0, maximum=1, singleStep=0.1, keyboardTracking=False)
        self.add("strength", named(strength, "Dither strength", "From 0, no grain, to 1."))
        efforts = {"fast": "Fast", "balanced": "Balanced", "best": "Best"}
        self.add("effort", choice("Effort", "More time buys a smaller file.", efforts))
        spaces = {"oklab": "Oklab: looks best", "srgb": "sRGB: textbook"}
        self.add("space", choice("Colour space", "Where distance between colours is measured.", spaces))
        regions = number_box(
            "Least region",
            "Smaller regions join a neighbour, for printing or stitching. Turns the dither off.",
            0,
            10**6,
            " px",
        )
        regions.setSpecialValueText("Keep all")
        self.add("min_region", regions)
        self.add_fit_rows()

    def show_state(self, state: ImageState) -> None:
        settings = state.settings
        goal = "max_size" if settings.max_size else "quality" if settings.quality is not None else ""
        set_quietly(self.goal, goal)
        if goal == "max_size":
            set_quietly(self.kilobytes, (settings.max_size or 0) / 1000)
        elif goal == "quality":
            set_quietly(self.quality, int(settings.quality or 0))
        self.kilobytes.setVisible(goal == "max_size")
        self.quality.setVisible(goal == "quality")
        self.form.setRowVisible(self._goal_row, not (state.shared or settings.exact_palette))
        unused = {
            "palette_mode": settings.palette is None,
            "dither": settings.min_region > 1,
            "strength": settings.min_region > 1 or settings.dither == "none",
            "method": settings.exact_palette,
            "seed": settings.exact_palette,
        }
        self.show_values(settings, {field for field, idle in unused.items() if idle})

    def offer_size(self, size: int) -> None:
        """A size goal starts from one that can be met."""
        if self.goal.currentData() != "max_size":
            set_quietly(self.kilobytes, float(-(-size // 1000)))

    def _goal_changed(self) -> None:
        goal = self.goal.currentData()
        values = {
            "max_size": round(1000 * self.kilobytes.value()) if goal == "max_size" else None,
            "quality": self.quality.value() if goal == "quality" else None,
        }
        self.changed.emit("Goal", values | ({"k": MAX_COLOURS} if goal else {}), self.sender() is not self.goal)
