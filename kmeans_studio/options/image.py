"""The options of `quantize`."""

from dataclasses import replace
from numbers import Integral

from kmeans_studio.errors import SettingsError
from kmeans_studio.options.colours import COLOURS, ORDER, PALETTE, RECOLOURING
from kmeans_studio.options.framing import CROP, MASK, RESIZE, STROKES, TRIM
from kmeans_studio.options.rows import Option, Options, OptionTable
from kmeans_studio.options.scalars import BYTES, REAL, SWITCH, WHOLE
from kmeans_studio.settings.image import Settings

GOALS = "goals, instead of a number of colours"
FRAMING = "crop, resize and trim"
LOOK = "look and speed"
COLOUR = "palette (a colour is #rrggbb, #rrggbbaa or clear)"
FILES = "files"

# The rows that tables share with images.
METHOD = Option(
    "method",
    "Method",
    "Lloyd uses every sample in each step, and minibatch a random few",
    choices={"auto": "Automatic", "lloyd": "Lloyd", "minibatch": "Minibatch"},
    group=LOOK,
)
SEED = Option("seed", "Seed", "for random choices: the same seed gives the same result", WHOLE, "N", group=LOOK)

_ROWS = [
    Option("k", "Colours", "the most colours, or auto for the elbow", WHOLE, "N"),
    Option("max_size", "Largest file", "the best picture whose file fits, such as 100kB", BYTES, "SIZE", group=GOALS),
    Option(
        "quality",
        "Least quality",
        "the smallest file that reaches this score: 50 is fair, 70 good, 90 as good as the original",
        REAL,
        "0..100",
        group=GOALS,
    ),
    Option(
        "crop",
        "Crop",
        "width x height + left + top, in pixels of the upright source",
        CROP,
        "800x600+40+20",
        group=FRAMING,
        portable=False,
    ),
    Option(
        "resize",
        "Resize",
        "a width (1200), a height (x800), a box to fit in (1200x800) or a percentage; it never enlarges",
        RESIZE,
        "SIZE",
        group=FRAMING,
    ),
    Option(
        "resample",
        "Resampling",
        "smooth blends pixels, hard picks them, and auto is hard for pixel art",
        choices={"auto": "Automatic", "smooth": "Smooth", "hard": "Hard, for pixel art"},
        group=FRAMING,
    ),
    Option("trim", "Frames", "keep these frames, counted from 1", TRIM, "10-50", group=FRAMING, portable=False),
    Option("fps", "Frame rate", "drop frames to show at most this many a second", REAL, "N", group=FRAMING),
    Option(
        "style",
        "Style",
        "faithful makes the best picture, and vivid gives distinct, clean colours for a design",
        choices={"faithful": "Faithful", "vivid": "Vivid"},
        group=LOOK,
    ),
    Option(
        "dither",
        "Dither",
        "grain that hides banding",
        choices={
            "auto": "Automatic",
            "none": "None",
            "floyd-steinberg": "Floyd-Steinberg",
            "atkinson": "Atkinson",
            "bayer": "Bayer",
        },
        group=LOOK,
    ),
    Option("strength", "Dither strength", "of the dither, from 0 for no grain to 1", REAL, "0..1", group=LOOK),
    Option("thrift", "Thrift", "from 0, the best look at this K, to 1, the fewest bytes", REAL, "0..1", group=LOOK),
    Option(
        "protect",
        "Mask",
        "a mask of the source's size: its white areas get more of the palette",
        MASK,
        "MASK.png",
        group=LOOK,
        portable=False,
    ),
    Option(
        "stroke",
        "Strokes",
        "protect what a brush of radius R covers along these points; repeat for more",
        STROKES,
        "R:X,Y,X,Y",
        group=LOOK,
        joiner="/",
        portable=False,
    ),
    Option("smooth", "Smooth edges", "flat shapes with smooth edges, as on a poster", SWITCH, group=LOOK, switch=True),
    Option(
        "min_region",
        "Least region",
        "smaller regions join a neighbour, for printing or stitching; turns the dither off",
        WHOLE,
        "PIXELS",
        group=LOOK,
    ),
    Option(
        "effort",
        "Effort",
        "more time buys a smaller file",
        choices={"fast": "Fast", "balanced": "Balanced", "best": "Best"},
        group=LOOK,
    ),
    Option(
        "space",
        "Colour space",
        "where distance is measured: oklab looks best, and srgb is plain squared error",
        choices={"oklab": "Oklab: looks best", "srgb": "sRGB: textbook"},
        group=LOOK,
    ),
    METHOD,
    SEED,
    Option(
        "lock",
        "Lock",
        "keep this colour exactly; repeat, or list with commas",
        COLOURS,
        "COLOUR",
        group=COLOUR,
        joiner=",",
    ),
    Option(
        "palette",
        "Palette",
        "a palette file, an image, a list of colours, or a built-in name",
        PALETTE,
        "FILE",
        group=COLOUR,
    ),
    Option(
        "palette_mode",
        "Use palette",
        "use it exactly, lock it and fit the rest, or take its best K, which a smaller -k implies",
        choices={"exact": "Exactly", "locked": "Locked, and fit the rest", "best": "The best K of it"},
        group=COLOUR,
    ),
    Option(
        "one_palette",
        "One palette for all frames",
        "give every frame of an animation the same colours",
        SWITCH,
        group=COLOUR,
        switch=True,
    ),
    Option(
        "recolour",
        "Recolour",
        "change an entry; onto another, it merges them",
        RECOLOURING,
        "OLD=NEW",
        group=COLOUR,
        joiner=",",
        portable=False,
    ),
    Option("delete", "Delete", "remove an entry", COLOURS, "COLOUR", group=COLOUR, joiner=",", portable=False),
    Option(
        "order",
        "Order",
        "share, lightness, hue, or the colours that come first",
        ORDER,
        "ORDER",
        group=COLOUR,
    ),
    Option(
        "format",
        "Format",
        "auto is PNG, except that an animation keeps its format; the suffix of -o also sets it",
        choices={"auto": "Automatic", "png": "PNG", "gif": "GIF", "webp": "WebP", "bmp": "BMP", "tiff": "TIFF"},
        group=FILES,
    ),
]

IMAGE_OPTIONS = OptionTable(Settings(), _ROWS)


def make_settings(options: Options, base: Settings = IMAGE_OPTIONS.defaults) -> Settings:
    """The settings that someone means by these options, including what one of them implies for another."""
    values = IMAGE_OPTIONS.parse(options)
    k = values.get("k")
    palette = values.get("palette", base.palette)
    if palette is None and values.get("palette_mode", "exact") != "exact":
        raise SettingsError("A palette mode needs a palette.")
    if palette is not None and base.palette_mode == "exact":
        wants_fewer = k == "auto" or (isinstance(k, Integral) and int(k) < len(palette))
        if wants_fewer:
            values.setdefault("palette_mode", "best")
    if values.get("dither", "auto") not in ("auto", "none"):
        values.setdefault("smooth", False)  # or a preset's smooth edges would take the place of this dither
    settings = replace(base, **values)
    if k is not None and settings.fitted_k is not None and len(settings.locked) > settings.fitted_k:
        raise SettingsError(f"{len(settings.locked)} colours are locked, but k is only {k}.")
    return settings


def settings_words(settings: Settings) -> list[str]:
    """The flags for which `make_settings` gives the same result."""
    if settings.exact_palette:
        settings = replace(settings, k=Settings.k)
    elif settings.k != "auto":
        settings = replace(settings, k=max(settings.k, len(settings.locked)))
    if settings.palette is None:
        settings = replace(settings, palette_mode=Settings.palette_mode)
    return IMAGE_OPTIONS.words(settings)
