"""What pictures and palettes look like, through `ks.quantize`."""

import numpy as np
import pytest
from scipy import ndimage

import kmeans_studio as ks
from kmeans_studio.srgb import to_oklab
from tests.making import photo, shown, sprite

HUES = {"red": (190, 40, 45), "green": (70, 140, 50), "yellow": (235, 190, 40), "blue": (60, 95, 180)}


def sky(width=512, height=384):
    y, x = np.indices((height, width))
    ramp = (y / height + 0.3 * x / width)[..., None]
    grain = np.random.default_rng(0).normal(0, 0.6, (height, width, 3))
    return ((60, 100, 170) + ramp * (120, 100, 60) + grain).round().astype(np.uint8)


def street():
    """Greys from black to white, and four shaded hues of one twentieth of the picture each."""
    rng = np.random.default_rng(1)
    image = np.linspace(10, 245, 400)[None, :, None] + rng.normal(0, 3, (400, 400, 3))
    for place, colour in enumerate(HUES.values()):
        image[:80, 100 * place : 100 * place + 100] = np.linspace(0.8, 1.1, 80)[:, None, None] * colour
    return (image + rng.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)


def hues_in(result):
    def opponent(rgb):
        lab = to_oklab(np.asarray(rgb)[..., :3])
        return lab[..., 1] + 1j * lab[..., 2]

    offered = opponent(result.palette)
    offered = offered[np.abs(offered) > 0.06]
    return {name for name, rgb in HUES.items() if (np.abs(np.angle(offered / opponent(rgb))) < 0.3).any()}


def error_of(result, image):
    return shown(result)[..., :3] - image.astype(float)


@pytest.mark.parametrize("k", [8, 16, 32])
def test_a_sky_shows_no_bands_and_its_grain_has_no_direction(k):
    image = sky()
    dithered, plain = (error_of(ks.quantize(image, k, dither=dither), image)[..., 1] for dither in ("auto", "none"))
    assert ndimage.gaussian_filter(dithered, 3).std() < 0.6 * ndimage.gaussian_filter(plain, 3).std()
    down, across = (np.diff(dithered, axis=axis).std() for axis in (0, 1))
    assert 0.8 < down / across < 1.25


def landscape(top, bottom, grounds):
    """A smooth sky over strips of rough ground, and a palette of the sky's middle and the grounds' colours."""
    rng = np.random.default_rng(2)
    image = np.linspace(top, bottom, 240)[:, None] + rng.normal(0, 0.6, (240, 480, 3))
    strips = np.repeat(grounds, 480 // len(grounds), axis=0) + rng.normal(0, 20, (240, 480, 1))
    palette = np.array([np.mean([top, bottom], axis=0), *grounds], np.uint8)
    return np.vstack([image, strips]).clip(0, 255).astype(np.uint8), palette


def test_a_sky_with_one_entry_takes_no_dots_of_the_ground():
    image, palette = landscape((110, 142, 196), (170, 188, 224), [(80, 115, 70), (100, 50, 30), (25, 25, 25)])
    sky_shown = shown(ks.quantize(image, palette=palette, palette_mode="exact"))[4:230, :, :3]
    assert (sky_shown != palette[0]).any(2).mean() < 0.002


def test_a_pale_cloud_does_not_borrow_a_bright_colour_for_its_lightness():
    image, palette = landscape((205, 215, 180), (160, 160, 135), [(215, 235, 60), (100, 50, 30), (70, 90, 110)])
    cloud_shown = shown(ks.quantize(image, palette=palette, palette_mode="exact"))[4:230, :, :3]
    assert (cloud_shown == palette[1]).all(2).mean() < 0.01


@pytest.mark.parametrize("side", [96, 480])
def test_small_features_are_not_smeared_away(side):
    image = photo(side, side) // 2 + 110
    eyes = np.zeros((side, side), bool)
    eyes[4::9, 4::9] = eyes[4::9, 5::9] = True
    image[eyes] -= 50

    def share_seen(**options):
        darkening = error_of(ks.quantize(image, 16, **options), image + 50 * eyes[..., None])[eyes].mean(1)
        return (darkening < -20).mean()

    assert share_seen() > 0.92 * share_seen(dither="none") > 0.7


def test_thrift_trades_look_for_bytes():
    image = photo(480, 400)
    results = [ks.quantize(image, 48, thrift=thrift) for thrift in (0, 0.4, 1)]
    assert (np.diff([len(result.encode()) for result in results]) < 0).all()
    assert (np.diff([result.quality for result in results]) < 0).all()


def test_a_given_palette_is_the_same_at_any_k():
    image = photo(500, 400)
    files = {ks.quantize(image, k, palette="e-ink", palette_mode="exact", space="srgb").encode() for k in (32, 256)}
    assert len(files) == 1


@pytest.mark.parametrize("palette", ["e-ink", "web-safe"])
def test_a_given_palette_keeps_each_area_s_colour_without_scratches(palette):
    image = photo(300, 300) // 2 + 64
    error = error_of(ks.quantize(image, palette=palette), image)
    assert np.abs(ndimage.gaussian_filter(error, (5, 5, 0))).mean() < 3
    down, across = (np.diff(error, axis=axis).std() for axis in (0, 1))
    assert 0.85 < down / across < 1.18


@pytest.mark.parametrize(("style", "k"), [("faithful", 7), ("vivid", 6)])
def test_a_small_palette_has_the_main_hues_and_no_speck(style, k):
    image = street()
    image[200:204, 200:204] = (255, 0, 220)
    result = ks.quantize(image, k, style=style)
    assert hues_in(result) == set(HUES)
    assert np.abs(error_of(result, image)[201, 201]).max() > 60


def test_a_speck_gets_an_entry_once_there_are_some_to_spare():
    image = street()
    image[200:204, 200:204] = (255, 0, 220)
    assert np.abs(error_of(ks.quantize(image, 24), image)[201, 201]).max() < 25


@pytest.mark.parametrize("k", [7, 8, 10])
def test_a_locked_colour_costs_no_other_hue(k):
    assert hues_in(ks.quantize(street(), k, lock=["#a040c0"])) == set(HUES)


def test_vivid_colours_are_in_the_picture_and_purer_than_the_means():
    image = photo(200, 150)
    vivid, faithful = (ks.quantize(image, 6, style=style).palette[:, :3] for style in ("vivid", "faithful"))
    assert np.abs(image.reshape(-1, 1, 3) - vivid.astype(int)).max(2).min(0).max() <= 3
    assert np.ptp(vivid, axis=1).mean() > 1.1 * np.ptp(faithful, axis=1).mean()


@pytest.mark.parametrize("space", ["oklab", "srgb"])
def test_a_protected_patch_gets_more_of_the_palette(space):
    image = photo(640, 480)
    mask = np.zeros((480, 640), np.uint8)
    mask[100:196, 300:396] = 255

    def patch_error(**options):
        return (error_of(ks.quantize(image, 16, dither="none", space=space, **options), image)[mask > 0] ** 2).mean()

    assert patch_error(protect=mask) < patch_error(protect=mask // 3) < 0.6 * patch_error()


def test_thrift_spares_a_protected_area():
    image = photo(480, 400)
    mask = np.zeros((400, 480), np.uint8)
    mask[:, :240] = 255
    palette = ks.Palette(tuple(map(tuple, ks.quantize(image, 64).palette.tolist())))

    def halves(**options):
        error = ndimage.gaussian_filter(
            error_of(ks.quantize(image, palette=palette, thrift=1, **options), image), (1, 1, 0)
        )
        return np.array([(half**2).mean() for half in np.split(error, 2, axis=1)])

    protected, ordinary = halves(protect=mask) / halves()
    assert protected < 0.85 < 0.95 < ordinary


@pytest.mark.parametrize("scale", [1, 4])
def test_a_poster_has_short_edges_and_no_slivers_at_any_size(scale):
    noise = np.random.default_rng(0).normal(0, 12, (240 * scale, 320 * scale, 3))
    image = (photo(320 * scale, 240 * scale) + noise).clip(0, 255).astype(np.uint8)
    poster, plain = ks.quantize(image, 6, smooth=True).indices, ks.quantize(image, 6, dither="none").indices
    assert (poster == plain).mean() > 0.8
    assert (poster[1:] != poster[:-1]).mean() < 0.035 / scale
    for entry in np.unique(poster):
        area = poster == entry
        assert (area & ~ndimage.binary_opening(area, np.ones((3, 3)))).mean() < 0.002 / scale


def test_a_poster_keeps_a_cut_out_s_outline():
    image = sprite(200)
    image[..., 3] = np.where(image[..., 3] > 127, 255, 0)
    image[100, :, 3] = 255  # a thin line that sticks out
    assert (shown(ks.quantize(image, 6, smooth=True))[..., 3] == image[..., 3]).all()


@pytest.mark.parametrize("seed", range(40))
def test_every_style_keeps_the_rules_on_odd_pictures(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 60, 2) + rng.choice([0, 140], 2)
    image = np.dstack([photo(width, height, seed), np.full((height, width), 255, np.uint8)])
    if seed % 2:
        image[..., 3] = rng.choice([0, 90, 255], (height, width))
    if seed % 5 == 0:
        image[..., :3] &= 0xC0
    k = int(rng.choice([3, 4, 6, 16, 100]))
    mask = rng.integers(0, 256, (height, width), np.uint8) * (rng.random((height, 1)) < rng.random()).astype(np.uint8)
    options = {"style": str(rng.choice(["faithful", "vivid"])), "thrift": rng.random(), "protect": mask}
    result = ks.quantize(image, k, lock=["#123456"] if seed % 3 == 0 else [], **options)
    alpha = shown(result)[..., 3]
    assert len(np.unique(result.palette, axis=0)) == len(result.palette) <= k
    assert (alpha[image[..., 3] == 255] == 255).all()
    assert (alpha[image[..., 3] == 0] == 0).all()
    assert len(ks.quantize(image, k, smooth=True, **options).palette) <= k
