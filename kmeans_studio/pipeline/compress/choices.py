"""The formats that a picture may be written in."""

from kmeans_studio.errors import SettingsError
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.file_formats import FILE_FORMATS as ALL_FORMATS
from kmeans_studio.quality import is_opaque
from kmeans_studio.settings.compress import FILE_FORMATS

# The most that each format holds or, for AVIF, that browsers will read.
_LONGEST_SIDES = {"png": 2**31 - 1, "gif": 65_535, "jpeg": 65_500, "webp": 16_383, "avif": 32_768}
_MOST_AVIF_PIXELS = 16_384**2


def output_formats(picture: Picture, format: str) -> tuple[str, ...]:
    """Those that `format` allows and that lose nothing of the picture's alpha or animation."""
    if format in FILE_FORMATS:
        if loss := _what_is_lost(picture, format):
            others = [ALL_FORMATS[other].label for other in output_formats(picture, "smallest")]
            raise SettingsError(
                f"{ALL_FORMATS[format].label} cannot hold {loss} of {picture.name}: choose {' or '.join(others)}."
            )
        return (format,)
    able = [each for each in FILE_FORMATS if not _what_is_lost(picture, each)]
    if format == "same":
        if picture.file_format in able:
            return (picture.file_format,)
        return tuple(each for each in able if each in ("png", "jpeg"))
    # A still GIF is never smaller than the PNG of the same pixels, bar a few bytes of header.
    return tuple(each for each in able if each != "gif" or picture.animated or picture.file_format == "gif")


def _what_is_lost(picture: Picture, format: str) -> str | None:
    too_many_pixels = format == "avif" and picture.width * picture.height > _MOST_AVIF_PIXELS
    if too_many_pixels or max(picture.width, picture.height) > _LONGEST_SIDES[format]:
        return f"the {picture.width:,} × {picture.height:,} pixels"
    if format == "jpeg" and picture.animated:
        return "the animation"
    if format == "jpeg" and not is_opaque(picture.frames):
        return "the transparency"
    if format == "gif" and _has_partial_alpha(picture):
        return "the partial transparency"
    # Pillow cannot set how often an AVIF plays.
    if format == "avif" and picture.animated and picture.plays and picture.file_format != "avif":
        return "the number of plays"
    return None


def _has_partial_alpha(picture: Picture) -> bool:
    alphas = (frame[..., 3] for frame in picture.frames if not is_opaque(frame))
    return any(((alpha > 0) & (alpha < 255)).any() for alpha in alphas)
