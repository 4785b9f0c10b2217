"""The table that goes in the file: which entries it keeps, their edited colours, their names and order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kmeans_studio.imaging.colour import SPACES, as_colours, as_packed, coordinates
from kmeans_studio.palette import CLEAR, Colour, Palette
from kmeans_studio.settings.image import Settings

_GREY_CHROMA = 0.02  # below this a hue is noise, so such colours sort together


class Entry(NamedTuple):
    colour: Colour
    name: str
    pixels: int
    locked: bool
    sources: tuple[Colour, ...]  # the colours before editing whose pixels it holds


def as_palette(entries: tuple[Entry, ...], title: str) -> Palette:
    names = tuple(entry.name for entry in entries)
    return Palette(tuple(entry.colour for entry in entries), names if any(names) else (), title)


def source_numbers(entries: Sequence[Entry]) -> dict[Colour, int]:
    """For each colour that pixels were mapped to, the number of the entry that holds them."""
    return {source: number for number, entry in enumerate(entries) for source in entry.sources}


def arrange(mapped: np.ndarray, counts: np.ndarray, settings: Settings) -> tuple[tuple[Entry, ...], np.ndarray]:
    """For the colours that pixels were mapped to: the file's entries, and each mapped colour's number."""
    colours, locked, recolour = as_colours(mapped), set(settings.locked), dict(settings.recolour)
    unclaimed = dict(zip(colours, counts.tolist(), strict=True))
    palette, rows = settings.palette, list[Entry]()
    names = dict(zip(palette.colours[::-1], palette.names[::-1], strict=False)) if palette else {}
    # Given colours keep their places. The rest follow with alpha first, which keeps PNG's alpha table short.
    listed = settings.given or (palette.colours if palette and settings.palette_mode == "locked" else ())
    present = set(colours)
    for place, colour in enumerate([*listed, *sorted(colours, key=lambda colour: colour[3])]):
        source = colour if colour[3] else CLEAR
        if place < len(settings.given):
            keep = source in present
        else:
            keep = source in unclaimed and (unclaimed[source] > 0 or source in locked)
        if keep:
            name = palette.name(place) if palette and place < min(len(listed), len(palette)) else names.get(colour, "")
            sources = (source,) if source in unclaimed else ()
            rows.append(Entry(colour, name, unclaimed.pop(source, 0), source in locked, sources))
    entries = _ordered(_recoloured(rows, recolour), settings.order)
    numbers = source_numbers(entries)
    return tuple(entries), np.array([numbers.get(colour, 0) for colour in colours])


def _recoloured(rows: list[Entry], recolour: dict[Colour, Colour]) -> list[Entry]:
    """An entry that is given the colour of another merges into it."""
    if not recolour:
        return rows
    moving = [bool(row.sources) and recolour.get(row.sources[0], row.colour) != row.colour for row in rows]
    homes = {row.colour: place for place, row in reversed(list(enumerate(rows))) if not moving[place]}
    result = dict(enumerate(rows))
    for place, row in enumerate(rows):
        if moving[place]:
            colour = recolour[row.sources[0]]
            home = homes.setdefault(colour, place)
            if home == place:
                result[place] = row._replace(colour=colour, name="")
            else:
                host, _ = result[home], result.pop(place)
                result[home] = host._replace(pixels=host.pixels + row.pixels, sources=host.sources + row.sources)
    return list(result.values())


def _ordered(entries: list[Entry], order: str | tuple[Colour, ...]) -> list[Entry]:
    if order == "auto":
        return entries
    if isinstance(order, tuple):
        # A colour that is listed twice in a given palette claims its places in turn.
        places: dict[Colour, list[int]] = {}
        for place, colour in enumerate(order):
            places.setdefault(colour if colour[3] else CLEAR, []).append(place)
        wanted = [places.get(entry.colour if entry.colour[3] else CLEAR) for entry in entries]
        keys = np.array([free.pop(0) if free else len(order) for free in wanted], float)
        # A new fit shifts the colours a little, so a place that is left over goes to the nearest that has none.
        vacant, loose = [place for free in places.values() for place in free], np.flatnonzero(keys == len(order))
        if vacant and len(loose):
            gaps = np.array([order[place] for place in vacant])[:, None] - np.array([entries[x].colour for x in loose])
            gaps = (gaps**2).sum(2).astype(float)
            for _ in range(min(gaps.shape)):
                place, entry = divmod(int(gaps.argmin()), len(loose))
                keys[loose[entry]], gaps[place], gaps[:, entry] = vacant[place], np.inf, np.inf
    else:
        light, a, b, _ = coordinates(as_packed([(*entry.colour[:3], 255) for entry in entries]), SPACES["oklab"])
        hue = np.where(np.hypot(a, b) < _GREY_CHROMA, light - 2, np.arctan2(b, a) % (2 * np.pi))
        keys = {"share": -np.array([entry.pixels for entry in entries], float), "lightness": light, "hue": hue}[order]
        # Games and GIF tools expect the clear entry at index 0, however the rest is sorted.
        keys[[entry.colour[3] == 0 for entry in entries]] = -np.inf
    return [entries[place] for place in np.argsort(keys, kind="stable")]
