"""Palette edits as changes to the settings, so that they undo, replay and copy as a command like any other."""

from collections.abc import Sequence
from dataclasses import replace

from kmeans_studio.errors import SettingsError
from kmeans_studio.palette import Colour, Palette
from kmeans_studio.pipeline.image.arrange import Entry
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

_AFTER_THE_FIT = ("delete", "recolour", "order", "dither", "strength", "thrift", "min_region", "smooth")


def lock(settings: Settings, *colours: Colour) -> Settings:
    locks = tuple(dict.fromkeys((*settings.lock, *colours)))
    deleted = tuple(colour for colour in settings.delete if colour not in colours)
    return with_room(replace(settings, lock=locks, delete=deleted))


def with_room(settings: Settings) -> Settings:
    """K raised, if need be, to hold the locked colours."""
    return settings if settings.k == "auto" else replace(settings, k=max(settings.k, len(settings.locked)))


def use_palette(settings: Settings, palette: Palette | None) -> Settings:
    """Exactly, if an image can hold it; or else its best K."""
    mode = "best" if palette and len(palette) > MAX_COLOURS else Settings.palette_mode
    return replace(without_edits(settings), palette=palette, palette_mode=mode)


def unlock(settings: Settings, colours: Sequence[Colour]) -> Settings:
    return replace(settings, lock=tuple(colour for colour in settings.lock if colour not in colours))


def recolour(settings: Settings, entry: Entry, colour: Colour) -> Settings:
    """Show an entry's pixels in another colour. If that is another entry's, the two merge."""
    changes = dict(settings.recolour) | dict.fromkeys(entry.sources, colour)
    order = settings.order
    if isinstance(order, tuple):
        order = _order_after_recolouring(order, entry.colour, colour)
    return replace(settings, recolour=tuple((old, new) for old, new in changes.items() if old != new), order=order)


def _order_after_recolouring(order: tuple[Colour, ...], old: Colour, new: Colour) -> tuple[Colour, ...]:
    if new in order:  # a merge
        return tuple(colour for colour in order if colour != old)
    return tuple(new if colour == old else colour for colour in order)


def merge(settings: Settings, entries: Sequence[Entry]) -> Settings:
    """Merge into the locked entry if there is one, or else the one with most pixels."""
    host = max(entries, key=lambda entry: (entry.locked, entry.pixels))
    for entry in entries:
        if entry is not host:
            settings = recolour(settings, entry, host.colour)
    return settings


def delete(settings: Settings, entries: Sequence[Entry], total: int) -> Settings:
    """Remove entries, of `total`; their pixels go to the nearest that remain."""
    if len(entries) >= total:
        raise SettingsError("A palette needs at least one colour.")
    sources = [source for entry in entries for source in entry.sources]
    kept = tuple((old, new) for old, new in settings.recolour if old not in sources)
    return replace(settings, delete=(*settings.delete, *sources), recolour=kept)


def move(settings: Settings, entries: Sequence[Entry], index: int, target: int) -> Settings:
    colours = [entry.colour for entry in entries]
    colours.insert(target, colours.pop(index))
    return replace(settings, order=tuple(colours))


def keeping_edits(before: Settings, after: Settings) -> Settings:
    """A new fit finds other colours. Lock those that were recoloured, so that the edits last. A deletion
    passes by itself to the entry that is much like it."""
    if not (after.recolour or after.delete) or not _may_refit(before, after):
        return after
    if after.exact_palette and after.palette == before.palette:
        return after
    if after.palette != before.palette:
        return without_edits(after)
    unlocked = set(before.lock) - set(after.lock)
    after = replace(after, recolour=tuple((old, new) for old, new in after.recolour if old not in unlocked))
    for colour, _ in after.recolour:
        after = lock(after, colour)
    return replace(after, lock=tuple(colour for colour in after.lock if colour not in after.delete))


def _may_refit(before: Settings, after: Settings) -> bool:
    """Any change may, bar those that act after the fit. Under a goal even they may, by changing its K."""
    later = ("delete", "recolour", "order") if after.has_goal else _AFTER_THE_FIT
    return replace(before, **{name: getattr(after, name) for name in later}) != after


def without_edits(settings: Settings) -> Settings:
    return replace(settings, delete=(), recolour=(), order=Settings.order)


def without_naming_edits(settings: Settings) -> Settings:
    """For another fit, whose colours they would not name. An order that is a rule names none, so it stays."""
    plain = without_edits(settings)
    return replace(plain, order=settings.order) if isinstance(settings.order, str) else plain


def without_goal(settings: Settings) -> Settings:
    return replace(settings, max_size=None, quality=None)


def without_k(settings: Settings) -> Settings:
    """What a chart against K depends on."""
    return replace(without_goal(without_edits(settings)), k=MAX_COLOURS)
