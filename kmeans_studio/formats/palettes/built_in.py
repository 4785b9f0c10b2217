"""The palettes that ship with the program. `resources/palettes/CREDITS.md` gives their makers and terms."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple


class BuiltInPalette(NamedTuple):
    title: str
    file: Traversable


_TITLES = {
    "black-and-white": "Black and white",
    "greys": "16 greys",
    "web-safe": "Web-safe",
    "e-ink": "Seven-colour e-ink",
    "e-ink-6": "Six-colour e-paper",
    "e-ink-red": "Black, white and red e-paper",
    "pico-8": "PICO-8",
    "game-boy": "Game Boy greens",
    "cga": "CGA",
    "ega": "EGA",
    "solarized": "Solarized",
    "nord": "Nord",
}

BUILT_IN = {
    name: BuiltInPalette(title, files("kmeans_studio.resources") / "palettes" / f"{name}.gpl")
    for name, title in _TITLES.items()
}
