"""`kmeans-studio cluster`."""

import argparse
import csv
import json
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from kmeans_studio.cli.running import compile_first, drive, printable, refuse_existing, tell
from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.tables import AmbiguousTableError, TableOptions, check_export_path
from kmeans_studio.native import warmup
from kmeans_studio.phrases import count_of
from kmeans_studio.pipeline.commands import option, quoted
from kmeans_studio.settings.fit import STARTS
from kmeans_studio.settings.table import PointSettings


def run(arguments: argparse.Namespace) -> int:
    options = {field.name: getattr(arguments, field.name, None) for field in fields(PointSettings) + fields(TableOptions)}
    options["standardize"] = arguments.standardize or None
    if arguments.columns is not None:
        options["columns"] = next(csv.reader([arguments.columns], skipinitialspace=True))
    if arguments.init not in (None, *STARTS):
        options["init"] = _centres(arguments.init)
    targets = [Path(path) for path in (arguments.output, arguments.export_centers) if path]
    if len({target.absolute() for target in targets}) < len(targets):
        raise SettingsError("The labelled table and the centres need a file each.")
    for target in targets:
        check_export_path(target)
    refuse_existing(targets, arguments.overwrite)
    compile_first(warmup.FOR_POINTS)

    from kmeans_studio.pipeline.table.api import cluster_file  # loads the compiler

    table = sys.stdin.buffer.read() if arguments.table == "-" else arguments.table
    files = {"output": arguments.output, "overwrite": arguments.overwrite, "stream": arguments.stream}
    try:
        result = drive(cluster_file(table, **files, **options))
    except AmbiguousTableError as error:
        ways = " or ".join(f"{quoted(option(error.option, value))} ({label})" for label, value in error.choices)
        raise FileError(f"{error} Add {ways or option(error.option, '')[0]}.") from None
    if arguments.export_centers:
        result.save_centers(arguments.export_centers)
    for notice in result.notices:
        tell(notice)
    print(json.dumps(_as_json(result)) if arguments.json else _as_text(result))
    return 0


def _centres(text: str) -> tuple[tuple[float, ...], ...]:
    try:
        return tuple(tuple(map(float, center.split(","))) for center in text.strip("; ").split(";"))
    except ValueError:
        raise SettingsError(f"--init must be one of {', '.join(STARTS)}, or centres such as '3,3;4,4'.") from None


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
