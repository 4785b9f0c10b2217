"""The stages for a table: pick columns, drop incomplete rows, scale, cluster, and export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from kmeans_studio.clustering.choosing import Sweep, sweep
from kmeans_studio.clustering.fitting import Fit, fit
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables import Table, write_centres, write_labelled
from kmeans_studio.jobs import Job
from kmeans_studio.pipeline.guarding import guard_source
from kmeans_studio.settings.fit import FitSettings
from kmeans_studio.settings.table import PointSettings

_UNEVEN_SPREADS = 10  # one column this many times as wide as another all but decides the clusters


class Scaling(NamedTuple):
    """Clustering sees `(value - shift) / unit`."""

    shift: np.ndarray
    unit: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.shift) / self.unit if self.shift.any() or (self.unit != 1).any() else values

    def undo(self, points: np.ndarray) -> np.ndarray:
        return points * self.unit + self.shift


def make_scaling(means: np.ndarray, spreads: np.ndarray, standardize: bool) -> Scaling:
    if not standardize:
        return Scaling(np.zeros(len(means)), np.ones(len(means)))
    # A constant column's spread is rounding noise, which must not be blown up to 1.
    return Scaling(means, np.where(spreads > 1e-14 * np.abs(means), spreads, 1.0))


def scale_notices(names: Sequence[str], spreads: np.ndarray, standardize: bool) -> tuple[str, ...]:
    narrowest = int(np.where(spreads > 0, spreads, np.inf).argmin())
    if standardize or not spreads.max() > _UNEVEN_SPREADS * spreads[narrowest] > 0:
        return ()
    return (
        f"{names[int(spreads.argmax())]} varies {spreads.max() / spreads[narrowest]:,.0f} times as much as "
        f"{names[narrowest]}, so it will dominate: consider standardizing.",
    )


def pick_columns(table: Any, settings: PointSettings) -> tuple[str, ...]:
    names = table.default_columns if settings.columns is None else settings.columns
    if not names:
        raise FileError(f"Cannot cluster {table.name}: no column of numbers is chosen.")
    return tuple(names)


def sweep_points(samples: Samples, seed: int) -> Job[Sweep]:
    return sweep(samples, FitSettings(seed=seed), silhouette=True)


def scaled_fit_settings(settings: PointSettings, k: int, scaling: Scaling, rows: int) -> FitSettings:
    if k > rows:
        raise SettingsError(f"{k} clusters are more than the {rows:,} complete rows.")
    if isinstance(settings.init, str):
        return settings.for_fit(k)
    if {len(center) for center in settings.init} != {len(scaling.unit)}:
        raise SettingsError(f"Each starting centre must have {len(scaling.unit)} coordinates.")
    return replace(settings.for_fit(k), init=scaling.apply(np.array(settings.init, float)))


class PointSet:
    """The complete rows of the chosen columns, ready to cluster."""

    def __init__(self, table: Table, settings: PointSettings) -> None:
        self.table, self.columns, self.standardized = (table, pick_columns(table, settings), settings.standardize)
        values = table.values(self.columns)
        self.complete = ~np.isnan(values).any(axis=1)
        self.values = values if self.complete.all() else values[self.complete]
        self.rows_skipped = table.rows - len(self.values)
        if not len(self.values):
            raise FileError(f"Cannot cluster {table.name}: no row has a number in every chosen column.")
        plain = Samples(self.values)
        spreads = np.sqrt(plain.variances)
        self.scaling = make_scaling(self.values.mean(0), spreads, settings.standardize)
        self.samples = Samples(self.scaling.apply(self.values)) if settings.standardize else plain
        self.scale_notices = scale_notices(self.columns, spreads, settings.standardize)
        self.notices = table.notices + skipped_notices(self.rows_skipped) + self.scale_notices
        self._sweeps: dict[int, Sweep] = {}

    def matches(self, settings: PointSettings) -> bool:
        return (pick_columns(self.table, settings), settings.standardize) == (self.columns, self.standardized)

    def sweep(self, seed: int) -> Job[Sweep]:
        if seed not in self._sweeps:
            self._sweeps[seed] = yield from sweep_points(self.samples, seed)
        return self._sweeps[seed]

    def choose_k(self, settings: PointSettings) -> Job[int]:
        return (yield from self.sweep(settings.seed)).elbow if settings.stated_k == "auto" else settings.stated_k

    def cluster(self, settings: PointSettings) -> Job["Clustering"]:
        k = yield from self.choose_k(settings)
        found = yield from fit(self.samples, scaled_fit_settings(settings, k, self.scaling, self.samples.count))
        return Clustering(self, replace(settings, k=k), in_reading_order(found, settings))


def in_reading_order(found: Fit, settings: PointSettings) -> Fit:
    """Number the clusters along the first column, so that one partition always gets the same numbers.
    Given centres keep their order."""
    if not isinstance(settings.init, str):
        return found
    order = np.lexsort(found.centers.T[::-1])
    history = tuple(x._replace(centers=x.centers[order]) if len(x.centers) == len(order) else x for x in found.history)
    labels = np.argsort(order).astype(np.int32)[found.labels]
    return replace(found, centers=found.centers[order], labels=labels, weights=found.weights[order], history=history)


def skipped_notices(count: int) -> tuple[str, ...]:
    rows = "1 row was" if count == 1 else f"{count:,} rows were"
    return (f"{rows} skipped for lack of a number in a chosen column.",) if count else ()


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    points: PointSet
    settings: PointSettings
    fit: Fit

    @property
    def k(self) -> int:
        return len(self.fit.centers)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.points.columns

    @property
    def centers(self) -> np.ndarray:
        """In the table's own units."""
        return self.points.scaling.undo(self.fit.centers)

    @property
    def sizes(self) -> np.ndarray:
        return self.fit.weights.round().astype(int)

    @property
    def inertia(self) -> float:
        """In the units that were clustered, so standardized ones if that was asked for."""
        return self.fit.inertia

    @property
    def rows_skipped(self) -> int:
        return self.points.rows_skipped

    @cached_property
    def labels(self) -> np.ndarray:
        """One for each row of the table; -1 for a row that was skipped."""
        labels = np.full(self.points.table.rows, -1)
        labels[self.points.complete] = self.fit.labels
        return labels

    @property
    def notices(self) -> tuple[str, ...]:
        return self.points.notices + self.fit.notices

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every row and column with its cluster. Replacing the source needs `overwrite`."""
        guard_source(self.points.table.path, path, overwrite)
        write_labelled(self.points.table, self.labels, path)

    def save_centers(self, path: str | PathLike[str]) -> None:
        guard_source(self.points.table.path, path)
        write_centres(self.columns, self.centers, self.sizes, path, self.points.table.source)
