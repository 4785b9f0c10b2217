"""Assignment that skips distances by the triangle inequality (Elkan, 2003).

Each sample keeps an upper bound on the distance to its own centre and lower bounds on the distances to
the others. When a centre moves by m, a distance to it changes by at most m, so the bounds stay true for
one addition each. A sample whose upper bound is under all of its lower bounds cannot have moved.

Elkan keeps a lower bound for every centre. Here nearby centres share one (Ding et al., 2015), which caps
the memory, and samples in doubt are gathered into tiles so that their distances are vectorised.
"""

from typing import Any

import numpy as np

from kmeans_studio.clustering.nearest import nearest
from kmeans_studio.clustering.partition import Partition, transfer
from kmeans_studio.clustering.samples import Samples, aligned_empty
from kmeans_studio.clustering.tiles import (
    ROUNDING,
    TILE,
    at_least,
    at_most,
    centre_table,
    doubtful,
    fill_tile,
    first_lanes,
    rounding_slack,
    screen,
    settle,
    squared_distance,
)
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import bits, first_bit, full, gather, load, maximum, minimum, scratch, store, where

_MOST_GROUPS = 32
_GROUP_LANES = _MOST_GROUPS * TILE
_BOUNDS_BYTES = 256 * 2**20
_WORK_FOR_A_GROUP = 128  # centres times dimensions; a bound that saves less costs more than it saves


class BoundedPartition(Partition):
    def __init__(self, samples: Samples, centers: np.ndarray, seed: int) -> None:
        super().__init__(samples, centers, seed, 40 + samples.dimensions * 8 + centers.size / 8)
        k, places = len(centers), len(self._labels)
        groups = max(1, min(k, _MOST_GROUPS, centers.size // _WORK_FOR_A_GROUP, _BOUNDS_BYTES // (4 * places)))
        leaders = nearest(self.centers, self.centers[:groups], frame=samples.frame)
        self._group_of = np.unique(leaders, return_inverse=True)[1].astype(np.int32)
        self._members = np.argsort(self._group_of, kind="stable").astype(np.int32)
        self._starts = np.concatenate([[0], np.bincount(self._group_of).cumsum()])
        self._upper = np.full(places, np.inf, np.float32)
        self._lower = np.zeros((places // TILE, len(self._starts) - 1, TILE), np.float32)
        self._tiles = aligned_empty((len(self._ranges), samples.dimensions, TILE))

    @property
    def labels(self) -> np.ndarray:
        return self._labels[: self.samples.count]

    def _relabel(self, row: int, label: int) -> None:
        self._labels[row], self._upper[row] = label, np.inf
        self._lower[row // TILE, :, row % TILE] = 0

    def _assignment(self) -> tuple[Any, tuple[Any, ...]]:
        samples = self.samples
        moves = np.minimum(self.moves * (samples.frame.scale * (1 + ROUNDING)), 1e30).astype(np.float32)
        drifts = np.maximum.reduceat(moves[self._members], self._starts[:-1])
        tiles = list(self._tiles)
        return lambda *arguments: _assign(tiles.pop(), *arguments), (
            (samples.points, samples.weights, *samples.frame),
            (self.centers, centre_table(self.centers, samples.frame), self.seed),
            (self._group_of, self._members, self._starts),
            (self._labels, self._upper, self._lower),
            moves,
            drifts,
        )


@kernel
def _assign(
    tile: Any, data: Any, model: Any, grouping: Any, bounds: Any, moves: Any, drifts: Any,
    start: int, stop: int, totals: Any,
) -> Any:  # fmt: skip
    points, scale, centers, group_of = data[0], data[3], model[0], grouping[0]
    labels, upper, lower = bounds
    groups = len(drifts)
    # Samples wait with others of their group, because those need much the same centres.
    queues, waiting = scratch(_GROUP_LANES, np.int32), scratch(_MOST_GROUPS, np.int64)
    floors = scratch(TILE, np.float32)
    for group in range(groups):
        waiting[group] = 0
    changes, gained, computed = 0, 0.0, 0
    for number in range(start, stop + 1):
        first, last = number * TILE, number == stop
        if not last:
            ceiling = load(upper, first, TILE) + gather(moves, maximum(load(labels, first, TILE), 0))
            ceiling *= 1 + ROUNDING
            store(upper, first, ceiling)
            floor = full(TILE, np.inf, np.float32)
            for group in range(groups):
                bound = (load(lower, (number * groups + group) * TILE, TILE) - drifts[group]) * (1 - ROUNDING)
                store(lower, (number * groups + group) * TILE, bound)
                floor = minimum(bound, floor)
            store(floors, 0, floor)
            pending = ~bits(floor > ceiling) & first_lanes(len(points) - first)
        else:
            pending = first_lanes(groups)  # one more round empties every queue
        while pending:
            group = lane = first_bit(pending)
            pending &= pending - 1
            if not last:
                row, group = first + lane, 0
                if labels[row] >= 0:
                    distance = np.sqrt(squared_distance(points[row], centers[labels[row]]))
                    upper[row] = distance * scale * (1 + ROUNDING)
                    computed += 1
                    if floors[lane] > upper[row]:
                        continue
                    group = np.int64(group_of[labels[row]])
                queues[group * TILE + waiting[group]] = row
                waiting[group] += 1
            if waiting[group] == TILE or (last and waiting[group] > 0):
                rows = queues[group * TILE : group * TILE + waiting[group]]
                moved, gain, count = _search(tile, rows, group, data, model, grouping, bounds, totals)
                changes, gained, computed = changes + moved, gained + gain, computed + count
                waiting[group] = 0
    return changes, gained, computed


@inline
def _search(tile: Any, rows: Any, home: int, data: Any, model: Any, grouping: Any, bounds: Any, totals: Any) -> Any:
    """Assign a tile of samples in doubt, looking only at the groups that their bounds leave open."""
    points, weights, origin, scale = data
    centers, table, seed = model
    _, members, starts = grouping
    labels, upper, lower = bounds
    groups, dimensions, used = lower.shape[1], len(tile), len(rows)
    fill_tile(points, rows, origin, scale, tile)
    places, values = scratch(TILE, np.int32), scratch(TILE, np.float32)
    for lane in range(TILE):
        row = rows[min(lane, used - 1)]
        places[lane], values[lane] = (row >> 6) * groups * TILE + (row & 63), upper[row]
    ceiling, slack = load(values, 0, TILE), rounding_slack(tile)

    group_best, group_second = scratch(_GROUP_LANES, np.float32), scratch(_GROUP_LANES, np.float32)
    best = second = full(TILE, np.inf, np.float32)
    winner = winning_group = full(TILE, 0, np.int32)
    searched = computed = 0
    for group in range(groups):
        if group != home and bits(gather(lower, load(places, 0, TILE) + group * TILE) > ceiling) == -1:
            continue
        size = starts[group + 1] - starts[group]
        leader, closest, runner_up = screen(tile, table, dimensions, members[starts[group] :], size)
        store(group_best, group * TILE, closest)
        store(group_second, group * TILE, runner_up)
        second = minimum(minimum(maximum(closest, best), runner_up), second)
        winner, winning_group = (where(closest < best, leader, winner), where(closest < best, group, winning_group))
        best = minimum(closest, best)
        searched |= 1 << group
        computed += size * used

    unsure, flat = doubtful(best, second, slack, dimensions, used), lower.reshape(-1)
    while searched:
        group = first_bit(searched)
        searched &= searched - 1
        others = where(
            winning_group == group, load(group_second, group * TILE, TILE), load(group_best, group * TILE, TILE)
        )
        store(values, 0, at_least(others, slack, dimensions))
        for lane in range(used):
            flat[np.uint64(places[lane] + group * TILE)] = 0.0 if unsure >> lane & 1 else values[lane]

    store(values, 0, at_most(best, slack, dimensions))
    store(places, 0, winner)
    changes, gained = 0, 0.0
    for lane in range(used):
        row, new = rows[lane], places[lane]
        upper[row] = values[lane]
        if unsure >> lane & 1:
            new, upper[row] = np.int32(settle(points[row], centers, seed)), np.inf
        if new != labels[row]:
            gained += transfer(points[row], weights[row], labels[row], new, centers, origin, totals)
            labels[row] = new
            changes += 1
    return changes, gained, computed
