"""What the score forgives in drawn pictures and people do not: a flat colour that has shifted, and blurred lettering.

Both are found from solid cells, which are squares of 4 x 4 pixels of one colour. A camera hardly ever makes one.
"""

import numpy as np

from kmeans_studio.native.compiling import frozen, inline, kernel
from kmeans_studio.native.scalars import int64, uint32
from kmeans_studio.palette import CLEAR, Colour

CELL = 4
TILE = 16

_MIXED = 1  # stands for a cell of several colours; no colour is 1, because all clear ones are made 0
_FEWEST_CELLS = 3  # a swatch of 11 x 11 pixels has four, wherever it lies
_MOST_FLAT_COLOURS = 128
_GROUND_SHARE = 0.02  # a colour that covers this much is flat, whatever its border
_GENTLE_STEP = 4  # levels; the bands of a gradient, or of a JPEG's sky, are no farther apart than this
_GENTLE_STEP_IF_COARSE = 24
_LETTERING_CONTRAST = 48  # levels
_GROUND_TOLERANCE = 8  # levels
_FEWEST_STROKES = 8  # in a tile of lettering
_OWN_SHARE_IF_COARSE = 0.1  # of the picture in sharp-edged flat colours, for it to be a drawing
_LETTERING_OF_A_DRAWING = 0.25  # of the tiles that have any contrast
_LETTERING_WORTH_GUARDING = 0.12  # twigs against a burnt-out sky come to less
_CAPTION_SHARE = 0.05  # a photo with this much flat ground may have words on it
_CAPTION_TILES = 4
_COLOURS_OF_PHOTOS = (CLEAR, (0, 0, 0, 255), (255, 255, 255, 255))  # cut out, crushed or burnt out


class Graphics:
    """The flat colours and the lettering of (height, width, 4) pixels.

    `coarse` says that they have been through a lossy file or a palette, which leaves flat patches in photos too.
    """

    def __init__(self, pixels: np.ndarray, coarse: bool = False) -> None:
        self._words = _as_words(pixels)
        cells = _solid_cells(self._words)
        colours, sharp = _flat_colours(self._words, cells, _GENTLE_STEP_IF_COARSE if coarse else _GENTLE_STEP)
        self._flat_cells = np.isin(cells, colours)
        self._cell_colours = cells[self._flat_cells]
        self._lettering = np.zeros((0, 2), np.int64)  # the top and left of each tile
        self.flat_colours = tuple(map(_as_colour, colours))
        self.is_drawn = False  # it is a chart, a logo or a screenshot, and not a photo with a burnt-out sky
        if not self.flat_colours:
            return

        contrasted = _contrasted_tiles(self._words)
        # The outline of a cut-out is not lettering, so clear cells are no ground.
        grounds = _tile_grounds(cells, self._flat_cells & (cells != 0), contrasted.shape)
        lettering = _count_strokes(self._words, _lent_to_neighbours(grounds)) >= _FEWEST_STROKES
        lettering_share = lettering.sum() / max(1, contrasted.sum())

        own_colours = [colour for colour in colours[sharp] if _as_colour(colour) not in _COLOURS_OF_PHOTOS]
        own_share = np.isin(cells, own_colours).sum() / max(1, int(np.count_nonzero(cells)))
        has_own_colours = own_share > (_OWN_SHARE_IF_COARSE if coarse else 0)
        self.is_drawn = bool(has_own_colours or lettering_share >= _LETTERING_OF_A_DRAWING)
        if self.is_drawn:
            lettering |= contrasted & (grounds != _MIXED)  # the outlines of large letters and shapes
        has_caption = self._flat_cells.mean() >= _CAPTION_SHARE and lettering.sum() >= _CAPTION_TILES
        if self.is_drawn or has_caption or lettering_share >= _LETTERING_WORTH_GUARDING:
            self._lettering = np.argwhere(lettering).copy() * TILE

    @property
    def has_lettering(self) -> bool:
        return len(self._lettering) > 0

    def keeps_flat_colours(self, result: np.ndarray) -> bool:
        """Whether every solid cell of a flat colour is exactly as it was."""
        return bool((_solid_cells(_as_words(result))[self._flat_cells] == self._cell_colours).all())

    def lettering_errors(self, result: np.ndarray) -> np.ndarray:
        """For each tile of lettering or line art, the root mean square error in levels."""
        errors = np.empty(len(self._lettering))
        _measure_tiles(self._words, _as_words(result), self._lettering, errors)
        return errors


def _as_words(pixels: np.ndarray) -> np.ndarray:
    return frozen(np.ascontiguousarray(pixels).view("<u4")[..., 0])


def _as_colour(word: int) -> Colour:
    red, green, blue, alpha = int(word).to_bytes(4, "little")
    return red, green, blue, alpha


def _solid_cells(words: np.ndarray) -> np.ndarray:
    cells = np.empty((words.shape[0] // CELL, words.shape[1] // CELL), np.uint32)
    _find_solid_cells(words, cells)
    return cells


def _flat_colours(words: np.ndarray, cells: np.ndarray, gentle_step: int) -> tuple[np.ndarray, np.ndarray]:
    """The flat colours, commonest first, and whether each has a sharp border."""
    colours, counts = np.unique(cells[cells != _MIXED], return_counts=True)
    colours = colours[counts >= _FEWEST_CELLS]
    counts = counts[counts >= _FEWEST_CELLS]
    sharpness = np.zeros(len(colours), np.int64)
    if len(colours):
        _weigh_borders(words, colours, gentle_step, sharpness)
    sharp = sharpness >= 0
    flat = np.flatnonzero(sharp | (counts >= _GROUND_SHARE * cells.size))
    chosen = flat[np.argsort(-counts[flat], kind="stable")[:_MOST_FLAT_COLOURS]]
    return colours[chosen], sharp[chosen]


def _contrasted_tiles(words: np.ndarray) -> np.ndarray:
    contrasted = np.empty((-(-words.shape[0] // TILE), -(-words.shape[1] // TILE)), bool)
    _find_contrast(words, contrasted)
    return contrasted


def _tile_grounds(cells: np.ndarray, is_ground: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """For each tile, the colour of a ground cell in it, or `_MIXED` if there is none."""
    rows, columns = np.nonzero(is_ground)
    grounds = np.full(shape, _MIXED, np.uint32)
    grounds[rows // (TILE // CELL), columns // (TILE // CELL)] = cells[is_ground]
    return grounds


def _lent_to_neighbours(grounds: np.ndarray) -> np.ndarray:
    """Dense text, or a JPEG's ringing round it, leaves no solid cell."""
    framed = np.pad(grounds, 1, constant_values=_MIXED)
    for neighbours in (framed[:-2, 1:-1], framed[2:, 1:-1], framed[1:-1, :-2], framed[1:-1, 2:]):
        grounds = np.where(grounds == _MIXED, neighbours, grounds)
    return grounds


def _count_strokes(words: np.ndarray, grounds: np.ndarray) -> np.ndarray:
    strokes = np.zeros(grounds.shape, np.int64)
    _find_strokes(words, grounds, strokes)
    return strokes


@inline
def _seen(word: int) -> int:
    return uint32(word) if word >> 24 else uint32(0)


@inline
def _level(word: int, channel: int) -> int:
    return (int64(word) >> (8 * channel)) & 255


@inline
def _step(first: int, second: int) -> int:
    """The largest difference in any channel."""
    step = 0
    for channel in range(4):
        step = max(step, abs(_level(first, channel) - _level(second, channel)))
    return step


@kernel
def _find_solid_cells(words: np.ndarray, cells: np.ndarray) -> None:
    """`words` is (height, width) packed pixels. `cells` gets the colour of each cell, or `_MIXED`."""
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            colour = _seen(words[row * CELL, column * CELL])
            for place in range(1, CELL * CELL):
                if _seen(words[row * CELL + place // CELL, column * CELL + place % CELL]) != colour:
                    colour = uint32(_MIXED)
                    break
            cells[row, column] = colour


@inline
def _add_vote(colours: np.ndarray, colour: int, vote: int, votes: np.ndarray) -> None:
    """Find the colour among the sorted `colours`, if it is there."""
    low = 0
    high = len(colours) - 1
    while low < high:
        middle = (low + high) // 2
        if colours[middle] < colour:
            low = middle + 1
        else:
            high = middle
    if colours[low] == colour:
        votes[low] += vote


@kernel
def _weigh_borders(words: np.ndarray, colours: np.ndarray, gentle_step: int, sharpness: np.ndarray) -> None:
    """For each of the sorted `colours`, `sharpness` gets its sharp steps to another colour less its gentle ones.

    Only steps at the end of a run are counted. That leaves out stray pixels, and nearly all the work in a photo.
    """
    height, width = words.shape
    for y in range(2, height - 2):
        for x in range(2, width - 2):
            colour = _seen(words[y, x])
            for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                if _seen(words[y - down, x - across]) != colour:
                    continue
                neighbour = _seen(words[y + down, x + across])
                if neighbour != colour and _seen(words[y - 2 * down, x - 2 * across]) == colour:
                    _add_vote(colours, colour, 1 if _step(colour, neighbour) > gentle_step else -1, sharpness)


@kernel
def _find_contrast(words: np.ndarray, contrasted: np.ndarray) -> None:
    """`contrasted` is (tile rows, tile columns), and gets whether any pixel is far from the tile's first."""
    height, width = words.shape
    for row in range(contrasted.shape[0]):
        for column in range(contrasted.shape[1]):
            first = _seen(words[row * TILE, column * TILE])
            step = 0
            for y in range(row * TILE, min(height, (row + 1) * TILE)):
                for x in range(column * TILE, min(width, (column + 1) * TILE)):
                    step = max(step, _step(first, _seen(words[y, x])))
            contrasted[row, column] = step >= _LETTERING_CONTRAST


@kernel
def _find_strokes(words: np.ndarray, grounds: np.ndarray, strokes: np.ndarray) -> None:
    """`strokes` is shaped like `grounds`. It gets how often a tile's rows and columns go from ground to ink and back.

    The edge of a photo or of a large shape is crossed only once, and so has none.
    """
    height, width = words.shape
    for row in range(grounds.shape[0]):
        for column in range(grounds.shape[1]):
            ground = grounds[row, column]
            if ground == _MIXED:
                continue
            tile = words[row * TILE : min(height, (row + 1) * TILE), column * TILE : min(width, (column + 1) * TILE)]
            for y in range(tile.shape[0]):
                strokes[row, column] += _strokes_along(tile[y], ground)
            for x in range(tile.shape[1]):
                strokes[row, column] += _strokes_along(tile[:, x], ground)


@inline
def _strokes_along(line: np.ndarray, ground: int) -> int:
    strokes = 0
    has_seen_ground = False
    in_ink = False
    for word in line:
        step = _step(ground, _seen(word))
        if step >= _LETTERING_CONTRAST:
            in_ink = has_seen_ground
        elif step <= _GROUND_TOLERANCE:
            if in_ink:
                strokes += 1
            in_ink = False
            has_seen_ground = True
    return strokes


@inline
def _squared_error(source: int, result: int) -> float:
    """On black or on white, whichever is worse. Green counts most, as it carries most of the lightness."""
    source_alpha = _level(source, 3) / 255
    result_alpha = _level(result, 3) / 255
    on_black = 0.0
    on_white = 0.0
    for channel, weight in enumerate((0.3, 0.55, 0.15)):
        error = _level(source, channel) * source_alpha - _level(result, channel) * result_alpha
        on_black += weight * error**2
        on_white += weight * (error - 255 * (source_alpha - result_alpha)) ** 2
    return max(on_black, on_white)


@kernel
def _measure_tiles(source: np.ndarray, result: np.ndarray, corners: np.ndarray, errors: np.ndarray) -> None:
    """`source` and `result` are (height, width) packed pixels, and `corners` is (tiles, 2) tops and lefts."""
    height, width = source.shape
    for tile in range(len(corners)):
        top = corners[tile, 0]
        left = corners[tile, 1]
        total = 0.0
        for y in range(top, min(height, top + TILE)):
            for x in range(left, min(width, left + TILE)):
                total += _squared_error(source[y, x], result[y, x])
        errors[tile] = np.sqrt(total) / TILE
