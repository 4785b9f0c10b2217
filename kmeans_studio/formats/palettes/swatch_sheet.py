"""A labelled picture of a palette, which also carries the palette as data."""

import io
import math

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from kmeans_studio.formats.palettes.entries import one_line
from kmeans_studio.formats.palettes.web import JSON_FORMAT, encode_json
from kmeans_studio.palette import Colour, Palette, to_hex

_WIDTH, _HEIGHT, _GAP, _MARGIN, _LINE, _CHECK = 132, 84, 16, 32, 20, 12
_PAPER, _INK, _FAINT_INK = "#ffffff", "#1c1c20", "#6a6a74"
# Pillow's own font has little beyond ASCII, so prefer the usual one of Linux, Windows or macOS.
_FONTS = ("DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc")

_Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def _font(size: int) -> _Font:
    for name in _FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def _shorten(text: str, font: _Font, width: float) -> str:
    text = one_line(text)[:200].encode("utf-8", "replace").decode()
    if font.getlength(text) <= width:
        return text
    while text and font.getlength(text + "…") > width:
        text = text[:-1]
    return text.rstrip() + "…"


def _swatch(colour: Colour) -> Image.Image:
    """The colour over a chequerboard, with an edge that shows white against the paper."""
    tile = Image.new("RGB", (_WIDTH, _HEIGHT), _PAPER)
    draw = ImageDraw.Draw(tile, "RGBA")
    if colour[3] < 255:
        for y in range(0, _HEIGHT, _CHECK):
            for x in range(y % (2 * _CHECK), _WIDTH, 2 * _CHECK):
                draw.rectangle((x, y, x + _CHECK - 1, y + _CHECK - 1), "#d4d4d8")
    box = (0, 0, _WIDTH - 1, _HEIGHT - 1)
    draw.rectangle(box, colour)
    draw.rectangle(box, outline=(0, 0, 0, 36))
    return tile


def encode_sheet(palette: Palette) -> bytes:
    count = len(palette)
    columns = min(count, max(8, 2 ** math.ceil(math.log2(count) / 2)))
    pitch_x, pitch_y = _WIDTH + _GAP, _HEIGHT + _LINE * (2 if palette.names else 1) + _GAP + 4
    top = _MARGIN + (64 if palette.title else 32)
    width = 2 * _MARGIN + max(columns, 2) * pitch_x - _GAP
    sheet = Image.new("RGB", (width, top + math.ceil(count / columns) * pitch_y - _GAP + _MARGIN), _PAPER)
    draw = ImageDraw.Draw(sheet)
    heading, label = _font(24), _font(13)

    draw.text((_MARGIN, _MARGIN - 4), _shorten(palette.title, heading, width - 2 * _MARGIN), _INK, heading)
    draw.text((_MARGIN, top - 34), f"{count:,} colour{'s' * (count > 1)}", _FAINT_INK, label)
    for index, colour in enumerate(palette.colours):
        x, y = _MARGIN + index % columns * pitch_x, top + index // columns * pitch_y
        sheet.paste(_swatch(colour), (x, y))
        y += _HEIGHT + 6
        draw.text((x, y), to_hex(colour), _INK, label)
        draw.text((x + _WIDTH, y), str(index), _FAINT_INK, label, anchor="ra")
        draw.text((x, y + _LINE - 1), _shorten(palette.name(index), label, _WIDTH), _FAINT_INK, label)

    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt(JSON_FORMAT, encode_json(palette).decode(), zip=True)
    output = io.BytesIO()
    sheet.save(output, "PNG", pnginfo=chunks)
    return output.getvalue()
