"""A clustered table: the stages run in order, and what can be read or saved of their outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from kmeans_studio.clustering.fitting import Fit
from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.clustering.silhouette import Silhouette, silhouette
from kmeans_studio.formats.file_kinds import reading
from kmeans_studio.formats.tables import Table, check_export_path, write_centres, write_labelled
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.pipeline.outputs import guard_source
from kmeans_studio.pipeline.stage import Stage
from kmeans_studio.pipeline.table.describing import Counts, Profile, counts_against, profile_of
from kmeans_studio.pipeline.table.fit import fit_points, sweep_notices, sweep_points
from kmeans_studio.pipeline.table.hand_edits import edited_table
from kmeans_studio.pipeline.table.model import Model, read_model
from kmeans_studio.pipeline.table.names import Identity, identify, typical_rows
from kmeans_studio.pipeline.table.prepare import PointSet, prepare
from kmeans_studio.settings.table import Fitting, Naming, PointSettings, Preparing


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

    @cached_property
    def typical_rows(self) -> tuple[int, ...]:
        """For each cluster, the row nearest its centre, from 1; 0 if it has no rows."""
        return typical_rows(self.points.samples, self.points.rows, self.point_labels, self.prepared_centers)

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
            check_export_path(path, table.path)
            table = edited_table(table, edits.set_cells, edits.drop_rows)
            labels = np.delete(labels, np.array(edits.drop_rows, int) - 1)
        write_labelled(table, labels, path, self.model.given_names)

    def save_centers(self, path: str | PathLike[str]) -> None:
        guard_source(self.points.table.path, path)
        write_centres(self.columns, self.centers, self.sizes, path, self.points.table.source, self.model.given_names)

    def save_model(self, path: str | PathLike[str]) -> None:
        guard_source(self.points.table.path, path)
        self.model.save(path)


class Clusterer:
    """The stages for one table. Each is remembered by its own settings, so a new K keeps the prepared points."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.sweep = Stage(sweep_points)
        self._prepare = Stage(_prepare)
        self._read_model = Stage(_read_model)
        self._fit = Stage(fit_points)
        self._name = Stage(_name)
        self._label = Stage(_label)

    def run(self, settings: PointSettings) -> Job[Clustering]:
        points = yield from self.points(settings)
        if model := (yield from self._model(settings)):
            return (yield from self._label(points, model, settings.naming))
        found = yield from self._fit(points, (yield from self.fitting(settings)))
        remarks = found.notices
        if settings.stated_k == "auto":
            remarks = sweep_notices((yield from self.sweep(points))) + remarks
        return (yield from self._name(points, found, settings.naming, remarks))

    def points(self, settings: PointSettings) -> Job[PointSet]:
        return (yield from self._prepare(self.table, settings.preparing, (yield from self._model(settings))))

    def fitting(self, settings: PointSettings) -> Job[Fitting]:
        """The settings of the fit, with K found if it was left open."""
        if settings.stated_k != "auto":
            return settings.fitting
        tried = yield from self.sweep((yield from self.points(settings)))
        return settings.fitting._replace(k=tried.elbow)

    def _model(self, settings: PointSettings) -> Job[Model | None]:
        if settings.model is None:
            return None
        path = Path(settings.model)
        with reading(path.name):
            changed_at = path.stat().st_mtime_ns
        return (yield from self._read_model(path, changed_at))


def cluster(table: Table, settings: PointSettings) -> Job[Clustering]:
    return Clusterer(table).run(settings)


def _read_model(path: Path, changed_at: int) -> Job[Model]:
    """`changed_at` is here to be part of what the stage is remembered by."""
    yield Progress("Reading the model")
    return read_model(path)


def _prepare(table: Table, settings: Preparing, model: Model | None) -> Job[PointSet]:
    yield Progress("Preparing")
    given = replace(model.preparation, columns=model.columns_in(table)) if model else None
    return prepare(table, settings, given)


def _name(points: PointSet, found: Fit, naming: Naming, remarks: tuple[str, ...]) -> Job[Clustering]:
    yield Progress("Naming")
    identities = _identify(points, found.labels, len(found.centers), naming)
    return Clustering(points, found.centers, found.labels, identities, found.seed, found, remarks)


def _label(points: PointSet, model: Model, naming: Naming) -> Job[Clustering]:
    yield Progress("Labelling")
    points.check_not_empty()
    labels = nearest(points.samples.points, model.prepared_centers, model.seed)
    identities = _identify(points, labels, model.k, naming if naming.names else Naming(model.names))
    return Clustering(points, model.prepared_centers, labels, identities, model.seed)


def _identify(points: PointSet, labels: np.ndarray, k: int, naming: Naming) -> tuple[Identity, ...]:
    return identify(naming, k, points.by_row(labels) if naming.name_rows else None)
