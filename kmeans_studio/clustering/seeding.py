"""Starting centres: random positions, random distinct points, splitting, or greedy k-means++.

k-means++ (Arthur and Vassilvitskii, 2007) draws each seed by its squared distance from the seeds so far. The greedy
form draws a few, and keeps the one that lowers the inertia most.
"""

from typing import NamedTuple

import numpy as np

from kmeans_studio.clustering.samples import Samples, aligned_empty
from kmeans_studio.clustering.splitting import split_centers
from kmeans_studio.clustering.tiles import TILE, Frame, fill_tile
from kmeans_studio.errors import SettingsError
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.simd import full, load, minimum, store, total
from kmeans_studio.settings.fit import FitSettings

_STEP_WORK = 400_000_000  # multiplications between chances to cancel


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
    centers = np.resize(centers.astype(float), (k, samples.dimensions))
    if fixed is None:
        return centers
    # Each fixed centre takes the place of the nearest free one.
    for center in fixed[:k]:
        centers = np.delete(centers, ((centers - center) ** 2).sum(1).argmin(), axis=0)
    return np.concatenate([fixed, centers])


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


class _Seeding(NamedTuple):
    """All in float32 and in the samples' frame: a start needs no exact distances."""

    tiles: np.ndarray  # (tiles, d, TILE) the samples, in their own order
    weights: np.ndarray  # (tiles, TILE) zero in spare lanes
    gaps: np.ndarray  # (tiles, TILE) squared distance to the nearest seed
    costs: np.ndarray  # (tiles,) weights times gaps, summed
    trial_rows: np.ndarray  # (trials,) the samples that were drawn for one seed
    trial_points: np.ndarray  # (trials, d)
    trial_gaps: np.ndarray  # (trials, tiles, TILE) what `gaps` would become with each
    trial_costs: np.ndarray  # (trials, tiles)


def _kmeans_plus_plus(samples: Samples, k: int, rng: np.random.Generator) -> Job[np.ndarray]:
    trials = 2 + int(np.log(k))
    count = -(-samples.count // TILE)
    weights = np.zeros((count, TILE), np.float32)
    weights.flat[: samples.count] = samples.weights / samples.weights.max()
    state = _Seeding(
        tiles=aligned_empty((count, samples.dimensions, TILE)),
        weights=weights,
        # This is farther than any two samples are apart, so the first seed is drawn by weight alone.
        gaps=np.full((count, TILE), 2 * samples.dimensions, np.float32),
        costs=2.0 * samples.dimensions * weights.sum(1, float),
        trial_rows=np.empty(trials, np.int64),
        trial_points=np.empty((trials, samples.dimensions), np.float32),
        trial_gaps=aligned_empty((trials, count, TILE)),
        trial_costs=np.empty((trials, count)),
    )
    _fill_tiles(samples.points, np.arange(samples.count, dtype=np.int32), samples.frame, state.tiles)

    lots = rng.random((k, trials))
    lots[0] = lots[0, 0]  # the first seed is a plain draw
    chosen = np.empty(k, np.int64)
    step = max(1, _STEP_WORK // (state.tiles.size * trials))
    for start in range(0, k, step):
        yield Progress("Choosing starting centres", start / k)
        _draw_seeds(state, lots[start : start + step], chosen[start:])
    return samples.points[chosen]


@kernel
def _fill_tiles(points: np.ndarray, rows: np.ndarray, frame: Frame, tiles: np.ndarray) -> None:
    for number in range(len(tiles)):
        fill_tile(points, rows[number * TILE : (number + 1) * TILE], frame, tiles[number])


@kernel
def _draw_seeds(state: _Seeding, lots: np.ndarray, chosen: np.ndarray) -> None:
    """Choose a seed for each row of the (seeds, trials) random `lots`, and write the samples' numbers to `chosen`."""
    for seed in range(len(lots)):
        whole_cost = _sum(state.costs)
        for trial in range(len(state.trial_rows)):
            row = _draw(state, lots[seed, trial] * whole_cost)
            state.trial_rows[trial] = row
            for axis in range(state.tiles.shape[1]):
                state.trial_points[trial, axis] = state.tiles[row // TILE, axis, row % TILE]
        _measure_trials(state)

        best = 0
        least = np.inf
        for trial in range(len(state.trial_rows)):
            cost = _sum(state.trial_costs[trial])
            if cost < least:
                best = trial
                least = cost
        chosen[seed] = state.trial_rows[best]
        for number in range(len(state.tiles)):
            state.costs[number] = state.trial_costs[best, number]
            store(state.gaps[number], 0, load(state.trial_gaps[best, number], 0, TILE))


@inline
def _sum(values: np.ndarray) -> float:
    result = 0.0
    for place in range(len(values)):
        result += values[place]
    return result


@inline
def _draw(state: _Seeding, target: float) -> int:
    """The sample at which the running sum of weights times gaps passes `target`; the first if all are zero."""
    tile = 0
    for number in range(len(state.costs)):
        if state.costs[number] > 0:
            tile = number
            if target < state.costs[number]:
                break
            target -= state.costs[number]
    row = 0
    for lane in range(TILE):
        share = state.weights[tile, lane] * state.gaps[tile, lane]
        if share > 0 and target >= 0:
            row = tile * TILE + lane
            target -= share
    return row


@inline
def _measure_trials(state: _Seeding) -> None:
    for number in range(len(state.tiles)):
        tile = state.tiles[number]
        for trial in range(len(state.trial_rows)):
            gaps = full(TILE, 0, np.float32)
            for axis in range(len(tile)):
                differences = load(tile, axis * TILE, TILE) - state.trial_points[trial, axis]
                gaps += differences * differences
            gaps = minimum(gaps, load(state.gaps[number], 0, TILE))
            store(state.trial_gaps[trial, number], 0, gaps)
            state.trial_costs[trial, number] = total(gaps * load(state.weights[number], 0, TILE))
