"""The palettes that ship with the program."""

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
}

BUILT_IN = {
    name: BuiltInPalette(title, files("kmeans_studio.resources") / "palettes" / f"{name}.gpl")
    for name, title in _TITLES.items()
}
