"""The first stage: choose columns, drop incomplete rows, and bring the columns onto one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kmeans_studio.clustering.samples import Samples
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables import Table
from kmeans_studio.formats.tables.columns import NamedColumns
from kmeans_studio.pipeline.table import scales
from kmeans_studio.pipeline.table.columns import LeftOut, not_measurements
from kmeans_studio.pipeline.table.hand_edits import edited_values
from kmeans_studio.settings.table import Preparing

_MOST_LISTED = 4


@dataclass(frozen=True, eq=False)
class Preparation:
    """How a row becomes a point: the log of some columns, then `(value - shift) / unit`.

    The log is sign(v) × ln(1 + |v| / scale), which also takes zero and the odd refund, in new rows too.
    Each array has one entry for each column.
    """

    columns: tuple[str, ...]
    log_scales: np.ndarray  # 0 for a column that is not logged
    shift: np.ndarray
    unit: np.ndarray

    @classmethod
    def unchanged(cls, columns: tuple[str, ...]) -> "Preparation":
        return cls(columns, np.zeros(len(columns)), np.zeros(len(columns)), np.ones(len(columns)))

    @property
    def logged(self) -> tuple[str, ...]:
        return tuple(name for name, scale in zip(self.columns, self.log_scales, strict=True) if scale)

    @property
    def standardized(self) -> bool:
        return bool(self.shift.any() or (self.unit != 1).any())

    def apply(self, values: np.ndarray) -> np.ndarray:
        """From (rows, columns) in the table's units. Values that need nothing are not copied."""
        values = self.take_logs(values)
        return (values - self.shift) / self.unit if self.standardized else values

    def take_logs(self, values: np.ndarray) -> np.ndarray:
        logged = np.flatnonzero(self.log_scales)
        if not len(logged):
            return values
        values = values.astype(np.float64)
        amounts = values[:, logged]
        values[:, logged] = np.sign(amounts) * np.log1p(np.abs(amounts) / self.log_scales[logged])
        return values

    def undo(self, points: np.ndarray) -> np.ndarray:
        """Back to the table's units."""
        values = points * self.unit + self.shift
        logged = np.flatnonzero(self.log_scales)
        logs = values[:, logged]
        values[:, logged] = np.sign(logs) * np.expm1(np.abs(logs)) * self.log_scales[logged]
        return values

    def standardizing(self, means: np.ndarray, spreads: np.ndarray) -> "Preparation":
        """For columns that have these means and spreads once their logs are taken."""
        return replace(self, shift=means, unit=np.where(scales.varies(means, spreads), spreads, 1.0))


@dataclass(frozen=True, eq=False)
class PointSet:
    """The complete rows of the chosen columns, ready to cluster. It may be empty."""

    table: Table
    settings: Preparing
    preparation: Preparation
    complete: np.ndarray  # for each row of the table, and each added by hand: whether it is one of the points
    values: np.ndarray  # (points, columns) in the table's units
    samples: Samples  # the same, prepared
    left_out: tuple[LeftOut, ...]
    decisions: str  # one line on what was done unasked; empty if nothing was
    notices: tuple[str, ...]  # on the rows and columns that reading left out

    @property
    def columns(self) -> tuple[str, ...]:
        return self.preparation.columns

    @property
    def count(self) -> int:
        return len(self.values)

    @cached_property
    def rows(self) -> np.ndarray:
        """For each point, its row, from 0."""
        return np.flatnonzero(self.complete)

    @cached_property
    def mean(self) -> np.ndarray:
        """Of the prepared points."""
        return self.samples.points.sum(axis=0, dtype=np.float64) / max(1, self.count)

    def by_row(self, labels: np.ndarray) -> np.ndarray:
        """The points' labels spread over the rows, with -1 for a row that is no point."""
        spread = np.full(len(self.complete), -1)
        spread[self.complete] = labels
        return spread

    @property
    def rows_skipped(self) -> int:
        return len(self.complete) - self.count - len(set(self.settings.drop_rows))

    def check_not_empty(self) -> None:
        if not self.count:
            raise FileError(f"Cannot cluster {self.table.name}: no row has a number in every chosen column.")


def prepare(table: Table, settings: Preparing, given: Preparation | None = None) -> PointSet:
    """With `given`, as from a saved model, nothing is chosen: the rows are prepared in that way."""
    columns, left_out = (given.columns, ()) if given else choose_columns(table, settings)
    values = edited_values(table, columns, settings.set_cells, settings.drop_rows)
    complete = ~np.isnan(values).any(axis=1)
    if not complete.all():
        values = values[complete]

    preparation = given or Preparation.unchanged(columns)
    samples = Samples(values)
    if len(values):
        samples.check()
        preparation = given or _choose_preparation(table, preparation, values, settings)
        if preparation.logged or preparation.standardized:
            samples = Samples(preparation.apply(values))
            samples.check()
    decisions = "" if given else describe_choices(preparation, left_out, settings)
    notices = table.notices_for(columns) if table.rows else ()
    return PointSet(table, settings, preparation, complete, values, samples, left_out, decisions, notices)


def choose_columns(table: NamedColumns, settings: Preparing) -> tuple[tuple[str, ...], tuple[LeftOut, ...]]:
    """The columns to cluster, and the columns of numbers that were judged to be no measurements."""
    left_out: tuple[LeftOut, ...] = ()
    if settings.columns is not None:
        columns = table.expand(settings.columns) if settings.columns else ()
        if len(set(columns)) < len(columns):  # a column of vectors, and one of its items
            raise SettingsError("A column is named twice.")
    else:
        if not settings.raw:
            left_out = tuple(column for column in not_measurements(table) if column.name not in (settings.log or ()))
        unticked = {column.name for column in left_out}
        columns = tuple(name for name in table.default_columns if name not in unticked)
    if not columns:
        raise FileError(f"Cannot cluster {table.name}: no column of numbers is chosen.")
    return columns, left_out


def _choose_preparation(table: Table, unchanged: Preparation, values: np.ndarray, settings: Preparing) -> Preparation:
    columns = unchanged.columns
    sample = scales.sample_to_judge(values)

    logged = settings.log and table.expand(settings.log)
    if logged is None:
        # A logged column beside raw ones would count for nothing, so refusing to standardize refuses both.
        as_it_is = settings.raw or settings.standardize is False
        logged = () if as_it_is else scales.skewed_amounts(columns, sample)
    if strays := [name for name in logged if name not in columns]:
        raise SettingsError(f"Cannot take the log of {strays[0]!r}: it is not one of the columns that are clustered.")
    log_scales = [scales.log_scale(sample[:, at]) if name in logged else 0.0 for at, name in enumerate(columns)]
    preparation = replace(unchanged, log_scales=np.array(log_scales))

    standardize = settings.standardize
    if standardize is None and not settings.raw:
        standardize = bool(logged) or scales.units_differ(columns, sample)
    if not standardize:
        return preparation
    values = preparation.take_logs(values)
    return preparation.standardizing(values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64))


def describe_choices(preparation: Preparation, left_out: Sequence[LeftOut], settings: Preparing) -> str:
    clauses = []
    if left_out:
        clauses.append("left out " + _listed([f"{column.name} ({column.looks_like})" for column in left_out], None))
    if preparation.logged and settings.log is None:
        clauses.append(f"took the log of {_listed(preparation.logged, _MOST_LISTED)} (heavily skewed)")
    if preparation.standardized and settings.standardize is None:
        clauses.append("standardized the columns (their scales differ)")
    line = "; ".join(clauses)
    return f"{line[0].upper()}{line[1:]}." if line else ""


def _listed(items: Sequence[str], most: int | None) -> str:
    if most is not None and len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
