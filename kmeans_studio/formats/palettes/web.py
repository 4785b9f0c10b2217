"""Our own JSON, CSS custom properties, and SVG swatches."""

import json
import math
import re
from xml.etree import ElementTree

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError, quoted
from kmeans_studio.formats.palettes.entries import build, check_count, one_line
from kmeans_studio.formats.palettes.lines import join_lines
from kmeans_studio.palette import OPAQUE, Colour, Palette, parse_colour, to_hex

JSON_FORMAT = "kmeans-studio-palette"
JSON_VERSION = 1

_SWATCH_SIZE = 64
_SWATCHES_IN_A_ROW = 16
_NOT_ALLOWED_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_json(data: bytes) -> Palette:
    document = _parse(data)
    if isinstance(document, list):
        document = {"colours": document}
    if not isinstance(document, dict) or not isinstance(document.get("colours"), list):
        raise ContentError('it is JSON without a list of "colours", not a palette')
    if document.get("version", JSON_VERSION) not in (JSON_VERSION, str(JSON_VERSION)):
        raise ContentError(f"only version {JSON_VERSION} of the palette format is known, and it has another")
    check_count(len(document["colours"]))
    entries = [entry if isinstance(entry, dict) else {"hex": entry} for entry in document["colours"]]
    colours = [_json_colour(entry.get("hex"), number) for number, entry in enumerate(entries, 1)]
    names = [str(entry.get("name") or "") for entry in entries]
    return build(colours, names, str(document.get("title") or ""))


def _parse(data: bytes) -> object:
    text, _encoding = decode(data)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}"
        if found := text[error.pos :].partition("\n")[0]:
            place += f", where it has {quoted(found)}"
        raise ContentError(f"its JSON is damaged or cut short at {place}") from error
    except (ValueError, RecursionError) as error:
        raise ContentError("its JSON is damaged") from error


def _json_colour(code: object, number: int) -> Colour:
    try:
        return parse_colour(code if isinstance(code, str) else "")
    except SettingsError as error:
        raise ContentError(f'colour {number} has no "hex" value such as "#rrggbb"') from error


def encode_json(palette: Palette) -> bytes:
    entries = [{"hex": to_hex(colour)} for colour in palette.colours]
    for index, entry in enumerate(entries):
        if name := palette.name(index):
            entry["name"] = name
    document = {"format": JSON_FORMAT, "version": JSON_VERSION, "title": palette.title, "colours": entries}
    return join_lines([json.dumps(document, indent=2, ensure_ascii=False)], "\n")


def encode_css(palette: Palette) -> bytes:
    lines = [_css_comment(palette.title)] if palette.title else []
    lines.append(":root {")
    for index, colour in enumerate(palette.colours):
        line = f"  --colour-{index}: {to_hex(colour)};"
        if name := palette.name(index):
            line += " " + _css_comment(name)
        lines.append(line)
    lines.append("}")
    return join_lines(lines, "\n")


def _css_comment(text: str) -> str:
    # `*/` would end the comment, and `</` a style element that the sheet is pasted into.
    return "/* " + re.sub(r"(?<=[*<])/", " /", one_line(text)) + " */"


def alpha_share(alpha: int) -> str:
    """An alpha from 0 to 1, with the three decimals that tell all 256 apart."""
    return f"{round(alpha / OPAQUE, 3):g}"


def encode_svg(palette: Palette) -> bytes:
    """A square for each colour, in the plain SVG 1.1 that every design tool turns into shapes."""
    width = _SWATCH_SIZE * min(len(palette), _SWATCHES_IN_A_ROW)
    height = _SWATCH_SIZE * math.ceil(len(palette) / _SWATCHES_IN_A_ROW)
    drawing = ElementTree.Element(
        "svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height), viewBox=f"0 0 {width} {height}"
    )
    _add_title(drawing, palette.title)
    for index, (red, green, blue, alpha) in enumerate(palette.colours):
        row, column = divmod(index, _SWATCHES_IN_A_ROW)
        square = ElementTree.SubElement(
            drawing,
            "rect",
            id=f"colour-{index}",
            x=str(column * _SWATCH_SIZE),
            y=str(row * _SWATCH_SIZE),
            width=str(_SWATCH_SIZE),
            height=str(_SWATCH_SIZE),
            fill=to_hex((red, green, blue, OPAQUE)),
        )
        if alpha != OPAQUE:
            square.set("fill-opacity", alpha_share(alpha))
        _add_title(square, palette.name(index))
    ElementTree.indent(drawing)
    return join_lines([ElementTree.tostring(drawing, "unicode")], "\n")


def _add_title(element: ElementTree.Element, title: str) -> None:
    if title:
        ElementTree.SubElement(element, "title").text = _NOT_ALLOWED_IN_XML.sub(" ", title)
