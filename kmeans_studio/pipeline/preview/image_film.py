"""A run of k-means on a picture, as an animation for slides."""

from dataclasses import replace

import numpy as np

from kmeans_studio.imaging.colour import unpack
from kmeans_studio.jobs import Job, quietly
from kmeans_studio.pipeline.preview.image import ImagePreview
from kmeans_studio.pipeline.preview.scenes import Look
from kmeans_studio.pipeline.preview.table.film import encode_film
from kmeans_studio.project.image import ImageProject

_MOST_STEPS = 60
_STEP_MILLISECONDS = 400.0
_LAST_MILLISECONDS = 2500.0


def film_of_steps(preview: ImagePreview, project: ImageProject, format: str) -> Job[bytes]:
    """From the first Assign until nothing changes. A large picture is drawn from a reduced copy."""
    preview = preview.for_another(preview.source)  # so as not to disturb what is on screen
    frames: list[np.ndarray] = []
    for depth in range(1, _MOST_STEPS + 1):
        scene = yield from quietly("Stepping", preview.final(replace(project, stepping=True), Look(depth=depth)))
        table = scene.layers[0].table
        assert table is not None and scene.step is not None
        frames.append(unpack(table[scene.indices]))
        if scene.step.converged:
            break
    durations = [_STEP_MILLISECONDS] * (len(frames) - 1) + [_LAST_MILLISECONDS]
    return (yield from encode_film(frames.__getitem__, durations, format))
