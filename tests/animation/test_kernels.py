"""The kernels against plain versions of themselves."""

import numpy as np
import pytest
from scipy import ndimage

from kmeans_studio.animation.eye import CHANNELS, TEXTURES, channels_of, make_eye, wide_blur
from kmeans_studio.animation.outlook import look_ahead
from kmeans_studio.animation.search import Paints, Pixels, search
from kmeans_studio.formats.images.writing.indexed import whole_box
from kmeans_studio.formats.images.writing.lzw import FIRST_ENTRY, KEEP, NONE, RESTART, code_limit
from kmeans_studio.formats.images.writing.lzw_exact import code_exactly
from kmeans_studio.imaging.colour import pack, unpack
from tests.animation.clips import film, opaque


def plain_decode(codes, limit):
    symbols = []
    strings = {}
    previous = None
    for code in codes.tolist():
        if code == RESTART:
            strings = {}
            previous = None
            continue
        assert code < limit
        entry = FIRST_ENTRY + len(strings)
        string = [code] if code <= KEEP else previous + previous[:1] if code == entry else strings[code]
        if previous:
            strings[entry] = previous + string[:1]
        symbols += string
        previous = string
    return np.array(symbols)


def plain_encode(symbols):
    entries = {}
    codes = symbols[:1]
    for symbol in symbols[1:]:
        if (codes[-1], symbol) in entries:
            codes[-1] = entries[codes[-1], symbol]
        else:
            entries[codes[-1], symbol] = FIRST_ENTRY + len(entries)
            codes.append(symbol)
    return codes


def runs(rng, count, kinds):
    return np.repeat(rng.integers(kinds, size=count), rng.integers(1, 9, count)).astype(np.int16)


@pytest.mark.parametrize("kinds", [1, 2, 7, 256])
def test_without_a_choice_the_exact_coder_is_plain_lzw(kinds):
    symbols = runs(np.random.default_rng(kinds), 600, kinds)
    assert code_exactly(symbols, symbols, code_limit(kinds), False).tolist() == plain_encode(symbols.tolist())


@pytest.mark.parametrize("flexible", [False, True])
@pytest.mark.parametrize("kinds", [3, 200])
def test_the_exact_coder_gives_each_pixel_one_of_its_symbols(kinds, flexible):
    rng = np.random.default_rng(kinds)
    painted = np.concatenate([runs(rng, 9000, kinds), runs(rng, 9000, 2), runs(rng, 9000, kinds)])
    kept = np.where(np.resize(runs(rng, 3000, 2), len(painted)), KEEP, painted).astype(np.int16)
    codes = code_exactly(kept, painted, code_limit(kinds + 1), flexible)
    decoded = plain_decode(codes, code_limit(kinds + 1))
    assert RESTART in codes
    assert ((decoded == kept) | (decoded == painted)).all()


def searched(width, height, code_worth, strength, beam_width):
    """Sixteen random colours, so that each is a neighbour of every other."""
    rng = np.random.default_rng(width)
    count = width * height
    eye = make_eye(code_worth, 1.0, strength)
    views = channels_of(pack(opaque(rng.uniform(0, 255, (16, 3))))).T @ eye.channels
    neighbours = np.tile(np.arange(16), (16, 1))
    paints = Paints(views, neighbours, views[neighbours].transpose(0, 2, 1).copy(), NONE, code_limit(17))
    pixels = Pixels(
        target=channels_of(pack(opaque(rng.uniform(0, 255, (count, 3))))).reshape(CHANNELS, -1),
        weights=np.ones((TEXTURES, count), np.float32),
        nearest=np.zeros(count, np.uint8),
        under=rng.integers(NONE, 16, count, np.int16),
        fixed=np.where(rng.random(count) < 0.2, rng.integers(16, size=count), NONE).astype(np.int16),
        width=width,
    )
    return pixels, paints, eye, *search(pixels, paints, eye, beam_width)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (1, 300), (2, 99), (300, 1), (190, 170)])
@pytest.mark.parametrize(("code_worth", "beam_width"), [(0.004, 1), (0.2, 3), (3.0, 8)])
def test_the_codes_of_the_search_show_its_pixels(width, height, code_worth, beam_width):
    pixels, paints, _, codes, entries = searched(width, height, code_worth, 1.0, beam_width)
    symbols = plain_decode(codes, paints.code_limit)
    assert np.array_equal(np.where(symbols == KEEP, pixels.under, symbols), entries)
    assert ((pixels.fixed == NONE) | (pixels.fixed == entries)).all()


def test_when_bytes_are_free_a_beam_of_one_is_error_diffusion():
    width = 40
    pixels, paints, eye, _, entries = searched(width, 12, 1e-4, 1.0, 1)
    errors = np.zeros((len(entries) + width + 1, paints.views.shape[1]))  # with zeros where the index goes negative
    agreed = []
    for position in np.flatnonzero(pixels.fixed == NONE):
        above = errors[[position - width - 1, position - width, position - width + 1]]
        carried = errors[position - 1] * eye.from_left + (above * eye.from_above).sum(0)
        options = paints.views + carried - pixels.target[:, position] @ eye.channels
        agreed.append(entries[position] == (options**2 @ eye.weights.sum(0)).argmin())
        errors[position] = options[entries[position]]
    assert all(agreed)


def test_the_outlook_is_a_mean_weighted_by_the_chance_of_staying():
    frames = film()
    now = frames[2, ..., :3].astype(float)
    steps = frames[2:, ..., :3] - now
    chances = np.minimum.accumulate(1 / (1 + (steps**2 @ [0.3, 0.55, 0.15] / 5**2) ** 2))
    outlook = look_ahead(pack(frames), 2, whole_box(now[..., 0]), 5.0)
    assert outlook.life == pytest.approx(chances.sum(0), rel=1e-4)
    mean = now + (chances[..., None] * steps).sum(0) / chances.sum(0)[..., None]
    assert np.abs(unpack(outlook.target)[..., :3] - mean).max() < 0.501


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (3, 2), (20, 37)])
def test_the_wide_blur_repeats_the_edges(shape):
    plane = np.random.default_rng(0).random(shape, np.float32)
    expected = plane
    for taps in (np.array([1, 2, 1]), np.array([1, 0, 2, 0, 1])):
        expected = ndimage.correlate(expected, np.outer(taps, taps) / 16, mode="nearest")
    np.testing.assert_allclose(wide_blur(plane), expected, rtol=1e-5)
