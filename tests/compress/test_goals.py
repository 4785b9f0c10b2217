"""The goals of `quantize`, which keep to a palette."""

import numpy as np
import pytest

import kmeans_studio as ks
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.quality import score_pictures
from tests.compress.pictures import file_of, scenery


@pytest.mark.parametrize("format", ["png", "gif"])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_size_goal_spends_its_allowance(format, share):
    limit = int(share * len(ks.quantize(scenery(), 256, format=format).encode()))
    assert 0.92 * limit < len(ks.quantize(scenery(), max_size=limit, format=format).encode()) <= limit


def test_a_size_that_no_dither_fits_is_met_without_one():
    flat = ks.quantize(scenery(), 3, dither="none")
    result = ks.quantize(scenery(), max_size=len(flat.encode()))
    assert (len(result.palette) >= 3, result.settings.dither) == (True, "none")


def test_a_quality_goal_is_smaller_than_a_plain_result_of_that_quality():
    plain = ks.quantize(scenery(), 40)
    result = ks.quantize(scenery(), quality=plain.quality)
    assert result.quality >= plain.quality
    assert len(result.encode()) < 0.97 * len(plain.encode())


def test_k_limits_the_colours_that_a_goal_tries():
    assert len(ks.quantize(scenery(), 12, max_size="1MB").palette) == 12


def test_the_settings_that_a_goal_chose_give_the_same_file():
    found = ks.quantize(scenery(), quality=65)
    again = ks.quantize(scenery(), found.settings.k, thrift=found.settings.thrift)
    assert again.encode() == found.encode()


def test_one_hard_frame_holds_an_animation_to_more_colours(tmp_path):
    frames = [np.full((240, 256, 3), 40 * (number % 2), np.uint8) for number in range(8)]
    frames[5] = scenery()
    source = tmp_path / "flash.png"
    source.write_bytes(file_of(frames, "PNG", duration=50))
    found = score_pictures(read_image(source), read_image(ks.quantize(source, quality=70).encode()))
    assert 60 <= found.worst < 70 < found.mean
