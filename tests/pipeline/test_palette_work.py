"""Locks, given and shared palettes, edits and segmentation."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import kmeans_studio as ks
from kmeans_studio.settings.image import DITHERS
from tests.making import BLACK, BLUE, CLEAR, GREEN, RED, WHITE, colours_of, decoded, photo, shown, sprite, stripes


def test_the_very_nearest_entry_wins():
    assert ks.quantize(stripes([WHITE]), palette=[WHITE, (252, 252, 252), BLACK]).indices.max() == 0


@pytest.mark.parametrize("suffix", [".png", ".gif"])
def test_an_exact_palette_keeps_its_order_and_spare_entries(suffix, tmp_path):
    ks.quantize(stripes([RED, BLUE]), palette=[BLACK, RED, GREEN, BLUE]).save(path := tmp_path / f"a{suffix}")
    file = Image.open(path)
    assert file.getpalette() == [0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255]
    assert np.unique(file).tolist() == [1, 3]


@pytest.mark.parametrize("order", ["share", "lightness", "hue", "reversed"])
@pytest.mark.parametrize("format", ["png", "webp"])
def test_reordering_never_changes_the_picture(order, format):
    plain = ks.quantize(sprite(), 12)
    wanted = colours_of(plain)[::-1]
    result = ks.quantize(sprite(), 12, order=wanted if order == "reversed" else order, format=format)
    assert (decoded(result.encode()) == shown(plain)).all()
    assert colours_of(result) != colours_of(plain)
    if order == "reversed":
        assert colours_of(result) == wanted
    if order == "share":
        assert (np.diff(result.counts[1:]) <= 0).all()


def test_a_locked_colour_appears_once_and_exactly():
    assert colours_of(ks.quantize(stripes([RED, GREEN, BLUE]), 3, lock=["#f00", "#ff0000"])).count(RED) == 1
    image = photo()
    image[:20, :20] = (227, 6, 19)
    result = ks.quantize(image, 6, lock=["#e30613", "#010203"])
    assert len(result.palette) == 6
    assert (1, 2, 3, 255) in colours_of(result)
    assert (shown(result)[:20, :20] == (227, 6, 19, 255)).all()


def test_a_palette_as_locked_colours():
    colours = colours_of(ks.quantize(photo(), 8, palette=[WHITE, BLACK], palette_mode="locked"))
    assert (colours[:2], len(colours)) == ([WHITE, BLACK], 8)


def test_the_best_of_a_large_catalogue_keeps_its_names():
    colours = tuple((*rgb, 255) for rgb in (np.indices((8, 8, 8)).reshape(3, -1).T * 36).tolist())
    catalogue = ks.Palette(colours, tuple(f"thread {number}" for number in range(512)))
    wanted = [colours[number] for number in (5, 100, 300, 511)]
    chosen = ks.quantize(np.vstack([stripes(wanted), stripes(wanted) ^ np.uint8([1, 2, 1, 0])]), 4, palette=catalogue)
    assert sorted(chosen.to_palette().names) == ["thread 100", "thread 300", "thread 5", "thread 511"]
    with pytest.raises(ks.SettingsError, match="give k"):
        ks.quantize(photo(), palette=catalogue)


def test_recolour_merge_and_delete():
    image = stripes([RED, (200, 0, 0, 255), BLUE])
    assert (shown(ks.quantize(image, recolour={"#00f": "#0f0"})) == stripes([RED, (200, 0, 0, 255), GREEN])).all()
    merged = ks.quantize(image, recolour={"#00f": "#f00"})
    assert (len(merged.palette), shown(merged)[0, -1].tolist()) == (2, list(RED))
    assert (shown(ks.quantize(image, delete=["#c80000"], dither="none")) == stripes([RED, RED, BLUE])).all()
    assert "#123456" in ks.quantize(image, delete=["#123456"]).notices[0]


def test_a_shared_palette_is_the_same_table_everywhere():
    images = [sprite(seed=seed) for seed in range(4)] + [photo()]
    palette = ks.shared_palette(images, 16, lock=["#101010"], order="lightness")
    assert (len(palette), palette.colours[0]) == (16, CLEAR)
    assert (16, 16, 16, 255) in palette.colours
    assert all(tuple(colours_of(ks.quantize(image, palette=palette))) == palette.colours for image in images)


def test_labels_and_masks(tmp_path):
    result = ks.quantize(photo(), 5, dither="none")
    result.save_labels(tmp_path / "a.npy")
    result.save_labels(tmp_path / "a.png")
    assert (np.load(tmp_path / "a.npy") == result.indices).all()
    assert (np.array(Image.open(tmp_path / "a.png")) == result.indices).all()
    for index, path in enumerate(result.save_masks(tmp_path / "masks")):
        assert ((decoded(path)[..., 0] == 255) == (result.indices == index)).all()


@pytest.mark.parametrize("least", [2, 10, 60])
def test_small_regions_are_absorbed(least):
    def smallest(indices):
        return min(np.bincount(ndimage.label(indices == x)[0].ravel())[1:].min() for x in np.unique(indices))

    assert smallest(ks.quantize(photo(), 12, dither="none").indices) == 1
    assert smallest(ks.quantize(photo(), 12, min_region=least).indices) >= least


@pytest.mark.parametrize("dither", DITHERS)
def test_no_dither_moves_a_pixel_off_its_locked_colour(dither):
    image = (photo() * [1, 0.2, 0.2]).astype(np.uint8)
    brand = np.random.default_rng(0).random(image.shape[:2]) < 0.1
    image[brand] = (160, 30, 30)
    assert (shown(ks.quantize(image, 16, lock="#a01e1e", dither=dither))[brand] == (160, 30, 30, 255)).all()


def test_a_small_sprite_has_a_say_in_a_shared_palette():
    photos = [(photo(600, 400, seed) * [1, 0.5, 0.6]).astype(np.uint8) for seed in range(2)]
    assert GREEN in ks.shared_palette([*photos, stripes([GREEN])], 16).colours


def test_an_order_passes_to_the_nearest_colours_of_a_new_fit():
    wanted = colours_of(ks.quantize(photo(), 6))[::-1]
    shifted = [(red ^ 1, green, blue, 255) for red, green, blue, _ in wanted]
    assert colours_of(ks.quantize(photo(), 6, order=shifted)) == wanted


def test_losing_translucency_to_a_given_palette_is_told():
    assert "translucent" in ks.quantize(sprite(), palette=[CLEAR, BLACK, WHITE]).notices[0]


def test_a_colour_photo_on_greys_keeps_its_detail():
    image = (photo(200, 150) * 0.8 + np.random.default_rng(0).integers(0, 50, (150, 200, 1))).astype(np.uint8)
    dithered, plain = (shown(ks.quantize(image, palette="greys", dither=x)).astype(float) for x in ("auto", "none"))
    assert (dithered - plain)[..., 0].std() < 10  # its levels are 17 apart


def test_a_deletion_follows_a_colour_that_has_moved_a_little():
    image = stripes([RED, BLUE, WHITE])
    assert len(ks.quantize(image, delete=["#fd0102"]).palette) == 2
    assert len(ks.shared_palette([image, image], 8, delete=["#fd0102"])) == 2
    assert len(ks.quantize(image, delete=["#fd0102"], lock=[RED]).palette) == 3
    assert len(ks.quantize(image, delete=["#fd0102"], palette=[RED, BLUE, WHITE]).palette) == 3
