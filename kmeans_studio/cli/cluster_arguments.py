"""The arguments of `cluster`."""

import argparse

from kmeans_studio.cli.flags import Flags, new_parser
from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS

_EXAMPLES = """\
examples:
  kmeans-studio cluster iris.csv -k 3 -o labelled.csv
  kmeans-studio cluster wines.xlsx -k auto --columns alcohol,pH --standardize --json
  kmeans-studio cluster points.txt --init "3,3;4,4" --export-centers centres.csv"""


def cluster_parser() -> argparse.ArgumentParser:
    parser = new_parser("kmeans-studio cluster", "Cluster the rows of a table.", _EXAMPLES)
    parser.usage = "%(prog)s TABLE -k N|auto [-o LABELLED.csv] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="CSV, TSV, aligned text, .xlsx, .npy, or - for standard input")
    add("-o", "--output", metavar="LABELLED.csv", help="write every row with its cluster: .csv, .tsv or .xlsx")
    add("--export-centers", metavar="FILE", help="also write the centres, in the table's own units")
    add("--stream", action=argparse.BooleanOptionalAction, help="read in passes (default: files over 250 MB)")
    flags = Flags(parser)
    flags.add_rows(TABLE_OPTIONS, TABLE_OPTIONS.defaults)
    flags.add_rows(READING_OPTIONS, READING_OPTIONS.defaults)
    return parser
