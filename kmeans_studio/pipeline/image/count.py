"""The second stage: a picture's colours as weighted samples."""

from typing import NamedTuple

from kmeans_studio.imaging.cloud import ColourCloud
from kmeans_studio.imaging.effort import Sampling
from kmeans_studio.imaging.histogram import Histogram, build_histogram
from kmeans_studio.jobs import Job, Progress
from kmeans_studio.picture import Picture
from kmeans_studio.pipeline.image.prepare import Protection


class Placing(NamedTuple):
    """What decides where each colour lies, and how much it weighs."""

    space: str
    style: str


def count_colours(picture: Picture, protection: Protection, sampling: Sampling) -> Job[Histogram]:
    yield Progress("Counting colours")
    return build_histogram(picture.frames, *sampling, protection=protection.levels)


def place_colours(histogram: Histogram, placing: Placing) -> Job[ColourCloud]:
    yield Progress("Counting colours")
    return ColourCloud(histogram, placing.space, placing.style)
