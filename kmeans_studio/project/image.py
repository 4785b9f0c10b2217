"""Work on one image, or on many."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from kmeans_studio.options.compress import COMPRESS_OPTIONS
from kmeans_studio.options.image import IMAGE_OPTIONS
from kmeans_studio.project import base
from kmeans_studio.project.base import Project, Stored, found_from, relative_to
from kmeans_studio.settings.compress import CompressSettings
from kmeans_studio.settings.image import Settings
from kmeans_studio.settings.limits import check_number


@dataclass(frozen=True)
class ImageProject(Project):
    kind: ClassVar[str] = "image"
    settings: Settings = field(default_factory=Settings)
    frame: int | None = None  # the one frame or page to take, counted from 1
    # With this, the picture is compressed and not quantized. Only its crop, resize and trim then apply.
    compress: CompressSettings | None = None
    shared_palette: bool = False
    skip_if_larger: bool = False

    def __post_init__(self) -> None:
        if self.frame is not None:
            check_number("frame", self.frame, 1)

    def stored(self, folder: Path) -> dict[str, object]:
        settings = IMAGE_OPTIONS.stored(self.settings)
        if isinstance(self.settings.protect, Path):
            settings["protect"] = relative_to(folder, self.settings.protect)
        return super().stored(folder) | {
            "frame": self.frame,
            "settings": settings,
            "compress": self.compress and COMPRESS_OPTIONS.stored(self.compress),
            "shared_palette": self.shared_palette,
            "skip_if_larger": self.skip_if_larger,
        }

    @classmethod
    def from_stored(cls, stored: Stored, folder: Path) -> Self:
        settings = IMAGE_OPTIONS.make(base.field(stored, "settings", dict))
        if isinstance(settings.protect, Path):
            settings = replace(settings, protect=found_from(folder, str(settings.protect)))
        compress = base.field(stored, "compress", dict, {})
        return replace(
            super().from_stored(stored, folder),
            settings=settings,
            frame=base.field(stored, "frame", int, 0) or None,
            compress=COMPRESS_OPTIONS.make(compress) if compress else None,
            shared_palette=base.field(stored, "shared_palette", bool, False),
            skip_if_larger=base.field(stored, "skip_if_larger", bool, False),
        )
