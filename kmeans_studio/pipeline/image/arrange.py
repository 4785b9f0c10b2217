"""The fifth stage: the table that goes in the file. Which entries it keeps, their edits, names and order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kmeans_studio import srgb
from kmeans_studio.palette import Colour, Palette, as_seen
from kmeans_studio.pipeline.image.following import follow
from kmeans_studio.settings.image import Recolouring

_GREY_CHROMA = 0.02  # below this a hue is noise, so such colours sort together


class Arranging(NamedTuple):
    palette: Palette | None
    palette_mode: str
    given: tuple[Colour, ...]
    locked: tuple[Colour, ...]
    recolour: Recolouring
    order: str | tuple[Colour, ...]


class Entry(NamedTuple):
    colour: Colour
    name: str
    pixels: int
    locked: bool
    sources: tuple[Colour, ...]  # the colours before editing whose pixels it holds


def as_palette(entries: Sequence[Entry], title: str) -> Palette:
    names = tuple(entry.name for entry in entries)
    return Palette(tuple(entry.colour for entry in entries), names if any(names) else (), title)


def source_numbers(entries: Sequence[Entry]) -> dict[Colour, int]:
    """For each colour that pixels were mapped to, the number of the entry that holds them."""
    return {source: number for number, entry in enumerate(entries) for source in entry.sources}


def arrange(mapped: Sequence[Colour], counts: np.ndarray, arranging: Arranging) -> tuple[tuple[Entry, ...], np.ndarray]:
    """For the colours that pixels were mapped to: the file's entries, and each mapped colour's number."""
    entries = _entries(dict(zip(mapped, counts.tolist(), strict=True)), arranging)
    if arranging.recolour:
        entries = _recoloured(entries, dict(arranging.recolour))
    entries = _ordered(entries, arranging.order)
    numbers = source_numbers(entries)
    return tuple(entries), np.array([numbers.get(colour, 0) for colour in mapped])


def _entries(pixels: dict[Colour, int], arranging: Arranging) -> list[Entry]:
    """Listed colours keep their places. The rest follow with alpha first, which keeps PNG's alpha table short."""
    palette = arranging.palette or Palette(())
    listed = arranging.given or (palette.colours if arranging.palette_mode == "locked" else ())
    first_names = dict(zip(reversed(palette.colours), reversed(palette.names), strict=False))
    locked = set(arranging.locked)
    unclaimed = dict(pixels)
    entries = []
    for place, colour in enumerate(listed):
        source = as_seen(colour)
        # A given colour stays even if it is listed twice.
        if source in (pixels if arranging.given else unclaimed):
            name = palette.name(place) if place < len(palette) else ""
            sources = (source,) if source in unclaimed else ()
            entries.append(Entry(colour, name, unclaimed.pop(source, 0), source in locked, sources))
    return entries + [
        Entry(colour, first_names.get(colour, ""), unclaimed[colour], colour in locked, (colour,))
        for colour in sorted(unclaimed, key=_alpha)
        if unclaimed[colour] > 0 or colour in locked
    ]


def _alpha(colour: Colour) -> int:
    return colour[3]


def _recoloured(entries: list[Entry], recolour: dict[Colour, Colour]) -> list[Entry]:
    """An entry that is given the colour of another merges into it."""
    new_colours = {
        place: recolour[entry.sources[0]]
        for place, entry in enumerate(entries)
        if entry.sources and recolour.get(entry.sources[0], entry.colour) != entry.colour
    }
    homes: dict[Colour, int] = {}
    for place, entry in enumerate(entries):
        if place not in new_colours:
            homes.setdefault(entry.colour, place)

    kept = dict(enumerate(entries))
    for place, colour in new_colours.items():
        home = homes.setdefault(colour, place)
        if home == place:
            kept[place] = kept[place]._replace(colour=colour, name="")
        else:
            guest = kept.pop(place)
            host = kept[home]
            kept[home] = host._replace(pixels=host.pixels + guest.pixels, sources=host.sources + guest.sources)
    return list(kept.values())


def _ordered(entries: list[Entry], order: str | tuple[Colour, ...]) -> list[Entry]:
    if order == "auto":
        return entries
    ranks = _ranks_in_list(entries, order) if isinstance(order, tuple) else _ranks_by_rule(entries, order)
    return [entries[place] for place in np.argsort(ranks, kind="stable")]


def _ranks_in_list(entries: list[Entry], order: tuple[Colour, ...]) -> np.ndarray:
    """Entries that the list has no place for come last."""
    ranks = np.full(len(entries), len(order))
    for rank, number in enumerate(follow(order, [entry.colour for entry in entries])):
        if number is not None:
            ranks[number] = rank
    return ranks


def _ranks_by_rule(entries: list[Entry], rule: str) -> np.ndarray:
    colours = np.array([entry.colour for entry in entries])
    lightness, red_green, yellow_blue = srgb.to_oklab(colours[:, :3]).T
    if rule == "share":
        ranks = -np.array([entry.pixels for entry in entries], float)
    elif rule == "lightness":
        ranks = lightness
    else:
        is_grey = np.hypot(red_green, yellow_blue) < _GREY_CHROMA
        hue = np.arctan2(yellow_blue, red_green) % (2 * np.pi)
        ranks = np.where(is_grey, lightness - 2, hue)  # greys come first, from dark to light
    # Games and GIF tools expect the clear entry at index 0, however the rest is sorted.
    return np.where(srgb.is_clear(colours), -np.inf, ranks)
