"""The examples in the README and the manual run, and their links and options exist."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kmeans_studio.cli.parser import command_parser
from tests.making import SEVEN, photo, saved, sprite

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def examples(language):
    found = [
        (path, code) for path, text in PAGES.items() for code in re.findall(f"```{language}\n(.*?)```", text, re.S)
    ]
    return [pytest.param(code, id=path.stem) for path, code in found]


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("photo.png", "photos/a.png"):
        saved(photo(), tmp_path / name)
    for seed in range(2):
        saved(sprite(seed=seed), tmp_path / "sprites" / f"{seed}.png")
    np.savetxt("points.csv", SEVEN, "%g", ",", header="x,y", comments="")


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples(code, inputs):
    exec(code, {})


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("code", examples("sh"))
def test_shell_examples(code, inputs):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    links = [path.parent / link for path, text in PAGES.items() for link in re.findall(r"\]\(([^)#]+)", text)]
    assert links
    assert not [link for link in links if not link.exists()]


def test_the_options_in_the_manual_exist():
    ours = re.sub(r"### From pngquant.*?(?=\n## )", "", PAGES[ROOT / "docs" / "command-line.md"], flags=re.S)
    known = "".join(command_parser(command).format_help() for command in ("quantize", "cluster"))
    assert set(re.findall(r"--[a-z][a-z-]+", ours)) <= set(re.findall(r"--[a-z][a-z-]+", known))
