"""Runs of this package's kernels on tiny inputs, which the warm-up uses to compile them."""

import numpy as np

from kmeans_studio.clustering.estimators import KMeans
from kmeans_studio.clustering.fitting import fit
from kmeans_studio.clustering.nearest import distances, nearest, squared_errors
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.jobs import finish
from kmeans_studio.settings.fit import FitSettings


def engine() -> None:
    points = np.random.default_rng(0).random((5000, 3))
    centers = finish(fit(Samples(points), FitSettings(k=4, init="split", algorithm="lloyd"))).centers
    distances(centers, centers)
    squared_errors(points, nearest(points, centers), centers)


def points() -> None:
    KMeans(4, algorithm="elkan").fit_transform(np.random.default_rng(0).random((5000, 3)))
