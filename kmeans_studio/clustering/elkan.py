"""Assignment that skips distances by the triangle inequality (Elkan, 2003).

Each sample keeps an upper bound on the distance to its own centre and lower bounds on the distances to the others.
When a centre moves by m, a distance to it changes by at most m, so the bounds stay true for one addition each. A
centre whose lower bound is over the upper bound cannot be nearest.

Elkan keeps a lower bound for every centre. Here a *group* of nearby centres shares one (Ding et al., 2015): a vector
instruction measures a whole group for the price of one centre, and the bounds take far less memory. `products` does
the measuring.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.partition import Books, Outcome, Partition, transfer
from kmeans_studio.clustering.products import (
    BATCH_TILES,
    PANEL,
    Batch,
    Bounds,
    Packed,
    choose,
    empty_batch,
    enqueue,
    measure_lengths,
    multiply,
    open_bounds,
    pack,
)
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.tiles import ROUNDING, TILE, first_lanes
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import bits, first_bit, gather, load, maximum, scratch, store
from kmeans_studio.native.threads import spread

_BOUNDS_BYTES = 256 * 2**20  # beyond this, groups grow


class _Round(NamedTuple):
    """What all chunks of one assignment share. Distances are in the frame of the singles."""

    singles: np.ndarray  # (n, d) the samples in float32
    packed: Packed
    moves: np.ndarray  # (k,) how far each centre went since the last assignment
    group_moves: np.ndarray  # (groups,) how far any centre of each group went
    seed: int


class ElkanPartition(Partition):
    def __init__(self, samples: Samples, centers: np.ndarray, seed: int) -> None:
        super().__init__(samples, centers, seed, 100 + samples.dimensions * 8 + centers.size / 4)
        k = len(centers)
        most_groups = max(1, _BOUNDS_BYTES // (4 * len(self._labels)))
        self._group_size = -(-k // (most_groups * PANEL)) * PANEL
        self._order = _grouped(self.centers, np.arange(k), self._group_size)
        self._bounds = open_bounds(len(self._labels) // TILE, -(-k // self._group_size))
        self._spare_batches: list[Batch] = []  # kept between rounds, because fresh memory is slow

    def _relabel(self, row: int, label: int) -> None:
        self._labels[row] = label
        self._bounds.upper[row] = np.inf

    def _assign_chunks(self) -> list[Outcome]:
        singles, frame = self.samples.singles
        packed = pack(self.centers, frame, self._order, self._group_size)
        moves = np.minimum(self._moves * (frame.scale * (1 + ROUNDING)), 1e30).astype(np.float32)
        group_moves = np.maximum.reduceat(moves[self._order], np.arange(0, len(moves), self._group_size))
        this_round = _Round(singles, packed, moves, group_moves, self.seed)

        def work(books: Books, start: int, stop: int) -> Outcome:
            try:
                batch = self._spare_batches.pop()
            except IndexError:
                batch = empty_batch(*packed.members.shape)
            outcome = _assign(books, start, stop, this_round, self._labels, self._bounds, batch)
            self._spare_batches.append(batch)
            return outcome

        return spread(work, self._chunks())


def _grouped(centers: np.ndarray, members: np.ndarray, size: int) -> np.ndarray:
    """The `members` in an order in which each `size` lie close together: halved again and again, lengthwise."""
    if len(members) <= size:
        return members
    offsets = centers[members] - centers[members].mean(0)
    offsets /= np.abs(offsets).max() or 1.0
    # One step of power iteration. `einsum` is used because BLAS leaves its threads spinning on our cores.
    farthest = offsets[np.einsum("ij,ij->i", offsets, offsets).argmax()]
    direction = np.einsum("i,ij->j", np.einsum("ij,j->i", offsets, farthest), offsets)
    members = members[np.argsort(np.einsum("ij,j->i", offsets, direction))]
    half = -(-len(members) // size) // 2 * size
    return np.concatenate([_grouped(centers, members[:half], size), _grouped(centers, members[half:], size)])


@kernel
def _assign(
    books: Books, start: int, stop: int, this_round: _Round, labels: np.ndarray, bounds: Bounds, batch: Batch
) -> Outcome:
    """Assign the tiles from `start` to `stop`, a batch of them at a time. `labels` are -1 before the first round."""
    packed = this_round.packed
    in_doubt = scratch(BATCH_TILES, np.int64)  # for each tile, a bit for each sample that may change cluster
    winners = scratch(TILE, np.int32)
    changes = computed = 0
    inertia_change = 0.0
    for first_tile in range(start, stop, BATCH_TILES):
        tiles = min(BATCH_TILES, stop - first_tile)
        first = first_tile * TILE
        points = books.points[first : first + tiles * TILE]
        singles = this_round.singles[first : first + tiles * TILE]
        own = Bounds(bounds.lengths[first:], bounds.upper[first:], bounds.lower[first_tile:], bounds.homes[first_tile:])
        if labels[first] < 0:
            measure_lengths(singles, own.lengths)

        for tile in range(tiles):
            lanes = _loosen(this_round, labels[first:], own, tile, batch.open_lanes)
            in_doubt[tile] = lanes = lanes & first_lanes(len(points) - tile * TILE)
            if lanes:
                for group in range(len(packed.members)):
                    # A sample's own centre must be measured too.
                    enqueue(batch, group, tile * TILE, (batch.open_lanes[group] | own.homes[tile, group]) & lanes)
        computed += _pairs_waiting(batch, len(books.centers))
        multiply(singles, packed, own, batch)

        for tile in range(tiles):
            if not in_doubt[tile]:
                continue
            choose(points, books.centers, this_round.seed, packed, own, batch, tile, in_doubt[tile], winners)
            first_row = first + tile * TILE
            moved = bits(load(winners, 0, TILE) != load(labels, first_row, TILE)) & in_doubt[tile]
            while moved:
                lane = first_bit(moved)
                inertia_change += transfer(books, first_row + lane, labels[first_row + lane], winners[lane])
                labels[first_row + lane] = winners[lane]
                changes += 1
                moved &= moved - 1
    return changes, inertia_change, computed


@inline
def _loosen(this_round: _Round, labels: np.ndarray, bounds: Bounds, tile: int, open_lanes: np.ndarray) -> int:
    """Allow for the centres' moves in one tile's bounds, and return the lanes that are now in doubt.

    The (groups,) `open_lanes` are filled with those that each group may win.
    """
    first = tile * TILE
    own_moves = gather(this_round.moves, maximum(load(labels, first, TILE), 0))
    upper = (load(bounds.upper, first, TILE) + own_moves) * (1 + ROUNDING)
    store(bounds.upper, first, upper)
    in_doubt = 0
    for group in range(len(open_lanes)):
        lower = load(bounds.lower[tile, group], 0, TILE) * (1 - ROUNDING) - this_round.group_moves[group]
        store(bounds.lower[tile, group], 0, lower)
        open_lanes[group] = bits(lower <= upper)
        in_doubt |= open_lanes[group]
    return in_doubt


@inline
def _pairs_waiting(batch: Batch, k: int) -> int:
    """How many distances the queues stand for. The last group may be short."""
    size = batch.squares.shape[2]
    pairs = 0
    for group in range(len(batch.waiting)):
        pairs += batch.waiting[group] * min(size, k - group * size)
    return pairs
