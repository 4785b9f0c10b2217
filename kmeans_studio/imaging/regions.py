"""Absorbing small regions of a label map into their neighbours. Regions join across edges, not corners.

Regions are the trees of a union-find forest (Tarjan, 1975) over the pixels. In `parents`, a root holds minus the
size of its region, and any other pixel holds its parent. A region shows the label of its root.
"""

import numpy as np

from kmeans_studio.imaging.colour import SEEN, points_of
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import int64

_NOBODY = -1


def squared_gaps(colours: np.ndarray) -> np.ndarray:
    """(n, n) float32: how different each two of n packed colours look."""
    points = points_of(colours, SEEN)
    return ((points[:, None] - points) ** 2).sum(2).astype(np.float32)


def absorb_small_regions(indices: np.ndarray, colours: np.ndarray, least: int) -> Job[None]:
    """Give each region of under `least` pixels the closest colour that it touches, in place."""
    least = min(least, indices.size + 1)
    gaps = squared_gaps(colours)
    parents = np.full(indices.size, -1, np.int32)
    hosts = np.empty(indices.size, np.int32)
    while True:
        yield Progress("Absorbing small regions")
        _join_equal_neighbours(indices, parents)
        hosts.fill(_NOBODY)
        _pick_hosts(indices.reshape(-1), indices.shape[1], parents, gaps, least, hosts)
        if not _merge_into_hosts(indices.reshape(-1), parents, least, hosts):
            return


@inline
def _root(parents: np.ndarray, pixel: int) -> int:
    while parents[pixel] >= 0:
        grandparent = parents[parents[pixel]]
        if grandparent >= 0:  # halving the path keeps the trees shallow
            parents[pixel] = grandparent
        pixel = int64(parents[pixel])
    return pixel


@inline
def _size(parents: np.ndarray, root: int) -> int:
    return -parents[root]


@inline
def _attach(parents: np.ndarray, leaving: int, staying: int) -> None:
    parents[staying] += parents[leaving]
    parents[leaving] = staying


@inline
def _join(parents: np.ndarray, pixel: int, neighbour: int) -> None:
    own = _root(parents, pixel)
    other = _root(parents, neighbour)
    if own != other:
        _attach(parents, leaving=max(own, other), staying=min(own, other))


@kernel
def _join_equal_neighbours(labels: np.ndarray, parents: np.ndarray) -> None:
    """`labels` is (height, width), and `parents` has one place for each of its pixels."""
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            pixel = y * width + x
            same_left = x > 0 and labels[y, x - 1] == labels[y, x]
            same_above = y > 0 and labels[y - 1, x] == labels[y, x]
            if same_left:
                _join(parents, pixel, pixel - 1)
            # Inside an area, the left and upper neighbours are joined already, through the corner.
            if same_above and not (same_left and labels[y - 1, x - 1] == labels[y, x]):
                _join(parents, pixel, pixel - width)


@inline
def _offer_host(labels: np.ndarray, gaps: np.ndarray, hosts: np.ndarray, guest: int, host: int) -> None:
    from_guest = gaps[labels[guest]]
    if hosts[guest] == _NOBODY or from_guest[labels[host]] < from_guest[labels[hosts[guest]]]:
        hosts[guest] = host


@kernel
def _pick_hosts(
    labels: np.ndarray, width: int, parents: np.ndarray, gaps: np.ndarray, least: int, hosts: np.ndarray
) -> None:
    """At the root of each small region, note in `hosts` the root of the neighbour that is closest in colour.

    `labels` is (pixels,), in rows of `width`. `gaps` is (entries, entries).
    """
    for y in range(len(labels) // width):
        for x in range(width):
            pixel = y * width + x
            left = pixel - 1 if x > 0 else pixel
            above = pixel - width if y > 0 else pixel
            for neighbour in (left, above):
                if labels[neighbour] != labels[pixel]:
                    own = _root(parents, pixel)
                    other = _root(parents, neighbour)
                    if _size(parents, own) < least:
                        _offer_host(labels, gaps, hosts, guest=own, host=other)
                    if _size(parents, other) < least:
                        _offer_host(labels, gaps, hosts, guest=other, host=own)


@kernel
def _merge_into_hosts(labels: np.ndarray, parents: np.ndarray, least: int, hosts: np.ndarray) -> int:
    """Merge the regions that are still small, relabel the (pixels,) `labels`, and return how many merged."""
    merged = 0
    for guest in range(len(labels)):
        if hosts[guest] == _NOBODY or not 0 < _size(parents, guest) < least:
            continue
        host = _root(parents, int64(hosts[guest]))
        if host == guest:
            continue
        # Of two small regions that pick each other, the larger keeps its colour.
        if _size(parents, guest) <= _size(parents, host):
            _attach(parents, leaving=guest, staying=host)
        else:
            _attach(parents, leaving=host, staying=guest)
        merged += 1
    if merged:
        for pixel in range(len(labels)):
            labels[pixel] = labels[_root(parents, pixel)]
    return merged
