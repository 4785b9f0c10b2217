"""The third stage: which colours a histogram gets. They are fitted, locked, given or chosen, and one may be clear."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.choosing import Sweep, sweep
from kmeans_studio.clustering.lloyd import Iteration
from kmeans_studio.errors import SettingsError
from kmeans_studio.imaging.catalogue import choose_from
from kmeans_studio.imaging.cloud import ColourCloud
from kmeans_studio.imaging.colour import OPAQUE, VISIBLE, as_colours, as_packed
from kmeans_studio.imaging.palette_fitting import PaletteSettings, fit_palette, fit_settings, given_palette
from kmeans_studio.imaging.rendering import canonical
from kmeans_studio.jobs import Job
from kmeans_studio.palette import CLEAR, Colour, to_hex
from kmeans_studio.pipeline.image.following import SAME_COLOUR, follow
from kmeans_studio.settings.image import Recolouring
from kmeans_studio.settings.limits import MAX_COLOURS

_SWEEP_COLOURS = 48
_MOST_NAMED = 3


class Wanted(NamedTuple):
    """What is asked of the palette."""

    fitted_k: int | None  # None if the palette is given whole
    locked: tuple[Colour, ...]
    given: tuple[Colour, ...]
    catalogue: tuple[Colour, ...]


class Deleting(NamedTuple):
    delete: tuple[Colour, ...]
    recolour: Recolouring
    locked: tuple[Colour, ...]
    exact_palette: bool


@dataclass(frozen=True, eq=False)
class Colours:
    packed: np.ndarray  # in canonical order
    history: tuple[Iteration, ...]
    notices: tuple[str, ...]


def find_colours(cloud: ColourCloud, wanted: Wanted, settings: PaletteSettings) -> Job[Colours]:
    histogram = cloud.histogram
    fixed = as_packed(wanted.given or wanted.locked)
    visible = fixed[fixed >= VISIBLE]
    notices = []

    has_clear = len(visible) < len(fixed)
    if histogram.has_clear and not has_clear:
        has_clear = _has_room_for_clear(wanted, len(fixed), is_blank=not len(histogram.colours))
        if not has_clear:
            notices.append("There is no room for a clear entry, so the transparent areas are filled.")
        elif wanted.given:
            notices.append("The palette has no clear entry, so one was added at its end for the transparent areas.")

    if wanted.fitted_k is None:
        found = given_palette(cloud, visible)
    else:
        k = wanted.fitted_k - has_clear
        if len(visible) > k:
            needing = "The locked colours and transparency" if has_clear else "The locked colours"
            notices.append(f"{needing} need {len(visible) + has_clear} entries.")
        if wanted.catalogue:
            found = yield from choose_from(cloud, _on_offer(wanted.catalogue), k, visible, settings)
        else:
            found = yield from fit_palette(cloud, k, visible, settings)

    is_constrained = bool(wanted.catalogue) or len(fixed) > 0
    if histogram.has_translucent and is_constrained and (found.colours >= OPAQUE).all():
        fate = "made clear or opaque" if has_clear else "blended on white"
        notices.append(f"The palette has no translucent entry, so translucent pixels are {fate}.")
    packed = np.append(found.colours, as_packed([CLEAR])) if has_clear else found.colours
    return Colours(canonical(packed), found.history, tuple(notices))


def _has_room_for_clear(wanted: Wanted, fixed: int, is_blank: bool) -> bool:
    if fixed:
        return fixed < MAX_COLOURS
    return is_blank or wanted.fitted_k != 1


def _on_offer(catalogue: tuple[Colour, ...]) -> np.ndarray:
    packed = np.unique(as_packed(catalogue))
    if packed[-1] < VISIBLE:
        raise SettingsError("The palette has no visible colour to choose.")
    return packed[packed >= VISIBLE]


def deletions(packed: np.ndarray, deleting: Deleting) -> tuple[Colour, ...]:
    """The colours to delete. In a fitted palette, one that is not there stands for the entry that is much like it."""
    if deleting.exact_palette or not deleting.delete:
        return deleting.delete
    # A locked colour goes only when it is named exactly.
    present = [colour for colour in as_colours(packed) if colour in deleting.delete or colour not in deleting.locked]
    numbers = follow(deleting.delete, present, SAME_COLOUR)
    followed = tuple(
        named if number is None else present[number] for named, number in zip(deleting.delete, numbers, strict=True)
    )
    # A new fit must not lose its last colour to a deletion that was meant for another.
    leaves_a_colour = any(colour not in followed and colour != CLEAR for colour in as_colours(packed))
    return followed if leaves_a_colour else deleting.delete


def after_deleting(colours: Colours, deleting: Deleting) -> Colours:
    """Apply the deletions, and say which edits name a colour that is not there."""
    deleted = deletions(colours.packed, deleting)
    named = [*deleted, *(old for old, _ in deleting.recolour)]
    if not named:
        return colours
    present = set(as_colours(colours.packed))
    missing = [to_hex(colour) for colour in named if colour not in present]
    notices = colours.notices
    if missing:
        listed = ", ".join(missing[:_MOST_NAMED]) + (" and others" if len(missing) > _MOST_NAMED else "")
        notices += (f"Edits to {listed} were not applied: the palette has no such entry.",)
    kept = colours.packed[~np.isin(colours.packed, as_packed(deleted))]
    if not len(kept):
        raise SettingsError("Every entry of the palette was deleted.")
    return Colours(kept, colours.history, notices)


def sweep_colours(cloud: ColourCloud, settings: PaletteSettings) -> Job[Sweep]:
    """Inertia against K, where K counts the clear entry if there is one."""
    if not len(cloud.points):
        return Sweep((1,), (0.0,), (), 1)
    found = yield from sweep(cloud.samples, fit_settings(1, settings, cloud.histogram), _SWEEP_COLOURS)
    clear = int(cloud.histogram.has_clear)
    return Sweep(tuple(k + clear for k in found.ks), found.inertias, (), found.elbow + clear)
