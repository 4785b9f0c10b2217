"""Palette files: read by content, written by suffix. NumPy and Pillow load only for the formats that need them."""

from kmeans_studio.formats.palettes.built_in import BUILT_IN, BuiltInPalette
from kmeans_studio.formats.palettes.detection import is_palette
from kmeans_studio.formats.palettes.notations import NOTATIONS, colour_as, palette_as
from kmeans_studio.formats.palettes.reading import read_palette
from kmeans_studio.formats.palettes.registry import PALETTE_FORMATS, READABLE_SUFFIXES, PaletteFormat
from kmeans_studio.formats.palettes.writing import encode_palette, palette_format, write_palette

__all__ = [
    "BUILT_IN",
    "NOTATIONS",
    "PALETTE_FORMATS",
    "READABLE_SUFFIXES",
    "BuiltInPalette",
    "PaletteFormat",
    "colour_as",
    "encode_palette",
    "is_palette",
    "palette_as",
    "palette_format",
    "read_palette",
    "write_palette",
]
