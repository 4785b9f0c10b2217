"""Where each swatch goes, so that they fill their room with no gap."""

import colorsys
from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize

from kmeans_studio.palette import Colour

_MOST_ROWS = 12
_IDEAL_SHAPE = 1.7  # a swatch's width over its height


def in_rows(count: int, room: QSize) -> list[QRect]:
    """In reading order. Rows differ by at most one swatch, and each is stretched to the full width."""
    rows = _row_count(count, room)
    cells = []
    for top, bottom, length in zip(*_cuts(room.height(), rows), _shares(count, rows), strict=True):
        cells += [
            QRect(left, top, right - left, bottom - top)
            for left, right in zip(*_cuts(room.width(), length), strict=True)
        ]
    return cells


def by_hue(colours: Sequence[Colour], room: QSize) -> list[QRect]:
    """Columns go by hue, and each runs from light to dark. In the file's order, very many look like confetti."""
    shades = [colorsys.rgb_to_hls(red / 255, green / 255, blue / 255) for red, green, blue, _ in colours]

    def hue(number: int) -> float:
        turn, lightness, saturation = shades[number]
        is_grey = saturation * min(lightness, 1 - lightness) < 0.03
        return lightness - 1 if is_grey else (turn + 0.08) % 1  # the reds stay together

    columns = -(-len(colours) // _row_count(len(colours), room))
    waiting = iter(sorted(range(len(colours)), key=hue))
    cells = {}
    for left, right, length in zip(*_cuts(room.width(), columns), _shares(len(colours), columns), strict=True):
        numbers = sorted((next(waiting) for _ in range(length)), key=lambda number: -shades[number][1])
        for number, top, bottom in zip(numbers, *_cuts(room.height(), length), strict=True):
            cells[number] = QRect(left, top, right - left, bottom - top)
    return [cells[number] for number in range(len(colours))]


def _row_count(count: int, room: QSize) -> int:
    def smaller_side(rows: int) -> float:
        return min(room.width() / -(-count // rows), _IDEAL_SHAPE * room.height() / rows)

    return max(range(1, min(count, _MOST_ROWS) + 1), key=smaller_side)


def _shares(count: int, parts: int) -> list[int]:
    return [(count + parts - 1 - part) // parts for part in range(parts)]


def _cuts(length: int, parts: int) -> tuple[list[int], list[int]]:
    """The starts and the ends of even parts."""
    edges = [length * part // parts for part in range(parts + 1)]
    return edges[:-1], edges[1:]
