"""GIMP's .gpl, and Aseprite's form of it.

Aseprite adds the header `Channels: RGBA` and a fourth number to each row. GIMP takes that header for a colour, which
moves every index by one. So in GIMP's form we put an alpha in a comment above its row, where only we read it.
"""

import re

from kmeans_studio.formats.palettes.entries import build, check_count, one_line
from kmeans_studio.formats.palettes.lines import decimal_colour, join_lines, read_lines
from kmeans_studio.palette import OPAQUE, Colour, Palette

SIGNATURE = "GIMP Palette"
_UNNAMED = "Untitled"  # GIMP's word for no name. Aseprite drops a row that has none at all.
_ALPHA_COMMENT = "# K-Means Studio reads the next colour with alpha "
# Lospec gives the title in a comment.
_HEADER = re.compile(r"(name|#palette name|columns|channels)\s*:\s*(.*)", re.IGNORECASE)


def read_gpl(data: bytes) -> Palette:
    colours: list[Colour] = []
    names = []
    title = ""
    channels = 3
    commented_alpha: list[str] = []  # one field for the next row, or none
    _signature, *lines = read_lines(data)
    for line in lines:
        if header := _HEADER.fullmatch(line.text):
            field, value = header.groups()
            if field.lower().endswith("name"):
                title = value
            elif value.upper() == "RGBA":
                channels = 4
        elif line.text.startswith(_ALPHA_COMMENT):
            commented_alpha = [line.text.removeprefix(_ALPHA_COMMENT)]
        elif not line.text.startswith("#"):
            fields = line.text.split(maxsplit=channels)
            if len(fields) < channels:
                raise line.not_a_colour()
            name = fields.pop() if len(fields) > channels else ""
            colours.append(decimal_colour(fields + commented_alpha, line))
            names.append("" if name == _UNNAMED else name)
            commented_alpha = []
            check_count(len(colours))
    return build(colours, names, title)


def encode_gpl(palette: Palette) -> bytes:
    lines = [*_heading(palette), "#"]
    for index, (*rgb, alpha) in enumerate(palette.colours):
        if alpha != OPAQUE:
            lines.append(f"{_ALPHA_COMMENT}{alpha}")
        lines.append(_row(rgb, palette.name(index)))
    return join_lines(lines, "\n")


def encode_aseprite(palette: Palette) -> bytes:
    rows = [_row(list(colour), palette.name(index)) for index, colour in enumerate(palette.colours)]
    return join_lines([*_heading(palette), "Channels: RGBA", "#", *rows], "\n")


def _heading(palette: Palette) -> list[str]:
    title = one_line(palette.title)
    return [SIGNATURE, f"Name: {title}"] if title else [SIGNATURE]


def _row(levels: list[int], name: str) -> str:
    numbers = " ".join(f"{level:3d}" for level in levels)
    return f"{numbers}\t{one_line(name) or _UNNAMED}"
