"""Colours and transparency, through `ks.quantize`."""

import numpy as np
import pytest
from PIL import Image

import kmeans_studio as ks
from kmeans_studio.settings.fit import METHODS
from kmeans_studio.settings.image import DITHERS, EFFORTS, SPACES
from tests.making import BLUE, CLEAR, RED, colours_of, decoded, photo, shown, sprite, stripes

spaces = pytest.mark.parametrize("space", SPACES)


def oklab(rgb):
    level = np.asarray(rgb)[..., :3] / 255
    light = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    cones = [
        [0.41222147, 0.53633254, 0.05144599],
        [0.2119035, 0.68069955, 0.10739696],
        [0.08830246, 0.28171884, 0.6299787],
    ]
    axes = [
        [0.21045426, 0.79361779, -0.00407205],
        [1.9779985, -2.42859221, 0.45059371],
        [0.02590404, 0.78277177, -0.80867577],
    ]
    return np.cbrt(light @ np.transpose(cones)) @ np.transpose(axes)


@spaces
def test_clear_pixels_stay_clear_beside_faint_ones(space):
    image = np.zeros((32, 32, 4), np.uint8)
    image[:8, :8, 3] = np.arange(3, 256, 4).reshape(8, 8)
    assert not shown(ks.quantize(image, 2, space=space, dither="none"))[image[..., 3] == 0, 3].any()


@spaces
def test_hidden_colours_change_nothing(space):
    plain = np.vstack([stripes([CLEAR, CLEAR], 8), stripes([RED, BLUE], 8)])
    noisy = plain.copy()
    noisy[:8, :, :3] = np.random.default_rng(0).integers(0, 256, (8, 16, 3))
    results = [ks.quantize(image, 3, space=space) for image in (plain, noisy)]
    assert (shown(results[1]) == plain).all()
    assert results[0].encode() == results[1].encode()


@spaces
def test_one_colour_too_many(space):
    colours = np.random.default_rng(1).choice(2**24, 257, replace=False).astype("<u4").view(np.uint8).reshape(1, -1, 4)
    result = ks.quantize(colours[..., :3], 256, space=space, dither="none")
    assert len(set(colours_of(result))) == len(np.unique(result.indices)) == 256


@pytest.mark.parametrize("dither", DITHERS)
def test_few_colours_come_back_exactly(dither):
    image = stripes([(100 + level, 90, 80, 255) for level in range(40)])
    result = ks.quantize(image, 256, dither=dither)
    assert len(result.palette) == 40
    assert (shown(result) == image).all()


@pytest.mark.parametrize("image", [np.full((9, 9, 3), 255), np.full((1, 1), 7), np.zeros((5, 5, 4))])
def test_one_colour(image):
    result = ks.quantize(image.astype(np.uint8), 5)
    assert len(result.palette) == 1
    assert (decoded(result.encode()) == Image.fromarray(image.astype(np.uint8)).convert("RGBA")).all()


def test_a_small_accent_keeps_an_entry():
    image = np.arange(64, 192, dtype=np.uint8)[None, :, None].repeat(128, 0).repeat(3, 2)
    image[60:64, 60:64] = RED[:3]
    assert abs(shown(ks.quantize(image, 8))[61, 61] - np.array(RED)).max() < 8


def test_an_accent_survives_in_a_large_photo():
    image = (photo(1200, 800) * [0.5, 0.7, 0.8]).astype(np.uint8)
    image[400:420, 600:620] = (255, 40, 0)
    assert abs(shown(ks.quantize(image, 8))[410, 610, :3] - np.array([255, 40, 0])).max() < 25


def test_a_flat_area_takes_no_grain():
    image = np.full((96, 256, 3), 198, np.uint8)
    image[:, :128] = np.arange(0, 256, 2)[:, None]
    assert len(np.unique(ks.quantize(image, 16).indices[:, 130:])) == 1


@pytest.mark.parametrize(("count", "depth"), [(2, 1), (4, 2), (16, 4), (17, 8)])
def test_the_least_bit_depth(count, depth):
    data = ks.quantize(stripes([(15 * n, 0, 9, 255) for n in range(count)])).encode()
    assert (data[24], data[25]) == (depth, 3)
    assert int.from_bytes(data[data.index(b"PLTE") - 4 :][:4]) == 3 * count


@spaces
@pytest.mark.parametrize("k", [2, 16, 200])
def test_without_dither_each_pixel_takes_its_nearest_entry(space, k):
    image, place = photo(101, 67), oklab if space == "oklab" else lambda x: x[..., :3].astype(float)
    result = ks.quantize(image, k, space=space, dither="none")
    errors = ((place(image)[:, :, None] - place(result.palette)) ** 2).sum(3)
    taken = np.take_along_axis(errors, result.indices[..., None].astype(int), 2)[..., 0]
    assert taken == pytest.approx(errors.min(2), rel=1e-3, abs=1e-7)
    assert result.inertia == pytest.approx(taken.sum(), rel=1e-3)
    assert (np.diff([step.inertia for step in result.history]) <= 0).all()


def test_psnr_is_that_of_the_pixels():
    result = ks.quantize(image := photo(), 12)
    assert result.psnr == pytest.approx(
        10 * np.log10(255**2 / np.mean((shown(result)[..., :3] - image.astype(float)) ** 2))
    )


@pytest.mark.parametrize("dither", ["auto", "floyd-steinberg", "atkinson", "bayer"])
def test_dither_keeps_the_tone_with_no_seams(dither):
    image = np.linspace(70, 185, 256).astype(np.uint8)[None].repeat(1024, 0)
    grey = shown(ks.quantize(image, palette="#404040,#808080,#c0c0c0", dither=dither))[..., 0].astype(float)
    banded = shown(ks.quantize(image, palette="#404040,#808080,#c0c0c0", dither=dither, strength=0))[..., 0]
    blocks = [abs((x - image.astype(float)).reshape(128, 8, 16, 16).mean((1, 3))).mean(1) for x in (grey, banded)]
    assert blocks[0].mean() < 0.5 * blocks[1].mean()
    assert blocks[0][1:].max() < np.median(blocks[0]) + 1.5


def test_the_automatic_dither_is_smaller_than_plain_diffusion():
    image = photo(400, 300)
    assert len(ks.quantize(image, 32).encode()) < 0.8 * len(ks.quantize(image, 32, dither="floyd-steinberg").encode())


@pytest.mark.parametrize("dither", DITHERS)
def test_the_thread_count_changes_nothing(dither, monkeypatch):
    image, files = photo(900, 700), set()
    for threads in "132":
        monkeypatch.setenv("KMEANS_STUDIO_THREADS", threads)
        files.add(ks.quantize(image, 24, dither=dither, effort="fast", seed=5).encode())
    assert len(files) == 1


def test_a_small_sprite_takes_no_specks():
    assert (ks.quantize(sprite(), 8).indices == ks.quantize(sprite(), 8, dither="none").indices).all()


def test_a_palette_that_cannot_reach_the_colours_shows_no_seams():
    image = (photo(400, 512) // 8 + 190).astype(np.uint8)
    rows = shown(ks.quantize(image, palette="#f00,#0f0,#00f"))[..., :3].mean(1)
    for seam in (128, 256, 384):
        assert abs(rows[seam : seam + 6].mean(0) - rows[seam - 6 : seam].mean(0)).max() < 6


def test_a_png_of_many_segments_decodes():
    image = np.vstack([photo(1500, 800), np.full((800, 1500, 3), 9, np.uint8), photo(1500, 800, 1)])
    result = ks.quantize(image, 200, effort="fast")
    assert (decoded(result.encode()) == shown(result)).all()


@pytest.mark.parametrize("seed", range(120))
def test_invariants(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 70, 2) + 128 * (seed % 3 == 1)  # past the size of a sprite
    image = [
        np.dstack([photo(width, height, seed), np.full((height, width), 255, np.uint8)]),
        sprite(int(width) + 4, seed),
        rng.integers(0, 256, (height, width, 4), np.uint8),
        rng.choice(np.array([0, 1, 128, 255], np.uint8), (height, width, 4)),
    ][seed % 4]
    k, before = int(rng.choice([1, 2, 3, 4, 7, 16, 17, 100, 256])), image.copy()
    options = {
        name: str(rng.choice(x))
        for name, x in {"space": SPACES, "dither": DITHERS, "effort": EFFORTS, "method": METHODS}.items()
    }
    lock = [(*rng.integers(0, 256, 3).tolist(), 255)] * (k > 4 and seed % 3 == 0)
    result = ks.quantize(image, k, lock=lock, **options)
    colours, out = colours_of(result), shown(result)
    assert (image == before).all()
    assert len(set(colours)) == len(colours) <= k
    assert {colours[index] for index in np.unique(result.indices)} | set(lock) == set(colours)
    assert (decoded(result.encode()) == out).all()
    assert (np.array(result.to_pil().convert("RGBA")) == out).all()
    assert ks.quantize(image, k, lock=lock, **options).encode() == result.encode()
    if k > 2:
        assert (out[image[..., 3] == 255, 3] == 255).all()
    if k > 1:
        assert (out[image[..., 3] == 0, 3] == 0).all()


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": 257}, {"k": 2.5}, {"space": "lab"}, {"strength": 2}, {"lock": ["red"]}, {"colours": 4}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ks.SettingsError):
        ks.quantize(photo(8, 8), **options)


def test_a_small_subject_on_a_wide_ground_gets_every_entry():
    canvas = np.zeros((2500, 2500, 4), np.uint8)
    canvas[:48, :48] = sprite()
    assert len(ks.quantize(canvas, 200, dither="none").palette) > 195


def test_a_result_is_never_measured_against_a_reused_array():
    result = ks.quantize(image := sprite(), 8)
    image[:] = 0
    assert result.encode() == ks.quantize(sprite(), 8).encode()
    assert result.psnr == ks.quantize(sprite(), 8).psnr
