import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageReader

from kmeans_studio.errors import FrameChoiceError, SettingsError
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.formats.images.writing import FORMATS, encode, format_for, held_palette
from kmeans_studio.picture import Credits
from kmeans_studio.settings.image import EFFORTS, IMAGE_FORMATS

MAGICK = shutil.which("magick") or shutil.which("convert")
ANIMATED = [key for key, format in FORMATS.items() if format.animated]
PRIMARIES = np.array([(0, 0, 0, 255), (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255)], np.uint8)


def visible(pixels):
    return np.where(pixels[..., 3:] == 0, 0, pixels)


def random_image(entries, alpha=True, shape=(1, 11, 13)):
    rng = np.random.default_rng(entries)
    palette = rng.integers(0, 256, (entries, 4), np.uint8)
    palette[:, 3] = rng.choice([0, 90, 255], entries) if alpha else 255
    return rng.integers(0, entries, shape, np.uint8), palette


def sprite_animation(seed, alpha=True):
    """Patches that come and go, with a repeated frame."""
    rng = np.random.default_rng(seed)
    palette = np.vstack([PRIMARIES, [(9, 9, 9, 0), (7, 7, 7, 0), (50, 90, 200, 128)]]).astype(np.uint8)
    palette = palette if alpha else PRIMARIES
    frames = [np.full((15, 21), rng.integers(len(palette)), np.uint8)]
    for _ in range(7):
        top, left, height, width = rng.integers(1, 12, 4)
        frames.append(frames[-1].copy())
        frames[-1][top : top + height, left : left + width] = rng.integers(len(palette))
    return np.array([*frames[:3], *frames[2:]]), palette


def qt_frames(data):
    buffer = QBuffer()
    buffer.setData(data)
    reader, frames = QImageReader(buffer), []
    while not (image := reader.read()).isNull():
        image = image.convertToFormat(QImage.Format.Format_RGBA8888)
        frames.append(np.array(image.constBits()).reshape(image.height(), image.width(), 4))
    return np.array(frames)


def test_formats_follow_the_settings():
    assert tuple(FORMATS) == IMAGE_FORMATS
    assert [format_for(name) for name in ("a.PNG", "é b.tif", "a.png.WebP")] == ["png", "tiff", "webp"]
    with pytest.raises(SettingsError, match=r"a\.jpg.*\.png, \.gif"):
        format_for("a.jpg")


@pytest.mark.parametrize("format", IMAGE_FORMATS)
@pytest.mark.parametrize("alpha", [False, True])
def test_a_still_shows_the_held_palette(format, alpha):
    for entries in (1, 2, 3, 4, 5, 16, 17, 255, 256):
        indices, palette = random_image(entries, alpha)
        data = encode(indices, palette, format)
        expected = visible(held_palette(palette, format)[0][indices])
        assert data == encode(np.asfortranarray(indices), palette, format)
        assert np.array_equal(visible(read_image(data).frames), expected)
        assert np.array_equal(visible(np.asarray(Image.open(BytesIO(data)).convert("RGBA"))), expected[0])
        if format in ("png", "gif", "bmp", "webp"):
            assert np.array_equal(visible(qt_frames(data)[:1]), expected)


@pytest.mark.parametrize("format", IMAGE_FORMATS)
@pytest.mark.parametrize("greys", [(0,), (0, 1), (0, 255), (255, 0), (0, 1, 2), (0, 255, 9), range(16)])
def test_grey_tables_read_back(format, greys):
    palette = np.array([(grey, grey, grey, 255) for grey in greys], np.uint8)
    indices, _ = random_image(len(palette))
    assert np.array_equal(read_image(encode(indices, palette, format)).frames, palette[indices])


@pytest.mark.parametrize("format", IMAGE_FORMATS)
@pytest.mark.parametrize("effort", EFFORTS)
def test_every_effort_is_lossless(format, effort):
    indices, palette = random_image(7, alpha=False, shape=(1, 40, 50))
    assert np.array_equal(read_image(encode(indices, palette, format, effort=effort)).frames, palette[indices])


@pytest.mark.parametrize("format", ["gif", "tiff"])
def test_many_strips_and_full_code_tables_read_back(format):
    indices, palette = random_image(5, shape=(1, 1100, 1001))
    expected = held_palette(palette, format)[0][indices]
    decoded = read_image(encode(indices, palette, format, effort="fast")).frames
    assert np.array_equal(visible(decoded), visible(expected))


@pytest.mark.skipif(not MAGICK, reason="ImageMagick is absent")
@pytest.mark.parametrize("format", IMAGE_FORMATS)
def test_imagemagick_reads_the_same_pixels(format):
    for indices, palette in (random_image(9, False), random_image(200, False), random_image(40)):
        command, data = [MAGICK, f"{format}:-", "-depth", "8", "rgba:-"], encode(indices, palette, format)
        output = subprocess.run(command, input=data, capture_output=True, check=True).stdout
        decoded = np.frombuffer(output, np.uint8).reshape(*indices.shape, 4)
        assert np.array_equal(visible(decoded), visible(held_palette(palette, format)[0][indices]))


@pytest.mark.parametrize("format", ["png", "gif"])
def test_table_and_indices_are_kept(format):
    image = Image.open(BytesIO(encode(np.array([[[1, 3]]], np.uint8), PRIMARIES, format)))
    assert image.getpalette() == PRIMARIES[:, :3].ravel().tolist()
    assert np.asarray(image).tolist() == [[1, 3]]


@pytest.mark.parametrize(("entries", "depth"), [(2, 1), (3, 2), (4, 2), (16, 4), (17, 8)])
def test_png_has_the_least_depth_and_no_spare_entry(entries, depth):
    data = encode(*random_image(entries, alpha=False), "png")
    assert data[24] == depth
    assert data[33:41] == (3 * entries).to_bytes(4) + b"PLTE"
    assert b"tRNS" not in data


def test_png_trims_its_alphas():
    palette = PRIMARIES.copy()
    palette[1, 3] = 7
    assert b"\0\0\0\2tRNS\xff\7" in encode(np.zeros((1, 1, 1), np.uint8), palette, "png")


@pytest.mark.skipif(not shutil.which("pngcheck"), reason="pngcheck is absent")
def test_pngs_pass_pngcheck(tmp_path):
    images = [*(random_image(entries) for entries in (1, 2, 4, 16, 256)), sprite_animation(0)]
    for number, image in enumerate(images):
        (tmp_path / f"{number}.png").write_bytes(encode(*image, "png", dpi=(144, 72)))
    check = subprocess.run(["pngcheck", *tmp_path.iterdir()], capture_output=True, text=True)
    assert check.returncode == 0, check.stdout


@pytest.mark.parametrize("format", ["png", "bmp", "tiff"])
def test_dpi_is_kept_and_not_made_up(format):
    data = encode(*random_image(3), format, dpi=(144, 300))
    assert Image.open(BytesIO(data)).info["dpi"] == pytest.approx((144, 300), abs=0.02)
    assert read_image(data).dpi == (144, 300)
    assert read_image(encode(*random_image(3), format)).dpi is None


def test_lost_alpha_is_blended_on_white_and_told():
    palette = np.array([(0, 0, 0, 0), (0, 0, 0, 255), (0, 100, 255, 51)], np.uint8)
    held, notice = held_palette(palette, "bmp")
    assert held.tolist() == [[255] * 4, [0, 0, 0, 255], [204, 224, 255, 255]] and "white" in notice
    held, notice = held_palette(palette, "gif")
    assert held.tolist() == [[0] * 4, [0, 0, 0, 255], [0, 100, 255, 0]] and "clear" in notice
    assert held_palette(np.array([(0, 100, 255, 204)], np.uint8), "gif")[0].tolist() == [[51, 131, 255, 255]]
    assert held_palette(palette[:2], "gif")[1] is None
    assert held_palette(palette, "png")[1] is None
    assert palette[2, 3] == 51


@pytest.mark.parametrize("format", ANIMATED)
@pytest.mark.parametrize("alpha", [False, True])
def test_an_animation_keeps_frames_timing_and_looping(format, alpha):
    durations = (20, 30, 40, 0, 1000, 70_000, 20, 50, 90)
    for seed in range(12):
        indices, palette = sprite_animation(seed, alpha)
        data = encode(indices, palette, format, durations=durations, plays=seed % 4, merge_repeats=False)
        expected = visible(held_palette(palette, format)[0][indices])
        picture = read_image(data)
        assert np.array_equal(visible(picture.frames), expected)
        assert (picture.durations, picture.plays) == (durations, seed % 4)
        played = [np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(Image.open(BytesIO(data)))]
        assert np.array_equal(visible(np.array(played)), expected)


def test_qt_plays_a_gif_the_same():
    for seed in range(12):
        indices, palette = sprite_animation(seed)
        expected = visible(held_palette(palette, "gif")[0][indices])
        assert np.array_equal(visible(qt_frames(encode(indices, palette, "gif", merge_repeats=False))), expected)


@pytest.mark.parametrize("format", ANIMATED)
def test_only_what_changes_is_stored(format):
    indices, palette = random_image(200, alpha=False, shape=(1, 64, 64))
    frames = np.repeat(indices, 10, axis=0)
    frames[:, 33, 21] = range(10)
    assert len(encode(frames, palette, format)) < 1.25 * len(encode(indices, palette, format))


def test_gif_rounds_delays_without_drift_or_stalls():
    indices, palette = sprite_animation(0)
    assert sum(read_image(encode(indices, palette, "gif", durations=[100 / 3] * 9)).durations) == 300
    assert min(read_image(encode(indices, palette, "gif", durations=[50 / 3] * 9)).durations) == 20


@pytest.mark.parametrize(
    ("shape", "format", "message"),
    [
        ((1, 1, 16_384), "webp", "16,383"),
        ((1, 65_536, 1), "gif", "65,535"),
        ((1, 0, 1), "png", "Indices"),
        ((1, 1, 1), "jpeg", "format must be"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(shape, format, message):
    with pytest.raises(SettingsError, match=message):
        encode(np.zeros(shape, np.uint8), PRIMARIES, format)


@pytest.mark.parametrize("format", ["bmp", "tiff"])
def test_a_still_format_needs_a_choice_of_frame(format):
    with pytest.raises(FrameChoiceError, match=r"2 frames of a\.gif: choose one"):
        encode(np.zeros((2, 1, 1), np.uint8), PRIMARIES, format, name="a.gif")


def test_an_index_outside_the_palette_is_refused():
    with pytest.raises(SettingsError, match="Index 4"):
        encode(np.full((1, 1, 1), 4, np.uint8), PRIMARIES, "png")


def test_qt_reads_a_webp_of_one_colour():
    data = encode(np.zeros((1, 8, 8), np.uint8), PRIMARIES[1:2], "webp")
    assert (qt_frames(data)[0] == PRIMARIES[1]).all()


@pytest.mark.parametrize(
    ("format", "frames"), [*((key, 2) for key in ANIMATED), *((key, 1) for key in [*ANIMATED, "tiff"])]
)
def test_credits_are_read_back(format, frames):
    credits = Credits("Zoë Ōta", "© 2020")
    assert read_image(encode(*random_image(5, shape=(frames, 9, 9)), format, credits=credits)).credits == credits
