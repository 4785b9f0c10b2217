"""Real files, judged against decoders that are not ours."""

import re
import shutil
import subprocess
from importlib.util import find_spec
from io import BytesIO

import numpy as np
import png
import pytest
from PIL import Image, ImageCms

from kmeans_studio.errors import FileError
from kmeans_studio.formats.images.reading import is_image, read_image, read_thumbnail, to_picture

MAGICK = shutil.which("magick") or shutil.which("convert")
HAS_HEIC = find_spec("pi_heif") is not None
needs_heic = pytest.mark.skipif(not HAS_HEIC, reason="there is no HEIC decoder")
needs_magick = pytest.mark.skipif(not MAGICK, reason="ImageMagick is absent")


@pytest.fixture
def srgb(tmp_path):
    path = tmp_path / "srgb.icc"
    path.write_bytes(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    return path


def on_grey(pixels):
    return pixels[..., :3] * (pixels[..., 3:] / 255) + 128 * (1 - pixels[..., 3:] / 255)


def magick(*arguments):
    command = [MAGICK, *map(str, arguments), "-depth", "16", "-endian", "LSB", "rgba:-"]
    return np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, "<u2") / 257


def pypng(path):
    reader = png.Reader(bytes=path.read_bytes())
    width, height, rows, info = reader.read()
    samples = np.array([list(row) for row in rows]).reshape(height, width, -1)
    if reader.colormap:
        return np.array(reader.palette(alpha="force"))[samples[..., 0]]
    top = 2 ** info["bitdepth"] - 1
    if not info["alpha"]:
        keyed = (samples == info.get("transparent", -1)).all(axis=2)
        samples = np.dstack([samples, np.where(keyed, 0, top)])
    samples = samples[..., [0, 0, 0, 1]] if info["greyscale"] else samples
    return samples >> 8 if top > 255 else samples * 255 // top


def test_every_valid_pngsuite_file_equals_pypng(corpus):
    paths = sorted((corpus / "pngsuite").glob("[!x]*.png"))
    assert len(paths) >= 161
    for path in paths:
        expected = pypng(path)
        parts = png.Reader(bytes=path.read_bytes()).chunks()
        plain = BytesIO()
        png.write_chunks(plain, [(kind, body) for kind, body in parts if kind not in (b"gAMA", b"cHRM")])
        assert np.array_equal(read_image(plain.getvalue()).frames, expected[None]), path.name
        with Image.open(path) as image:
            assert np.array_equal(to_picture(image).frames, read_image(path).frames), path.name


def test_pngsuites_pictures_at_five_gammas_look_alike(corpus):
    for kind in ("n0g16", "n2c08", "n3p04"):
        paths = sorted((corpus / "pngsuite").glob(f"g[01]?{kind}.png"))
        assert len(paths) == 5
        bars = np.array([read_image(path).frames[0, :8, :16] for path in paths], int)  # clear of the caption
        assert np.abs(bars - bars[0]).mean(axis=(1, 2, 3)).max() < 1.5


def test_every_kept_original_shows_the_same_and_holds_no_position(corpus):
    kept = 0
    for path in [*(corpus / "colour").glob("*.*"), *(corpus / "orientation").glob("*.jpg")]:
        if path.suffix in (".heic", ".heif") and not HAS_HEIC:
            continue
        picture = read_image(path)
        assert (picture.original is None) == (picture.file_format in ("bmp", "tiff", "tga")), path.name
        if picture.original:
            kept += 1
            again = read_image(picture.original)
            assert np.array_equal(again.frames, picture.frames), path.name
            assert (again.credits, again.dpi, again.durations) == (picture.credits, picture.dpi, picture.durations)
            assert len(picture.original) <= picture.file_size, path.name
            assert not re.search(rb"iPhone|Photoshop|<rdf|\d{4}:\d\d:\d\d ", picture.original), path.name
    assert kept >= 35


def test_every_corrupt_pngsuite_file_is_refused(corpus):
    paths = sorted((corpus / "pngsuite").glob("x*.png"))
    assert len(paths) == 14
    for path in paths:
        with pytest.raises(FileError, match=path.name):
            read_image(path)


@needs_magick
def test_colour_and_orientation_files_look_as_in_imagemagick(corpus, srgb):
    paths = [*(corpus / "colour").glob("*.*"), *(corpus / "orientation").glob("*.jpg")]
    assert len(paths) >= 44
    wrong = {}
    for path in paths:
        assert is_image(path), path.name
        if path.name.startswith("animated") or path.suffix in (".avif", ".heic", ".heif"):
            continue
        pixels = read_image(path).frames[0]
        managed = ("-profile", srgb) if path.name != "cmyk-no-profile.jpg" else ("-colorspace", "sRGB")
        expected = magick(f"{path}[0]", "-auto-orient", "-depth", "16", *managed).reshape(pixels.shape)
        error = np.abs(on_grey(pixels) - on_grey(expected))
        if error.mean() > 0.6 or np.percentile(error, 99) > 3:
            wrong[path.name] = error.mean(), np.percentile(error, 99)
    assert not wrong


@needs_magick
@pytest.mark.parametrize(
    ("name", "has_alpha"),
    [
        ("photo-icc.avif", False),
        ("alpha-rotated.avif", True),
        pytest.param("iphone-display-p3.heic", False, marks=needs_heic),
        pytest.param("rgba-10bit.heif", True, marks=needs_heic),
    ],
)
def test_heif_files_look_as_in_imagemagick(corpus, tmp_path, srgb, name, has_alpha):
    """ImageMagick 6 drops their alpha and profile, so it is given Display P3 from another file."""
    managed = ()
    if "p3" in name:
        with Image.open(corpus / "colour" / "display-p3-iphone-mpo.jpg") as image:
            (tmp_path / "p3.icc").write_bytes(image.info["icc_profile"])
        managed = ("+profile", "*", "-profile", tmp_path / "p3.icc", "-profile", srgb)
    pixels = read_image(corpus / "colour" / name).frames[0, :512, :512]
    try:
        expected = magick(corpus / "colour" / name, "-crop", "512x512+0+0", "-colorspace", "sRGB", *managed)
    except subprocess.CalledProcessError:
        pytest.skip("this ImageMagick cannot read the file")
    assert np.abs(pixels - expected.reshape(pixels.shape))[..., :3].mean() < 2
    assert (pixels[..., 3].min() < 255) == has_alpha


@needs_heic
def test_a_truncated_heic_is_refused(corpus):
    data = (corpus / "colour" / "rgba-10bit.heif").read_bytes()
    for length in range(20, len(data) // 2, len(data) // 40):
        with pytest.raises(FileError):
            read_image(data[:length])


@needs_magick
@pytest.mark.parametrize(
    "options", ["-compress lzw", "-compress none -define tiff:endian=msb", "-compress zip -define tiff:endian=msb"]
)
def test_a_16_bit_tiff_is_converted_as_precisely_as_a_png(corpus, tmp_path, options):
    source = corpus / "colour" / "rec2020-linear-16bit.png"
    subprocess.run([MAGICK, source, *options.split(), tmp_path / "deep.tif"], check=True)
    assert np.array_equal(read_image(tmp_path / "deep.tif").frames, read_image(source).frames)


@needs_magick
@pytest.mark.parametrize("name", ["animated-squares.gif", "animated-formula.gif"])
def test_gif_frames_equal_imagemagick(corpus, name):
    frames = read_image(corpus / "colour" / name).frames
    expected = magick(corpus / "colour" / name, "-coalesce").reshape(frames.shape)
    assert np.array_equal(on_grey(frames), on_grey(expected))


@pytest.mark.parametrize(("name", "count"), [("animated-apng.png", 20), ("animated-squares.webp", 9)])
def test_other_animations_equal_pillows_player(corpus, name, count):
    picture = read_image(corpus / "colour" / name)
    assert len(picture.frames) == count
    with Image.open(corpus / "colour" / name) as image:
        for number, frame in enumerate(picture.frames):
            image.seek(number)
            assert np.array_equal(on_grey(frame), on_grey(np.asarray(image.convert("RGBA"))))
            assert picture.durations[number] == image.info["duration"]


def test_wide_gamut_files_match_their_srgb_references(corpus):
    with Image.open(corpus / "kodak" / "kodim23.png") as photo:
        expected = np.asarray(photo.crop((64, 128, 448, 384))).astype(int)
    pixels = read_image(corpus / "colour" / "derived-prophoto-kodim23.png").frames[0, ..., :3]
    assert np.abs(pixels - expected).mean() < 1
    expected = pypng(corpus / "colour" / "rec2020-linear-16bit.srgb-reference.png")
    assert np.abs(read_image(corpus / "colour" / "rec2020-linear-16bit.png").frames[0] - expected).mean() < 0.5


@pytest.mark.parametrize("name", ["stereo.mpo", "display-p3-iphone-mpo.jpg"])
def test_an_mpo_is_a_still(corpus, name):
    picture = read_image(corpus / "colour" / name)
    assert not picture.animated
    with Image.open(BytesIO((corpus / "colour" / name).read_bytes())) as image:
        assert np.array_equal(to_picture(image).frames, picture.frames)


def test_thumbnails_are_upright(corpus):
    paths = sorted((corpus / "orientation").glob("*.jpg"))
    thumbnails = np.array([read_thumbnail(path, 48) for path in paths], int)
    assert thumbnails.shape == (8, 32, 48, 4)
    assert np.abs(thumbnails - thumbnails[0]).mean(axis=(1, 2, 3)).max() < 2
