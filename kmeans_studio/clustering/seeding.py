"""Starting centres: random positions, random distinct points, greedy k-means++, or splitting."""

from typing import Any

import numpy as np

from kmeans_studio.clustering.nearest import squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.splitting import split_centers
from kmeans_studio.errors import SettingsError
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.compiling import kernel
from kmeans_studio.native.simd import full, load, minimum, store, total
from kmeans_studio.settings.fit import FitSettings

_LANES = 32
_STEP_WORK = 200_000_000  # multiplications between chances to cancel


def starting_centers(
    samples: Samples, settings: FitSettings, rng: np.random.Generator, fixed: np.ndarray | None = None
) -> Job[np.ndarray]:
    """`settings.k` centres, `fixed` first. Some repeat if there are too few distinct samples."""
    k = settings.k
    if not isinstance(settings.init, str):
        centers = np.array(settings.init, float)
        if centers.shape[1] != samples.dimensions or not np.isfinite(centers).all():
            raise SettingsError(f"Each starting centre must have {samples.dimensions} finite coordinates.")
    elif settings.init == "positions":
        centers = rng.uniform(samples.low, samples.high, (k, samples.dimensions))
    elif settings.init == "random":
        centers = _distinct_points(samples, k, rng)
    elif settings.init == "split":
        centers = split_centers(samples, k)
    else:
        # A sample this large shows every cluster that matters; swaps find any that it hides.
        centers = yield from _kmeans_plus_plus(samples.subset(max(16_384, 64 * k), rng), k, rng)
    if len(centers) < k:
        centers = np.resize(centers, (k, samples.dimensions))
    if fixed is not None and len(fixed):
        for center in fixed:
            gaps = squared_errors(centers, np.zeros(len(centers), int), center[None])
            centers = np.delete(centers, gaps.argmin(), axis=0)
        centers = np.concatenate([fixed, centers])
    return centers


def _distinct_points(samples: Samples, k: int, rng: np.random.Generator) -> np.ndarray:
    # Sorting by exponential waiting times draws by weight without replacement.
    rows = np.flatnonzero(samples.weights)
    rows = rows[np.argsort(rng.exponential(size=len(rows)) / samples.weights[rows])]
    size = k
    while True:
        drawn = samples.points[rows[:size]]
        firsts = np.sort(np.unique(drawn, axis=0, return_index=True)[1])
        if len(firsts) >= k or size >= len(rows):
            return drawn[firsts[:k]]
        size *= 8


def _kmeans_plus_plus(samples: Samples, k: int, rng: np.random.Generator) -> Job[np.ndarray]:
    """Arthur and Vassilvitskii (2007): draw a few points by squared distance, and keep the most useful."""
    trials, padded = 2 + int(np.log(k)), -(-samples.count // _LANES) * _LANES
    weights, blocks = np.zeros(padded), np.zeros((padded, samples.dimensions))
    weights[: samples.count], blocks[: samples.count] = samples.weights, samples.points
    blocks = blocks.reshape(-1, _LANES, samples.dimensions).transpose(0, 2, 1).copy()
    gaps, chosen = np.full((trials + 1, padded), np.inf), np.empty(k, np.int64)
    state = (samples.points, blocks, weights, rng.random((k, trials)), gaps, np.empty((trials + 1, len(blocks))))
    step = max(1, _STEP_WORK // (blocks.size * trials))
    for start in range(0, k, step):
        yield Progress("Choosing starting centres", start / k)
        _draw_centers(*state, np.empty(trials, np.int64), start, min(k, start + step), chosen)
    return samples.points[chosen]


@kernel
def _draw_centers(
    points: Any, blocks: Any, weights: Any, lots: Any, gaps: Any, costs: Any, rows: Any,
    start: int, stop: int, chosen: Any,
) -> None:  # fmt: skip
    """The last rows of `gaps` and `costs` hold each point's squared distance to the centres so far, and
    each block's weighted sum of those. The other rows hold the same for each trial."""
    kept, padded = len(rows), len(weights)
    for center in range(start, stop):
        trials = kept if center else 1
        whole = 0.0
        for block in range(len(blocks)):
            if not center:
                costs[kept, block] = total(load(weights, block * _LANES, _LANES))
            whole += costs[kept, block]
        for trial in range(trials):
            left, block = lots[center, trial] * whole, 0
            while block < len(blocks) - 1 and left >= costs[kept, block]:
                left -= costs[kept, block]
                block += 1
            rows[trial] = chosen[0] if center else 0
            for row in range(block * _LANES, (block + 1) * _LANES):
                share = weights[row] * (gaps[kept, row] if center else 1.0)
                if share > 0 and left >= 0:
                    rows[trial] = row
                    left -= share
        for block in range(len(blocks)):
            for trial in range(trials):
                point, gap = points[rows[trial]], full(_LANES, 0, np.float64)
                for axis in range(len(point)):
                    difference = load(blocks[block], axis * _LANES, _LANES) - point[axis]
                    gap += difference * difference
                gap = minimum(gap, load(gaps, kept * padded + block * _LANES, _LANES))
                store(gaps, trial * padded + block * _LANES, gap)
                costs[trial, block] = total(gap * load(weights, block * _LANES, _LANES))
        best, least = 0, np.inf
        for trial in range(trials):
            cost = 0.0
            for block in range(len(blocks)):
                cost += costs[trial, block]
            if cost < least:
                best, least = trial, cost
        chosen[center] = rows[best]
        for block in range(len(blocks)):
            costs[kept, block] = costs[best, block]
            store(gaps, kept * padded + block * _LANES, load(gaps, best * padded + block * _LANES, _LANES))
