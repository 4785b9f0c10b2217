"""Colours as text to paste elsewhere: in the notations of CSS, or as shapes for a design tool."""

import math

from kmeans_studio.formats.palettes.web import alpha_share, encode_svg
from kmeans_studio.palette import OPAQUE, Colour, Palette, to_hex
from kmeans_studio.settings.limits import check_choice

# Each notation's key, and its name in a menu.
NOTATIONS = {"hex": "Hex", "rgb": "rgb()", "oklch": "oklch()", "svg": "SVG swatches"}

_OKLCH_DECIMALS = (3, 4, 5, 6)


def colour_as(colour: Colour, notation: str) -> str:
    return palette_as(Palette((colour,)), notation)


def palette_as(palette: Palette, notation: str) -> str:
    """One colour on each line, or else one SVG document."""
    check_choice("The notation", notation, tuple(NOTATIONS))
    if notation == "svg":
        return encode_svg(palette).decode()
    write = {"hex": to_hex, "rgb": _to_rgb, "oklch": _to_oklch}[notation]
    return "\n".join(map(write, palette.colours))


def _to_rgb(colour: Colour) -> str:
    # With commas, because more programs take that form than the newer one.
    red, green, blue, alpha = colour
    if alpha == OPAQUE:
        return f"rgb({red}, {green}, {blue})"
    return f"rgba({red}, {green}, {blue}, {alpha_share(alpha)})"


def _to_oklch(colour: Colour) -> str:
    """With the fewest decimals that give the very same colour back."""
    from kmeans_studio import srgb  # which loads NumPy

    *rgb, alpha = colour
    exact_lightness, a, b = srgb.to_oklab(rgb).tolist()
    for decimals in _OKLCH_DECIMALS:
        lightness = round(exact_lightness, decimals)
        chroma = round(math.hypot(a, b), decimals)
        hue = round(math.degrees(math.atan2(b, a)), decimals - 2) % 360 if chroma else 0
        angle = math.radians(hue)
        if srgb.from_oklab([lightness, chroma * math.cos(angle), chroma * math.sin(angle)]).tolist() == rgb:
            break
    opacity = "" if alpha == OPAQUE else f" / {alpha_share(alpha)}"
    return f"oklch({100 * lightness:.8g}% {chroma:.8g} {hue:.8g}{opacity})"
