"""Projects, presets, the table of options and the copied command."""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import pytest

import kmeans_studio as ks
from kmeans_studio.cli.parser import parse
from kmeans_studio.cli.running import run_command
from kmeans_studio.jobs import finish
from kmeans_studio.options.compress import COMPRESS_OPTIONS
from kmeans_studio.options.image import IMAGE_OPTIONS
from kmeans_studio.options.table import READING_OPTIONS, TABLE_OPTIONS
from kmeans_studio.pipeline.image import edits
from kmeans_studio.pipeline.image.quantizer import Quantizer
from kmeans_studio.project.base import Source
from kmeans_studio.project.commands import image_words
from kmeans_studio.project.files import load_project, save_project
from kmeans_studio.project.image import ImageProject
from kmeans_studio.settings.image import Settings
from kmeans_studio.shell import as_argument, quoted
from tests.making import photo, saved, sprite


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, kernels):
    monkeypatch.chdir(tmp_path)
    saved(photo(), tmp_path / "work" / "a.png")


def run(*words):
    return run_command(parse(list(map(str, words))))


@pytest.mark.parametrize("table", [IMAGE_OPTIONS, COMPRESS_OPTIONS, TABLE_OPTIONS, READING_OPTIONS])
def test_every_setting_has_a_row_whose_choices_it_takes(table):
    assert {row.name for row in table} == {field.name for field in fields(table.defaults)}
    for row in table:
        for choice in row.choices:
            assert getattr(table.make({row.name: choice}), row.name) == choice


def test_a_project_gives_the_same_bytes_after_its_folder_has_moved():
    saved(photo()[..., 0], Path("work/masks/m.png"))
    Path("colours.hex").write_text("102030\nf0e0d0\n")
    words = "-k 7 --crop 100x90+5+5 --resize 60 --protect work/masks/m.png --palette colours.hex --palette-mode locked"
    assert run("quantize", "work/a.png", *words.split(), "-o", "first.png", "--save-project", "work/a.kmeans") == 0
    shutil.move("work", "moved")
    Path("colours.hex").unlink()
    before = sorted(Path("moved").rglob("*"))
    assert run("quantize", "moved/a.kmeans", "-o", "second.png") == 0
    assert Path("second.png").read_bytes() == Path("first.png").read_bytes() == ks.quantize("moved/a.kmeans").encode()
    assert sorted(Path("moved").rglob("*")) == before


def test_an_array_and_its_mask_are_kept_inside_the_project():
    result = ks.quantize(sprite(), 5, protect=sprite()[..., 0], save_project="a.kmeans")
    assert run("quantize", "a.kmeans") == 0
    assert Path("a-kmeans.png").read_bytes() == result.encode()


def test_a_batch_is_saved_whole():
    saved(sprite(), Path("work/b.png"))
    assert run("quantize", "work", "-k", 6, "--shared-palette", "-o", "first", "--save-project", "all.kmeans") == 0
    for outcome in ks.quantize_files("all.kmeans", output="second"):
        assert outcome.output.read_bytes() == Path("first", outcome.output.name).read_bytes()


def test_a_missing_source_is_asked_for(capsys):
    expected = ks.quantize("work/a.png", 3, save_project="a.kmeans").encode()
    Path("work/a.png").rename("b.png")
    assert run("quantize", "a.kmeans", "-o", "out.png") == 1
    assert "a.png has been moved" in capsys.readouterr().err
    assert run("quantize", "a.kmeans", "b.png", "-o", "out.png") == 0
    assert Path("out.png").read_bytes() == expected


VERSION_1 = {
    "format": "kmeans-studio project",
    "version": 1,
    "kind": "image",
    "source": {"files": ["work/a.png"]},
    "settings": {"k": 5, "crop": "50x40+3+4", "lock": ["#e30613"], "stroke": ["4:10,10,20,20"], "dither": "bayer"},
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens(encoding):
    Path("a.kmeans").write_text(json.dumps(VERSION_1), encoding)
    assert ks.quantize("a.kmeans").encode() == ks.quantize("work/a.png", **VERSION_1["settings"]).encode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(VERSION_1)[:60], "cut short"),
        ("[]", "not a K-Means Studio project"),
        (json.dumps(VERSION_1 | {"version": 2}), "newer"),
        (json.dumps(VERSION_1 | {"settings": {"k": 999}}), "k must be"),
        (json.dumps(VERSION_1 | {"settings": {"colours": 3}}), "'colours'"),
        (json.dumps(VERSION_1 | {"source": {"pasted": "?"}}), "pasted source"),
    ],
)
def test_a_damaged_or_newer_project_says_so(text, cause):
    Path("a.kmeans").write_text(text)
    with pytest.raises(ks.FileError, match=cause):
        ks.quantize("a.kmeans")


def test_any_wrong_value_in_a_project_is_a_message():
    save_project(ImageProject(Source((Path("work/a.png"),))), Path("a.kmeans"))
    whole = json.loads(Path("a.kmeans").read_text())
    refused = 0
    for wrong in (-1, 1e99, "x", [[]], [1], {"a": 1}, True):
        changes = [{name: wrong} for name in whole] + [{"settings": {name: wrong}} for name in whole["settings"]]
        for change in changes:
            Path("a.kmeans").write_text(json.dumps(whole | change))
            try:
                hash(load_project(Path("a.kmeans")))
            except ks.FileError:
                refused += 1
    assert refused > 200


def test_options_win_over_a_preset():
    assert ks.quantize("work/a.png", 3, preset="Pixel art").settings.dither == "none"
    assert len(ks.quantize("work/a.png", 3, preset="pixel-art").palette) == 3
    assert ks.quantize("work/a.png", preset="e-paper").to_palette().colours == ks.read_palette("e-ink").colours


def test_a_saved_preset_holds_the_settings_but_not_the_crop():
    assert run("quantize", "work/a.png", "-k", 5, "--resize", 40, "--crop", "90x90", "--save-preset", "Shop/Tiles") == 0
    assert ks.quantize("work/a.png", preset="shop tiles").encode() == ks.quantize("work/a.png", 5, resize=40).encode()
    assert run("quantize", "work/a.png", "-o", "b.png", "--save-preset", "shop tiles") == 1


CHOICES = {
    "k": [2, 5, 12, 40, 100, "auto"],
    "crop": ["30x30+4+4", "48x20"],
    "resize": ["60%", "x25"],
    "stroke": ["6:10,10,30,30"],
    "style": ["faithful", "vivid"],
    "space": ["oklab", "srgb"],
    "effort": ["fast", "balanced"],
    "method": ["auto", "minibatch"],
    "seed": [0, 7],
    "dither": ["auto", "none", "bayer", "floyd-steinberg"],
    "strength": [0.5, 1],
    "thrift": [0, 0.7],
    "min_region": [0, 6],
    "smooth": [False, True],
    "format": ["png", "gif", "webp"],
    "order": ["auto", "share", "hue"],
    "palette_mode": ["exact", "locked", "best"],
}


def random_edit(rng, settings, entries):
    name = rng.choice(list(CHOICES))
    entry = rng.choice(entries)
    gestures = [
        *[lambda: IMAGE_OPTIONS.make({name: rng.choice(CHOICES[name])}, settings)] * 6,
        lambda: edits.lock(settings, entry.colour),
        lambda: edits.unlock(settings, settings.lock[:1]),
        lambda: edits.recolour(settings, entry, (rng.randrange(256), 9, 9, 255)),
        lambda: edits.merge(settings, [entry, rng.choice(entries)]),
        lambda: edits.delete(settings, [entry], len(entries)),
        lambda: edits.move(settings, entries, 0, len(entries) - 1),
        lambda: edits.use_palette(settings, rng.choice([None, ks.read_palette("e-ink")])),
    ]
    return edits.keeping_edits(settings, rng.choice(gestures)())


@pytest.mark.parametrize("seed", range(8))
def test_after_any_edits_a_fresh_run_the_command_and_the_project_give_the_same_bytes(seed):
    rng = random.Random(seed)
    path = saved(sprite(seed=seed) if seed % 2 else photo(64, 48, seed), Path("source.png"))
    settings = Settings(k=8)
    result = ks.quantize(path, 8)
    quantizer = Quantizer(result.picture)
    for _ in range(14):
        try:
            edited = random_edit(rng, settings, result.entries)
            result = finish(quantizer.run(edited))
        except ks.SettingsError:  # such as deleting the last colour
            continue
        settings = edited
        project = ImageProject(Source((path.resolve(),)), settings=settings)
        assert finish(Quantizer(quantizer.source).run(settings)).encode() == result.encode(), settings
        assert run(*image_words(project), "-o", f"out.{result.format}", "--overwrite") == 0
        assert Path(f"out.{result.format}").read_bytes() == result.encode(), settings
        save_project(project, Path("a.kmeans"))
        assert load_project(Path("a.kmeans")) == project


def test_k_plays_no_part_with_an_exact_palette():
    options = {"palette": "e-ink", "palette_mode": "exact", "space": "srgb"}
    image = photo(600, 400)
    assert ks.quantize(image, 32, **options).encode() == ks.quantize(image, 256, **options).encode()


def test_a_stage_runs_again_only_when_its_own_settings_change():
    quantizer = Quantizer(ks.quantize(photo(), 2).picture)
    first = finish(quantizer.run(Settings(k=8)))
    assert finish(quantizer.run(Settings(k=9))).histogram is first.histogram
    assert finish(quantizer.run(Settings(k=8, dither="none"))).colours is first.colours
    assert finish(quantizer.run(replace(first.settings, seed=1))).colours is not first.colours


@pytest.mark.parametrize("word", ["a$b.png", "C:\\R&D\\", "$x y.png", "%PATH%.png", "#e30613,#fff", "3,3;4,4", "Zoë's"])
def test_a_copied_word_reaches_the_program_as_it_was(word):
    Path("echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    words = [as_argument(word), "last"]
    done = subprocess.run(
        quoted([os.path.normpath(sys.executable), "echo.py", *words]), shell=True, capture_output=True
    )
    assert json.loads(done.stdout) == words
