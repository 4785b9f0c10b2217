"""Absorbing small regions of a label map into their neighbours. Regions join across edges, not corners."""

from typing import Any

import numpy as np

from kmeans_studio.imaging.colour import SEEN, coordinates
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.compiling import inline, kernel


def absorb_small_regions(indices: np.ndarray, colours: np.ndarray, least: int) -> Job[None]:
    """Give each region of under `least` pixels the closest colour that it touches, in place."""
    points = coordinates(colours, SEEN).T
    gaps = ((points[:, None] - points) ** 2).sum(2, dtype=np.float32)
    # A root holds minus the size of its region; any other pixel holds its parent.
    parents, targets = np.full(indices.size, -1, np.int32), np.empty(indices.size, np.int32)
    labels = indices.reshape(-1)
    while _absorb(labels, indices.shape[1], np.ascontiguousarray(gaps), least, parents, targets):
        yield Progress("Absorbing small regions")


@inline
def _root(parents: Any, pixel: int) -> int:
    while parents[pixel] >= 0:
        if parents[parents[pixel]] >= 0:
            parents[pixel] = parents[parents[pixel]]
        pixel = np.int64(parents[pixel])
    return pixel


@inline
def _join(parents: Any, leaving: int, staying: int) -> None:
    parents[staying] += parents[leaving]
    parents[leaving] = staying


@kernel
def _absorb(labels: Any, width: int, gaps: Any, least: int, parents: Any, targets: Any) -> int:
    """One round: join equal neighbours, let each small region pick a neighbour, and merge."""
    for picking in range(2):
        for top in range(0, len(labels), width):
            for pixel in range(top, top + width):
                if not picking:
                    targets[pixel] = -1
                for side in range(2):
                    other = pixel - (width if side else 1)
                    if other < (0 if side else top) or (labels[pixel] == labels[other]) == picking:
                        continue
                    a, b = _root(parents, pixel), _root(parents, other)
                    if not picking and a != b:
                        _join(parents, max(a, b), min(a, b))
                    for _ in range(2 * picking):
                        gap, rival = gaps[labels[a]], targets[a]
                        if -parents[a] < least and (rival < 0 or gap[labels[b]] < gap[labels[rival]]):
                            targets[a] = b
                        a, b = b, a
    merged = 0
    for pixel in range(len(labels)):
        if targets[pixel] >= 0 and -least < parents[pixel] < 0:
            target = _root(parents, np.int64(targets[pixel]))
            if target != pixel:
                # Of two small regions that pick each other, the larger keeps its colour.
                smaller = parents[pixel] >= parents[target]
                _join(parents, pixel if smaller else target, target if smaller else pixel)
                merged += 1
    for pixel in range(len(labels)):
        labels[pixel] = labels[_root(parents, pixel)]
    return merged
