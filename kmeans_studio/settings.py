"""Frozen settings for an image and for a fit, with their defaults and limits stated once."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from kmeans_studio.errors import SettingsError
from kmeans_studio.palette import CLEAR, Colour, Palette

MAX_COLOURS = 256
MAX_PALETTE_ENTRIES = 65_535
MAX_PIXELS = 500_000_000  # over all frames
MAX_FRAMES = 10_000
MAX_ROWS = 50_000_000  # held in memory; streaming has no limit
MAX_COLUMNS = 16_384

SPACES = ("oklab", "srgb")
DITHERS = ("auto", "none", "floyd-steinberg", "atkinson", "bayer")
EFFORTS = ("fast", "balanced", "best")
METHODS = ("auto", "lloyd", "minibatch")
PALETTE_MODES = ("exact", "locked", "best")
ORDERS = ("auto", "share", "lightness", "hue")
IMAGE_FORMATS = ("png", "gif", "webp", "bmp", "tiff")
STARTS = ("k-means++", "random", "positions", "split")
ALGORITHMS = ("auto", "lloyd", "elkan")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_number(name: str, value: Any, low: float, high: float | None = None, whole: bool = True) -> None:
    number: Any = value
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= number and (high is None or number <= high)):
        limits = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise SettingsError(f"{name} must be a {'whole ' * whole}number {limits}, not {value!r}.")


@dataclass(frozen=True)
class Settings:
    """Everything that decides an image's result, besides its pixels."""

    k: int | Literal["auto"] = MAX_COLOURS  # with a goal, the most colours to try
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
        return k, self.space, self.effort, self.method, self.seed, self.lock, self.palette, self.palette_mode

    @property
    def has_goal(self) -> bool:
        return self.max_size is not None or self.quality is not None

    @property
    def exact_palette(self) -> bool:
        """True when the palette is given whole, so nothing is fitted and K plays no part."""
        return self.palette is not None and self.palette_mode == "exact"


@dataclass(frozen=True)
class FitSettings:
    """Everything that decides a k-means fit, besides its samples."""

    k: int = 8
    init: Any = "k-means++"  # one of STARTS, or the centres as rows
    n_init: int = 1
    method: str = "auto"
    algorithm: str = "auto"
    swaps: bool | None = None  # None: swap unless the centres are given
    max_iter: int = 300
    tol: float = 1e-4
    seed: int = 0
    batch_size: int = 1024
    max_no_improvement: int | None = 10
    reassignment_ratio: float = 0.01
    init_size: int | None = None
    max_swaps: int = 200
    min_gain: float = 0.0  # stop when an iteration lowers the inertia by less than this share
    relaxation: float = 1.0  # how far centres go towards their means; below 2 the inertia still falls

    def __post_init__(self) -> None:
        check_number("The number of clusters", self.k, 1)
        if isinstance(self.init, str):
            check_choice("init", self.init, STARTS)
        elif len(self.init) != self.k:
            raise SettingsError(f"{len(self.init)} starting centres were given for {self.k} clusters.")
        check_number("n_init", self.n_init, 1)
        check_choice("method", self.method, METHODS)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        check_number("max_iter", self.max_iter, 1)
        check_number("tol", self.tol, 0, whole=False)
        check_number("seed", self.seed, 0)
        check_number("batch_size", self.batch_size, 1)
        check_number("reassignment_ratio", self.reassignment_ratio, 0, whole=False)
        if self.max_no_improvement is not None:
            check_number("max_no_improvement", self.max_no_improvement, 0)
        if self.init_size is not None:
            check_number("init_size", self.init_size, 1)

    @property
    def swapping(self) -> bool:
        return isinstance(self.init, str) if self.swaps is None else self.swaps


@dataclass(frozen=True)
class PointSettings:
    """Everything that decides how a table is clustered."""

    k: int | Literal["auto"] = "auto"
    columns: tuple[str, ...] | None = None  # None: every column of numbers, bar row numbers
    standardize: bool = False
    init: Any = FitSettings.init  # given centres are a tuple of rows, in the table's own units
    n_init: int = FitSettings.n_init
    method: str = FitSettings.method
    algorithm: str = FitSettings.algorithm
    swaps: bool | None = FitSettings.swaps
    batch_size: int = FitSettings.batch_size
    seed: int = FitSettings.seed

    def __post_init__(self) -> None:
        if self.columns and len(set(self.columns)) < len(self.columns):
            raise SettingsError("A column is named twice.")
        self.for_fit(1 if self.stated_k == "auto" else self.stated_k)

    @property
    def stated_k(self) -> int | Literal["auto"]:
        """K as asked for, or as implied by given centres; "auto" if it is left to the elbow."""
        return len(self.init) if self.k == "auto" and not isinstance(self.init, str) else self.k

    def for_fit(self, k: int) -> FitSettings:
        shared = ("init", "n_init", "method", "algorithm", "swaps", "batch_size", "seed")
        # A table is run until nothing moves, so that each centre is exactly the mean of its cluster.
        return FitSettings(k=k, tol=0, **{name: getattr(self, name) for name in shared})
