"""The automatic dither's search, against a plain version of it."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest

from kmeans_studio.imaging.colour import SEEN, pack, points_of
from kmeans_studio.imaging.remap import make_entries, remap_rows
from kmeans_studio.imaging.rendering import canonical
from kmeans_studio.imaging.trellis.rows import Diffusion, make_lines
from kmeans_studio.imaging.trellis.search import PARTS, Choices, make_trail, part_start
from kmeans_studio.imaging.trellis.states import GROUP, LEFTMOST, Prices, make_history, make_offers, pixels_per_byte
from kmeans_studio.imaging.trellis.strips import dither_strip
from tests.making import photo

PRICES = Prices(*np.float32([9.3, 2.1, 0.8, 0.13]))
CARRY = 0.5
WEIGHT = 900.0
SPECK_SHARE = 0.5


def along_rows_only():
    """No error goes down, and every pixel counts as smooth, so each row's search stands alone."""
    nothing = np.zeros(4, np.float32)
    values = dict.fromkeys(Diffusion._fields, np.float32(0))
    values.update(gain_busy=nothing, gain_smooth=nothing, keep_busy=nothing, keep_smooth=nothing)
    values.update(carry_busy=np.float32(CARRY), carry_smooth=np.float32(CARRY), speck_share=np.float32(SPECK_SHARE))
    values.update(smooth_contrast=np.float32(1e9))
    values.update(weight_busy=np.float32(WEIGHT), weight_smooth=np.float32(WEIGHT))
    return Diffusion(**values)


@dataclass
class Path:
    cost: float
    error: np.ndarray
    entries: list
    next_price: float  # of staying in its state


def plain_search(source, nearest, above, span, points, choices):
    """The entries for the pixels `span` of a row. `above` has the finished rows, the last one nearest."""
    history = choices.history
    leader = Path(0, np.zeros(4), [], np.inf)
    paths = {}
    for x in span:
        # A state's name, the entry that it shows, its price to start, and its first price to stay.
        states = [
            (("run", lane, entry), entry, PRICES.literal, PRICES.repeat)
            for lane, entry in enumerate(choices.offers.numbers[nearest[x]])
        ]
        for (group, rows_up), lane in itertools.product(enumerate(history.rows_up), range(GROUP)):
            column = x + (lane - LEFTMOST) * history.per_byte
            if rows_up <= len(above) and 0 <= column < len(source):
                price = history.prices[group, lane] if x % history.per_byte == 0 else np.inf
                states.append((("copy", group, lane), above[-rows_up][column], price, PRICES.copy_step))
        extended = {}
        for name, entry, start_price, next_price in states:
            before = leader
            cost = leader.cost + start_price
            if name in paths and paths[name].cost + paths[name].next_price <= cost:
                before = paths[name]
                cost = before.cost + before.next_price
                next_price = before.next_price * (PRICES.repeat_decay if name[0] == "run" else 1)
            error = source[x] - points[entry] + CARRY * before.error
            standing_out = (source[x] - points[entry]) ** 2 @ [1, 2.5, 2.5, 0]
            speck = max(standing_out - 0.08**2, 0) + 7 * max(standing_out - 0.16**2, 0)
            cost += WEIGHT * (error @ error + SPECK_SHARE * speck)
            is_allowed = entry < choices.entries.opaque or source[x, 3] != 0
            if is_allowed:
                extended[name] = Path(cost, error, [*before.entries, entry], next_price)
        paths = extended
        leader = min(paths.values(), key=lambda path: path.cost)
    return leader.entries


@pytest.mark.parametrize(("count", "rows_up", "translucent"), [(40, [1], False), (12, [2], False), (30, [1, 2], True)])
def test_the_search_agrees_with_its_plain_twin(count, rows_up, translucent):
    height, width = 7, 101
    image = np.dstack([photo(width, 60)[:height], np.full((height, width), 255, np.uint8)])
    if translucent:
        image[:, 50:, 3] = np.linspace(250, 90, width - 50)
    pixels = pack(image)
    colours = canonical(np.random.default_rng(count).choice(pixels.ravel(), count))
    entries = make_entries(colours, SEEN)
    history = make_history(width, pixels_per_byte(len(colours)), np.array(rows_up, np.int64))
    choices = Choices(entries, make_offers(entries, most_tint=1), PRICES, history)
    nearest = np.empty(pixels.shape, np.uint8)
    remap_rows(pixels, SEEN, entries, nearest)

    found = nearest.copy()
    lines = make_lines(width)
    unprotected = np.zeros((1, len(lines.pixels)), np.uint8)
    no_colours = np.zeros(0, np.uint32)
    dither_strip(pixels, unprotected, no_colours, SEEN, along_rows_only(), choices, lines, make_trail(width), found)

    assert (found != nearest).mean() > 0.1
    points = points_of(colours, SEEN)
    for y in range(height):
        bounds = [part_start.py_func(part, width, y) for part in range(PARTS + 1)]
        source = points_of(pixels[y], SEEN)
        expected = []
        for start, stop in itertools.pairwise(bounds):
            expected += plain_search(source, nearest[y], found[:y], range(start, stop), points, choices)
        assert found[y].tolist() == expected


@pytest.mark.parametrize("count", [2, 8, 9, 200])
def test_an_entry_is_always_on_offer_to_its_own_pixels(count):
    colours = canonical(np.random.default_rng(count).integers(2**24, 2**32, count, np.uint32))
    offers = make_offers(make_entries(colours, SEEN), most_tint=1)
    assert all(entry in offered for entry, offered in enumerate(offers.numbers))
    if count <= GROUP:
        assert all(len(set(offered)) == count for offered in offers.numbers.tolist())
