"""No file loses its content, except to its own result when that was asked for."""

import os
import random
import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kmeans_studio as ks
from kmeans_studio.cli.parser import parse
from kmeans_studio.cli.running import run_command
from tests.making import BLUE, RED, SEVEN, decoded, saved, stripes

needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs links and FIFOs")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, kernels):
    monkeypatch.chdir(tmp_path)


def run(*words):
    return run_command(parse(list(map(str, words))))


def plain(colour, path):
    """Saved without compression where that is possible, so that its result differs from it."""
    return saved(stripes([colour[:3]], 16, 16), Path(path), compress_level=0)


def colour_in(path):
    return decoded(path)[0, 0, :3].astype(int)


def test_names_that_differ_only_in_case_each_get_their_own_result(monkeypatch):
    monkeypatch.setenv("KMEANS_STUDIO_THREADS", "1")
    plain(RED, "p.PNG")
    if Path("p.png").exists():
        pytest.skip("this file system ignores case")
    plain(BLUE, "p.png")
    assert run("quantize", ".", "--suffix=", "--overwrite") == 0
    assert sorted(map(str, Path().iterdir())) == ["p.PNG", "p.png"]
    assert [Image.open(name).mode for name in ("p.PNG", "p.png")] == ["P", "P"]
    assert [tuple(colour_in(name)) for name in ("p.PNG", "p.png")] == [RED[:3], BLUE[:3]]


def test_in_place_a_file_replaces_only_itself(capsys):
    plain(RED, "x.jpg")
    before = plain(BLUE, "x.png").read_bytes()
    assert run("quantize", "x.jpg", "--suffix=", "--overwrite") == 1
    assert Path("x.png").read_bytes() == before
    assert "only itself" in capsys.readouterr().err


def test_running_in_place_again_adds_no_files():
    plain(RED, "x.bmp")
    assert [run("compress", ".", "--suffix=", "--overwrite") for _ in range(3)] == [0, 1, 1]
    assert sorted(map(str, Path().iterdir())) == ["x.bmp", "x.png"]


@needs_posix
def test_links_protected_files_and_pipes_are_skipped_with_the_reason():
    before = plain(RED, "outside.png").read_bytes()
    plain(RED, "in/fine.png")
    plain(RED, "in/protected.png").chmod(0o444)
    Path("in/link.png").symlink_to("../outside.png")
    os.mkfifo("in/pipe.png")
    outcomes = ks.quantize_files("in", suffix="", overwrite=True, shared_palette=True)
    assert [outcome.status for outcome in outcomes] == ["saved", "skipped", "skipped", "skipped"]
    for outcome, cause in zip(outcomes[1:], ("link", "not an ordinary file", "write-protected"), strict=True):
        assert cause in outcome.reason
    assert Path("outside.png").read_bytes() == Path("in/protected.png").read_bytes() == before


@pytest.mark.parametrize("second", ["sub/../l.csv", pytest.param("linked/l.csv", marks=needs_posix), "L.CSV"])
def test_one_file_under_two_spellings_is_refused_before_any_work(second, capsys):
    np.savetxt("a.csv", SEVEN, "%g", ",")
    Path("sub").mkdir()
    if os.name != "nt":
        Path("linked").symlink_to(".")
    assert run("cluster", "a.csv", "-o", "l.csv", "--export-centers", second) == 2
    assert "named twice" in capsys.readouterr().err
    assert not Path("l.csv").exists()


def test_no_export_lands_on_a_mask_or_a_palette_that_is_being_read():
    plain(RED, "a.png")
    before = plain(BLUE, "b.png").read_bytes()
    for reading in ("--protect", "--palette"):
        for writing in ("-o", "--export-labels", "--export-palette"):
            assert run("quantize", "a.png", reading, "b.png", writing, "b.png", "--overwrite") == 2
    assert Path("b.png").read_bytes() == before


STEMS = ["a", "A", "a-kmeans", "a-jpg", "a-2", "b"]
ENDINGS = [".png", ".PNG", ".jpg", ".bmp", ".gif"]
FOLDERS = ["in", "in/sub", "elsewhere"]


def random_name(rng):
    return Path(rng.choice(FOLDERS), rng.choice(STEMS) + rng.choice(ENDINGS))


def random_tree(rng):
    """Files that each have a colour of their own, and links among them."""
    for folder in FOLDERS:
        Path(folder).mkdir()
    files = [plain((10, 128, 10), "in/b.png")]
    for number in range(1, 12):
        path = random_name(rng)
        if os.path.lexists(path):
            continue
        kind = rng.choice(["file", "file", "file", "link", "hard link"]) if os.name != "nt" else "file"
        if kind == "link":
            path.symlink_to(rng.choice(files).absolute())
        elif kind == "hard link":
            path.hardlink_to(rng.choice(files))
        else:
            files.append(plain((10 + 20 * number, 128, 10), path))
    if os.name != "nt":
        Path("linked").symlink_to("in")
    return files


def contents():
    paths = [path for folder in FOLDERS for path in Path(folder).iterdir()]
    return {path: path.read_bytes() for path in paths if stat.S_ISREG(path.lstat().st_mode)}


def random_words(rng, files):
    folder_names = ["in", "in/sub/..", "linked"] if os.name != "nt" else ["in", "in/sub/.."]
    words = [rng.choice(["quantize", "quantize", "compress"])]
    words += rng.choice([[rng.choice(folder_names)], rng.sample(files, min(len(files), rng.randint(1, 3)))])
    words += rng.choice([["--suffix="], ["--suffix="], [], ["-o", rng.choice(folder_names)], ["-o", "out/"]])
    words += rng.choice([["--overwrite"], ["--overwrite"], []])
    words += rng.choice([[], [], ["--format", "png"], ["--format", "gif"]])
    if words[0] == "quantize" and "--overwrite" not in words:
        words += rng.choice([[], ["--export-labels", random_name(rng)], ["--export-palette", random_name(rng)]])
    return words


def has_an_outputs_name(path, words):
    if "-o" in words and path not in words:
        sent_here = [word for word in words if isinstance(word, Path) and word.parent != path.parent]
        if path.stem.casefold() in [source.stem.casefold() for source in sent_here]:
            return True
    return "--suffix=" not in words and path.stem.endswith("-kmeans")


@pytest.mark.parametrize("seed", range(60))
def test_over_random_folders_no_content_is_lost(seed):
    rng = random.Random(seed)
    files = random_tree(rng)
    words = random_words(rng, files)
    before = contents()
    colours = {path: colour_in(path) for path in before}
    assert run(*words) in (0, 1, 2)
    for path, content in before.items():
        if path.read_bytes() == content:
            continue
        assert "--overwrite" in words, words
        # What stands under an output's name is taken for an earlier result, and --overwrite asks to replace that.
        if not has_an_outputs_name(path, words):
            assert np.abs(colour_in(path) - colours[path]).max() < 10, (path, words)
