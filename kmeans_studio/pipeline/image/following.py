"""How an edit follows a colour into a new fit, which finds slightly different colours."""

from collections.abc import Sequence

import numpy as np

from kmeans_studio import srgb
from kmeans_studio.palette import Colour, as_seen

SAME_COLOUR = 0.06  # in Oklab: how far a new fit may move an entry that still looks like itself


def follow(named: Sequence[Colour], present: Sequence[Colour], reach: float = np.inf) -> list[int | None]:
    """For each colour that an edit names, the number of the present colour that stands for it, or None.

    No present colour stands for two. Exact matches are paired first, in turn, and then the nearest pairs
    that are within `reach`. The clear entry stands only for itself.
    """
    found: list[int | None] = [None] * len(named)
    if not named or not present:
        return found
    gaps = np.linalg.norm(_places(named)[:, None] - _places(present), axis=2)
    gaps[srgb.is_clear(named)[:, None] != srgb.is_clear(present)] = np.inf
    for _ in range(min(gaps.shape)):
        name, number = divmod(int(gaps.argmin()), len(present))
        if gaps[name, number] > reach or np.isinf(gaps[name, number]):
            break
        found[name] = number
        gaps[name, :] = np.inf
        gaps[:, number] = np.inf
    return found


def _places(colours: Sequence[Colour]) -> np.ndarray:
    levels = np.array(list(map(as_seen, colours)))
    return np.column_stack([srgb.to_oklab(levels[:, :3]), levels[:, 3] / 510])
