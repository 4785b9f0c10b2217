"""Masks and brush strokes, as one map of how much each pixel of the prepared picture is protected."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from kmeans_studio.settings.framing import Crop, Size, Stroke


def protection_map(mask: np.ndarray | None, strokes: Sequence[Stroke], crop: Crop, size: Size) -> np.ndarray:
    """(height, width) levels, 255 where fully protected. The mask and the strokes are in the source's pixels."""
    if mask is None:
        levels = Image.new("L", size)
    else:
        cropped = Image.fromarray(mask).crop((crop.left, crop.top, crop.right, crop.bottom))
        levels = cropped.resize(size, Image.Resampling.BOX)
    brush = ImageDraw.Draw(levels)
    scale = size.width / crop.width
    for stroke in strokes:
        radius = max(0.5, stroke.radius * scale)
        points = [((x - crop.left) * scale, (y - crop.top) * scale) for x, y in stroke.points]
        brush.line(points, fill=255, width=round(2 * radius))
        for point in points:
            brush.circle(point, radius, fill=255)
    return np.array(levels)
