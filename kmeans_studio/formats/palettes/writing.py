"""Write a palette, and say what the format could not hold."""

from os import PathLike
from pathlib import Path

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.atomic import write_bytes
from kmeans_studio.formats.palettes.hex_lists import PAINT_NET_SIZE
from kmeans_studio.formats.palettes.registry import BY_KEY, PALETTE_FORMATS, PaletteFormat
from kmeans_studio.palette import OPAQUE, Palette
from kmeans_studio.settings.limits import check_choice


def palette_format(path: str | PathLike[str], format: str | None = None) -> PaletteFormat:
    """The format that `write_palette` would use, so that a bad name can be refused before any work."""
    if format is not None:
        check_choice("The palette format", format, tuple(BY_KEY))
        return BY_KEY[format]
    for entry in PALETTE_FORMATS:
        if entry.suffix == Path(path).suffix.lower():
            return entry
    suffixes = ", ".join(dict.fromkeys(entry.suffix for entry in PALETTE_FORMATS))
    raise FileError(f"Cannot write {Path(path).name}: a palette's name must end in one of {suffixes}.")


def encode_palette(palette: Palette, format: str) -> bytes:
    entry = palette_format("", format)
    if not _fits(palette, entry):
        raise SettingsError(f"The {_capacity(palette, entry)}.")
    return entry.encode(palette)


def _fits(palette: Palette, entry: PaletteFormat) -> bool:
    return 1 <= len(palette) <= entry.max_colours


def _capacity(palette: Palette, entry: PaletteFormat) -> str:
    return f"{entry.suffix} format holds 1 to {entry.max_colours:,} colours, not {len(palette):,}"


def _losses(palette: Palette, entry: PaletteFormat, data: bytes) -> tuple[str, ...]:
    """Compare the palette with what reading the file would give."""
    kept = entry.decode(data) if entry.decode else palette
    is_opaque = all(alpha == OPAQUE for *_, alpha in palette.colours)
    notices = []
    if len(kept) < len(palette):
        notices.append(f"The repeated colours that end this {entry.suffix} file will be read as padding.")
    if kept.colours != palette.colours[: len(kept)]:
        notices.append(f"The {entry.suffix} format cannot keep this palette's transparency; .json can.")
    elif entry.key == "gpl" and not is_opaque:
        notices.append(
            "Other programs will not see this palette's transparency; for Aseprite, choose the palette format aseprite."
        )
    if any(palette.names) and not entry.holds_names:
        notices.append(f"The {entry.suffix} format holds no colour names; .gpl does.")
    elif any(kept.name(index) != palette.name(index) for index in range(len(kept))):
        notices.append(f"Some names were changed to fit the {entry.suffix} format; .json keeps them exactly.")
    if entry.key == "paint-net" and len(palette) > PAINT_NET_SIZE:
        notices.append(f"The file has all the colours, but Paint.NET shows only the first {PAINT_NET_SIZE}.")
    return tuple(notices)


def write_palette(palette: Palette, path: str | PathLike[str], format: str | None = None) -> tuple[str, ...]:
    """Write atomically, in the format that the suffix names unless one is given. Returns notices."""
    entry = palette_format(path, format)
    if not _fits(palette, entry):
        raise FileError(f"Cannot write {Path(path).name}: the {_capacity(palette, entry)}.")
    data = entry.encode(palette)
    write_bytes(path, data)
    return _losses(palette, entry, data)
