"""Each main job from start to end, by the real command. These are what runs on an emulated processor."""

import csv

import numpy as np
import pytest
from PIL import Image, ImageSequence

import kmeans_studio as ks
from tests.making import animation, blobs, decoded, photo, saved, sprite, studio


def run(*words):
    done = studio(*words)
    assert done.returncode == 0, done.stderr.decode(errors="replace")


def mean_error(first, second):
    return np.abs(first.astype(int) - second).mean()


def test_a_photo_gets_a_palette(tmp_path):
    run("quantize", saved(photo(), tmp_path / "in.png"), "-k", 32, "-o", tmp_path / "out.png")
    pixels = decoded(tmp_path / "out.png")[..., :3]
    assert len(np.unique(pixels.reshape(-1, 3), axis=0)) == 32
    assert mean_error(pixels, photo()) < 18


def test_a_sprite_keeps_its_clear_ground(tmp_path):
    run("quantize", saved(sprite(), tmp_path / "in.png"), "-k", 32, "-o", tmp_path / "out.png")
    alpha = decoded(tmp_path / "out.png")[..., 3]
    assert not alpha[sprite()[..., 3] == 0].any()
    assert mean_error(alpha, sprite()[..., 3]) < 5


def test_a_photo_is_compressed_to_a_quality(tmp_path):
    source = saved(photo(), tmp_path / "in.png")
    run("compress", source, "--quality", 70, "-o", tmp_path / "out.jpg")
    assert ks.score(source, tmp_path / "out.jpg") >= 70
    assert mean_error(decoded(tmp_path / "out.jpg")[..., :3], photo()) < 6
    assert (tmp_path / "out.jpg").stat().st_size < source.stat().st_size / 3


def test_an_animation_keeps_its_frames(tmp_path):
    source = animation(tmp_path / "in.png")
    run("quantize", source, "-k", 64, "-o", tmp_path / "out.gif")

    def frames(path):
        with Image.open(path) as image:
            return np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(image)])

    assert frames(tmp_path / "out.gif").shape == frames(source).shape
    assert mean_error(frames(tmp_path / "out.gif"), frames(source)) < 15


@pytest.mark.parametrize("dimensions", [2, 12])
def test_a_table_is_clustered(dimensions, tmp_path):
    header = ",".join(f"x{axis}" for axis in range(dimensions))
    np.savetxt(tmp_path / "in.csv", blobs(3000, dimensions, 4), "%g", ",", header=header, comments="")
    run("cluster", tmp_path / "in.csv", "-k", "auto", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        labels = [row["cluster"] for row in csv.DictReader(file)]
    # The rows take the four blobs in turn.
    assert len(set(labels)) == 4
    assert labels == labels[:4] * 750
