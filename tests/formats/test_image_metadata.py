"""A file that is kept shows the same, names its author, and tells nothing else."""

import struct
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageSequence, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from kmeans_studio.formats.images.metadata import gif, png, separate, webp
from kmeans_studio.formats.images.metadata.credits import exif_block, png_texts
from kmeans_studio.formats.images.reading import read_image, to_picture
from kmeans_studio.formats.images.writing import encode
from kmeans_studio.picture import Credits
from tests.formats.image_files import BLUE, P3, RED, SRGB_CURVE, noise, profile, saved, tiff, with_chunks

FORMATS = ["PNG", "GIF", "WEBP", "JPEG", "AVIF"]
CREDITS = Credits("Zoë <Studio> & 写真", "© 2026, CC BY")
XMP = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:coverage="secret place">
<dc:creator><rdf:Seq><rdf:li>Zoë &lt;Studio> &amp; 写真</rdf:li></rdf:Seq></dc:creator>
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© 2026, CC BY</rdf:li></rdf:Alt></dc:rights>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()
STAMP = b"KMS1 70 142"


def picture_of(seed=0):
    return Image.fromarray(np.roll(noise(12, 16, 3), seed))


def camera_exif():
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    exif[Base.Model] = "secret camera"
    exif[Base.DateTime] = "secret date"
    exif[Base.Artist] = "   "
    exif[IFD.Exif] = {Base.BodySerialNumber: "secret serial", Base.MakerNote: b"secret note"}
    exif[IFD.GPSInfo] = {GPS.GPSMapDatum: "secret position"}
    return exif.tobytes()


def box(kind, body):
    return (8 + len(body)).to_bytes(4) + kind + body


def jpeg_segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, 2 + len(body)) + body


def with_extra(data, format, content):
    """The file with a part of a kind that holds comments, or whatever a program likes."""
    match format:
        case "PNG":
            return data[:-12] + png.chunk(b"kmST", content) + data[-12:]
        case "GIF":
            return data[:-1] + b"!\xfe" + bytes([len(content)]) + content + b"\0;"
        case "WEBP":
            return webp.chunk(b"RIFF", data[8:] + webp.chunk(b"KMST", content))
        case "JPEG":
            start = data.index(b"\xff\xdb")
            return data[:start] + jpeg_segment(0xFE, content) + data[start:]
        case "AVIF":
            return data + box(b"free", content)


def private_file(format, animated):
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "secret comment")
    text.add_text("Long", "x" * 2_000_000, zip=True)
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    options = {"exif": camera_exif(), "xmp": XMP, "pnginfo": text, "comment": "secret comment", "speed": 10}
    if animated:
        options |= {"save_all": True, "append_images": [picture_of(1)], "duration": [40, 60], "loop": 2}
    data = saved(picture_of(), format, icc_profile=profile(P3, SRGB_CURVE), **options)
    if format == "GIF":
        data = data[:-1] + b"!\xff\x0bXMP DataXMP" + XMP + bytes([1, *range(255, -1, -1), 0]) + b";"
    return with_extra(data, format, b"secret extra") + box(b"ftyp", b"mp42") + box(b"mdat", b"secret video")


def as_pillow_shows(data):
    image = Image.open(BytesIO(data))
    frames = [(frame.convert("RGBA").tobytes(), frame.info.get("duration")) for frame in ImageSequence.Iterator(image)]
    return frames, image.getexif().get(Base.Orientation), image.info.get("icc_profile"), image.info.get("loop")


@pytest.mark.parametrize("animated", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_nothing_private_is_kept_and_the_picture_is_the_same(monkeypatch, format, animated):
    data = private_file(format, animated and format != "JPEG")
    picture = read_image(data)
    assert data.count(b"secret") >= 4
    assert b"secret" not in picture.original
    assert len(picture.original) < len(data)
    assert read_image(picture.original).credits == picture.credits == CREDITS
    assert separate(picture.original).public == picture.original
    kept = as_pillow_shows(picture.original)
    monkeypatch.setattr(PngImagePlugin, "MAX_TEXT_CHUNK", 1 << 22)
    assert kept == as_pillow_shows(data)


@pytest.mark.parametrize("format", FORMATS)
def test_a_clean_file_is_kept_byte_for_byte_with_our_stamp(format):
    data = saved(picture_of(), format, speed=10)
    assert read_image(data).original == data
    stamped = with_extra(data, format, STAMP)
    assert read_image(stamped).original == stamped
    assert read_image(with_extra(data, format, STAMP + b" secret")).original == data


def test_a_jpeg_loses_its_thumbnails_and_further_pictures():
    data = saved(picture_of(), "JPEG", progressive=True)
    jfif_with_thumbnail = jpeg_segment(0xE0, data[6:18] + b"\2\1secret")
    others = jpeg_segment(0xE0, b"JFXX\0\x10" + data) + jpeg_segment(0xED, b"Photoshop 3.0\0secret")
    last_scan = data.rindex(b"\xff\xda")
    between_scans = jpeg_segment(0xFE, b"secret")
    private = data[:2] + jfif_with_thumbnail + others + data[20:last_scan] + between_scans + data[last_scan:]
    assert read_image(private).original == data
    mpo = saved(picture_of(), "MPO", save_all=True, append_images=[picture_of(1)])
    assert read_image(mpo).original == saved(picture_of(), "JPEG")


@pytest.mark.parametrize(("mode", "options"), [("CMYK", {}), ("RGB", {"keep_rgb": True}), ("L", {})])
def test_a_jpeg_keeps_what_names_its_channels(mode, options):
    data = saved(picture_of().convert(mode), "JPEG", **options)
    picture = read_image(data)
    assert picture.original == data
    assert np.array_equal(picture.frames[0], Image.open(BytesIO(data)).convert("RGBA"))


def test_an_avif_sequence_loses_its_dates():
    data = saved(picture_of(), "AVIF", save_all=True, append_images=[picture_of(1)], speed=10)
    date = data[data.index(b"mvhd") + 8 :][:8]
    assert any(date)
    assert date not in read_image(data).original


def test_an_avif_keeps_its_alpha_but_no_other_picture():
    data = saved(Image.fromarray(noise(16, 16, 4)), "AVIF", speed=10)
    assert read_image(data).original == data
    alpha_data = data[data.index(b"mdat") + 4 :][:60]  # it comes first
    with_thumbnail = data.replace(b"auxl", b"thmb")
    original = read_image(with_thumbnail).original
    assert alpha_data not in original
    assert as_pillow_shows(original) == as_pillow_shows(with_thumbnail)


def test_a_chosen_frame_or_a_faulty_file_is_not_kept():
    assert read_image(saved(picture_of()), frame=1).original is None
    assert read_image(saved(picture_of(), icc_profile=b"rubbish")).original is None
    assert read_image(saved(picture_of(), "TIFF")).original is None


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "AVIF"])
def test_credits_written_as_exif_are_read_back(format):
    data = saved(picture_of(), format, exif=exif_block(CREDITS), speed=10)
    assert read_image(data).credits == CREDITS
    assert to_picture(Image.open(BytesIO(data))).credits == CREDITS


@pytest.mark.parametrize("credits", [CREDITS, Credits("A & B" * 60), Credits(copyright="CC0")])
def test_credits_written_as_png_text_or_in_a_gif_are_read_back(credits):
    data = with_chunks(saved(picture_of()), *png_texts(credits))
    assert read_image(data).credits == credits
    texts = Image.open(BytesIO(data)).text
    assert (texts.get("Author", ""), texts.get("Copyright", "")) == credits
    assert read_image(saved(picture_of(), "GIF")[:-1] + gif.credits_block(credits) + b";").credits == credits


def test_a_tiff_has_credits_in_its_tags_or_its_xmp():
    assert read_image(tiff(noise(1, 1, 3), 2, Artist="A", XMLPacket=XMP)).credits == CREDITS._replace(author="A")


@pytest.mark.parametrize("format", ["png", "gif", "webp", "tiff"])
def test_the_credits_in_our_own_files_are_read_back(format):
    data = encode(noise(1, 4, 4) % 2, np.array([RED, BLUE], np.uint8), format, credits=CREDITS)
    assert read_image(data).credits == CREDITS


def test_no_credits_take_no_bytes():
    assert (exif_block(Credits()), png_texts(Credits()), gif.credits_block(Credits())) == (b"", [], b"")


def test_latin_1_credits_are_understood_and_endless_ones_are_cut():
    data = with_chunks(saved(picture_of()), (b"tEXt", b"Author\0Zo\xeb\n"), (b"tEXt", b"Copyright\0" + b"c" * 10**5))
    credits = read_image(data).credits
    assert credits.author == "Zoë"
    assert read_image(saved(picture_of(), "JPEG", exif=exif_block(credits))).credits == credits
