"""Palettes with a colour on each line: GIMP, JASC, hex lists and Paint.NET."""

import re
from collections.abc import Iterable

from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.palettes.entries import (
    BLACK,
    CUT_SHORT,
    WHITE,
    build,
    check_count,
    one_line,
    without_padding,
)
from kmeans_studio.palette import Colour, Palette, parse_colour

PAINT_NET_SIZE = 96
_UNNAMED = "Untitled"  # GIMP's word for no name. Aseprite drops a row that has none at all.
HEX_CODE = re.compile(r"(?i)(?:#|0x)?[0-9a-f]{6}(?:[0-9a-f]{2})?|#[0-9a-f]{3,4}")


def numbered_lines(data: bytes) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    lines = re.split(r"\r\n?|\n", decode(data)[0].rstrip("\0\x1a"))
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def _not_a_colour(number: int, line: str) -> ContentError:
    return ContentError(f"line {number} ({quoted(line)}) is not a colour, or is cut short")


def _decimal_colour(fields: list[str], number: int, line: str) -> Colour:
    if not all(re.fullmatch(r"[0-9]{1,3}", field) and int(field) < 256 for field in fields):
        raise _not_a_colour(number, line)
    red, green, blue, alpha = [*map(int, fields), 255][:4]
    return red, green, blue, alpha


def _join(lines: Iterable[str], line_end: str = "\r\n") -> bytes:
    return "".join(line + line_end for line in lines).encode("utf-8", "replace")


def read_gpl(data: bytes) -> Palette:
    colours: list[Colour] = []
    names, title, channels = [], "", 3
    for number, line in numbered_lines(data)[1:]:
        if header := re.fullmatch(r"(?i)(name|columns|channels|#palette name)\s*:\s*(.*)", line):
            if header[1].lower().endswith("name"):
                title = header[2]
            elif header[2].upper() == "RGBA":
                channels = 4
        elif not line.startswith("#"):
            fields = line.split(maxsplit=channels)
            if len(fields) < channels:
                raise _not_a_colour(number, line)
            colours.append(_decimal_colour(fields[:channels], number, line))
            name = "".join(fields[channels:])
            names.append("" if name == _UNNAMED else name)
            check_count(len(colours))
    return build(colours, names, title)


def encode_gpl(palette: Palette) -> bytes:
    channels = 4 if any(colour[3] < 255 for colour in palette.colours) else 3
    lines = ["GIMP Palette"]
    if title := one_line(palette.title):
        lines.append(f"Name: {title}")
    if channels == 4:
        lines.append("Channels: RGBA")
    lines.append("#")
    for index, colour in enumerate(palette.colours):
        values = " ".join(f"{value:3d}" for value in colour[:channels])
        lines.append(f"{values}\t{one_line(palette.name(index)) or _UNNAMED}")
    return _join(lines, "\n")


def read_jasc(data: bytes) -> Palette:
    lines = numbered_lines(data)
    if len(lines) < 3:
        raise ContentError(CUT_SHORT)
    number, count = lines[2]
    if not re.fullmatch(r"[0-9]{1,9}", count):
        raise ContentError(f"line {number} ({quoted(count)}) should give the number of colours")
    check_count(len(lines) - 3)
    colours = []
    for number, line in lines[3:]:
        if len(fields := line.split()) not in (3, 4):
            raise _not_a_colour(number, line)
        colours.append(_decimal_colour(fields, number, line))
    if len(colours) < int(count):
        raise ContentError(f"{CUT_SHORT}, with {len(colours)} of its {int(count)} colours")
    return build(without_padding(colours, BLACK) if len(colours) == 256 else colours)


def encode_jasc(palette: Palette) -> bytes:
    rows = (f"{red} {green} {blue}" for red, green, blue, _ in palette.colours)
    return _join(["JASC-PAL", "0100", str(len(palette)), *rows])


def split_codes(line: str) -> tuple[list[str], str]:
    """The hex codes on a line, and the name that may follow a lone `#` code. No codes: not a colour."""
    fields = re.split(r"[\s,;]+", line.rstrip(",;"))
    if all(HEX_CODE.fullmatch(field) for field in fields):
        return fields, ""
    if line.startswith("#") and HEX_CODE.fullmatch(fields[0]):
        return fields[:1], line[len(fields[0]) :].lstrip(" \t,;")
    return [], ""


def is_comment(line: str) -> bool:
    return line.startswith((";", "//", "# ", "```"))


def read_hex(data: bytes, alpha_first: bool = False) -> Palette:
    colours, names, title = [], [], ""
    for number, line in numbered_lines(data):
        if is_comment(line):
            if line.startswith(";Palette Name:"):
                title = line.partition(":")[2].strip()
            continue
        codes, name = split_codes(line)
        if not codes:
            raise _not_a_colour(number, line)
        for code in codes:
            digits = code.lower().removeprefix("0x")
            if alpha_first and len(digits) == 8:
                digits = digits[2:] + digits[:2]
            colours.append(parse_colour(digits))
            names.append(name)
        check_count(len(colours))
    if alpha_first and len(colours) == PAINT_NET_SIZE and not any(names):
        colours = without_padding(colours, WHITE)
    return build(colours, names, title)


def encode_hex(palette: Palette) -> bytes:
    return _join(bytes(colour[:3]).hex() for colour in palette.colours)


def read_paint_net(data: bytes) -> Palette:
    return read_hex(data, alpha_first=True)


def encode_paint_net(palette: Palette) -> bytes:
    title = [f";Palette Name: {one_line(palette.title)}"] if palette.title else []
    rows = (bytes((colour[3], *colour[:3])).hex().upper() for colour in palette.colours)
    return _join([";paint.net Palette File", *title, *rows])
