import json
import random
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import GimpPaletteFile, Image, ImageCms

from kmeans_studio.errors import FileError, SettingsError
from kmeans_studio.formats.palettes import (
    BUILT_IN,
    PALETTE_FORMATS,
    encode_palette,
    is_palette,
    read_palette,
    write_palette,
)
from kmeans_studio.palette import Palette

RED, GREEN, BLUE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255)
BLACK, WHITE, CLEAR = (0, 0, 0, 255), (255, 255, 255, 255), (0, 0, 0, 0)
NAMED = Palette((RED, (1, 2, 3, 255), WHITE, BLACK), ("Rosé 赤 🎨", "12 monkeys", "", '"#1"'), "Four")
READABLE = [entry for entry in PALETTE_FORMATS if entry.readable]
each_readable = pytest.mark.parametrize("entry", READABLE, ids=lambda entry: entry.key)


@pytest.fixture
def saved(tmp_path):
    def save(data, name="palette"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return save


@each_readable
def test_a_written_palette_is_known_by_content_and_reads_back(entry, tmp_path):
    notices = write_palette(NAMED, tmp_path / "wrong.dat", entry.key)
    assert is_palette(tmp_path / "wrong.dat")
    back = read_palette(tmp_path / "wrong.dat")
    assert back.colours == NAMED.colours
    assert back.names == (NAMED.names if entry.holds_names else ())
    assert ["names" in notice for notice in notices] == ([] if entry.holds_names else [True])


@each_readable
def test_every_level_survives(entry, tmp_path):
    palette = Palette(tuple((level, 255 - level, level * 7 % 256, 255) for level in range(256)))
    write_palette(palette, tmp_path / f"p{entry.suffix}", entry.key)
    assert read_palette(tmp_path / f"p{entry.suffix}").colours == palette.colours


@each_readable
def test_alpha_is_kept_or_its_loss_is_told(entry, tmp_path):
    palette = Palette((CLEAR, (10, 20, 30, 128), RED))
    notices = write_palette(palette, tmp_path / f"p{entry.suffix}", entry.key)
    back = read_palette(tmp_path / f"p{entry.suffix}")
    assert [colour[:3] for colour in back.colours] == [colour[:3] for colour in palette.colours]
    assert (back.colours == palette.colours) == (entry.holds_alpha or entry.key == "gpl")
    assert ["transparency" in notice for notice in notices] == ([] if entry.holds_alpha else [True])


def test_a_gpl_with_a_clear_entry_has_only_lines_that_gimp_knows(tmp_path):
    palette = Palette((CLEAR, RED, (10, 20, 30, 128), BLUE), title="Sprites")
    write_palette(palette, tmp_path / "p.gpl")
    # After the signature and the name, GIMP takes each line that is no comment for a colour.
    signature, name, *lines = (tmp_path / "p.gpl").read_text("utf-8").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    assert (signature, name) == ("GIMP Palette", "Name: Sprites")
    assert rows == [[*map(str, colour[:3]), "Untitled"] for colour in palette.colours]
    with (tmp_path / "p.gpl").open("rb") as file:
        assert GimpPaletteFile.GimpPaletteFile(file).palette[:12] == bytes([0, 0, 0, 255, 0, 0, 10, 20, 30, 0, 0, 255])


def test_aseprite_gets_its_own_form_on_request():
    written = encode_palette(Palette((CLEAR, RED), ("", "Red")), "aseprite")
    assert written == b"GIMP Palette\nChannels: RGBA\n#\n  0   0   0   0\tUntitled\n255   0   0 255\tRed\n"


@pytest.mark.parametrize("suffix", [".json", ".png", ".gpl"])
def test_what_version_0_1_stored_opens_whole(suffix):
    stored = read_palette(Path(__file__).parent / "stored" / f"palette-0.1{suffix}")
    assert stored == Palette(((215, 38, 61, 255), CLEAR, (9, 9, 200, 100)), ("Stop", "", "Rosé 赤"), "Signals")


def test_colours_are_never_dropped_to_fit(tmp_path):
    many = Palette(tuple((index % 256, index // 256, 0, 255) for index in range(300)))
    with pytest.raises(FileError, match=r"p\.act.*256 colours, not 300"):
        write_palette(many, tmp_path / "p.act")
    with pytest.raises(FileError, match=r"p\.doc.*\.gpl"):
        write_palette(many, tmp_path / "p.doc")
    with pytest.raises(SettingsError):
        encode_palette(many, "doc")
    assert not list(tmp_path.iterdir())
    assert "first 96" in write_palette(many, tmp_path / "p.TXT")[0]
    assert read_palette(tmp_path / "p.TXT").colours == many.colours


def test_names_stay_text(tmp_path):
    name = 'a\n1 2 3 b\r*/ body { x: "y" } </style> **//'
    palette = Palette((RED, BLUE), (name, "plain"), name)
    css = encode_palette(palette, "css").decode()
    rules = re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL)
    assert "".join(rules.split()) == ":root{--colour-0:#ff0000;--colour-1:#0000ff;}"
    assert "</" not in css
    for entry in READABLE:
        notices = write_palette(palette, tmp_path / "p", entry.key)
        back = read_palette(tmp_path / "p")
        assert back.colours == palette.colours
        assert (back.names == palette.names) == (not notices)


def test_a_swatch_sheet_shows_the_colours_and_reads_back(tmp_path):
    palette = Palette((*NAMED.colours, (9, 9, 200, 100)), (*NAMED.names, "long " * 30), "Five")
    assert write_palette(palette, tmp_path / "sheet.png") == ()
    assert read_palette(tmp_path / "sheet.png") == palette
    with Image.open(tmp_path / "sheet.png") as sheet:
        areas = {colour: count for count, colour in sheet.getcolors(1 << 16)}
    assert min(areas[colour[:3]] for colour in NAMED.colours) > 5000


@pytest.mark.parametrize("suffix", [".png", ".gif", ".bmp"])
def test_an_indexed_image_gives_its_table_with_unused_entries(suffix, tmp_path):
    image = Image.fromarray(np.array([[2, 0]], np.uint8), "P")
    image.putpalette([255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255])
    image.save(tmp_path / f"a{suffix}", optimize=False, transparency=2)
    third = BLUE if suffix == ".bmp" else (0, 0, 255, 0)
    assert read_palette(tmp_path / f"a{suffix}").colours == (RED, GREEN, third, WHITE)
    assert not is_palette(tmp_path / f"a{suffix}")


def test_other_images_give_colours_as_they_appear_and_photos_are_refused(tmp_path):
    pixels = np.array([[BLUE, (9, 9, 9, 0), RED], [BLUE, (5, 5, 5, 0), GREEN]], np.uint8)
    Image.fromarray(pixels).save(tmp_path / "strip.png")
    assert read_palette(tmp_path / "strip.png").colours == (BLUE, CLEAR, RED, GREEN)
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (80, 80, 3), np.uint8)).save(tmp_path / "b.png")
    with pytest.raises(FileError, match=r"b\.png.*more than 4,096 colours"):
        read_palette(tmp_path / "b.png")


def test_built_in_palettes():
    palettes = {name: read_palette(name) for name in BUILT_IN}
    assert [palette.title for palette in palettes.values()] == [entry.title for entry in BUILT_IN.values()]
    assert [len(set(palette.colours)) for palette in palettes.values()] == [2, 16, 216, 7, 6, 3, 16, 4, 16, 64, 16, 16]
    assert all(value % 51 == 0 for colour in palettes["web-safe"].colours for value in colour)
    with pytest.raises(FileError, match=r"grays.*greys"):
        read_palette("grays")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", " \r\n\r\n", "\r"])
def test_text_as_editors_save_it(encoding, line_end, saved):
    text = line_end.join(["GIMP Palette", "Name: Café", "# note", "255 0 0 Rosé", "0\t0\t255"])
    assert read_palette(saved(text.encode(encoding))) == Palette((RED, BLUE), ("Rosé", ""), "Café")


@pytest.mark.parametrize(
    "text",
    ["#F00, #0000ff,", "0xff0000\n0x0000FF", "FFFF0000\nFF0000FF", "#ff0000ff Red\n#00f Blue", '["#ff0000", "#00f"]'],
)
def test_hex_codes_as_people_type_them(text, saved):
    assert read_palette(saved(text, "mine.txt")).colours == (RED, BLUE)


@pytest.mark.parametrize("text", ["123456\n654321\n", "123456 100200\n12e345 300400\n", "x,y\n1,2\n", "1,2\n" * 192])
def test_a_table_is_not_a_palette(text, saved):
    assert not is_palette(saved(text, "data.txt"))
    assert is_palette(saved(text, "data.hex"))


def test_adobe_colour_models(saved):
    records = [(1, 21845, 65535, 65535, 0), (2, 65535, 0, 0, 65535), (8, 10000, 0, 0, 0), (7, 5000, 4000, 63536, 0)]
    data = struct.pack(">HH", 1, 4) + b"".join(struct.pack(">5H", *record) for record in records)
    *simple, lab = read_palette(saved(data)).colours
    assert simple == [GREEN, RED, BLACK]
    profiles = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
    transform = ImageCms.buildTransform(*profiles, "LAB", "RGB")
    expected = transform.apply(Image.frombytes("LAB", (1, 1), bytes([128, 40, 256 - 20]))).getpixel((0, 0))
    assert lab[:3] == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("key", ["ase", "aco", "act", "jasc", "riff", "hex", "json"])
def test_a_file_cut_short_is_routed_here_and_refused(key, saved):
    suffix = next(entry.suffix for entry in PALETTE_FORMATS if entry.key == key)
    path = saved(encode_palette(NAMED, key)[:-5], f"cut{suffix}")
    assert is_palette(path)
    with pytest.raises(FileError, match=r"cut\..*(cut short|whole colour table)"):
        read_palette(path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.4", "PDF document"),
        (b"GIMP Palette\n", "no colours"),
        (b"GIMP Palette\n1 2 3\n1 2 300\n", "line 3"),
        (b"GIMP Palette\n" + b"1 2 3\n" * 65_536, "limit of 65,535"),
        (json.dumps({"version": 2, "colours": ["#fff"]}), "version"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals_name_the_file_and_the_cause(data, cause, saved):
    with pytest.raises(FileError, match=rf"bad\.gpl.*{cause}"):
        read_palette(saved(data, "bad.gpl"))


@each_readable
def test_mutated_files_give_only_our_errors(entry, saved):
    generator = random.Random(entry.key)
    refused = 0
    for _ in range(150):
        data = bytearray(encode_palette(NAMED, entry.key))
        for _ in range(generator.randint(1, 3)):
            start = generator.randrange(len(data) + 1)
            data[start : start + generator.choice([0, 1, 1, 4, 99])] = generator.randbytes(generator.randint(0, 4))
        path = saved(bytes(data), f"m{entry.suffix}")
        is_palette(path)
        try:
            assert all(0 <= value <= 255 for colour in read_palette(path).colours for value in colour)
        except FileError:
            refused += 1
    assert refused


def test_the_corpus_loads_or_is_refused_by_name(corpus):
    refusals = {"catppuccin-aseprite-not-adobe.ase": "Aseprite sprite", "catppuccin.kpl": "Krita palette"}
    for path in (corpus / "palettes").iterdir():
        assert is_palette(path) == (path.suffix != ".md"), path.name
        if path.name in refusals:
            with pytest.raises(FileError, match=f"{path.name}.*{refusals[path.name]}"):
                read_palette(path)
        elif path.suffix != ".md":
            assert len(read_palette(path)) > 1
    assert not any(map(is_palette, (corpus / "points").iterdir()))
    assert read_palette(corpus / "palettes/solarized.ase").colours[0][:3] == pytest.approx((0, 43, 54), abs=2)


@pytest.mark.parametrize(("pattern", "count"), [("nord*", 16), ("arne16*", 16), ("db32*", 32), ("*pear36*", 36)])
def test_one_palette_in_several_formats_agrees(pattern, count, corpus):
    first, *others = (read_palette(path).colours for path in (corpus / "palettes").glob(pattern))
    assert len(first) == count
    assert set(others) == {first}


def test_built_in_palettes_agree_with_their_makers_files(corpus):
    assert read_palette("nord") == read_palette(corpus / "palettes/nord.gpl")
    theirs = np.array(read_palette(corpus / "palettes/solarized.ase").colours)
    for colour in read_palette("solarized").colours:
        assert np.abs(theirs - colour).max(axis=1).min() <= 24  # theirs are in Lab, and three lie outside sRGB


def test_the_docs_list_the_formats_and_the_built_in_palettes():
    docs = (Path(__file__).parents[2] / "docs" / "formats-palettes.md").read_text("utf-8")
    credits = (Path(__file__).parents[2] / "resources" / "palettes" / "CREDITS.md").read_text("utf-8")
    for name in BUILT_IN:
        assert f"| `{name}` | {len(read_palette(name))} |" in docs
        assert f"`{name}`" in credits
    for entry in PALETTE_FORMATS:
        marks = " | ".join("yes" if flag else "no" for flag in (entry.readable, entry.holds_alpha, entry.holds_names))
        assert f"| `{entry.key}` | {entry.label} | `{entry.suffix}` | {marks} | {entry.max_colours:,} |" in docs
