"""Clusters' names and colours, and how they follow the clusters into a new fit.

A cluster has no lasting identity: its number depends on K, the seed and the columns. A row has. So a name is tied
to its cluster's most typical row, and goes to whichever cluster holds that row, along with its colour.
"""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.nearest import squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.errors import SettingsError
from kmeans_studio.settings.table import Naming


class Identity(NamedTuple):
    name: str
    colour: int  # a place in the sequence of cluster colours


def default_name(number: int) -> str:
    """It has the number that an export gives the cluster."""
    return f"Cluster {number}"


def identify(naming: Naming, k: int, row_labels: np.ndarray | None = None) -> tuple[Identity, ...]:
    """For each cluster. `row_labels` has the cluster of each row, or -1; without it, names go in order."""
    places: dict[int, int] = {}  # for a cluster, its place in `naming`
    if naming.name_rows and row_labels is not None:
        # Where two rows have come together in one cluster, a name that the user gave comes first.
        for place in sorted(range(len(naming.names)), key=lambda place: not naming.names[place]):
            row = naming.name_rows[place]
            if 0 < row <= len(row_labels) and row_labels[row - 1] >= 0:
                places.setdefault(int(row_labels[row - 1]), place)
    else:
        places = {number: number for number in range(min(k, len(naming.names)))}

    taken = set(places.values())
    free_colours = (colour for colour in count() if colour not in taken)
    identities = []
    for number in range(k):
        if number in places:
            identities.append(Identity(naming.names[places[number]] or default_name(number), places[number]))
        else:
            identities.append(Identity(default_name(number), next(free_colours)))
    return tuple(identities)


def renamed(identities: Sequence[Identity], typical: Sequence[int], number: int, name: str) -> Naming:
    """The naming that gives one cluster a new name, and holds every cluster to its present name and colour.
    `typical` has each cluster's most typical row."""
    name = " ".join(name.split())
    if any(identity.name == name for at, identity in enumerate(identities) if at != number):
        raise SettingsError("Two clusters cannot have the same name.")
    length = 1 + max(identity.colour for identity in identities)
    names = [""] * length
    rows = [0] * length  # no row, for a colour that is not in use
    for at, identity in enumerate(identities):
        text = name if at == number else identity.name
        names[identity.colour] = "" if text == default_name(at) else text
        rows[identity.colour] = typical[at]
    return Naming(tuple(names), tuple(rows))


def typical_rows(samples: Samples, rows: np.ndarray, labels: np.ndarray, centers: np.ndarray) -> tuple[int, ...]:
    """For each cluster, the row of its member nearest the centre, from 1; 0 if it has none. `rows` count from 0."""
    errors = squared_errors(samples.points, labels, centers)
    least = np.full(len(centers), np.inf)
    np.minimum.at(least, labels, errors)
    nearest_members = np.flatnonzero(errors == least[labels])
    clusters, firsts = np.unique(labels[nearest_members], return_index=True)
    typical = np.zeros(len(centers), int)
    typical[clusters] = rows[nearest_members[firsts]] + 1
    return tuple(typical.tolist())
