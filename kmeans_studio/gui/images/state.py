"""The document's state for images."""

from typing import NamedTuple

from kmeans_studio.settings.image import Settings


class ImageState(NamedTuple):
    settings: Settings
    shared: bool = False  # one palette for all the images of the list
