"""The automatic dither's kernel: the rows of a strip, from the top down."""

import numpy as np

from kmeans_studio.imaging.colour import Space
from kmeans_studio.imaging.trellis.rows import MARGIN, Diffusion, Lines, aim_row, pass_error_down, read_row
from kmeans_studio.imaging.trellis.search import Choices, Extent, Trail, follow_trail, search_row
from kmeans_studio.imaging.trellis.states import LEFTMOST
from kmeans_studio.native.compiling import inline, kernel
from kmeans_studio.native.scalars import uint64


@kernel
def dither_strip(
    pixels: np.ndarray,
    protection: np.ndarray,
    flat: np.ndarray,
    space: Space,
    rule: Diffusion,
    choices: Choices,
    lines: Lines,
    trail: Trail,
    indices: np.ndarray,
) -> None:
    """Dither (rows, width) packed `pixels`. `indices` comes in as their nearest entries, and leaves as the result.

    `protection` is bytes with the margins of a line, for each row or one for all. `flat` lists the packed colours
    that take no grain.
    """
    width = pixels.shape[1]
    channels = len(choices.entries.table)
    copy_groups = len(choices.history.rows_up)
    for y in range(len(pixels)):
        row = indices[y]
        read_row(pixels[y], space, y == 0, lines)
        aim_row(width, channels, flat, protection[y % len(protection)], rule, lines)
        if channels == 3 and copy_groups == 1:  # the usual case, compiled by itself
            search_row(row, y, Extent(False, 1), choices, lines, trail)
        else:
            search_row(row, y, Extent(channels == 4, copy_groups), choices, lines, trail)
        follow_trail(trail, y, choices, row)
        _show_row(row, y, choices, lines)
        for channel in range(channels):
            pass_error_down(width, channel, rule, lines)


@inline
def _show_row(row: np.ndarray, y: int, choices: Choices, lines: Lines) -> None:
    """Look up the chosen entries' colours, for the diffusion and for later rows to copy."""
    table, history = choices.entries.table, choices.history
    numbers = history.numbers[y % len(history.numbers)]
    colours = history.colours[y % len(history.numbers)]
    for x in range(uint64(len(row))):
        entry = row[x]
        cell = history.places[x] + uint64(LEFTMOST)
        numbers[cell] = entry
        for channel in range(4):
            if channel < 3 or len(table) == 4:
                coordinate = table[channel, entry]
                colours[channel, cell] = coordinate
                lines.shown[channel, uint64(MARGIN) + x] = coordinate
