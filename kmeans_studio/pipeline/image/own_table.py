"""An indexed still that already fits K keeps its table, since games and tools depend on its indices."""

from dataclasses import replace

from kmeans_studio.picture import Picture
from kmeans_studio.settings.image import Settings


def with_own_table(picture: Picture, settings: Settings) -> Settings:
    """Settings that give the picture's table as an exact palette, or the same settings if they ask for another."""
    if picture.table is None or picture.animated or settings.fitted_k is None:
        return settings
    asks_for_other_colours = settings.palette or settings.lock or settings.has_goal
    asks_for_other_shapes = settings.min_region > 1 or settings.smooth
    if asks_for_other_colours or asks_for_other_shapes or len(picture.table) > settings.fitted_k:
        return settings
    return replace(settings, palette=picture.table, palette_mode="exact")
