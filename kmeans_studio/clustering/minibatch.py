"""Minibatch k-means (Sculley, 2010): each centre is the running mean of the samples that it has won."""

from collections.abc import Iterator

import numpy as np

from kmeans_studio.clustering.lloyd import EXHAUSTED, LEVELLED, SETTLED, Iteration, shift_tolerance
from kmeans_studio.clustering.nearest import frame_of, nearest, squared_errors, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.settings.fit import FitSettings


class MiniBatch:
    """The state that carries from one batch to the next."""

    def __init__(self, centers: np.ndarray, settings: FitSettings, fixed: int = 0) -> None:
        self.centers = np.array(centers, float, order="C")
        self.settings = settings
        self.fixed = fixed
        self.weights = np.zeros(len(centers))  # that each centre has won so far
        self.steps = 0
        self._frame = frame_of(self.centers)
        self._since_reassignment = 0

    def step(self, points: np.ndarray, weights: np.ndarray) -> float:
        """Learn from one batch, and return its mean squared error before doing so."""
        labels = nearest(points, self.centers, self.settings.seed, self._frame)
        totals = tally(points, weights, labels, self.centers)
        self.weights += totals.weight
        moves = totals.pull / np.maximum(self.weights, 1e-300)[:, None]
        moves[: self.fixed] = 0
        self.centers = self.centers + moves
        self.steps += 1

        mean_error = float(totals.error.sum() / max(totals.weight.sum(), 1e-300))
        self._since_reassignment += len(points)
        if self._since_reassignment >= 10 * len(self.centers):
            self._since_reassignment = 0
            self._reassign(points, weights, labels, mean_error)
        return mean_error

    def _reassign(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray, mean_error: float) -> None:
        """Move starved centres to badly served samples, but not those that hold a small, distant cluster."""
        starved = np.flatnonzero(self.weights < self.settings.reassignment_ratio * self.weights.max())
        typical_error = mean_error * self.weights.mean()
        errors = None
        for center in starved[starved >= self.fixed][: len(points) // 2]:
            gaps = np.delete(((self.centers - self.centers[center]) ** 2).sum(1), center)
            # One sample's worth is added, since a rare cluster may not have been drawn yet.
            is_spare = (self.weights[center] + weights.mean()) * gaps.min() < 0.1 * typical_error
            never_wins = self.weights[center] == 0 and self.weights.mean() > 100 * weights.mean()
            if is_spare or never_wins:
                if errors is None:
                    errors = squared_errors(points, labels, self.centers) * weights
                row = errors.argmax()
                self.centers[center] = points[row]
                self.weights[center] = weights[row]
                errors[row] = 0


def run_batches(samples: Samples, state: MiniBatch, rng: np.random.Generator) -> Job[tuple[list[Iteration], str]]:
    """Draw batches until the smoothed inertia stops falling. Returns the history and why it stopped."""
    settings = state.settings
    size = min(settings.batch_size, samples.count)
    whole_weight = float(samples.weights.sum())
    tolerance = shift_tolerance(samples, settings)
    smoothing = min(1.0, max(2 * size / (samples.count + 1), 0.05))
    ones = np.ones(size)
    batches = _draw_batches(samples.weights, size, rng)

    history: list[Iteration] = []
    smoothed = 0.0
    best = np.inf
    stale = 0
    for _ in range(max(1, settings.max_iter * samples.count // size)):
        before = state.centers
        inertia = state.step(samples.points.take(next(batches), axis=0), ones) * whole_weight
        smoothed = smoothed + smoothing * (inertia - smoothed) if history else inertia
        history.append(Iteration(before, inertia, "minibatch"))
        yield Progress("Clustering", None, history[-1])

        stale = 0 if smoothed < best else stale + 1
        best = min(best, smoothed)
        if tolerance and ((state.centers - before) ** 2).sum() <= tolerance:
            return history, SETTLED
        if settings.max_no_improvement is not None and stale >= max(1, settings.max_no_improvement):
            return history, LEVELLED
    return history, EXHAUSTED


def _draw_batches(weights: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Rows drawn by weight, with replacement, for ever."""
    if weights.min() == weights.max():
        while True:
            yield rng.integers(len(weights), size=size)
    cumulative = weights.cumsum()
    while True:
        yield cumulative.searchsorted(np.sort(rng.random(size)) * cumulative[-1], "right")
