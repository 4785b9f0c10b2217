"""Our own JSON, and CSS custom properties."""

import json
import re

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.decoding import decode
from kmeans_studio.formats.file_kinds import ContentError
from kmeans_studio.formats.palettes.entries import build, check_count, one_line
from kmeans_studio.palette import Palette, parse_colour, to_hex

JSON_FORMAT = "kmeans-studio-palette"
JSON_VERSION = 1


def read_json(data: bytes) -> Palette:
    try:
        document = json.loads(decode(data)[0])
    except json.JSONDecodeError as error:
        raise ContentError(f"its JSON is damaged or cut short at line {error.lineno}") from error
    except (ValueError, RecursionError) as error:
        raise ContentError("its JSON is damaged") from error
    if isinstance(document, list):
        document = {"colours": document}
    if not isinstance(document, dict) or not isinstance(document.get("colours"), list):
        raise ContentError('it is JSON without a list of "colours", not a palette')
    if document.get("version", JSON_VERSION) not in (JSON_VERSION, str(JSON_VERSION)):
        raise ContentError(f"only version {JSON_VERSION} of the palette format is known, and it has another")
    check_count(len(document["colours"]))
    colours, names = [], []
    for number, entry in enumerate(document["colours"], 1):
        fields = entry if isinstance(entry, dict) else {"hex": entry}
        code = fields.get("hex")
        try:
            colours.append(parse_colour(code if isinstance(code, str) else ""))
        except SettingsError as error:
            raise ContentError(f'colour {number} has no "hex" value such as "#rrggbb"') from error
        names.append(str(fields.get("name") or ""))
    return build(colours, names, str(document.get("title") or ""))


def encode_json(palette: Palette) -> bytes:
    entries = [
        {"hex": to_hex(colour)} | ({"name": palette.name(index)} if palette.name(index) else {})
        for index, colour in enumerate(palette.colours)
    ]
    document = {"format": JSON_FORMAT, "version": JSON_VERSION, "title": palette.title, "colours": entries}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "replace")


def _comment(text: str) -> str:
    # `*/` would end the comment, and `</` a style element that the sheet is pasted into.
    return "/* " + re.sub(r"(?<=[*<])/", " /", one_line(text)) + " */"


def encode_css(palette: Palette) -> bytes:
    lines = [_comment(palette.title)] if palette.title else []
    lines.append(":root {")
    for index, colour in enumerate(palette.colours):
        name = palette.name(index)
        lines.append(f"  --colour-{index}: {to_hex(colour)};" + (f" {_comment(name)}" if name else ""))
    return "\n".join([*lines, "}\n"]).encode("utf-8", "replace")
