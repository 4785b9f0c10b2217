"""The arguments of `quantize` and `compress`."""

import argparse

from kmeans_studio.cli.flags import Flags, new_parser
from kmeans_studio.options.compress import COMPRESS_OPTIONS, FRAMING_OPTIONS
from kmeans_studio.options.image import COLOUR, FILES, IMAGE_OPTIONS

_QUANTIZE_EXAMPLES = """\
examples:
  kmeans-studio quantize photo.png -k 64                   writes photo-kmeans.png
  kmeans-studio quantize banner.png --max-size 100kB --lock "#e30613" -o small.png
  kmeans-studio quantize photo.jpg --crop 800x600+40+20 --resize 400 --preset poster
  kmeans-studio quantize sprites/ -k 16 --shared-palette --order lightness -o out/
  kmeans-studio quantize scan.jpg --palette e-ink -o scan.bmp
  kmeans-studio quantize work.kmeans -o out.png            renders a saved project
  kmeans-studio quantize - -k 16 < in.png > out.png"""
_COMPRESS_EXAMPLES = """\
examples:
  kmeans-studio compress photos/ -o web/                   each keeps its type, and none grows
  kmeans-studio compress photo.jpg --resize 1200 --format smallest
  kmeans-studio compress photo.jpg --max-size 100kB -o small.webp"""


def quantize_parser() -> argparse.ArgumentParser:
    parser = new_parser("kmeans-studio quantize", "Reduce images to a palette.", _QUANTIZE_EXAMPLES)
    parser.usage = "%(prog)s INPUT... [-k N] [-o FILE_OR_FOLDER] [options]"
    flags = Flags(parser)
    _add_inputs(parser)
    parser.add_argument(
        "--preset", metavar="NAME|FILE", help="web-file, palette, pixel-art, poster, e-paper, or one that you saved"
    )
    parser.add_argument("--save-preset", metavar="NAME", help="also keep these settings under a name")
    flags.add_rows(IMAGE_OPTIONS, IMAGE_OPTIONS.defaults)
    flags.under(COLOUR)("--shared-palette", action="store_true", help="give every file the same table")
    _add_files(flags)
    add = flags.under(FILES)
    add("--export-palette", metavar="FILE", help="also write the palette, in the format of its suffix")
    add("--palette-format", metavar="KEY", help="for --export-palette, where a suffix is shared: jasc, riff, aseprite")
    add("--export-labels", metavar="FILE", help="also write the label map, as .png or .npy")
    add("--export-masks", metavar="FOLDER", help="also write one mask for each colour")
    return parser


def compress_parser() -> argparse.ArgumentParser:
    description = "Find the smallest file that reaches a quality, or the best that fits a size."
    parser = new_parser("kmeans-studio compress", description, _COMPRESS_EXAMPLES)
    parser.usage = "%(prog)s INPUT... [-o FILE_OR_FOLDER] [--quality 0..100 | --max-size SIZE] [options]"
    flags = Flags(parser)
    _add_inputs(parser)
    flags.add_rows(FRAMING_OPTIONS, IMAGE_OPTIONS.defaults)
    flags.add_rows(COMPRESS_OPTIONS, COMPRESS_OPTIONS.defaults)
    _add_files(flags)
    parser.set_defaults(save_preset=None, export_palette=None, export_labels=None, export_masks=None)
    return parser


def _add_inputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="an image, a folder, a project, or - for standard input")
    add("-o", "--output", metavar="FILE_OR_FOLDER", help="or - for standard output (default: beside each input)")


def _add_files(flags: Flags) -> None:
    add = flags.under(FILES)
    add("--suffix", metavar="TEXT", help="for outputs beside their inputs; write --suffix=-small (default: -kmeans)")
    add("--frame", type=int, metavar="N", help="take one frame or page, counted from 1")
    add("--skip-if-larger", action="store_true", help="leave out a result that is larger than its source")
