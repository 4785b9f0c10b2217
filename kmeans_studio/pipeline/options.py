"""Options as people write them, to `Settings`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from numbers import Integral
from typing import Any

from kmeans_studio.errors import SettingsError
from kmeans_studio.palette import Colour, Palette, parse_colour
from kmeans_studio.phrases import parse_size
from kmeans_studio.settings.image import ORDERS, Settings


def make_settings(**options: Any) -> Settings:
    """Colours may be hex text or 3 or 4 numbers, a palette a file, and a size text. None is the default."""
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := given.keys() - {field.name for field in fields(Settings)}:
        raise SettingsError(f"There is no option called {min(unknown)!r}.")
    for name in given.keys() & {"lock", "delete"}:
        given[name] = _colours(given[name])
    if isinstance(given.get("max_size"), str):
        given["max_size"] = parse_size(given["max_size"])
    if "recolour" in given:
        given["recolour"] = _changes(given["recolour"])
    if "order" in given and not (isinstance(given["order"], str) and given["order"] in ORDERS):
        try:
            given["order"] = _colours(given["order"])
        except SettingsError:
            raise SettingsError(f"order must be one of {', '.join(ORDERS)}, or a list of colours.") from None
    if "palette" in given:
        given["palette"] = _palette(given["palette"])
        k = given.get("k")
        if k == "auto" or (isinstance(k, Integral) and int(k) < len(given["palette"])):
            given.setdefault("palette_mode", "best")
    elif given.get("palette_mode", Settings.palette_mode) != Settings.palette_mode:
        raise SettingsError("A palette mode needs a palette.")
    settings = Settings(**given)
    if "k" in given and settings.k != "auto" and not settings.exact_palette and len(settings.locked) > settings.k:
        raise SettingsError(f"{len(settings.locked)} colours are locked, but k is only {settings.k}.")
    return settings


def _colour(value: Any) -> Colour:
    if isinstance(value, str):
        return parse_colour(value)
    numbers = list(value) if isinstance(value, Iterable) else []
    if len(numbers) not in (3, 4) or not all(isinstance(x, Integral) and 0 <= int(x) <= 255 for x in numbers):
        raise SettingsError(f"{value!r} is not a colour: give '#rrggbb', or 3 or 4 whole numbers up to 255.")
    red, green, blue, alpha = map(int, [*numbers, 255][:4])
    return red, green, blue, alpha


def _colours(values: Any) -> tuple[Colour, ...]:
    if not isinstance(values, Iterable):
        raise SettingsError(f"{values!r} is not a list of colours.")
    return tuple(map(_colour, values.split(",") if isinstance(values, str) else values))


def _changes(value: Any) -> tuple[tuple[Colour, Colour], ...]:
    listed = value.items() if isinstance(value, Mapping) else value.split(",") if isinstance(value, str) else value
    pairs = [_colours(pair.split("=") if isinstance(pair, str) else pair) for pair in listed]
    if any(len(pair) != 2 for pair in pairs):
        raise SettingsError("Write each recolouring as '#rrggbb=#rrggbb'.")
    return tuple((old, new) for old, new in pairs)


def _palette(value: Any) -> Palette:
    if isinstance(value, Palette):
        return value
    if isinstance(value, os.PathLike) or (isinstance(value, str) and not value.startswith("#")):
        from kmeans_studio.formats.palettes import read_palette

        return read_palette(value)
    return Palette(_colours(value))
