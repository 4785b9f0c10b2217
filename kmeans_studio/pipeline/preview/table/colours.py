"""The colours of clusters. All are of middling lightness, so that they show on a light ground and on a dark one."""

import colorsys

from kmeans_studio.palette import Colour, parse_colour

_FIRST = "#3b8ad0 #f08a24 #35a862 #e0505a #9a6fd0 #14aeb6 #e274ba #b5a513 #b07850 #7480ee".split()  # noqa: SIM905
_GOLDEN_ANGLE = 0.381966  # of a turn: hues that far apart never come round to the same place


def cluster_colour(place: int) -> Colour:
    if place < len(_FIRST):
        return parse_colour(_FIRST[place])
    lightness = (0.46, 0.54, 0.62)[place % 3]
    red, green, blue = colorsys.hls_to_rgb(place * _GOLDEN_ANGLE % 1, lightness, 0.55)
    return round(255 * red), round(255 * green), round(255 * blue), 255
