import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps

from kmeans_studio.errors import FileError, FrameChoiceError, SettingsError
from kmeans_studio.formats.images.kinds import PNG_SIGNATURE as SIGNATURE
from kmeans_studio.formats.images.metadata.png import chunk
from kmeans_studio.formats.images.reading import is_image, read_image, read_thumbnail, to_picture
from kmeans_studio.formats.images.writing import encode
from kmeans_studio.settings.limits import MAX_FRAMES
from tests.formats.image_files import (
    BLUE,
    CLEAR,
    P3,
    RED,
    SRGB,
    SRGB_CURVE,
    deep_png,
    little_cms,
    noise,
    orientation,
    profile,
    saved,
    srgb_levels,
    tiff,
    with_chunks,
)

FORMATS = ["PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "TGA"]


def animation(format):
    palette = np.array([RED, BLUE, CLEAR], np.uint8)
    indices = noise(3, 6, 8) % 3
    return encode(indices, palette, format, durations=(20, 30, 40), plays=2), palette[indices]


@pytest.mark.parametrize("format", FORMATS)
def test_a_format_is_known_by_content_under_any_name(tmp_path, format):
    path = tmp_path / "Été 写真.TXT"
    path.write_bytes(saved(Image.fromarray(noise(9, 14, 3)), format))
    picture = read_image(path)
    assert is_image(path)
    assert (picture.name, picture.path, picture.file_format) == (path.name, path, format.lower())
    assert picture.file_size == path.stat().st_size
    with Image.open(path) as image:
        assert np.array_equal(picture.frames[0], image.convert("RGBA"))
        assert np.array_equal(to_picture(image).frames, picture.frames)
    assert picture.frames.flags.c_contiguous and picture.frames.flags.writeable
    assert read_thumbnail(path, 7).shape == (4, 7, 4)
    assert np.array_equal(read_thumbnail(path, 99), picture.frames[0])


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_16_bit_grey_is_scaled(format):
    image = Image.fromarray(np.array([[0, 16448, 32896, 65535]], np.uint16))
    for picture in (read_image(saved(image, format)), to_picture(image)):
        assert picture.frames[0, 0].tolist() == [[grey] * 3 + [255] for grey in (0, 64, 128, 255)]


def test_float_and_signed_grey_find_their_range():
    floats = to_picture(Image.fromarray(np.array([[0, 0.25, 1, np.nan]], np.float32)))
    assert floats.frames[0, 0, :, 0].tolist() == [0, 64, 255, 0]
    signed = to_picture(Image.fromarray(np.array([[-1000, -500, 1000]], np.int32)))
    assert signed.frames[0, 0, :, 0].tolist() == [0, 64, 255] and "-1000 to 1000" in signed.notices[0]


def test_16_bit_colour_keys_use_both_bytes():
    grey = deep_png([[0x1234, 0x1235, 0x3412]], greyscale=True, transparent=0x1234)
    rgb = deep_png([[(1, 2, 3), (1, 2, 4), (256, 512, 768)]], greyscale=False, transparent=(1, 2, 3))
    for data in (grey, rgb):
        assert read_image(data).frames[0, 0, :, 3].tolist() == [0, 255, 255]


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_display_p3_gives_what_little_cms_gives(format):
    icc, pixels = profile(P3, SRGB_CURVE), noise(4, 5, 4) | 1
    pixels[0, 0] = 200, 100, 50, 255
    image = Image.fromarray(pixels)
    data = saved(image, format, icc_profile=icc, lossless=True)
    for picture in (read_image(data), to_picture(Image.open(BytesIO(data)))):
        assert np.array_equal(picture.frames[0, ..., :3], little_cms(image.convert("RGB"), icc))
        assert np.array_equal(picture.frames[0, ..., 3], pixels[..., 3])
        assert picture.frames[0, 0, 0, 0] > 210 and not picture.as_stored


def test_code_points_name_display_p3_and_outrank_a_profile():
    image = Image.fromarray(noise(16, 16, 3))
    data = with_chunks(saved(image, icc_profile=profile(SRGB, (1,))), (b"cICP", bytes([12, 13, 0, 1])))
    assert np.abs(read_image(data).frames[0, ..., :3] - little_cms(image, profile(P3, SRGB_CURVE))).max() <= 2
    assert "unknown" in read_image(with_chunks(saved(image), (b"cICP", bytes([99, 13, 0, 1])))).notices[0]


def test_avif_code_points_are_applied():
    data = saved(Image.new("RGB", (8, 8), (200, 100, 50)), "AVIF")
    expected = little_cms(Image.open(BytesIO(data)), profile(P3, SRGB_CURVE))
    tagged = data.replace(b"colrnclx\0\1", b"colrnclx\0\x0c")
    assert np.abs(read_image(tagged).frames[0, ..., :3] - expected).max() <= 1


def test_linear_16_bit_shadows_keep_their_steps():
    ramp = np.arange(0, 600, 5)[None]
    rgb, linear = np.dstack([ramp] * 3), profile(SRGB, (1,))
    files = [
        tiff(rgb.astype("<u2"), 2, InterColorProfile=linear),
        saved(Image.fromarray(ramp.astype(np.uint16)), "TIFF", icc_profile=profile((), (1,))),
    ]
    for samples, icc, options in (
        (rgb, linear, {"greyscale": False}),
        (ramp, profile((), (1,)), {"greyscale": True}),
        (rgb[..., :2], profile((), (1,)), {"greyscale": True, "alpha": True}),
    ):
        files.append(with_chunks(deep_png(samples, **options), (b"iCCP", b"x\0\0" + zlib.compress(icc))))
    for data in files:
        assert np.abs(read_image(data).frames[0, ..., :3] - srgb_levels(rgb / 65_535)).max() < 0.6


def test_a_grey_profile_keeps_alpha():
    pixels = noise(16, 16, 2)
    frame = read_image(saved(Image.fromarray(pixels), icc_profile=profile((), (1,)))).frames[0]
    assert np.abs(frame[..., :3] - srgb_levels(pixels[..., :1] / 255)).max() <= 1
    assert np.array_equal(frame[..., 3], pixels[..., 1])


@pytest.mark.parametrize("icc", [b"not a profile", profile((), (1,))], ids=["damaged", "grey"])
def test_an_unusable_profile_is_ignored_and_told(icc):
    picture = read_image(saved(Image.new("RGB", (1, 1), "red"), icc_profile=icc))
    assert picture.frames.ravel().tolist() == RED and "profile" in picture.notices[0]


def test_cmyk_and_lab_become_srgb():
    cmyk = read_image(saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"))
    assert cmyk.frames[0, 0, 0].tolist() == RED
    lab = Image.frombytes("LAB", (1, 1), struct.pack("Bbb", 82, 40, -60))  # CIELAB 32, 40, -60
    assert np.abs(read_image(saved(lab, "TIFF")).frames[0, 0, 0, :3] - np.array([88, 50, 172])).max() <= 3


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_every_orientation_is_applied_once(format):
    for number in range(1, 9):
        data = saved(Image.fromarray(noise(3, 300, 3)), format, exif=orientation(number), speed=10)
        expected = ImageOps.exif_transpose(Image.open(BytesIO(data))).convert("RGBA")
        assert expected.size == ((3, 300) if number > 4 else (300, 3))
        for picture in (read_image(data), to_picture(Image.open(BytesIO(data)))):
            assert np.array_equal(picture.frames[0], expected)


def test_a_sideways_photo_has_red_on_top_and_its_dpi_turned():
    image = Image.new("RGB", (32, 16), "blue")
    image.paste("red", (0, 0, 16, 16))
    picture = read_image(saved(image, "JPEG", exif=orientation(6), dpi=(100, 200)))
    assert (picture.width, picture.height, picture.dpi) == (16, 32, (200, 100))
    assert np.abs(picture.frames[0, [0, -1], 0] - np.array([RED, BLUE])).max() < 4
    assert read_image(saved(image, "JPEG", exif=orientation(6))).dpi is None
    assert read_image(saved(image, "JPEG", exif=b"Exif\0\0rubbish")).width == 32


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_frames_are_all_kept_unless_one_is_chosen(format):
    data, frames = animation(format)
    chosen = read_image(data, frame=2)
    assert np.array_equal(chosen.frames, frames[1:2])
    assert (chosen.durations, chosen.original) == ((), None)
    with pytest.raises(FrameChoiceError, match="no frame 4") as caught:
        read_image(data, frame=4)
    assert caught.value.count == 3
    with pytest.raises(SettingsError):
        read_image(data, frame=0)
    for position in (None, 0, 1):
        image = Image.open(BytesIO(data))
        if position is not None:
            image.seek(position)
            image.load()
        picture = to_picture(image)
        assert np.array_equal(picture.frames, frames)
        assert (picture.durations, picture.plays, image.tell()) == ((20, 30, 40), 2, position or 0)
        assert np.array_equal(image.convert("RGBA"), frames[position or 0])


def test_an_avif_sequence_is_an_animation():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    picture = read_image(saved(first, "AVIF", save_all=True, append_images=[second], duration=[40, 60]))
    assert picture.durations == (40, 60)
    assert np.abs(picture.frames[:, 0, 0] - np.array([RED, BLUE])).max() < 4


def test_apng_blends_disposes_and_skips_its_fallback():
    def frame(number, colour, disposal, blend):
        control = struct.pack(">5IHHBB", 2 * number, 1, 1, 0, 0, 1, 0, disposal, blend)
        stream = (2 * number + 1).to_bytes(4) + zlib.compress(bytes([0, *colour]))
        return chunk(b"fcTL", control) + chunk(b"fdAT", stream)

    still = with_chunks(saved(Image.new("RGBA", (1, 1), "white")), (b"acTL", struct.pack(">II", 4, 0)))
    steps = [(RED, 0, 0), ((0, 0, 255, 51), 2, 1), (CLEAR, 1, 1), ((0, 0, 255, 51), 0, 1)]
    picture = read_image(still[:-12] + b"".join(frame(n, *step) for n, step in enumerate(steps)) + still[-12:])
    assert picture.frames[:, 0, 0].tolist() == [RED, [204, 0, 51, 255], RED, [0, 0, 255, 51]]
    assert picture.durations == (10,) * 4


def test_a_gif_with_local_tables_and_interlace_reads_right():
    first, *others = (Image.fromarray(noise(20, 20, 3) // 128 * level) for level in (255, 100, 50))
    picture = read_image(saved(first, "GIF", save_all=True, append_images=others))
    assert np.array_equal(picture.frames[..., :3], [first, *others]) and picture.plays == 1
    assert np.array_equal(read_image(saved(first, "GIF", interlace=True)).frames[0, ..., :3], first)


def test_a_tiff_of_several_pages_needs_a_choice(tmp_path):
    path = tmp_path / "scan.tif"
    Image.new("RGB", (2, 2), "red").save(path, save_all=True, append_images=[Image.new("L", (3, 1), 9)])
    with pytest.raises(FrameChoiceError, match=r"scan\.tif has 2 pages") as caught:
        read_image(path)
    assert caught.value.count == 2
    assert read_image(path, frame=2).frames.tolist() == [[[[9, 9, 9, 255]] * 3]]
    assert read_thumbnail(path, 8)[0, 0].tolist() == RED


def test_a_preview_in_a_tiff_is_not_a_page():
    preview = Image.new("RGB", (1, 1))
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    assert read_image(saved(Image.new("RGB", (4, 4)), "TIFF", save_all=True, append_images=[preview])).width == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "it is empty"), (b"x,y\n1,2\n" * 9, "it is not a PNG"), (SIGNATURE, "cut short"), (None, "no such file")],
)
def test_a_bad_file_gives_one_sentence(tmp_path, content, cause):
    path = tmp_path / "bad.png"
    if content is not None:
        path.write_bytes(content)
    for read in (read_image, lambda path: read_thumbnail(path, 8)):
        with pytest.raises(FileError, match=rf"^Cannot read .*bad\.png: [^.]*{cause}[^.]*\.$"):
            read(path)
    assert is_image(path) == (content == SIGNATURE)


def test_folders_and_other_formats_are_refused(tmp_path):
    assert not is_image(tmp_path)
    with pytest.raises(FileError, match="folder"):
        read_image(tmp_path)
    for format in ("PCX", "SGI", "DDS"):
        with pytest.raises(FileError, match="pasted: it is not a PNG"):
            read_image(saved(Image.new("RGB", (16, 16)), format), name="pasted")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    assert not is_image(pipe)
    with ThreadPoolExecutor() as pool:
        pool.submit(pipe.write_bytes, saved(Image.new("RGB", (1, 1), "red")))
        assert read_image(pipe).frames.ravel().tolist() == RED


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_png_with_too_few_rows_is_refused(mode):
    data = saved(Image.new(mode, (16, 4)))
    with pytest.raises(FileError, match="cut short"):
        read_image(SIGNATURE + chunk(b"IHDR", struct.pack(">II", 16, 5) + data[24:29]) + data[33:])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", [*FORMATS, "ICO", "PPM", "JPEG2000", "png", "gif", "webp"])
def test_damage_gives_only_our_errors(monkeypatch, format):
    monkeypatch.setattr("kmeans_studio.formats.images.reading.raster.MAX_PIXELS", 10**6)  # a damaged size is slow
    data = saved(Image.fromarray(noise(16, 16, 3)), format) if format.isupper() else animation(format)[0]
    whole, rng = read_image(data).frames, np.random.default_rng(1)
    for length in rng.integers(0, len(data), 40):
        with suppress(FileError):
            picture = read_image(data[:length])
            assert np.array_equal(picture.frames, whole) or picture.notices
    for _ in range(80):
        mutant = np.frombuffer(data, np.uint8).copy()
        mutant[rng.integers(0, len(data), 2)] = rng.integers(0, 256, 2)
        with suppress(FileError):
            assert read_image(mutant.tobytes()).frames.shape[3] == 4


def test_limits_are_refused_from_the_header():
    tiny = Image.new("RGB", (1, 1))
    jpeg, bmp, tga, gif = (saved(tiny, format) for format in ("JPEG", "BMP", "TGA", "GIF"))
    size, frame = struct.pack("<HH", 30_000, 30_000), jpeg.index(b"\xff\xc0") + 5
    for data in (
        SIGNATURE + chunk(b"IHDR", struct.pack(">IIBB3x", 30_000, 30_000, 8, 2)),
        jpeg[:frame] + struct.pack(">HH", 30_000, 30_000) + jpeg[frame + 4 :],
        bmp[:18] + struct.pack("<II", 30_000, 30_000) + bmp[26:],
        tga[:12] + size + tga[16:],
        gif[:6] + size + gif[10:],
        b"RIFF\0\0\0\0WEBPVP8X\n" + bytes(7) + (29_999).to_bytes(3, "little") * 2,
    ):
        with pytest.raises(FileError, match="30,000 × 30,000 pixels is over the limit of 500 megapixels"):
            read_image(data)
    start = gif.index(b",")
    with pytest.raises(FileError, match="10,000 frames"):
        read_image(gif[:start] + gif[start:-1] * (MAX_FRAMES + 1) + b";")
    with pytest.raises(FileError, match="600 frames of 1,000 × 1,000"):
        read_image(gif[:6] + struct.pack("<HH", 1000, 1000) + gif[10:start] + gif[start:-1] * 600 + b";")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.filterwarnings("error::PIL.Image.DecompressionBombWarning", "ignore::UserWarning")
def test_pillows_size_guard_neither_applies_nor_changes(monkeypatch, format, mode):
    data = saved(Image.new(mode, (800, 700)), format, speed=10)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 200_000)
    with ThreadPoolExecutor(4) as pool:
        assert {picture.width for picture in pool.map(read_image, [data] * 16)} == {800}
    with pytest.raises(FileError):
        read_image(data[:70])
    assert Image.MAX_IMAGE_PIXELS == 200_000


def test_threads_share_a_profile_safely():
    data = saved(Image.fromarray(noise(200, 200, 3)), icc_profile=profile(P3, (2.2,)))
    with ThreadPoolExecutor(4) as pool:
        assert len({picture.frames.tobytes() for picture in pool.map(read_image, [data] * 16)}) == 1


def test_arrays_become_rgba():
    rgba = noise(5, 7, 4)
    assert not np.shares_memory(to_picture(rgba).frames, rgba)
    for array in (rgba[::-1], rgba[..., :3], rgba[..., :3].copy(), rgba[:1, :1, :3], rgba[..., 0].T):
        expected = Image.fromarray(np.ascontiguousarray(array)).convert("RGBA")
        frames = to_picture(array).frames
        assert np.array_equal(frames[0], expected) and frames.flags.c_contiguous


@pytest.mark.parametrize(
    "image",
    [np.zeros((2, 2)), noise(4), noise(2, 2, 2), noise(0, 2, 3), noise(1, 2, 2, 3), [[1]], Image.new("L", (0, 0))],
)
def test_other_arrays_are_refused(image):
    with pytest.raises(SettingsError):
        to_picture(image)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBX", "RGBA", "RGBa", "CMYK", "YCbCr", "HSV"])
def test_pillow_images_of_any_mode_are_read_and_left_alone(mode):
    image = Image.fromarray(noise(5, 7, 4)).convert("RGBA" if "A" in mode.upper() else "RGB").convert(mode)
    before = image.copy()
    assert np.array_equal(to_picture(image).frames[0], before.convert("RGBA"))
    image.info["icc_profile"] = before.info["icc_profile"] = profile(P3, (2.2,))
    to_picture(image)
    assert image == before


@pytest.mark.parametrize("format", FORMATS)
def test_an_edited_image_is_read_as_edited_even_after_its_file_closes(tmp_path, format):
    Image.new("RGB", (2, 1), "red").save(tmp_path / "image", format)
    with Image.open(tmp_path / "image") as image:
        image.putpixel((0, 0), (0, 0, 255))
        assert to_picture(image).frames[0, 0, 0].tolist() == BLUE
    assert to_picture(image).frames[0, 0, 0].tolist() == BLUE


@pytest.mark.parametrize("format", ["JPEG", "TGA"])
def test_a_file_cut_within_its_header_is_refused(format):
    data = saved(Image.new("RGB", (8, 8)), format)
    for length in range(len(data) // 2):
        with pytest.raises(FileError):
            read_image(data[:length])
