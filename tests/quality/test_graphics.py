"""Telling drawn pictures from photos, and finding what must be kept in them."""

import numpy as np
import pytest

from kmeans_studio.quality.graphics import Graphics
from tests.compress.pictures import BRAND, PANEL, scenery, screenshot


def opaque(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])


def test_a_screenshot_has_its_flat_colours_down_to_a_small_swatch():
    graphics = Graphics(opaque(screenshot()))
    assert graphics.is_drawn
    assert {colour[:3] for colour in graphics.flat_colours} == {(255, 255, 255), BRAND, PANEL, (17, 153, 98)}


def test_a_burnt_out_sky_or_a_gradient_is_no_drawing():
    burnt = (scenery() + np.linspace(250, -60, 240)[:, None, None]).clip(0, 255).astype(np.uint8)
    assert Graphics(opaque(burnt)).flat_colours == ((255, 255, 255, 255),)
    assert not Graphics(opaque(burnt)).is_drawn
    gradient = np.broadcast_to((np.arange(1600) // 8).astype(np.uint8)[:, None], (40, 1600, 3))
    assert not Graphics(opaque(gradient)).flat_colours


def test_a_shift_of_one_level_in_a_flat_area_is_seen_but_not_one_in_a_photo():
    source = opaque(screenshot())
    graphics = Graphics(source)
    result = source.copy()
    result[200, 200, 0] += 1
    assert graphics.keeps_flat_colours(result)
    result[206, 26, 0] += 1
    assert not graphics.keeps_flat_colours(result)


def test_errors_count_in_tiles_of_text_and_not_in_a_photo():
    source = opaque(screenshot())
    graphics = Graphics(source)
    result = source.copy()
    result[176:224, 112:272, :3] = 0
    assert graphics.lettering_errors(result).max() == 0
    tile = np.s_[48:64, 96:112, :3]
    result[tile] //= 2
    squares = (source[tile] - result[tile].astype(float)) ** 2
    assert graphics.lettering_errors(result).max() == pytest.approx(np.sqrt(np.mean(squares @ [0.3, 0.55, 0.15])))


def test_black_text_on_white_is_a_drawing_and_a_letterbox_is_not():
    page = np.tile(screenshot()[46:78, 76:276], (4, 1, 1))
    assert Graphics(opaque(page)).is_drawn
    boxed = scenery()
    boxed[:41] = 0
    graphics = Graphics(opaque(boxed))
    assert graphics.flat_colours == ((0, 0, 0, 255),)
    assert not graphics.is_drawn
    assert not graphics.has_lettering
