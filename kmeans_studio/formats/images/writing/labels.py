"""Segmentation output: the label map, and one mask for each label."""

import io
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.atomic import make_folder, write_bytes
from kmeans_studio.formats.images.writing import encode
from kmeans_studio.native.threads import spread
from kmeans_studio.picture import Picture

_BLACK_AND_WHITE = np.array([[0, 0, 0, 255], [255, 255, 255, 255]], np.uint8)


def check_label_path(path: str | PathLike[str], frames: int = 1) -> None:
    if Path(path).suffix.lower() not in ((".png", ".npy") if frames == 1 else (".npy",)):
        raise SettingsError(f"Cannot write {Path(path).name}: a label map is a .npy file or, for a still, a .png.")


def write_labels(labels: np.ndarray, path: str | PathLike[str]) -> None:
    check_label_path(path, len(labels))
    file = io.BytesIO()
    if Path(path).suffix.lower() == ".npy":
        np.save(file, labels[0] if len(labels) == 1 else labels)
    else:
        Image.fromarray(labels[0]).save(file, "PNG", compress_level=3)
    write_bytes(path, file.getvalue())


def write_masks(labels: np.ndarray, paths: Sequence[Path], picture: Picture) -> None:
    def write(label: int, path: Path) -> None:
        data = encode(
            (labels == label).view(np.uint8),
            _BLACK_AND_WHITE,
            "png",
            effort="fast",
            dpi=picture.dpi,
            durations=picture.durations,
            plays=picture.plays,
            merge_repeats=False,  # programs pair masks with frames by number
        )
        write_bytes(path, data)

    make_folder(paths[0].parent)
    spread(write, list(enumerate(paths)))
