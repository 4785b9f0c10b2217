"""Files as programs and cameras really write them: odd, partly damaged, or of a kind that we cannot read."""

import struct
import subprocess
import sys
import zlib
from io import BytesIO

import imagecodecs
import numpy as np
import png
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from kmeans_studio.errors import FileError
from kmeans_studio.formats import file_kinds
from kmeans_studio.formats.images.kinds import PNG_SIGNATURE, identify
from kmeans_studio.formats.images.metadata.png import chunk
from kmeans_studio.formats.images.reading import read_image, to_picture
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

RUST = [200, 100, 50, 255]


def plain(colour=RUST, size=(16, 16)):
    return Image.new("RGB", size, tuple(colour[:3]))


def corner(data):
    return read_image(data).frames[0, 0, 0].tolist()


def near(found, expected, levels=1):
    return np.abs(np.array(found, float) - expected).max() <= levels


# Damage outside the pixels


@pytest.mark.parametrize("kind", [b"iCCP", b"gAMA", b"pHYs", b"eXIf", b"tEXt", b"abCd"])
def test_a_wrong_checksum_outside_the_pixels_is_no_refusal(kind):
    body = b"x\0\0" + zlib.compress(profile(SRGB, SRGB_CURVE)) if kind == b"iCCP" else (100_000).to_bytes(4)
    data = saved(plain())
    assert corner(data[:33] + chunk(kind, body)[:-4] + bytes(4) + data[33:]) == RUST


def test_a_png_without_its_end_is_read_and_one_with_damaged_pixels_is_not():
    data = saved(plain())
    assert read_image(data[:-12]).original == data
    with pytest.raises(FileError, match=r"damaged.*CRC"):
        read_image(data[:-16] + bytes(4) + data[-12:])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_exif_whose_fields_overlap_is_no_refusal():
    entries = [(Base.Model, 2, 33, 50), (Base.XResolution, 5, 1, 59), (Base.ResolutionUnit, 3, 1, 2)]
    directory = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    exif = b"Exif\0\0II*\0\x08\0\0\0\x03\0" + directory + bytes(4) + b"a camera\0H\0\0\0\1".ljust(41, b"\0")
    assert near(corner(saved(plain(), "JPEG", exif=exif)), RUST)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}], ids=str)
def test_a_jpeg_without_its_end_marker_is_read_only_if_every_pixel_is_there(options):
    data = saved(Image.fromarray(noise(24, 40, 3)), "JPEG", quality=30, **options)
    whole = read_image(data).frames
    for length in (len(data) - 2, len(data) - 1):
        picture = read_image(data[:length])
        assert np.array_equal(picture.frames, whole)
        assert picture.original == data
    for length in range(data.index(b"\xff\xda"), len(data) - 4):
        with pytest.raises(FileError, match="cut short"):
            read_image(data[:length])


def test_an_end_marker_does_not_hide_missing_pixels():
    data = saved(Image.fromarray(noise(64, 64, 3)), "JPEG")
    with pytest.raises(FileError, match="part of its picture is missing"):
        read_image(data[: len(data) // 2] + data[-2:])
    assert corner(saved(plain([128, 128, 128]), "JPEG")) == [128, 128, 128, 255]


def test_an_interlaced_png_logs_nothing(caplog):
    assert corner(deep_png([[0x8000]], greyscale=True, interlace=True)) == [128, 128, 128, 255]
    assert not caplog.records


# Declared colour


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(("rules", "expected"), [("R03", [0, 161, 73]), ("R98", [60, 160, 80])])
def test_adobe_rgb_declared_in_exif_is_converted(format, rules, expected):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: rules}}
    picture = read_image(saved(plain([60, 160, 80]), format, exif=exif.tobytes(), quality=100, lossless=True))
    assert near(picture.frames[0, 0, 0, :3], expected)
    assert np.array_equal(read_image(picture.original).frames, picture.frames)


@pytest.mark.parametrize(("gamma", "level"), [(100_000, 188), (45_455, 128), (45_000, 128), (55_556, 146), (0, 128)])
def test_gamma_is_applied_unless_it_is_nearly_srgb(gamma, level):
    data = with_chunks(saved(plain([128] * 3)), (b"gAMA", gamma.to_bytes(4)))
    loaded = Image.open(BytesIO(data))
    loaded.load()
    for picture in (read_image(data), to_picture(loaded)):
        assert picture.frames[0, 0, 0].tolist() == [level, level, level, 255]
        assert not picture.notices
    assert corner(with_chunks(data, (b"sRGB", b"\0")))[0] == 128


def test_primaries_in_a_png_are_applied_unless_they_are_senseless():
    image = Image.fromarray(noise(16, 16, 3))
    display_p3 = struct.pack(">8I", 31_270, 32_900, 68_000, 32_000, 26_500, 69_000, 15_000, 6_000)
    frame = read_image(with_chunks(saved(image), (b"cHRM", display_p3))).frames[0]
    assert near(frame[..., :3], little_cms(image, profile(P3, SRGB_CURVE)), 2)
    assert corner(with_chunks(saved(plain()), (b"cHRM", bytes(32)))) == RUST


def pq(nits):
    power = (np.asarray(nits) / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hdr_png(signal, transfer):
    data = deep_png(np.rint(signal * 0xFFFF).astype(int), greyscale=False)
    return with_chunks(data, (b"cICP", bytes([9, transfer, 0, 1])))


def test_pq_keeps_its_midtones_and_rolls_its_highlights_off():
    nits = np.array([0, 1, 10, 36.5, 100, 203, 400, 1000])
    picture = read_image(hdr_png(np.dstack([pq(nits)] * 3), 16))
    levels = picture.frames[0, 0, :, 0].astype(int)
    assert near(levels[:5], srgb_levels(nits[:5] / 203))
    assert 215 < levels[5] < levels[6] < levels[7] == 255
    assert not picture.notices


def test_an_ordinary_picture_stored_as_hdr_comes_back_as_it_was():
    colours = noise(8, 8, 3)
    light = np.where(colours > 10, ((colours / 255 + 0.055) / 1.055) ** 2.4, colours / 255 / 12.92)
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])  # BT.2087
    signal = pq(203 * light @ to_2020.T)
    assert near(read_image(hdr_png(signal, 16)).frames[0, ..., :3], colours)
    avif = imagecodecs.avif_encode(np.rint(signal * 4095).astype(np.uint16), level=100, bitspersample=12, speed=10)
    start = avif.index(b"colrnclx") + 8
    tagged = avif[:start] + struct.pack(">HH", 9, 16) + avif[start + 4 :]
    assert near(read_image(tagged).frames[0, ..., :3], colours, 3)


def test_hlg_shows_grey_and_white_as_pq_does():
    # BT.2408 puts a grey card at 38% of the HLG signal or 26 nits, and white at 75% or 203 nits.
    hlg = read_image(hdr_png(np.dstack([[0, 0.38, 0.75, 1]] * 3), 18))
    same = read_image(hdr_png(np.dstack([pq([0, 26, 203, 1000])] * 3), 16))
    assert near(hlg.frames, same.frames)


# Unusual layouts


@pytest.mark.parametrize(("alpha_bits", "stored", "shown"), [(0, 0, 255), (0, 90, 90), (8, 0, 0)])
def test_a_tgas_unused_alpha_is_ignored(alpha_bits, stored, shown):
    header = struct.pack("<2xB9xHHBB", 2, 2, 2, 32, alpha_bits)
    assert corner(header + bytes([50, 100, 200, stored]) * 4) == [200, 100, 50, shown]


@pytest.mark.parametrize("scale", [1, 257])
def test_a_tiffs_colour_map_may_have_8_bits_or_16(scale):
    colours = np.zeros((256, 3), int)
    colours[:2] = [255, 255, 255], RUST[:3]
    colour_map = tuple((colours.T * scale).ravel().tolist())
    picture = read_image(tiff(np.array([[[1], [0]]], np.uint8), 3, ColorMap=colour_map))
    assert picture.frames[0, 0].tolist() == [RUST, [255] * 4]


@pytest.mark.parametrize(("dtype", "full"), [("u1", 255), ("<u2", 0xFFFF)])
@pytest.mark.parametrize("planes", [1, 2])
@pytest.mark.parametrize("premultiplied", [False, True])
def test_a_cmyk_tiff_keeps_its_alpha(dtype, full, planes, premultiplied):
    alphas = np.array([[[1], [0.4], [0]]])
    inks = np.array([0, 1, 1, 0]) * (alphas if premultiplied else np.ones_like(alphas))
    samples = np.rint(np.dstack([inks, alphas]) * full).astype(dtype)
    data = tiff(samples, 5, ExtraSamples=(1 if premultiplied else 2,), PlanarConfiguration=planes)
    solid, faint, clear = read_image(data).frames[0, 0].tolist()
    assert (solid, faint, clear[3]) == (RED, [255, 0, 0, 102], 0)


@pytest.mark.parametrize("dtype", ["<f2", "<f4", "<f8"])
def test_a_float_tiff_is_read_even_if_it_overshoots(dtype):
    samples = np.array([[[1, 0, 0, 1], [3, 0.25, -0.01, 0.25]]], dtype)
    assert read_image(tiff(samples[..., :3], 2)).frames[0, 0].tolist() == [RED, [255, 64, 0, 255]]
    assert read_image(tiff(samples, 2, ExtraSamples=(2,))).frames[0, 0].tolist() == [RED, [255, 64, 0, 64]]


def test_a_deep_tiff_is_turned_and_may_have_white_at_zero():
    samples = np.array([[[0], [0xFFFF]]], "<u2")
    assert read_image(tiff(samples, 0, Orientation=6)).frames[0, :, 0, 0].tolist() == [255, 0]


def bmp(pixels, bits, masks, header_size=124, icc=b""):
    """One row of pixels under bit masks."""
    row = b"".join(pixel.to_bytes(bits // 8, "little") for pixel in pixels)
    row += bytes(-len(row) % 4)
    header = struct.pack("<IiiHHIIii8x", header_size, len(pixels), 1, 1, bits, 3, len(row), 5669, 5669)
    header = (header + struct.pack(f"<{len(masks)}I", *masks)).ljust(header_size, b"\0")
    if icc:
        header = header[:56] + b"DEBM" + bytes(52) + struct.pack("<II4x", 124 + len(row), len(icc))
    start = 14 + len(header)
    return b"BM" + struct.pack("<I4xI", start + len(row), start) + header + row + icc


@pytest.mark.parametrize(
    ("bits", "masks", "header_size"),
    [
        (16, (0xF800, 0x07E0, 0x001F), 40),
        (32, (0xFF000000, 0x00000FF0, 0x00FF0000), 40),
        (32, (0x3FF00000, 0x000FFC00, 0x000003FF, 0xC0000000), 124),
        (16, (0x0F00, 0x00F0, 0x000F, 0xF000), 108),
        (16, (0x7C00, 0x03E0, 0x001F, 0x8000), 56),
    ],
)
def test_a_bmp_may_have_any_bit_masks(bits, masks, header_size):
    red, green, blue, alpha = (*masks, 0)[:4]
    picture = read_image(bmp([red | alpha, blue | alpha, green], bits, masks, header_size))
    assert picture.frames[0, 0].tolist() == [RED, BLUE, [0, 255, 0, 0 if alpha else 255]]
    assert picture.dpi == (144, 144)


def test_a_bmps_profile_is_applied_and_its_unused_alpha_is_not():
    icc = profile(P3, SRGB_CURVE)
    data = bmp([0xC86432], 32, (0xFF0000, 0xFF00, 0xFF, 0xFF000000), icc=icc)
    assert corner(data) == [*little_cms(plain(), icc)[0, 0], 255]


@pytest.mark.parametrize(
    ("format", "kind", "channels"), [("ICO", "ico", 4), ("PPM", "pnm", 3), ("JPEG2000", "jpeg2000", 4)]
)
def test_further_formats_are_read(format, kind, channels):
    image = Image.fromarray(noise(32, 32, channels))
    picture = read_image(saved(image, format))
    assert picture.file_format == kind
    assert np.array_equal(picture.frames[0], image.convert("RGBA"))


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("container", ["jp2", "j2k"])
def test_deep_jpeg_2000_keeps_its_white(bits, container):
    samples = np.full((8, 8, 3), [2**bits - 1, 2 ** (bits - 2), 0], np.uint16)
    assert corner(imagecodecs.jpeg2k_encode(samples, bitspersample=bits, codecformat=container)) == [255, 64, 0, 255]


def test_a_dark_16_bit_pgm_stays_dark():
    assert corner(b"P5 1 1 65535\n\0\xff") == [0, 0, 0, 255]


@pytest.mark.parametrize("text", [b"P1,P2\n1,2\n", b"P1\n3\n4\n5\n", b"P1 P2\n1 2\n", b"BMI,age\n21.5,30\n22.1,41\n"])
def test_a_table_is_not_taken_for_an_image(text):
    assert identify(text) is None
    assert file_kinds.identify(text) is None


def psd(pixel, layer_count=0, bits=8, resources=b""):
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1, len(pixel), 1, 1, bits, 3)
    layers = struct.pack(">IIh", 6, 2, layer_count) if layer_count else bytes(4)
    return header + bytes(4) + len(resources).to_bytes(4) + resources + layers + bytes([0, 0, *pixel])


def test_a_psd_gives_its_flattened_picture():
    assert corner(psd(RUST[:3])) == RUST
    assert corner(psd([255, 153, 153, 102], layer_count=-1)) == [255, 0, 0, 102]
    assert corner(psd([*RUST[:3], 102], layer_count=-1)) == [200, 100, 50, 102]  # too dark to be laid on white
    assert corner(psd([*RUST[:3], 0], layer_count=1)) == RUST  # a saved selection is not alpha


def gif(*frames, table=(RED, BLUE, RUST, RUST)):
    """Frames of one pixel on a canvas of two, each as (left, index, disposal, clear index or None)."""
    data = b"GIF89a" + struct.pack("<HHBBB", 2, 1, 0x81, 0, 0) + bytes(np.array(table, np.uint8)[:, :3].ravel())
    for left, index, disposal, clear in frames:
        data += b"!\xf9\x04" + struct.pack("<BHBx", disposal << 2 | (clear is not None), 5, clear or 0)
        codes = 4 | index << 3 | 5 << 6  # clear the dictionary, the index, the end
        data += b"," + struct.pack("<4HBBBHx", left, 0, 1, 1, 0, 2, 2, codes)
    return data + b";"


def test_a_gif_is_disposed_of_as_in_browsers():
    picture = read_image(gif((0, 0, 2, None), (1, 1, 0, None), (0, 2, 3, None), (0, 3, 1, 3)))
    assert picture.frames[:, 0].tolist() == [[RED, CLEAR], [CLEAR, BLUE], [RUST, BLUE], [CLEAR, BLUE]]
    assert picture.table is None  # it has no entry that is clear throughout


# Tables and indices


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP", "TIFF"])
def test_an_indexed_file_keeps_its_table_and_indices(format):
    colours = ((255, 255, 255, 255), (9, 9, 9, 255), tuple(RUST), (255, 255, 255, 255))
    indices = np.array([0, 2, 3], np.uint8)[noise(5, 7) % 3]
    image = Image.fromarray(indices)
    image.putpalette(bytes(np.array(colours, np.uint8)[:, :3].ravel()))
    for picture in (read_image(saved(image, format, optimize=False)), to_picture(image)):
        assert picture.table.colours[:4] == colours
        assert np.array_equal(picture.indices, indices[None])
        assert np.array_equal(np.array(picture.table.colours)[picture.indices], picture.frames)


def test_a_table_has_its_alphas_and_is_turned_but_not_converted():
    file = BytesIO()
    colours = ((1, 2, 3, 0), (4, 5, 6, 100), (200, 100, 50, 255))
    png.Writer(3, 1, palette=colours, bitdepth=2).write(file, [[2, 1, 0]])
    turned = with_chunks(file.getvalue(), (b"eXIf", orientation(6).tobytes()[6:]))
    loaded = Image.open(BytesIO(turned))
    loaded.load()
    for picture in (read_image(turned), to_picture(loaded)):
        assert picture.table.colours == colours
        assert picture.indices.tolist() == [[[2], [1], [0]]]
    converted = read_image(with_chunks(file.getvalue(), (b"gAMA", (100_000).to_bytes(4))))
    assert converted.table is None and converted.indices is None


def test_an_animation_has_a_table_if_its_frames_share_one():
    picture = read_image(gif((0, 0, 1, 3), (1, 1, 1, 3)))
    assert picture.table.colours == (tuple(RED), tuple(BLUE), tuple(RUST), (200, 100, 50, 0))
    assert picture.indices is None


def test_a_large_picture_is_the_same_whichever_way_it_comes():
    """It spans many strips, and is shared among threads."""
    samples = noise(1100, 1000, 3)
    image = Image.fromarray(samples)
    for picture in (read_image(saved(image, compress_level=0)), to_picture(image), to_picture(samples)):
        assert np.array_equal(picture.frames[0], image.convert("RGBA"))


# Refusals


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PNG_SIGNATURE + chunk(b"CgBI", b"P\0 \6") + saved(plain())[8:], "Xcode"),
        (saved(plain()).replace(b"\r\n", b"\n"), "text mode"),
        (saved(plain())[:-20], "it is cut short"),
        (saved(plain(), "GIF")[:-5], "it is cut short"),
        (saved(plain(), "WEBP")[:-5], "it is cut short"),
        (saved(plain(), "AVIF")[:-5], "it is cut short"),
        (saved(plain(), "BMP")[:-9], "it is cut short"),
        (saved(plain(), "TIFF")[:-9], "it is cut short"),
        (bmp([0] * 8, 16, (0xF00, 0xF0, 0xF, 0))[:-9], "it is cut short"),
        (tiff(np.zeros((2, 2, 3), "<u2"), 2)[:-1], "it is cut short"),
        (tiff(np.zeros((2, 2, 3), "<u2"), 8), "Lab TIFF with 3 channels of 16 bits is not supported"),
        (tiff(np.zeros((2, 2, 1), "<u2"), 32803), "a camera's raw file"),
        (tiff(np.zeros((2, 2, 3), "u1"), 2, Compression=4242), "TIFF is not supported .*4242"),
        (psd(RUST[:3], bits=16), "16 bits a channel"),
        (psd(RUST[:3], resources=b"8BIM\x04\x21\0\0\0\0\0\6\0\0\0\1\0\0"), "Maximize Compatibility"),
        (saved(plain(), "EPS"), "it is a PostScript document"),
        (b"%PDF-1.7\n", "it is a PDF document"),
        (b"\xff\x0a\x00\x90", "it is a JPEG XL image"),
        (b"\0\0\0\x14ftypisom\0\0\0\0mp41", "it is a video"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_the_true_cause(data, cause):
    with pytest.raises(FileError, match=cause):
        read_image(data)


@pytest.mark.parametrize("format", ["AVIF", "WEBP"])
def test_an_animation_over_pillows_own_limit_names_that_limit(monkeypatch, format):
    data = saved(plain(), format, save_all=True, append_images=[plain(BLUE)], speed=10)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(FileError, match="MAX_IMAGE_PIXELS"):
        read_image(data)


def test_heic_without_a_decoder_says_how_to_add_one(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(FileError, match="pip install"):
        read_image(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")


def test_a_pillow_image_that_was_closed_unread_says_so(tmp_path):
    plain().save(tmp_path / "closed.png")
    with Image.open(tmp_path / "closed.png") as image:
        pass
    with pytest.raises(FileError, match="closed before"):
        to_picture(image)


def test_only_the_app_changes_pillow_or_the_warnings(tmp_path):
    paths = [tmp_path / f"picture.{suffix}" for suffix in ("png", "jpg", "tif", "avif", "webp", "gif")]
    for path in paths:
        plain().save(path)
    program = """
import sys, warnings, numpy
from PIL import Image, ImageFile
def settings():
    return Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, list(warnings.filters)
before = settings()
from kmeans_studio.formats.images import reading
assert not {"imagecodecs", "numba"} & set(sys.modules)
for path in sys.argv[1:]:
    reading.read_image(path)
assert settings() == before
reading.configure_pillow()
assert Image.MAX_IMAGE_PIXELS == 500_000_000
"""
    subprocess.run([sys.executable, "-c", program, *paths], check=True)
