"""The one table of palette formats, for dialogs, the command line and the docs."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from kmeans_studio.formats.palettes import adobe, gimp, hex_lists, pal, web
from kmeans_studio.palette import Palette
from kmeans_studio.settings.limits import MAX_PALETTE_ENTRIES


@dataclass(frozen=True)
class PaletteFormat:
    key: str
    label: str
    suffix: str
    encode: Callable[[Palette], bytes]
    decode: Callable[[bytes], Palette] | None = None
    _: KW_ONLY
    holds_alpha: bool = False  # in a way that other programs read
    holds_names: bool = False
    max_colours: int = MAX_PALETTE_ENTRIES

    @property
    def readable(self) -> bool:
        return self.decode is not None


def _encode_sheet(palette: Palette) -> bytes:
    from kmeans_studio.formats.palettes.swatch_sheet import encode_sheet  # which loads Pillow

    return encode_sheet(palette)


# Of two formats with one suffix, the first is written unless the other is asked for.
PALETTE_FORMATS = (
    PaletteFormat("gpl", "GIMP palette", ".gpl", gimp.encode_gpl, gimp.read_gpl, holds_names=True),
    PaletteFormat(
        "aseprite", "Aseprite palette", ".gpl", gimp.encode_aseprite, gimp.read_gpl, holds_alpha=True, holds_names=True
    ),
    PaletteFormat("ase", "Adobe Swatch Exchange", ".ase", adobe.encode_ase, adobe.read_ase, holds_names=True),
    PaletteFormat("aco", "Photoshop swatches", ".aco", adobe.encode_aco, adobe.read_aco, holds_names=True),
    PaletteFormat("act", "Adobe colour table", ".act", adobe.encode_act, adobe.read_act, max_colours=adobe.ACT_COLOURS),
    PaletteFormat("jasc", "JASC palette", ".pal", pal.encode_jasc, pal.read_jasc),
    PaletteFormat("riff", "RIFF palette", ".pal", pal.encode_riff, pal.read_riff),
    PaletteFormat("hex", "Hex list", ".hex", hex_lists.encode_hex, hex_lists.read_hex),
    PaletteFormat(
        "paint-net", "Paint.NET palette", ".txt", hex_lists.encode_paint_net, hex_lists.read_paint_net, holds_alpha=True
    ),
    PaletteFormat("json", "JSON palette", ".json", web.encode_json, web.read_json, holds_alpha=True, holds_names=True),
    PaletteFormat("css", "CSS custom properties", ".css", web.encode_css, holds_alpha=True, holds_names=True),
    PaletteFormat("svg", "SVG swatches", ".svg", web.encode_svg, holds_alpha=True, holds_names=True),
    PaletteFormat("png", "Swatch sheet", ".png", _encode_sheet, holds_alpha=True, holds_names=True, max_colours=1024),
)
BY_KEY = {entry.key: entry for entry in PALETTE_FORMATS}
READERS = {entry.key: entry.decode for entry in PALETTE_FORMATS if entry.decode}
READABLE_SUFFIXES = tuple(dict.fromkeys(entry.suffix for entry in PALETTE_FORMATS if entry.readable))
