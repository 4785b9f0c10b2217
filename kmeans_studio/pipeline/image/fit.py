"""Which colours a histogram gets under some settings: fitted, locked, given or chosen, and the clear entry."""

from dataclasses import dataclass

import numpy as np

from kmeans_studio.clustering.choosing import Sweep, sweep
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.errors import SettingsError
from kmeans_studio.imaging.catalogue import choose_from
from kmeans_studio.imaging.colour import OPAQUE, SEEN, VISIBLE, as_colours, as_packed, coordinates
from kmeans_studio.imaging.palette_fitting import ColourCloud, fit_palette, fit_settings, given_palette
from kmeans_studio.imaging.rendering import canonical
from kmeans_studio.jobs import Job
from kmeans_studio.palette import CLEAR, Colour, to_hex
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import MAX_COLOURS

_SWEEP_COLOURS = 48
_SAME_COLOUR = 0.06  # in Oklab: how far a new fit may move an entry that is still the one deleted


@dataclass(frozen=True, eq=False)
class Colours:
    packed: np.ndarray  # in canonical order
    history: tuple[Iteration, ...]
    notices: tuple[str, ...]


def find_colours(cloud: ColourCloud, settings: Settings) -> Job[Colours]:
    histogram, notices, k = cloud.histogram, [], settings.k
    assert k != "auto"
    wanted = as_packed(settings.given or settings.locked)
    visible = wanted[wanted >= VISIBLE]
    clear = len(visible) < len(wanted)
    if histogram.has_clear and not clear:
        room = MAX_COLOURS - len(wanted) if settings.exact_palette or len(wanted) else k - 1
        clear = room > 0 or not (len(histogram.colours) or len(wanted))
        if not clear:
            notices.append("There is no room for a clear entry, so the transparent areas are filled.")
        elif settings.exact_palette:
            notices.append("The palette has no clear entry, so one was added at its end for the transparent areas.")

    if settings.exact_palette:
        found = given_palette(cloud, visible)
    else:
        if len(visible) + clear > k:
            notices.append(f"The locked colours{' and transparency' * clear} need {len(visible) + clear} entries.")
        if settings.palette and settings.palette_mode == "best":
            catalogue = np.unique(as_packed(settings.palette.colours))
            if catalogue[-1] < VISIBLE:
                raise SettingsError("The palette has no visible colour to choose.")
            found = yield from choose_from(cloud, catalogue[catalogue >= VISIBLE], k - clear, visible, settings)
        else:
            found = yield from fit_palette(cloud, k - clear, visible, settings)
    if histogram.has_translucent and (settings.palette or len(wanted)) and (found.colours >= OPAQUE).all():
        fate = "made clear or opaque" if clear else "blended on white"
        notices.append(f"The palette has no translucent entry, so translucent pixels are {fate}.")
    return Colours(canonical(np.append(found.colours, as_packed([CLEAR] * clear))), found.history, tuple(notices))


def deletions(packed: np.ndarray, settings: Settings) -> tuple[Colour, ...]:
    """The colours to delete. In a fitted palette, one that is not there stands for the entry that is much like it."""
    if settings.exact_palette or not settings.delete:
        return settings.delete
    present, found = as_colours(packed), []
    left = [colour for colour in present if colour not in settings.delete and colour[3]]
    for colour in settings.delete:
        if colour not in present and len(left) > 1:
            points = coordinates(as_packed([colour, *left]), SEEN).T
            gaps = np.linalg.norm(points[1:] - points[0], axis=1)
            if gaps.min() < _SAME_COLOUR and left[gaps.argmin()] not in settings.locked:
                colour = left.pop(gaps.argmin())
        found.append(colour)
    return tuple(found)


def after_deleting(colours: Colours, settings: Settings) -> Colours:
    """Apply the deletions, and say which edits name a colour that is not there."""
    deleted = deletions(colours.packed, settings)
    named = [*deleted, *(old for old, _ in settings.recolour)]
    if not named:
        return colours
    present, notices = set(as_colours(colours.packed)), colours.notices
    if missing := [to_hex(colour) for colour in named if colour not in present]:
        listed = ", ".join(missing[:3]) + (" and others" if len(missing) > 3 else "")
        notices += (f"Edits to {listed} were not applied: the palette has no such entry.",)
    kept = colours.packed[~np.isin(colours.packed, as_packed(deleted))]
    if not len(kept):
        raise SettingsError("Every entry of the palette was deleted.")
    return Colours(kept, colours.history, notices)


def sweep_colours(cloud: ColourCloud, settings: Settings) -> Job[Sweep]:
    """Inertia against K, where K counts the clear entry if there is one."""
    if not len(cloud.points):
        return Sweep((1,), (0.0,), (), 1)
    found = yield from sweep(cloud.samples, fit_settings(1, settings, cloud.histogram), _SWEEP_COLOURS)
    clear = int(cloud.histogram.has_clear)
    return Sweep(tuple(k + clear for k in found.ks), found.inertias, (), found.elbow + clear)
