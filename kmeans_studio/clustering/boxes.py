"""Lloyd's assignment over tiles of neighbouring samples.

A centre is compared with a tile only if it can be nearest somewhere in the tile's bounding box, as in the
filtering algorithm of Kanungo et al. (2002) with a tree one level deep. With few dimensions that leaves
two or three centres for most tiles.
"""

from typing import Any

import numpy as np

from kmeans_studio.clustering.partition import Partition, transfer
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.tiles import (
    ROUNDING,
    TILE,
    box_gaps,
    centre_table,
    doubtful,
    first_lanes,
    list_within,
    screen,
    settle,
)
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.simd import bits, first_bit, full, load, scratch, store


class BoxPartition(Partition):
    def __init__(self, samples: Samples, centers: np.ndarray, seed: int) -> None:
        dimensions = samples.dimensions
        pruned = min(1.0, dimensions**2 / 100)
        super().__init__(samples, centers, seed, 40 + len(centers) * dimensions * pruned)

    @property
    def labels(self) -> np.ndarray:
        labels = np.empty(self.samples.count, np.int32)
        labels[self.samples.tiling.order] = self._labels[: len(labels)]
        return labels

    def _relabel(self, row: int, label: int) -> None:
        self._labels[np.flatnonzero(self.samples.tiling.order == row)] = label

    def _assignment(self) -> tuple[Any, tuple[Any, ...]]:
        samples = self.samples
        table = centre_table(self.centers, samples.frame)

        def work(*arguments: Any) -> Any:
            return _assign(table, *np.empty((2, table.shape[1]), np.float32), *arguments)

        data = (samples.points, samples.weights, samples.frame.origin, *samples.tiling)
        return work, (*data, self.centers, self.seed, self._labels)


@kernel
def _assign(
    table: Any, gaps: Any, spare: Any, points: Any, weights: Any, origin: Any, order: Any, tiles: Any,
    boxes: Any, centers: Any, seed: int, labels: Any, start: int, stop: int, totals: Any,
) -> Any:  # fmt: skip
    candidates, winners = spare.view(np.int32), scratch(TILE, np.int32)
    changes, gained, computed = 0, 0.0, 0
    for number in range(start, stop):
        first, low, high = number * TILE, boxes[number, 0], boxes[number, 1]
        used, norm = min(TILE, len(points) - first), 1e-24
        for axis in range(len(low)):
            norm += max(low[axis] * low[axis], high[axis] * high[axis])
        slack = np.sqrt(norm) * ROUNDING
        reach = box_gaps(low, high, table, len(low), len(centers), gaps)[1]
        limit = np.sqrt(reach) * (1 + (len(low) + 4) * ROUNDING) + 2 * slack
        count = list_within(gaps, len(centers), -1.0, limit * limit, candidates)
        if count == 1:
            store(winners, 0, full(TILE, candidates[0], np.int32))
        else:
            if len(low) == 3:  # colours
                winner, best, second = screen(tiles[number], table, 3, candidates, count)
            else:
                winner, best, second = screen(tiles[number], table, len(low), candidates, count)
            store(winners, 0, winner)
            computed += count * used
            unsure = doubtful(best, second, full(TILE, slack, np.float32), len(low), used)
            while unsure:
                lane = first_bit(unsure)
                winners[lane] = settle(points[order[first + lane]], centers, seed)
                unsure &= unsure - 1
        moved = bits(load(winners, 0, TILE) != load(labels, first, TILE)) & first_lanes(used)
        while moved:
            lane = first_bit(moved)
            row, old, new = order[first + lane], labels[first + lane], winners[lane]
            gained += transfer(points[row], weights[row], old, new, centers, origin, totals)
            labels[first + lane] = new
            changes += 1
            moved &= moved - 1
    return changes, gained, computed
