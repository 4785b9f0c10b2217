import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import kmeans_studio as ks
from tests.making import SEVEN, decoded, photo, saved, sprite, studio


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch, kernels):
    monkeypatch.chdir(tmp_path)
    return saved(photo(), tmp_path / "Zoë's photo.png")


def test_it_gives_the_bytes_that_python_gives(source, tmp_path):
    done = studio("quantize", source, "-k", 9, "--lock", "#e30613", "--seed", 4, "--export-palette", "p.gpl", "--json")
    result, (report,) = ks.quantize(source, 9, lock=["#e30613"], seed=4), json.loads(done.stdout)["files"]
    assert (tmp_path / "Zoë's photo-kmeans.png").read_bytes() == result.encode()
    assert ks.read_palette("p.gpl").colours == result.to_palette().colours
    assert (done.returncode, report["k"], report["bytes_after"]) == (0, 9, len(result.encode()))


def test_pipes(source):
    done = studio("quantize", "-", "-k", 4, "--format", "gif", input=source.read_bytes())
    assert done.stdout == ks.quantize(source, 4, format="gif").encode()


def test_a_slip_is_met_with_what_was_meant(source):
    mistyped = studio("compres", source)
    assert (mistyped.returncode, b"did you mean compress?" in mistyped.stderr) == (2, True)
    assert b"use compress" in studio("quantize", source, "-o", "out.jpg").stderr
    assert studio("compress", source, "--format", "jpg", "-o", "out/").returncode == 0
    assert Image.open("out/Zoë's photo.jpg").format == "JPEG"
    assert ks.quantize(source, resize=(20, 20)).encode() == ks.quantize(source, resize="20x20").encode()


def test_a_dither_wins_over_the_smooth_edges_of_a_preset(source):
    dithered = ks.quantize(source, preset="poster", dither="bayer", min_region=0)
    assert dithered.encode() != ks.quantize(source, preset="poster", min_region=0).encode()


def test_nothing_is_replaced_unasked(source):
    before = source.read_bytes()
    done = studio("quantize", source, "-k", 4, "-o", source)
    assert (done.returncode, source.read_bytes()) == (1, before)
    assert b"--overwrite" in done.stderr
    assert studio("quantize", source, "-k", 4, "-o", source, "--overwrite").returncode == 0
    assert len(np.unique(decoded(source).reshape(-1, 4), axis=0)) == 4


def test_a_folder_on_one_palette(tmp_path):
    for seed in range(3):
        saved(sprite(seed=seed), tmp_path / "in" / f"{seed}.png")
    (tmp_path / "in" / "bad.png").write_bytes(b"")
    done = studio("quantize", "in", "-k", 16, "--shared-palette", "--lock", "#101010", "-o", "out")
    files = [Image.open(path) for path in (tmp_path / "out").iterdir()]
    for file in files:
        file.apply_transparency()
    assert len({tuple(file.getpalette("RGBA")) for file in files}) == 1
    assert min(files[0].getpalette("RGBA")[3::4]) == 0
    assert (done.returncode, len(files)) == (1, 3)
    assert b"3 saved, 1 failed" in done.stderr


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["missing.png"], 1, "missing.png"),
        (["{}", "--max-size", "50"], 1, "cannot fit"),
        (["{}", "--palette", "missing.gpl"], 1, "missing.gpl"),
        (["{}", "-o", "{}/under.png"], 1, "Cannot"),
        (["{}", "-k", "300"], 2, "256"),
        (["{}", "-o", "a.jpg"], 2, "a.jpg"),
        (["{}", "--lock", "reddish"], 2, "reddish"),
        (["{}", "--min-region", str(2**63)], 2, "min_region"),
        (["{}", "-o", "n" * 300 + ".png"], 1, "Cannot"),
        (["n" * 300 + ".png"], 1, "Cannot"),
        (["{}", "--crop", "200x50+0+0"], 1, "which is 160"),
        (["{}", "--resize", "big"], 2, "1200x800"),
        (["{}", "--preset", "unheard-of"], 2, "pixel-art"),
        (["{}", "-o", "a.png", "--export-labels", "sub/../a.png"], 2, "named twice"),
    ],
)
def test_a_fault_is_one_sentence_and_leaves_nothing(source, tmp_path, words, status, cause):
    done = studio("quantize", *(word.format(source) for word in words), text=True)
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (status, 1, True)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("name", ["a.tiff", "a.jpg", "a.webp", "a.avif", "a.gif", "a.bmp"])
def test_a_file_cut_short_is_one_sentence(tmp_path, name):
    Image.fromarray(photo()).save(name, compression="tiff_lzw")
    os.truncate(name, (tmp_path / name).stat().st_size // 2)
    done = studio("quantize", name, text=True)
    assert (done.returncode, done.stderr.count("\n"), name in done.stderr) == (1, 1, True)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs a device that is always full")
def test_a_full_disk(source):
    done = studio("quantize", source, "-o", "/dev/full", text=True)
    assert (done.returncode, "no space left" in done.stderr) == (1, True)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs a device that is always full")
@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
@pytest.mark.parametrize("words", ["quantize a.png -o -", "quantize a.png --json", "cluster a.csv -k 1"])
def test_an_output_stream_that_fails_is_one_sentence(tmp_path, words, redirection):
    saved(photo(16, 16), tmp_path / "a.png")
    np.savetxt("a.csv", SEVEN, "%g", ",")
    command = f"'{sys.executable}' -m kmeans_studio {words} {redirection}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Cannot write to standard output")
    assert "Traceback" not in done.stderr


def test_a_pattern_is_expanded_where_the_shell_has_not(tmp_path):
    for name in ("cat[1].png", "car.png", "dog.png"):
        saved(photo(16, 16), tmp_path / name)
    studio("quantize", "ca*.png", "-k", 2, "-o", "out", check=True)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["car.png", "cat[1].png"]


def test_redirected_messages_in_a_windows_code_page_have_no_question_marks(source):
    done = studio("quantize", source, "-k", 2, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert " -> " in done.stderr.decode("cp1252")
    assert b"?" not in done.stderr


def test_pages_need_a_choice():
    Image.fromarray(photo()).save("a.tiff", save_all=True, append_images=[Image.fromarray(photo(30, 20))])
    assert b"--frame" in studio("quantize", "a.tiff").stderr
    studio("quantize", "a.tiff", "--frame", 2, check=True)
    assert Image.open("a-kmeans.png").size == (30, 20)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_batch_leaves_whole_files(tmp_path, name):
    data = saved(photo(900, 600), tmp_path / "in" / "0.png").read_bytes()
    for number in range(40):
        (tmp_path / "in" / f"{number}.png").write_bytes(data)
    command = [sys.executable, "-m", "kmeans_studio", "quantize", "in", "-o", "out"]
    hearing = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 - a background shell ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=hearing) as process:
        process.stderr.readline()
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.stderr.read()
    outputs = list((tmp_path / "out").glob("*.png"))
    assert 0 < len(outputs) < 40
    assert all(decoded(path).shape == (600, 900, 4) for path in outputs)


def test_cluster(tmp_path):
    np.savetxt("a.csv", SEVEN, "%g", ",", header="=x,y", comments="")
    report = json.loads(studio("cluster", "a.csv", "-k", 2, "-o", "b.csv", "--json").stdout)
    assert (report["k"], round(report["inertia"], 2), report["sizes"], report["rows_skipped"]) == (2, 17.21, [3, 4], 0)
    assert report["columns"] == ["=x", "y"]
    lines = (tmp_path / "b.csv").read_text().split()
    assert (lines[0], lines[1], len(lines)) == ("'=x,y,cluster", "1.1,2,1", 8)


def test_an_ambiguous_table_names_the_way_out(tmp_path):
    (tmp_path / "a.csv").write_text("x;y\n1,500;2,000\n3,250;4,000\n")
    done = studio("cluster", "a.csv", "-k", 1, text=True)
    assert (done.returncode, "--decimal" in done.stderr) == (1, True)
    assert json.loads(studio("cluster", "a.csv", "-k", 1, "--decimal", "comma", "--json").stdout)["centers"] == [
        [2.375, 3]
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_add_to_menu(tmp_path):
    studio("--add-to-menu", env=os.environ | {"XDG_DATA_HOME": str(tmp_path)}, check=True)
    assert "-m kmeans_studio" in (tmp_path / "applications/kmeans-studio.desktop").read_text()
    assert (tmp_path / "icons/hicolor/scalable/apps/kmeans-studio.svg").exists()
