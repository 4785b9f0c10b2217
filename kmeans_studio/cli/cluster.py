"""`kmeans-studio cluster`."""

import argparse
import json
from pathlib import Path
from typing import Any

from kmeans_studio.cli.console import drive, printable, read_input, tell, write_output
from kmeans_studio.cli.flags import given_options
from kmeans_studio.cli.running import compile_first
from kmeans_studio.errors import FileError
from kmeans_studio.formats.tables import AmbiguousTableError, check_export_path
from kmeans_studio.native import warmup
from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.outputs import OutputPlan
from kmeans_studio.shell import quoted


def run(arguments: argparse.Namespace) -> int:
    options = TABLE_OPTIONS.parse(given_options(arguments, TABLE_OPTIONS))
    options |= READING_OPTIONS.parse(given_options(arguments, READING_OPTIONS))
    source = Path(arguments.table)
    plan = OutputPlan([source])
    if arguments.output:
        check_export_path(arguments.output)
        plan.add_named(arguments.output, arguments.overwrite, replacing=source)
    if arguments.export_centers:
        check_export_path(arguments.export_centers)
        plan.add_named(arguments.export_centers, arguments.overwrite)
    compile_first(warmup.FOR_POINTS)

    from kmeans_studio.pipeline.table.api import cluster_file  # loads the compiler

    table = read_input() if arguments.table == "-" else arguments.table
    files = {"output": arguments.output, "overwrite": arguments.overwrite, "stream": arguments.stream}
    try:
        result = drive(cluster_file(table, **files, **options))
    except AmbiguousTableError as error:
        ways = " or ".join(
            f"{quoted(READING_OPTIONS[error.option].words(value))} ({label})" for label, value in error.choices
        )
        raise FileError(f"{error} Add {ways or READING_OPTIONS[error.option].flag}.") from None
    if arguments.export_centers:
        result.save_centers(arguments.export_centers)
    for notice in result.notices:
        tell(notice)
    write_output(json.dumps(_as_json(result)) if arguments.json else _as_text(result))
    return 0


def _as_json(result: Any) -> dict[str, Any]:
    return {
        "k": result.k,
        "inertia": result.inertia,
        "centers": result.centers.tolist(),
        "sizes": result.sizes.tolist(),
        "columns": list(result.columns),
        "rows_skipped": result.rows_skipped,
        "iterations": result.fit.n_iter,
        "stopped": result.fit.stopped,
        "distances_skipped": result.fit.skipped,
        "notices": list(result.notices),
    }


def _as_text(result: Any) -> str:
    rows = [["cluster", "size", *map(printable, result.columns)]]
    for number, (size, center) in enumerate(zip(result.sizes, result.centers, strict=True)):
        rows.append([str(number), str(size), *(f"{value:.8g}" for value in center)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
    summary = f"{count_of(result.k, 'cluster')}, inertia {result.inertia:.6g}; stopped because {result.fit.stopped}."
    return "\n".join([summary, *lines])
