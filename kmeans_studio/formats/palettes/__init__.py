"""Palette files: read by content, written by suffix."""

from kmeans_studio.formats.palettes.built_in import BUILT_IN, BuiltInPalette
from kmeans_studio.formats.palettes.reading import is_palette, read_palette
from kmeans_studio.formats.palettes.registry import PALETTE_FORMATS, READABLE_SUFFIXES, PaletteFormat
from kmeans_studio.formats.palettes.writing import encode_palette, palette_format, write_palette

__all__ = [
    "BUILT_IN",
    "PALETTE_FORMATS",
    "READABLE_SUFFIXES",
    "BuiltInPalette",
    "PaletteFormat",
    "encode_palette",
    "is_palette",
    "palette_format",
    "read_palette",
    "write_palette",
]
