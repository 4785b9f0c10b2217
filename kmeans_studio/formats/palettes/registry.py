"""The one table of palette formats, for dialogs, the command line and the docs."""

from collections.abc import Callable
from dataclasses import dataclass

from kmeans_studio.formats.palettes import binary, plain_text, swatch_sheet, web
from kmeans_studio.palette import Palette
from kmeans_studio.settings.limits import MAX_PALETTE_ENTRIES


@dataclass(frozen=True)
class PaletteFormat:
    key: str
    label: str
    suffix: str
    encode: Callable[[Palette], bytes]
    decode: Callable[[bytes], Palette] | None = None
    holds_alpha: bool = False
    holds_names: bool = False
    max_colours: int = MAX_PALETTE_ENTRIES

    @property
    def readable(self) -> bool:
        return self.decode is not None


# Of two formats with one suffix, the first is written unless the other is asked for.
PALETTE_FORMATS = (
    PaletteFormat("gpl", "GIMP palette", ".gpl", plain_text.encode_gpl, plain_text.read_gpl, True, True),
    PaletteFormat("ase", "Adobe Swatch Exchange", ".ase", binary.encode_ase, binary.read_ase, False, True),
    PaletteFormat("aco", "Photoshop swatches", ".aco", binary.encode_aco, binary.read_aco, False, True),
    PaletteFormat("act", "Adobe colour table", ".act", binary.encode_act, binary.read_act, max_colours=256),
    PaletteFormat("jasc", "JASC palette", ".pal", plain_text.encode_jasc, plain_text.read_jasc),
    PaletteFormat("riff", "RIFF palette", ".pal", binary.encode_riff, binary.read_riff),
    PaletteFormat("hex", "Hex list", ".hex", plain_text.encode_hex, plain_text.read_hex),
    PaletteFormat(
        "paint-net", "Paint.NET palette", ".txt", plain_text.encode_paint_net, plain_text.read_paint_net, True
    ),
    PaletteFormat("json", "JSON palette", ".json", web.encode_json, web.read_json, True, True),
    PaletteFormat("css", "CSS custom properties", ".css", web.encode_css, None, True, True),
    PaletteFormat("png", "Swatch sheet", ".png", swatch_sheet.encode_sheet, None, True, True, 1024),
)
BY_KEY = {entry.key: entry for entry in PALETTE_FORMATS}
READABLE_SUFFIXES = tuple(dict.fromkeys(entry.suffix for entry in PALETTE_FORMATS if entry.readable))
