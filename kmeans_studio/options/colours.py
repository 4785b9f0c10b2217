"""Kinds of option that hold colours."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral

from kmeans_studio.errors import SettingsError
from kmeans_studio.options.rows import Kind
from kmeans_studio.palette import Colour, Palette, parse_colour, to_hex
from kmeans_studio.settings.image import ORDERS, Recolouring


def _colour(value: object) -> Colour:
    if isinstance(value, str):
        return parse_colour(value)
    numbers = list(value) if isinstance(value, Iterable) else []
    are_bytes = all(isinstance(number, Integral) and 0 <= int(number) <= 255 for number in numbers)
    if len(numbers) not in (3, 4) or not are_bytes:
        raise SettingsError(f"{value!r} is not a colour: give '#rrggbb', or 3 or 4 whole numbers up to 255.")
    red, green, blue, alpha = map(int, [*numbers, 255][:4])
    return red, green, blue, alpha


def _items(value: object) -> Iterable[object]:
    if isinstance(value, str):
        return value.split(",")
    if not isinstance(value, Iterable):
        raise SettingsError(f"{value!r} is not a list of colours.")
    return value


def _colours(value: object) -> tuple[Colour, ...]:
    return tuple(map(_colour, _items(value)))


def _hexes(colours: Iterable[Colour]) -> list[str]:
    return list(map(to_hex, colours))


def _colours_text(colours: Iterable[Colour]) -> str:
    return ",".join(_hexes(colours))


def _recolouring(value: object) -> Recolouring:
    changes = []
    for change in value.items() if isinstance(value, Mapping) else _items(value):
        pair = _colours(change.split("=") if isinstance(change, str) else change)
        if len(pair) != 2:
            raise SettingsError("Write each recolouring as '#rrggbb=#rrggbb'.")
        changes.append((pair[0], pair[1]))
    return tuple(changes)


def _stored_recolouring(changes: Recolouring) -> list[str]:
    return [f"{to_hex(old)}={to_hex(new)}" for old, new in changes]


def _recolouring_text(changes: Recolouring) -> str:
    return ",".join(_stored_recolouring(changes))


def _order(value: object) -> str | tuple[Colour, ...]:
    if isinstance(value, str) and value in ORDERS:
        return value
    try:
        return _colours(value)
    except SettingsError:
        raise SettingsError(f"order must be one of {', '.join(ORDERS)}, or a list of colours.") from None


def _order_text(order: str | tuple[Colour, ...]) -> str:
    return order if isinstance(order, str) else _colours_text(order)


def _palette(value: object) -> Palette:
    if isinstance(value, Palette):
        return value
    if isinstance(value, Mapping):
        return _palette_from_store(value)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and not value.startswith("#")):
        from kmeans_studio.formats.palettes import read_palette  # too slow to import for --help

        return read_palette(value)
    return Palette(_colours(value))


def _palette_text(palette: Palette) -> str:
    return palette.origin or _colours_text(palette.colours)


def _stored_palette(palette: Palette) -> dict[str, object]:
    """The colours themselves, so that the work does not depend on the palette's file."""
    return {"title": palette.title, "colours": _hexes(palette.colours), "names": list(palette.names)}


def _palette_from_store(stored: Mapping[str, object]) -> Palette:
    colours = _colours(stored.get("colours"))
    names = stored.get("names", [])
    if not isinstance(names, list) or len(names) not in (0, len(colours)):
        raise SettingsError("A palette needs one name for each colour, or none.")
    return Palette(colours, tuple(map(str, names)), str(stored.get("title", "")))


COLOURS = Kind(_colours, _colours_text, _hexes)
RECOLOURING = Kind(_recolouring, _recolouring_text, _stored_recolouring)
ORDER = Kind(_order, _order_text, _order_text)
PALETTE = Kind(_palette, _palette_text, _stored_palette)
