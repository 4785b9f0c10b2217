"""A labelled picture of a palette, which also carries the palette as data."""

import io
import math

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from kmeans_studio.formats.palettes.entries import one_line
from kmeans_studio.formats.palettes.web import JSON_FORMAT, encode_json
from kmeans_studio.palette import OPAQUE, Colour, Palette, to_hex

# In pixels.
_MARGIN = 32
_HEADING_LINE = 32
_LABEL_LINE = 20
_LABEL_GAP = 6
_SWATCH_WIDTH = 132
_SWATCH_HEIGHT = 84
_SWATCH_GAP = 16
_CHEQUER = 12

_PAPER = "#ffffff"
_INK = "#1c1c20"
_FAINT_INK = "#6a6a74"
_CHEQUER_INK = "#d4d4d8"
_EDGE = "#00000024"

# Pillow's own font has little beyond ASCII, so prefer the usual one of Linux, Windows or macOS.
_FONTS = ("DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc")
_LONGEST_LABEL = 200  # characters; more than ever fit

_Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def encode_sheet(palette: Palette) -> bytes:
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt(JSON_FORMAT, encode_json(palette).decode(), zip=True)
    output = io.BytesIO()
    _draw_sheet(palette).save(output, "PNG", pnginfo=chunks)
    return output.getvalue()


def _draw_sheet(palette: Palette) -> Image.Image:
    label_font = _font(13)
    cards = [_draw_card(palette, index, label_font) for index in range(len(palette))]
    columns = _columns_for(len(cards))
    rows = math.ceil(len(cards) / columns)
    step_across = cards[0].width + _SWATCH_GAP
    step_down = cards[0].height + _SWATCH_GAP

    count_top = _MARGIN + _HEADING_LINE if palette.title else _MARGIN
    cards_top = count_top + _HEADING_LINE
    inner_width = max(columns, 2) * step_across - _SWATCH_GAP  # a lone card would leave no room for the title
    inner_bottom = cards_top + rows * step_down - _SWATCH_GAP
    sheet = Image.new("RGB", (inner_width + 2 * _MARGIN, inner_bottom + _MARGIN), _PAPER)

    draw = ImageDraw.Draw(sheet)
    heading_font = _font(24)
    draw.text((_MARGIN, _MARGIN), _shorten(palette.title, heading_font, inner_width), _INK, heading_font)
    count = "1 colour" if len(cards) == 1 else f"{len(cards):,} colours"
    draw.text((_MARGIN, count_top), count, _FAINT_INK, label_font)
    for index, card in enumerate(cards):
        row, column = divmod(index, columns)
        sheet.paste(card, (_MARGIN + column * step_across, cards_top + row * step_down))
    return sheet


def _columns_for(count: int) -> int:
    """Eight, or for a large palette the power of two that makes the sheet about square."""
    square = 2 ** math.ceil(math.log2(math.sqrt(count)))
    return min(count, max(8, square))


def _draw_card(palette: Palette, index: int, font: _Font) -> Image.Image:
    """A swatch above its code, its index and its name."""
    colour = palette.colours[index]
    code_top = _SWATCH_HEIGHT + _LABEL_GAP
    name_top = code_top + _LABEL_LINE
    height = name_top + _LABEL_LINE if palette.names else name_top
    card = Image.new("RGB", (_SWATCH_WIDTH, height), _PAPER)
    draw = ImageDraw.Draw(card, "RGBA")
    _draw_swatch(draw, colour)
    draw.text((0, code_top), to_hex(colour), _INK, font)
    draw.text((_SWATCH_WIDTH, code_top), str(index), _FAINT_INK, font, anchor="ra")
    draw.text((0, name_top), _shorten(palette.name(index), font, _SWATCH_WIDTH), _FAINT_INK, font)
    return card


def _draw_swatch(draw: ImageDraw.ImageDraw, colour: Colour) -> None:
    """The colour over a chequerboard, with an edge that shows white against the paper."""
    *_, alpha = colour
    if alpha != OPAQUE:
        for top in range(0, _SWATCH_HEIGHT, _CHEQUER):
            for left in range(top % (2 * _CHEQUER), _SWATCH_WIDTH, 2 * _CHEQUER):
                draw.rectangle((left, top, left + _CHEQUER - 1, top + _CHEQUER - 1), _CHEQUER_INK)
    box = (0, 0, _SWATCH_WIDTH - 1, _SWATCH_HEIGHT - 1)
    draw.rectangle(box, colour)
    draw.rectangle(box, outline=_EDGE)


def _font(size: int) -> _Font:
    for name in _FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def _shorten(text: str, font: _Font, width: float) -> str:
    text = one_line(text)[:_LONGEST_LABEL].encode("utf-8", "replace").decode()
    if font.getlength(text) <= width:
        return text
    while text and font.getlength(text + "…") > width:
        text = text[:-1]
    return text.rstrip() + "…"
