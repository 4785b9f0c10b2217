"""Clustering a table that does not fit in memory, in three passes.

The first draws an even sample, which is clustered as any table is, so a file sorted by cluster does no harm. The second
refines the centres by minibatch steps over every row. The third labels, counts and writes. A file that is no longer
than the sample skips the second, and gives what it gives in memory.
"""

from dataclasses import dataclass, replace
from os import PathLike

import numpy as np

from kmeans_studio.clustering.fitting import Fit
from kmeans_studio.clustering.minibatch import MiniBatch
from kmeans_studio.clustering.nearest import nearest, tally
from kmeans_studio.clustering.samples import Samples
from kmeans_studio.clustering.silhouette import Silhouette
from kmeans_studio.formats.tables import TableStream, table_from_array, write_centres
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.pipeline.outputs import guard_source
from kmeans_studio.pipeline.table.fit import engine_settings
from kmeans_studio.pipeline.table.model import Model
from kmeans_studio.pipeline.table.prepare import Preparation, choose_columns, describe_choices
from kmeans_studio.pipeline.table.result import Clustering, cluster
from kmeans_studio.settings.table import PointSettings

SAMPLE_ROWS = 200_000
_SAMPLE_VALUES = 2_000_000
_LEAST_ROWS_FOR_A_CLUSTER = 4

Output = str | PathLike[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class StreamedClustering:
    stream: TableStream
    model: Model
    sizes: np.ndarray
    inertia: float  # in the units that were clustered
    rows_skipped: int
    notices: tuple[str, ...]
    decisions: str = ""  # one line on what was done to the columns unasked
    sample: Clustering | None = None  # None if a saved model gave the centres

    @property
    def k(self) -> int:
        return self.model.k

    @property
    def columns(self) -> tuple[str, ...]:
        return self.model.columns

    @property
    def names(self) -> tuple[str, ...]:
        return self.model.names

    @property
    def centers(self) -> np.ndarray:
        """In the table's own units."""
        return self.model.centers

    @property
    def fit(self) -> Fit | None:
        return self.sample.fit if self.sample else None

    @property
    def silhouettes(self) -> Silhouette | None:
        return self.sample.silhouettes if self.sample else None

    @property
    def silhouette(self) -> float:
        """Of the sample; NaN without one."""
        return self.sample.silhouette if self.sample else float("nan")

    def save_centers(self, path: str | PathLike[str]) -> None:
        guard_source(self.stream.path, path)
        write_centres(self.columns, self.centers, self.sizes, path, self.stream.source, self.model.given_names)

    def save_model(self, path: str | PathLike[str]) -> None:
        guard_source(self.stream.path, path)
        self.model.save(path)


def cluster_stream(stream: TableStream, settings: PointSettings, output: Output = None) -> Job[StreamedClustering]:
    """Cluster the file, writing its labelled rows to `output` if that is given."""
    size = min(SAMPLE_ROWS, _SAMPLE_VALUES // len(stream.columns))
    if settings.stated_k != "auto":
        size = max(size, _LEAST_ROWS_FOR_A_CLUSTER * settings.stated_k)
    stream = yield from stream.sampled(size, settings.seed)

    names, left_out = choose_columns(stream, settings.preparing)
    names = stream.expand(names)
    log = stream.expand(settings.log) if settings.log else settings.log
    drawn = table_from_array(stream.values(names), names, stream.name)
    sample = yield from cluster(drawn, replace(settings, columns=names, log=log))
    model = sample.model
    if drawn.rows != stream.rows:
        model = yield from _refine(stream, sample, settings)

    result = yield from label_stream(stream, model, output)
    decisions = describe_choices(model.preparation, left_out, settings.preparing)
    notices = result.notices + ((decisions,) if decisions else ()) + sample.remarks
    return replace(result, notices=notices, decisions=decisions, sample=sample)


def _prepared(values: np.ndarray, preparation: Preparation) -> Samples:
    samples = Samples(preparation.apply(values))
    samples.check()
    return samples


def _refine(stream: TableStream, sample: Clustering, settings: PointSettings) -> Job[Model]:
    """The sample's model, with centres, means and spreads that come from every row."""
    preparation = sample.points.preparation
    engine = engine_settings(sample.points, settings.fitting._replace(k=sample.k, init="random"))
    # A cluster that is absent from one stretch of the file is not starved, so nothing is reassigned.
    state = MiniBatch(sample.prepared_centers, replace(engine, reassignment_ratio=0))
    state.weights += sample.sizes
    rows = 0
    sums = np.zeros(len(sample.columns))
    squares = np.zeros(len(sample.columns))
    for chunk in stream.chunks(sample.columns):
        if len(chunk.values):
            batch = _prepared(chunk.values, preparation)
            state.step(batch.points, batch.weights)
            if preparation.standardized:
                rows += batch.count
                sums += batch.weights @ batch.points
                squares += np.einsum("ij,ij->j", batch.points, batch.points)
        yield Progress("Refining", chunk.block.fraction)
    # The sample steadied the first steps, but its rows have now been counted twice.
    surplus = sample.sizes / np.maximum(state.weights - sample.sizes, 1)
    centers = state.centers + (state.centers - sample.prepared_centers) * surplus[:, None]
    if not preparation.standardized:
        return replace(sample.model, prepared_centers=centers)

    means = sums / rows
    spreads = np.sqrt(np.maximum(squares / rows - means**2, 0))
    exact = preparation.standardizing(preparation.shift + means * preparation.unit, spreads * preparation.unit)
    return replace(sample.model, preparation=exact, prepared_centers=exact.apply(preparation.undo(centers)))


def label_stream(stream: TableStream, model: Model, output: Output = None) -> Job[StreamedClustering]:
    """One pass, which fits nothing."""
    sizes = np.zeros(model.k)
    errors = np.zeros(model.k)

    def label(values: np.ndarray) -> np.ndarray:
        batch = _prepared(values, model.preparation)
        labels = nearest(batch.points, model.prepared_centers, model.seed)
        totals = tally(batch.points, batch.weights, labels, model.prepared_centers)
        sizes[:] += totals.weight
        errors[:] += totals.error
        return labels

    done = yield from stream.label_rows(model.columns_in(stream), label, output, model.given_names)
    return StreamedClustering(stream, model, sizes.astype(int), float(errors.sum()), done.rows_skipped, done.notices)
