"""`kmeans-studio cluster`."""

import argparse
import json
from collections.abc import Sequence
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

from kmeans_studio.cli.console import drive, printable, read_input, tell, write_output
from kmeans_studio.cli.flags import given_options
from kmeans_studio.cli.running import compile_first
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables import AmbiguousTableError
from kmeans_studio.native import warmup
from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.table.asking import Outputs, table_project
from kmeans_studio.shell import quoted

if TYPE_CHECKING:
    from kmeans_studio.pipeline.table.api import Outcome
    from kmeans_studio.pipeline.table.describing import Counts


def run(arguments: argparse.Namespace) -> int:
    options = given_options(arguments, [*TABLE_OPTIONS, *READING_OPTIONS])
    table = read_input() if arguments.table == "-" else arguments.table
    project = table_project(table, options, arguments.moved_to and Path(arguments.moved_to))
    outputs = Outputs(arguments.output, arguments.export_centers, arguments.save_model, arguments.save_project)
    outputs.check(project, arguments.overwrite, guard_existing=True)
    if arguments.counts is not None and arguments.stream:
        raise SettingsError("--counts needs the table in memory, so it cannot be streamed.")
    compile_first(warmup.FOR_POINTS)

    from kmeans_studio.pipeline.table.api import run_project  # loads the compiler
    from kmeans_studio.pipeline.table.result import Clustering

    try:
        result = drive(run_project(project, outputs, arguments.stream, arguments.counts))
    except AmbiguousTableError as error:
        raise FileError(f"{error} Add {_ways_to_answer(error)}.") from None
    counts = None
    if arguments.counts is not None and isinstance(result, Clustering):
        counts = result.counts(arguments.counts)

    for notice in result.notices:
        tell(f"{notice} --raw undoes this." if notice == result.decisions else notice)
    write_output(json.dumps(_as_json(result, counts)) if arguments.json else _as_text(result, counts))
    return 0


def _ways_to_answer(error: AmbiguousTableError) -> str:
    option = READING_OPTIONS[error.option]
    return " or ".join(f"{quoted(option.words(value))} ({label})" for label, value in error.choices) or option.flag


def _as_json(result: "Outcome", counts: "Counts | None") -> dict[str, object]:
    fit = result.fit
    preparation = result.model.preparation
    report: dict[str, object] = {
        "k": result.k,
        "inertia": result.inertia,
        "silhouette": _or_null(result.silhouette),
        "silhouettes": result.silhouettes and [_or_null(score) for score in result.silhouettes.by_cluster],
        "centers": result.centers.tolist(),
        "sizes": result.sizes.tolist(),
        "names": result.names,
        "columns": result.columns,
        "standardized": preparation.standardized,
        "logged": preparation.logged,
        "rows_skipped": result.rows_skipped,
        "iterations": fit and fit.n_iter,
        "stopped": fit and fit.stopped,
        "distances_skipped": fit and fit.skipped,
        "notices": result.notices,
    }
    if counts is not None:
        report["counts"] = dict(zip(counts.categories, counts.counts.T.tolist(), strict=True))
    return report


def _or_null(score: float) -> float | None:
    return None if isnan(score) else score


def _as_text(result: "Outcome", counts: "Counts | None") -> str:
    summary = f"{count_of(result.k, 'cluster')}, inertia {result.inertia:.6g}"
    if not isnan(result.silhouette):
        summary += f", silhouette {result.silhouette:.2f}"
    summary += f"; stopped because {result.fit.stopped}." if result.fit else "; labelled by the model."

    columns = [["cluster", *map(str, range(result.k))]]
    if result.model.given_names:
        columns.append(["name", *result.names])
    leading = list(columns)
    columns.append(["size", *map(str, result.sizes)])
    for name, values in zip(result.columns, result.centers.T, strict=True):
        columns.append([name, *(f"{value:.8g}" for value in values)])
    lines = [summary, *_aligned(columns)]

    if counts is not None:
        tallies = [[name, *map(str, row)] for name, row in zip(counts.categories, counts.counts.T, strict=True)]
        lines += ["", *_aligned(leading + tallies)]
    return "\n".join(lines)


def _aligned(columns: Sequence[Sequence[str]]) -> list[str]:
    padded = []
    for column in columns:
        cells = [printable(cell) for cell in column]
        padded.append([cell.rjust(max(map(len, cells))) for cell in cells])
    return ["  ".join(row) for row in zip(*padded, strict=True)]
