"""Colours and named palettes as plain values."""

import re
from dataclasses import dataclass, field

from kmeans_studio.errors import SettingsError

Colour = tuple[int, int, int, int]  # sRGB with straight alpha, 0 to 255
CLEAR: Colour = (0, 0, 0, 0)
OPAQUE = 255


@dataclass(frozen=True)
class Palette:
    """Colours in order. `names` is empty, or has one name (which may be "") for each colour."""

    colours: tuple[Colour, ...]
    names: tuple[str, ...] = ()
    title: str = ""
    origin: str = field(default="", compare=False)  # the file or built-in name that it was read from

    def __len__(self) -> int:
        return len(self.colours)

    def name(self, index: int) -> str:
        return self.names[index] if self.names else ""


def parse_colour(text: str) -> Colour:
    """Read `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa` (the `#` is optional), or `clear`."""
    digits = text.strip().removeprefix("#").lower()
    if digits in ("clear", "transparent"):
        return CLEAR
    if not re.fullmatch(r"[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8}", digits):
        raise SettingsError(f"{text!r} is not a colour: write it as #rrggbb or #rrggbbaa.")
    if len(digits) <= 4:
        digits = "".join(digit * 2 for digit in digits)
    red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
    return red, green, blue, alpha


def to_hex(colour: Colour) -> str:
    """`#rrggbb`, or `#rrggbbaa` when the colour is not opaque."""
    *rgb, alpha = colour
    return "#" + bytes(rgb if alpha == OPAQUE else [*rgb, alpha]).hex()


def as_seen(colour: Colour) -> Colour:
    """The colour itself, or `CLEAR` for any that shows nothing, so that all of those compare equal."""
    *_, alpha = colour
    return colour if alpha else CLEAR
