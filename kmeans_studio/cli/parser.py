"""The options of each command. This imports nothing heavy, so that --help answers at once."""

import argparse
from collections.abc import Sequence
from typing import Any

from kmeans_studio import __version__
from kmeans_studio.settings import fit as engine
from kmeans_studio.settings import image as settings
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.table import PointSettings

_COMMANDS = ("quantize", "cluster")
_MAIN = """\
commands:
  quantize    reduce images to a palette, without the window
  cluster     cluster the rows of a table, without the window

Each has its own --help. Exit status: 0 done, 1 some input failed, 2 wrong usage."""
_QUANTIZE_EXAMPLES = """\
examples:
  kmeans-studio quantize photo.png -k 64                   writes photo-kmeans.png
  kmeans-studio quantize banner.png --max-size 100kB --lock '#e30613' -o small.png
  kmeans-studio quantize photos/ --quality 70 --skip-if-larger -o web/
  kmeans-studio quantize sprites/ -k 16 --shared-palette --order lightness -o out/
  kmeans-studio quantize scan.jpg --palette e-ink --dither floyd-steinberg -o scan.bmp
  kmeans-studio quantize - -k 16 < in.png > out.png"""
_CLUSTER_EXAMPLES = """\
examples:
  kmeans-studio cluster iris.csv -k 3 -o labelled.csv
  kmeans-studio cluster wines.xlsx -k auto --columns alcohol,pH --standardize --json
  kmeans-studio cluster points.txt --init '3,3;4,4' --export-centers centres.csv"""


def parse(words: Sequence[str]) -> argparse.Namespace:
    if words and words[0] in _COMMANDS:
        return command_parser(words[0]).parse_intermixed_args(words[1:])
    parser = _parser("kmeans-studio", "Open the window on images, a folder, a table or a palette.", _MAIN)
    parser.usage = "%(prog)s [FILE_OR_FOLDER ...]\n       %(prog)s {quantize,cluster} ..."
    parser.add_argument("files", nargs="*", metavar="FILE_OR_FOLDER", help="what to open")
    parser.add_argument("--version", action="version", version=f"K-Means Studio {__version__}")
    parser.add_argument("--add-to-menu", action="store_true", help="add the app to a Linux desktop's menu")
    parser.set_defaults(command=None)
    return parser.parse_args(words)


def command_parser(command: str) -> argparse.ArgumentParser:
    parser = _quantize_parser() if command == "quantize" else _cluster_parser()
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(command=command)
    return parser


def _parser(name: str, description: str, epilog: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        name, description=description, epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def _k(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is neither a whole number nor auto")
    return text if text == "auto" else int(text)


def _choice(group: Any, defaults: type, name: str, choices: Sequence[str], text: str) -> None:
    group.add_argument(f"--{name}", choices=choices, help=f"{text} (default: {getattr(defaults, name)})")


def _quantize_parser() -> argparse.ArgumentParser:
    parser = _parser("kmeans-studio quantize", "Reduce images to a palette.", _QUANTIZE_EXAMPLES)
    parser.usage = "%(prog)s INPUT... [-k N] [-o FILE_OR_FOLDER] [options]"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="an image, a folder, or - for standard input")
    parser.add_argument("-k", type=_k, metavar="N", help=f"most colours, or auto (default: {Settings.k})")
    parser.add_argument(
        "-o", "--output", metavar="FILE_OR_FOLDER", help="or - for standard output (default: beside each input)"
    )

    add = parser.add_argument_group("goals, instead of a number of colours").add_argument
    add("--max-size", metavar="SIZE", help="the best picture whose file fits, such as 100kB")
    add("--quality", type=float, metavar="0..100", help="the fewest colours that reach it: 50 fair, 70 good, 85 fine")

    look = parser.add_argument_group("look and speed")
    _choice(look, Settings, "space", settings.SPACES, "oklab looks best; srgb is plain squared error")
    _choice(look, Settings, "dither", settings.DITHERS, "auto also makes the smallest file for its look")
    look.add_argument("--strength", type=float, metavar="0..1", help=f"of the dither (default: {Settings.strength})")
    _choice(look, Settings, "effort", settings.EFFORTS, "trades time for bytes")
    _choice(look, Settings, "method", settings.METHODS, "the kind of k-means")
    look.add_argument("--seed", type=int, metavar="N", help=f"for random choices (default: {Settings.seed})")

    add = parser.add_argument_group("palette (a colour is #rrggbb, #rrggbbaa or clear)").add_argument
    add("--lock", action="append", metavar="COLOUR", help="keep this colour exactly; repeat, or list with commas")
    add("--palette", metavar="FILE", help="a palette file, an image, a list of colours, or a built-in name")
    add(
        "--palette-mode", choices=settings.PALETTE_MODES,
        help="use it exactly, lock it and fit the rest, or take its best k (default: exact; best with a smaller -k)",
    )  # fmt: skip
    add("--shared-palette", action="store_true", help="give every file the same table")
    add("--recolour", action="append", metavar="OLD=NEW", help="change an entry; onto another, it merges them")
    add("--delete", action="append", metavar="COLOUR", help="remove an entry")
    add("--order", metavar="ORDER", help=f"{', '.join(settings.ORDERS)}, or the colours that come first")
    add("--min-region", type=int, metavar="PIXELS", help="absorb smaller regions; turns dithering off")

    add = parser.add_argument_group("files").add_argument
    add("--format", choices=settings.IMAGE_FORMATS, help=f"(default: from -o, or {Settings.format})")
    add("--suffix", metavar="TEXT", help="for outputs beside their inputs; write --suffix=-small (default: -kmeans)")
    add("--frame", type=int, metavar="N", help="take one frame or page, counted from 1")
    add("--skip-if-larger", action="store_true", help="leave out a result that is larger than its source")
    add("--export-palette", metavar="FILE", help="also write the palette, in the format of its suffix")
    add("--palette-format", metavar="KEY", help="for --export-palette, where a suffix is shared: jasc or riff")
    add("--export-labels", metavar="FILE", help="also write the label map, as .png or .npy")
    add("--export-masks", metavar="FOLDER", help="also write one mask for each colour")
    return parser


def _cluster_parser() -> argparse.ArgumentParser:
    parser = _parser("kmeans-studio cluster", "Cluster the rows of a table.", _CLUSTER_EXAMPLES)
    parser.usage = "%(prog)s TABLE -k N|auto [-o LABELLED.csv] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="CSV, TSV, aligned text, .xlsx, .npy, or - for standard input")
    add("-k", type=_k, metavar="N", help="the number of clusters, or auto for the elbow (default: auto)")
    add("-o", "--output", metavar="LABELLED.csv", help="write every row with its cluster: .csv, .tsv or .xlsx")
    add("--columns", metavar="a,b", help="the columns to use (default: all numbers, bar row numbers)")
    add("--standardize", action="store_true", help="give every column mean 0 and spread 1")
    add("--export-centers", metavar="FILE", help="also write the centres, in the table's own units")
    add("--stream", action=argparse.BooleanOptionalAction, help="read in passes (default: files over 250 MB)")

    fit = parser.add_argument_group("fit")
    fit.add_argument("--init", metavar="START", help="k-means++ (default), random, positions, or centres as 3,3;4,4")
    fit.add_argument("--n-init", type=int, metavar="N", help=f"restarts (default: {PointSettings.n_init})")
    _choice(fit, PointSettings, "method", settings.METHODS, "the kind of k-means")
    _choice(fit, PointSettings, "algorithm", engine.ALGORITHMS, "how distances are skipped; same result")
    fit.add_argument("--batch-size", type=int, metavar="N", help=f"for minibatch (default: {PointSettings.batch_size})")
    fit.add_argument(
        "--swaps", action=argparse.BooleanOptionalAction, help="escape local minima (default: unless centres are given)"
    )
    fit.add_argument("--seed", type=int, metavar="N", help=f"for random choices (default: {PointSettings.seed})")

    add = parser.add_argument_group("reading, where the file alone does not say").add_argument
    add("--separator", metavar="CHAR", help="a character, or comma, semicolon, tab or space")
    add("--decimal", metavar="MARK", help="point or comma")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--sheet", metavar="NAME", help="of a workbook: a name, or a position from 1")
    add("--skip-rows", type=int, metavar="N", help="lines above the table")
    return parser
