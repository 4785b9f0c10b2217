"""Goals, saving, animations and batches."""

import os

import numpy as np
import pytest
from PIL import Image, ImageSequence

import kmeans_studio as ks
from tests.making import WHITE, animation, decoded, photo, saved, sprite


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_a_size_goal_is_met_by_the_real_file(format):
    limit = len((known := ks.quantize(photo(), 24, format=format)).encode())
    result = ks.quantize(photo(), max_size=f"{limit / 1000}kB", format=format)
    assert len(result.encode()) <= limit
    assert result.quality >= known.quality


@pytest.mark.parametrize("goal", [{"max_size": 40}, {"quality": 100}, {"quality": 55, "max_size": 900}])
def test_a_goal_out_of_reach_says_so(goal):
    with pytest.raises(ks.GoalError):
        ks.quantize(photo(), **goal)


def test_the_source_is_replaced_only_when_asked(tmp_path):
    before = (path := saved(photo(), tmp_path / "a.png")).read_bytes()
    result = ks.quantize(path, 4)
    for save in (result.save, result.save_palette, result.save_labels):
        with pytest.raises(ks.FileError, match="original"):
            save(path)
    assert path.read_bytes() == before
    result.save(path, overwrite=True)
    assert path.read_bytes() == result.encode()


def test_a_file_that_would_only_grow_is_kept(tmp_path):
    path = saved(np.arange(256, dtype=np.uint8)[None].repeat(16, 0), tmp_path / "ramp.png", optimize=True)
    (outcome,) = ks.quantize_files(path)
    assert outcome.output.read_bytes() == path.read_bytes()
    assert outcome.status == "kept"
    assert "original is kept" in outcome.notices[0]


def test_a_format_without_alpha_blends_on_white_and_says_so(tmp_path):
    (notice,) = ks.quantize(sprite(), 8).save(tmp_path / "a.bmp")
    assert "white" in notice
    assert tuple(decoded(tmp_path / "a.bmp")[0, 0]) == WHITE


def test_dpi_stays_and_private_metadata_goes(tmp_path):
    exif = Image.Exif()
    exif[0x010F], exif[0x0112] = "secret camera", 6
    result = ks.quantize(saved(photo(32, 16), tmp_path / "a.jpg", exif=exif, dpi=(144, 144)), 8)
    result.save(tmp_path / "b.png")
    file = Image.open(tmp_path / "b.png")
    assert (file.size, round(file.info["dpi"][0])) == ((16, 32), 144)
    assert b"secret" not in result.encode()
    assert not file.getexif()


@pytest.mark.parametrize("suffix", [".png", ".gif", ".webp"])
def test_an_animation_keeps_its_frames_and_its_still_areas(suffix, tmp_path):
    result = ks.quantize(animation(tmp_path / "in.png"), 16)
    result.save(tmp_path / f"out{suffix}")
    file = Image.open(tmp_path / f"out{suffix}")
    frames = [(np.array(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(file)]
    assert [duration for _, duration in frames] == [40, 60, 80]
    assert (frames[0][0][12:] == frames[2][0][12:]).all()
    assert (frames[0][0] != frames[2][0]).any()
    with pytest.raises(ks.StudioError, match="frames"):
        result.save(tmp_path / "out.bmp")


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(["a.png", "a.jpg", "deep/b.PNG"]):
        saved(photo(seed=number), tmp_path / "in" / name)
    (tmp_path / "in" / "bad.png").write_text("not an image")
    return tmp_path / "in"


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


def test_a_batch_keeps_the_tree_and_outlasts_a_bad_file(folder):
    outcomes = ks.quantize_files(folder, 8, output=folder.parent / "out")
    assert names(folder.parent / "out") == ["a-jpg.png", "a.png", "deep/b.png"]
    assert [x.input.name for x in outcomes if x.status == "failed"] == ["bad.png"]
    assert (folder.parent / "out/a.png").read_bytes() == ks.quantize(folder / "a.png", 8).encode()


@pytest.mark.parametrize("inside", [False, True])
def test_a_second_run_neither_eats_nor_replaces_its_outputs(folder, inside):
    options = {"output": folder / "out" if inside else None}
    ks.quantize_files(folder, 8, **options)
    before = {name: (folder / name).read_bytes() for name in names(folder)}
    assert [x.status for x in ks.quantize_files(folder, 4, **options)].count("blocked") == 3
    assert {name: (folder / name).read_bytes() for name in names(folder)} == before
    assert [x.status for x in ks.quantize_files(folder, 4, overwrite=True, **options)].count("saved") == 3
    assert names(folder) == list(before)


def test_larger_results_are_marked_or_left_out(folder):
    assert ks.quantize_files(folder / "a.jpg", output=folder / "one")[0].larger
    assert ks.quantize_files(folder / "a.jpg", output=folder / "two", skip_if_larger=True)[0].status == "skipped"
    assert not (folder / "two").exists()


def test_runs_into_the_inputs_own_folder_do_not_multiply(tmp_path, caplog):
    for name in ("a.jpg", "a.bmp", "a-jpg.png", "lone-kmeans.png"):
        saved(photo(), tmp_path / name)
    ks.quantize_files(tmp_path, 4, output=tmp_path)
    first = names(tmp_path)
    ks.quantize_files(tmp_path, 4, output=tmp_path, overwrite=True)
    assert (len(first), names(tmp_path)) == (6, first)
    assert "and 1 more" in caplog.text


def test_a_folder_s_other_files_are_named(tmp_path, caplog):
    (tmp_path / "in" / "trip").mkdir(parents=True)
    saved(photo(), tmp_path / "in" / "a.jpg")
    for name in ("Thumbs.db", ".DS_Store", "desktop.ini", "raw.CR3", "trip/clip.mov"):
        (tmp_path / "in" / name).write_bytes(b"other")
    assert len(ks.compress_files(tmp_path / "in", output=tmp_path / "out")) == 1
    assert caplog.messages == ["Left out raw.CR3 and 1 more: not a kind of image that can be read."]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_an_output_that_links_to_its_source_is_not_written_through(tmp_path):
    before = saved(photo(), tmp_path / "a.png").read_bytes()
    (tmp_path / "a-kmeans.png").symlink_to("a.png")
    ks.quantize_files(tmp_path / "a.png", 2, overwrite=True)
    assert (tmp_path / "a.png").read_bytes() == before
