"""Clustering a table that does not fit in memory, in three passes.

The first draws an even sample, on which a full fit places the centres, so a file sorted by cluster does no
harm. The second refines them by minibatch steps over every row. The third labels and counts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np

from kmeans_studio.clustering.fitting import Fit
from kmeans_studio.clustering.minibatch import MiniBatch
from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables import TableStream, table_from_array, write_centres
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.pipeline.guarding import guard_source
from kmeans_studio.pipeline.table.fit import engine_settings
from kmeans_studio.pipeline.table.prepare import choose_columns, describe_choices, skipped_notices
from kmeans_studio.pipeline.table.result import cluster
from kmeans_studio.settings.table import PointSettings

_SAMPLE_VALUES = 2_000_000
_SAMPLE_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class StreamedClustering:
    stream: TableStream
    columns: tuple[str, ...]
    centers: np.ndarray  # in the table's own units
    sizes: np.ndarray
    inertia: float
    rows_skipped: int
    notices: tuple[str, ...]
    fit: Fit  # of the sample

    @property
    def k(self) -> int:
        return len(self.centers)

    def save_centers(self, path: str | PathLike[str]) -> None:
        guard_source(self.stream.path, path)
        write_centres(self.columns, self.centers, self.sizes, path, self.stream.source)


class _Survey:
    """Means and spreads of all rows, and an even sample: the rows that drew the smallest lots."""

    def __init__(self, dimensions: int, size: int, seed: int) -> None:
        self.rows = self.skipped = 0
        self.means, self.squares = np.zeros((2, dimensions))
        self._size, self._rng, self._bar = size, np.random.default_rng(seed), 1.0
        self._lots, self._drawn = [np.empty(0)], [np.empty((0, dimensions))]

    def add(self, values: np.ndarray) -> None:
        means, before = values.mean(0), self.rows
        self.rows += len(values)
        self.squares += (Samples(values).variances + (means - self.means) ** 2 * before / self.rows) * len(values)
        self.means += (means - self.means) * len(values) / self.rows
        lots = self._rng.random(len(values))
        self._lots.append(lots[lots < self._bar])
        self._drawn.append(values[lots < self._bar])
        if sum(map(len, self._lots)) > 1.5 * self._size:
            self.sample()

    def sample(self) -> np.ndarray:
        lots = np.concatenate(self._lots)
        if len(lots) > self._size:
            self._bar = np.partition(lots, self._size)[self._size]
        self._lots, self._drawn = [lots[lots < self._bar]], [np.concatenate(self._drawn)[lots < self._bar]]
        return self._drawn[0]


def cluster_stream(
    stream: TableStream, settings: PointSettings, output: str | PathLike[str] | None = None
) -> Job[StreamedClustering]:
    """Cluster the file, writing its labelled rows to `output` if that is given."""
    (names, left_out), k = choose_columns(stream, settings.preparing), settings.stated_k
    size = max(min(_SAMPLE_ROWS, _SAMPLE_VALUES // len(names)), 0 if k == "auto" else 4 * k)
    survey = _Survey(len(names), size, settings.seed)

    def complete_rows() -> Iterator[tuple[np.ndarray, float]]:
        survey.skipped = 0
        for values, fraction in stream.chunks(names):
            gaps = np.isnan(values).any(axis=1) if np.isnan(values.sum()) else np.zeros(0, bool)
            survey.skipped += int(gaps.sum())
            if gaps.sum() < len(values):
                yield values[~gaps] if gaps.any() else values, fraction

    for values, fraction in complete_rows():
        survey.add(values)
        yield Progress("Sampling", fraction)
    if not survey.rows:
        raise FileError(f"Cannot cluster {stream.name}: no row has a number in every chosen column.")
    drawn = yield from cluster(table_from_array(survey.sample(), names, stream.name), replace(settings, columns=names))
    scaling, samples, found = drawn.points.preparation, drawn.points.samples, drawn.fit
    assert found is not None
    engine = engine_settings(drawn.points, settings.fitting._replace(k=drawn.k, init="random"))

    # A cluster that is absent from one stretch of the file is not starved, so nothing is reassigned.
    state = MiniBatch(found.centers, replace(engine, reassignment_ratio=0))
    state.weights += found.weights
    if samples.count < survey.rows:
        for values, fraction in complete_rows():
            state.step(scaling.apply(values), np.ones(len(values)))
            yield Progress("Refining", fraction)

    sizes, errors = np.zeros((2, len(state.centers)))

    def label(values: np.ndarray) -> np.ndarray:
        points = np.ascontiguousarray(scaling.apply(values))
        labels = nearest(points, state.centers, settings.seed)
        totals = tally(points, np.ones(len(points)), labels, state.centers)
        sizes[:] += totals.weight
        errors[:] += totals.error
        return labels

    if output is None:
        for values, fraction in complete_rows():
            label(values)
            yield Progress("Labelling", fraction)
    else:
        for fraction in stream.write_labelled(names, label, output):
            yield Progress("Labelling", fraction)
    decisions = describe_choices(scaling, left_out, settings.preparing)
    notices = stream.notices + skipped_notices(survey.skipped) + ((decisions,) if decisions else ())
    centers, inertia = scaling.undo(state.centers), float(errors.sum())
    return StreamedClustering(
        stream, names, centers, sizes.astype(int), inertia, survey.skipped, notices + drawn.remarks, found
    )
