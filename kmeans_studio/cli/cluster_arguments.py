"""The arguments of `cluster`."""

import argparse

from kmeans_studio.cli.flags import Flags, new_parser
from kmeans_studio.options.table import COLUMNS, READING_OPTIONS, REUSE, TABLE_OPTIONS

_EXAMPLES = """\
examples:
  kmeans-studio cluster iris.csv -k 3 --counts species -o labelled.csv
  kmeans-studio cluster wines.xlsx -k auto --columns alcohol,pH --standardize --json
  kmeans-studio cluster customers.csv -k 4 --save-model segments.json
  kmeans-studio cluster newcomers.csv --model segments.json -o labelled.csv
  kmeans-studio cluster points.txt --init "3,3;4,4" --export-centers centres.csv"""


def cluster_parser() -> argparse.ArgumentParser:
    parser = new_parser("kmeans-studio cluster", "Cluster the rows of a table.", _EXAMPLES)
    parser.usage = "%(prog)s TABLE [-k N|auto] [-o LABELLED.csv] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="a table's file, a saved project, or - for standard input")
    add("moved_to", nargs="?", help=argparse.SUPPRESS)  # after a project: where its table is now
    add("-o", "--output", metavar="LABELLED.csv", help="write every row with its cluster: .csv, .tsv or .xlsx")
    add("--export-centers", metavar="FILE", help="also write the centres, in the table's own units")
    add("--counts", metavar="COLUMN", help="also print how each value of this column divides among the clusters")
    add("--stream", action=argparse.BooleanOptionalAction, help="read in passes (default: files over 250 MB)")
    flags = Flags(parser)
    flags.add_rows(TABLE_OPTIONS, TABLE_OPTIONS.defaults)
    flags.under(COLUMNS)("--no-log", dest="log", action="store_const", const="", help="take no logarithm")
    flags.under(REUSE)("--save-model", metavar="MODEL.json", help="also write a model that can label new rows")
    flags.add_rows(READING_OPTIONS, READING_OPTIONS.defaults)
    return parser
