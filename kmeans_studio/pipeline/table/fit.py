"""The second stage: find the centres of prepared points."""

from dataclasses import replace

import numpy as np

from kmeans_studio.clustering.choosing import Sweep, sweep
from kmeans_studio.clustering.fitting import Fit, fit
from kmeans_studio.errors import SettingsError
from kmeans_studio.jobs import Job
from kmeans_studio.pipeline.table.prepare import PointSet
from kmeans_studio.settings.fit import FitSettings
from kmeans_studio.settings.table import Fitting


def sweep_points(points: PointSet) -> Job[Sweep]:
    """Try each K. No setting of the fit has a part in it, so automatic K does not depend on the seed."""
    points.check_not_empty()
    return sweep(points.samples, FitSettings(), silhouette=True)


def sweep_notices(found: Sweep) -> tuple[str, ...]:
    if found.stands_out:
        return ()
    return (f"No clusters stand out, so K = {found.elbow} is only one way to cut up the rows.",)


def engine_settings(points: PointSet, settings: Fitting) -> FitSettings:
    """For a K that is known by now. Given centres are prepared as the points were."""
    points.check_not_empty()
    k = int(settings.k)
    if k > points.count:
        raise SettingsError(f"{k} clusters are more than the {points.count:,} complete rows.")
    engine = settings.for_engine(k)
    if isinstance(settings.init, str):
        return engine
    if {len(center) for center in settings.init} != {len(points.columns)}:
        listed = ", ".join(points.columns[:8]) + (", …" if len(points.columns) > 8 else "")
        raise SettingsError(f"Each starting centre must have {len(points.columns)} coordinates: {listed}.")
    return replace(engine, init=points.preparation.apply(np.array(settings.init)))


def fit_points(points: PointSet, settings: Fitting) -> Job[Fit]:
    """For a K that is known by now."""
    found = yield from fit(points.samples, engine_settings(points, settings))
    return in_reading_order(found) if isinstance(settings.init, str) else found


def reading_order(centers: np.ndarray) -> np.ndarray:
    """The centres' indices, sorted along the first column, then the second, and so on."""
    return np.lexsort(centers.T[::-1])


def in_reading_order(found: Fit) -> Fit:
    """Renumber the clusters, so that one partition always gets the same numbers."""
    order = reading_order(found.centers)
    history = tuple(
        iteration._replace(centers=iteration.centers[order]) if len(iteration.centers) == len(order) else iteration
        for iteration in found.history
    )
    labels = np.argsort(order).astype(np.int32)[found.labels]
    return replace(found, centers=found.centers[order], labels=labels, weights=found.weights[order], history=history)
