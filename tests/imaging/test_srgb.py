"""The shared facts about sRGB, and the fast conversion against them."""

import numpy as np
import pytest
from PIL import Image

from kmeans_studio import srgb
from kmeans_studio.imaging.colour import SEEN, SPACES, colours_at, pack, points_of

RGBA = np.random.default_rng(0).integers(0, 256, (2000, 4), np.uint8)


def test_published_values():
    assert srgb.to_linear([0, 0.04, 0.5, 1]) == pytest.approx([0, 0.003096, 0.214041, 1], abs=1e-6)
    assert srgb.to_oklab([255, 0, 0]) == pytest.approx([0.62796, 0.22486, 0.12585], abs=1e-5)


def test_colours_come_back_from_oklab():
    assert (srgb.from_oklab(srgb.to_oklab(RGBA[:, :3])) == RGBA[:, :3]).all()


def test_a_matte_blends_as_pillow_does():
    ground = Image.new("RGBA", (len(RGBA), 1), (10, 200, 90))
    expected = np.array(Image.alpha_composite(ground, Image.fromarray(RGBA[None])))
    assert (srgb.on_matte(RGBA, (10, 200, 90)) == expected[0]).all()


def test_a_cut_out_is_made_at_half_alpha():
    faint_and_firm = np.array([[1, 2, 3, 127], [1, 2, 3, 128]], np.uint8)
    assert srgb.cut_out(faint_and_firm).tolist() == [[0, 0, 0, 0], [1, 2, 3, 255]]


def test_the_fast_conversion_agrees_with_the_plain_one():
    points = points_of(pack(srgb.on_matte(RGBA)), SPACES["oklab"], dimensions=3)
    assert points == pytest.approx(srgb.to_oklab(srgb.on_matte(RGBA)[:, :3]), abs=1e-5)


@pytest.mark.parametrize("space", [SEEN, *SPACES.values()])
def test_translucent_colours_come_back_from_their_coordinates(space):
    visible = RGBA[RGBA[:, 3] > 20]
    assert (colours_at(points_of(pack(visible), space), space) == visible).all()
