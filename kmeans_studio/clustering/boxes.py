"""Lloyd's assignment over tiles of neighbouring samples.

A centre is compared with a tile only if it can be nearest somewhere in the tile's bounding box, as in the filtering
algorithm of Kanungo et al. (2002) with a tree one level deep. With few dimensions that leaves two or three centres
for most tiles.
"""

import numpy as np

from kmeans_studio.clustering.exact import settle
from kmeans_studio.clustering.partition import Books, Outcome, Partition, transfer
from kmeans_studio.clustering.samples import Samples, Tiling
from kmeans_studio.clustering.tiles import (
    ROUNDING,
    TILE,
    box_gaps,
    center_table,
    doubtful,
    first_lanes,
    list_within,
    screen,
    squared_reach,
)
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.simd import bits, first_bit, full, load, scratch, store
from kmeans_studio.native.threads import spread


class BoxPartition(Partition):
    """It keeps its labels in the order of the tiles."""

    def __init__(self, samples: Samples, centers: np.ndarray, seed: int) -> None:
        share_tried = min(1.0, samples.dimensions**2 / 100)
        super().__init__(samples, centers, seed, 40 + centers.size * share_tried)

    @property
    def labels(self) -> np.ndarray:
        labels = np.empty(self.samples.count, np.int32)
        labels[self.samples.tiling.order] = self._labels[: len(labels)]
        return labels

    def _relabel(self, row: int, label: int) -> None:
        self._labels[np.flatnonzero(self.samples.tiling.order == row)] = label

    def _assign_chunks(self) -> list[Outcome]:
        tiling = self.samples.tiling
        table = center_table(self.centers, self.samples.frame)

        def work(books: Books, start: int, stop: int) -> Outcome:
            gaps = np.empty(table.shape[1], np.float32)
            candidates = np.empty(table.shape[1], np.int32)
            return _assign(books, start, stop, tiling, table, self.seed, self._labels, gaps, candidates)

        return spread(work, self._chunks())


@kernel
def _assign(
    books: Books,
    start: int,
    stop: int,
    tiling: Tiling,
    table: np.ndarray,
    seed: int,
    labels: np.ndarray,
    gaps: np.ndarray,
    candidates: np.ndarray,
) -> Outcome:
    """Assign the tiles from `start` to `stop`.

    table: (d, padded k), from `center_table`.
    labels: (tiles * TILE,) in the order of the tiles, changed in place.
    gaps, candidates: (padded k,) working space.
    """
    k, dimensions = books.centers.shape
    winners = scratch(TILE, np.int32)
    changes = computed = 0
    inertia_change = 0.0
    for number in range(start, stop):
        first = number * TILE
        used = min(TILE, len(books.points) - first)
        low = tiling.lows[number]
        high = tiling.highs[number]

        length = squared_reach(low, high)
        _, reach = box_gaps(low, high, table, dimensions, k, gaps)
        limit = np.sqrt(reach) * (1 + (dimensions + 4) * ROUNDING) + 2 * np.sqrt(length) * ROUNDING
        count = list_within(gaps, k, -1.0, limit * limit, candidates)

        if count == 1:
            store(winners, 0, full(TILE, candidates[0], np.int32))
        else:
            if dimensions == 3:  # colours get a copy of the loop that is unrolled for them
                winner, best, second = screen(tiling.tiles[number], table, 3, candidates, count)
            else:
                winner, best, second = screen(tiling.tiles[number], table, dimensions, candidates, count)
            store(winners, 0, winner)
            computed += count * used
            unsure = doubtful(best, second, full(TILE, length, np.float32), dimensions, used)
            while unsure:
                lane = first_bit(unsure)
                winners[lane] = settle(
                    books.points[tiling.order[first + lane]], books.centers, candidates[:count], seed
                )
                unsure &= unsure - 1

        moved = bits(load(winners, 0, TILE) != load(labels, first, TILE)) & first_lanes(used)
        while moved:
            lane = first_bit(moved)
            inertia_change += transfer(books, tiling.order[first + lane], labels[first + lane], winners[lane])
            labels[first + lane] = winners[lane]
            changes += 1
            moved &= moved - 1
    return changes, inertia_change, computed
