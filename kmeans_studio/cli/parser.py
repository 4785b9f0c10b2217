"""Which command is meant, and its arguments. This imports nothing heavy, so that --help answers at once."""

import argparse
from collections.abc import Sequence
from difflib import get_close_matches
from os.path import lexists

from kmeans_studio import __version__
from kmeans_studio.cli.cluster_arguments import cluster_parser
from kmeans_studio.cli.flags import new_parser
from kmeans_studio.cli.image_arguments import compress_parser, quantize_parser

_PARSERS = {"quantize": quantize_parser, "compress": compress_parser, "cluster": cluster_parser}
_MAIN = """\
commands, which open no window:
  compress    make images smaller, in the format that suits each
  quantize    reduce images to a palette
  cluster     cluster the rows of a table

Each has its own --help. Exit status: 0 done, 1 some input failed, 2 wrong usage."""


def parse(words: Sequence[str]) -> argparse.Namespace:
    if words and words[0] in _PARSERS:
        return command_parser(words[0]).parse_intermixed_args(words[1:])
    description = "Open the window on images, a folder, a table, a palette or a project."
    parser = new_parser("kmeans-studio", description, _MAIN)
    parser.usage = "%(prog)s [FILE_OR_FOLDER ...]\n       %(prog)s {compress,quantize,cluster} ..."
    parser.add_argument("files", nargs="*", metavar="FILE_OR_FOLDER", help="what to open")
    parser.add_argument("--version", action="version", version=f"K-Means Studio {__version__}")
    parser.add_argument("--add-to-menu", action="store_true", help="add the app to a Linux desktop's menu")
    parser.set_defaults(command=None)
    if words and not lexists(words[0]) and (meant := get_close_matches(words[0], _PARSERS, cutoff=0.75)):
        parser.error(f"there is no command or file called {words[0]}: did you mean {meant[0]}?")
    return parser.parse_args(words)


def command_parser(command: str) -> argparse.ArgumentParser:
    parser = _PARSERS[command]()
    parser.add_argument("--save-project", metavar="WORK.kmeans", help="also save the work, to open or run again")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(command=command)
    return parser
