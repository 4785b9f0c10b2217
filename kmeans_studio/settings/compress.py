"""The settings for making a file smaller."""

from dataclasses import dataclass

from kmeans_studio.settings.image import EFFORTS
from kmeans_studio.settings.limits import check_choice, check_number

DEFAULT_QUALITY = 70.0
FILE_FORMATS = ("png", "gif", "jpeg", "webp", "avif")
COMPRESS_FORMATS = ("same", "smallest", *FILE_FORMATS)


@dataclass(frozen=True)
class CompressSettings:
    """With neither goal, the quality is at least `DEFAULT_QUALITY`, and lettering and flat colours are looked after."""

    quality: float | None = None
    max_size: int | None = None  # bytes
    format: str = "same"
    effort: str = "balanced"

    def __post_init__(self) -> None:
        if self.quality is not None:
            check_number("quality", self.quality, 0, 100, whole=False)
        if self.max_size is not None:
            check_number("max_size", self.max_size, 1)
        check_choice("format", self.format, COMPRESS_FORMATS)
        check_choice("effort", self.effort, EFFORTS)

    @property
    def is_default_goal(self) -> bool:
        return self.quality is None and self.max_size is None

    @property
    def chooses_format(self) -> bool:
        return self.format not in FILE_FORMATS
