import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from kmeans_studio import srgb
from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.palettes import colour_as, palette_as
from kmeans_studio.palette import Palette

SVG = "{http://www.w3.org/2000/svg}"


@pytest.mark.parametrize(
    ("colour", "notation", "text"),
    [
        ((255, 0, 0, 255), "hex", "#ff0000"),
        ((255, 0, 0, 128), "hex", "#ff000080"),
        ((255, 0, 0, 255), "rgb", "rgb(255, 0, 0)"),
        ((255, 0, 0, 128), "rgb", "rgba(255, 0, 0, 0.502)"),
        ((255, 0, 0, 255), "oklch", "oklch(62.8% 0.258 29.2)"),
        ((255, 255, 255, 128), "oklch", "oklch(100% 0 0 / 0.502)"),
        ((0, 0, 0, 0), "oklch", "oklch(0% 0 0 / 0)"),
    ],
)
def test_a_colour_as_css_writes_it(colour, notation, text):
    assert colour_as(colour, notation) == text


def test_oklch_gives_the_same_colours_back():
    # Colours at the edge of sRGB need the most decimals.
    colours = np.random.default_rng(0).integers(-60, 316, (400, 4)).clip(0, 255)
    lines = palette_as(Palette(tuple(map(tuple, colours.tolist()))), "oklch").splitlines()
    for colour, line in zip(colours, lines, strict=True):
        fields = re.fullmatch(r"oklch\(([\d.]+)% ([\d.]+) ([\d.]+)(?: / ([\d.]+))?\)", line).groups("1")
        percent, chroma, hue, opacity = map(float, fields)
        lab = [percent / 100, chroma * np.cos(np.radians(hue)), chroma * np.sin(np.radians(hue))]
        assert [*srgb.from_oklab(lab), round(255 * opacity)] == colour.tolist()


def test_svg_swatches_lie_apart_inside_the_drawing_and_names_stay_text():
    colours = tuple((index, 0, 255, 255 if index else 51) for index in range(20))
    names = ('</title><script a="b">&\x01\ud800', *[""] * 19)
    drawing = ElementTree.fromstring(palette_as(Palette(colours, names, "A & B"), "svg"))
    squares = drawing.findall(f"{SVG}rect")

    assert [square.get("fill") for square in squares] == [f"#{index:02x}00ff" for index in range(20)]
    assert [square.get("fill-opacity") for square in squares] == ["0.2", *[None] * 19]
    assert [title.text for title in drawing.iter(f"{SVG}title")] == ["A & B", '</title><script a="b">& ?']
    corners = {(int(square.get("x")), int(square.get("y"))) for square in squares}
    assert len(corners) == 20
    assert max(x for x, _ in corners) + int(squares[0].get("width")) == int(drawing.get("width"))
    assert max(y for _, y in corners) + int(squares[0].get("height")) == int(drawing.get("height"))


def test_an_unknown_notation_is_refused():
    with pytest.raises(SettingsError, match="oklch"):
        colour_as((0, 0, 0, 255), "hsl")


def test_reading_a_text_palette_loads_nothing_heavy():
    code = "import sys, kmeans_studio as ks; ks.read_palette('nord'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "PIL", "numba"} & set(loaded)
