"""The settings for an image."""

from dataclasses import dataclass
from typing import Any, Literal

from kmeans_studio.errors import SettingsError
from kmeans_studio.palette import CLEAR, Colour, Palette
from kmeans_studio.settings.fit import METHODS
from kmeans_studio.settings.limits import MAX_COLOURS, check_choice, check_number

STYLES = ("faithful", "vivid")
SPACES = ("oklab", "srgb")
DITHERS = ("auto", "none", "floyd-steinberg", "atkinson", "bayer")
EFFORTS = ("fast", "balanced", "best")
PALETTE_MODES = ("exact", "locked", "best")
ORDERS = ("auto", "share", "lightness", "hue")
IMAGE_FORMATS = ("png", "gif", "webp", "bmp", "tiff")


@dataclass(frozen=True)
class Settings:
    """Everything that decides an image's result, besides its pixels."""

    k: int | Literal["auto"] = MAX_COLOURS  # with a goal, the most colours to try
    style: str = "faithful"
    space: str = "oklab"
    dither: str = "auto"
    strength: float = 1.0
    effort: str = "balanced"
    method: str = "auto"
    seed: int = 0
    max_size: int | None = None  # bytes, in `format`
    quality: float | None = None
    lock: tuple[Colour, ...] = ()
    palette: Palette | None = None
    palette_mode: str = "exact"
    # Edits name entries by colour, so one that names a colour outside the palette waits unused.
    delete: tuple[Colour, ...] = ()
    recolour: tuple[tuple[Colour, Colour], ...] = ()  # (old, new); onto another entry it is a merge
    order: str | tuple[Colour, ...] = "auto"  # a rule, or the colours that come first
    min_region: int = 0
    smooth: bool = False
    thrift: float = 0.0
    format: str = "png"

    def __post_init__(self) -> None:
        if self.k != "auto":
            check_number("k", self.k, 1, MAX_COLOURS)
        check_choice("space", self.space, SPACES)
        check_choice("dither", self.dither, DITHERS)
        check_number("strength", self.strength, 0, 1, whole=False)
        check_choice("effort", self.effort, EFFORTS)
        check_choice("method", self.method, METHODS)
        check_number("seed", self.seed, 0)
        check_choice("palette_mode", self.palette_mode, PALETTE_MODES)
        check_number("min_region", self.min_region, 0)
        check_choice("format", self.format, IMAGE_FORMATS)
        if self.max_size is not None:
            check_number("max_size", self.max_size, 1)
        if self.quality is not None:
            check_number("quality", self.quality, 0, 100, whole=False)
        if isinstance(self.order, str):
            check_choice("order", self.order, ORDERS)
        if self.palette is not None and not self.palette.colours:
            raise SettingsError("The palette has no colours.")
        if len(self.locked) > MAX_COLOURS or len(self.given) > MAX_COLOURS:
            raise SettingsError(
                f"An image holds at most {MAX_COLOURS} colours, not {max(len(self.locked), len(self.given)):,}: "
                "give k to choose the best of a larger palette."
            )

    @property
    def locked(self) -> tuple[Colour, ...]:
        """The distinct colours that must come out exactly, besides those of an exact palette."""
        listed = self.palette.colours if self.palette and self.palette_mode == "locked" else ()
        return tuple(dict.fromkeys(colour if colour[3] else CLEAR for colour in listed + self.lock))

    @property
    def given(self) -> tuple[Colour, ...]:
        """An exact palette in its order, then any locked colours that it lacks."""
        if self.palette is None or not self.exact_palette:
            return ()
        have = {colour if colour[3] else CLEAR for colour in self.palette.colours}
        return self.palette.colours + tuple(colour for colour in self.locked if colour not in have)

    @property
    def pinned(self) -> tuple[Colour, ...]:
        """Colours whose pixels no dither may change."""
        # The automatic dither already leaves flat areas alone, and pinning a whole palette would cost it bytes.
        return self.locked + self.given * (self.dither != "auto")

    @property
    def fit_key(self) -> tuple[Any, ...]:
        """What the palette depends on."""
        k = None if self.exact_palette else self.k
        return (
            k,
            self.style,
            self.space,
            self.effort,
            self.method,
            self.seed,
            self.lock,
            self.palette,
            self.palette_mode,
        )

    @property
    def has_goal(self) -> bool:
        return self.max_size is not None or self.quality is not None

    @property
    def exact_palette(self) -> bool:
        """True when the palette is given whole, so nothing is fitted and K plays no part."""
        return self.palette is not None and self.palette_mode == "exact"
