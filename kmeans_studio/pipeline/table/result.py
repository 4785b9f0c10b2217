"""A clustered table: the stages run in order, and what can be read or saved of their outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np

from kmeans_studio.clustering.fitting import Fit
from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.clustering.silhouette import Silhouette, silhouette
from kmeans_studio.formats.tables import Table, write_centres, write_labelled
from kmeans_studio.jobs import Job
from kmeans_studio.pipeline.guarding import guard_source
from kmeans_studio.pipeline.table.describing import Counts, Profile, counts_against, profile_of
from kmeans_studio.pipeline.table.fit import fit_points, sweep_notices, sweep_points
from kmeans_studio.pipeline.table.hand_edits import edited_table
from kmeans_studio.pipeline.table.model import Model
from kmeans_studio.pipeline.table.names import Identity, identify
from kmeans_studio.pipeline.table.prepare import PointSet, prepare
from kmeans_studio.settings.table import Naming, PointSettings


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    points: PointSet
    prepared_centers: np.ndarray
    point_labels: np.ndarray  # one for each of the points
    identities: tuple[Identity, ...]
    seed: int
    fit: Fit | None = None  # None if a saved model gave the centres
    remarks: tuple[str, ...] = ()  # notices on the choice of K and on the fit

    @cached_property
    def model(self) -> Model:
        return Model(self.points.preparation, self.prepared_centers, self.names, self.seed)

    @property
    def k(self) -> int:
        return len(self.identities)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.points.columns

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(identity.name for identity in self.identities)

    @property
    def centers(self) -> np.ndarray:
        """In the table's own units."""
        return self.model.centers

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.point_labels, minlength=self.k)

    @cached_property
    def labels(self) -> np.ndarray:
        """One for each row of the table; -1 for a row that was skipped."""
        return self.points.by_row(self.point_labels)

    @cached_property
    def inertia(self) -> float:
        """In the units that were clustered: standardized ones, if the columns were."""
        if self.fit is not None:
            return self.fit.inertia
        samples = self.points.samples
        return float(tally(samples.points, samples.weights, self.point_labels, self.prepared_centers).error.sum())

    @cached_property
    def silhouettes(self) -> Silhouette:
        return silhouette(self.points.samples.points, self.point_labels, self.k)

    @property
    def silhouette(self) -> float:
        """From -1 to 1; NaN for one cluster."""
        return self.silhouettes.mean

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.points, self.prepared_centers, self.sizes)

    def counts(self, column: str) -> Counts:
        """How many rows of each cluster have each value of a column, which need not be one that was clustered."""
        return counts_against(self.points, self.point_labels, self.k, column)

    @property
    def rows_skipped(self) -> int:
        return self.points.rows_skipped

    @property
    def decisions(self) -> str:
        """One line on what was done to the columns unasked; empty if nothing was."""
        return self.points.decisions

    @property
    def notices(self) -> tuple[str, ...]:
        return self.points.notices + ((self.decisions,) if self.decisions else ()) + self.remarks

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every row and column with its cluster. Replacing the source needs `overwrite`."""
        table, labels, edits = self.points.table, self.labels, self.points.settings
        guard_source(table.path, path, overwrite)
        if edits.set_cells or edits.drop_rows:
            table = edited_table(table, edits.set_cells, edits.drop_rows)
            labels = np.delete(labels, np.array(edits.drop_rows, int) - 1)
        write_labelled(table, labels, path)

    def save_centers(self, path: str | PathLike[str]) -> None:
        guard_source(self.points.table.path, path)
        write_centres(self.columns, self.centers, self.sizes, path, self.points.table.source)

    def save_model(self, path: str | PathLike[str]) -> None:
        guard_source(self.points.table.path, path)
        self.model.save(path)


def cluster(table: Table, settings: PointSettings) -> Job[Clustering]:
    points = prepare(table, settings.preparing)
    fitting = settings.fitting
    remarks: tuple[str, ...] = ()
    if fitting.k == "auto":
        tried = yield from sweep_points(points)
        fitting = fitting._replace(k=tried.elbow)
        remarks = sweep_notices(tried)
    found = yield from fit_points(points, fitting)
    return from_fit(points, found, settings.naming, remarks)


def from_fit(points: PointSet, found: Fit, naming: Naming, remarks: tuple[str, ...] = ()) -> Clustering:
    identities = _identify(points, found.labels, len(found.centers), naming)
    return Clustering(points, found.centers, found.labels, identities, found.seed, found, remarks + found.notices)


def prepare_for(table: Table, model: Model, settings: PointSettings) -> PointSet:
    return prepare(table, settings.preparing, replace(model.preparation, columns=model.columns_in(table)))


def from_model(points: PointSet, model: Model, naming: Naming) -> Clustering:
    """Label points that `prepare_for` made. Nothing is fitted."""
    points.check_not_empty()
    labels = nearest(points.samples.points, model.prepared_centers, model.seed)
    identities = _identify(points, labels, model.k, naming if naming.names else Naming(model.names))
    return Clustering(points, model.prepared_centers, labels, identities, model.seed)


def _identify(points: PointSet, labels: np.ndarray, k: int, naming: Naming) -> tuple[Identity, ...]:
    return identify(naming, k, points.by_row(labels) if naming.name_rows else None)
