"""The settings for an image. `options.image` says how people write each of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kmeans_studio.errors import SettingsError
from kmeans_studio.palette import Colour, Palette, as_seen
from kmeans_studio.settings.fit import METHODS
from kmeans_studio.settings.framing import Crop, Mask, Resize, Stroke, Trim
from kmeans_studio.settings.limits import MAX_COLOURS, MAX_PIXELS, check_choice, check_number

STYLES = ("faithful", "vivid")
SPACES = ("oklab", "srgb")
DITHERS = ("auto", "none", "floyd-steinberg", "atkinson", "bayer")
EFFORTS = ("fast", "balanced", "best")
PALETTE_MODES = ("exact", "locked", "best")
ORDERS = ("auto", "share", "lightness", "hue")
RESAMPLINGS = ("auto", "smooth", "hard")
IMAGE_FORMATS = ("png", "gif", "webp", "bmp", "tiff")

ColourCount = int | Literal["auto"]
Recolouring = tuple[tuple[Colour, Colour], ...]  # (old, new)


@dataclass(frozen=True)
class Settings:
    """Everything that decides an image's result, besides its pixels. The groups follow the stages."""

    # Prepare
    crop: Crop | None = None
    resize: Resize | None = None
    resample: str = "auto"
    trim: Trim | None = None
    fps: float | None = None
    protect: Path | Mask | None = None
    stroke: tuple[Stroke, ...] = ()

    # Fit
    k: ColourCount = MAX_COLOURS  # with a goal, the most colours to try
    style: str = "faithful"
    space: str = "oklab"
    effort: str = "balanced"
    method: str = "auto"
    seed: int = 0
    lock: tuple[Colour, ...] = ()
    palette: Palette | None = None
    palette_mode: str = "exact"
    one_palette: bool = False  # for all the frames of an animation

    # Render
    dither: str = "auto"
    strength: float = 1.0
    thrift: float = 0.0
    min_region: int = 0
    smooth: bool = False
    format: str = "auto"  # PNG, except that an animation keeps its format

    # Arrange. Edits name entries by colour, so one that names a colour outside the palette waits unused.
    delete: tuple[Colour, ...] = ()
    recolour: Recolouring = ()  # onto another entry it is a merge
    order: str | tuple[Colour, ...] = "auto"  # a rule, or the colours that come first

    # Goals
    max_size: int | None = None  # bytes, in `format`
    quality: float | None = None

    def __post_init__(self) -> None:
        check_choice("resample", self.resample, RESAMPLINGS)
        if self.fps is not None:
            check_number("fps", self.fps, 0.01, 1000, whole=False)
        if self.k != "auto":
            check_number("k", self.k, 1, MAX_COLOURS)
        check_choice("style", self.style, STYLES)
        check_choice("space", self.space, SPACES)
        check_choice("effort", self.effort, EFFORTS)
        check_choice("method", self.method, METHODS)
        check_number("seed", self.seed, 0)
        check_choice("palette_mode", self.palette_mode, PALETTE_MODES)
        check_choice("dither", self.dither, DITHERS)
        check_number("strength", self.strength, 0, 1, whole=False)
        check_number("thrift", self.thrift, 0, 1, whole=False)
        check_number("min_region", self.min_region, 0, MAX_PIXELS)
        if self.format != "auto":
            check_choice("format", self.format, IMAGE_FORMATS)
        if isinstance(self.order, str):
            check_choice("order", self.order, ORDERS)
        if self.max_size is not None:
            check_number("max_size", self.max_size, 1)
        if self.quality is not None:
            check_number("quality", self.quality, 0, 100, whole=False)
        self._check_palette()

    def _check_palette(self) -> None:
        if self.palette is not None and not self.palette.colours:
            raise SettingsError("The palette has no colours.")
        needed = max(len(self.locked), len(self.given))
        if needed > MAX_COLOURS:
            raise SettingsError(
                f"An image holds at most {MAX_COLOURS} colours, not {needed:,}: "
                "give k to choose the best of a larger palette."
            )

    @property
    def exact_palette(self) -> bool:
        """True when the palette is given whole, so nothing is fitted and K plays no part."""
        return self.palette is not None and self.palette_mode == "exact"

    @property
    def locked(self) -> tuple[Colour, ...]:
        """The distinct colours that must come out exactly, besides those of an exact palette."""
        listed = self.palette.colours if self.palette and self.palette_mode == "locked" else ()
        return tuple(dict.fromkeys(map(as_seen, listed + self.lock)))

    @property
    def given(self) -> tuple[Colour, ...]:
        """An exact palette in its order, then any locked colours that it lacks."""
        if self.palette is None or not self.exact_palette:
            return ()
        present = set(map(as_seen, self.palette.colours))
        return self.palette.colours + tuple(colour for colour in self.locked if colour not in present)

    @property
    def catalogue(self) -> tuple[Colour, ...]:
        """The colours to choose the best K from, if a palette is used in that way."""
        return self.palette.colours if self.palette and self.palette_mode == "best" else ()

    @property
    def pinned(self) -> tuple[Colour, ...]:
        """Colours whose pixels no dither may change."""
        # The automatic dither already leaves flat areas alone, and pinning a whole palette would cost it bytes.
        return self.locked if self.dither == "auto" else self.locked + self.given

    @property
    def fitted_k(self) -> int | None:
        """The number of colours to fit, or None if that is unknown as yet or plays no part."""
        return None if self.k == "auto" or self.exact_palette else self.k

    @property
    def has_goal(self) -> bool:
        return self.max_size is not None or self.quality is not None
