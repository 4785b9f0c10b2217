"""Runs of this package's kernels on tiny inputs, which the warm-up uses to compile them."""

import numpy as np

from kmeans_studio.clustering.fitting import fit
from kmeans_studio.clustering.nearest import MANY_DIMENSIONS, distances, nearest, squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.jobs import finish
from kmeans_studio.settings.fit import FitSettings


def engine() -> None:
    """What pictures and tables both need."""
    _cluster(3, np.float64, FitSettings(k=4, init="split", algorithm="lloyd"))


def points() -> None:
    _cluster(MANY_DIMENSIONS, np.float64, FitSettings(k=4, algorithm="elkan"))


def float32() -> None:
    _cluster(8, np.float32, FitSettings(k=4, algorithm="lloyd"))
    _cluster(MANY_DIMENSIONS, np.float32, FitSettings(k=4, algorithm="elkan"))


def _cluster(dimensions: int, dtype: type[np.floating], settings: FitSettings) -> None:
    rows = np.random.default_rng(0).random((5000, dimensions), dtype) + 9  # far enough out to need a copy
    centers = finish(fit(Samples(rows), settings)).centers
    distances(rows, centers)
    squared_errors(rows, nearest(rows, centers), centers)
