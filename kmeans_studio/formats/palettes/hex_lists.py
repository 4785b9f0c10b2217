"""Lists of hex codes: Lospec's .hex, Paint.NET's .txt, and whatever people type."""

import re
from typing import NamedTuple

from kmeans_studio.formats.palettes.entries import WHITE, build, check_count, one_line, without_padding
from kmeans_studio.formats.palettes.lines import join_lines, read_lines
from kmeans_studio.palette import Colour, Palette, parse_colour

PAINT_NET_SIZE = 96
PAINT_NET_SIGNATURE = re.compile(r";\s*paint\.net", re.IGNORECASE)

_CODE = re.compile(r"(#|0x)?([0-9a-f]{6}|[0-9a-f]{8})|#[0-9a-f]{3,4}", re.IGNORECASE)
_TITLE_COMMENT = ";Palette Name:"


class Row(NamedTuple):
    codes: list[str]  # empty if the line is not one of colours
    name: str = ""


def split_row(text: str) -> Row:
    """The hex codes on a line, or a lone `#` code and the name that follows it."""
    fields = re.split(r"[\s,;]+", text.rstrip(",;"))
    if all(_CODE.fullmatch(field) for field in fields):
        return Row(fields)
    first = fields[0]
    if first.startswith("#") and _CODE.fullmatch(first):
        return Row([first], text.removeprefix(first).lstrip(" \t,;"))
    return Row([])


def is_comment(text: str) -> bool:
    return text.startswith((";", "//", "# ", "```"))


def read_hex(data: bytes) -> Palette:
    return _read_list(data, alpha_first=False)


def read_paint_net(data: bytes) -> Palette:
    palette = _read_list(data, alpha_first=True)
    if len(palette) == PAINT_NET_SIZE and not palette.names:
        return build(without_padding(list(palette.colours), WHITE), title=palette.title)
    return palette


def _read_list(data: bytes, alpha_first: bool) -> Palette:
    colours = []
    names = []
    title = ""
    for line in read_lines(data):
        if line.text.startswith(_TITLE_COMMENT):
            title = line.text.removeprefix(_TITLE_COMMENT).strip()
        if is_comment(line.text):
            continue
        row = split_row(line.text)
        if not row.codes:
            raise line.not_a_colour()
        for code in row.codes:
            colours.append(_colour(code, alpha_first))
            names.append(row.name)
        check_count(len(colours))
    return build(colours, names, title)


def _colour(code: str, alpha_first: bool) -> Colour:
    code = code.lower().removeprefix("0x")
    # After a `#`, alpha comes last in any file, as it does in CSS.
    if alpha_first and len(code) == len("aarrggbb"):
        code = code[2:] + code[:2]
    return parse_colour(code)


def encode_hex(palette: Palette) -> bytes:
    return join_lines(bytes(rgb).hex() for *rgb, _ in palette.colours)


def encode_paint_net(palette: Palette) -> bytes:
    lines = [";paint.net Palette File"]
    if palette.title:
        lines.append(f"{_TITLE_COMMENT} {one_line(palette.title)}")
    lines += [bytes([alpha, *rgb]).hex().upper() for *rgb, alpha in palette.colours]
    return join_lines(lines)
