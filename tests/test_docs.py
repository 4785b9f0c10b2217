"""The examples in the README and the manual run, and their links and options exist."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kmeans_studio.cli.parser import command_parser
from kmeans_studio.shell import quoted
from tests.making import SEVEN, animation, photo, saved, sprite

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}


def examples(language):
    found = [
        (path, code) for path, text in PAGES.items() for code in re.findall(f"```{language}\n(.*?)```", text, re.S)
    ]
    return [pytest.param(code, id=path.stem) for path, code in found]


@pytest.fixture
def inputs(tmp_path, monkeypatch, kernels):
    monkeypatch.chdir(tmp_path)
    for name in ("photo.png", "photos/a.png"):
        saved(photo(), tmp_path / name)
    for seed in range(2):
        saved(sprite(seed=seed), tmp_path / "sprites" / f"{seed}.png")
    animation(tmp_path / "clip.gif")
    np.savetxt("points.csv", SEVEN, "%g", ",", header="x,y", comments="")


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples(code, inputs):
    exec(code, {})


@pytest.mark.parametrize("code", examples("sh"))
def test_shell_examples(code, inputs):
    """In sh, and on Windows in cmd.exe."""
    program = quoted([sys.executable, "-m", "kmeans_studio"])
    for line in code.splitlines():
        done = subprocess.run(line.replace("kmeans-studio", program, 1), shell=True, capture_output=True)
        assert done.returncode == 0, (line, done.stderr)


def test_links_lead_somewhere():
    links = [path.parent / link for path, text in PAGES.items() for link in re.findall(r"\]\((?!https:)([^)#]+)", text)]
    assert links
    assert not [link for link in links if not link.exists()]


def test_the_manual_and_the_commands_have_the_same_options():
    def flags(text):
        return set(re.findall(r"--[a-z][a-z-]+", text))

    pages = (
        "how-to",
        "command-line",
        "projects",
        "compress",
        "animations",
        "tables",
        "formats-tables",
        "formats-palettes",
    )
    manual = "".join(PAGES[ROOT / "docs" / f"{page}.md"].partition("## Coming from pngquant")[0] for page in pages)
    helps = "".join(command_parser(command).format_help() for command in ("quantize", "compress", "cluster"))
    assert flags(manual) <= flags(helps)
    assert {flag for flag in flags(helps) if not flag.startswith("--no-")} <= flags(manual)
