"""Crop, resize, trim, masks, and what is settled before the fit."""

import numpy as np
import pytest
from PIL import Image

import kmeans_studio as ks
from tests.making import BLACK, BLUE, GREEN, RED, WHITE, animation, colours_of, decoded, photo, saved, shown, stripes


def prepared(image, **options):
    return ks.quantize(image, 2, effort="fast", **options).picture.frames[0]


def test_a_crop_gives_what_the_cropped_pixels_give():
    image = photo()
    assert ks.quantize(image, 8, crop="80x60+40+20").encode() == ks.quantize(image[20:80, 40:120], 8).encode()


def test_a_crop_is_in_pixels_of_the_upright_source(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # the left of the stored pixels is the top
    path = saved(stripes([RED, BLUE], 16, 16), tmp_path / "a.png", exif=exif)
    assert colours_of(ks.quantize(path, crop="16x16+0+16")) == [BLUE]


@pytest.mark.parametrize(
    ("resize", "size"),
    [
        (80, (80, 60)),
        ("x30", (40, 30)),
        ("100x30", (40, 30)),
        ("40 × 300", (40, 30)),
        ("25%", (40, 30)),
        ("4000", (160, 120)),
        ("200%", (160, 120)),
        ("0.01%", (1, 1)),
    ],
)
def test_a_resize_keeps_the_proportions_and_never_enlarges(resize, size):
    assert Image.fromarray(prepared(photo(), resize=resize)).size == size


@pytest.mark.parametrize(
    "options", [{"crop": "0x5"}, {"crop": "161x1"}, {"resize": 0}, {"resize": "x"}, {"trim": "5-2"}]
)
def test_a_frame_that_makes_no_sense_is_refused(options):
    with pytest.raises(ks.SettingsError):
        ks.quantize(photo(), **options)


def test_resizing_averages_light():
    checks = (np.indices((64, 64)).sum(0) % 2 * 255).astype(np.uint8)
    assert abs(prepared(checks, resize="50%")[2:-2, 2:-2, :3].astype(int) - 188).max() <= 1


def test_resizing_keeps_every_flat_level_and_leaves_no_seam_between_bands():
    levels = np.arange(256, dtype=np.uint8).repeat(8)[None].repeat(700, 0)
    small = prepared(levels, resize="50%", resample="smooth")[..., 0]
    assert (small[:, 2::4] == np.arange(256)).all()
    ramp = prepared(np.ascontiguousarray(levels.T), resize="37%", resample="smooth")[:, 0, 0].astype(int)
    assert set(np.diff(ramp)) == {0, 1}


def test_the_colour_of_clear_pixels_makes_no_fringe():
    y, x = np.indices((101, 101)) - 50
    disc = np.where((np.hypot(x, y) < 37)[..., None], (255, 220, 0, 255), 0).astype(np.uint8)
    small = prepared(disc, resize="30%")
    assert ((small[..., 3] > 0) & (small[..., 3] < 255)).any()
    assert abs(small[small[..., 3] > 0][:, :3].astype(int) - (255, 220, 0)).max() <= 1


@pytest.mark.parametrize("block", [1, 4])
def test_pixel_art_stays_hard(block):
    cells = np.random.default_rng(0).integers(0, 4, (12, 12)).repeat(3, 0).repeat(3, 1)
    cells[7, 5] = 3 - cells[7, 5]
    art = np.array([RED, GREEN, BLUE, BLACK], np.uint8)[cells].repeat(block, 0).repeat(block, 1)
    assert len(ks.quantize(art, resize="70%").palette) == 4
    assert len(ks.quantize(art, resize="70%", resample="smooth").palette) > 4


def test_errors_are_measured_against_the_prepared_picture():
    result = ks.quantize(stripes([RED, BLUE, WHITE], 16, 16), 2, crop="32x16+0+0", resize="50%", resample="hard")
    assert result.psnr == np.inf
    assert result.quality == pytest.approx(100)


def test_an_animation_is_cropped_trimmed_and_thinned(tmp_path):
    path = animation(tmp_path / "a.png", frames=5)  # 40, 60, 80, 100 and 120 ms
    trimmed = ks.quantize(path, 8, crop="40x20+0+0", resize="50%", trim="2-4")
    assert trimmed.frames.shape == (3, 10, 20)
    assert trimmed.picture.durations == (60, 80, 100)
    thinned = ks.quantize(path, 8, fps=5).picture
    assert thinned.durations == (200, 200)
    assert (thinned.frames[1] == ks.quantize(path, 8, frame=4).picture.frames[0]).all()
    with pytest.raises(ks.SettingsError, match="only 5 frames"):
        ks.quantize(path, trim="6-")


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_an_animation_keeps_its_format_and_a_still_becomes_a_png(suffix, tmp_path):
    animation(tmp_path / f"moving.{suffix}")
    saved(photo(), tmp_path / f"still.{suffix}")
    outcomes = ks.quantize_files(tmp_path, 8)
    assert [outcome.output.name for outcome in outcomes] == [f"moving-kmeans.{suffix}", "still-kmeans.png"]
    assert Image.open(outcomes[0].output).format == suffix.upper()


def test_a_batch_is_cropped_and_shares_the_palette_of_what_is_left(tmp_path):
    saved(stripes([RED, WHITE], 8), tmp_path / "a.png")
    saved(stripes([BLUE, WHITE], 8), tmp_path / "b.png")
    saved(stripes([GREEN], 2), tmp_path / "too small.png")
    first, second, third = ks.quantize_files(tmp_path, 4, crop="8x8+0+0", shared_palette=True)
    assert set(first.palette.colours) == set(second.palette.colours) == {RED, BLUE}
    assert "reaches outside" in third.reason


def test_for_a_gif_alpha_is_settled_before_the_fit():
    shadow = np.zeros((16, 256, 4), np.uint8)
    shadow[..., 3] = np.arange(256)
    result = ks.quantize(shadow, 8, format="gif")
    assert set(result.palette[:, 3]) == {0, 255}
    assert len(result.palette) == 8
    assert (decoded(result.encode())[:, :128, 3] == 0).all()
    assert "partial transparency" in result.notices[0]


def test_an_indexed_file_that_fits_keeps_its_table_and_its_indices(tmp_path):
    indices = np.random.default_rng(0).choice([0, 2, 3], (8, 8)).astype(np.uint8)
    image = Image.fromarray(indices)
    image.putpalette([*WHITE[:3], *GREEN[:3], *BLACK[:3], *WHITE[:3]])
    image.save(path := tmp_path / "a.png")
    result = ks.quantize(path, 4, crop="8x4+0+4")
    assert colours_of(result) == [WHITE, GREEN, BLACK, WHITE]
    assert (result.indices == indices[4:]).all()
    assert len(ks.quantize(path, 3).palette) == 2


def test_an_array_can_be_reused_once_it_has_been_quantized():
    image = np.dstack([photo(), np.full((120, 160), 255, np.uint8)])
    expected = ks.quantize(image.copy(), 4)
    result = ks.quantize(image, 4)
    image[:] = 0
    assert (result.psnr, result.inertia) == (expected.psnr, expected.inertia)


def test_a_mask_means_the_same_as_a_file_as_numbers_and_as_a_stroke(tmp_path):
    image = photo()
    mask = np.zeros((120, 160), np.uint8)
    mask[:, 80:] = 255
    options = {"crop": "120x120+40+0", "resize": "50%"}
    protected = shown(ks.quantize(image, 6, protect=mask, **options))
    for same in (mask > 0, mask / 255, saved(mask, tmp_path / "mask.png")):
        assert (shown(ks.quantize(image, 6, protect=same, **options)) == protected).all()
    stroked = shown(ks.quantize(image, 6, stroke="60:140,-100,140,300", **options))
    unprotected = shown(ks.quantize(image, 6, **options))
    wanted = prepared(image, **options)[:, 20:].astype(float)
    errors = [((each[:, 20:] - wanted) ** 2).mean() for each in (protected, stroked, unprotected)]
    assert max(errors[:2]) < 0.9 * errors[2]
    with pytest.raises(ks.SettingsError, match="must match"):
        ks.quantize(image, protect=mask[1:])
