"""What `compress` promises, checked on the files that it writes."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from kmeans_studio.errors import FileError, GoalError, SettingsError
from kmeans_studio.formats.images.reading import read_image
from kmeans_studio.jobs import finish
from kmeans_studio.picture import Credits
from kmeans_studio.pipeline.compress.search import compress, output_formats
from kmeans_studio.quality import score, score_pictures
from kmeans_studio.settings.compress import FILE_FORMATS, CompressSettings
from tests.compress.pictures import compressed, cut_out, file_of, film, scenery, screenshot, shown

PHOTO = file_of(scenery(), "PNG")
CAMERA_FILE = file_of(scenery(), "JPEG", quality=95)


@pytest.mark.parametrize("format", FILE_FORMATS)
@pytest.mark.parametrize("quality", [45, 72])
def test_the_file_just_reaches_the_quality(format, quality):
    result = compressed(PHOTO, quality=quality, format=format)
    assert Image.open(io.BytesIO(result.encode())).format == format.upper()
    assert result.quality == pytest.approx(score(shown(PHOTO), shown(result.encode())), abs=0.01)
    assert quality <= result.quality < quality + 5


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_the_file_fits_a_size_and_spends_it(format):
    assert 0.88 * 9000 < len(compressed(PHOTO, max_size=9000, format=format).encode()) <= 9000


def test_smallest_is_no_larger_than_any_one_format():
    sizes = {format: len(compressed(PHOTO, quality=65, format=format).encode()) for format in FILE_FORMATS}
    result = compressed(PHOTO, quality=65, format="smallest")
    assert len(result.encode()) == min(sizes.values()) == sizes[result.format]


@pytest.mark.parametrize("goal", [{"quality": 70}, {"max_size": 40_000}])
@pytest.mark.parametrize("format", ["jpeg", "smallest"])
def test_a_large_picture_is_searched_on_a_sample_and_checked_whole(goal, format):
    pixels = scenery(900, 640)
    pixels[:300] = np.linspace(90, 200, 300)[:, None, None]  # a sky, so that the sample must choose
    source = file_of(pixels, "JPEG", quality=96)
    result = compressed(source, format=format, effort="fast", **goal)
    assert result.quality == pytest.approx(score(shown(source), shown(result.encode())), abs=0.01)
    if "quality" in goal:
        assert 70 <= result.quality < 77
    else:
        assert 32_000 < len(result.encode()) <= 40_000


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "AVIF"])
@pytest.mark.parametrize("choice", ["same", "smallest"])
def test_a_second_run_changes_nothing(format, choice):
    source = file_of(scenery(), format, quality=95)
    first = compressed(source, format=choice)
    assert len(first.encode()) < len(source)
    assert first.format == format.lower() or choice == "smallest"
    second = compressed(first.encode(), format=choice)
    assert second.kept_original
    assert second.encode() == first.encode()


def test_our_own_file_still_shrinks_when_less_is_asked_of_it():
    first = compressed(CAMERA_FILE, quality=85).encode()
    assert len(compressed(first, quality=50).encode()) < 0.7 * len(first)
    assert len(compressed(first, max_size=len(first) // 2).encode()) <= len(first) // 2


def test_a_stamp_that_an_editor_carried_over_is_ignored():
    edited = Image.open(io.BytesIO(compressed(CAMERA_FILE).encode()))
    edited.save(file := io.BytesIO(), "JPEG", quality=98)
    assert b"KMS1" in file.getvalue()
    assert not compressed(file.getvalue()).kept_original


@pytest.mark.parametrize("format", ["same", "smallest", "jpeg"])
def test_a_file_that_cannot_be_bettered_is_kept_without_its_private_metadata(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "Secret camera"
    source = file_of(scenery(), "JPEG", quality=12, optimize=True, exif=exif)
    result = compressed(source, quality=92, format=format)
    assert result.kept_original
    assert b"Secret" not in result.encode()
    assert len(result.encode()) < len(source)
    assert np.array_equal(shown(result.encode()), shown(source))


def test_a_file_that_fits_is_not_degraded():
    assert compressed(CAMERA_FILE, max_size=10**6).kept_original
    loose = file_of(screenshot(), "PNG", compress_level=0)
    result = compressed(loose, max_size=10**6)
    assert len(result.encode()) < len(loose) / 2
    assert np.array_equal(shown(result.encode()), shown(loose))


@pytest.mark.parametrize(("pixels", "format"), [(scenery(), "jpeg"), (screenshot(), "png"), (cut_out(), "png")])
def test_a_type_that_browsers_do_not_show_becomes_jpeg_or_png(pixels, format):
    assert compressed(file_of(pixels, "TIFF")).format == format


def test_a_tiff_that_would_grow_is_refused():
    fax = Image.new("1", (64, 64), 1)
    source = replace(read_image(file_of(np.array(fax), "TIFF")), file_size=60, original=None)
    with pytest.raises(GoalError, match="name a format"):
        finish(compress(source, CompressSettings()))


@pytest.mark.parametrize("format", ["same", "smallest", "webp", "gif"])
def test_flat_colours_stay_exact_and_text_crisp_by_default(format):
    source = screenshot()
    result = compressed(file_of(source, "PNG"), format=format)
    pixels = shown(result.encode())[..., :3]
    for area in (np.s_[:8], np.s_[40:195, :68], np.s_[201:214, 21:34], np.s_[42:145, 300:]):
        assert np.array_equal(pixels[area], source[area])
    for line in range(6):
        words = np.s_[46 + 16 * line : 62 + 16 * line, 80:270]
        assert np.sqrt(np.mean((pixels[words] - source[words].astype(float)) ** 2)) < 8
    assert not result.kept_original


def test_text_in_a_jpeg_is_given_more_than_the_score_asks():
    source = file_of(screenshot(), "JPEG", quality=98, subsampling=0)
    words = np.s_[46:142, 80:270, :3]
    default, plain = (shown(compressed(source, **goal).encode()) for goal in ({}, {"quality": 70}))
    errors = [np.sqrt(np.mean((x[words] - shown(source)[words].astype(float)) ** 2)) for x in (default, plain)]
    assert errors[0] < 6 < 8 < errors[1]
    assert np.array_equal(default[:8], shown(source)[:8])


def test_a_small_icon_is_not_given_the_scores_leniency():
    source = file_of(scenery(48, 48), "PNG")
    result = shown(compressed(source).encode())
    assert score(*(np.pad(x, ((0, 208), (0, 208), (0, 0)), "symmetric") for x in (shown(source), result))) >= 70


@pytest.mark.parametrize("format", ["png", "webp"])
@pytest.mark.parametrize("pixels", [scenery(), cut_out(), scenery()[..., 0], cut_out()[..., [0, 0, 0, 3]]])
def test_an_exact_file_serves_where_no_palette_can(format, pixels):
    source = file_of(pixels, "TIFF")
    result = compressed(source, quality=100, format=format)
    visible = shown(source)[..., 3] > 0
    assert np.array_equal(shown(result.encode())[visible], shown(source)[visible])
    assert not shown(result.encode())[~visible, 3].any()
    assert result.psnr == np.inf


def test_a_png_beyond_a_palette_is_still_much_smaller_than_an_exact_one():
    pixels = cut_out()
    pixels[100:131, 100:131] = (227, 24, 55, 255)
    source = file_of(pixels, "TIFF")
    result = compressed(source, quality=92, format="png")
    assert result.palette is None
    assert 92 <= score(pixels, shown(result.encode())) < 100
    assert len(result.encode()) < 0.8 * len(compressed(source, quality=100, format="png").encode())
    assert np.array_equal(shown(result.encode())[100:131, 100:131], pixels[100:131, 100:131])
    assert np.array_equal(shown(result.encode())[..., 3], pixels[..., 3])


@pytest.mark.parametrize("format", ["same", "smallest", "webp", "avif"])
def test_alpha_survives(format):
    source = cut_out()
    alpha = shown(compressed(file_of(source, "PNG"), format=format).encode())[..., 3]
    assert not alpha[source[..., 3] == 0].any()
    assert (alpha[source[..., 3] == 255] == 255).mean() > 0.99
    assert np.abs(alpha - source[..., 3].astype(int)).mean() < 1


@pytest.mark.parametrize(("format", "quality"), [("png", 100), ("webp", 100), ("avif", 60)])
def test_what_clear_pixels_hide_has_no_effect(format, quality):
    erased = cut_out()
    erased[erased[..., 3] == 0] = 0
    files = [compressed(file_of(x, "TIFF"), format=format, quality=quality) for x in (cut_out(), erased)]
    assert files[0].encode() == files[1].encode()


@pytest.mark.parametrize("format", ["same", "smallest", "png", "webp", "avif"])
def test_an_animation_survives(format):
    durations = [40, 80, 120, 40, 200]
    plays = 0 if format == "avif" else 3
    source = read_image(file_of(film(), "GIF", duration=durations, loop=plays))
    result = finish(compress(source, CompressSettings(quality=80, format=format)))
    written = result.decoded()
    assert list(written.durations) == durations
    assert written.plays == source.plays
    assert result.quality == pytest.approx(score_pictures(source, written).overall, abs=0.01)
    assert result.quality >= 80


@pytest.mark.parametrize(
    ("source", "format", "loss"),
    [
        (file_of(cut_out(), "PNG"), "jpeg", "the transparency"),
        (file_of(cut_out(), "PNG"), "gif", "the partial transparency"),
        (file_of(film(), "GIF", duration=50), "jpeg", "the animation"),
        (file_of(film(), "GIF", duration=50, loop=2), "avif", "the number of plays"),
        (file_of(np.zeros((1, 17_000), np.uint8), "PNG"), "webp", "17,000 × 1 pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_would_lose_something_is_refused(source, format, loss):
    assert format not in output_formats(read_image(source), "smallest")
    with pytest.raises(SettingsError, match=loss):
        compressed(source, format=format)


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_it_stays_upright_and_keeps_its_credits_alone(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = "Zoë".encode()
    exif[ExifTags.Base.Copyright] = "CC BY 4.0"
    exif[ExifTags.Base.Model] = "Secret camera"
    source = file_of(scenery(120, 80), "JPEG", quality=95, exif=exif)
    result = compressed(source, format=format, quality=60)
    assert ImageOps.exif_transpose(Image.open(io.BytesIO(result.encode()))).size == (80, 120)
    assert b"Secret" not in result.encode()
    assert result.decoded().credits == Credits("Zoë", "CC BY 4.0")


@pytest.mark.parametrize("size", [(1, 1), (7, 3), (1, 300), (9, 9)])
@pytest.mark.parametrize("format", ["same", "smallest", "avif", "jpeg"])
def test_tiny_pictures(size, format):
    source = file_of(scenery(*size), "PNG")
    result = compressed(source, format=format)
    assert score(shown(source), shown(result.encode())) >= 70
    assert len(result.encode()) <= len(source) or format in FILE_FORMATS


def test_a_webp_of_one_colour_is_long_enough_for_qt():
    data = compressed(file_of(np.full((9, 9, 3), 77, np.uint8), "PNG"), format="webp").encode()
    assert len(data) >= 40
    assert (shown(data)[..., :3] == 77).all()


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"max_size": 60}, "cannot fit in 60 B as JPEG: the smallest file is"),
        ({"quality": 100}, "cannot reach quality 100 as JPEG: the best is 9"),
        ({"quality": 80, "max_size": 2000}, "for quality 80, which is over 2.0 kB"),
    ],
)
def test_a_goal_out_of_reach_is_an_error(goal, message):
    with pytest.raises(GoalError, match=message):
        compressed(PHOTO, format="jpeg", **goal)


def test_the_bytes_do_not_depend_on_the_threads(monkeypatch):
    files = set()
    for threads in ("1", "3"):
        monkeypatch.setenv("KMEANS_STUDIO_THREADS", threads)
        files.add(compressed(PHOTO, format="avif").encode())
    assert len(files) == 1


def test_saving_guards_the_source_and_the_suffix(tmp_path):
    path = tmp_path / "a.jpg"
    path.write_bytes(CAMERA_FILE)
    result = finish(compress(read_image(path), CompressSettings()))
    with pytest.raises(FileError, match="original"):
        result.save(path)
    with pytest.raises(SettingsError, match="JPEG"):
        result.save(tmp_path / "a.png")
    assert path.read_bytes() == CAMERA_FILE
    result.save(path, overwrite=True)
    assert path.read_bytes() == result.encode()
    error = shown(CAMERA_FILE)[..., :3] - shown(result.encode())[..., :3].astype(float)
    assert result.psnr == pytest.approx(10 * np.log10(255**2 / np.mean(error**2)), abs=0.001)
